"""The model files of the command line."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from . import _hoglet
from ._arrays import convert_to_bytes, convert_to_numeric, find_max_pixel, reshape_images

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    class PillowImage(Protocol):
        def getexif(self) -> Any: ...


def convert_pixels(name: str, array: NDArray[Any]) -> NDArray[np.uint8]:
    """Returns `array` as bytes. Floats and booleans of at most 1 have the range 0 to 1, and the rest 0 to 255."""
    if array.dtype == np.uint8:
        return array
    maximum = find_max_pixel(name, array)
    if maximum > 255:
        raise ValueError(f"the maximum of {name} is {maximum:g}; pixels must be from 0 to 255")
    return convert_to_bytes(array, 1 if maximum <= 1 and array.dtype.kind in "bf" else 255)


def encode_pillow_image(image: Any) -> bytes:
    """Returns a PNG file, which keeps the palette, transparency and orientation that `np.asarray` would drop."""
    encodable = image if image.mode in ("1", "L", "LA", "I;16", "P", "RGB", "RGBA") else image.convert("RGBA")
    file = io.BytesIO()
    encodable.save(file, "PNG", exif=image.getexif(), compress_level=0)
    return file.getvalue()


class Model:
    """A model that `hoglet train` or `hoglet run --save` wrote: preprocessing, features and a perceptron.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels: integers if all are, else strings.
    image_shape : tuple of int
        The (height, width) of the training images.
    """

    def __init__(self, native: _hoglet.Model) -> None:
        """Use `Model.load`."""
        if not isinstance(native, _hoglet.Model):
            raise TypeError("a Model is made by Model.load(path)")
        self._native = native
        self.classes_: NDArray[Any] = np.array(native.classes)
        self.image_shape = native.image_shape

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Reads a model file. Raises OSError if it is unreadable, and ValueError if it is not a whole model."""
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"path must be a str or a path, not {type(path).__name__}")
        with open(path, "rb") as file:
            return cls(_hoglet.Model(file.read(), f"path {os.fspath(path)!r}"))

    def __repr__(self) -> str:
        return f"<hoglet.Model: {len(self.classes_)} classes, images of shape {self.image_shape}>"

    def _convert_images(self, images: ArrayLike) -> NDArray[np.uint8]:
        array = reshape_images("images", convert_to_numeric("images", images), self.image_shape)
        return convert_pixels("images", array)

    def predict(self, images: ArrayLike) -> NDArray[Any]:
        """Returns the label of each of `images`, whose shape is (N, height, width) or (N, pixels).

        As one set, they are brought to the pixel range and the polarity of the training images.
        """
        return self.classes_[self._native.predict(self._convert_images(images))]

    def predict_proba(self, images: ArrayLike) -> NDArray[np.float64]:
        """Returns calibrated probabilities with shape (N, classes). It reads `images` as `predict` does."""
        return self._native.predict_probabilities(self._convert_images(images))

    def predict_picture(self, picture: str | os.PathLike[str] | bytes | PillowImage | ArrayLike) -> int | str:
        """Returns the label of one picture of any size, once it is made to look like the training images.

        `picture` is a path, the bytes of a file, a Pillow image, or an array of shape (height, width) or
        (height, width, channels) in RGB order. Raises ValueError if it is blank or holds several digits.
        """
        if isinstance(picture, str | os.PathLike):
            with open(picture, "rb") as file:
                index = self._native.predict_encoded_picture(file.read(), f"picture {os.fspath(picture)!r}")
        elif isinstance(picture, bytes | bytearray):
            index = self._native.predict_encoded_picture(bytes(picture), "picture")
        elif hasattr(picture, "getexif"):
            index = self._native.predict_encoded_picture(encode_pillow_image(picture), "picture")
        else:
            array = convert_to_numeric("picture", picture)
            if array.ndim not in (2, 3):
                raise ValueError(f"picture has shape {array.shape}; it must be (height, width[, channels])")
            index = self._native.predict_picture(convert_pixels("picture", np.atleast_3d(array)))
        label: int | str = self.classes_[index].item()
        return label
