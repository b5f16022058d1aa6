//! Parses a chunk of lines into pixels, label cells and group cells.

use fearless_simd::dispatch;

use super::cells::{Cells, split_number_list};
use super::chunks::split_lines;
use super::dialect::{Dialect, SkipReason, find_mode};
use super::numbers::{Background, NumberParser};
use super::scanner::scan_integers;
use crate::data::error::{DataErrorKind, Location};
use crate::data::schema::{PixelRows, Schema, TableError, parse_number};
use crate::util::simd;

/// The content of one chunk. Line numbers count from 1 within the chunk.
#[derive(Debug, Default)]
pub(super) struct RowBatch {
    pub(super) pixels: PixelRows,
    /// Each row's label cell, followed by a line feed.
    pub(super) labels: String,
    pub(super) groups: Vec<String>,
    pub(super) line_numbers: Vec<usize>,
    pub(super) skipped_lines: Vec<(SkipReason, usize)>,
}

/// An error in a line.
#[derive(Debug)]
pub(crate) struct LineError {
    pub(crate) line_number: usize,
    pub(crate) column: Option<String>,
    pub(crate) error: TableError,
}

impl LineError {
    pub(super) fn from_row_length(line_number: usize, line: &str, dialect: &Dialect) -> Self {
        let actual = Cells::new(line, dialect.separator).collect_trimmed().len();
        let error = TableError::RowLength { actual, expected: dialect.columns.count };
        Self { line_number, column: None, error }
    }

    /// The error in a file with `preceding_line_count` lines above the parsed text.
    pub(super) fn locate_in_file(self, preceding_line_count: usize) -> DataErrorKind {
        let location = Location::from_line(preceding_line_count + self.line_number);
        self.error.with_location(self.column.into_iter().fold(location, Location::with_column))
    }
}

/// Consecutive cells with one role.
#[derive(Clone, Copy, Debug)]
enum Span {
    Pixels(usize),
    /// One cell that lists all the pixels.
    PixelList,
    /// A label cell, a group cell, both or neither.
    Other(usize),
}

pub(super) struct RowParser<'a> {
    dialect: &'a Dialect,
    schema: &'a Schema,
    spans: Vec<Span>,
    list_column: Option<usize>,
    /// For each pixel of the image, its rank among the pixel columns; empty if they are in order.
    permutation: Vec<usize>,
    background: Background,
}

impl<'a> RowParser<'a> {
    pub(super) fn new(dialect: &'a Dialect, schema: &'a Schema) -> Self {
        let pixel_list = dialect.find_pixel_list();
        let list_column = pixel_list.as_ref().map(|(column, _)| *column);
        let mut sorted = schema.pixel_columns.clone();
        sorted.sort_unstable();
        let mut spans = Vec::new();
        for column in 0..dialect.columns.count {
            match (sorted.binary_search(&column), spans.last_mut()) {
                _ if list_column == Some(column) => spans.push(Span::PixelList),
                (Ok(_), Some(Span::Pixels(count))) => *count += 1,
                (Ok(_), _) => spans.push(Span::Pixels(1)),
                (Err(_), _) => spans.push(Span::Other(column)),
            }
        }
        let get_rank = |column: &usize| sorted.partition_point(|other| other < column);
        let permutation = match sorted == schema.pixel_columns {
            true => Vec::new(),
            false => schema.pixel_columns.iter().map(get_rank).collect(),
        };
        let background = detect_background(match &pixel_list {
            Some((_, cell)) => split_number_list(cell),
            None => Cells::new(&dialect.sample_row, dialect.separator),
        });
        Self { dialect, schema, spans, list_column, permutation, background }
    }

    pub(super) fn parse_chunk(&self, text: &str) -> Result<RowBatch, LineError> {
        self.scan_plain_rows(text).map_or_else(|| self.parse_general_rows(text), Ok)
    }

    /// Returns `None` unless every row is valid and every pixel is a plain integer.
    fn scan_plain_rows(&self, text: &str) -> Option<RowBatch> {
        let area = self.schema.pixel_columns.len();
        // A pixel takes at least a digit and a separator.
        let mut bytes = Vec::with_capacity(text.len() / 2 + 2 * area + 64);
        let (level, mut batch) = (simd::get_level(), RowBatch::default());
        let mut scan_cells = |cells: &mut Cells, count| {
            let (rest, separator) = (cells.rest?, cells.separator);
            let end = dispatch!(level, simd => scan_integers(simd, rest.as_bytes(), separator, count, &mut bytes))?;
            cells.rest = rest.get(end + 1..);
            Some(())
        };
        self.parse_lines(text, &mut batch, &mut scan_cells).ok()?;
        batch.pixels = PixelRows::from_bytes(self.permute_pixels(bytes), area);
        Some(batch)
    }

