"""tune and compare, as whole processes."""

from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from peer import GEOMETRIES, THREADS, averaged_perceptron

from .common import Bench, format_duration, run_medians, run_process, time_call
from .opencv import Geometry, stacked

TRAIN_SIZES = [100, 300, 1000, 3000, 10_000]
SEED_COUNT = 10


def run(bench: Bench) -> None:
    bench.start_table("Searching and comparing")
    measure_exhaustive_search(bench)
    measure_repeats(bench)
    measure_train_sizes(bench)
    check_default_comparison(bench)


def measure_exhaustive_search(bench: Bench) -> None:
    blocks, strides, cells = (list(sizes) for sizes in zip(*GEOMETRIES, strict=True))
    space = {"block": blocks, "stride": strides, "cell": cells, "bins": [9, 12], "signed": "[false, true]"}
    flags = [f"--set=tune.{key}={values}" for key, values in space.items()]
    source = bench.work / "mnist-search.npz"
    (x_train, y_train), (x_test, y_test) = bench.load_images("mnist", 20_000), bench.load_images("mnist", part="test")
    np.savez(source, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
    [ours] = run_medians(1, [bench.hoglet, "tune", source, *flags, "--exhaustive", "--json"])
    theirs = run_process([*bench.peer, "search", source])
    assert ours.json["candidates"] == 12
    accuracies = ours.json["best"]["test_accuracy"], float(theirs.stdout.split()[0])
    notes = "the winner's test accuracy: {:.2%} against {:.2%}".format(*accuracies)
    job = "an exhaustive search of 12 candidates, 20,000 rows"
    bench.report_comparison(job, ours.seconds, "OpenCV and SGDClassifier", theirs.seconds, 10, notes)


def measure_repeats(bench: Bench) -> None:
    path = bench.make_npz("mnist", 42_000)
    ours, theirs = run_medians(
        1, [bench.hoglet, "compare", path, "--learner", "averaged", "--repeats", 5], [*bench.peer, "compare", path]
    )
    bench.report_comparison(
        "compare, averaged, 5 seeds, 42,000 rows", ours.seconds, "OpenCV and SGDClassifier", theirs.seconds
    )


def measure_train_sizes(bench: Bench) -> None:
    """hoglet's time includes starting and loading. The peer's includes neither, nor its imports."""
    (train_images, train_labels), (test_images, test_labels) = (
        bench.load_images("mnist"),
        bench.load_images("mnist", part="test"),
    )
    accuracies: dict[tuple[str, int], list[float]] = {}

    def run_peer() -> None:
        feature_sets: dict[str, list[Any]] = {
            "raw": [images.reshape(len(images), -1) / np.float32(255) for images in (train_images, test_images)],
            "hog": [stacked(images, Geometry(), THREADS) for images in (train_images, test_images)],
        }
        for seed in range(SEED_COUNT):
            rows = np.arange(len(train_labels))
            for size in reversed(TRAIN_SIZES):
                rows, _ = train_test_split(rows, train_size=size, random_state=seed, stratify=train_labels[rows])
                for name, (train, test) in feature_sets.items():
                    model = averaged_perceptron().fit(train[rows], train_labels[rows])
                    accuracies.setdefault((name, size), []).append(model.score(test, test_labels))

    flags = ["--train-sizes", ",".join(map(str, TRAIN_SIZES)), "--repeats", str(SEED_COUNT), "--json"]
    [ours] = run_medians(3, [bench.hoglet, "compare", bench.make_source("mnist"), *flags])
    assert len(ours.json["results"]) == 2 * len(TRAIN_SIZES)
    seconds = time_call(run_peer)
    means = ours.json["results"][-1]["mean"], np.mean(accuracies["hog", TRAIN_SIZES[-1]])
    notes = "HOG on 10,000 images: {:.2%} against {:.2%}".format(*means)
    bench.report_comparison(
        "compare, 5 training sizes, 10 seeds", ours.seconds, "OpenCV and SGDClassifier", seconds, 10, notes
    )


def check_default_comparison(bench: Bench) -> None:
    """Every row must beat the majority class, and no reference fit may fail."""
    columns = ["Data", "Time", "Memory", "Lowest row", "Baseline", "Logistic: raw", "Logistic: HOG"]
    bench.start_table("The default `hoglet compare`", *columns)
    jobs = [("mnist-binary, 20 seeds", ["builtin:mnist-binary"], 10.0)]
    jobs += [(f"{name}, 3 seeds", [str(bench.make_source(name)), "--repeats=3"], np.inf) for name in bench.datasets]
    for name, arguments, max_seconds in jobs:
        done = run_process([bench.hoglet, "compare", *arguments, "--json"])
        *rows, majority = done.json["results"]
        lowest = min(row["mean"] for row in rows)
        references = {row["features"]: f"{row['mean']:.2%}" for row in rows if row["learner"] == "logistic"}
        bench.print_row(
            name,
            bench.check_target(done.seconds <= max_seconds, format_duration(done.seconds), name),
            bench.check_target(done.megabytes <= 2000, f"{done.megabytes:.0f} MB", name),
            bench.check_target(lowest > majority["mean"], f"{lowest:.2%}", name),
            f"{majority['mean']:.2%}",
            *(bench.check_target(key in references, references.get(key, "failed"), name) for key in ["raw", "hog"]),
        )
