"""Loading images from each format: hoglet against the best of pandas, polars, NumPy and
Pillow.

Both sides end with the images as bytes in row order, and their labels. hoglet's time is the
`seconds.load` of a fresh process. A peer runs in this warm process, and is told the separator, the
header, the types and the range, all of which hoglet has to find out.
"""

import gzip
import io
import shutil
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from PIL import Image

from .common import Bench, Bytes, measure_medians, run_process, time_call

Loaded = tuple[Bytes, NDArray[Any]]
# Few enough rows that every format is written and measured within two minutes.
ROW_COUNT = 20_000
NAMES = ["label", *(f"pixel{index}" for index in range(784))]


@dataclass
class FileCase:
    name: str
    file: str
    write: Callable[[Path], object]
    peers: dict[str, Callable[[Path], Loaded]]


def as_bytes(pixels: NDArray[Any], scale: int = 1) -> Bytes:
    return np.ascontiguousarray(pixels if scale == 1 else np.rint(pixels * scale), dtype=np.uint8)


def from_polars(frame: pl.DataFrame, label: int = 0, scale: int = 1) -> Loaded:
    name = frame.columns[label]
    pixels = frame.drop(name)
    pixels = (pixels if scale == 1 else pixels.select((pl.all() * scale).round())).cast(pl.UInt8)
    return pixels.to_numpy(order="c"), frame[name].to_numpy()


def from_pandas(frame: pd.DataFrame, label: int = 0, scale: int = 1) -> Loaded:
    labels = frame.pop(frame.columns[label]).to_numpy()
    return as_bytes(frame.to_numpy(), scale), labels


def list_text_cases(x: Bytes, y: Bytes) -> Iterator[FileCase]:
    def make_case(
        name: str,
        format_pixel: Callable[[int], str] = str,
        *,
        sep: str = ",",
        end: str = "\n",
        header: bool = True,
        label: int = 0,
        scale: int = 1,
        decimal: str = ".",
        encoding: str = "utf-8",
    ) -> FileCase:
        def write(path: Path) -> None:
            cells = np.array([format_pixel(value) for value in range(256)], dtype=object)
            with path.open("w", encoding=encoding, newline=end) as file:
                if header:
                    print(*np.roll(NAMES, label), sep=sep, file=file)
                for digit, image in zip(y, x, strict=True):
                    row = [str(digit), *cells[image]] if label == 0 else [*cells[image], str(digit)]
                    print(sep.join(row), file=file)

        is_integer = format_pixel(1).strip('" ') == "1"

        def read_with_polars(path: Path) -> Loaded:
            source = path if encoding == "utf-8" else path.read_text(encoding).encode()
            schema = dict.fromkeys(NAMES, pl.UInt8 if is_integer else pl.Float32)
            frame = pl.read_csv(source, has_header=header, separator=sep, schema=schema, decimal_comma=decimal == ",")
            return from_polars(frame, label, scale)

        def read_with_pandas(path: Path) -> Loaded:
            options: dict[str, Any] = {"sep": sep, "decimal": decimal, "encoding": encoding}
            dtype = np.uint8 if is_integer else np.float32
            frame = pd.read_csv(path, header=0 if header else None, dtype=dtype, **options)
            return from_pandas(frame, label, scale)

        file = "".join(c if c.isalnum() else "-" for c in name) + ".csv"
        return FileCase(name, file, write, {"polars": read_with_polars, "pandas": read_with_pandas})

    clean = make_case("CSV")
    yield clean
    yield make_case("CSV, no header", header=False)
    yield make_case("CSV, label last", label=-1)
    yield make_case("CSV, semicolons and CRLF", sep=";", end="\r\n")
    yield make_case("CSV, quoted", lambda value: f'"{value}"')
    yield make_case("CSV, padded", lambda value: f"{value:3}")
    yield make_case("CSV, floats", lambda value: f"{value}.0")
    yield make_case("CSV, 0 to 1", lambda value: repr(value / 255), scale=255)
    german: dict[str, Any] = {"sep": ";", "scale": 255, "decimal": ","}
    yield make_case("CSV, decimal commas", lambda v: f"{v / 255:.4g}".replace(".", ","), **german)
    yield make_case("UTF-16, tabs", sep="\t", end="\r\n", encoding="utf-16")
    yield make_case("savetxt", lambda value: f"{value:.18e}", sep=" ", header=False)

    def write_gzip(path: Path) -> None:
        path.write_bytes(gzip.compress(path.with_name(clean.file).read_bytes(), 6))

    def write_zip(path: Path) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(path.with_name(clean.file), "train.csv")

    def unzip_for_polars(path: Path) -> Loaded:
        text = zipfile.ZipFile(path).read("train.csv")
        return from_polars(pl.read_csv(text, schema=dict.fromkeys(NAMES, pl.UInt8)))

    yield FileCase("CSV, gzip", "a.csv.gz", write_gzip, clean.peers)
    yield FileCase("CSV, zip", "a.zip", write_zip, clean.peers | {"polars": unzip_for_polars})


