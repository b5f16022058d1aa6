#!/usr/bin/env python3
"""Times hoglet beside its Python peers, and prints the results as Markdown tables.

It builds hoglet, and installs the peers in target/bench/venv. Keep the machine otherwise idle.
The exit code is 1 if a result misses its floor.
"""

import argparse
import importlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "bench"
RESULTS = ROOT / "docs" / "benchmark.md"
SECTIONS = [
    "hog",
    "experiment",
    "learners",
    "presets",
    "searching",
    "loading",
    "writing",
    "predicting",
    "pictures",
    "recipe",
    "python",
    "scaling",
]
SLOW_SECTIONS = ["halving", "preset_validation", "building"]


def restart_with_peers(python: Path | None) -> int:
    """Starts this script again, in a Python that has the peers."""
    if python is None:
        python = WORK / "venv" / "bin" / "python"
        if not python.exists():
            venv.create(WORK / "venv", with_pip=True)
        requirements = ROOT / "scripts" / "requirements.txt"
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements], check=True)
    # Settings that pin OpenBLAS to an older processor would slow the peers.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return subprocess.run([python, __file__, "--has-peers", *sys.argv[1:]], env=environment, check=False).returncode


def write_section(name: str, lines: list[str], machine: str) -> None:
    """Replaces one section of the generated page, and keeps the others."""
    parts = re.split(r"\n<!-- (\w+) -->\n", RESULTS.read_text() if RESULTS.exists() else "")
    sections = dict(zip(parts[1::2], parts[2::2], strict=True)) | {name: "\n".join(lines) + "\n"}
    header = "# Benchmark tables\n\n`scripts/bench.py --write` generates this page. "
    header += "[Performance](performance.md) has the method.\n"
    body = (f"\n<!-- {name} -->\n{sections[name]}" for name in SECTIONS + SLOW_SECTIONS if name in sections)
    RESULTS.write_text(f"{header}\n{machine}.\n{''.join(body)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: {' '.join(SECTIONS)}; also: {' '.join(SLOW_SECTIONS)}")
    parser.add_argument("--python", type=Path, help="a Python that already has scripts/requirements.txt")
    parser.add_argument("--no-build", action="store_true", help="time the binaries that are already built")
    parser.add_argument("--fashion", type=Path, help="a directory with Fashion-MNIST's four .gz files")
    parser.add_argument("--baseline", type=Path, help="the binary of an earlier release, to time beside this one")
    parser.add_argument("--write", action="store_true", help="replace these sections in docs/benchmark.md")
    parser.add_argument("--has-peers", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - {*SECTIONS, *SLOW_SECTIONS}:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if not arguments.has_peers:
        if not arguments.no_build:
            subprocess.run(["cargo", "build", "--release", "--bins", "--example", "timings"], cwd=ROOT, check=True)
        return restart_with_peers(arguments.python)

    from benchmarks.common import Bench

    bench = Bench(ROOT, WORK, arguments.fashion, arguments.baseline and arguments.baseline.resolve())
    print(bench.describe_machine())
    for name in arguments.sections or SECTIONS:
        importlib.import_module(f"benchmarks.{name}").run(bench)
        if arguments.write:
            write_section(name, bench.lines, bench.describe_machine())
        bench.lines.clear()
    return bench.print_summary()


if __name__ == "__main__":
    sys.exit(main())
