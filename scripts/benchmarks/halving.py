"""The default search, against that of an earlier release on MNIST, or else against the exhaustive search."""

from .common import Bench, Process, format_duration, run_process

# One standard error of an accuracy of 99.2% on 12,000 validation rows is 0.08 points.
ACCURACY_TOLERANCE = 0.001
MAX_TIME_RATIO = 0.6


def run(bench: Bench) -> None:
    columns = ["Data", "Search", "Time", "Ratio", "Memory", "Winner: validation", "Winner: test", "Start: test"]
    bench.start_table("The default search", *columns)
    for name in ["mnist"] if bench.baseline else bench.datasets:
        arguments = ["tune", str(bench.make_source(name)), "--json"]
        ours = run_process([bench.hoglet, *arguments])
        if bench.baseline:
            label, reference = "the earlier release", run_process([bench.baseline, *arguments])
        else:
            label, reference = "`--exhaustive`", run_process([bench.hoglet, *arguments, "--exhaustive"])
        print_search(bench, name, "default", ours, reference)
        print_search(bench, name, label, reference, reference)


def print_search(bench: Bench, name: str, label: str, search: Process, reference: Process) -> None:
    best, start, ratio = search.json["best"], search.json["start"], search.seconds / reference.seconds
    min_accuracy = reference.json["best"]["validation_accuracy"] - ACCURACY_TOLERANCE - 1e-9
    bench.print_row(
        name,
        label,
        format_duration(search.seconds),
        bench.check_target(search is reference or ratio <= MAX_TIME_RATIO, f"{ratio:.2f}", name),
        bench.check_target(search.megabytes <= 2000, f"{search.megabytes:.0f} MB", name),
        bench.check_target(best["validation_accuracy"] >= min_accuracy, f"{best['validation_accuracy']:.2%}", name),
        *(f"{finalist['test_accuracy']:.2%}" for finalist in [best, start]),
    )
