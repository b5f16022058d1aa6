"""What the sections share: data, timers and tables."""

import functools
import gzip
import importlib.metadata
import json
import os
import platform
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Command = Sequence[str | Path | int]
T = TypeVar("T")

# A child's peak memory counts what its parent held at the fork, so a small process does the forking.
LAUNCHER = """
import json, os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(json.dumps([time.perf_counter() - start, usage.ru_utime, usage.ru_maxrss]), file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(float):
    """The median of several times, with their range. Scaling it by a number keeps the range."""

    low: float
    high: float

    def __new__(cls, samples: Sequence[float]) -> "Timing":
        timing = super().__new__(cls, statistics.median(samples))
        timing.low, timing.high = min(samples), max(samples)
        return timing

    def __truediv__(self, divisor: float) -> float:
        if isinstance(divisor, Timing):
            return float(self) / float(divisor)
        return Timing([self.low / divisor, float(self) / divisor, self.high / divisor])


@dataclass
class Process:
    """A finished process."""

    seconds: float
    user_seconds: float
    megabytes: float
    stdout: str

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)


def run_process(command: Command, env: dict[str, str] | None = None) -> Process:
    """Runs a program, given by its path, and measures its wall time, CPU time in user mode and peak memory."""
    launch = [sys.executable, "-S", "-I", "-c", LAUNCHER, *map(str, command)]
    completed = subprocess.run(launch, capture_output=True, text=True, env=os.environ | (env or {}), check=False)
    if completed.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{completed.stderr}")
    seconds, user_seconds, kibibytes = json.loads(completed.stderr.splitlines()[-1])
    return Process(seconds, user_seconds, kibibytes * 1024 / 1e6, completed.stdout)


def time_call(work: Callable[[], object]) -> float:
    """The seconds that work takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def repeat_briefly(work: Callable[[], T]) -> list[T]:
    """The results of up to three runs within about two seconds, after one that fills the caches. A run
    that takes longer than that is not repeated."""
    start, warm_up = time.perf_counter(), work()
    results: list[T] = []
    while len(results) < 3 and time.perf_counter() - start < 2:
        results.append(work())
    return results or [warm_up]


def measure_medians(rounds: int, *timers: Callable[[], float]) -> list[float]:
    """The median of what each timer returns. They alternate, so that noise falls on all alike."""
    samples: list[list[float]] = [[] for _ in timers]
    for _ in range(rounds):
        for timer_samples, timer in zip(samples, timers, strict=True):
            timer_samples += repeat_briefly(timer)
    return [Timing(timer_samples) for timer_samples in samples]


def run_medians(rounds: int, *commands: Command, removing: Sequence[Path] = ()) -> list[Process]:
    """The median run of each command. They alternate, and find no file that is in removing."""

    def run_command(command: Command) -> Process:
        for path in removing:
            path.unlink(missing_ok=True)
        return run_process(command)

    runs: list[list[Process]] = [[] for _ in commands]
    for _ in range(rounds):
        for command_runs, command in zip(runs, commands, strict=True):
            command_runs += repeat_briefly(functools.partial(run_command, command))
    return [select_median(command_runs) for command_runs in runs]


def select_median(runs: list[Process]) -> Process:
    median = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
    return replace(median, seconds=Timing([run.seconds for run in runs]))


def format_duration(seconds: float) -> str:
    unit, name = next(((unit, name) for unit, name in [(1, "s"), (1e-3, "ms")] if seconds >= unit), (1e-6, "µs"))
    text = f"{seconds / unit:.3g} {name}"
    if isinstance(seconds, Timing) and seconds.low < seconds.high:
        low, high = (float(f"{bound / unit:.3g}") for bound in (seconds.low, seconds.high))
        return f"{text} ({low:g}–{high:g})"
    return text


def read_idx(path: Path) -> Bytes:
    content = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(content, ">u4", content[3], 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)


