"""OpenCV's HOG descriptor, perceptrons for scikit-learn, and the models of the hoglet command line."""

from typing import TYPE_CHECKING

from ._descriptor import HOGDescriptor
from ._hoglet import __version__ as __version__
from ._mnist import load_mnist
from ._model import Model

__all__ = ["HOGDescriptor", "HogTransformer", "Model", "Perceptron", "load_mnist"]

if TYPE_CHECKING:
    from ._perceptron import Perceptron
    from ._transformer import HogTransformer
else:
    _ESTIMATOR_MODULES = {"HogTransformer": "._transformer", "Perceptron": "._perceptron"}

    def __getattr__(name: str) -> type:
        """Imports an estimator, and so scikit-learn, on first use."""
        if name not in _ESTIMATOR_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        try:
            return getattr(import_module(_ESTIMATOR_MODULES[name], __name__), name)
        except ImportError as error:
            raise ImportError(f"hoglet.{name} needs scikit-learn 1.6 or later: pip install -U scikit-learn") from error

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