def list_array_cases(x: Bytes, y: Bytes) -> Iterator[FileCase]:
    def get_labels_path(path: Path) -> Path:
        return path.with_name(path.name.replace("images", "labels"))

    def write_idx(path: Path) -> None:
        compress = partial(gzip.compress, compresslevel=6) if path.suffix == ".gz" else bytes
        path.write_bytes(compress(np.array([0x803, len(x), 28, 28], ">u4").tobytes() + x.tobytes()))
        get_labels_path(path).write_bytes(compress(np.array([0x801, len(y)], ">u4").tobytes() + y.tobytes()))

    def read_idx(path: Path) -> Loaded:
        def read_values(file: Path, offset: int) -> Bytes:
            if file.suffix == ".gz":
                return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=offset)
            return np.fromfile(file, np.uint8, offset=offset)

        return read_values(path, 16), read_values(get_labels_path(path), 8)

    def make_npy_case(name: str, file: str, pixels: Callable[[], NDArray[Any]], scale: int = 1) -> FileCase:
        def write(path: Path) -> None:
            np.save(path, pixels())
            np.save(get_labels_path(path), y)

        def read(path: Path) -> Loaded:
            return as_bytes(np.load(path), scale), np.load(get_labels_path(path))

        return FileCase(name, file, write, {"NumPy": read})

    def read_npz(path: Path) -> Loaded:
        with np.load(path) as arrays:
            return arrays["x_train"], arrays["y_train"]

    yield FileCase("IDX", "a-images-idx3-ubyte", write_idx, {"NumPy": read_idx})
    yield FileCase("IDX, gzip", "b-images-idx3-ubyte.gz", write_idx, {"NumPy": read_idx})
    yield make_npy_case(".npy, uint8", "c-images.npy", lambda: x)
    yield make_npy_case(".npy, Fortran order", "d-images.npy", lambda: np.asfortranarray(x))
    yield make_npy_case(".npy, int64", "e-images.npy", lambda: x.astype(np.int64))
    yield make_npy_case(".npy, float32 0 to 1", "f-images.npy", lambda: x / np.float32(255), 255)
    yield FileCase(".npz", "a.npz", partial(np.savez, x_train=x, y_train=y), {"NumPy": read_npz})
    compressed = partial(np.savez_compressed, x_train=x, y_train=y)
    yield FileCase(".npz, compressed", "b.npz", compressed, {"NumPy": read_npz})


def list_columnar_cases(x: Bytes, y: Bytes) -> Iterator[FileCase]:
    def make_case(name: str, file: str, dtype: str, **options: Any) -> FileCase:
        is_parquet = file.endswith(".parquet")

        def write(path: Path) -> None:
            frame = pd.DataFrame(np.column_stack([y, x]).astype(dtype), columns=NAMES)
            (frame.to_parquet if is_parquet else frame.to_feather)(path, **options)

        def read_with_polars(path: Path) -> Loaded:
            return from_polars(pl.read_parquet(path) if is_parquet else pl.read_ipc(path))

        def read_with_pandas(path: Path) -> Loaded:
            return from_pandas(pd.read_parquet(path) if is_parquet else pd.read_feather(path))

        return FileCase(name, file, write, {"polars": read_with_polars, "pandas": read_with_pandas})

    yield make_case("Parquet, uint8", "a.parquet", "uint8")
    yield make_case("Parquet, int64", "b.parquet", "int64")
    yield make_case("Parquet, float64", "c.parquet", "float64")
    yield make_case("Arrow IPC", "a.arrow", "uint8", compression="uncompressed")
    yield make_case("Arrow IPC, LZ4", "b.arrow", "uint8")