    fn parse_general_rows(&self, text: &str) -> Result<RowBatch, LineError> {
        let area = self.schema.pixel_columns.len();
        let mut parser = NumberParser::new(&self.background, text, self.dialect.separator);
        let mut batch = RowBatch::default();
        let result = self
            .parse_lines(text, &mut batch, &mut |cells, count| parser.parse_cells(cells, count));
        // An invalid pixel in an earlier row is reported before a row of the wrong length.
        let mut values = parser.finish();
        values.truncate(batch.line_numbers.len() * area);
        batch.pixels =
            PixelRows::from_floats(&self.permute_pixels(values), area).map_err(|invalid| {
                self.report_invalid_pixel(
                    text,
                    batch.line_numbers[invalid.index / area],
                    invalid.index % area,
                )
            })?;
        result.map(|()| batch)
    }

    /// Fills `batch`, except for the pixels. `parse_pixels` consumes a given number of cells.
    fn parse_lines(
        &self,
        text: &str,
        batch: &mut RowBatch,
        parse_pixels: &mut dyn FnMut(&mut Cells, usize) -> Option<()>,
    ) -> Result<(), LineError> {
        let roles = &self.schema.roles;
        for (line_number, line) in (1..).zip(split_lines(text)) {
            if let Some(reason) = self.dialect.get_skip_reason(line) {
                batch.skipped_lines.push((reason, line_number));
                continue;
            }
            let length_error = || LineError::from_row_length(line_number, line, self.dialect);
            let mut cells = Cells::new(line, self.dialect.separator);
            for &span in &self.spans {
                match span {
                    Span::Pixels(count) => {
                        parse_pixels(&mut cells, count).ok_or_else(length_error)?
                    }
                    Span::PixelList => {
                        let cell = cells.next().ok_or_else(length_error)?;
                        let mut items = split_number_list(&cell);
                        let expected = self.schema.pixel_columns.len();
                        if parse_pixels(&mut items, expected).is_none() || !items.is_blank() {
                            let actual = split_number_list(&cell).collect_trimmed().len();
                            let error = TableError::RowLength { actual, expected };
                            return Err(self.report_cell(line_number, 0, error));
                        }
                    }
                    Span::Other(column) => {
                        let cell = cells.next().ok_or_else(length_error)?;
                        if roles.label_column() == Some(column) {
                            batch.labels.extend([&*cell, "\n"]);
                        }
                        if roles.group_column == Some(column) {
                            batch.groups.push(cell.into_owned());
                        }
                    }
                }
            }
            if !cells.is_blank() {
                return Err(length_error());
            }
            batch.line_numbers.push(line_number);
        }
        Ok(())
    }

    fn permute_pixels<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        if self.permutation.is_empty() {
            return values;
        }
        let rows = values.chunks_exact(self.permutation.len());
        rows.flat_map(|row| self.permutation.iter().map(|&rank| row[rank])).collect()
    }

    fn report_invalid_pixel(&self, text: &str, line_number: usize, pixel: usize) -> LineError {
        let line = split_lines(text).nth(line_number - 1).unwrap_or_default();
        let mut cells = Cells::new(line, self.dialect.separator);
        let cell = cells.nth(self.schema.pixel_columns[pixel]).unwrap_or_default();
        let value = match self.list_column {
            Some(_) => split_number_list(&cell).nth(pixel).unwrap_or_default().into_owned(),
            None => cell.into_owned(),
        };
        self.report_cell(line_number, pixel, TableError::InvalidPixel(value))
    }

    fn report_cell(&self, line_number: usize, pixel: usize, error: TableError) -> LineError {
        let column = self.dialect.columns.format_name(self.schema.pixel_columns[pixel]);
        LineError { line_number, column: Some(column), error }
    }
}

/// The most frequent spelling of a pixel among `cells`.
fn detect_background(mut cells: Cells) -> Background {
    let separator = cells.separator;
    let spellings = std::iter::from_fn(|| {
        let (before, cell) = (cells.rest?, cells.next()?);
        Some((&before[..before.len() - cells.rest?.len()], cell))
    });
    let is_pixel =
        |cell: &str| parse_number(cell).is_some_and(|value| (-1.0..=255.0).contains(&value));
    let mode =
        find_mode(spellings.filter(|(_, cell)| is_pixel(cell)).map(|(spelling, _)| spelling));
    Background::new(mode.unwrap_or(&format!("0{}", char::from(separator))), separator)
}
