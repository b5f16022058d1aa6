"""`Model`, against the command line."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import hoglet
from conftest import CliRunner, Images


def test_predicts_as_the_command_line(model_path: Path, run_cli: CliRunner, tmp_path: Path) -> None:
    images = hoglet.load_mnist()[1][0][:200]
    np.save(tmp_path / "test.npy", images)
    expected = json.loads(run_cli("predict", model_path, tmp_path / "test.npy", "--json"))["predictions"]
    model = pickle.loads(pickle.dumps(hoglet.Model.load(model_path)))
    for variant in [images, np.asfortranarray(images), images.reshape(200, -1) / 255, 255 - images]:
        assert model.predict(variant).tolist() == [prediction["label"] for prediction in expected]
    probabilities = model.predict_proba(images)
    np.testing.assert_allclose(probabilities.max(axis=1), [entry["probability"] for entry in expected], atol=1e-6)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_reads_a_picture_in_any_form(model_path: Path, images: Images, tmp_path: Path) -> None:
    model, path = hoglet.Model.load(model_path), tmp_path / "zero.png"
    picture = Image.fromarray(255 - images[1]).resize((140, 140)).convert("RGB")
    picture.save(path)
    for form in [path, str(path), path.read_bytes(), picture, picture.quantize(), np.asarray(picture)]:
        assert model.predict_picture(form) == 0  # type: ignore[arg-type, unused-ignore]


def test_rejects_bad_input(model_path: Path) -> None:
    model = hoglet.Model.load(model_path)
    with pytest.raises(ValueError, match="not a hoglet model"):
        hoglet.Model.load(__file__)
    with pytest.raises(ValueError, match="images has shape"):
        model.predict(np.zeros((2, 32, 32)))
    with pytest.raises(ValueError, match="images contains NaN"):
        model.predict(np.full((2, 28, 28), np.nan))
    for shape in [(0, 0), (9, 9, 5), (40, 40)]:
        with pytest.raises(ValueError, match="^picture"):
            model.predict_picture(np.zeros(shape, np.uint8))
