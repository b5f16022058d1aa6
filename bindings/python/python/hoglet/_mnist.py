"""The embedded data set."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _hoglet

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Part = tuple[NDArray[np.uint8], NDArray[np.int64]]


def load_mnist() -> tuple[Part, Part]:
    """Returns MNIST as `(x_train, y_train), (x_test, y_test)`, without a download.

    The images have shapes (60000, 28, 28) and (10000, 28, 28). MNIST is by Yann LeCun, Corinna Cortes and
    Christopher Burges, under CC BY-SA 3.0.
    """
    train, test = _hoglet.load_mnist()
    return train, test
