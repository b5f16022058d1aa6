"""From an archive of pictures to an accuracy, as a whole process, beside the usual Python recipe.

The archives are enlarged Fashion-MNIST or MNIST images. HOGLET_BENCH_PICTURES may name another: a zip
archive with a directory for each class.
"""

import csv
import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from .common import Bench, Command, run_medians, run_process


def make_archive(bench: Bench, count: int, min_side: int, max_side: int, extension: str) -> Path:
    """Colour pictures whose width and height are each between min_side and max_side."""
    path = bench.work / f"pictures-{count}-{min_side}-{max_side}-{extension}.zip"
    if not path.exists():
        sizes = np.random.default_rng(0).integers(min_side, max_side, (count, 2)).tolist()
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for row, (image, label, size) in enumerate(
                zip(*bench.load_images(bench.datasets[-1], count), sizes, strict=True)
            ):
                buffer = io.BytesIO()
                Image.fromarray(image).resize(size).convert("RGB").save(
                    buffer, Image.registered_extensions()[f".{extension}"]
                )
                archive.writestr(f"{label}/{row}.{extension}", buffer.getvalue())
    return path


def run(bench: Bench) -> None:
    bench.start_table("From pictures to an accuracy, as a process, on the same split")
    jobs: list[tuple[str, Path, float | None]] = [
        ("1,500 small PNGs of mixed sizes", make_archive(bench, 1_500, 30, 90, "png"), 10),
        ("1,000 JPEGs of about a megapixel", make_archive(bench, 1_000, 900, 1_100, "jpg"), None),
    ]
    if given := os.environ.get("HOGLET_BENCH_PICTURES"):
        jobs.append((Path(given).name, Path(given), 10))
    for job, path, floor in jobs:
        tested, members = bench.work / "tested.csv", bench.work / "test-members.json"
        run_process([bench.hoglet, "run", path, "--predictions", tested])
        with tested.open(newline="") as file:
            # A source is the archive's path, a separator, and the member's name.
            members.write_text(json.dumps([row["source"][len(str(path)) + 1 :] for row in csv.DictReader(file)]))
        recipe: Command = [bench.python, Path(__file__).with_name("picture_set_peer.py"), path, members]
        ours, peer = run_medians(2, [bench.hoglet, "run", path, "--json"], recipe)
        accuracy, peer_accuracy = ours.json["accuracy"], float(peer.stdout)
        accuracies = bench.check_target(accuracy >= peer_accuracy, f"{accuracy:.2%} against {peer_accuracy:.2%}", job)
        notes = f"{accuracies}; {ours.megabytes:.0f} MB against {peer.megabytes:.0f} MB"
        bench.report_comparison(job, ours.seconds, "Pillow, scikit-image, LinearSVC", peer.seconds, floor, notes)
