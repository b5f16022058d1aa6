"""The classic experiment, as a whole process from the CSV."""

from pathlib import Path

from .common import Bench, Command, measure_medians, run_medians, run_process

# Prints the seconds that tuned Python takes once its imports are done.
AFTER_IMPORTS = """
import sys, time
sys.path.insert(0, sys.argv[1])
import cv2, experiment, peer, polars
cv2.setNumThreads(1)
start = time.perf_counter()
peer.run_experiment(sys.argv[2])
print(time.perf_counter() - start)
"""
FLOORS = {(42_000, "plain Python"): 10, (42_000, "tuned Python"): 6, (420_000, "tuned Python"): 12}


def time_without_imports(bench: Bench, path: Path, job: str, rounds: int) -> None:
    script: Command = [bench.python, "-c", AFTER_IMPORTS, bench.root / "scripts", path]
    ours, theirs = measure_medians(
        rounds,
        lambda: run_process([bench.hoglet, "run", path]).seconds,
        lambda: float(run_process(script).stdout.split()[-1]),
    )
    bench.report_comparison(job, ours, "tuned Python, without its imports", theirs)


def run(bench: Bench) -> None:
    bench.start_table("The whole experiment, as a process")
    for rows, rounds in [(100, 1), (42_000, 3), (420_000, 2)]:
        path, is_classic = bench.make_csv("mnist", rows, binary=True), rows == 42_000
        plain_script = [bench.python, bench.root / "scripts" / "experiment.py", path]
        command: Command = [bench.hoglet, "run", path, "--json"]
        ours, plain, tuned = run_medians(rounds, command, plain_script, [*bench.peer, "tuned", path])
        result, job = ours.json, f"{rows:,} rows"
        correct = round(result["accuracy"] * result["test_rows"])
        expected = f"{result['updates']} updates, {correct} of {result['test_rows']}\n"
        assert plain.stdout == tuned.stdout == expected, "the three programs disagree"
        memory = f"{ours.megabytes:.0f} MB"
        if is_classic:
            memory = bench.check_target(ours.megabytes <= 210, f"{memory} (at most 210)", job)
        for name, peer in [("plain Python", plain), ("tuned Python", tuned)]:
            notes = f"{memory} against {peer.megabytes:.0f} MB"
            bench.report_comparison(job, ours.seconds, name, peer.seconds, FLOORS.get((rows, name)), notes)
        time_without_imports(bench, path, job, rounds)
        if bench.baseline:
            ours, earlier = run_medians(rounds, command, [bench.baseline, *command[1:]])
            bench.report_comparison(job, ours.seconds, "hoglet 0.1", earlier.seconds, 2 if is_classic else None)
