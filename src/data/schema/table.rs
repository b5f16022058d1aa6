//! The input and output of every table reader.

use polars_buffer::Buffer;

use crate::labels::Labels;
use crate::util::size::Size;

/// The settings that affect how columns are interpreted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableOptions<'a> {
    /// A column's name, its number from 1, `first`, `last` or `none`.
    pub(crate) label_column: Option<&'a str>,
    /// A column's name, its number from 1, `first` or `last`.
    pub(crate) group_column: Option<&'a str>,
    /// Whether a table without `group_column` is an error. A test part needs no groups.
    pub(crate) require_groups: bool,
    /// The image size of a flat row with that many pixels.
    pub(crate) window: Size,
}

/// A table with an image in each row.
pub(crate) struct Table {
    pub(crate) content: TableContent,
    /// Whether each row is the three channels of a square image, with a size of `count`×1.
    pub(crate) is_flat_color: bool,
    /// The labels, or the reason that there are none.
    pub(crate) labels: Result<Labels, String>,
    /// The class names that the file declares, indexed by integer label.
    pub(crate) class_names: Vec<String>,
    pub(crate) groups: Option<Vec<String>>,
    pub(crate) notes: Vec<String>,
}

pub(crate) enum TableContent {
    /// Row-major images of one size.
    Pixels { bytes: Vec<u8>, size: Size },
    /// An encoded picture for each row, and the column's name for error messages.
    Pictures { cells: Vec<Buffer<u8>>, column: String },
}
