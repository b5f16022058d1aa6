"""Cold release builds, with the crates already downloaded."""

import functools
import subprocess
import tempfile
from pathlib import Path

from .common import Bench, time_call


def run(bench: Bench) -> None:
    bench.start_table("Cold builds", "Command", "Time", "Limit", "Binary")
    for flags, limit in [([], 300), (["--no-default-features"], 120)]:
        with tempfile.TemporaryDirectory(dir=bench.work) as target:
            command = ["cargo", "build", "--release", *flags]
            full_command = [*command, "--quiet", "--target-dir", target]
            seconds = time_call(functools.partial(subprocess.run, full_command, cwd=bench.root, check=True))
            binary = Path(target) / "release" / "hoglet"
            size = f"{binary.stat().st_size / 1e6:.0f} MB" if binary.exists() else ""
        job = f"`{' '.join(command)}`"
        bench.print_row(job, f"{seconds:.0f} s", bench.check_target(seconds <= limit, f"{limit} s", job), size)
