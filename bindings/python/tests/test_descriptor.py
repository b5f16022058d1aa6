"""`HOGDescriptor`, against OpenCV's."""

import pickle
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pytest

import hoglet
from conftest import ROOT, Images

OPENCV: Any = cv2
CLASSIC: Any = ((28, 28), (14, 14), (7, 7), (7, 7), 9)


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        CLASSIC,
        (*CLASSIC, 1, 4.0, 0, 0.2, 1, 64, True),
        ((32, 16), (16, 8), (8, 4), (4, 4), 18, 1, 3.0, 0, 0.2, True, 64, True),
        ((75, 101), (54, 72), (21, 29), (18, 24), 128),
    ],
)
def test_equals_opencv(arguments: Any, images: Images) -> None:
    actual, expected = hoglet.HOGDescriptor(*arguments), OPENCV.HOGDescriptor(*arguments)
    for name in ["winSize", "blockSize", "blockStride", "cellSize", "nbins", "winSigma", "gammaCorrection"]:
        assert getattr(actual, name) == getattr(expected, name)
    assert (actual.getDescriptorSize(), actual.getWinSigma()) == (expected.getDescriptorSize(), expected.getWinSigma())
    batch = np.stack([cv2.resize(image, actual.winSize) for image in images[:40]])
    batch[20:] = np.random.default_rng(0).integers(256, size=batch[20:].shape)
    for image, row in zip(batch, actual.compute_batch(batch), strict=True):
        np.testing.assert_allclose(actual.compute(image), expected.compute(image), rtol=0, atol=2e-5, strict=True)
        np.testing.assert_array_equal(actual.compute(image), row)


@pytest.mark.parametrize("extension", ["xml", "yml", "json"])
def test_reads_opencv_files(extension: str, tmp_path: Path, images: Images) -> None:
    expected = OPENCV.HOGDescriptor((28, 28), (14, 8), (7, 4), (7, 4), 12, 1, 2.75, 0, 0.2, False, 64, True)
    expected.save(str(tmp_path / f"hog.{extension}"))
    actual = pickle.loads(pickle.dumps(hoglet.HOGDescriptor(tmp_path / f"hog.{extension}")))
    np.testing.assert_allclose(actual.compute(images[0]), expected.compute(images[0]), rtol=0, atol=2e-5)


def test_reads_any_layout(images: Images) -> None:
    hog = hoglet.HOGDescriptor(ROOT / "config/hog.xml")
    views = [np.asfortranarray(images), images[::-2, ::-1], images.transpose(0, 2, 1), images[:0]]
    for view in [*views, np.broadcast_to(images[0], (200, 28, 28))]:
        expected = np.array([hog.compute(image.copy()) for image in view], np.float32).reshape(-1, 324)
        np.testing.assert_array_equal(hog.compute_batch(view), expected, strict=True)
    np.testing.assert_array_equal(hog.compute(images[0].T[..., None]), hog.compute(images[0].T.copy()))
    np.testing.assert_array_equal(hog.compute_batch(images.reshape(-1, 784)), hog.compute_batch(images))


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"nbins": 0}, ValueError, "nbins is 0"),
        ({"nbins": -1}, ValueError, "nbins: .*non-negative"),
        ({"nbins": "9"}, TypeError, "nbins"),
        ({"winSigma": float("nan")}, ValueError, "winSigma"),
        ({"blockStride": (5, 5)}, ValueError, "blockStride.*does not divide"),
        ({"cellSize": (0, 0)}, ValueError, "cellSize is 0"),
        ({"winSize": (1, 2, 3)}, ValueError, "winSize"),
        ({"histogramNormType": 1}, ValueError, "histogramNormType"),
    ],
)
def test_rejects_bad_settings(keywords: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        hoglet.HOGDescriptor(**keywords)


def test_rejects_unsupported_input(images: Images, tmp_path: Path) -> None:
    hog = hoglet.HOGDescriptor(*CLASSIC)
    for shape, message in [((28, 28, 3), "colour"), ((56, 56), "sliding windows"), ((5, 28, 28), "compute_batch")]:
        with pytest.raises(ValueError, match=f"img .*{message}"):
            hog.compute(np.zeros(shape, np.uint8))
    with pytest.raises(ValueError, match="padding.*sliding windows"):
        hog.compute(images[0], (7, 7), (7, 7))
    with pytest.raises(TypeError, match="img has dtype float64"):
        hog.compute(images[0] / 255)
    with pytest.raises(ValueError, match="images has shape"):
        hog.compute_batch(images[0])
    with pytest.raises(FileNotFoundError):
        hoglet.HOGDescriptor(tmp_path / "missing.xml")
    with pytest.raises(ValueError, match="not an OpenCV HOG file"):
        hoglet.HOGDescriptor(ROOT / "config/default.toml")
