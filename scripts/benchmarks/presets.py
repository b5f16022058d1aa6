"""Each preset's test error, time and memory, beside an earlier release."""

import statistics

from .common import Bench, format_duration, run_process

KERNEL_FLAGS = "--learner kernel --deskew --bins 12 --set hog.signed=true"
# A data set, a preset, its seeds, the largest mean error, the earlier release's flags for the same job, and the
# least speed-up over those.
JOBS = [
    ("mnist", "fast", [23323, 1, 2], 0.0066, "--config builtin:fast", 1.0),
    ("mnist", "best", [23323, 1, 2], 0.0042, "--config builtin:best", 2.0),
    ("fashion", "general", [23323], 0.07, KERNEL_FLAGS, 1.0),
]
MAX_MEGABYTES = 2000


def run(bench: Bench) -> None:
    columns = ["Data", "Preset", "Test error of each seed", "Mean", "Time", "Memory", "Earlier release", "Speed-up"]
    bench.start_table("The presets, as whole processes", *columns)
    for name, preset, seeds, max_error, baseline_flags, min_speedup in JOBS:
        if name not in bench.datasets:
            continue
        job, arguments = f"builtin:{preset}", ["run", str(bench.make_source(name)), "--json"]
        runs = [run_process([bench.hoglet, *arguments, "--config", job, "--seed", seed]) for seed in seeds]
        errors = [1 - result.json["accuracy"] for result in runs]
        error, seconds = statistics.mean(errors), statistics.median(result.seconds for result in runs)
        megabytes = max(result.megabytes for result in runs)
        baseline_cells = ["", ""]
        if bench.baseline:
            baseline = run_process([bench.baseline, *arguments, *baseline_flags.split()])
            speedup = baseline.seconds / seconds
            baseline_cells = [
                f"{1 - baseline.json['accuracy']:.2%} in {format_duration(baseline.seconds)}",
                bench.check_target(speedup >= min_speedup, f"{speedup:.1f}×", f"{job}, speed-up"),
            ]
        bench.print_row(
            name,
            f"`{job}`",
            ", ".join(f"{seed_error:.2%}" for seed_error in errors),
            bench.check_target(round(error, 6) <= max_error, f"{error:.2%}", f"{job}, error"),
            format_duration(seconds),
            bench.check_target(megabytes <= MAX_MEGABYTES, f"{megabytes:.0f} MB", f"{job}, memory"),
            *baseline_cells,
        )
