//! Rows of features → the row groups of a Parquet file.
//!
//! This uses polars' Parquet layer directly. Its `DataFrame` writer would start a pool of its own,
//! and spend most of its time finding that the floats are too varied for a dictionary.

use std::io::{self, Write};

use ndarray::Array2;
use polars::error::PolarsResult;
use polars_arrow::array::{ArrayRef, Float32Array};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::read::fallible_streaming_iterator;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter,
    ParquetType, StatisticsOptions, Version, WriteOptions, array_to_columns, compress,
};
use rayon::prelude::*;

use crate::util::transpose::transposed;

/// Writes the columns `label`, `feature0`, `feature1`…
pub(super) struct RowGroupWriter<'a> {
    file: FileWriter<&'a mut (dyn Write + Send)>,
    labels: Option<ArrayRef>,
    rows_written: usize,
}

impl<'a> RowGroupWriter<'a> {
    pub(super) fn new(
        file: &'a mut (dyn Write + Send),
        labels: Option<ArrayRef>,
        columns: usize,
    ) -> io::Result<Self> {
        let label =
            labels.iter().map(|labels| Field::new("label".into(), labels.dtype().clone(), false));
        let feature =
            |index| Field::new(format!("feature{index}").into(), ArrowDataType::Float32, false);
        let schema = label.chain((0..columns).map(feature)).collect();
        let options = WriteOptions {
            statistics: StatisticsOptions::empty(),
            version: Version::V1,
            compression: CompressionOptions::Snappy,
            data_page_size: None,
        };
        let file = FileWriter::try_new(file, schema, options).map_err(io::Error::other)?;
        Ok(Self { file, labels, rows_written: 0 })
    }

    /// Writes the rows of `chunks`, which are in standard layout, as one group.
    pub(super) fn write(&mut self, chunks: &[Array2<f32>]) -> io::Result<()> {
        let rows = Vec::from_iter(
            chunks.iter().flat_map(|chunk| chunk.outer_iter()).filter_map(|row| row.to_slice()),
        );
        let Some(columns) = rows.first().map(|row| row.len()) else { return Ok(()) };
        let features = (0..columns).into_par_iter().step_by(16).flat_map_iter(|left| {
            let band = Vec::from_iter(rows.iter().map(|row| &row[left..columns.min(left + 16)]));
            let band = Float32Array::from_vec(transposed(&band));
            let height = rows.len();
            (0..band.len())
                .step_by(height)
                .map(move |start| band.clone().sliced(start, height).boxed())
        });
        let mut arrays = Vec::from_iter(
            self.labels.iter().map(|labels| labels.sliced(self.rows_written, rows.len())),
        );
        arrays.par_extend(features);
        self.rows_written += rows.len();
        self.write_arrays(rows.len(), &arrays).map_err(io::Error::other)
    }

    fn write_arrays(&mut self, rows: usize, arrays: &[ArrayRef]) -> PolarsResult<()> {
        let options = self.file.options();
        let encode =
            |(array, parquet_type): (&ArrayRef, &ParquetType)| -> PolarsResult<Vec<CompressedPage>> {
                let columns = array_to_columns(array, parquet_type.clone(), options, &[Encoding::Plain])?;
                columns
                    .into_iter()
                    .flatten()
                    .map(|page| Ok(compress(page?, Vec::new(), options.compression)?))
                    .collect()
            };
        let types = self.file.parquet_schema().fields();
        let columns: Vec<_> =
            arrays.par_iter().zip(types).map(encode).collect::<PolarsResult<_>>()?;
        let columns = columns.iter().map(|pages| {
            let pages = fallible_streaming_iterator::convert(pages.iter().map(PolarsResult::Ok));
            Ok(DynStreamingIterator::new(pages))
        });
        self.file.write(rows as u64, DynIter::new(columns))
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.file.end(None).map(drop).map_err(io::Error::other)
    }
}
