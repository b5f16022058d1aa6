//! Detects the separator, the header and the first row from the start of any text table.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::cells::{Cells, WHITESPACE, get_list_length};
use super::chunks::split_lines;
use crate::data::schema::{Columns, is_known_column_name, parse_number};
use crate::util::text::format_short_list;

const SEPARATORS: [(u8, &str); 6] = [
    (b',', "commas"),
    (b';', "semicolons"),
    (b'\t', "tabs"),
    (b'|', "bars"),
    (b':', "colons"),
    (WHITESPACE, "spaces"),
];
/// The most columns of a narrow table, such as one of points or of file names. A single row says
/// little there, so more rows are sampled.
const MAX_NARROW_COLUMNS: usize = 16;
/// The most columns of a table of file names.
const MAX_FILE_LIST_COLUMNS: usize = 64;
/// A sample has this many lines, and more while it is within `SAMPLE_BYTES`.
const SAMPLE_LINES: usize = 5;
const SAMPLE_BYTES: usize = 8 << 10;
/// The most lines above the rows that are considered for the header.
const MAX_HEADER_CANDIDATES: usize = 32;

/// Why a line is not a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SkipReason {
    Title,
    Blank,
    Comment,
    Header,
}

#[derive(Debug)]
pub(super) struct Dialect {
    pub(super) separator: u8,
    pub(super) columns: Columns,
    /// The number of lines above the first row.
    pub(super) preamble_line_count: usize,
    /// The first well-formed row.
    pub(super) sample_row: String,
    /// Whether the rows hold numbers or picture file names, and not only words.
    pub(super) has_values: bool,
    pub(super) notes: Vec<String>,
    header: Option<String>,
}

/// A line that is not blank.
struct Line<'a> {
    number: usize,
    text: &'a str,
    cells: Vec<Cow<'a, str>>,
    /// The number of cells that are numbers, lists of numbers or picture file names.
    value_count: usize,
}

impl<'a> Line<'a> {
    fn new(number: usize, text: &'a str, separator: u8) -> Self {
        // NumPy's `savetxt` starts its header with `# `.
        let cells = Cells::new(text.trim_start_matches('#'), separator).collect_trimmed();
        let is_value = |cell: &str| {
            parse_number(cell).is_some() || get_list_length(cell).is_some() || is_picture_name(cell)
        };
        Self {
            number,
            text,
            value_count: cells.iter().filter(|cell| is_value(cell)).count(),
            cells,
        }
    }

    fn has_known_name(&self) -> bool {
        self.cells.iter().any(|cell| is_known_column_name(cell))
    }

    /// Whether the line could be column names, and is not a row of `NA` or the like.
    fn has_names(&self, is_narrow: bool) -> bool {
        let distinct_count = HashSet::<_>::from_iter(&self.cells).len();
        match is_narrow {
            true => distinct_count == self.cells.len() && self.value_count == 0,
            false => {
                distinct_count * 2 > self.cells.len()
                    || (distinct_count > 1 && self.value_count == 0)
            }
        }
    }

    /// Whether one of `rows` has one of this line's cells in the same column, such as a label.
    fn shares_cell_with(&self, rows: &[Line]) -> bool {
        rows.iter()
            .any(|row| row.cells.iter().zip(&self.cells).any(|(a, b)| a == b && !a.is_empty()))
    }
}

