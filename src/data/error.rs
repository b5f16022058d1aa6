//! Errors of the loader, with their locations.

use std::{fmt, io};

use crate::Size;
use crate::picture::DecodeError;
use crate::text::{for_terminal, format_short_list, thousands, truncate_text};
use crate::util::memory::OutOfMemory;
use crate::util::panic::catch_decoder_panic;

/// Why data could not be read. It prints the file, the location in it, the value and the rule.
#[derive(Debug, thiserror::Error)]
#[error("{}", for_terminal(&format!("{name}: {kind}")))]
pub struct DataError {
    name: String,
    kind: Box<DataErrorKind>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DataErrorKind {
    #[error("{0}")]
    Io(io::Error),
    #[error("there is no such file or directory")]
    NotFound,
    #[error("no such built-in data; there are builtin:mnist-binary and builtin:mnist")]
    UnknownBuiltin,
    #[error("it cannot be both the data and the test set")]
    StdinReused,
    #[error("it is {format}; {advice}")]
    Unsupported { format: &'static str, advice: &'static str },
    #[error("cannot read it as {format}; it may be damaged or truncated ({cause})")]
    Damaged { format: &'static str, cause: String },
    #[error("it has at least {} {unit}, and the limit is {}",
        thousands(*actual as usize), thousands(*maximum as usize))]
    LimitExceeded { actual: u64, maximum: u64, unit: &'static str },
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
    #[error("{location}: {kind}")]
    Located { location: Location, kind: Box<Self> },
    #[error(transparent)]
    Picture(DecodeError),
    /// An error of the table readers or of schema inference.
    #[error(transparent)]
    Table(Box<dyn std::error::Error + Send + Sync>),

    #[error("there are no rows")]
    NoRows,
    #[error("truncated file: expected {} {unit}, found {}",
        thousands(*expected), thousands(*actual))]
    Truncated { expected: usize, actual: usize, unit: &'static str },
    #[error("the header declares {} {unit}, but more data follows them", thousands(*expected))]
    TrailingData { expected: usize, unit: &'static str },
    #[error("an array of shape {shape:?} is not {expected}")]
    ArrayShape { shape: Vec<usize>, expected: &'static str },
    #[error(
        "it holds {actual}; convert the array to numbers before saving it, as with `.astype(int)`"
    )]
    ElementType { actual: &'static str },
    #[error(
        "its rows have the length of {size} colour images, but their channel order is unclear; \
        set `data.channel_order` to first or last, or `hog.window` to the size of grey images"
    )]
    AmbiguousChannels { size: Size },
    #[error(
        "its images are {actual}, but those of {reference} are {expected}; \
        `data.resize` gives both one size"
    )]
    SizeMismatch { actual: Size, reference: String, expected: Size },

    #[error("it has {} labels for the {} images of {images}",
        thousands(*label_count), thousands(*row_count))]
    LabelCount { label_count: usize, row_count: usize, images: String },
    #[error("{cause}; training needs labels, and `hoglet predict` takes data without them")]
    NoLabels { cause: String },
    #[error(
        "`{key}`: no row has the label {expected}; the labels are {}",
        format_short_list(labels)
    )]
    UnknownLabel { key: &'static str, expected: String, labels: Vec<String> },
    #[error(
        "it holds one value for each row, as labels do; name the images' file or their directory"
    )]
    OnlyLabels,
    #[error("its labels could be in {}; keep only one of them beside it", format_short_list(names))]
    AmbiguousLabels { names: Vec<String> },
    #[error("`{key}` is not a valid pattern: {cause}")]
    InvalidPattern { key: &'static str, cause: String },
    #[error("`data.label_pattern` is `{pattern}`, which does not match {names}")]
    LabelPatternMismatch { pattern: String, names: String },
    #[error("`split.group_pattern` is `{pattern}`, which does not match this path")]
    GroupPatternMismatch { pattern: String },
    #[error("`{key}` requires {requirement}")]
    Inapplicable { key: &'static str, requirement: &'static str },

    #[error("it holds no table, IDX or NumPy file, and no pictures")]
    NoData,
    #[error(
        "it holds several sets of images: {}; name one file or directory, or put `train` and \
        `test` in their names",
        format_short_list(names)
    )]
    AmbiguousSets { names: Vec<String> },
    #[error(
        "its name declares {count} shards, but there are {actual}; \
        shard {index:05}-of-{count:05} is missing"
    )]
    MissingShard { index: usize, count: usize, actual: usize },
    #[error("most of its pictures are in no class directory: {names}")]
    LoosePictures { names: String },
    #[error("there is no picture `{name}`, relative to the table or in a directory beside it")]
    MissingPicture { name: String },
    #[error("the name matches several pictures: {}", format_short_list(names))]
    AmbiguousPicture { names: Vec<String> },
    #[error("it has no test part")]
    NoTestPart,
}

impl DataErrorKind {
    /// The error of this kind in the source called `name`.
    pub(crate) fn with_name(self, name: impl ToString) -> DataError {
        DataError { name: name.to_string(), kind: Box::new(self) }
    }

    pub(crate) fn with_location(self, location: Location) -> Self {
        Self::Located { location, kind: Box::new(self) }
    }

    pub(crate) fn damaged(format: &'static str, cause: impl ToString) -> Self {
        Self::Damaged { format, cause: truncate_text(&cause.to_string(), 120) }
    }

    /// A failure to read `format`, unless `error` wraps the error of an inner reader.
    pub(crate) fn from_io(format: &'static str, error: io::Error) -> Self {
        match Self::from(error) {
            Self::Io(cause) => Self::damaged(format, cause),
            kind => kind,
        }
    }

    /// Runs a decoder that may panic on a damaged file of `format`.
    pub(crate) fn catch_panic<T>(
        format: &'static str,
        decode: impl FnOnce() -> Result<T, Self>,
    ) -> Result<T, Self> {
        catch_decoder_panic(decode)
            .unwrap_or_else(|| Err(Self::damaged(format, "its structure is inconsistent")))
    }
}

impl From<io::Error> for DataErrorKind {
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            // It was wrapped to pass through a `Read`.
            Ok(kind) => kind,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::NotFound,
            Err(error) => Self::Io(error),
        }
    }
}

/// A line or a row, counted from 1, and optionally a column.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    unit: &'static str,
    number: usize,
    column: Option<String>,
}

impl Location {
    pub(crate) fn from_line(number: usize) -> Self {
        Self { unit: "line", number, column: None }
    }

    pub(crate) fn from_row_index(index: usize) -> Self {
        Self { unit: "row", number: index + 1, column: None }
    }

    pub(crate) fn with_column(self, column: impl ToString) -> Self {
        Self { column: Some(column.to_string()), ..self }
    }

    pub(crate) fn without_column(self) -> Self {
        Self { column: None, ..self }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.unit, self.number)?;
        self.column.iter().try_for_each(|column| write!(f, ", column {column}"))
    }
}
