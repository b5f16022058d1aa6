//! How a model's training data was read.

use serde::{Deserialize, Serialize};

use crate::data::LabelColumn;
use crate::picture::Normalization;

/// The input path of the training data, which prediction repeats. Format version 1 stores none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct InputSettings {
    pub(crate) normalization: Normalization,
    /// Whether the images were decoded from picture files.
    pub(crate) from_pictures: bool,
    /// Whether they were resized as they were read.
    pub(crate) resized: bool,
    /// The sample value that was white in 16-bit pictures.
    pub(crate) white_level: Option<u16>,
    pub(crate) transpose: bool,
    pub(crate) label_column: Option<LabelColumn>,
    pub(crate) label_pattern: Option<String>,
    pub(crate) group_column: Option<String>,
    /// The names that the source declared for its integer labels.
    pub(crate) class_names: Vec<String>,
}
