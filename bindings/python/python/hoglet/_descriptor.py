"""A replacement for `cv2.HOGDescriptor`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NoReturn, overload

import numpy as np

from ._arrays import compute_descriptors, convert_to_numeric, reshape_images
from ._hoglet import Hog

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

# OpenCV's name for each key of [hog].
OPENCV_NAMES = {
    "window": "winSize",
    "block": "blockSize",
    "stride": "blockStride",
    "cell": "cellSize",
    "bins": "nbins",
    "sigma": "winSigma",
    "clip": "L2HysThreshold",
    "gamma": "gammaCorrection",
    "signed": "signedGradient",
}


def convert_to_uint8(name: str, values: ArrayLike) -> NDArray[np.uint8]:
    """Returns `values` as an array, which must have dtype uint8, as OpenCV's must."""
    array = convert_to_numeric(name, values)
    if array.dtype != np.uint8:
        raise TypeError(f"{name} has dtype {array.dtype}; it must be uint8, with pixels from 0 to 255")
    return array


def convert_argument(value: Any) -> Any:
    """Returns NumPy values as Python's, which OpenCV also accepts."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def convert_flag(value: Any) -> Any:
    """Returns integers as booleans, as OpenCV reads them."""
    return bool(value) if isinstance(value, int | np.integer) else value


class HOGDescriptor:
    """OpenCV 4's HOG descriptor of one grey window, to within 2e-5 for up to 128 bins.

    Give the path of a file that `cv2.HOGDescriptor.save` wrote (XML, YAML or JSON), or OpenCV's arguments. Sizes are
    `(width, height)`. As in OpenCV, `gammaCorrection` defaults to true with no arguments and to false otherwise, and
    `derivAperture` and `nlevels` have no effect on the descriptor. The settings are read-only attributes.

    >>> HOGDescriptor((28, 28), (14, 14), (7, 7), (7, 7), 9).compute(np.zeros((28, 28), np.uint8)).shape
    (324,)
    """

    __slots__ = ("_hog", "_image_shape")
    _hog: Hog
    _image_shape: tuple[int, int]

    L2Hys = 0

    @overload
    def __init__(self, filename: str | os.PathLike[str], /) -> None: ...

    @overload
    def __init__(
        self,
        winSize: Sequence[int] = ...,
        blockSize: Sequence[int] = ...,
        blockStride: Sequence[int] = ...,
        cellSize: Sequence[int] = ...,
        nbins: int = ...,
        derivAperture: int = ...,
        winSigma: float = ...,
        histogramNormType: int = ...,
        L2HysThreshold: float = ...,
        gammaCorrection: bool | int = ...,
        nlevels: int = ...,
        signedGradient: bool | int = ...,
    ) -> None: ...

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if arguments and isinstance(arguments[0], str | os.PathLike):
            if len(arguments) > 1 or keywords:
                raise TypeError("HOGDescriptor takes either a filename or settings, not both")
            self.load(arguments[0])
        elif arguments or keywords:
            # cv2 spells the keywords with a leading underscore.
            self._configure(*arguments, **{name.removeprefix("_"): value for name, value in keywords.items()})
        else:
            self._configure(gammaCorrection=True)

    def _configure(
        self,
        winSize: Sequence[int] = (64, 128),
        blockSize: Sequence[int] = (16, 16),
        blockStride: Sequence[int] = (8, 8),
        cellSize: Sequence[int] = (8, 8),
        nbins: int = 9,
        derivAperture: int = 1,
        winSigma: float = -1.0,
        histogramNormType: int = 0,
        L2HysThreshold: float = 0.2,
        gammaCorrection: bool | int = False,
        nlevels: int = 64,
        signedGradient: bool | int = False,
    ) -> None:
        if histogramNormType != self.L2Hys:
            raise ValueError(f"histogramNormType is {histogramNormType!r}; it must be 0, for L2-Hys")
        flags = map(convert_flag, (gammaCorrection, signedGradient))
        values = (winSize, blockSize, blockStride, cellSize, nbins, winSigma, L2HysThreshold, *flags)
        options = dict(zip(OPENCV_NAMES, map(convert_argument, values), strict=True))
        for key, value in options.items():
            if value is None:
                raise TypeError(f"{OPENCV_NAMES[key]} must not be None")
        self.__setstate__(options)

    def _set_hog(self, hog: Hog) -> None:
        width, height = hog.options["window"]
        self._hog, self._image_shape = hog, (height, width)

    def __getstate__(self) -> dict[str, Any]:
        return self._hog.options

    def __setstate__(self, options: dict[str, Any]) -> None:
        self._set_hog(Hog(options, OPENCV_NAMES))

    def __repr__(self) -> str:
        settings = (f"{OPENCV_NAMES[key]}={value}" for key, value in self._hog.options.items())
        return f"HOGDescriptor({', '.join(settings)})"

    def load(self, filename: str | os.PathLike[str]) -> bool:
        """Replaces the settings with those of an OpenCV file. Returns true, or raises OSError or ValueError."""
        path = os.fspath(filename)
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            self._set_hog(Hog.from_opencv(file.read(), f"filename {path!r}"))
        return True

    def compute(
        self,
        img: ArrayLike,
        winStride: Sequence[int] | None = None,
        padding: Sequence[int] | None = None,
        locations: Sequence[Sequence[int]] | None = None,
    ) -> NDArray[np.float32]:
        """Returns the descriptor of `img`, a grey uint8 image the size of the window, with shape (values,).

        There is one window, so `winStride` has no effect, `padding` must be 0 and `locations` may only be (0, 0).
        """
        if padding is not None and np.any(padding):
            raise ValueError(f"padding is {padding}; sliding windows are not supported, so it must be (0, 0)")
        if locations is not None and (np.any(locations) or np.size(locations) > 2):
            raise ValueError("locations: sliding windows are not supported; crop them and use compute_batch")
        image = img if type(img) is np.ndarray and img.dtype == np.uint8 else convert_to_uint8("img", img)
        if image.shape != self._image_shape:
            image = self._drop_channel_axis(image)
        return self._hog.compute(image)

    def _drop_channel_axis(self, image: NDArray[np.uint8]) -> NDArray[np.uint8]:
        if image.shape == (*self._image_shape, 1):
            return image[..., 0]
        if image.ndim == 3 and image.shape[1:] == self._image_shape:
            advice = "for several images, use compute_batch"
        elif image.ndim == 3 and image.shape[2] in (3, 4):
            advice = "colour images are not supported, so convert it to grey"
        elif image.ndim == 2:
            advice = "sliding windows are not supported, so crop or resize it"
        else:
            advice = "reshape it"
        raise ValueError(f"img has shape {image.shape}, and the window has shape {self._image_shape}; {advice}")

    def compute_batch(self, images: ArrayLike) -> NDArray[np.float32]:
        """Returns the descriptors of uint8 `images` of shape (N, height, width) or (N, pixels), as (N, values).

        It uses all cores, and each row equals `compute` of that image.
        """
        array = reshape_images("images", convert_to_uint8("images", images), self._image_shape)
        return compute_descriptors(self._hog, array)

    def getDescriptorSize(self) -> int:
        """Returns the number of values in a descriptor."""
        return self._hog.feature_count

    def getWinSigma(self) -> float:
        """Returns `winSigma`, or (block width + block height) / 8 if that is not positive."""
        return self._hog.effective_sigma

    def detect(self, *arguments: Any, **keywords: Any) -> NoReturn:
        """Raises NotImplementedError: there is no object detection."""
        raise NotImplementedError("detection with sliding windows is not supported; use compute or compute_batch")

    detectMultiScale = setSVMDetector = detect

    if TYPE_CHECKING:
        winSize: tuple[int, int]
        blockSize: tuple[int, int]
        blockStride: tuple[int, int]
        cellSize: tuple[int, int]
        nbins: int
        winSigma: float
        L2HysThreshold: float
        gammaCorrection: bool
        signedGradient: bool


def make_setting_property(key: str) -> property:
    return property(lambda self: self._hog.options[key], doc=f"The config key `hog.{key}`.")


for key, name in OPENCV_NAMES.items():
    setattr(HOGDescriptor, name, make_setting_property(key))
