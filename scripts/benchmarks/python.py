"""The Python package, against OpenCV and the command line. It is installed from the checkout if it is missing."""

import importlib
import importlib.util
import subprocess
from typing import Any

import cv2

from .common import Bench, Command, format_duration, measure_medians, run_process, time_call
from .opencv import Geometry, stacked

GEOMETRY = Geometry()
IMPORT_TIMER = "import time, numpy; start = time.perf_counter(); import hoglet; print(time.perf_counter() - start)"


def make_descriptor(hoglet: Any) -> Any:
    return hoglet.HOGDescriptor((28, 28), (14, 14), (7, 7), (7, 7), 9, 1, 4.0, 0, 0.2, True)


def compare_single(bench: Bench, hoglet: Any, name: str) -> None:
    images = list(bench.load_images(name, 2000)[0])
    ours, theirs = make_descriptor(hoglet), GEOMETRY.descriptor()
    seconds, peer_seconds = measure_medians(
        3,
        lambda: time_call(lambda: [ours.compute(image) for image in images]) / len(images),
        lambda: time_call(lambda: [theirs.compute(image) for image in images]) / len(images),
    )
    bench.report_comparison(f"{name}, `compute`", seconds, "OpenCV, one call", peer_seconds, 2.5)


def compare_batch(bench: Bench, hoglet: Any, name: str, row_count: int, floor: float | None) -> None:
    images, hog = bench.load_images(name, row_count)[0], make_descriptor(hoglet)
    seconds, peer_seconds = measure_medians(
        2 if row_count < 100_000 else 1,
        lambda: time_call(lambda: hog.compute_batch(images)) / row_count,
        lambda: time_call(lambda: stacked(images, GEOMETRY)) / row_count,
    )
    job = f"{name}, `compute_batch`, {row_count:,} images"
    bench.report_comparison(job, seconds, "OpenCV, stacked, one thread", peer_seconds, floor)


def compare_training(bench: Bench, hoglet: Any, name: str) -> None:
    images, labels = bench.load_images(name)
    features = hoglet.HogTransformer().fit_transform(images)
    # Python trains on the rows as they are, so the command line must keep duplicates too.
    command: Command = [
        bench.hoglet,
        "run",
        bench.make_source(name),
        "--learner",
        "averaged",
        "--keep-duplicates",
        "--json",
    ]
    seconds, peer_seconds = measure_medians(
        2,
        lambda: time_call(lambda: hoglet.Perceptron("averaged").fit(features, labels)),
        lambda: run_process(command).json["seconds"]["train"],
    )
    verdict = bench.check_target(seconds <= 1.3 * peer_seconds, "within 1.3×", f"{name}, Perceptron.fit")
    bench.report_comparison(
        f"{name}, `Perceptron.fit`, averaged", seconds, "The command line", peer_seconds, None, verdict
    )


def run(bench: Bench) -> None:
    if importlib.util.find_spec("hoglet") is None:
        install = [str(bench.python), "-m", "pip", "install", "--quiet", str(bench.root / "bindings" / "python")]
        subprocess.run(install, check=True)
        importlib.invalidate_caches()
    hoglet = importlib.import_module("hoglet")
    cv2.setNumThreads(1)

    bench.start_table("From Python; HOG times are for each image")
    for name in bench.datasets:
        compare_single(bench, hoglet, name)
        compare_batch(bench, hoglet, name, 42_000, 10)
        compare_training(bench, hoglet, name)
    compare_batch(bench, hoglet, "mnist", 100, None)
    compare_batch(bench, hoglet, "mnist", 420_000, 10)

    (seconds,) = measure_medians(3, lambda: float(run_process([bench.python, "-c", IMPORT_TIMER]).stdout))
    bench.start_table("Importing the Python package", "Job", "Time", "Limit")
    bench.print_row(
        "`import hoglet`, after NumPy", format_duration(seconds), bench.check_target(seconds <= 0.05, "50 ms", "import")
    )
