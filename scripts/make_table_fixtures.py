"""Writes tests/inputs/table_fixtures: Parquet and Arrow files with declared types, as pyarrow saves them.

`expected.json` holds the images as pyarrow reads them back. Run it with numpy and pyarrow installed.
"""

import json
import shutil
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pyarrow import feather

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "inputs" / "table_fixtures"
ROW_COUNT = 6
LABELS = np.arange(ROW_COUNT) * 2 % 3


def make_pixels(count: int) -> NDArray[np.uint8]:
    row, pixel = np.indices((ROW_COUNT, count))
    return np.asarray((row * 37 + pixel * 17) % 256, dtype=np.uint8)


def write_table(name: str, table: pa.Table, compression: str = "zstd") -> pa.Table:
    """Returns the table as it reads back."""
    if name.endswith(".parquet"):
        pq.write_table(table, FIXTURES / name, write_statistics=False)
        return pq.read_table(FIXTURES / name)
    feather.write_feather(table, FIXTURES / name, compression=compression)
    return feather.read_table(FIXTURES / name)


def write_decimals() -> dict[str, Any]:
    pixels, expected = make_pixels(9), {}
    types = {"128.parquet": pa.decimal128, "32.feather": pa.decimal32, "64.feather": pa.decimal64}
    for suffix, decimal_type in types.items():
        columns = {"label": pa.array([Decimal(int(label)) for label in LABELS], decimal_type(5, 2))}
        for index, column in enumerate(pixels.T):
            columns[f"pixel{index}"] = pa.array([Decimal(f"{v / 255:.4f}") for v in column], decimal_type(5, 4))
        write_table(f"decimal{suffix}", pa.table(columns))
        expected[f"decimal{suffix}"] = pixels.reshape(-1, 3, 3).tolist()
    return expected


def write_tensors() -> dict[str, Any]:
    expected = {}
    layouts = {"2x8": ([2, 8], None), "permuted": ([2, 8], [1, 0]), "permuted-channel": ([1, 2, 8], [2, 1, 0])}
    for stem, (shape, permutation) in layouts.items():
        dtype = pa.fixed_shape_tensor(pa.uint8(), shape, permutation=permutation)
        storage = pa.FixedSizeListArray.from_arrays(make_pixels(16).ravel(), 16)
        for name in [f"tensor-{stem}.parquet", f"tensor-{stem}.feather"]:
            table = write_table(
                name, pa.table({"image": pa.ExtensionArray.from_storage(dtype, storage), "label": LABELS})
            )
            expected[name] = table["image"].chunk(0).to_numpy_ndarray().squeeze().tolist()
    return expected


def write_lists() -> dict[str, Any]:
    pixels = make_pixels(16)
    images = {"image": pixels.tolist()}
    features = {"info": {"features": {"label": {"names": ["ring", "bar", "cross"], "_type": "ClassLabel"}}}}
    class_label = pa.table(images | {"label": LABELS}, metadata={"huggingface": json.dumps(features)})
    views = pa.table(images | {"label": pa.array(LABELS.astype(str), pa.string_view())})
    write_table("string-view-lz4.feather", views, "lz4")
    write_table("string-view-zstd.feather", views)
    write_table("class-label.parquet", class_label)
    write_table("class-label.feather", class_label)
    write_table("one-hot.parquet", pa.table(images | {f"label_{label}": np.equal(LABELS, label) for label in range(3)}))
    write_table("groups.parquet", pa.table(images | {"label": LABELS, "writer": list("aabbcc")}))
    strings = [" ".join(map(str, row)) for row in pixels]
    write_table("strings.parquet", pa.table({"emotion": LABELS, "pixels": strings, "Usage": ["Training"] * ROW_COUNT}))
    names = ["string-view-lz4.feather", "string-view-zstd.feather", "class-label.parquet", "class-label.feather"]
    return dict.fromkeys(
        [*names, "one-hot.parquet", "groups.parquet", "strings.parquet"], pixels.reshape(-1, 4, 4).tolist()
    )


def main() -> None:
    shutil.rmtree(FIXTURES, ignore_errors=True)
    FIXTURES.mkdir()
    expected = write_decimals() | write_tensors() | write_lists()
    (FIXTURES / "expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
