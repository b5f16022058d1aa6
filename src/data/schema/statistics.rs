//! Tests on the values of columns, for a table whose header does not give their roles.

use std::collections::{HashMap, HashSet};

/// Whether `values` count up by 1, from any start.
pub(super) fn is_sequence(values: &[f64]) -> bool {
    values.len() > 2 && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Whether `values` are a sequence that is too long to be labels.
pub(super) fn is_row_index(values: &[f64]) -> bool {
    values.len() > 10 && is_sequence(values)
}

/// Whether no number occurs twice in `values`.
pub(super) fn are_distinct(values: &[f64]) -> bool {
    let mut seen = HashSet::new();
    values.iter().all(|value| value.is_nan() || seen.insert(value.to_bits()))
}

/// For each row, the index of the column with its 1, if every row is a single 1 among zeros.
pub(super) fn decode_one_hot(columns: &[Vec<f64>]) -> Option<Vec<usize>> {
    let find_class = |row: usize| {
        let mut nonzero = (0..columns.len()).filter(|&class| columns[class][row] != 0.0);
        nonzero.next().filter(|&class| columns[class][row] == 1.0 && nonzero.next().is_none())
    };
    (0..columns.first()?.len()).map(find_class).collect()
}

/// Statistics of the first or the last column, one of which is the label.
pub(super) struct EdgeColumn {
    has_fractions: bool,
    is_out_of_pixel_range: bool,
    /// The fraction of rows in which it differs from the adjacent column, which is a pixel.
    mismatch_rate: f64,
    distinct_count: usize,
    /// The number of values that occur once, as noisy pixels do and classes seldom do.
    singleton_count: usize,
}

impl EdgeColumn {
    pub(super) fn new(values: &[f64], adjacent: &[f64]) -> Self {
        let mut counts = HashMap::<u64, usize>::new();
        values.iter().for_each(|value| *counts.entry(value.to_bits()).or_default() += 1);
        let to_rate = |count: usize| count as f64 / values.len() as f64;
        let out_of_range = values.iter().filter(|value| !(-1.0..=255.0).contains(*value));
        Self {
            has_fractions: values.iter().any(|value| value.fract().abs() > 0.0),
            // One invalid cell does not make a pixel column the label.
            is_out_of_pixel_range: to_rate(out_of_range.count()) > 0.25,
            mismatch_rate: to_rate(values.iter().zip(adjacent).filter(|(a, b)| a != b).count()),
            distinct_count: counts.len(),
            singleton_count: counts.values().filter(|&&count| count == 1).count(),
        }
    }

    /// Whether this column is the label rather than `other`; `None` if no test decides.
    pub(super) fn is_label_rather_than(&self, other: &Self) -> Option<bool> {
        // Strongest first. Each returns whether `a` is the label rather than `b`.
        let tests: [fn(&Self, &Self) -> bool; 6] = [
            |a, b| a.is_out_of_pixel_range && !b.is_out_of_pixel_range,
            |a, b| !a.has_fractions && b.has_fractions,
            |a, b| {
                (a.distinct_count > 1 && a.mismatch_rate > 0.02)
                    && (b.distinct_count == 1 && b.mismatch_rate == 0.0)
            },
            |a, b| a.mismatch_rate > 0.25 && a.mismatch_rate > 3.0 * b.mismatch_rate,
            |a, b| {
                (a.distinct_count > 1 && a.mismatch_rate > 0.5)
                    && b.distinct_count > (3 * a.distinct_count).max(64)
            },
            |a, b| {
                (a.distinct_count > 1 && a.singleton_count == 0)
                    && a.mismatch_rate > b.mismatch_rate / 3.0
                    && b.singleton_count * 4 >= b.distinct_count
            },
        ];
        let decisive = tests.iter().find(|test| test(self, other) || test(other, self))?;
        Some(decisive(self, other))
    }
}
