//! Labels, as users give them.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// An integer or a word. Integers sort by value, and before words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "SerializedLabel", into = "SerializedLabel")]
pub struct Label(String);

impl Label {
    /// The label as it was given.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The label's value, if it is an integer.
    pub fn as_integer(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    /// Whether this is the empty placeholder of a row without a label.
    pub(crate) fn is_missing(&self) -> bool {
        self.0.is_empty()
    }
}

impl Ord for Label {
    fn cmp(&self, other: &Self) -> Ordering {
        let rank = |label: &Self| label.as_integer().ok_or(());
        rank(self).cmp(&rank(other)).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for Label {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<i64> for Label {
    fn from(value: i64) -> Self {
        Self(value.to_string())
    }
}

impl From<&str> for Label {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl linfa::Label for Label {}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "give a word or a whole number")]
enum SerializedLabel {
    Integer(i64),
    Word(String),
}

impl From<SerializedLabel> for Label {
    fn from(serialized: SerializedLabel) -> Self {
        match serialized {
            SerializedLabel::Integer(value) => value.into(),
            SerializedLabel::Word(word) => Self(word),
        }
    }
}

impl From<Label> for SerializedLabel {
    fn from(label: Label) -> Self {
        // `007` and `+1` stay text, so that they come back as they were given.
        let plain = label.as_integer().filter(|value| value.to_string() == label.0);
        plain.map_or(Self::Word(label.0), Self::Integer)
    }
}

/// A label for each row, held as an index into the sorted, distinct labels.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    classes: Vec<Label>,
    indices: Vec<usize>,
}

impl Labels {
    /// Labels the rows with `label_of(key)` for each of `keys`, calling it once a distinct key.
    pub(crate) fn from_keys<K: Ord + Copy>(keys: &[K], label_of: impl Fn(K) -> Label) -> Self {
        let mut distinct = BTreeSet::new();
        distinct.extend(keys.iter().copied());
        let distinct = Vec::from_iter(distinct);
        let labels: Vec<Label> = distinct.iter().map(|&key| label_of(key)).collect();
        let positions = keys.iter().map(|key| distinct.partition_point(|other| other < key));
        Self::from_positions(positions.collect(), &labels)
    }

    /// Labels each row with the one of `labels` at its position. Every one must have a row.
    pub(crate) fn from_positions(mut indices: Vec<usize>, labels: &[Label]) -> Self {
        let classes = Vec::from_iter(BTreeSet::from_iter(labels.iter().cloned()));
        let class_of: Vec<usize> =
            labels.iter().map(|label| classes.partition_point(|class| class < label)).collect();
        indices.iter_mut().for_each(|index| *index = class_of[*index]);
        Self { classes, indices }
    }

    /// The labels of `rows`.
    #[cfg(feature = "io")]
    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        let indices = Vec::from_iter(rows.iter().map(|&row| self.indices[row]));
        Self::from_keys(&indices, |index| self.classes[index].clone())
    }

    /// The labels with each class replaced. Classes may merge.
    #[cfg(feature = "io")]
    pub(crate) fn map_classes(&self, map_class: impl Fn(&Label) -> Label) -> Self {
        Self::from_positions(
            self.indices.clone(),
            &Vec::from_iter(self.classes.iter().map(map_class)),
        )
    }

    /// Appends the rows of `other`.
    #[cfg(feature = "io")]
    pub(crate) fn append(&mut self, other: &Self) {
        let mut indices = std::mem::take(&mut self.indices);
        indices.extend(other.indices.iter().map(|index| index + self.classes.len()));
        *self = Self::from_positions(indices, &[&self.classes[..], &other.classes].concat());
    }

    /// The class indices in the order of `numpy.unique`, in which scikit-learn stratifies: by value
    /// if all labels are integers, and otherwise as strings.
    pub(crate) fn list_classes_in_numpy_order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.classes.len());
        if self.classes.iter().any(|class| class.as_integer().is_none()) {
            order.sort_by_key(|&index| self.classes[index].as_str());
        }
        order
    }

    /// The distinct labels, in order.
    pub fn classes(&self) -> &[Label] {
        &self.classes
    }

    /// For each row, the position of its label in [`classes`](Self::classes).
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// The label of one row.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn of_row(&self, row: usize) -> &Label {
        &self.classes[self.indices[row]]
    }

    /// Each row's label.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Label> {
        self.indices.iter().map(|&index| &self.classes[index])
    }

    /// The number of rows in each class.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.classes.len()];
        for &index in &self.indices {
            counts[index] += 1;
        }
        counts
    }
}

impl<L: std::borrow::Borrow<Label>> FromIterator<L> for Labels {
    fn from_iter<I: IntoIterator<Item = L>>(labels: I) -> Self {
        let labels = Vec::from_iter(labels);
        let names = Vec::from_iter(labels.iter().map(|label| label.borrow().as_str()));
        Self::from_keys(&names, Label::from)
    }
}
