"""The perceptrons as a scikit-learn classifier."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _hoglet

# Other dtypes are converted to the first.
FLOAT_DTYPES = [np.float64, np.float32]


def resolve_seed(random_state: Any) -> int:
    """Returns an integer `random_state` itself, so that it equals the command line's `--seed`; otherwise a draw."""
    if isinstance(random_state, Integral):
        if not 0 <= int(random_state) < 2**32:
            raise ValueError(f"random_state is {random_state}; it must be from 0 to 2**32 - 1")
        return int(random_state)
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        raise TypeError(f"random_state is {random_state!r}; it must be an integer, a RandomState or None")
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))


class Perceptron(ClassifierMixin, BaseEstimator):
    """A perceptron for dense features and any labels.

    The parameters are the keys of the `[train]` table of hoglet's config. None takes the learner's default, and a
    learner ignores the parameters that it does not use.

    Parameters
    ----------
    learner : {"sgd", "mini-batch", "primal", "dual", "averaged", "kernel"}, default="averaged"
        `sgd` and `mini-batch` draw random rows. `primal` and `dual` sweep the rows in the given order. `averaged`
        and `kernel` make shuffled passes with a margin, and average the weights.
    learning_step : float, default=None
        The size of an update.
    max_iteration : int, default=5000
        The most draws of `sgd`, or batches of `mini-batch`.
    max_correct_count : int, default=10000
        `sgd` and `mini-batch` stop once more rows than this were correct.
    batch_size : int, default=None
        The rows in a batch of `mini-batch`.
    epochs : int, default=None
        The most passes over the rows, for the other four learners.
    margin : float, default=None
        How far the score of a row's class must exceed the others in `averaged` and `kernel`.
    kernel : {"linear", "poly", "rbf"}, default=None
        The kernel of `dual` (by default linear) or `kernel` (by default RBF).
    kernel_gamma, degree, coef0 : default=None
        The constants in (kernel_gamma x·z + coef0)^degree and exp(-kernel_gamma ‖x - z‖²).
    balance_classes : bool, default=False
        Whether every class counts alike, however many rows it has: the config's `class_weight = "balanced"`.
        scikit-learn reserves the name `class_weight` for estimators that also take a weight for each class.
    random_state : int, RandomState or None, default=23323
        Seeds the draws and the shuffles. An integer equals the command line's `--seed`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    n_features_in_ : int
    n_iter_ : int
        The rows that were visited; for `mini-batch`, the batches.
    n_updates_ : int
        The rows that caused an update.
    stop_reason_ : {"max_iteration", "max_correct_count", "converged", "epochs"}
    """

    def __init__(
        self,
        learner: Literal["sgd", "mini-batch", "primal", "dual", "averaged", "kernel"] = "averaged",
        *,
        learning_step: float | None = None,
        max_iteration: int = 5000,
        max_correct_count: int = 10_000,
        batch_size: int | None = None,
        epochs: int | None = None,
        margin: float | None = None,
        kernel: Literal["linear", "poly", "rbf"] | None = None,
        kernel_gamma: float | None = None,
        degree: int | None = None,
        coef0: float | None = None,
        balance_classes: bool = False,
        random_state: int | np.random.RandomState | None = 23323,
    ) -> None:
        self.learner = learner
        self.learning_step = learning_step
        self.max_iteration = max_iteration
        self.max_correct_count = max_correct_count
        self.batch_size = batch_size
        self.epochs = epochs
        self.margin = margin
        self.kernel = kernel
        self.kernel_gamma = kernel_gamma
        self.degree = degree
        self.coef0 = coef0
        self.balance_classes = balance_classes
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Trains on `X` of shape (rows, features). C-contiguous float32 and float64 are not copied."""
        # The library checks that X is finite, on all threads.
        records, labels = validate_data(self, X, y, dtype=FLOAT_DTYPES, ensure_all_finite=False)
        check_classification_targets(labels)
        classes = np.unique(labels)
        targets = np.searchsorted(classes, labels).astype(np.uintp)
        options = self.get_params()
        seed = resolve_seed(options.pop("random_state"))
        if not isinstance(options.pop("balance_classes"), bool | np.bool_):
            raise TypeError(f"balance_classes is {self.balance_classes!r}; it must be True or False")
        options["class_weight"] = "balanced" if self.balance_classes else None
        self._native = _hoglet.Perceptron.fit(options, seed, np.require(records, requirements="A"), targets)
        self.classes_ = classes
        self.n_iter_, self.n_updates_, self.stop_reason_ = self._native.get_training()
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_native")

    def _validate_records(self, X: ArrayLike) -> NDArray[np.floating[Any]]:
        check_is_fitted(self)
        return np.require(validate_data(self, X, dtype=FLOAT_DTYPES, reset=False), requirements="A")

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Returns scores with shape (rows, classes); for two classes (rows,), above 0 for `classes_[1]`."""
        records = self._validate_records(X)
        scores = self._native.decision_function(records)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the label of each row of `X`."""
        records = self._validate_records(X)
        labels: NDArray[Any] = self.classes_[self._native.predict(records)]
        return labels

    def _get_array(self, name: str) -> NDArray[np.floating[Any]]:
        check_is_fitted(self)
        array = self._native.get_array(name)
        if array is None:
            raise AttributeError(f"{name} is not available with learner={self.learner!r}, kernel={self.kernel!r}")
        # It is a copy, so a write would have no effect.
        array.flags.writeable = False
        return array

    @property
    def coef_(self) -> NDArray[np.floating[Any]]:
        """The weights of a linear model, with shape (outputs, features). Two classes have one output."""
        return self._get_array("coef_")

    @property
    def intercept_(self) -> NDArray[np.floating[Any]]:
        """The bias of each output."""
        return self._get_array("intercept_")

    @property
    def support_vectors_(self) -> NDArray[np.floating[Any]]:
        """The support vectors of a kernel model, with shape (vectors, features)."""
        return self._get_array("support_vectors_")

    @property
    def dual_coef_(self) -> NDArray[np.floating[Any]]:
        """The coefficients of a kernel model, with shape (outputs, vectors)."""
        return self._get_array("dual_coef_")
