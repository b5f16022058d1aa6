"""`HogTransformer` and `Perceptron`."""

import pickle
from typing import Any

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import hoglet
from conftest import ROOT, Digits, Images

LEARNERS: Any = ["sgd", "mini-batch", "primal", "dual", "averaged", "kernel"]


# With `image_shape`, the checks' rows are images of one row.
@parametrize_with_checks([*map(hoglet.Perceptron, LEARNERS), hoglet.HogTransformer(image_shape=(1, -1))])
def test_passes_estimator_check(estimator: Any, check: Any) -> None:
    check(estimator)


def test_balancing_finds_more_of_a_rare_class() -> None:
    labels = np.arange(2000) % 20 == 0
    features = np.random.default_rng(0).normal(size=(2000, 4)) + 0.7 * labels[:, None]
    plain, balanced = (hoglet.Perceptron(balance_classes=flag).fit(features, labels) for flag in (False, True))
    assert balanced.predict(features[labels]).mean() > plain.predict(features[labels]).mean() + 0.2


def test_repeats_the_textbook_example() -> None:
    perceptron = hoglet.Perceptron("primal").fit([[3, 3], [4, 3], [1, 1]], ["yes", "yes", "no"])
    assert (perceptron.coef_.tolist(), perceptron.intercept_.tolist(), perceptron.n_updates_) == ([[1, 1]], [-3], 7)
    assert perceptron.predict([[0, 1], [5, 5]]).tolist() == ["no", "yes"]


@pytest.mark.parametrize("learner", ["averaged", "kernel"])
def test_layout_and_pickling_change_no_score(learner: Any, digits: Digits) -> None:
    features, labels = hoglet.HogTransformer().fit_transform(digits[0][:400]), digits[1][:400]
    expected = hoglet.Perceptron(learner).fit(features, labels).decision_function(features)
    unaligned = np.frombuffer(b"\0" + features.tobytes(), np.float32, offset=1).reshape(features.shape)
    for view in [np.asfortranarray(features), np.repeat(features, 2, axis=1)[:, ::2], unaligned]:
        perceptron = pickle.loads(pickle.dumps(hoglet.Perceptron(learner).fit(view, labels)))
        np.testing.assert_array_equal(perceptron.decision_function(view), expected)


def test_transformer_gives_the_same_values_for_any_range(images: Images) -> None:
    expected = hoglet.HOGDescriptor(ROOT / "config/hog.xml").compute_batch(images)
    for variant in [images, images.astype(int), images / 255, images.reshape(-1, 784).astype(np.float32)]:
        np.testing.assert_array_equal(hoglet.HogTransformer().fit_transform(variant), expected, strict=True)
    mismatches: list[tuple[Any, Any]] = [(images, images / 255), (images / 255, images)]
    for train, test in mismatches:
        with pytest.raises(ValueError, match="scale X like the training images"):
            hoglet.HogTransformer().fit(train).transform(test)


def test_transformer_fits_the_geometry(images: Images) -> None:
    assert (
        cross_val_score(
            make_pipeline(hoglet.HogTransformer(), hoglet.Perceptron()), *load_digits(return_X_y=True)
        ).mean()
        > 0.93
    )
    cropped = images[:, :21]
    actual = hoglet.HogTransformer(image_shape=(21, 28), deskew=True).fit_transform(cropped.reshape(300, -1))
    assert actual.shape == (300, 324)
    np.testing.assert_array_equal(actual, hoglet.HogTransformer(deskew=True).fit_transform(cropped))
    assert not np.allclose(actual, hoglet.HogTransformer().fit_transform(cropped))


@pytest.mark.parametrize(
    ("estimator", "keywords", "error", "message"),
    [
        (hoglet.Perceptron, {"learner": "svm"}, ValueError, "^learner: .*averaged"),
        (hoglet.Perceptron, {"epochs": 0}, ValueError, "^epochs is 0"),
        (hoglet.Perceptron, {"epochs": 1.5}, TypeError, "^epochs"),
        (hoglet.Perceptron, {"margin": {0: 2}}, TypeError, "^margin"),
        (hoglet.Perceptron, {"random_state": -1}, ValueError, "^random_state"),
        (hoglet.HogTransformer, {"bins": 361}, ValueError, "^bins is 361"),
        (hoglet.HogTransformer, {"stride": 4}, ValueError, "^stride"),
        (hoglet.HogTransformer, {"image_shape": (5, 5)}, ValueError, "^image_shape"),
    ],
)
def test_errors_name_the_parameter(
    estimator: Any, keywords: Any, error: type[Exception], message: str, digits: Digits
) -> None:
    with pytest.raises(error, match=message):
        estimator(**keywords).fit(digits[0][:50].reshape(50, -1), digits[1][:50])
