//! A set of images that was found but not yet read.

use std::collections::HashSet;

use super::names::Role;
use crate::data::error::DataError;
use crate::data::formats::array::Array;
use crate::data::formats::builtin::BuiltinPart;
use crate::data::formats::pictures::PictureFile;
use crate::data::source::{FileFormat, Input};

/// A candidate for one part of a source.
pub(crate) struct Candidate {
    pub(crate) name: String,
    pub(crate) role: Option<Role>,
    /// What discovery decided.
    pub(crate) notes: Vec<String>,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    Builtin(BuiltinPart),
    /// A table, or the shards of one.
    Tables(Vec<Shard>),
    Array {
        images: Box<Array>,
        labels: Option<Box<Array>>,
    },
    /// `label_error` is why the pictures cannot be trained on, although they can be predicted.
    Pictures {
        files: Vec<PictureFile>,
        table: Option<Input>,
        label_error: Option<DataError>,
    },
    /// The part is invalid, which is an error only if it is read.
    Invalid(DataError),
}

/// One file of a table.
pub(crate) struct Shard {
    pub(crate) input: Input,
    pub(crate) format: FileFormat,
    /// The Hive partition keys and values in its path.
    pub(crate) partitions: Vec<(String, String)>,
}

impl Candidate {
    pub(super) fn new(name: impl Into<String>, role: Option<Role>, content: Content) -> Self {
        Self { name: name.into(), role, notes: Vec::new(), content }
    }

    /// The number of distinct labels, if this is a set of picture files.
    pub(super) fn count_classes(&self) -> Option<usize> {
        let Content::Pictures { files, .. } = &self.content else { return None };
        let labels = files.iter().map(|file| &file.label).filter(|label| !label.is_missing());
        Some(HashSet::<_>::from_iter(labels).len())
    }
}
