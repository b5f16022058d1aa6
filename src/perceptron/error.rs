//! What can go wrong with a perceptron.

use crate::{IllegalSetting, OutOfMemory};

/// Why a perceptron could not be trained or used. Rows and columns count from 0.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum PerceptronError {
    #[error(transparent)]
    Setting(#[from] IllegalSetting),
    #[error("there are no rows, or no features, to train on")]
    Empty,
    #[error("there are {rows} rows and {targets} targets; each row needs one")]
    Unpaired { rows: usize, targets: usize },
    #[error("row weights are not supported; `train.class_weight` weights whole classes")]
    Weighted,
    #[error("row {row}, column {column} is {value}; features must be finite")]
    NotFinite { row: usize, column: usize, value: f64 },
    #[error("every row has the same label, and training needs two classes")]
    OneClass,
    #[error("the rows have {found} features, and the model needs {needed}")]
    WrongFeatureCount { found: usize, needed: usize },
    #[error(
        "non-finite score; scale the features down, or reduce `train.learning_step`, `train.degree` or `train.kernel_gamma`"
    )]
    Overflow,
    #[error("{0}; use fewer rows, copies or features, or a smaller margin")]
    Memory(#[from] OutOfMemory),
    #[error("training was interrupted")]
    Interrupted,
    #[error(transparent)]
    Linfa(#[from] linfa::Error),
}
