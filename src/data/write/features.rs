//! Writes features in a format that NumPy, pandas or scikit-learn reads.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayView1};
use polars_arrow::array::{ArrayRef, Int64Array, Utf8ViewArray};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::parquet::RowGroupWriter;
use super::{csv, numpy};
use crate::labels::{Label, Labels};
use crate::util::atomic_file::{OutputError, OutputFile};
use crate::util::text::for_terminal;

/// The values in a row group of a Parquet file, which are in memory at once.
const ROW_GROUP_VALUES: usize = 1 << 22;

/// A kind of file for features. The values are 32-bit floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureFormat {
    /// NumPy's archive, with the arrays `features` and `labels`.
    Npz,
    /// One NumPy array, which cannot hold labels.
    Npy,
    /// The columns `label`, `feature0`, `feature1`…
    Parquet,
    /// The same columns as text.
    Csv,
    /// `label 1:value 2:value…` without the zeros. The labels must be integers.
    Libsvm,
}

/// Why features could not be written.
#[derive(Debug, thiserror::Error)]
pub enum FeatureFileError {
    /// The file's name ends in none of the formats.
    #[error("cannot tell the format of {} from its name; end it in .npz, .npy, .parquet, .csv or .libsvm", path.display())]
    UnknownFormat {
        /// The file.
        path: PathBuf,
    },
    /// LIBSVM's format has no form for these labels.
    #[error("a .libsvm file needs a whole number as each row's label, and {}; write .npz, .parquet or .csv", match word {
        Some(word) => format!("`{}` is none", for_terminal(word.as_str())),
        None => "this data has no labels".to_owned(),
    })]
    LibsvmLabels {
        /// A label that is a word, or `None` if there are no labels.
        word: Option<Label>,
    },
    /// The file could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl FeatureFormat {
    /// The format that the end of `path` names.
    pub fn from_path(path: &Path) -> Result<Self, FeatureFileError> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("npz") => Ok(Self::Npz),
            Some("npy") => Ok(Self::Npy),
            Some("parquet") => Ok(Self::Parquet),
            Some("csv") => Ok(Self::Csv),
            Some("libsvm") => Ok(Self::Libsvm),
            _ => Err(FeatureFileError::UnknownFormat { path: path.to_owned() }),
        }
    }

    /// Whether the file can hold labels.
    pub fn holds_labels(self) -> bool {
        self != Self::Npy
    }
}

type Sink<'a> = &'a mut (dyn Write + Send);
type Chunks<'a> = &'a mut dyn Iterator<Item = Array2<f32>>;
/// Appends the line of a row, given its index and its values.
type RowFormatter<'a> = &'a (dyn Fn(usize, ArrayView1<f32>, &mut Vec<u8>) + Sync);

/// Writes `rows` rows of `columns` features, which `chunks` yields in order. A chunk is written
/// while the next is computed, and then dropped. Labels that the format cannot hold are rejected
/// before the first chunk is requested.
pub fn write(
    format: FeatureFormat,
    out: &OutputFile,
    rows: usize,
    columns: usize,
    labels: Option<&Labels>,
    mut chunks: impl Iterator<Item = Array2<f32>>,
) -> Result<(), FeatureFileError> {
    let chunks: Chunks = &mut chunks;
    Ok(match (format, labels) {
        (FeatureFormat::Npz, _) => {
            out.write(|file| write_npz(file, [rows, columns], labels, chunks))
        }
        (FeatureFormat::Npy, _) => out.write(|file| write_npy(file, [rows, columns], chunks)),
        (FeatureFormat::Parquet, _) => {
            out.write(|file| write_parquet(file, columns, labels, chunks))
        }
        (FeatureFormat::Csv, _) => out.write(|file| write_csv(file, columns, labels, chunks)),
        (FeatureFormat::Libsvm, None) => return Err(FeatureFileError::LibsvmLabels { word: None }),
        (FeatureFormat::Libsvm, Some(labels)) => {
            if let Some(word) = labels.classes().iter().find(|label| label.as_integer().is_none()) {
                return Err(FeatureFileError::LibsvmLabels { word: Some(word.clone()) });
            }
            out.write(|file| write_libsvm(file, columns, labels, chunks))
        }
    }?)
}

