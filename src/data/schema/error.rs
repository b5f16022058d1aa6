//! Errors in the structure or the cells of a table.

use crate::data::error::{DataErrorKind, Location};
use crate::util::size::Size;
use crate::util::text::truncate_text;

#[derive(Debug, thiserror::Error)]
pub(crate) enum TableError {
    #[error(
        "there are no rows of numbers; a table has a label and the pixels of one image in each row"
    )]
    NoNumericRows,
    #[error(
        "it has no pixel columns; a table holds pixels or encoded pictures, or is a text file that \
         names existing picture files"
    )]
    NoPixelColumns,
    #[error("{actual} value{} where {expected} are expected", if *actual == 1 { "" } else { "s" })]
    RowLength { actual: usize, expected: usize },
    #[error(
        "{count} pixels make neither a square nor the {window} window; \
         set `hog.window` to the image size, as WxH"
    )]
    ImageSize { count: usize, window: Size },
    #[error(
        "the table seems to be transposed: its {row_count} rows fit the pixels of a {size} image; \
         save it with one image in each row, or else set `hog.window` to the size that its \
         {column_count} columns make"
    )]
    Transposed { row_count: usize, column_count: usize, size: Size },

    #[error("{}; a pixel is a number from 0 to 255, or from 0 to 1", format_cell(.0))]
    InvalidPixel(String),
    #[error(
        "a pixel is above 1, but the pixels of {other_row} lie between {minimum} and 1; \
         all rows need the same range"
    )]
    MixedRanges { other_row: String, minimum: i8 },
    #[error(
        "the pixels are fractions that reach only about {maximum}; scale them to 0–1 or to 0–255"
    )]
    UnknownRange { maximum: u8 },
    #[error("the pixel list is missing, empty, or differs in length from the first row's")]
    ListLength,
    #[error(
        "an image of shape {0:?} is not (pixels), (height, width), or that with 1 or 3 channels"
    )]
    TensorShape(Vec<usize>),
    #[error("the cell holds no encoded picture; a path alone is not followed")]
    MissingPicture,
    #[error("the columns {0} all hold images; save the table with only one of them")]
    SeveralImageColumns(String),
    #[error("a dictionary changes between record batches; save the column as numbers or strings")]
    DictionaryReplacement,

    #[error("{}; a label is a whole number or a word", format_cell(.0))]
    InvalidLabel(String),
    #[error("{}, but every other label is a number", format_cell(.0))]
    NonNumericLabel(String),
    #[error("the label `{0}` is not UTF-8; save the file as UTF-8")]
    LabelEncoding(String),
    #[error("{reason}; set `data.label_column` to {choices}")]
    AmbiguousLabel { reason: String, choices: &'static str },
    #[error("`{key}`: there is no column `{name}`; {hint}")]
    UnknownColumn { key: &'static str, name: String, hint: String },
    #[error("the cell is empty; `split.group_column` needs a group in each row")]
    MissingGroup,
}

impl From<TableError> for DataErrorKind {
    fn from(error: TableError) -> Self {
        Self::Table(Box::new(error))
    }
}

impl TableError {
    pub(crate) fn with_location(self, location: Location) -> DataErrorKind {
        DataErrorKind::from(self).with_location(location)
    }
}

fn format_cell(cell: &str) -> String {
    match cell {
        "" => "the cell is empty".to_owned(),
        _ => format!("found `{}`", truncate_text(cell, 40)),
    }
}
