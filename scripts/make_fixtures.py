"""Makes tests/core/fixtures/{hog.safetensors,expected.json} with OpenCV, scikit-learn, SciPy and NumPy.

Run it in a Python that has requirements.txt. It does not use hoglet.
"""

import json
import multiprocessing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow
import safetensors.numpy
import scipy.ndimage
import scipy.stats
import sklearn
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from benchmarks.opencv import Geometry, looped
from experiment import SEED, experiment, sgd

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests" / "core" / "fixtures"
Array = NDArray[Any]
Case = dict[str, Any]


def read_mnist(kind: str, header: int) -> Array:
    content = pyarrow.input_stream(ROOT / "data" / f"train-{kind}-ubyte.zst", "zstd").read()
    return np.frombuffer(content, np.uint8, offset=header)


def draw_descriptor(random: np.random.Generator) -> Case:
    while True:
        cell, cells, blocks = random.integers(1, 9, 2), random.integers(1, 4, 2), random.integers(1, 5, 2)
        stride, bins = random.integers(1, 10, 2), int(random.choice([*range(1, 21), 36, 90, 360]))
        # OpenCV can crash on a block of fewer than 4 values.
        if cells.prod() * bins >= 4 and cells.prod() * blocks.prod() * bins <= 800:
            break
    sizes = {"window": cell * cells + stride * (blocks - 1), "block": cell * cells, "stride": stride, "cell": cell}
    return {name: size.tolist() for name, size in sizes.items()} | {
        "bins": bins,
        "sigma": float(random.choice([-1, 0.7, 2.5, 4, 30])),
        "clip": float(random.choice([0.05, 0.2, 0.2, 0.35, 1.5])),
        "gamma": bool(random.integers(2)),
        "signed": bool(random.integers(2)),
    }


def sample_images(width: int, height: int, digit: Array, random: np.random.Generator) -> Array:
    """Noise, a digit with blank margins, and three levels, which give many exact ties of dx and dy."""
    noise, ties = random.integers(0, 256, (height, width)), random.choice([0, 1, 255], (height, width))
    return np.array([noise, cv2.resize(digit, (width, height)), ties], np.uint8)


def compute_descriptors(case: Case, images: Array) -> Array:
    sizes = [tuple(case[name]) for name in ["window", "block", "stride", "cell"]]
    rest = [case["bins"], 1, case["sigma"], 0, case["clip"], case["gamma"], 64, case["signed"]]
    hog = cv2.HOGDescriptor(*sizes, *rest)
    return np.array([hog.compute(image) for image in images])


def make_hog_cases(digits: Array, count: int) -> tuple[list[Case], dict[str, Array]]:
    random = np.random.default_rng(0)
    cases = [draw_descriptor(random) for _ in range(count)]
    images = [sample_images(*case["window"], digit, random) for case, digit in zip(cases, digits, strict=False)]  # type: ignore[call-arg]
    # A process keeps the first clip that OpenCV computes with, so each clip gets its own.
    tensors: dict[str, Array] = {}
    for clip in sorted({case["clip"] for case in cases}):
        chosen = [index for index, case in enumerate(cases) if case["clip"] == clip]
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            descriptors = pool.starmap(compute_descriptors, [(cases[index], images[index]) for index in chosen])
        for index, values in zip(chosen, descriptors, strict=True):
            tensors |= {f"images{index}": images[index], f"values{index}": values}
    return cases, tensors


def deskew_image(image: Array) -> Array:
    moments = cv2.moments(image)
    x, y, slant = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"], moments["mu11"] / moments["mu02"]
    # OpenCV's own warp rounds each position to 1/32 of a pixel.
    row_offsets, column_offsets = np.mgrid[:28, :28] - 13.5
    coordinates = [y + row_offsets, x + column_offsets + slant * row_offsets]
    return np.asarray(scipy.ndimage.map_coordinates(image, coordinates, order=1, mode="grid-constant"))


def make_split_cases() -> list[Case]:
    random = np.random.default_rng(1)
    counts = [[5, 5], [3, 3, 3], [2] * 7, [4, 4, 4, 4, 7], [10] * 10, [2, 31], [6, 9, 12, 15], [49, 49, 49]]
    cases = []
    for sizes in counts:
        for test_size in [0.1, 0.33, 0.5, 0.7]:
            labels = random.permutation(np.repeat(np.arange(len(sizes)) * 7 - 8, sizes))
            seed = int(random.choice([0, SEED, 2**32 - 1, int(random.integers(2**32))]))
            for stratify in [True, False]:
                case = {"labels": labels.tolist(), "test_size": test_size, "seed": seed, "stratify": stratify}
                try:
                    train, test = train_test_split(
                        list(range(len(labels))),
                        test_size=test_size,
                        random_state=seed,
                        stratify=labels if stratify else None,
                    )
                    cases.append(case | {"rows": [train, test]})
                except ValueError:
                    cases.append(case | {"rows": None})
    return cases


