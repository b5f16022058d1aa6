"""The HOG descriptor as a scikit-learn transformer."""

from __future__ import annotations

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ._arrays import compute_descriptors, convert_to_bytes, find_max_pixel, reshape_images
from ._hoglet import Hog, select_max_level

Size = int | tuple[int, int]

# Pixels may exceed the fitted maximum by this factor, since a training set can fall short of its range.
RANGE_TOLERANCE = 2


def resolve_image_shape(image_shape: Any, pixel_count: int) -> tuple[int, int]:
    """Returns the parameter `image_shape` with its -1, if any, inferred from `pixel_count`."""
    is_pair = isinstance(image_shape, tuple | list) and len(image_shape) == 2
    if not (is_pair and all(isinstance(side, Integral) for side in image_shape)):
        raise TypeError(f"image_shape is {image_shape!r}; it must be two integers, (height, width)")
    try:
        height, width = np.empty(pixel_count, np.uint8).reshape(image_shape).shape
    except ValueError:
        raise ValueError(f"image_shape is {image_shape}, and the images of X have {pixel_count} pixels") from None
    return height, width


class HogTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Histograms of oriented gradients of grey images, as float32.

    `X` has shape (N, height, width) or (N, pixels), in any real dtype. A size is one integer or `(width, height)`, as
    in hoglet's config. Sizes left as None are fitted to the images, and give 324 values with the other defaults.

    Parameters
    ----------
    window : size, default=None
        The size of the images. It is checked against `X` if given.
    block, stride, cell : size, default=None
        The area that is normalised together, the step between blocks, and the area of one histogram. For 28×28
        images they default to 14, 7 and 7.
    bins : int, default=9
        The orientations in a histogram, from 1 to 360.
    sigma : float, default=None
        The width of the Gaussian over a block. None is the larger of 4 and (block width + block height) / 7.
    clip : float, default=0.2
        The largest value that a block keeps between its two normalisations.
    gamma : bool, default=True
        Whether to take the square root of each pixel first.
    signed : bool, default=False
        Whether the bins cover 360° and not 180°.
    deskew, normalize_moments : bool, default=False
        Whether to shear the foreground upright, and to scale it to a standard size, by its moments.
    image_shape : (height, width), default=None
        The shape of the images, for rows of pixels that are not square images. One side may be -1.
    max_pixel : float, default=None
        The pixel value that becomes 255. None takes it from the training images as the command line does: 1 if they
        are within 0 to 1, their maximum if that is below 128, and otherwise 255.

    Attributes
    ----------
    image_shape_ : (height, width)
    max_pixel_ : float
    options_ : dict
        The resolved keys of the config's `[hog]` table.
    n_features_in_ : int
        The pixels in an image.
    """

    def __init__(
        self,
        *,
        window: Size | None = None,
        block: Size | None = None,
        stride: Size | None = None,
        cell: Size | None = None,
        bins: int = 9,
        sigma: float | None = None,
        clip: float = 0.2,
        gamma: bool = True,
        signed: bool = False,
        deskew: bool = False,
        normalize_moments: bool = False,
        image_shape: tuple[int, int] | None = None,
        max_pixel: float | None = None,
    ) -> None:
        self.window = window
        self.block = block
        self.stride = stride
        self.cell = cell
        self.bins = bins
        self.sigma = sigma
        self.clip = clip
        self.gamma = gamma
        self.signed = signed
        self.deskew = deskew
        self.normalize_moments = normalize_moments
        self.image_shape = image_shape
        self.max_pixel = max_pixel

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _validate_images(self, X: ArrayLike, *, reset: bool) -> NDArray[Any]:
        array: NDArray[Any] = check_array(X, allow_nd=True, ensure_all_finite=False, estimator=self, input_name="X")
        # scikit-learn counts features along axis 1, so images are checked as a zero-stride array of rows.
        rows = X if array.ndim == 2 else np.broadcast_to(0, (len(array), math.prod(array.shape[1:])))
        if array.ndim == 2 or reset:
            validate_data(self, rows, reset=reset, skip_check_array=True)
        return array

    def _select_max_pixel(self, maximum: float) -> float:
        if self.max_pixel is not None:
            if not isinstance(self.max_pixel, Real):
                raise TypeError(f"max_pixel is {self.max_pixel!r}; it must be a number or None")
            if not 0 < self.max_pixel < math.inf:
                raise ValueError(f"max_pixel is {self.max_pixel}; it must be a finite number above 0")
            return float(self.max_pixel)
        if maximum > 255:
            raise ValueError(f"the maximum of X is {maximum:g}; scale the pixels to 0-255, or set max_pixel")
        return float(select_max_level(math.ceil(maximum)))

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Resolves the image shape, the pixel range and the geometry from `X`. `y` is ignored."""
        array = self._validate_images(X, reset=True)
        options = self.get_params()
        image_shape = options.pop("image_shape")
        del options["max_pixel"]
        if image_shape is not None:
            image_shape = resolve_image_shape(image_shape, math.prod(array.shape[1:3]))
        elif self.window is not None:
            image_shape = Hog(options, {}).options["window"][::-1]
        images = reshape_images("X", array, image_shape)
        _, height, width = images.shape
        is_inferred = self.window is None
        hog = (
            Hog(options | {"window": (width, height)}, {"window": "the image size"})
            if is_inferred
            else Hog(options, {})
        )
        if hog.options["window"] != (width, height):
            raise ValueError(f"window is {self.window}, and image_shape is {self.image_shape}; they must agree")
        self.max_pixel_ = self._select_max_pixel(find_max_pixel("X", images))
        self.image_shape_ = (height, width)
        self.options_ = hog.options
        self._preprocess = {"deskew": self.deskew, "normalize_moments": self.normalize_moments}
        self._n_features_out = hog.feature_count
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float32]:
        """Returns the descriptors of `X`, with shape (N, values)."""
        check_is_fitted(self, "options_")
        images = reshape_images("X", self._validate_images(X, reset=False), self.image_shape_)
        if images.dtype != np.uint8 or self.max_pixel_ != 255:
            maximum = find_max_pixel("X", images)
            is_unit_range = images.dtype.kind in "bf" and 0 < maximum <= 1
            if maximum > RANGE_TOLERANCE * self.max_pixel_ or (is_unit_range and self.max_pixel_ >= 128):
                raise ValueError(
                    f"the maximum of X is {maximum:g}, and the fitted range is 0 to {self.max_pixel_:g}; "
                    "scale X like the training images"
                )
        hog = Hog(self.options_ | self._preprocess, {})
        return compute_descriptors(hog, convert_to_bytes(images, self.max_pixel_))
