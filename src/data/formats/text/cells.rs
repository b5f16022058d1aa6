//! Splits a line into cells.

use std::borrow::Cow;

use crate::data::schema::{parse_column_value, parse_number};

/// As a separator, a space stands for any run of spaces and tabs.
pub(super) const WHITESPACE: u8 = b' ';

/// The fewest numbers in a cell that holds a whole image.
const MIN_LIST_LENGTH: usize = 16;

/// The cells of a line, without their quotes or padding.
#[derive(Clone, Debug)]
pub(super) struct Cells<'a> {
    /// `None` after the last cell.
    pub(super) rest: Option<&'a str>,
    pub(super) separator: u8,
}

/// The items of a cell such as `0 12 255` or `[0, 12, 255]`.
pub(super) fn split_number_list(cell: &str) -> Cells<'_> {
    let items = cell.trim_start_matches(['[', '(', '{']).trim_end_matches([']', ')', '}']);
    Cells::new(items, if items.contains(',') { b',' } else { WHITESPACE })
}

/// The number of items in `cell`, if it is a list of numbers that is long enough to be an image.
pub(crate) fn get_list_length(cell: &str) -> Option<usize> {
    let items = (cell.len() > MIN_LIST_LENGTH).then(|| split_number_list(cell))?;
    let numbers = items.clone().take(MIN_LIST_LENGTH).filter_map(|item| parse_number(&item));
    // One invalid item is reported later, with its location.
    (numbers.count() >= MIN_LIST_LENGTH - 1).then(|| items.collect_trimmed().len())
}

/// The items of a list in `cell`, with NaN for one that is not a number.
pub(crate) fn parse_number_list(cell: &str) -> impl Iterator<Item = f32> {
    split_number_list(cell).map(|item| parse_column_value(&item) as f32)
}

impl<'a> Cells<'a> {
    pub(super) fn new(line: &'a str, separator: u8) -> Self {
        Self { rest: Some(line), separator }
    }

    /// Whether only separators, spaces and empty quotes remain.
    pub(super) fn is_blank(&self) -> bool {
        self.clone().all(|cell| cell.is_empty())
    }

    /// The cells, without the empty ones at the end.
    pub(super) fn collect_trimmed(self) -> Vec<Cow<'a, str>> {
        let mut cells = Vec::from_iter(self);
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        cells
    }

    /// The cell `index` positions before the last one that is not empty.
    pub(super) fn get_from_end(self, index: usize) -> Option<Cow<'a, str>> {
        let is_separator = |c| u8::try_from(c).is_ok_and(|byte| self.is_separator(byte));
        let mut fields = (self.rest?.rsplit(is_separator).map(trim_cell))
            .skip_while(|field| field.is_empty())
            .filter(|field| !field.is_empty() || self.separator != WHITESPACE)
            .take(index + 1);
        // A separator within quotes can be recognised only from the start of the line.
        let is_whole_cell = |field: &str| {
            !field.contains(['"', '\''])
                || self.split_quoted(field).is_some_and(|(cell, _)| !cell.is_empty())
        };
        match fields.clone().all(is_whole_cell) {
            true => Self::new(fields.nth(index)?, self.separator).next(),
            false => self.clone().collect_trimmed().into_iter().nth_back(index),
        }
    }

    fn is_separator(&self, byte: u8) -> bool {
        byte == self.separator || (self.separator == WHITESPACE && byte == b'\t')
    }

    /// The quoted cell that `text` starts with, and the text after its separator. Quotes that do
    /// not enclose a whole cell are ordinary characters.
    #[inline]
    fn split_quoted(&self, text: &'a str) -> Option<(Cow<'a, str>, Option<&'a str>)> {
        let bytes = text.as_bytes();
        let quote = *bytes.first().filter(|byte| matches!(byte, b'"' | b'\''))?;
        let (mut end, mut has_escapes) = (1, false);
        loop {
            end += bytes[end..].iter().position(|&byte| byte == quote)?;
            if bytes.get(end + 1) != Some(&quote) {
                break;
            }
            (end, has_escapes) = (end + 2, true);
        }
        let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t') && !self.is_separator(**byte);
        let next = end + 1 + bytes[end + 1..].iter().take_while(is_padding).count();
        if bytes.get(next).is_some_and(|&byte| !self.is_separator(byte)) {
            return None;
        }
        let (cell, quote) = (trim_cell(&text[1..end]), &text[..1]);
        let cell =
            if has_escapes { cell.replace(&quote.repeat(2), quote).into() } else { cell.into() };
        Some((cell, text.get(next + 1..)))
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cow<'a, str>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let text = self.rest.take()?;
        let is_padding = |byte: &u8| *byte == b' ' || (*byte == b'\t' && self.separator != b'\t');
        let text = &text[text.bytes().take_while(is_padding).count()..];
        if text.is_empty() && self.separator == WHITESPACE {
            return None;
        }
        if let Some((cell, rest)) = self.split_quoted(text) {
            self.rest = rest;
            return Some(cell);
        }
        let end = text.bytes().position(|byte| self.is_separator(byte));
        self.rest = end.map(|end| &text[end + 1..]);
        Some(trim_cell(&text[..end.unwrap_or(text.len())]).into())
    }
}

#[inline]
fn trim_cell(cell: &str) -> &str {
    // Concatenated files have byte order marks within them, and DOS ends a file with Ctrl-Z.
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\x1a');
    let is_graphic = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    let bytes = cell.as_bytes();
    if is_graphic(bytes.first()) && is_graphic(bytes.last()) {
        cell
    } else {
        cell.trim_matches(is_padding)
    }
}
