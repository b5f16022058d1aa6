//! The five formats of `hoglet features`, read back with other code than wrote them.

use std::fs::{self, File};
use std::io::Cursor;
use std::path::{Path, PathBuf};

use hoglet::OutputFile;
use hoglet::data::{Label, Labels};
use hoglet::report::feature_file::{self, FeatureFileError, FeatureFormat};
use ndarray::{Array2, Axis, array};
use polars_arrow::array::{Float32Array, Utf8ViewArray};
use polars_buffer::Buffer;
use polars_parquet::read::{
    BasicDecompressor, PageReader, column_iter_to_arrays, infer_schema, read_metadata,
};

use crate::harness::TestDirectory;
use crate::support::assert_contains;

fn make_features() -> Array2<f32> {
    array![[0.1, 0.0, 0.0], [0.0, 1.0, 2.5e-9], [0.0, 0.0, 0.0]]
}

/// Writes `features` in chunks of `chunk` rows.
fn write(
    directory: &Path,
    name: &str,
    features: &Array2<f32>,
    chunk: usize,
    labels: &[&str],
) -> Result<PathBuf, FeatureFileError> {
    let path = directory.join(name);
    let labels = Vec::from_iter(labels.iter().map(|&label| Label::from(label)));
    let labels = (!labels.is_empty()).then(|| Labels::from_iter(&labels));
    let chunks = features.axis_chunks_iter(Axis(0), chunk).map(|chunk| chunk.to_owned());
    let (format, out) = (FeatureFormat::from_path(&path)?, OutputFile::new(&path, &[])?);
    feature_file::write(format, &out, features.nrows(), features.ncols(), labels.as_ref(), chunks)?;
    Ok(path)
}

fn write_text(name: &str, labels: &[&str]) -> Result<String, FeatureFileError> {
    let directory = TestDirectory::new();
    Ok(fs::read_to_string(write(directory.root(), name, &make_features(), 2, labels)?).unwrap())
}

#[test]
fn writes_csv() {
    let labelled = "label,feature0,feature1,feature2\n-1,0.1,0.0,0.0\n\"a,b\",0.0,1.0,2.5e-9\n'=x,0.0,0.0,0.0\n";
    assert_eq!(write_text("f.csv", &["-1", "a,b", "=x"]).unwrap(), labelled);
    assert!(
        write_text("f.CSV", &[]).unwrap().starts_with("feature0,feature1,feature2\n0.1,0.0,0.0\n")
    );
}

#[test]
fn writes_libsvm_with_its_full_width() {
    assert_eq!(
        write_text("f.libsvm", &["-1", "7", "7"]).unwrap(),
        "-1 1:0.1 3:0.0\n7 2:1.0 3:2.5e-9\n7\n"
    );
}

#[test]
fn rejects_what_a_format_cannot_hold() {
    assert_contains(
        &write_text("f.libsvm", &["1", "cat", "1"]).unwrap_err().to_string(),
        &["`cat`", ".npz"],
    );
    assert_contains(&write_text("f.libsvm", &[]).unwrap_err().to_string(), &["no labels"]);
    assert_contains(&write_text("f.mat", &[]).unwrap_err().to_string(), &["f.mat", ".parquet"]);
}

#[test]
fn writes_numpy_arrays() {
    fn read_member<T: npyz::Deserialize>(path: &Path, name: &str) -> Vec<T> {
        let mut archive = zip::ZipArchive::new(File::open(path).unwrap()).unwrap();
        npyz::NpyFile::new(archive.by_name(name).unwrap()).unwrap().into_vec().unwrap()
    }
    let (directory, values) = (TestDirectory::new(), Vec::from_iter(make_features()));
    let write = |name, labels| write(directory.root(), name, &make_features(), 2, labels).unwrap();

    let npy = npyz::NpyFile::new(File::open(write("f.npy", &[])).unwrap()).unwrap();
    assert_eq!(npy.shape(), [3, 3]);
    assert_eq!(npy.into_vec::<f32>().unwrap(), values);

    let integers = write("integers.npz", &["7", "-1", "7"]);
    assert_eq!(read_member::<f32>(&integers, "features.npy"), values);
    assert_eq!(read_member::<i64>(&integers, "labels.npy"), [7, -1, 7]);
    let words = ["größe", "007", "a"];
    assert_eq!(read_member::<String>(&write("words.npz", &words), "labels.npy"), words);
}

#[test]
fn writes_parquet_in_several_row_groups() {
    let features = Array2::from_shape_fn((300_000, 33), |(row, column)| (row * 33 + column) as f32);
    let (directory, labels) = (TestDirectory::new(), ["a", "b", "c"].repeat(100_000));
    let path = write(directory.root(), "f.parquet", &features, 7_001, &labels).unwrap();
    let file = Buffer::from(fs::read(path).unwrap());
    let metadata = read_metadata(&mut Cursor::new(&file[..])).unwrap();
    assert!(metadata.row_groups.len() > 2);
    let schema = infer_schema(&metadata).unwrap();
    let arrays = |name: &str| {
        let field = schema.get(name).unwrap();
        Vec::from_iter(metadata.row_groups.iter().flat_map(|group| {
            let chunk = group.columns_under_root_iter(name).unwrap().next().unwrap();
            let range = chunk.byte_range();
            let bytes = file.clone().sliced(range.start as usize..range.end as usize);
            let pages = PageReader::new(Cursor::new(bytes), chunk, Vec::new(), usize::MAX);
            let pages = vec![BasicDecompressor::new(pages, Vec::new())];
            let types = vec![&chunk.descriptor().descriptor.primitive_type];
            column_iter_to_arrays(pages, types, field.clone(), None).unwrap().0
        }))
    };
    let words = arrays("label");
    let words = words.iter().map(|array| array.as_any().downcast_ref::<Utf8ViewArray>().unwrap());
    assert!(words.flatten().eq(labels.into_iter().map(Some)));
    for (index, column) in features.columns().into_iter().enumerate() {
        let actual = arrays(&format!("feature{index}"));
        let actual =
            actual.iter().map(|array| array.as_any().downcast_ref::<Float32Array>().unwrap());
        assert!(actual.flatten().eq(column.iter().map(Some)));
    }
}
