//! The column names of a table, and what they imply.

use std::collections::HashSet;

use super::error::TableError;
use crate::data::error::DataErrorKind;
use crate::util::text::{format_short_list, truncate_text};

/// Names of a label column, in lower case and without punctuation.
const LABEL_NAMES: &str = "label labels class classes target targets y digit category character \
    letter emotion classlabel classid ytrain ytest etiqueta klasse classe";
/// Names of a column that numbers, names or annotates the rows, also without digits.
const METADATA_NAMES: &str = "unnamed index indexlevel idx id imageid row rowid rownames file \
    filename path split usage source note notes comment comments remark remarks date";
/// Names of a column of pictures or of their file names.
const IMAGE_NAMES: &str = "image img imagename imagepath filepath fname name picture photo";

/// Reads whole columns by index, with NaN for a cell that is not a number.
pub(crate) type ColumnReader<'a> = dyn Fn(&[usize]) -> Result<Vec<Vec<f64>>, DataErrorKind> + 'a;

/// The columns of a table.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    pub(crate) count: usize,
    /// Empty if the table has no header.
    pub(crate) names: Vec<String>,
    /// The number of empty columns at the left of a table without a header.
    pub(crate) leading_empty_count: usize,
}

impl Columns {
    pub(crate) fn unnamed(count: usize) -> Self {
        Self { count, ..Self::default() }
    }

    pub(crate) fn named(names: Vec<String>) -> Self {
        Self { count: names.len(), names, leading_empty_count: 0 }
    }

    /// The column's name in backticks, or else its number from 1.
    pub(crate) fn format_name(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("`{}`", truncate_text(name, 40)),
            None => (column + 1).to_string(),
        }
    }

    pub(crate) fn format_names(&self, columns: &[usize]) -> String {
        format_short_list(&Vec::from_iter(columns.iter().map(|&column| self.format_name(column))))
    }

    /// The column that `selector`, the value of the config key `key`, stands for.
    pub(super) fn find_column(
        &self,
        key: &'static str,
        selector: &str,
    ) -> Result<Option<usize>, TableError> {
        let lowercase = selector.trim().to_lowercase();
        let by_name = (self.names.iter().position(|name| name == selector))
            .or_else(|| self.names.iter().position(|name| name.to_lowercase() == lowercase));
        match (by_name, lowercase.as_str(), lowercase.parse::<usize>()) {
            (Some(column), ..) => Ok(Some(column)),
            (_, "none", _) => Ok(None),
            (_, "first", _) => Ok((0..self.count).find(|&column| !self.is_metadata(column))),
            (_, "last", _) => Ok((0..self.count).rfind(|&column| !self.is_metadata(column))),
            (.., Ok(number)) if (1..=self.count).contains(&number) => Ok(Some(number - 1)),
            _ => {
                let nearest = (0..self.names.len())
                    .min_by_key(|&column| strsim::levenshtein(&self.names[column], selector));
                let choices =
                    format!("give first, last, none or a number from 1 to {}", self.count);
                let hint = match nearest {
                    Some(column) => {
                        format!("the nearest is {}, or {choices}", self.format_name(column))
                    }
                    None => format!("the table has no header, so {choices}"),
                };
                Err(TableError::UnknownColumn { key, name: selector.to_owned(), hint })
            }
        }
    }

    pub(super) fn has_label_name(&self, column: usize) -> bool {
        self.names.get(column).is_some_and(|name| is_label_name(name))
    }

    /// Whether the column is empty, or its name says that it numbers or annotates the rows.
    pub(super) fn is_metadata(&self, column: usize) -> bool {
        // A nearby column tells `row` from the pixels `row1` to `row784`.
        let nearby = if column < self.count / 2 { column + 3 } else { column.saturating_sub(3) };
        let is_pixel = |name: &str| {
            name.contains(|c: char| c.is_ascii_digit())
                && self.count >= 8
                && get_letters(&self.names[nearby]) == get_letters(name)
        };
        column < self.leading_empty_count
            || self.names.get(column).is_some_and(|name| {
                !name.contains(char::is_alphanumeric)
                    || (is_listed(METADATA_NAMES, name) && !is_pixel(name))
            })
    }

    /// Splits `columns` into the numbered series that most of them belong to, such as `pixel0`,
    /// `pixel1`…, and the rest. Without such a series, all are in the first part.
    pub(super) fn partition_series(&self, columns: Vec<usize>) -> (Vec<usize>, Vec<usize>) {
        let get_stem = |column: &usize| {
            let name = self.names.get(*column)?;
            name.contains(|c: char| c.is_ascii_digit()).then(|| get_letters(name))
        };
        let stem =
            [2, 3].iter().find_map(|divisor| get_stem(columns.get(columns.len() / divisor)?));
        let (series, others): (Vec<_>, Vec<_>) =
            columns.iter().partition(|column| stem.is_some() && get_stem(column) == stem);
        if series.len() > 3 * others.len() { (series, others) } else { (columns, Vec::new()) }
    }

    /// Sorts `columns` by the numbers in their names, and returns whether any moved.
    pub(super) fn sort_by_number(&self, columns: &mut [usize]) -> bool {
        if self.names.is_empty() {
            return false;
        }
        let parse_numbers = |column: &usize| {
            let digit_runs = self.names[*column].split(|c: char| !c.is_ascii_digit());
            Vec::from_iter(digit_runs.filter_map(|digits| digits.parse::<u64>().ok()))
        };
        let keys = Vec::from_iter(columns.iter().map(parse_numbers));
        let get_stem = |column: usize| get_letters(&self.names[column]);
        let should_sort = !keys.is_sorted()
            // With two numbers, `x1y0` may rightly come before `x0y1`.
            && !keys.is_sorted_by(|a, b| a.iter().rev().le(b.iter().rev()))
            && keys.iter().all(|key| key.len() == keys[0].len())
            && HashSet::<_>::from_iter(&keys).len() == keys.len()
            && columns.windows(2).all(|pair| get_stem(pair[0]) == get_stem(pair[1]));
        if should_sort {
            columns.sort_by_cached_key(parse_numbers);
        }
        should_sort
    }
}

/// Whether `name` is a usual name of a label column.
pub(crate) fn is_label_name(name: &str) -> bool {
    !name.ends_with(|c: char| c.is_ascii_digit()) && is_listed(LABEL_NAMES, name)
}

/// Whether `name` is a usual name of a label, index or image column.
pub(crate) fn is_known_column_name(name: &str) -> bool {
    !name.contains(|c: char| c.is_ascii_digit())
        && [LABEL_NAMES, METADATA_NAMES, IMAGE_NAMES].iter().any(|names| is_listed(names, name))
}

fn is_listed(names: &str, name: &str) -> bool {
    let letters = get_letters(name);
    names.contains(&letters) && names.split(' ').any(|listed| listed == letters)
}

fn get_letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}