def list_picture_cases(x: Bytes, y: Bytes) -> Iterator[FileCase]:
    def encode_pngs() -> Iterator[bytes]:
        for image in x:
            buffer = io.BytesIO()
            Image.fromarray(image.reshape(28, 28)).save(buffer, "PNG")
            yield buffer.getvalue()

    def decode(files: list[Any]) -> Bytes:
        pixels = b"".join(Image.open(file, formats=["PNG"]).tobytes() for file in files)
        return np.frombuffer(pixels, np.uint8)

    def write_parquet(path: Path) -> None:
        table = pa.table({"image": [{"bytes": png, "path": ""} for png in encode_pngs()], "label": y})
        pq.write_table(table, path, row_group_size=100)

    def read_parquet(path: Path) -> Loaded:
        frame = pl.read_parquet(path)
        cells = frame["image"].struct.field("bytes")
        return decode([io.BytesIO(cell) for cell in cells]), frame["label"].to_numpy()

    def write_directories(path: Path) -> None:
        for digit in range(10):
            (path / str(digit)).mkdir(parents=True)
        for row, png in enumerate(encode_pngs()):
            (path / str(y[row]) / f"{row}.png").write_bytes(png)

    def read_directories(path: Path) -> Loaded:
        files = list(path.glob("*/*.png"))
        return decode(files), np.array([file.parent.name for file in files])

    yield FileCase("Parquet of PNGs", "d.parquet", write_parquet, {"polars and Pillow": read_parquet})
    yield FileCase("Directories of PNGs", "directories", write_directories, {"Pillow": read_directories})


def list_cases(x: Bytes, y: Bytes) -> Iterator[FileCase]:
    for group in (list_text_cases, list_array_cases, list_columnar_cases, list_picture_cases):
        yield from group(x, y)


def measure_load(binary: Path, path: Path, counts: list[int] | None = None) -> float:
    """The seconds that a fresh process takes to load path, which must have these class counts."""
    overview = run_process([binary, "data", "show", path, "--json"]).json
    assert overview["width"] == 28 and counts in (None, overview["counts"]), overview
    return float(overview["seconds"]["load"])


def compare_classic_csv(bench: Bench) -> None:
    def read_with_polars(path: Path) -> float:
        return time_call(lambda: pl.read_csv(path, schema=dict.fromkeys(NAMES, pl.UInt8)))

    bench.start_table("Loading the classic CSV")
    small, large = (bench.make_csv("mnist", row_count, binary=True) for row_count in (42_000, 420_000))
    small_time, small_peer = measure_medians(
        3, partial(measure_load, bench.hoglet, small), partial(read_with_polars, small)
    )
    large_time, large_peer = measure_medians(
        1, partial(measure_load, bench.hoglet, large), partial(read_with_polars, large)
    )
    bench.report_comparison("42,000 rows", small_time, "polars, UInt8 schema", small_peer, floor=8)
    growth = large_time / small_time
    notes = bench.check_target(growth <= 12, f"{growth:.1f}× the time of 42,000 rows", "420,000 rows")
    bench.report_comparison("420,000 rows", large_time, "polars, UInt8 schema", large_peer, notes=notes)


def compare_formats(bench: Bench) -> None:
    images, labels = bench.load_images("mnist", ROW_COUNT)
    counts = np.bincount(labels).tolist()
    directory = bench.work / "loading"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()

    bench.start_table(f"Loading {ROW_COUNT:,} images")
    for case in list_cases(images.reshape(len(images), -1), labels):
        path = directory / case.file
        case.write(path)
        timers = {name: partial(time_call, partial(peer, path)) for name, peer in case.peers.items()}
        first_times = {name: timer() for name, timer in timers.items()}
        # A first run is noisy, so every peer that is near the fastest is measured again.
        peers = [name for name, seconds in first_times.items() if seconds < 2 * min(first_times.values())]
        binaries = [bench.hoglet, *([bench.baseline] if bench.baseline else [])]
        own_timers = [partial(measure_load, binary, path, counts) for binary in binaries]
        times = measure_medians(1, *own_timers, *(timers[name] for name in peers))
        peer_time, peer = min(zip(times[len(binaries) :], peers, strict=True))
        notes = ""
        if bench.baseline:
            slowdown = times[0] / times[1]
            notes = bench.check_target(slowdown <= 1.5, f"{slowdown:.2f}× the baseline's time", case.name)
        bench.report_comparison(case.name, times[0], peer, peer_time, floor=1, notes=notes)
        if case.name != "CSV" and path.is_file():
            path.unlink()
    shutil.rmtree(directory)


def run(bench: Bench) -> None:
    compare_classic_csv(bench)
    compare_formats(bench)
