"""Conversions of array arguments to the shapes and types that the native module takes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from ._hoglet import Hog


def convert_to_numeric(name: str, values: ArrayLike) -> NDArray[Any]:
    """Returns `values` as an array of real numbers, without a copy if it is one."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    if array.dtype.kind not in "buif":
        raise TypeError(f"{name} must be an array of real numbers, not {type(values).__name__} of dtype {array.dtype}")
    return array


def reshape_images(name: str, array: NDArray[Any], image_shape: tuple[int, int] | None = None) -> NDArray[Any]:
    """Returns `array` with shape (N, height, width). It may also be (N, height, width, 1) or (N, pixels).

    The images must have `image_shape`, if that is given. Otherwise rows of pixels must be square images.
    """
    shape = array.shape
    if array.ndim == 4 and shape[3] == 1:
        array = array[..., 0]
    elif array.ndim == 4:
        raise ValueError(f"{name} has shape {shape}; colour images are not supported, so convert them to grey")
    elif array.ndim == 2:
        height, width = image_shape or (math.isqrt(shape[1]),) * 2
        if height * width == shape[1]:
            array = array.reshape(len(array), height, width)
    if array.ndim == 3 and image_shape in (None, array.shape[1:]):
        return array
    if image_shape is None:
        raise ValueError(f"{name} has shape {shape}; it must be (N, height, width), or (N, pixels) with image_shape")
    height, width = image_shape
    raise ValueError(f"{name} has shape {shape}; it must be (N, {height}, {width}) or (N, {height * width})")


def find_max_pixel(name: str, images: NDArray[Any]) -> float:
    """Returns the largest pixel of `images`, all of which must be finite and non-negative."""
    minimum = float(images.min(initial=0)) if images.dtype.kind in "if" else 0.0
    maximum = float(images.max(initial=0))
    if not math.isfinite(minimum + maximum):
        raise ValueError(f"{name} contains NaN or inf; pixels must be finite")
    if minimum < 0:
        raise ValueError(f"Negative values in data: the minimum of {name} is {minimum:g}; pixels start at 0")
    return maximum


def convert_to_bytes(images: NDArray[Any], max_pixel: float) -> NDArray[np.uint8]:
    """Maps 0 to `max_pixel` onto 0 to 255, rounding and saturating. Bytes that need no change are not copied."""
    if images.dtype == np.uint8 and max_pixel == 255:
        return images
    converted = np.empty(images.shape, np.uint8)
    # Chunks keep the floating-point intermediates in the cache.
    row_count = max(1, 2**16 // max(1, math.prod(images.shape[1:])))
    for start in range(0, len(images), row_count):
        scaled = np.multiply(images[start : start + row_count], 255, dtype=np.float64) / max_pixel
        converted[start : start + row_count] = np.minimum(scaled + 0.5, 255)
    return converted


def compute_descriptors(hog: Hog, images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Returns a row for each of `images`. NumPy allocates it, as it uses huge pages and can raise MemoryError."""
    descriptors = np.empty((len(images), hog.feature_count), np.float32)
    hog.compute_into(images, descriptors)
    return descriptors