def train_from_gram(
    gram: Array, labels: Array, batches: list[Array], margin: float, bias_step: float, weights: Array
) -> tuple[Array, int]:
    """Each row's coefficient for each class, and the updates. With a margin, the explicit mean over time."""
    alpha = np.zeros((len(labels), labels.max() + 1))
    total, updates, required = alpha.copy(), 0, margin * gram.diagonal().mean()
    for batch in batches:
        for row, scores in zip(batch, (gram[batch] + bias_step) @ alpha, strict=True):
            runner_up = np.argmax(np.where(np.arange(len(scores)) == labels[row], -np.inf, scores))
            if scores[labels[row]] - scores[runner_up] <= required:
                alpha[row, np.array([labels[row], runner_up])] += [weights[row], -weights[row]]
                updates += 1
        total += alpha
    return (total / len(batches) if margin else alpha), updates


def list_batches(learner: str, row_count: int) -> list[Array]:
    order, random, batches = np.arange(row_count), np.random.RandomState(7), list[Array]()
    if learner in ["sgd", "mini-batch"]:
        return list(random.randint(0, row_count, (400, 1 if learner == "sgd" else 128)))
    for epoch in range(4):
        if learner == "averaged" or (learner == "kernel" and epoch == 0):
            random.shuffle(order)
        batches.extend(order.copy()[:, None])
    return batches


def make_learner_cases(digits: Array, labels: Array) -> list[Case]:
    """Ten classes on raw pixels. The 2,500 rows span several of the training loop's blocks."""
    cases = []
    specifications: list[tuple[str, int, str, Case, str]] = [
        ("primal", 2500, "linear", {}, "none"),
        ("averaged", 1000, "linear", {}, "none"),
        ("mini-batch", 1000, "linear", {}, "none"),
        ("dual", 2500, "poly", {"gamma": 0.02, "degree": 3, "coef0": 0.5}, "none"),
        ("kernel", 2500, "rbf", {"gamma": 0.03}, "none"),
        ("kernel", 1000, "poly", {"gamma": 1.0, "degree": 2, "coef0": 1.0}, "none"),
        *((learner, 200, "linear", {}, "balanced") for learner in ["sgd", "mini-batch", "primal", "averaged"]),
        *((learner, 200, "rbf", {"gamma": 0.03}, "balanced") for learner in ["dual", "kernel"]),
    ]
    for learner, rows, kernel, settings, class_weight in specifications:
        pixels = (digits[: rows + 5].reshape(-1, 784) / np.float32(255)).astype(np.float64)
        if learner == "averaged":
            pixels -= pixels[:rows].mean(axis=0)
        train, probes = pixels[:rows], pixels[rows:]
        gram = pairwise_kernels(train, metric=kernel, **settings)
        bias_step = 0.1 * gram.diagonal().mean() if learner == "averaged" else 1
        weights = compute_sample_weight("balanced" if class_weight == "balanced" else None, labels[:rows])
        margin = 0.25 if learner in ["averaged", "kernel"] else 0
        alpha, updates = train_from_gram(gram, labels[:rows], list_batches(learner, rows), margin, bias_step, weights)
        scores = (pairwise_kernels(probes, train, metric=kernel, **settings) + bias_step) @ alpha
        options = {
            "learner": learner,
            "learning_step": 1,
            "max_iteration": 400,
            "max_correct_count": 10**9,
            "batch_size": 128,
            "epochs": 4,
            "margin": 0.25,
            "kernel": kernel,
            "kernel_gamma": settings.get("gamma"),
            "degree": settings.get("degree"),
            "coef0": settings.get("coef0"),
            "class_weight": class_weight,
        }
        cases.append({"options": options, "rows": rows, "updates": updates, "scores": scores.tolist()})
    return cases


