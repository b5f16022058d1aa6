"""The cross-validation errors of the presets and their neighbours. No test part is read."""

from pathlib import Path

import numpy as np

from .common import Bench, run_process

FOLD_COUNT = 5
# A data set, a preset, the settings that change it, and the number of folds that are run.
VARIANTS = [
    ("mnist", "fast", "", 5),
    ("mnist", "best", "", 5),
    ("fashion", "general", "", 1),
    ("fashion", "general", "train.margin=2 train.epochs=10", 1),
]


def write_fold(bench: Bench, name: str, fold: int) -> Path:
    """A Keras file of the training part, whose test part is every fifth row from index `fold`."""
    images, labels = bench.load_images(name)
    is_held_out = np.arange(len(labels)) % FOLD_COUNT == fold
    path = bench.work / f"{name}-fold-{fold}.npz"
    np.savez(
        path,
        x_train=images[~is_held_out],
        y_train=labels[~is_held_out],
        x_test=images[is_held_out],
        y_test=labels[is_held_out],
    )
    return path


def run(bench: Bench) -> None:
    bench.start_table(
        "The presets on folds of the training parts", "Data", "Preset", "Changed", "Folds", "Error", "Range"
    )
    for name, preset, settings, fold_count in VARIANTS:
        if name not in bench.datasets:
            continue
        flags = ["--config", f"builtin:{preset}", "--json", *(f"--set={setting}" for setting in settings.split())]
        errors = [
            1 - run_process([bench.hoglet, "run", write_fold(bench, name, fold), *flags]).json["accuracy"]
            for fold in range(fold_count)
        ]
        changed = f"`{settings}`" if settings else "nothing"
        error_range = f"{min(errors):.2%} to {max(errors):.2%}"
        bench.print_row(name, f"`builtin:{preset}`", changed, fold_count, f"{np.mean(errors):.2%}", error_range)
