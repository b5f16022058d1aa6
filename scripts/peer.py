"""The jobs that the benchmark times as whole Python processes, each written to be fast.

Usage: python peer.py JOB ARGUMENT…. A job imports only what it needs.
"""

import os
import sys
from typing import Any

import cv2
import numpy as np

from benchmarks.opencv import Bytes, Floats, Geometry, stacked

THREADS = os.cpu_count() or 1
GEOMETRIES = [(14, 7, 7), (10, 6, 5), (8, 4, 4)]


def read_table(path: str) -> tuple[Bytes, Bytes]:
    import polars as pl

    with open(path) as file:
        names = file.readline().strip().split(",")
    table = pl.read_csv(path, schema=dict.fromkeys(names, pl.UInt8)).to_numpy(order="c")
    return table[:, 1:].reshape(-1, 28, 28), table[:, 0]


def read_arrays(path: str) -> tuple[Bytes, Bytes]:
    with np.load(path) as file:
        return file["images"], file["labels"]


def averaged_perceptron() -> Any:
    from sklearn.linear_model import SGDClassifier

    return SGDClassifier(loss="perceptron", average=True, max_iter=10, tol=None, n_jobs=THREADS, random_state=0)


def run_experiment(path: str) -> None:
    """The classic experiment, with polars and stacked OpenCV on every core."""
    from experiment import report

    images, labels = read_table(path)
    report(stacked(images, Geometry(), THREADS), labels)


def search_descriptors(path: str) -> None:
    """Twelve candidates ranked on a held-out fifth; then the winner and the start are tested."""
    from sklearn.model_selection import train_test_split

    def compute_accuracy(
        geometry: Geometry, train: Bytes, test: Bytes, train_labels: Bytes, test_labels: Bytes
    ) -> float:
        model = averaged_perceptron().fit(stacked(train, geometry, THREADS), train_labels)
        return float(model.score(stacked(test, geometry, THREADS), test_labels))

    with np.load(path) as file:
        parts = [file[name] for name in ["x_train", "x_test", "y_train", "y_test"]]
    inner = train_test_split(parts[0], parts[2], test_size=0.2, random_state=23323, stratify=parts[2])
    candidates = [
        Geometry(28, *sizes, bins, signed) for sizes in GEOMETRIES for bins in [9, 12] for signed in [False, True]
    ]
    winner = max(candidates, key=lambda geometry: compute_accuracy(geometry, *inner))
    print(compute_accuracy(winner, *parts), compute_accuracy(Geometry(), *parts))


def compare_features(path: str) -> None:
    """Five seeds of the averaged perceptron on raw pixels and on HOG."""
    from sklearn.model_selection import train_test_split

    images, labels = read_arrays(path)
    for features in [images.reshape(len(images), -1) / np.float32(255), stacked(images, Geometry(), THREADS)]:
        for seed in range(5):
            train, test, *answers = train_test_split(
                features, labels, test_size=0.33, random_state=seed, stratify=labels
            )
            print(averaged_perceptron().fit(train, answers[0]).score(test, answers[1]))


def predict_kaggle(model_path: str, path: str, output: str) -> None:
    """Labels Kaggle's test file with pandas, OpenCV and a pickled scikit-learn model."""
    import pickle

    import pandas as pd

    with open(model_path, "rb") as file:
        model = pickle.load(file)
    images = pd.read_csv(path, dtype=np.uint8).to_numpy().reshape(-1, 28, 28)
    labels = model.predict(stacked(images, Geometry(), THREADS))
    pd.DataFrame({"ImageId": np.arange(1, len(labels) + 1), "Label": labels}).to_csv(output, index=False)


def write_features(path: str, output: str) -> None:
    """Writes HOG features with the fastest library for the output's format."""
    images, labels = read_arrays(path)
    values: Floats = stacked(images, Geometry(), THREADS)
    if output.endswith(".npy"):
        np.save(output, values)
    elif output.endswith(".npz"):
        np.savez(output, features=values, labels=labels)
    elif output.endswith(".libsvm"):
        from sklearn.datasets import dump_svmlight_file

        dump_svmlight_file(values, labels, output, zero_based=False)
    else:
        write_table(values, labels, output)


def export_images(path: str, output: str) -> None:
    """Writes images as Kaggle's CSV."""
    images, labels = read_arrays(path)
    write_table(images.reshape(len(images), -1), labels, output)


def write_table(values: Floats | Bytes, labels: Bytes, output: str) -> None:
    import polars as pl

    table = pl.from_numpy(values, orient="row").insert_column(0, pl.Series("label", labels))
    if output.endswith(".csv"):
        table.write_csv(output)
    else:
        table.write_parquet(output, compression="uncompressed", statistics=False)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    jobs: dict[str, Any] = {
        "tuned": run_experiment,
        "search": search_descriptors,
        "compare": compare_features,
        "kaggle": predict_kaggle,
        "features": write_features,
        "export": export_images,
    }
    jobs[sys.argv[1]](*sys.argv[2:])