def compute_peer_accuracies(digits: Array, labels: Array) -> Case:
    """scikit-learn's accuracies on the rows that tests/core/learners.rs uses."""
    hog, pixels, labels = looped(digits[:7000], Geometry()), digits[:1500].reshape(-1, 784) / 255, labels[:7000]

    def score(model: Any, rows: Array, train: Any, test: Any) -> float:
        return float(model.fit(rows[train], labels[train]).score(rows[test], labels[test]))

    # Digit d keeps one row in d + 1.
    unbalanced = np.flatnonzero(np.arange(1000) % (labels[:1000] + 1) == 0)
    split = train_test_split(np.arange(1500), test_size=0.33, random_state=SEED, stratify=labels[:1500])
    logistic = LogisticRegression(tol=1e-8, max_iter=10_000)
    return {
        "perceptron": score(Perceptron(max_iter=8, tol=None, random_state=0), hog, np.s_[:2500], np.s_[5000:]),
        "linear_svc": score(LinearSVC(), hog, np.s_[:2500], np.s_[5000:]),
        "linear_svc_unbalanced": score(LinearSVC(), hog, unbalanced, np.s_[5000:]),
        "svc": score(SVC(C=10), hog, np.s_[:5000], np.s_[5000:]),
        "logistic_raw": score(logistic, pixels, *split),
        "logistic_hog": score(logistic, hog, *split),
    }


def run_binary_experiment(digits: Array, labels: Array) -> Case:
    sides: dict[str, Array] = {"hog": looped(digits, Geometry()), "raw": digits.reshape(-1, 784) / 255}
    correct = {name: [experiment(rows, labels, seed)[1] for seed in range(50)] for name, rows in sides.items()}
    interval = scipy.stats.ttest_rel(*(np.array(counts) / 13860 for counts in correct.values())).confidence_interval()
    train, test, train_labels, truth = train_test_split(
        sides["hog"], labels, test_size=0.33, random_state=SEED, stratify=labels
    )
    weights, bias, _ = sgd(train, train_labels, SEED)
    predicted = (test @ weights + bias > 0).astype(int)
    scores = zip(["precision", "recall", "f1"], precision_recall_fscore_support(truth, predicted), strict=False)
    return {
        "correct": correct,
        "interval": [interval.low, interval.high],
        "hog_std": np.std(np.array(correct["hog"]) / 13860, ddof=1),
        "confusion": confusion_matrix(truth, predicted).tolist(),
        "weights": [*weights, bias],
    } | {name: values.tolist() for name, values in scores}


def predict_with_model(path: Path, digits: Array) -> list[tuple[int, float]]:
    """The label and the score of each digit, from the file as docs/models.md describes it."""
    with safetensors.safe_open(path, "numpy") as file:
        header, tensors = json.loads(file.metadata()["hoglet"]), safetensors.numpy.load_file(path)
    images = np.array([deskew_image(digit) for digit in digits]) if header["preprocess"]["deskew"] else digits
    if hog := header["hog"]:
        rows = compute_descriptors(
            hog | {name: [hog[name]] * 2 for name in ["window", "block", "stride", "cell"]}, images
        )
    else:
        rows = images.reshape(len(images), -1) / 255
    if kernel := header["kernel"]:
        kind = kernel.pop("kind")
        scores = pairwise_kernels(rows, tensors["support_vectors"], metric=kind, **kernel) @ tensors["coefficients"]
    else:
        scores = rows @ tensors["weights"].T
    scores = scores + tensors["bias"]
    winners = (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)
    return [(header["classes"][winner], float(row.max())) for winner, row in zip(winners, scores, strict=True)]


def main() -> None:
    digits, labels = read_mnist("images-idx3", 16).reshape(-1, 28, 28), read_mnist("labels-idx1", 8).astype(int)
    descriptors, tensors = make_hog_cases(digits, 72)
    tensors["deskewed"] = np.array([deskew_image(digit) for digit in digits[:20]])
    safetensors.numpy.save_file(tensors, FIXTURES / "hog.safetensors")
    expected = {
        "made_with": {"opencv": cv2.__version__, "scikit-learn": sklearn.__version__, "numpy": np.__version__},
        "descriptors": descriptors,
        "models": {
            path.name: predict_with_model(path, digits[:8]) for path in sorted(FIXTURES.glob("models/*.safetensors"))
        },
        "splits": make_split_cases(),
        "learners": make_learner_cases(digits, labels),
        "peers": compute_peer_accuracies(digits, labels),
        "binary": run_binary_experiment(digits[:42000], np.minimum(labels[:42000], 1)),
    }
    (FIXTURES / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
