"""The classic experiment as a plain Python script: pandas, an OpenCV loop, scikit-learn and NumPy.

Usage: python experiment.py train_binary.csv. It prints the numbers that `hoglet run` prints.
"""

import sys

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

Floats = NDArray[np.floating]
Labels = NDArray[np.integer]
SEED = 23323


def sgd(rows: Floats, labels: Labels, seed: int) -> tuple[Floats, float, int]:
    """The weights, the bias and the number of updates."""
    random = np.random.RandomState(seed)
    weights, bias, updates, correct = np.zeros(rows.shape[1]), 0.0, 0, 0
    for _ in range(5000):
        row = random.randint(0, len(rows))
        x, y = rows[row].astype(np.float64), 2 * int(labels[row]) - 1
        if y * (weights @ x + bias) <= 0:
            weights += 1e-5 * y * x
            bias += 1e-5 * y
            updates += 1
        elif (correct := correct + 1) > 10000:
            break
    return weights, bias, updates


def experiment(features: Floats, labels: Labels, seed: int = SEED) -> tuple[int, int, int]:
    """The updates, the test rows that were right, and the test rows."""
    parts = train_test_split(features, labels, test_size=0.33, random_state=seed, stratify=labels)
    train, test, train_labels, test_labels = parts
    weights, bias, updates = sgd(train, train_labels, seed)
    return updates, int(np.sum((test @ weights + bias > 0) == test_labels)), len(test)


def report(features: Floats, labels: Labels) -> None:
    updates, correct, rows = experiment(features, labels)
    print(f"{updates} updates, {correct} of {rows}")


def main() -> None:
    import pandas as pd

    table = pd.read_csv(sys.argv[1]).to_numpy()
    images = table[:, 1:].astype(np.uint8).reshape(-1, 28, 28)
    hog = cv2.HOGDescriptor((28, 28), (14, 14), (7, 7), (7, 7), 9, 1, 4.0, 0, 0.2, True)
    report(np.array([hog.compute(image) for image in images]), table[:, 0])


if __name__ == "__main__":
    main()
