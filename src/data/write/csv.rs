//! CSV and other text files with a line for each row.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Write};
use std::ops::Range;

use crate::data::dataset::Dataset;
use crate::data::formats::text::escape_formula;
use crate::labels::Labels;
use crate::util::parallel::{par_map_ordered, split_range};

/// `text` as a CSV cell that stays text in a spreadsheet, in quotes if it needs them.
fn format_csv_cell(text: &str) -> Cow<'_, str> {
    let text = escape_formula(text);
    // The reader also takes `'` for a quote.
    let is_single_quoted = text.strip_prefix('\'').is_some_and(|rest| rest.contains('\''));
    match is_single_quoted || text.contains([',', '"', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")).into(),
        false => text,
    }
}

/// Writes `cells` as one line of CSV. Each stays text in a spreadsheet, unless it is a number.
pub(crate) fn write_csv_record(
    file: &mut (impl Write + ?Sized),
    cells: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    let cells = cells.into_iter().map(|cell| format_csv_cell(&cell.to_string()).into_owned());
    writeln!(file, "{}", Vec::from_iter(cells).join(","))
}

/// Writes `label,pixel0,…` and a line of whole numbers for each image. Data without labels has no
/// label column.
pub fn write_csv(dataset: &Dataset, file: &mut (dyn Write + Send)) -> io::Result<()> {
    // Each cell is copied as four bytes, and the next one overwrites the excess.
    let cells: [([u8; 4], usize); 256] = std::array::from_fn(|value| {
        let (cell, mut bytes) = (format!("{value},"), [0; 4]);
        bytes[..cell.len()].copy_from_slice(cell.as_bytes());
        (bytes, cell.len())
    });
    let (area, images) = (dataset.size().area(), dataset.images.as_standard_layout());
    let pixels = images.as_slice().expect("the layout is standard");
    let labels = dataset.labels.as_ref();
    write_header(file, labels, "pixel", area)?;
    write_lines(file, dataset.rows(), area, &|row, text| {
        push_label_cell(text, labels, row);
        let mut end = text.len();
        text.resize(end + 4 * area, 0);
        let line = text.as_mut_slice();
        for &pixel in &pixels[row * area..][..area] {
            let (bytes, length) = cells[usize::from(pixel)];
            line[end..end + 4].copy_from_slice(&bytes);
            end += length;
        }
        text.truncate(end - 1);
    })
}

/// Writes the header `label,{stem}0,{stem}1…`, without `label` if there are no `labels`.
pub(super) fn write_header(
    file: &mut (dyn Write + Send),
    labels: Option<&Labels>,
    stem: &str,
    count: usize,
) -> io::Result<()> {
    let label = labels.map(|_| "label".to_owned());
    write_csv_record(
        file,
        label.into_iter().chain((0..count).map(|index| format!("{stem}{index}"))),
    )
}

/// Appends the label of `row` and a comma, if there are `labels`.
pub(super) fn push_label_cell(text: &mut Vec<u8>, labels: Option<&Labels>, row: usize) {
    if let Some(labels) = labels {
        text.extend(format_csv_cell(labels.of_row(row).as_str()).bytes().chain(*b","));
    }
}

/// Writes the line that `format_row` appends for each row index, formatting on all threads.
pub(super) fn write_lines(
    file: &mut (dyn Write + Send),
    row_count: usize,
    column_count: usize,
    format_row: &(dyn Fn(usize, &mut Vec<u8>) + Sync),
) -> io::Result<()> {
    const VALUES_PER_TASK: usize = 1 << 16;
    let format_rows = |rows: Range<usize>| {
        let mut text = Vec::with_capacity(4 * VALUES_PER_TASK);
        for row in rows {
            format_row(row, &mut text);
            text.push(b'\n');
        }
        Ok(text)
    };
    let tasks = split_range(row_count, VALUES_PER_TASK.div_ceil(column_count.max(1))).map(Ok);
    par_map_ordered(tasks, format_rows, |text| file.write_all(&text))
}
