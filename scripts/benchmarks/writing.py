"""features and data export, as whole processes."""

from .common import Bench, Command, run_medians

PEERS = {"npy": "NumPy", "npz": "NumPy", "parquet": "polars", "csv": "polars", "libsvm": "scikit-learn"}


def run(bench: Bench) -> None:
    bench.start_table("Writing 42,000 rows, as a process")
    source = bench.make_npz("mnist", 42_000)
    jobs = [(["features"], "features", extension, f"OpenCV and {peer}") for extension, peer in PEERS.items()]
    for command, job, extension, peer in [*jobs, (["data", "export"], "export", "csv", "polars")]:
        outputs = [bench.work / f"{side}.{extension}" for side in ["ours", "theirs"]]
        commands: list[Command] = [
            [bench.hoglet, *command, source, "-o", outputs[0]],
            [*bench.peer, job, source, outputs[1]],
        ]
        ours, theirs = run_medians(2, *commands, removing=outputs)
        notes = f"{ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB"
        bench.report_comparison(f"{' '.join(command)} to .{extension}", ours.seconds, peer, theirs.seconds, None, notes)
