"""OpenCV's HOG, in the plain way and at its best. The peers' scripts import only this."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Geometry:
    """A square descriptor."""

    window: int = 28
    block: int = 14
    stride: int = 7
    cell: int = 7
    bins: int = 9
    signed: bool = False

    def descriptor(self) -> Any:
        window, block, stride, cell = ((side, side) for side in (self.window, self.block, self.stride, self.cell))
        return cv2.HOGDescriptor(window, block, stride, cell, self.bins, 1, 4.0, 0, 0.2, True, 64, self.signed)

    def settings(self) -> list[str]:
        """The same descriptor, as KEY=VALUE for hoglet."""
        return [f"hog.{key}={str(value).lower()}" for key, value in vars(self).items()]

    def flags(self) -> list[str]:
        return [f"--set={setting}" for setting in self.settings()]

    def __str__(self) -> str:
        return f"{self.window}/{self.block}/{self.stride}/{self.cell}/{self.bins}{' signed' if self.signed else ''}"


def looped(images: Bytes, geometry: Geometry) -> Floats:
    """A call for each image."""
    hog = geometry.descriptor()
    return np.array([hog.compute(image) for image in images])


def stacked(images: Bytes, geometry: Geometry, threads: int = 1) -> Floats:
    """A call for each strip of 100 images, with reflected rows between them. It gives the same values."""
    side = geometry.window
    # OpenCV works on a grid of the common divisor of the two strides, so the pitch keeps to it.
    pitch = -(-(side + 2) // geometry.stride) * geometry.stride
    out = np.empty((len(images), geometry.descriptor().getDescriptorSize()), np.float32)

    def fill(first: int) -> None:
        hog, strip = geometry.descriptor(), np.zeros((100, pitch, side), np.uint8)
        for start in range(100 * first, len(images), 100 * threads):
            batch = images[start : start + 100]
            count = len(batch)
            strip[:count, :side], strip[:count, side], strip[: count - 1, -1] = batch, batch[:, -2], batch[1:, 1]
            rows = strip.reshape(-1, side)[: (count - 1) * pitch + side]
            out[start : start + count] = hog.compute(rows, (geometry.stride, pitch)).reshape(count, -1)

    if threads == 1:
        fill(0)
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, range(threads)))
    return out
