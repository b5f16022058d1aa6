"""Kaggle's test file, and an exported model in OpenCV."""

import pickle

import cv2
import numpy as np

from peer import averaged_perceptron

from .common import Bench, run_medians, run_process
from .opencv import Geometry, stacked


def report_kaggle_file(bench: Bench) -> None:
    images, labels = bench.load_images("mnist", 10_000)
    models = [bench.work / name for name in ["digits.safetensors", "digits.pickle"]]
    run_process([bench.hoglet, "run", bench.make_npz("mnist", 10_000), "--save", models[0]])
    models[1].write_bytes(pickle.dumps(averaged_perceptron().fit(stacked(images, Geometry()), labels)))
    bench.start_table("Labelling a CSV file, as a process")
    for rows in [100, 28_000]:
        path, output = bench.work / "test.csv", bench.work / "submission.csv"
        path.write_text(
            "".join(
                line.partition(",")[2] for line in bench.make_csv("mnist", rows).read_text().splitlines(keepends=True)
            )
        )
        ours, theirs = run_medians(
            2,
            [bench.hoglet, "predict", models[0], path, "-o", output],
            [*bench.peer, "kaggle", models[1], path, output],
        )
        bench.report_comparison(
            f"{rows:,} rows",
            ours.seconds,
            "pandas, OpenCV and scikit-learn",
            theirs.seconds,
            10 if rows == 28_000 else None,
        )


def report_detector(bench: Bench) -> None:
    bench.start_table(
        "OpenCV's detect with an exported model, on MNIST's 10,000 test images", "Model", "Disagreements with predict"
    )
    model, xml = bench.work / "binary.safetensors", bench.work / "hog.xml"
    images, _ = bench.load_images("mnist", part="test")
    unusual = """builtin:mnist --positive 3,5,8 --learner averaged
        --block 12x8 --stride 8x4 --cell 6x4 --set hog.signed=true --set hog.sigma=0"""
    for name, arguments in [("the classic experiment", ""), ("averaged, oblong blocks, signed", unusual)]:
        run_process([bench.hoglet, "run", *arguments.split(), "--save", model])
        run_process([bench.hoglet, "export", model, "-o", xml])
        hog = cv2.HOGDescriptor(str(xml))
        detected = np.array([len(hog.detect(image)[0]) for image in images])
        predictions = run_process([bench.hoglet, "predict", model, "builtin:mnist", "--part", "test", "--json"]).json[
            "predictions"
        ]
        differ = int(np.sum(detected != [prediction["label"] for prediction in predictions]))
        bench.print_row(name, bench.check_target(differ <= 2, f"{differ} (at most 2)", name))


def run(bench: Bench) -> None:
    report_kaggle_file(bench)
    report_detector(bench)
