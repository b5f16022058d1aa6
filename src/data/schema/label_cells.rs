//! Converts the cells of a label column to labels.

use std::collections::HashMap;

use super::error::TableError;
use super::number::parse_number;
use crate::data::error::{DataErrorKind, Location};
use crate::data::limits;
use crate::labels::{Label, Labels};

/// What pandas, R, databases and people write for a missing number.
const MISSING_VALUES: [&str; 11] =
    ["inf", "-inf", "na", "n/a", "<na>", "nan", "null", "none", "?", "-", "\\n"];

/// A label column as it is read. A cell's meaning depends on the others: `7.0` is 7 among numbers,
/// and `None` is a missing value among numbers but a class among words.
#[derive(Debug, Default)]
pub(crate) struct LabelCells {
    /// Each row's index into `distinct`.
    keys: Vec<usize>,
    /// The stored bytes and the text of each distinct cell.
    distinct: Vec<(Vec<u8>, String)>,
    key_by_bytes: HashMap<Vec<u8>, usize>,
    /// The last key for each checksum of a cell's bytes, which nearly always saves the hashing.
    key_cache: [usize; 32],
}

impl LabelCells {
    pub(crate) fn push(&mut self, cell: &str) {
        self.push_as(cell.as_bytes(), || cell.to_owned());
    }

    /// Adds a cell that is stored as `bytes`. `to_text` is called once for each distinct cell.
    #[inline]
    pub(crate) fn push_as(&mut self, bytes: &[u8], to_text: impl FnOnce() -> String) {
        let checksum: usize = bytes.iter().map(|&byte| usize::from(byte)).sum();
        let key = &mut self.key_cache[checksum % 32];
        if self.distinct.get(*key).is_none_or(|(other, _)| other != bytes) {
            *key = *self.key_by_bytes.entry(bytes.to_vec()).or_insert_with(|| {
                self.distinct.push((bytes.to_vec(), to_text()));
                self.distinct.len() - 1
            });
        }
        self.keys.push(*key);
    }

    /// The labels, or `None` if every cell is missing. `locate_row` gives the location of a cell.
    pub(crate) fn finish(
        self,
        locate_row: impl Fn(usize) -> Location,
    ) -> Result<Option<Labels>, DataErrorKind> {
        let cells = Vec::from_iter(self.distinct.iter().map(|(_, cell)| cell.trim()));
        if matches!(cells[..], [cell] if is_missing(cell)) {
            return Ok(None);
        }
        let locate_key = |key| locate_row(self.keys.iter().position(|&k| k == key).unwrap_or(0));
        let is_word = |&key: &usize| parse_number(cells[key]).is_none() && !is_missing(cells[key]);
        let words = Vec::from_iter((0..cells.len()).filter(is_word));
        if let [word] = words[..]
            && self.keys.len() >= 10
            && self.keys.iter().filter(|&&key| key == word).count() == 1
        {
            return Err(
                TableError::NonNumericLabel(cells[word].to_owned()).with_location(locate_key(word))
            );
        }
        let is_numeric = words.is_empty() && cells.iter().any(|cell| parse_number(cell).is_some());

        // `+1` and `1` are one class, spelled as it comes first. `0` and `00` are two.
        let mut spellings = HashMap::new();
        let mut labels = Vec::with_capacity(cells.len());
        for (key, cell) in cells.iter().enumerate() {
            let label = parse_label(cell, is_numeric)
                .map_err(|error| error.with_location(locate_key(key)))?;
            labels.push(match is_numeric {
                true => {
                    let unsigned = label.as_str().trim_prefix('+').to_owned();
                    spellings.entry(unsigned).or_insert(label).clone()
                }
                false => label,
            });
        }
        Ok(Some(Labels::from_positions(self.keys, &labels)))
    }
}

/// Whether `cell` marks a missing number. Spreadsheet errors start with `#`.
fn is_missing(cell: &str) -> bool {
    cell.is_empty()
        || (cell.len() > 1 && cell.starts_with('#'))
        || MISSING_VALUES.iter().any(|value| value.eq_ignore_ascii_case(cell))
}

fn parse_label(cell: &str, is_numeric: bool) -> Result<Label, DataErrorKind> {
    limits::LABEL_BYTES.check(cell.len())?;
    if cell.contains(char::REPLACEMENT_CHARACTER) {
        return Err(TableError::LabelEncoding(cell.to_owned()).into());
    }
    let is_integer = cell.trim_prefix(['-', '+']).bytes().all(|byte| byte.is_ascii_digit());
    match parse_number(cell) {
        _ if !is_numeric && !cell.is_empty() => {
            let integer = cell.strip_suffix(".0").filter(|digits| digits.parse::<i64>().is_ok());
            Ok(integer.unwrap_or(cell).into())
        }
        Some(_) if is_integer => Ok(cell.into()),
        Some(value) if value.fract() == 0.0 && value.abs() < 2e15 => Ok((value as i64).into()),
        _ => Err(TableError::InvalidLabel(cell.to_owned()).into()),
    }
}