class Bench:
    """The binaries, the data and the results of one run of the benchmark."""

    def __init__(self, root: Path, work: Path, fashion: Path | None, baseline: Path | None) -> None:
        self.root, self.work, self.baseline = root, work, baseline
        self.lines: list[str] = []
        self.hoglet = root / "target" / "release" / "hoglet"
        self.timings = root / "target" / "release" / "examples" / "timings"
        self.python = Path(sys.executable)
        self.peer = [self.python, root / "scripts" / "peer.py"]
        self.ratios: list[tuple[float, str]] = []
        self.misses: list[str] = []
        self._fashion, self._title = fashion, ""
        work.mkdir(parents=True, exist_ok=True)

    def describe_machine(self) -> str:
        names = ["opencv-python-headless", "scikit-learn", "numpy", "pandas", "polars", "pyarrow", "pillow"]
        names += ["scikit-image", "scikit-learn-intelex", "liblinear-multicore"]
        peers = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in names)
        cpu = run_process([self.timings, "machine"]).json
        machine = f"{platform.machine()}, {cpu['simd']}, {cpu['threads']} threads"
        return f"{machine}; Python {platform.python_version()}, {peers}"

    @functools.cached_property
    def fashion_directory(self) -> Path | None:
        """Fashion-MNIST as Debian ships it, fetched if it is not installed."""
        relative = Path("usr/share/datasets/fashion-mnist")
        candidates = [self._fashion, "/" / relative, self.work / relative]
        if not any(directory and directory.exists() for directory in candidates) and shutil.which("apt-get"):
            subprocess.run(["apt-get", "download", "dataset-fashion-mnist"], cwd=self.work, check=False)
            for package in self.work.glob("dataset-fashion-mnist*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, self.work], check=True)
        found = next((directory for directory in candidates if directory and directory.exists()), None)
        if found is None:
            self.misses.append("Fashion-MNIST was not found, so its rows are missing; name it with --fashion")
        return found

    @property
    def datasets(self) -> list[str]:
        """The names that load_images() takes, besides "mnist64"."""
        return ["mnist", "fashion"] if self.fashion_directory else ["mnist"]

    def make_source(self, name: str) -> Path:
        """A Keras file with both parts of "mnist", "fashion" or "mnist64", which is MNIST enlarged to 64×64."""
        path = self.work / f"{name}.npz"
        if not path.exists():
            arrays: dict[str, Any] = {}
            for part in ["train", "test"]:
                arrays[f"x_{part}"], arrays[f"y_{part}"] = self._read_part(name, part)
            np.savez(path, **arrays)
        return path

    def _read_part(self, name: str, part: str) -> tuple[Bytes, Bytes]:
        if name == "mnist64":
            images, labels = self.load_images("mnist", part=part)
            return np.stack([cv2.resize(image, (64, 64)) for image in images]), labels
        if name == "fashion":
            stem = f"{self.fashion_directory}/{'t10k' if part == 'test' else part}"
            return read_idx(Path(f"{stem}-images-idx3-ubyte.gz")), read_idx(Path(f"{stem}-labels-idx1-ubyte.gz"))
        path = self.work / "pixels.npz"
        run_process([self.hoglet, "features", "builtin:mnist", "--part", part, "--features", "raw", "-o", path])
        with np.load(path) as file:
            return np.rint(file["features"] * 255).astype(np.uint8).reshape(-1, 28, 28), file["labels"].astype(np.uint8)

    def load_images(self, name: str, rows: int | None = None, part: str = "train") -> tuple[Bytes, Bytes]:
        """Images and labels, repeated as often as it takes. A corner pixel makes each repetition distinct."""
        with np.load(self.make_source(name)) as file:
            images, labels = file[f"x_{part}"], file[f"y_{part}"]
        repetitions, indices = np.divmod(np.arange(rows or len(labels)), len(labels))
        images = images[indices]
        images[:, 0, 0] ^= repetitions.astype(np.uint8)
        return images, labels[indices]

    def make_npz(self, name: str, rows: int) -> Path:
        """A file with that many training images and their labels."""
        path = self.work / f"{name}-{rows}.npz"
        if not path.exists():
            images, labels = self.load_images(name, rows)
            np.savez(path, images=images, labels=labels)
        return path

    def make_csv(self, name: str, rows: int, binary: bool = False) -> Path:
        """The same as Kaggle's CSV; if binary, with every label but 0 turned into 1."""
        path = self.work / f"{name}-{rows}{'-binary' if binary else ''}.csv"
        if not path.exists():
            mapping = ["--positive", "1-9"] if binary else []
            run_process([self.hoglet, "data", "export", self.make_npz(name, rows), *mapping, "-o", path])
        return path

    def start_table(self, title: str, *columns: str) -> None:
        """Starts a table. With no columns, it has those that report_comparison() fills."""
        columns = columns or ("Job", "hoglet", "Peer", "Its time", "Ratio", "Floor", "Notes")
        self._title = title
        self.print_line(f"\n## {title}\n")
        self.print_row(*columns)
        self.print_line("|---" * len(columns) + "|")

    def print_row(self, *cells: object) -> None:
        self.print_line(f"| {' | '.join(map(str, cells))} |")

    def print_line(self, line: str) -> None:
        self.lines.append(line)
        print(line, flush=True)

    def report_comparison(
        self, job: str, ours: float, peer: str, theirs: float, floor: float | None = None, notes: str = ""
    ) -> None:
        """A row for one job, from the seconds that each side took."""
        ratio = theirs / ours
        self.ratios.append((ratio, f"{self._title}: {job}"))
        verdict = "" if floor is None else self.check_target(ratio >= floor, f"{floor:g}×", job)
        self.print_row(job, format_duration(ours), peer, format_duration(theirs), f"{ratio:.1f}×", verdict, notes)

    def check_target(self, is_met: bool, text: str, job: str) -> str:
        """text, marked and remembered as a miss unless it holds."""
        if not is_met:
            self.misses.append(f"{self._title}: {job}: {text}")
        return text if is_met else f"**{text}, missed**"

    def print_summary(self) -> int:
        if self.ratios:
            self.start_table("The lowest ratios", "Job", "Ratio")
            for ratio, job in sorted(self.ratios)[:10]:
                self.print_row(job, f"{ratio:.1f}×")
        for miss in self.misses:
            print(f"\nMissed: {miss}")
        return 1 if self.misses else 0
