"""Users' pictures: how many are read right, and how fast."""

import json
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from . import picture_peer, picture_styles
from .common import Bench, measure_medians, run_process, time_call
from .picture_styles import EVERYDAY, HARDER

DIGITS_PER_STYLE = 400


def report_accuracy(bench: Bench, model: Path, directory: Path) -> None:
    digits, labels = bench.load_images("mnist", part="test")
    rows = run_process([bench.hoglet, "predict", model, "builtin:mnist", "--part", "test", "--json"]).json[
        "predictions"
    ]
    as_rows = np.array([row["label"] for row in rows]) == labels
    bench.start_table(
        "Pictures of test digits, with builtin:fast", "Style", "Pictures", "Right", "Refused", "As MNIST rows", "Floor"
    )
    everyday = 0
    for index, (name, style) in enumerate((EVERYDAY | HARDER).items()):
        chosen = slice(index * DIGITS_PER_STYLE, (index + 1) * DIGITS_PER_STYLE)
        readings = picture_styles.save_all(name, digits[chosen], labels[chosen], directory)
        # A refused picture makes the exit code 1, and counts as wrong.
        command = [str(bench.hoglet), "predict", str(model), *readings, "--json", *["--line"] * (style.digits > 1)]
        answers = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["predictions"]
        right = sum(str(answer["label"]) == readings[answer["source"]] for answer in answers)
        row_accuracy = as_rows[chosen].reshape(-1, style.digits).all(1).mean()
        title = name if style.digits == 1 else f"{name}, all {style.digits} digits"
        original = "" if style.stroke is picture_styles.draw_printed else f"{row_accuracy:.1%}"
        bench.print_row(
            title, len(readings), f"{right / len(readings):.1%}", len(readings) - len(answers), original, ""
        )
        everyday += right if name in EVERYDAY else 0
    count, job = len(EVERYDAY) * DIGITS_PER_STYLE, f"the first {len(EVERYDAY)} together"
    floor = bench.check_target(everyday >= 0.97 * count, "97%", job)
    bench.print_row(job, count, f"{everyday / count:.1%}", "", f"{as_rows[:count].mean():.1%}", floor)


def decode_draft(path: Path) -> object:
    picture = Image.open(path)
    picture.draft("L", (picture.width // 8, picture.height // 8))
    return np.asarray(ImageOps.exif_transpose(picture))


def report_speed(bench: Bench, model: Path, directory: Path) -> None:
    (digits, labels), rng = bench.load_images("mnist", 1, "test"), np.random.default_rng(0)
    truth = str(labels[0])

    def time_hoglet(path: Path) -> float:
        done = run_process([bench.hoglet, "predict", model, path, "--json"])
        assert str(done.json["predictions"][0]["label"]) == truth
        return done.seconds

    def time_script(path: Path) -> float:
        command = [str(bench.python), "-m", "benchmarks.picture_peer", str(model), str(path)]
        done = run_process(command, {"PYTHONPATH": str(bench.root / "scripts")})
        assert done.stdout.strip() == truth
        return done.seconds

    def time_preparation(decode: Callable[[Path], object], path: Path) -> float:
        assert str(picture_peer.predict_label(model, picture_peer.prepare_digit(decode(path)))) == truth
        return time_call(lambda: picture_peer.prepare_digit(decode(path)))

    bench.start_table("One picture; hoglet's time is that of its whole process")
    for name in ["paint", "photo"]:
        path = EVERYDAY[name].save_picture(digits, labels, directory / f"small-{name}", rng)
        width, height = Image.open(path).size
        hoglet_seconds, peer_seconds = measure_medians(10, partial(time_hoglet, path), partial(time_script, path))
        bench.report_comparison(
            f"{width}×{height} {path.suffix[1:].upper()}",
            hoglet_seconds,
            "a Python process with OpenCV",
            peer_seconds,
            20,
        )

    stroke, ink = picture_styles.draw_written(digits[0], labels[0], 1200, rng), np.zeros((3000, 4000), np.float32)
    ink[900 : 900 + stroke.shape[0], 1500 : 1500 + stroke.shape[1]] = stroke
    path = directory / "large.jpg"
    picture_styles.render_photo(ink, rng).save(path, quality=92)
    decoders: dict[str, Callable[[Path], object]] = {
        "OpenCV, full size": lambda path: cv2.imread(str(path), cv2.IMREAD_GRAYSCALE),
        "OpenCV, decoded at 1/8": lambda path: cv2.imread(str(path), cv2.IMREAD_REDUCED_GRAYSCALE_8),
        "Pillow, decoded at 1/8": decode_draft,
    }
    peers = [partial(time_preparation, decode, path) for decode in decoders.values()]
    hoglet_seconds, whole, *times = measure_medians(4, partial(time_hoglet, path), partial(time_script, path), *peers)
    job = f"12-megapixel JPEG of {path.stat().st_size / 1e6:.1f} MB"
    bench.report_comparison(job, hoglet_seconds, "a Python process with OpenCV", whole)
    for peer, peer_seconds in zip(decoders, times, strict=True):
        bench.report_comparison(
            job, hoglet_seconds, peer, peer_seconds, 1, "the peer only prepares it, in a running Python"
        )


def run(bench: Bench) -> None:
    model, directory = bench.work / "pictures.safetensors", bench.work / "pictures"
    directory.mkdir(exist_ok=True)
    run_process([bench.hoglet, "run", "builtin:mnist", "--config", "builtin:fast", "--save", model])
    report_accuracy(bench, model, directory)
    # The Python script applies a linear model.
    flags = ["--deskew", "--bins", "12", "--set", "hog.signed=true", "--set", "hog.gamma=false"]
    run_process([bench.hoglet, "train", "builtin:mnist", *flags, "-o", model])
    report_speed(bench, model, directory)
