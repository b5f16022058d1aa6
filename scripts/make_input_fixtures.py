"""Writes tests/inputs/fixtures: the same twelve images as pandas, NumPy, pyarrow, polars and
Pillow save them.

Every file and directory directly in `fixtures/same` holds those images with their labels. The tests
compute the same images by the formula in `make_images`.

Run it with numpy, pandas, polars, pyarrow and pillow installed.
"""

import io
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from PIL import Image
from pyarrow import feather

FIXTURES = Path(__file__).resolve().parent.parent / "tests" / "inputs" / "fixtures"
ROWS, SIDE = 12, 6
WORDS = np.array(["boot", "T-shirt/top", "größe 1"])


def make_images() -> NDArray[np.uint8]:
    """Ink that differs in every pixel, within a black border."""
    row, y, x = np.indices((ROWS, SIDE, SIDE))
    inside = (y % (SIDE - 1) != 0) & (x % (SIDE - 1) != 0)
    return np.asarray((row * 37 + y * 59 + x * 13) % 256 * inside, dtype=np.uint8)


X = make_images()
FLAT = X.reshape(ROWS, -1)
Y = np.arange(ROWS) * 2 % 3


def encode_picture(image: Image.Image, kind: str = "PNG", **options: Any) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def make_frame(pixels: NDArray[Any] = FLAT, labels: Any = Y) -> pd.DataFrame:
    table = pd.DataFrame(pixels, columns=[f"pixel{i}" for i in range(SIDE * SIDE)])
    table.insert(0, "label", labels)
    return table


def write_text(directory: Path) -> None:
    both = np.column_stack([Y, FLAT])
    make_frame().to_csv(directory / "pandas-index.csv")
    make_frame().set_index("label").to_csv(directory / "pandas-label-as-index.csv")
    make_frame().reset_index().to_csv(directory / "pandas-two-indexes.csv")
    make_frame().sort_index(axis=1).to_csv(directory / "pandas-sorted-names.csv", index=False)
    make_frame(FLAT / 255).to_csv(directory / "pandas-german.csv", index=False, sep=";", decimal=",")
    make_frame(FLAT / 255).to_csv(directory / "pandas-quoted-commas.csv", index=False, decimal=",")
    make_frame().to_csv(directory / "pandas-utf16.tsv", index=False, sep="\t", encoding="utf-16")
    make_frame().to_csv(directory / "pandas-no-header-index.csv", header=False)
    make_frame().to_csv(directory / "pandas.csv.zip", index=False)
    make_frame().to_csv(directory / "pandas.csv.gz", index=False)
    (directory / "pandas-aligned.txt").write_text(make_frame().to_string())
    pd.DataFrame(both).to_csv(directory / "pandas-numbered.csv", index=False)
    pd.DataFrame(both).to_csv(directory / "pandas-numbered-index.csv")
    pd.DataFrame(FLAT).assign(digit=Y).to_csv(directory / "pandas-numbered-digit.csv", index=False)
    np.savetxt(directory / "numpy-default.txt", both)
    np.savetxt(directory / "numpy-aligned.txt", np.column_stack([FLAT, Y]), fmt="%4d")
    np.savetxt(directory / "numpy-header.csv", both, "%d", ", ", header=", ".join(make_frame().columns))
    np.savetxt(directory / "numpy-usps.txt", np.column_stack([Y, FLAT / 127.5 - 1]), fmt="%.4f")


def write_numpy(directory: Path) -> None:
    np.savez(directory / "keras.npz", x_train=X, y_train=Y.astype(np.uint8))
    np.savez(directory / "unnamed.npz", FLAT.astype(np.int64), Y)
    np.savez(directory / "sklearn.npz", data=FLAT * 1.0, images=X * 1.0, target=Y, target_names=[0, 1, 2])
    np.savez_compressed(directory / "unit-one-hot.npz", X=(X / 255).astype("f4"), y=np.eye(3)[Y])
    np.savez(directory / "half-channel-first.npz", images=(X[:, None] / 255).astype("f2"), labels=Y * 1.0)
    np.savez(directory / "channel-last.npz", train_images=X[..., None], train_labels=Y[:, None])
    np.savez(directory / "rgb.npz", x=np.stack([X] * 3, axis=-1), y=Y.astype(str))
    np.savez(directory / "fortran.npz", x=np.asfortranarray(X), y=Y.astype("S"))
    np.savez(directory / "big-endian.npz", x=np.asfortranarray(FLAT, ">f8"), y=Y.astype(">i2"))
    np.save(directory / "table.npy", np.column_stack([Y, FLAT]))
    np.save(directory / "table-fortran.npy", make_frame().astype("f4").to_numpy())
    pair = directory / "npy-pair"
    pair.mkdir()
    np.save(pair / "X_train.npy", X)
    np.save(pair / "y_train.npy", Y)


def write_stream(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=5)


