//! A discovered part → its rows, by the reader of its format.

use super::dataset::Dataset;
use super::discovery::{Candidate, Content, Shard};
use super::error::{DataError, DataErrorKind};
use super::formats::array::Array;
use super::formats::pictures::PictureSet;
use super::formats::pixel_order::{convert_to_grey, infer_channel_order};
use super::formats::{columnar, text};
use super::opened_part::OpenedPart;
use super::options::ChannelOrder;
use super::schema::{Table, TableContent, TableOptions, is_label_name};
use super::source::{FileFormat, Input};
use crate::Size;
use crate::labels::{Label, Labels};

/// Reads all of `candidate` but its pictures.
pub(super) fn open_candidate(
    candidate: Candidate,
    options: TableOptions,
    channel_order: Option<ChannelOrder>,
) -> Result<OpenedPart, DataError> {
    let mut part = match candidate.content {
        Content::Invalid(error) => return Err(error),
        Content::Builtin(part) => part.read().into(),
        Content::Array { images, labels } => {
            let table = read_arrays(&images, labels.as_deref(), options)?;
            let mut part = open_table(table, &images.input, channel_order)?;
            part.dataset.files.extend(labels.and_then(|labels| labels.input.containing_file()));
            part
        }
        Content::Tables(shards) => {
            let open_shard =
                |shard| open_table(read_shard(shard, options)?, &shard.input, channel_order);
            let mut part = open_shard(&shards[0])?;
            shards[1..].iter().try_for_each(|shard| part.append_shard(open_shard(shard)?))?;
            part
        }
        Content::Pictures { files, table, label_error } => {
            let (pictures, mut dataset) = PictureSet::open(files);
            dataset.files.extend(table.as_ref().and_then(Input::containing_file));
            let mut part = OpenedPart { dataset, pictures: Some(pictures), label_error };
            part.remove_missing_labels(match table {
                Some(_) => "it has no label column",
                None => {
                    "the pictures are not in a directory for each class, no table lists them, and \
                    no `data.label_pattern` matches their file names"
                }
            });
            part
        }
    };
    part.remove_missing_labels("every label is -1 or null, which stands for no label");
    part.dataset.name = candidate.name;
    part.dataset.notes.splice(..0, candidate.notes);
    Ok(part)
}

/// Reads one file of a table. Its Hive partitions count as columns.
fn read_shard(shard: &Shard, mut options: TableOptions) -> Result<Table, DataError> {
    let keys = Vec::from_iter(shard.partitions.iter().map(|(key, _)| key.as_str()));
    let find_key = |name: Option<&str>| keys.iter().position(|&key| Some(key) == name);
    let (named_label, group) = (find_key(options.label_column), find_key(options.group_column));
    let label = named_label.or_else(|| {
        keys.iter().position(|key| is_label_name(key) && options.label_column.is_none())
    });
    options.label_column = label.map(|_| "none").or(options.label_column);
    options.group_column.take_if(|_| group.is_some());

    let table = match shard.format {
        FileFormat::Text => text::read_table(&shard.input, options),
        format => columnar::read_table(&shard.input, format, options),
    };
    let mut table = table.map_err(|kind| kind.with_name(&shard.input.name))?;
    let row_count = count_rows(&table);
    if let Some((key, value)) = label.map(|index| &shard.partitions[index]) {
        table.labels = Ok(Labels::from_positions(vec![0; row_count], &[Label::from(&**value)]));
        table.notes.push(format!("the label is the partition `{key}`"));
    } else if let (Err(cause), Some(key)) = (&mut table.labels, keys.first()) {
        *cause +=
            &format!("; if the partition `{key}` is the label, name it as `data.label_column`");
    }
    if let Some(index) = group {
        table.groups = Some(vec![shard.partitions[index].1.clone(); row_count]);
    }
    Ok(table)
}

fn read_arrays(
    images: &Array,
    labels: Option<&Array>,
    options: TableOptions,
) -> Result<Table, DataError> {
    let mut notes = Vec::new();
    let (table, labels) = rayon::join(
        || images.read_images(options, labels.is_none()),
        || labels.map(|array| (&array.input.name, array.read_labels(&mut notes))),
    );
    let mut table = table.map_err(|kind| kind.with_name(&images.input.name))?;
    if let Some((name, labels)) = labels {
        let labels = labels.map_err(|kind| kind.with_name(name))?;
        let row_count = count_rows(&table);
        let label_count = labels.as_ref().map_or(row_count, |labels| labels.indices().len());
        if label_count != row_count {
            let images = images.input.name.clone();
            return Err(
                DataErrorKind::LabelCount { label_count, row_count, images }.with_name(name)
            );
        }
        table.labels = labels.ok_or_else(|| format!("{name} holds no label"));
        table.notes.push(format!("the labels are from {name}"));
        table.notes.extend(notes);
    }
    Ok(table)
}

fn count_rows(table: &Table) -> usize {
    match &table.content {
        TableContent::Pixels { bytes, size } => bytes.len() / size.area(),
        TableContent::Pictures { cells, .. } => cells.len(),
    }
}

fn open_table(
    table: Table,
    input: &Input,
    channel_order: Option<ChannelOrder>,
) -> Result<OpenedPart, DataError> {
    let Table { content, is_flat_color, mut labels, class_names, groups, mut notes } = table;
    // Beside declared class names, Hugging Face's `datasets` writes -1 for a row without a label.
    if let (Ok(labels), [_, ..]) = (&mut labels, &class_names[..]) {
        *labels = labels.map_classes(|label| {
            if *label == (-1).into() { Label::default() } else { label.clone() }
        });
    }
    let (pictures, dataset) = match content {
        TableContent::Pixels { mut bytes, mut size } => {
            if is_flat_color {
                size = Size::square((size.area() / 3).isqrt());
                let order = channel_order.map_or_else(|| infer_channel_order(&bytes, size), Ok);
                let order = order.map_err(|kind| kind.with_name(&input.name))?;
                bytes = convert_to_grey(&bytes, size, order, &mut notes);
            }
            (None, Dataset::from_pixels(bytes, size))
        }
        TableContent::Pictures { cells, column } => {
            let (pictures, dataset) = PictureSet::from_cells(&input.name, &column, cells);
            (Some(pictures), dataset)
        }
    };
    let dataset = Dataset {
        name: input.name.clone(),
        why_unlabelled: labels.as_ref().err().cloned(),
        labels: labels.ok(),
        files: Vec::from_iter(input.containing_file()),
        class_names,
        groups,
        notes,
        ..dataset
    };
    Ok(OpenedPart { dataset, pictures, label_error: None })
}
