//! What Parquet and Arrow IPC files have in common: a schema, and row groups of columns.

use polars_arrow::array::ArrayRef;
use polars_arrow::datatypes::{Field, Metadata};

use super::values;
use crate::data::error::DataErrorKind;
use crate::util::parallel::par_map_ordered;

/// Receives the arrays of one column in one row group.
pub(super) type ColumnSink<'a> = &'a mut dyn FnMut(Vec<ArrayRef>) -> Result<(), DataErrorKind>;
/// Decodes the given columns, sorted in ascending order, of the given row group.
type Decoder = dyn Fn(usize, &[usize], ColumnSink) -> Result<(), DataErrorKind> + Sync;

/// A file whose schema has been read.
pub(super) struct ColumnarFile {
    pub(super) format: &'static str,
    pub(super) fields: Vec<Field>,
    pub(super) metadata: Metadata,
    /// The number of rows in each row group or record batch.
    pub(super) group_lengths: Vec<usize>,
    pub(super) decoder: Box<Decoder>,
}

impl ColumnarFile {
    pub(super) fn row_count(&self) -> usize {
        self.group_lengths.iter().fold(0, |sum, &length| sum.saturating_add(length))
    }

    /// The indices of the row groups that are not empty.
    pub(super) fn list_groups(&self) -> impl Iterator<Item = usize> {
        (0..self.group_lengths.len()).filter(|&group| self.group_lengths[group] > 0)
    }

    /// Applies `convert` to each of `columns`, sorted in ascending order, in one row group.
    pub(super) fn decode_group<T>(
        &self,
        group: usize,
        columns: &[usize],
        convert: impl Fn(Vec<ArrayRef>) -> T,
    ) -> Result<Vec<T>, DataErrorKind> {
        let mut converted = Vec::with_capacity(columns.len());
        let mut sink = |arrays: Vec<ArrayRef>| {
            if arrays.iter().map(|array| array.len()).sum::<usize>() != self.group_lengths[group] {
                return Err(DataErrorKind::damaged(self.format, "its columns differ in length"));
            }
            converted.push(convert(arrays));
            Ok(())
        };
        DataErrorKind::catch_panic(self.format, || (self.decoder)(group, columns, &mut sink))?;
        Ok(converted)
    }

    /// Applies `convert` to each array of `column`, in all row groups.
    pub(super) fn decode_column<T: Send>(
        &self,
        column: usize,
        convert: impl Fn(ArrayRef) -> T + Sync,
    ) -> Result<Vec<T>, DataErrorKind> {
        let mut all = Vec::new();
        let convert = |arrays: Vec<ArrayRef>| {
            Vec::from_iter(arrays.into_iter().filter(|array| !array.is_empty()).map(&convert))
        };
        par_map_ordered(
            self.list_groups().map(Ok),
            |group| self.decode_group(group, &[column], convert),
            |converted| {
                all.extend(converted.into_iter().flatten());
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// The values of `column` as text.
    pub(super) fn read_cells(
        &self,
        column: usize,
    ) -> Result<impl Iterator<Item = String>, DataErrorKind> {
        Ok(self
            .decode_column(column, |array| values::format_cells(array.as_ref()))?
            .into_iter()
            .flatten())
    }

    /// The names of a Hugging Face `ClassLabel` column.
    pub(super) fn get_class_names(&self, column: usize) -> Option<Vec<String>> {
        let json: serde_json::Value =
            serde_json::from_str(self.metadata.get("huggingface")?).ok()?;
        serde_json::from_value(
            json["info"]["features"][self.fields[column].name.as_str()]["names"].clone(),
        )
        .ok()
    }
}