impl Dialect {
    /// Returns `None` if `text` has no rows.
    pub(super) fn detect(text: &str) -> Option<Self> {
        let (separator, separator_name, sample) = detect_separator(text);
        let richest = sample.iter().max_by_key(|line| line.value_count)?;
        let typical_width = match richest.value_count {
            0 => find_mode(sample.iter().map(|line| line.cells.len()))?,
            _ => richest.cells.len(),
        };
        let typical_lines = sample.iter().filter(|line| line.cells.len() == typical_width);
        let mut value_counts = Vec::from_iter(typical_lines.map(|line| line.value_count));
        value_counts.sort_unstable();
        let typical_value_count = value_counts[value_counts.len() / 2];
        let is_narrow = typical_width <= MAX_NARROW_COLUMNS;

        // Even a truncated row must not pass for a title.
        let is_row = |line: &Line| match typical_value_count {
            _ if has_comment_prefix(line.text) || is_arff_attribute(line.text) => false,
            0 => line.cells.len() == typical_width && !line.has_known_name(),
            _ => {
                line.value_count > typical_value_count.min(8) / 2
                    && (line.value_count * 2 > line.cells.len()
                        || line.cells.len() >= typical_width)
            }
        };
        let lines =
            (1..).zip(split_lines(text)).map(|(number, text)| Line::new(number, text, separator));
        let mut lines = lines.filter(|line| !line.cells.is_empty()).peekable();
        let preamble = Vec::from_iter(std::iter::from_fn(|| lines.next_if(|line| !is_row(line))));
        let sample_size = if is_narrow { 10_000 } else { SAMPLE_LINES };
        let mut rows = Vec::from_iter(lines.filter(is_row).take(sample_size));
        let numeric_header = is_numeric_header(&rows, is_narrow).then(|| rows.remove(0));
        let width = find_mode(rows.iter().map(|row| row.cells.len()))?;
        let sample_row = rows.iter().find(|row| row.cells.len() == width)?.text;

        // A line as wide as the table is its header, or else an invalid row.
        let max_width =
            if is_narrow { Cells::new(sample_row, separator).count() } else { usize::MAX };
        let is_wide =
            |line: &Line| ((width * 3).div_ceil(4)..=max_width).contains(&line.cells.len());
        let is_like_row = |line: &Line| is_narrow && line.shares_cell_with(&rows);
        let header = numeric_header.as_ref().or_else(|| {
            let candidates =
                preamble.iter().filter(|line| is_wide(line) && line.has_names(is_narrow));
            (candidates.rev().take(MAX_HEADER_CANDIDATES))
                .filter(|line| typical_value_count > 0 || !is_like_row(line))
                .max_by_key(|line| {
                    (is_narrow && line.has_known_name(), !is_like_row(line), line.number)
                })
        });
        let mut dialect = Self {
            separator,
            columns: header.map_or_else(
                || build_unnamed_columns(&rows, width),
                |header| build_named_columns(header, &rows, width, separator),
            ),
            preamble_line_count: 0,
            sample_row: sample_row.to_owned(),
            has_values: typical_value_count > 0,
            notes: Vec::new(),
            header: header.map(|line| line.text.to_owned()),
        };
        dialect.preamble_line_count = match header {
            // A second header line, as of units, has no value in it.
            Some(header) => (preamble.iter().filter(|line| line.number > header.number))
                .take_while(|line| line.value_count == 0 && !is_narrow)
                .fold(header.number, |_, line| line.number),
            None => {
                let is_invalid_row = |line: &&Line| {
                    (is_wide(line)
                        || (is_narrow && line.value_count > 0 && line.cells.len() >= width))
                        && dialect.get_skip_reason(line.text).is_none()
                };
                preamble.iter().find(is_invalid_row).unwrap_or(&rows[0]).number - 1
            }
        };

        let titles = (preamble.iter().map(|line| line.number))
            .filter(|&number| number <= dialect.preamble_line_count)
            .filter(|&number| header.is_none_or(|header| header.number != number));
        dialect.notes = format_skipped_lines(titles.map(|number| (SkipReason::Title, number)));
        if separator != b',' {
            dialect.notes.push(format!("the cells are separated by {separator_name}"));
        }
        if let Some(line) = &numeric_header {
            dialect.notes.push(format!("took the numbers on line {} for the header", line.number));
        } else if header.is_none() {
            dialect.notes.push("there is no header".to_owned());
        }
        Some(dialect)
    }

    /// Why `line`, which is below the preamble, is not a row.
    pub(super) fn get_skip_reason(&self, line: &str) -> Option<SkipReason> {
        let cells = Cells::new(line, self.separator);
        if cells.is_blank() {
            Some(SkipReason::Blank)
        } else if self.header.as_deref() == Some(line.trim_start_matches('\u{feff}')) {
            Some(SkipReason::Header)
        } else if has_comment_prefix(line) {
            // A line with a cell for each column may start with the label `#`, or with `#DIV/0!`.
            let cells = cells.collect_trimmed();
            let text = cells[0].trim_start_matches('#');
            let is_comment = match self.columns.count {
                count @ ..=MAX_NARROW_COLUMNS => {
                    cells.len() != count || text.starts_with(' ') || parse_number(text).is_some()
                }
                count => cells.len() * 2 <= count,
            };
            is_comment.then_some(SkipReason::Comment)
        } else {
            None
        }
    }

    /// Whether the rows may name picture files, rather than hold pixels.
    pub(super) fn may_list_files(&self) -> bool {
        let cells = Vec::from_iter(Cells::new(&self.sample_row, self.separator));
        let number_count = cells.iter().filter_map(|cell| parse_number(cell)).count();
        cells.len() <= MAX_FILE_LIST_COLUMNS
            && self.find_pixel_list().is_none()
            && (number_count <= MAX_NARROW_COLUMNS
                || cells.iter().any(|cell| is_picture_name(cell)))
    }

    /// The index of the column with a whole image in each cell, and that cell of the sample row.
    pub(super) fn find_pixel_list(&self) -> Option<(usize, Cow<'_, str>)> {
        let mut cells = Cells::new(&self.sample_row, self.separator).enumerate();
        cells.find(|(_, cell)| get_list_length(cell).is_some())
    }
}

/// A note for each reason among the `skipped` line numbers.
pub(super) fn format_skipped_lines(
    skipped: impl IntoIterator<Item = (SkipReason, usize)>,
) -> Vec<String> {
    let mut line_numbers = BTreeMap::<_, Vec<_>>::new();
    skipped
        .into_iter()
        .for_each(|(reason, number)| line_numbers.entry(reason).or_default().push(number));
    let format_note = |(reason, numbers): (SkipReason, Vec<usize>)| {
        let noun = match reason {
            SkipReason::Title => "title",
            SkipReason::Blank => "blank row",
            SkipReason::Comment => "comment",
            SkipReason::Header => "repeated header",
        };
        match numbers[..] {
            [number] => format!("skipped a {noun} on line {number}"),
            _ => format!("skipped {noun}s on lines {}", format_short_list(&numbers)),
        }
    };
    line_numbers.into_iter().map(format_note).collect()
}

