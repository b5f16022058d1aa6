//! Errors in a table of points, and the limits that they state.

use crate::labels::Label;
use crate::util::text::{format_short_list, thousands, truncate_text};

pub(crate) const MAX_POINTS: usize = 10_000;
pub(crate) const MAX_POINT_FILE_MIB: u64 = 4;

/// Why points could not be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum PointsError {
    #[error("no such built-in points; there are builtin:book, builtin:book4 and builtin:xor")]
    UnknownBuiltin,
    #[error(
        "it has more than {} points or {MAX_POINT_FILE_MIB} MiB, which is the most that a demo takes",
        thousands(MAX_POINTS)
    )]
    TooLarge,
    #[error("there are no points; each row of a text file is x1,x2,label")]
    NoPoints,
    #[error("line {line}: {found} values where {expected} are expected")]
    RowLength { line: usize, found: usize, expected: usize },
    #[error("line {line}: found {found} values, and a point has three: x1,x2,label")]
    Columns { line: usize, found: usize },
    #[error(
        "line {line}: found `{}`; a coordinate is a number from -1e9 to 1e9",
        truncate_text(cell, 40)
    )]
    Coordinate { line: usize, cell: String },
    #[error(
        "line {line}: `{cell}` could be a fraction or thousands; write all decimals with a point, and no separators between thousands"
    )]
    Ambiguous { line: usize, cell: String },
    #[error("a demo needs two labels, and the points have {}; the label is the last column, unless a header names another `label`", if found.is_empty() { "none".to_owned() } else { format_short_list(found) })]
    Classes { found: Vec<Label> },
}
