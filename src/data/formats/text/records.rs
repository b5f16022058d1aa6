//! A table of a few columns, held as strings: points, or picture file names.

use std::borrow::Cow;

use super::cells::Cells;
use super::chunks::split_lines;
use super::dialect::{Dialect, format_skipped_lines};
use super::formula::unescape_formula;
use super::rows::LineError;
use crate::data::error::{DataErrorKind, Location};
use crate::data::schema::{
    AnnotationCells, Annotations, ColumnRoles, Columns, TableOptions, parse_column_value,
};
use crate::labels::{Label, Labels};

#[derive(Debug, Default)]
pub(crate) struct Records {
    pub(crate) columns: Columns,
    /// The rows below the header, each with `columns.count` cells.
    pub(crate) rows: Vec<Record>,
    pub(crate) separator: u8,
    pub(crate) notes: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) line_number: usize,
    pub(crate) cells: Vec<String>,
}

impl Records {
    pub(crate) fn parse(text: &str) -> Result<Self, LineError> {
        let Some(dialect) = Dialect::detect(text) else { return Ok(Self::default()) };
        let (mut rows, mut skipped_lines) = (Vec::new(), Vec::new());
        for (line_number, line) in (1..).zip(split_lines(text)).skip(dialect.preamble_line_count) {
            if let Some(reason) = dialect.get_skip_reason(line) {
                skipped_lines.push((reason, line_number));
                continue;
            }
            let mut remaining = Cells::new(line, dialect.separator);
            let cells =
                Vec::from_iter(remaining.by_ref().take(dialect.columns.count).map(Cow::into_owned));
            if cells.len() < dialect.columns.count || !remaining.is_blank() {
                return Err(LineError::from_row_length(line_number, line, &dialect));
            }
            rows.push(Record { line_number, cells });
        }
        let Dialect { columns, separator, mut notes, .. } = dialect;
        notes.extend(format_skipped_lines(skipped_lines));
        Ok(Self { columns, rows, separator, notes })
    }

    /// The labels and the groups of a table whose `image_column` holds file names.
    pub(crate) fn read_annotations(
        &self,
        image_column: usize,
        options: TableOptions,
    ) -> Result<Annotations, DataErrorKind> {
        let get_cells = |column: usize| self.rows.iter().map(move |row| row.cells[column].as_str());
        let read_columns = |columns: &[usize]| {
            Ok(columns
                .iter()
                .map(|&column| get_cells(column).map(parse_column_value).collect())
                .collect())
        };
        let roles = ColumnRoles::infer(&self.columns, image_column, options, &read_columns)?;
        let mut cells = AnnotationCells::default();
        roles
            .label_column()
            .into_iter()
            .flat_map(get_cells)
            .for_each(|cell| cells.labels.push(cell));
        cells.groups.extend(roles.group_column.into_iter().flat_map(get_cells).map(str::to_owned));
        let locate_row = |row: usize| Location::from_line(self.rows[row].line_number);
        let annotations = roles.build_annotations(&self.columns, cells, locate_row)?;
        Ok(Annotations { labels: annotations.labels.map(unescape_labels), ..annotations })
    }
}

/// Removes the apostrophe that the CSV writer puts before a label that looks like a formula.
pub(super) fn unescape_labels(labels: Labels) -> Labels {
    let classes = labels.classes();
    if classes.iter().all(|label| unescape_formula(label.as_str()) == label.as_str()) {
        return labels;
    }
    Labels::from_keys(labels.indices(), |class| {
        Label::from(unescape_formula(classes[class].as_str()))
    })
}