/// The most frequent item; the largest, if there are several.
pub(super) fn find_mode<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::<T, usize>::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}

/// ARFF declares its classes in a line such as `@attribute class {0,1,2}`.
fn is_arff_attribute(line: &str) -> bool {
    line.get(..10).is_some_and(|keyword| keyword.eq_ignore_ascii_case("@attribute"))
}

fn is_picture_name(cell: &str) -> bool {
    image::ImageFormat::from_path(cell).is_ok()
}

fn has_comment_prefix(line: &str) -> bool {
    line.trim_start_matches([' ', '"']).starts_with('#') || line.starts_with("```")
}

/// The separator that yields the most values in the longest lines, its name, and those lines.
fn detect_separator(text: &str) -> (u8, &'static str, Vec<Line<'_>>) {
    let mut lines = Vec::from_iter(split_lines(text).filter(|line| !line.trim().is_empty()));
    lines.sort_by_key(|line| Reverse(line.len()));
    let mut byte_count = 0;
    let within_budget = lines.iter().take_while(|line| {
        byte_count += line.len();
        byte_count <= SAMPLE_BYTES
    });
    lines.truncate(within_budget.count().max(SAMPLE_LINES));

    let (mut best, mut best_score, mut best_is_frequent) = (None, 0, false);
    for (separator, name) in SEPARATORS {
        let line_count = lines.iter().filter(|line| line.as_bytes().contains(&separator)).count();
        if line_count == 0 && best.is_some() {
            continue;
        }
        let sample = Vec::from_iter(lines.iter().map(|line| Line::new(0, line, separator)));
        let compute_score = |line: &Line| {
            let lengths = line.cells.iter().filter_map(|cell| get_list_length(cell));
            // A whole line of numbers is no list in a cell.
            match lengths.max() {
                Some(_) if line.cells.len() == 1 => 0,
                length => line.value_count + length.unwrap_or(0),
            }
        };
        let score: usize = sample.iter().map(compute_score).sum();
        let is_frequent = line_count * 4 > lines.len() * 3 && separator != b':';
        // Spaces and colons need a clear lead, as they also occur within cells.
        let is_better = match separator {
            WHITESPACE | b':' => score * 2 > best_score * 3,
            _ => score > best_score,
        };
        if best.is_none() || is_better || (score >= best_score && is_frequent && !best_is_frequent)
        {
            (best, best_score, best_is_frequent) =
                (Some((separator, name, sample)), score, is_frequent);
        }
    }
    best.expect("the first separator is always scored")
}

/// Whether the first of `rows` is the `0,1,2…` that pandas names columns with, or the `0,0.1,0.2…`
/// that it makes of a row that it was wrongly given as the header.
fn is_numeric_header(rows: &[Line], is_narrow: bool) -> bool {
    let Some((first, others)) = rows.split_first() else { return false };
    if is_narrow {
        // `0,1,2` is also a point, if its label is one of the two classes.
        let names = first.cells.iter().filter(|cell| !cell.is_empty());
        let labels = HashSet::<_>::from_iter(others.iter().map(|row| row.cells.last()));
        return names.zip(0..).all(|(name, index): (_, usize)| *name == index.to_string())
            && labels.len() >= 2
            && !labels.contains(&first.cells.last());
    }
    let is_sequence = |line: &Line| {
        let values = Vec::from_iter(line.cells.iter().map(|cell| parse_number(cell)));
        let steps =
            values.windows(2).filter(|pair| pair[0].is_some_and(|n| Some(n + 1.0) == pair[1]));
        steps.count() >= values.len().saturating_sub(4).max(3)
    };
    let names = HashSet::<_>::from_iter(first.cells.iter().map(|cell| &**cell));
    (is_sequence(first) && !others.first().is_some_and(is_sequence))
        || (names.len() == first.cells.len()
            && ["0", "0.1", "0.2", "0.10"].iter().all(|n| names.contains(n)))
}

fn build_named_columns(header: &Line, rows: &[Line], width: usize, separator: u8) -> Columns {
    let cells = Cells::new(header.text.trim_start_matches('#'), separator);
    let mut names = Vec::from_iter(cells.take(width.max(header.cells.len())).map(Cow::into_owned));
    // R's `write.table` gives the column of row names no cell in the header.
    let row_names = HashSet::<_>::from_iter(rows.iter().map(|row| &row.cells[0]));
    if names.len() + 1 == width && row_names.len() == rows.len() {
        names.insert(0, String::new());
    }
    Columns::named(names)
}

fn build_unnamed_columns(rows: &[Line], width: usize) -> Columns {
    let count_empty = |row: &Line| row.cells.iter().take_while(|cell| cell.is_empty()).count();
    Columns {
        leading_empty_count: rows.iter().map(count_empty).min().unwrap_or(0),
        ..Columns::unnamed(width)
    }
}
