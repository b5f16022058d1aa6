//! The `[data]` table of a config.

use std::convert::Infallible;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Size;
use crate::labels::Label;

/// Where the images come from, and which of them to keep: the `[data]` table of a config.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataOptions {
    /// A file, a directory, `-`, `builtin:mnist-binary` (the default) or `builtin:mnist`.
    pub source: String,
    /// A second source to test on, in place of a split.
    pub test: Option<String>,
    /// The label column of a table. It is inferred by default.
    pub label_column: Option<LabelColumn>,
    /// Labels such as `1-9` that become class 1; the rest become class 0.
    pub positive: Option<LabelSet>,
    /// Labels such as `3,8` whose rows are kept.
    pub classes: Option<LabelSet>,
    /// Whether to swap each image's rows and columns, as EMNIST needs.
    pub transpose: bool,
    /// The size that images are resized to as they are read.
    pub resize: Option<Size>,
    /// A regular expression whose first capture in a file's name is its label.
    pub label_pattern: Option<String>,
    /// The channel order of flat colour rows. It is inferred by default.
    pub channel_order: Option<ChannelOrder>,
    /// The size for pictures of mixed sizes when `resize` is unset. A config gives its `hog.window`.
    #[serde(skip)]
    pub default_size: Option<Size>,
    /// The table column that names each row's group. A config gives its `split.group_column`.
    #[serde(skip)]
    pub group_column: Option<String>,
    /// A regular expression whose first capture in a file's path is its group. A config gives its
    /// `split.group_pattern`.
    #[serde(skip)]
    pub group_pattern: Option<String>,
}

impl Default for DataOptions {
    fn default() -> Self {
        Self {
            source: "builtin:mnist-binary".to_owned(),
            test: None,
            label_column: None,
            positive: None,
            classes: None,
            transpose: false,
            resize: None,
            label_pattern: None,
            channel_order: None,
            default_size: None,
            group_column: None,
            group_pattern: None,
        }
    }
}

/// One of the two parts that a source may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Part {
    /// The training part, or all of a source that has no parts.
    #[default]
    Train,
    /// The test part.
    Test,
}

/// The position of the channel axis in a flat row of red, green and blue values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ChannelOrder {
    /// Three planes, as in CIFAR.
    First,
    /// Three values for each pixel.
    Last,
}

/// A column of a table: its name, `first`, `last`, `none`, or its number counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LabelColumn(Label);

impl LabelColumn {
    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl FromStr for LabelColumn {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.into()))
    }
}

impl fmt::Display for LabelColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Labels and ranges of integers: `3,8`, `1-9` or `cat,dog`. A config may also give one integer,
/// or a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "SerializedLabelSet", into = "SerializedLabelSet")]
pub struct LabelSet(Vec<Label>);

impl LabelSet {
    fn new(items: Vec<Label>) -> Result<Self, &'static str> {
        let is_empty = |item: &Label| {
            item.as_str().is_empty() || parse_range(item).is_some_and(|range| range.is_empty())
        };
        if items.is_empty() || items.iter().any(is_empty) {
            return Err(
                "give labels and ascending ranges with commas between them, such as 3,8 or 1-9",
            );
        }
        Ok(Self(items))
    }

    /// Whether `label` is listed, or lies in a listed range.
    pub fn contains(&self, label: &Label) -> bool {
        self.0.iter().any(|item| matches_label(item, label))
    }

    /// The set with each of the declared `class_names` replaced by its integer label.
    pub(crate) fn resolve_names(&self, class_names: &[String]) -> Self {
        let resolve_item = |item: &Label| {
            let is_index =
                item.as_integer().is_some_and(|index| (index as usize) < class_names.len());
            let index = class_names.iter().position(|name| name == item.as_str() && !is_index);
            index.map_or_else(|| item.clone(), |index| Label::from(index as i64))
        };
        Self(self.0.iter().map(resolve_item).collect())
    }

    /// The first item that stands for none of `labels`.
    pub(crate) fn find_unmatched(&self, labels: &[Label]) -> Option<&Label> {
        self.0.iter().find(|item| !labels.iter().any(|label| matches_label(item, label)))
    }
}

fn matches_label(item: &Label, label: &Label) -> bool {
    item == label
        || parse_range(item).zip(label.as_integer()).is_some_and(|(all, n)| all.contains(&n))
}

/// The integers that `7`, `1-9` or `-3--1` stands for.
fn parse_range(item: &Label) -> Option<RangeInclusive<i64>> {
    let text = item.as_str();
    let (low, high) = match text.match_indices(['-', '–']).find(|&(index, _)| index > 0) {
        Some((index, dash)) => (&text[..index], &text[index + dash.len()..]),
        None => (text, text),
    };
    Some(low.trim().parse().ok()?..=high.trim().parse().ok()?)
}

impl FromStr for LabelSet {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::new(text.split(',').map(|item| item.trim().into()).collect())
    }
}

impl fmt::Display for LabelSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Vec::from_iter(self.0.iter().map(Label::as_str)).join(","))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "give a label, a list of labels, or a string such as \"1-9\"")]
enum SerializedLabelSet {
    Joined(Label),
    List(Vec<Label>),
}

impl TryFrom<SerializedLabelSet> for LabelSet {
    type Error = &'static str;

    fn try_from(serialized: SerializedLabelSet) -> Result<Self, Self::Error> {
        match serialized {
            SerializedLabelSet::Joined(text) => text.as_str().parse(),
            SerializedLabelSet::List(items) => Self::new(items),
        }
    }
}

impl From<LabelSet> for SerializedLabelSet {
    fn from(set: LabelSet) -> Self {
        let joined = set.to_string();
        match joined.parse().as_ref() == Ok(&set) {
            true => Self::Joined(joined.as_str().into()),
            false => Self::List(set.0),
        }
    }
}
