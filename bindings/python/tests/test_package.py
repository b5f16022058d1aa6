"""Imports, signals, forks, metadata and the docs."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from conftest import ROOT


def run_python(code: str, directory: Path = ROOT) -> None:
    subprocess.run([sys.executable, "-c", code], cwd=directory, check=True, timeout=300)


def test_runs_the_code_in_the_docs(model_path: Path) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.DOTALL)
    assert len(blocks) >= 4
    run_python("\n".join(blocks), model_path.parent)


def test_imports_scikit_learn_on_first_use() -> None:
    run_python("""
import sys, hoglet
assert "sklearn" not in sys.modules
hoglet.Perceptron
assert "sklearn" in sys.modules
""")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_works_after_a_fork() -> None:
    run_python("""
import multiprocessing, hoglet
def train(count):
    images, labels = hoglet.load_mnist()[1]
    features = hoglet.HogTransformer().fit_transform(images[:count])
    return hoglet.Perceptron().fit(features, labels[:count]).n_updates_
counts = [50, 3000]
expected = list(map(train, counts))
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(train, counts).get(120) == expected
""")


def test_releases_the_gil_and_stops_on_an_interrupt() -> None:
    # The labels contradict each other, so only the timer's thread can end the training.
    run_python("""
import signal, threading, numpy, hoglet
signal.signal(signal.SIGINT, signal.default_int_handler)
perceptron = hoglet.Perceptron("primal", epochs=10**9)
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
try:
    perceptron.fit(numpy.ones((1000, 50)), [0, 1] * 500)
except KeyboardInterrupt:
    assert perceptron.fit([[0.0], [1.0]], [0, 1]).stop_reason_ == "converged"
else:
    raise AssertionError("fit was not interrupted")
""")


def test_both_projects_have_the_same_metadata() -> None:
    root, binding = (tomllib.loads((ROOT / path / "pyproject.toml").read_text()) for path in [".", "bindings/python"])
    assert (root["build-system"], root["project"]) == (binding["build-system"], binding["project"])
