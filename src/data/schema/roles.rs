//! The columns that hold no pixels: the label, the group, and those that are dropped.

use super::columns::{ColumnReader, Columns};
use super::error::TableError;
use super::label_cells::LabelCells;
use super::statistics::{decode_one_hot, is_row_index};
use super::table::TableOptions;
use crate::data::error::{DataErrorKind, Location};
use crate::labels::{Label, Labels};

#[derive(Clone, Debug, Default)]
pub(super) enum LabelSource {
    /// Neither the options nor the header name a label column.
    #[default]
    Unknown,
    /// `data.label_column` is `none`.
    Disabled,
    Column(usize),
    OneHot(Vec<usize>, Labels),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnRoles {
    pub(super) label: LabelSource,
    pub(crate) group_column: Option<usize>,
    pub(super) dropped: Vec<usize>,
}

/// The cells of the label column and of the group column, in row order.
#[derive(Debug, Default)]
pub(crate) struct AnnotationCells {
    pub(crate) labels: LabelCells,
    pub(crate) groups: Vec<String>,
}

pub(crate) struct Annotations {
    /// The labels, or the reason that there are none.
    pub(crate) labels: Result<Labels, String>,
    pub(crate) groups: Option<Vec<String>>,
    /// Which column is the label, and which were dropped.
    pub(crate) notes: Vec<String>,
}

impl ColumnRoles {
    /// The roles in a table whose `image_column` holds each image or its file name.
    pub(crate) fn infer(
        columns: &Columns,
        image_column: usize,
        options: TableOptions,
        read_columns: &ColumnReader,
    ) -> Result<Self, DataErrorKind> {
        let (mut roles, others) = Self::from_names(columns, Some(image_column), options)?;
        roles.select_label(columns, others, read_columns)?;
        Ok(roles)
    }

    /// The roles that `options` and the header give, and the columns that remain without one.
    pub(super) fn from_names(
        columns: &Columns,
        image_column: Option<usize>,
        options: TableOptions,
    ) -> Result<(Self, Vec<usize>), TableError> {
        let group_column = match options
            .group_column
            .map(|name| columns.find_column("split.group_column", name))
        {
            Some(Err(error)) if options.require_groups => return Err(error),
            result => result.and_then(Result::ok).flatten(),
        };
        let mut remaining = Vec::from_iter(0..columns.count);
        remaining.retain(|&column| ![image_column, group_column].contains(&Some(column)));
        let label = match options.label_column {
            Some(selector) => (columns.find_column("data.label_column", selector)?)
                .map_or(LabelSource::Disabled, LabelSource::Column),
            None => {
                let named = remaining.iter().copied().filter(|&c| columns.has_label_name(c));
                require_single_label(columns, &Vec::from_iter(named))?
            }
        };
        let mut roles = Self { label, group_column, dropped: Vec::new() };
        remaining.retain(|&column| Some(column) != roles.label_column());
        roles.dropped.extend(remaining.extract_if(.., |column| columns.is_metadata(*column)));
        Ok((roles, remaining))
    }

    /// Drops `candidates`, except the label if that is still unknown: the only one that is not a
    /// row index, or all of them if they are one-hot.
    pub(super) fn select_label(
        &mut self,
        columns: &Columns,
        mut candidates: Vec<usize>,
        read_columns: &ColumnReader,
    ) -> Result<(), DataErrorKind> {
        if !matches!(self.label, LabelSource::Unknown) || candidates.is_empty() {
            self.dropped.extend(candidates);
            return Ok(());
        }
        let mut values = read_columns(&candidates)?;
        let mut is_index = values.iter().map(|values| is_row_index(values));
        self.dropped.extend(candidates.extract_if(.., |_| is_index.next() == Some(true)));
        values.retain(|values| !is_row_index(values));
        self.label = match LabelSource::from_one_hot(columns, &candidates, &values) {
            Some(one_hot) => one_hot,
            None => require_single_label(columns, &candidates)?,
        };
        Ok(())
    }