def write_arrow(directory: Path) -> None:
    make_frame().to_parquet(directory / "pandas.parquet")
    make_frame().set_index(np.arange(ROWS) ** 2).to_parquet(directory / "index.parquet", compression="gzip")
    openml = make_frame(FLAT * 1.0).drop(columns="label")
    openml["class"] = pd.Categorical(Y.astype(str))
    openml.to_parquet(directory / "openml.parquet", compression="zstd")
    openml.to_feather(directory / "openml.feather")
    make_frame((FLAT / 255).astype("f4")).to_feather(directory / "unit.feather", compression="zstd")
    polars = pl.from_pandas(make_frame(FLAT.astype("i2"), Y.astype(str)))
    polars.write_parquet(directory / "polars.parquet")
    polars.write_ipc(directory / "polars.arrow")

    cells = [{"bytes": encode_picture(Image.fromarray(image)), "path": None} for image in X]
    kind = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
    hub = pa.table({"image": pa.array(cells, kind), "label": Y})
    pq.write_table(hub, directory / "hub.parquet", row_group_size=5)
    write_stream(hub, directory / "hub.arrow")
    shards = directory / "hub-shards" / "data"
    shards.mkdir(parents=True)
    pq.write_table(hub[:7], shards / "train-00000-of-00002.parquet")
    pq.write_table(hub[7:], shards / "train-00001-of-00002.parquet")

    pq.write_table(pa.table({"digit": Y, "pixels": FLAT.tolist()}), directory / "lists.parquet")
    write_stream(pa.table({"image": (X / 255).tolist(), "what": Y}), directory / "nested-lists.arrow")
    tensor = pa.FixedShapeTensorArray.from_numpy_ndarray(X)
    feather.write_feather(pa.table({"x": tensor, "y": Y}), directory / "tensor.feather")


def write_pictures(directory: Path) -> None:
    """Each class is in other formats and modes, all of them without loss."""
    styles = [("PNG", "L"), ("PNG", "RGB"), ("PNG", "P"), ("PNG", "LA"), ("BMP", "L")]
    styles += [("BMP", "RGB"), ("GIF", "L"), ("TIFF", "L"), ("TIFF", "RGBA"), ("WEBP", "RGB")]
    pictures = [
        (kind.lower(), encode_picture(Image.fromarray(image).convert(mode), kind, lossless=True))
        for image, (kind, mode) in zip(X, styles, strict=False)
    ]
    pictures.append(("png", encode_picture(Image.fromarray(X[10].astype(np.uint16) * 257))))
    exif = Image.Exif()
    exif[0x0112] = 6
    pictures.append(("png", encode_picture(Image.fromarray(np.rot90(X[11])), exif=exif)))
    for row, (extension, picture) in enumerate(pictures):
        class_directory = directory / str(Y[row])
        class_directory.mkdir(parents=True, exist_ok=True)
        (class_directory / f"{row}.{extension}").write_bytes(picture)


def write_others(directory: Path) -> None:
    np.savez(directory / "words.npz", x=X, y=WORDS[Y])
    make_frame(labels=pd.Categorical(WORDS[Y])).to_parquet(directory / "words.parquet")
    np.savez(directory / "parts.npz", x_train=X[:9], y_train=Y[:9], x_test=X[9:], y_test=Y[9:])
    np.savez(directory / "pickled-labels.npz", x=X, y=Y.astype(object))
    np.savez(directory / "few-labels.npz", x=X, y=Y[:11])
    np.save(directory / "standardised.npy", (X - X.mean()) / X.std())
    gap = make_frame(FLAT * 1.0)
    gap.loc[4, "pixel20"] = None
    gap.to_parquet(directory / "gap.parquet")
    (directory / "picture.jpg").write_bytes(encode_picture(Image.fromarray(X[0]), "JPEG"))


def write_declarations(directory: Path) -> None:
    """Files that declare pages, partitions or class names."""
    pages = [Image.fromarray(image) for image in X]
    pages[0].save(directory / "pages.tif", save_all=True, append_images=pages[1:])
    words = np.array(["T-shirt/top", "test", "train"])
    table = pa.table({"pixels": FLAT.tolist(), "label": words[Y]})
    partitioned = directory / "partitioned"
    pq.write_to_dataset(table, partitioned, ["label"], basename_template="part-{i}.parquet")

    cells = [{"bytes": encode_picture(page)} for page in pages]
    (directory / "class-names").mkdir()
    for file_name, names, labels in [
        ("abc", "abc", Y),
        ("cab", "cab", (Y + 1) % 3),
        ("unlabelled", "abc", np.full(ROWS, -1)),
        ("partly-labelled", "abc", np.where(np.arange(ROWS) < 2, -1, Y)),
    ]:
        features = {"label": {"names": list(names), "_type": "ClassLabel"}}
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        table = pa.table({"image": cells, "label": labels}, metadata=metadata)
        pq.write_table(table, directory / "class-names" / f"{file_name}.parquet")


def main() -> None:
    shutil.rmtree(FIXTURES, ignore_errors=True)
    same = FIXTURES / "same"
    same.mkdir(parents=True)
    write_text(same)
    write_numpy(same)
    write_arrow(same)
    write_pictures(FIXTURES / "pictures")
    write_others(FIXTURES)
    write_declarations(FIXTURES)


if __name__ == "__main__":
    main()
