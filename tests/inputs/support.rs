use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hoglet::Size;
use hoglet::data::{self, DataError, DataOptions, Dataset, Part};
use ndarray::{Array3, ArrayView2, s};

pub use crate::harness::{TestDirectory, assert_contains};

pub const WINDOW: Size = Size::square(28);

/// The first 300 test digits: as a CSV, several of the chunks that the reader works in.
pub static DIGITS: LazyLock<Sample> = LazyLock::new(|| {
    let all = data::load_part(&make_options("builtin:mnist"), Part::Test, WINDOW).unwrap();
    Sample::from_dataset(&all).select_rows(0..300)
});

/// Images and labels to write out, and to expect back.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub images: Array3<u8>,
    pub labels: Vec<String>,
}

impl Sample {
    pub fn from_dataset(dataset: &Dataset) -> Self {
        let labels = dataset.labels.iter().flat_map(|labels| labels.iter());
        Self { images: dataset.images.clone(), labels: labels.map(ToString::to_string).collect() }
    }

    /// What `scripts/make_input_fixtures.py` saves.
    pub fn from_fixtures() -> Self {
        let images = Array3::from_shape_fn((12, 6, 6), |(row, y, x)| {
            if y % 5 == 0 || x % 5 == 0 { 0 } else { (row * 37 + y * 59 + x * 13) as u8 }
        });
        Self { images, labels: (0..12).map(|row| (row * 2 % 3).to_string()).collect() }
    }

    pub fn select_rows(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows = Vec::from_iter(rows);
        let labels = rows.iter().map(|&row| self.labels[row].clone()).collect();
        Self { images: self.images.select(ndarray::Axis(0), &rows), labels }
    }

    pub fn sort_by_class(&self) -> Self {
        let mut rows = Vec::from_iter(0..self.labels.len());
        rows.sort_by_key(|&row| &self.labels[row]);
        self.select_rows(rows)
    }

    pub fn map_labels(&self, new: impl Fn(&str) -> String) -> Self {
        Self { labels: self.labels.iter().map(|label| new(label)).collect(), ..self.clone() }
    }

    pub fn without_labels(&self) -> Self {
        Self { labels: Vec::new(), ..self.clone() }
    }

    pub fn crop_images(&self, width: usize, height: usize) -> Self {
        Self { images: self.images.slice(s![.., ..height, ..width]).to_owned(), ..self.clone() }
    }

    /// The header, and each row with its label first.
    pub fn to_cells(&self, pixel: impl Fn(u8) -> String) -> Vec<Vec<String>> {
        let names = (0..self.images.len() / self.labels.len()).map(|index| format!("pixel{index}"));
        let header = std::iter::once("label".to_owned()).chain(names).collect();
        let row = |(image, label): (ArrayView2<u8>, &String)| {
            std::iter::once(label.clone()).chain(image.iter().map(|&value| pixel(value))).collect()
        };
        std::iter::once(header).chain(self.images.outer_iter().zip(&self.labels).map(row)).collect()
    }

    pub fn to_integer_cells(&self) -> Vec<Vec<String>> {
        self.to_cells(|value| value.to_string())
    }

    pub fn to_csv(&self) -> String {
        join_cells(&self.to_integer_cells(), ",")
    }

    pub fn to_idx_images(&self) -> Vec<u8> {
        encode_idx(self.images.shape(), &Vec::from_iter(self.images.iter().copied()))
    }

    pub fn to_idx_labels(&self) -> Vec<u8> {
        encode_idx(
            &[self.labels.len()],
            &Vec::from_iter(self.labels.iter().map(|label| label.parse().unwrap())),
        )
    }

    /// A PNG for each image, at `prefix` and then `LABEL/ROW.png`.
    pub fn to_pictures(&self, prefix: &str) -> Vec<(String, Vec<u8>)> {
        let rows = self.images.outer_iter().zip(&self.labels).enumerate();
        rows.map(|(row, (image, label))| (format!("{prefix}{label}/{row}.png"), encode_png(image)))
            .collect()
    }
}

pub fn join_cells(cells: &[Vec<String>], separator: &str) -> String {
    cells.iter().map(|row| row.join(separator) + "\n").collect()
}

pub fn encode_idx(shape: &[usize], values: &[u8]) -> Vec<u8> {
    let axes = shape.iter().flat_map(|&axis| (axis as u32).to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(axes).chain(values.iter().copied()).collect()
}

/// A `.npy` file of version 1. The header's fields are Python literals.
pub fn encode_npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data].concat()
}

pub fn encode_picture(picture: impl Into<image::DynamicImage>) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    picture.into().write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

pub fn encode_png(image: ArrayView2<u8>) -> Vec<u8> {
    let pixel = |x: u32, y: u32| image::Luma([image[(y as usize, x as usize)]]);
    encode_picture(image::GrayImage::from_fn(image.ncols() as u32, image.nrows() as u32, pixel))
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn make_zip(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        archive.start_file(name.as_ref(), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/fixtures").join(name)
}

pub fn make_options(source: impl AsRef<Path>) -> DataOptions {
    DataOptions { source: source.as_ref().to_str().unwrap().to_owned(), ..DataOptions::default() }
}

pub fn load_train(source: impl AsRef<Path>) -> Result<Dataset, DataError> {
    data::load_part(&make_options(source), Part::Train, WINDOW)
}

/// Reads `bytes` as a file called `data`, with the options in the TOML `settings`.
pub fn read_with(
    bytes: impl AsRef<[u8]>,
    settings: &str,
    window: Size,
) -> Result<Dataset, DataError> {
    let directory = TestDirectory::with_files(&[("data", bytes)]);
    let source = make_options(directory.root().join("data")).source;
    data::load_part(
        &DataOptions { source, ..toml::from_str(settings).unwrap() },
        Part::Train,
        window,
    )
}

pub fn read_bytes(bytes: impl AsRef<[u8]>) -> Result<Dataset, DataError> {
    read_with(bytes, "", WINDOW)
}

/// Checks the images and the labels, and that the notes hold each of `notes`.
#[track_caller]
pub fn assert_reads(result: Result<Dataset, DataError>, expected: &Sample, notes: &[&str]) {
    let dataset = result.unwrap_or_else(|error| panic!("refused: {error}"));
    let (found, actual_notes) = (Sample::from_dataset(&dataset), dataset.notes.join("\n"));
    assert_eq!(found.labels, expected.labels, "{}: {actual_notes}", dataset.name);
    assert!(found.images == expected.images, "{}: other pixels; {actual_notes}", dataset.name);
    assert_contains(&actual_notes, notes);
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, DataError>, phrases: &[&str]) {
    assert_contains(&result.err().expect("the input is refused").to_string(), phrases);
}

pub type Files = Vec<(String, Vec<u8>)>;

pub fn make_files(files: &[(&str, &[u8])]) -> Files {
    files.iter().map(|&(name, bytes)| (name.to_owned(), bytes.to_vec())).collect()
}

/// Runs `check` on a directory of `files`, and on a zip archive of them.
pub fn check_directory_and_archive(files: &Files, check: impl Fn(&Path)) {
    check(TestDirectory::with_files(files).root());
    check(&TestDirectory::with_files(&[("archive", make_zip(files))]).root().join("archive"));
}