    /// The column whose cells [`Self::build_annotations`] needs as labels.
    pub(crate) fn label_column(&self) -> Option<usize> {
        match self.label {
            LabelSource::Column(column) => Some(column),
            _ => None,
        }
    }

    /// Checks `cells` and converts them. `locate_row` gives the location of a row index.
    pub(crate) fn build_annotations(
        mut self,
        columns: &Columns,
        cells: AnnotationCells,
        locate_row: impl Fn(usize) -> Location,
    ) -> Result<Annotations, DataErrorKind> {
        let locate_cell = |row, column| locate_row(row).with_column(columns.format_name(column));
        let mut notes = Vec::new();
        let labels = match self.label {
            LabelSource::Column(column) => {
                let name = columns.format_name(column);
                let position = match column {
                    0 => ", the first",
                    _ if column + 1 == columns.count => ", the last",
                    _ => "",
                };
                notes.push(format!("the label is column {name}{position}"));
                let labels = cells.labels.finish(|row| locate_cell(row, column))?;
                labels.ok_or_else(|| format!("the label column {name} holds no label"))
            }
            LabelSource::OneHot(one_hot, labels) => {
                notes.push(format!(
                    "the label is one-hot in columns {}",
                    columns.format_names(&one_hot)
                ));
                Ok(labels)
            }
            LabelSource::Unknown | LabelSource::Disabled => {
                Err("it has no label column".to_owned())
            }
        };
        if let Some(column) = self.group_column {
            if let Some(row) = cells.groups.iter().position(String::is_empty) {
                return Err(TableError::MissingGroup.with_location(locate_cell(row, column)));
            }
            notes.push(format!("the group is column {}", columns.format_name(column)));
        }
        self.dropped.sort_unstable();
        let names = columns.format_names(&self.dropped);
        match self.dropped.len() {
            0 => {}
            1 => notes.push(format!("dropped column {names}, which is neither pixel nor label")),
            _ => notes
                .push(format!("dropped the columns {names}, which are neither pixels nor label")),
        }
        Ok(Annotations { labels, groups: self.group_column.map(|_| cells.groups), notes })
    }
}

impl LabelSource {
    /// The labels that `candidates` encode, if their `values` are one-hot. A class is named by its
    /// column without the common prefix, or else by its index.
    pub(super) fn from_one_hot(
        columns: &Columns,
        candidates: &[usize],
        values: &[Vec<f64>],
    ) -> Option<Self> {
        let classes = decode_one_hot(values).filter(|_| candidates.len() > 1)?;
        let names = Vec::from_iter(candidates.iter().filter_map(|&c| columns.names.get(c)));
        let has_prefix = |prefix: &&str| {
            names.iter().all(|name| name.len() > prefix.len() && name.starts_with(prefix))
        };
        let prefix = names.first().map_or("", |first| {
            let separated = first.rmatch_indices('_').map(|(index, _)| &first[..=index]);
            let numbered = first.trim_end_matches(|c: char| c.is_ascii_digit());
            separated.chain([numbered]).find(has_prefix).unwrap_or_default()
        });
        let to_label = |class: usize| match names.get(class) {
            Some(name) => Label::from(&name[prefix.len()..]),
            None => Label::from(class as i64),
        };
        Some(Self::OneHot(candidates.to_vec(), Labels::from_keys(&classes, to_label)))
    }
}

fn require_single_label(
    columns: &Columns,
    candidates: &[usize],
) -> Result<LabelSource, TableError> {
    match *candidates {
        [] => Ok(LabelSource::Unknown),
        [column] => Ok(LabelSource::Column(column)),
        _ => Err(TableError::AmbiguousLabel {
            reason: format!(
                "each of the columns {} could be the label",
                columns.format_names(candidates)
            ),
            choices: "one of them",
        }),
    }
}