/// Calls `write_chunk` with the index of each chunk's first row, and the chunk in standard layout.
fn for_each_chunk(
    chunks: Chunks,
    write_chunk: &mut (dyn FnMut(usize, Array2<f32>) -> io::Result<()> + Send),
) -> io::Result<()> {
    let (mut next, mut row_count) = (chunks.next(), 0);
    while let Some(mut chunk) = next {
        if !chunk.is_standard_layout() {
            chunk = chunk.as_standard_layout().into_owned();
        }
        let (first_row, mut result) = (row_count, Ok(()));
        row_count += chunk.nrows();
        next = rayon::in_place_scope(|scope| {
            scope.spawn(|_| result = write_chunk(first_row, chunk));
            chunks.next()
        });
        result?;
    }
    Ok(())
}

fn write_npy(file: Sink, shape: [usize; 2], chunks: Chunks) -> io::Result<()> {
    numpy::write_header(file, "f4", &shape)?;
    for_each_chunk(chunks, &mut |_, chunk| {
        file.write_all(bytemuck::cast_slice(chunk.as_slice().expect("the layout is standard")))
    })
}

fn write_npz(
    file: Sink,
    shape: [usize; 2],
    labels: Option<&Labels>,
    chunks: Chunks,
) -> io::Result<()> {
    let options =
        SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    let mut archive = ZipWriter::new_stream(file);
    archive.start_file("features.npy", options)?;
    write_npy(&mut archive, shape, chunks)?;
    if let Some(labels) = labels {
        archive.start_file("labels.npy", options)?;
        numpy::write_labels(&mut archive, labels)?;
    }
    archive.finish()?;
    Ok(())
}

fn write_parquet(
    file: Sink,
    columns: usize,
    labels: Option<&Labels>,
    chunks: Chunks,
) -> io::Result<()> {
    let labels: Option<ArrayRef> = labels.map(|labels| match numpy::convert_to_integers(labels) {
        Some(integers) => Int64Array::from_vec(integers).boxed(),
        None => Utf8ViewArray::from_slice_values(Vec::from_iter(labels.iter().map(Label::as_str)))
            .boxed(),
    });
    let mut writer = RowGroupWriter::new(file, labels, columns)?;
    let (mut pending, group_values) = (Vec::new(), ROW_GROUP_VALUES.max(256 * columns));
    for_each_chunk(chunks, &mut |_, chunk| {
        pending.push(chunk);
        if pending.iter().map(Array2::len).sum::<usize>() >= group_values {
            writer.write(&std::mem::take(&mut pending))?;
        }
        Ok(())
    })?;
    writer.write(&pending)?;
    writer.finish()
}

fn write_text_rows(file: Sink, chunks: Chunks, format_row: RowFormatter) -> io::Result<()> {
    for_each_chunk(chunks, &mut |first_row, chunk| {
        csv::write_lines(file, chunk.nrows(), chunk.ncols(), &|row, text| {
            format_row(first_row + row, chunk.row(row), text)
        })
    })
}

/// Appends the shortest decimal that reads back as the same 32-bit float.
fn push_float(text: &mut Vec<u8>, value: f32) {
    match value == 0.0 {
        true => text.extend_from_slice(b"0.0"),
        false => text.extend_from_slice(zmij::Buffer::new().format(value).as_bytes()),
    }
}

fn write_csv(
    file: Sink,
    columns: usize,
    labels: Option<&Labels>,
    chunks: Chunks,
) -> io::Result<()> {
    csv::write_header(file, labels, "feature", columns)?;
    write_text_rows(file, chunks, &|row, values, text| {
        csv::push_label_cell(text, labels, row);
        for &value in values {
            push_float(text, value);
            text.push(b',');
        }
        text.pop();
    })
}

fn write_libsvm(file: Sink, columns: usize, labels: &Labels, chunks: Chunks) -> io::Result<()> {
    let keys = Vec::from_iter((1..=columns).map(|number| format!(" {number}:")));
    write_text_rows(file, chunks, &|row, values, text| {
        text.extend_from_slice(labels.of_row(row).as_str().as_bytes());
        for (index, (key, &value)) in keys.iter().zip(values).enumerate() {
            // Readers take the width from the highest index, so the first row has it even if it is 0.
            if value != 0.0 || (row == 0 && index + 1 == columns) {
                text.extend_from_slice(key.as_bytes());
                push_float(text, value);
            }
        }
    })
}
