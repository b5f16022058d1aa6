"""HOG alone, against the faster of OpenCV's two ways."""

import cv2
import numpy as np

from .common import Bench, measure_medians, run_process, time_call
from .opencv import Geometry, looped, stacked

DEFAULT_GEOMETRY = Geometry()
LARGE_GEOMETRY = Geometry(64, 16, 8, 8)
OTHER_GEOMETRIES = [
    Geometry(28, 8, 4, 4, 12, True),
    Geometry(28, 12, 2, 4, 7),
    Geometry(28, 28, 7, 14, 18, True),
    Geometry(28, 4, 4, 2, 5),
]


def compare_batch(
    bench: Bench, name: str, rows: int, geometry: Geometry, threads: int = 1, simd: str = "", floor: float | None = None
) -> None:
    (images, _), path = bench.load_images(name, rows), bench.make_npz(name, rows)
    env = {"HOGLET_SIMD": simd, "RAYON_NUM_THREADS": str(threads)}
    minimal_training = ["--no-stratify", "--learner", "sgd", "--max-iteration", "1", "--json"]
    binary, library, *peers = measure_medians(
        2,
        lambda: run_process([bench.hoglet, "run", path, *geometry.flags(), *minimal_training], env).json["seconds"][
            "features"
        ],
        lambda: run_process([bench.timings, "features", path, *geometry.settings()], env).json["seconds"],
        lambda: time_call(lambda: stacked(images, geometry, threads)),
        lambda: time_call(lambda: looped(images[:2000], geometry)) * rows / min(rows, 2000),
    )
    job = (
        f"{name}, {rows:,} images, {geometry}"
        + (f", {simd}" if simd else "")
        + (f", {threads} threads" if threads > 1 else "")
    )
    peer = "OpenCV, stacked" if peers[0] < peers[1] else "OpenCV, a loop"
    bench.report_comparison(job, binary / rows, peer, min(peers) / rows, floor, f"library: {min(peers) / library:.1f}×")


def compare_single(bench: Bench, name: str, geometry: Geometry, simd: str = "") -> None:
    (images, _), path, hog = bench.load_images(name, 2000), bench.make_npz(name, 2000), geometry.descriptor()
    ours, theirs = measure_medians(
        2,
        lambda: run_process([bench.timings, "single", path, *geometry.settings()], {"HOGLET_SIMD": simd}).json[
            "seconds"
        ],
        lambda: time_call(lambda: [hog.compute(image) for image in images]),
    )
    bench.report_comparison(
        f"{name}, one at a time, {geometry}" + (f", {simd}" if simd else ""),
        ours / 2000,
        "OpenCV, one call",
        theirs / 2000,
        1,
        "library",
    )


def run(bench: Bench) -> None:
    cv2.setNumThreads(1)
    sample, _ = bench.load_images("mnist", 250)
    for geometry in [DEFAULT_GEOMETRY, *OTHER_GEOMETRIES]:
        np.testing.assert_allclose(stacked(sample, geometry), looped(sample, geometry), atol=2e-5)

    bench.start_table("HOG, time for each image, on one thread unless stated")
    for name in bench.datasets:
        compare_batch(bench, name, 42_000, DEFAULT_GEOMETRY, simd="avx2", floor=11 if name == "mnist" else 8)
        compare_batch(bench, name, 42_000, DEFAULT_GEOMETRY)
        compare_batch(bench, name, 42_000, DEFAULT_GEOMETRY, threads=2)
    compare_batch(bench, "mnist", 100, DEFAULT_GEOMETRY)
    compare_batch(bench, "mnist", 420_000, DEFAULT_GEOMETRY)
    compare_batch(bench, "mnist64", 10_000, LARGE_GEOMETRY)
    for geometry in OTHER_GEOMETRIES:
        compare_batch(bench, bench.datasets[-1], 10_000, geometry)
    for name in bench.datasets:
        compare_single(bench, name, DEFAULT_GEOMETRY)
    compare_single(bench, bench.datasets[-1], DEFAULT_GEOMETRY, "avx2")
    for geometry in OTHER_GEOMETRIES:
        compare_single(bench, bench.datasets[-1], geometry)
    compare_single(bench, "mnist64", LARGE_GEOMETRY)
