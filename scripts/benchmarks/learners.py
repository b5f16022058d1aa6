"""Training and prediction on the same 432 features, against the fastest libraries for each learner.

Set HOGLET_BENCH_PLAIN_SVC=1 to add scikit-learn's own SVC, which takes several minutes.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from liblinear import liblinearutil
from sklearn.linear_model import Perceptron
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from experiment import sgd
from peer import THREADS, averaged_perceptron

from .common import Bench, Command, Timing, run_process, time_call

SETTINGS = ["preprocess.deskew=true", "hog.bins=12", "hog.signed=true"]
FLAGS = [f"--set={setting}" for setting in SETTINGS]
Examples = tuple[Any, Any]


@dataclass
class Measurement:
    """The seconds to train and to predict, and the test error."""

    train: float
    predict: float
    error: float


def load_features(bench: Bench, source: Path, part: str) -> Examples:
    path = bench.work / "features.npz"
    run_process([bench.hoglet, "features", source, "--part", part, *FLAGS, "-o", path])
    with np.load(path) as file:
        return file["features"], file["labels"]


def measure_hoglet(bench: Bench, source: Path, *settings: str) -> Measurement:
    command: Command = [bench.hoglet, "run", source, *FLAGS, *(f"--set={setting}" for setting in settings), "--json"]
    results = [run_process(command).json for _ in range(3)]
    train, predict = (Timing([result["seconds"][stage] for result in results]) for stage in ["train", "predict"])
    return Measurement(train, predict, 1 - results[0]["accuracy"])


def measure_estimator(estimator: Any, train: Examples, test: Examples) -> Measurement:
    predictions: list[Any] = []
    train_seconds = time_call(lambda: estimator.fit(*train))
    predict_seconds = time_call(lambda: predictions.append(estimator.predict(test[0])))
    return Measurement(train_seconds, predict_seconds, float(np.mean(predictions[0] != test[1])))


def measure_liblinear(train: Examples, test: Examples) -> Measurement:
    """Crammer and Singer's SVM, its fastest solver here. Converting the rows is not timed."""
    problem = liblinearutil.problem(train[1], scipy.sparse.csr_matrix(train[0], dtype=np.float64))
    models: list[Any] = []
    train_seconds = time_call(lambda: models.append(liblinearutil.train(problem, "-s 4 -c 0.1 -q")))
    labels = np.array(models[0].get_labels())
    weights = np.array([models[0].get_decfun(index)[0] for index in range(len(labels))], np.float32)
    predictions: list[Any] = []
    predict_seconds = time_call(lambda: predictions.append(labels[(test[0] @ weights.T).argmax(axis=1)]))
    return Measurement(train_seconds, predict_seconds, float(np.mean(predictions[0] != test[1])))


def report_training(
    bench: Bench,
    job: str,
    ours: Measurement,
    peer: str,
    theirs: Measurement,
    floor: float | None,
    max_gap: float | None,
) -> None:
    """Adds a row for the training time. max_gap is how far our error may exceed the peer's."""
    errors = f"error {ours.error:.2%} against {theirs.error:.2%}"
    if max_gap is not None:
        errors = bench.check_target(ours.error <= theirs.error + max_gap + 1e-9, errors, job)
    bench.report_comparison(f"{job}: train", ours.train, peer, theirs.train, floor, errors)


def compare_learners(bench: Bench, name: str) -> None:
    # It is built for x86-64 only, and takes a second to import.
    from sklearnex.svm import SVC as IntelSVC

    source, is_mnist = bench.make_source(name), name == "mnist"
    train, test = load_features(bench, source, "train"), load_features(bench, source, "test")

    ours, job = measure_hoglet(bench, source, "train.learner=averaged"), f"{name}, averaged"
    report_training(bench, job, ours, "liblinear-multicore `-s 4 -c 0.1`", measure_liblinear(train, test), None, 0.001)
    theirs = measure_estimator(averaged_perceptron(), train, test)
    report_training(bench, job, ours, "SGDClassifier", theirs, 12 if is_mnist else None, 0.001)

    ours, job = measure_hoglet(bench, source, "train.learner=kernel"), f"{name}, kernel"
    peers = [("scikit-learn-intelex `SVC(C=10)`", IntelSVC(C=10), 3)]
    if os.environ.get("HOGLET_BENCH_PLAIN_SVC"):
        peers.append(("`SVC(C=10)`", SVC(C=10, cache_size=4000), 10))
    for peer, estimator, floor in peers:
        # liblinear leaves OpenMP at one thread, which scikit-learn-intelex would take as its limit.
        with threadpool_limits(THREADS):
            theirs = measure_estimator(estimator, train, test)
        report_training(bench, job, ours, peer, theirs, floor, 0.0015)
        bench.report_comparison(f"{job}: predict", ours.predict, peer, theirs.predict)

    theirs = measure_estimator(Perceptron(max_iter=10, tol=None, shuffle=False, n_jobs=THREADS), train, test)
    for learner in ["primal", "dual"]:
        ours = measure_hoglet(bench, source, f"train.learner={learner}", "train.epochs=10")
        report_training(bench, f"{name}, {learner}", ours, "Perceptron", theirs, None, None)


def train_mini_batch(rows: Any, labels: Any) -> None:
    random, weights, bias = np.random.RandomState(0), np.zeros(rows.shape[1], np.float32), 0.0
    for _ in range(5000):
        batch = random.randint(0, len(rows), 512)
        x, y = rows[batch], 2 * labels[batch].astype(np.float32) - 1
        is_mistake = y * (x @ weights + bias) <= 0
        weights += 1e-5 * y[is_mistake] @ x[is_mistake]
        bias += 1e-5 * y[is_mistake].sum()


def compare_sampling_learners(bench: Bench, name: str) -> None:
    """scikit-learn has neither of these learners."""
    source = bench.make_source(name)
    rows, classes = load_features(bench, source, "train")
    labels = np.minimum(classes, 1)
    loops = {"sgd": lambda: sgd(rows, labels, 0), "mini-batch": lambda: train_mini_batch(rows, labels)}
    for learner, loop in loops.items():
        ours = measure_hoglet(
            bench, source, f"train.learner={learner}", "data.positive=1-9", "train.max_correct_count=9999999"
        )
        seconds = Timing([time_call(loop) for _ in range(3)])
        bench.report_comparison(
            f"{name}, two classes, {learner}: 5,000 iterations", ours.train, "a NumPy loop", seconds
        )


def run(bench: Bench) -> None:
    bench.start_table("Learners, on 60,000 rows of 432 features, with every core open to both sides")
    for name in bench.datasets:
        compare_learners(bench, name)
        compare_sampling_learners(bench, name)
