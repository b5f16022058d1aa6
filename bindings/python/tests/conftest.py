"""Data and a model file that the tests share."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

import hoglet

ROOT = Path(__file__).resolve().parents[3]
Images = NDArray[np.uint8]
Digits = tuple[Images, NDArray[np.int64]]
CliRunner = Callable[..., str]


@pytest.fixture(scope="session")
def digits() -> Digits:
    images, labels = hoglet.load_mnist()[0]
    return images[:1500], labels[:1500]


@pytest.fixture(scope="session")
def images(digits: Digits) -> Images:
    return digits[0][:300]


@pytest.fixture(scope="session")
def run_cli() -> CliRunner:
    binary = Path(os.environ.get("HOGLET_BINARY", ROOT / "target/debug/hoglet")).resolve()
    return lambda *arguments: subprocess.check_output([binary, *map(str, arguments)], text=True)


@pytest.fixture(scope="session")
def model_path(digits: Digits, run_cli: CliRunner, tmp_path_factory: pytest.TempPathFactory) -> Path:
    directory = tmp_path_factory.mktemp("model")
    np.savez(directory / "train.npz", images=digits[0], labels=digits[1])
    run_cli("train", directory / "train.npz", "-o", directory / "digits.safetensors")
    return directory / "digits.safetensors"
