"""Labels a picture as a Python user would, with OpenCV and a linear hoglet model on deskewed HOG.

Run it in scripts/: python -m benchmarks.picture_peer MODEL PICTURE
"""

import json
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .opencv import Bytes, Geometry


def prepare_digit(grey: Any) -> Bytes:
    """The usual recipe: divide out the light, threshold, crop, fit into 20×20, centre by mass."""
    if grey.mean() < 100:
        grey = 255 - grey
    paper = cv2.resize(cv2.dilate(cv2.resize(grey, (32, 32)), np.ones((7, 7), np.uint8)), grey.shape[::-1])
    _, ink = cv2.threshold(cv2.divide(grey, paper, scale=255), 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    left, top, width, height = cv2.boundingRect(ink)
    size = [max(1, round(20 * side / max(width, height))) for side in (width, height)]
    digit = cv2.resize(ink[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA)
    moments = cv2.moments(digit)
    x_shift, y_shift = (round(14 - moments[name] / moments["m00"]) for name in ("m10", "m01"))
    return np.asarray(cv2.warpAffine(digit, np.array([[1.0, 0, x_shift], [0, 1, y_shift]]), (28, 28)), np.uint8)


def predict_label(model: Path, image: Bytes) -> object:
    content = model.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    index = json.loads(content[8:start])
    header = json.loads(index["__metadata__"]["hoglet"])

    def read_tensor(name: str) -> Any:
        (begin, end), dtype = index[name]["data_offsets"], {"F32": "<f4", "F64": "<f8"}[index[name]["dtype"]]
        return np.frombuffer(content[start + begin : start + end], dtype).reshape(index[name]["shape"])

    moments = cv2.moments(image)
    skew = moments["mu11"] / moments["mu02"]
    shear = np.array([[1, skew, -14 * skew], [0, 1, 0]])
    upright = cv2.warpAffine(image, shear, (28, 28), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    hog = Geometry(**{key: header["hog"][key] for key in vars(Geometry())}).descriptor()
    return header["classes"][np.argmax(read_tensor("weights") @ hog.compute(upright) + read_tensor("bias"))]


if __name__ == "__main__":
    print(predict_label(Path(sys.argv[1]), prepare_digit(cv2.imread(sys.argv[2], cv2.IMREAD_GRAYSCALE))))
