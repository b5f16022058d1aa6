//! Reads a text table from an input.

use super::cells::{Cells, split_number_list};
use super::chunks::{Chunk, ChunkReader, split_lines};
use super::dialect::{Dialect, format_skipped_lines};
use super::records::{Records, unescape_labels};
use super::rows::RowParser;
use crate::data::error::{DataErrorKind, Location};
use crate::data::limits;
use crate::data::schema::{
    AnnotationCells, PixelRows, Schema, Table, TableError, TableOptions, infer_image_size,
    parse_column_value,
};
use crate::data::source::Input;
use crate::util::parallel::par_map_ordered;

/// Reads a table with the pixels of an image in each row.
pub(crate) fn read_table(input: &Input, options: TableOptions) -> Result<Table, DataErrorKind> {
    input.read(|reader| {
        let mut chunks = ChunkReader::new(reader);
        let first_chunk = chunks.read_chunk()?;
        let dialect = Dialect::detect(&first_chunk.to_text());
        let Some(dialect) = dialect.filter(|dialect| dialect.has_values) else {
            let line_count =
                split_lines(&first_chunk.to_text()).filter(|line| !line.trim().is_empty()).count();
            return Err(if line_count <= 1 {
                DataErrorKind::NoRows
            } else {
                TableError::NoNumericRows.into()
            });
        };
        let columns = &dialect.columns;
        let read_columns = |indices: &[usize]| read_columns(input, &dialect, indices);
        let schema = match dialect.find_pixel_list() {
            Some((column, cell)) => {
                let size = infer_image_size(
                    split_number_list(&cell).collect_trimmed().len(),
                    options.window,
                )?;
                Schema::from_image_column(columns, column, size, options, &read_columns)?
            }
            None => Schema::infer(columns, options, &read_columns)?,
        };

        let parser = RowParser::new(&dialect, &schema);
        let (mut pixels, mut cells) = (PixelRows::default(), AnnotationCells::default());
        let (mut line_numbers, mut skipped_lines) = (Vec::new(), Vec::new());
        let mut line_count = dialect.preamble_line_count;
        // A pixel takes at least a digit and a separator.
        pixels.reserve_pixels(input.known_length().unwrap_or(0) / 2);
        par_map_ordered(
            std::iter::once(Ok(strip_preamble(&first_chunk, &dialect))).chain(chunks),
            |chunk| Ok(parser.parse_chunk(&chunk.to_text())),
            |batch| {
                let batch = batch.map_err(|error| error.locate_in_file(line_count))?;
                batch.labels.split_terminator('\n').for_each(|cell| cells.labels.push(cell));
                cells.groups.extend(batch.groups);
                line_numbers.extend(batch.line_numbers.iter().map(|number| line_count + number));
                skipped_lines.extend(
                    batch
                        .skipped_lines
                        .iter()
                        .map(|&(reason, number)| (reason, line_count + number)),
                );
                line_count += batch.line_numbers.len() + batch.skipped_lines.len();
                limits::LINES.check(line_count)?;
                pixels.append_rows(batch.pixels)
            },
        )?;

        let table = schema
            .build_table(columns, pixels, cells, |row| Location::from_line(line_numbers[row]))?;
        let notes = [dialect.notes, format_skipped_lines(skipped_lines), table.notes].concat();
        Ok(Table { labels: table.labels.map(unescape_labels), notes, ..table })
    })
}

/// Reads a table as strings. Returns `None` if it has no rows, or is too wide to list file names.
pub(crate) fn read_records(input: &Input) -> Result<Option<Records>, DataErrorKind> {
    input.read(|reader| {
        let mut chunks = ChunkReader::new(reader);
        let mut whole = chunks.read_chunk()?;
        if !Dialect::detect(&whole.to_text()).is_some_and(|dialect| dialect.may_list_files()) {
            return Ok(None);
        }
        let mut line_count = 0;
        for chunk in chunks {
            let chunk = chunk?;
            line_count += split_lines(&chunk.to_text()).count();
            limits::ROWS.check(line_count)?;
            whole.0.extend(chunk.0);
        }
        Records::parse(&whole.to_text()).map(Some).map_err(|error| error.locate_in_file(0))
    })
}

fn strip_preamble(first_chunk: &Chunk, dialect: &Dialect) -> Chunk {
    let text = first_chunk.to_text();
    let first_row = split_lines(&text).nth(dialect.preamble_line_count);
    let start =
        first_row.and_then(|line| text.substr_range(line)).map_or(text.len(), |range| range.start);
    Chunk(text.as_bytes()[start..].to_vec())
}

/// Reads the columns `indices` in a separate pass, for a table whose header does not give its schema.
fn read_columns(
    input: &Input,
    dialect: &Dialect,
    indices: &[usize],
) -> Result<Vec<Vec<f64>>, DataErrorKind> {
    let parse_chunk = |chunk: Chunk| {
        let (text, mut values) = (chunk.to_text(), Vec::new());
        for line in split_lines(&text).filter(|line| dialect.get_skip_reason(line).is_none()) {
            let cells = Cells::new(line, dialect.separator);
            let all_cells = (indices.len() > 8).then(|| Vec::from_iter(cells.clone()));
            // For a few columns, counting from the nearer end saves splitting the whole line.
            let get_cell = |column: usize| match (&all_cells, dialect.columns.count - 1 - column) {
                (Some(all_cells), _) => all_cells.get(column).cloned(),
                (None, from_end) if from_end < column && column > 8 => {
                    cells.clone().get_from_end(from_end)
                }
                (None, _) => cells.clone().nth(column),
            };
            values.extend(
                indices
                    .iter()
                    .map(|&column| parse_column_value(&get_cell(column).unwrap_or_default())),
            );
        }
        Ok(values)
    };
    let mut columns = vec![Vec::new(); indices.len()];
    input.read(|reader| {
        let mut chunks = ChunkReader::new(reader);
        let first_chunk = strip_preamble(&chunks.read_chunk()?, dialect);
        par_map_ordered(std::iter::once(Ok(first_chunk)).chain(chunks), parse_chunk, |values| {
            for (index, value) in values.into_iter().enumerate() {
                columns[index % indices.len()].push(value);
            }
            limits::ROWS.check(columns[0].len())?;
            limits::ALL_PIXELS.check(columns[0].len() * dialect.columns.count / 2)
        })
    })?;
    Ok(columns)
}
