use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use hoglet::data::{self, DataOptions, Dataset, Part};
use ndarray::{Array2, Array3, ArrayView3, s};
use serde_json::Value;

pub use crate::harness::{TestDirectory, assert_contains};

pub static EXPECTED: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("fixtures/expected.json")).unwrap());

pub static MNIST: LazyLock<Dataset> = LazyLock::new(|| {
    let options = DataOptions { source: "builtin:mnist".into(), ..DataOptions::default() };
    data::load_part(&options, Part::Train, 28.into()).unwrap()
});

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn read_tensor(name: &str) -> safetensors::tensor::TensorView<'static> {
    safetensors::SafeTensors::deserialize(include_bytes!("fixtures/hog.safetensors"))
        .unwrap()
        .tensor(name)
        .unwrap()
}

pub fn stored_images(name: &str) -> Array3<u8> {
    let tensor = read_tensor(name);
    Array3::from_shape_vec(<[usize; 3]>::try_from(tensor.shape()).unwrap(), tensor.data().to_vec())
        .unwrap()
}

pub fn stored_values(name: &str) -> Array2<f32> {
    let tensor = read_tensor(name);
    let values =
        tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    Array2::from_shape_vec(<[usize; 2]>::try_from(tensor.shape()).unwrap(), values).unwrap()
}

/// Some of MNIST's training digits, with their labels.
pub fn digits(rows: std::ops::Range<usize>) -> (ArrayView3<'static, u8>, &'static [usize]) {
    (MNIST.images.slice(s![rows.clone(), .., ..]), &MNIST.labels.as_ref().unwrap().indices()[rows])
}

/// Kaggle's form of CSV. With no labels, it has no label column.
pub fn csv(images: ArrayView3<u8>, labels: &[impl ToString]) -> String {
    let names =
        Vec::from_iter((0..images.len() / images.dim().0).map(|pixel| format!("pixel{pixel}")));
    let mut text =
        format!("{}{}\n", if labels.is_empty() { "" } else { "label," }, names.join(","));
    for (row, image) in images.outer_iter().enumerate() {
        let cells = labels
            .get(row)
            .map(ToString::to_string)
            .into_iter()
            .chain(image.iter().map(u8::to_string));
        writeln!(text, "{}", Vec::from_iter(cells).join(",")).unwrap();
    }
    text
}

#[track_caller]
pub fn assert_close(found: &Value, expected: f64, tolerance: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() <= tolerance, "{found} is not {expected}");
}

/// A directory with `digits.csv`, which has the first `row_count` training digits.
pub fn make_digits_directory(row_count: usize) -> TestDirectory {
    let (images, labels) = digits(0..row_count);
    TestDirectory::with_file("digits.csv", csv(images, labels))
}
