//! A part whose annotations have been read, and the operations on its rows and labels.

use std::collections::BTreeMap;

use ndarray::{Array3, Axis};
use rayon::prelude::*;

use super::dataset::Dataset;
use super::error::{DataError, DataErrorKind};
use super::formats::pictures::PictureSet;
use super::limits;
use super::options::{DataOptions, LabelSet};
use crate::Size;
use crate::labels::{Label, Labels};
use crate::text::{format_short_list, thousands};

/// A part whose pictures, if it has any, are not yet decoded. Its rows may lack labels.
pub(crate) struct OpenedPart {
    /// Its images have no pixels while `pictures` is present.
    pub(crate) dataset: Dataset,
    /// A picture for each row.
    pub(crate) pictures: Option<PictureSet>,
    /// Why the rows cannot be trained on, although they can be predicted.
    pub(super) label_error: Option<DataError>,
}

impl From<Dataset> for OpenedPart {
    fn from(dataset: Dataset) -> Self {
        Self { dataset, pictures: None, label_error: None }
    }
}

impl OpenedPart {
    /// Appends the rows of another shard of the same table.
    pub(super) fn append_shard(&mut self, mut other: Self) -> Result<(), DataError> {
        other.align_classes(&self.dataset.class_names, &[]);
        let (dataset, mut shard) = (&mut self.dataset, other.dataset);
        check_same_size(&shard, dataset)?;
        limits::check_images(dataset.rows() + shard.rows(), dataset.size())
            .map_err(|kind| kind.with_name(&shard.name))?;
        if dataset.labels.is_some() || shard.labels.is_some() {
            dataset.require_labels()?;
            dataset.labels.as_mut().expect("just checked").append(shard.require_labels()?);
        }
        if dataset.origins.is_empty() {
            dataset.origins = (0..dataset.rows()).map(|row| dataset.get_origin(row)).collect();
        }
        dataset.origins.extend((0..shard.rows()).map(|row| shard.get_origin(row)));
        dataset.images.append(Axis(0), shard.images.view()).expect("the sizes are equal");
        dataset.groups = dataset.groups.take().zip(shard.groups).map(|(mut groups, more)| {
            groups.extend(more);
            groups
        });
        if shard.class_names.len() > dataset.class_names.len() {
            dataset.class_names = shard.class_names;
        }
        dataset.files.extend(shard.files);
        shard.notes.retain(|note| !dataset.notes.contains(note));
        dataset.notes.extend(shard.notes.iter().map(|note| format!("{}: {note}", shard.name)));
        if let (Some(pictures), Some(more)) = (&mut self.pictures, other.pictures) {
            pictures.pages.extend(more.pages);
        }
        Ok(())
    }

    /// Keeps the rows at the ascending indices `rows`.
    fn select_rows(&mut self, rows: &[usize]) {
        fn select_items<T: Clone>(items: &mut Vec<T>, rows: &[usize]) {
            *items = rows.iter().map(|&row| items[row].clone()).collect();
        }
        let dataset = &mut self.dataset;
        dataset.origins = rows.iter().map(|&row| dataset.get_origin(row)).collect();
        dataset.labels = dataset.labels.as_ref().map(|labels| labels.select_rows(rows));
        dataset.groups.iter_mut().for_each(|groups| select_items(groups, rows));
        self.pictures.iter_mut().for_each(|pictures| select_items(&mut pictures.pages, rows));

        let size = dataset.size();
        let (mut pixels, _) = std::mem::take(&mut dataset.images).into_raw_vec_and_offset();
        for (target, row) in rows.iter().enumerate() {
            pixels.copy_within(row * size.area()..(row + 1) * size.area(), target * size.area());
        }
        pixels.truncate(rows.len() * size.area());
        pixels.shrink_to_fit();
        let shape = (rows.len(), size.height, size.width);
        dataset.images = Array3::from_shape_vec(shape, pixels).expect("whole images");
    }

    /// Removes the labels if no row has one, for the reason `cause`.
    pub(super) fn remove_missing_labels(&mut self, cause: &str) {
        let is_empty = |labels: &mut Labels| labels.classes().iter().all(Label::is_missing);
        if self.dataset.labels.take_if(is_empty).is_some() {
            self.dataset.why_unlabelled = Some(cause.to_owned());
        }
    }

    /// Drops the rows without a label from among labelled ones.
    pub(super) fn drop_unlabelled_rows(&mut self) -> Result<(), DataError> {
        self.label_error.take().map_or(Ok(()), Err)?;
        let dataset = &mut self.dataset;
        if dataset.labels.iter().flat_map(Labels::classes).any(Label::is_missing) {
            let (kept, dropped): (Vec<_>, Vec<_>) =
                (0..dataset.rows()).partition(|&row| dataset.get_label(row).is_some());
            let origins = Vec::from_iter(dropped.iter().map(|&row| dataset.get_origin(row)));
            let (count, origins) = (thousands(dropped.len()), format_short_list(&origins));
            dataset.notes.push(format!("skipped {count} without a label: {origins}"));
            self.select_rows(&kept);
        }
        Ok(())
    }

    /// Converts the labels to those of a reference set, which has the declared `class_names` and the
    /// labels `classes`, by matching class names.
    pub(super) fn align_classes(&mut self, class_names: &[String], classes: &[Label]) {
        let Dataset { labels: Some(labels), class_names: own_names, notes, .. } = &mut self.dataset
        else {
            return;
        };
        let get_name = |label: &Label| own_names.get(usize::try_from(label.as_integer()?).ok()?);
        let mut all_names = class_names.to_vec();
        if !class_names.is_empty() {
            all_names.extend(own_names.iter().filter(|name| !class_names.contains(name)).cloned());
        }
        let aligned = labels.map_classes(|label| {
            let name = match get_name(label) {
                Some(name) => name.as_str(),
                None if label.as_integer().is_none() => label.as_str(),
                None => return label.clone(),
            };
            match all_names.iter().position(|other| other == name) {
                Some(index) => Label::from(index as i64),
                None if classes.contains(&name.into()) => name.into(),
                None => label.clone(),
            }
        });
        if aligned != *labels {
            notes.push("aligned the labels by their declared class names".to_owned());
            (*labels, *own_names) = (aligned, all_names);
        } else if !class_names.is_empty() {
            *own_names = all_names;
        }
    }

    /// Gives a test set the labels that the training set's source made of the same originals.
    pub(super) fn apply_mapping(
        &mut self,
        mapping: &BTreeMap<Label, Label>,
    ) -> Result<(), DataError> {
        let map_label = |label: &Label| mapping.get(label).unwrap_or(label).clone();
        let classes = self.dataset.require_labels()?.classes();
        match classes.iter().any(|label| map_label(label) != *label) {
            true => self.map_labels(map_label),
            false => Ok(()),
        }
    }

    /// Fails if `classes` or `positive` lists a label that no row has, which is probably a typo.
    pub(super) fn check_listed_labels(&self, options: &DataOptions) -> Result<(), DataError> {
        for (key, set) in [("data.classes", &options.classes), ("data.positive", &options.positive)]
        {
            let Some(set) = set else { continue };
            let set = set.resolve_names(&self.dataset.class_names);
            if let Some(label) = set.find_unmatched(self.dataset.require_labels()?.classes()) {
                return Err(self.make_label_error(key, label));
            }
        }
        Ok(())
    }

    fn make_label_error(&self, key: &'static str, expected: impl ToString) -> DataError {
        let Dataset { labels, class_names, name, .. } = &self.dataset;
        let format_label = |label: &Label| {
            let name = label.as_integer().and_then(|index| class_names.get(index as usize));
            name.map_or(label.to_string(), |name| format!("{label} ({name})"))
        };
        let labels = labels.iter().flat_map(Labels::classes).map(format_label).collect();
        DataErrorKind::UnknownLabel { key, expected: expected.to_string(), labels }.with_name(name)
    }

    /// Keeps the rows of `classes`, and then makes the `positive` labels class 1 and the rest class 0.
    pub(super) fn select_classes(&mut self, options: &DataOptions) -> Result<(), DataError> {
        let resolve =
            |set: &Option<LabelSet>| Some(set.as_ref()?.resolve_names(&self.dataset.class_names));
        let (classes, positive) = (resolve(&options.classes), resolve(&options.positive));
        if let Some(classes) = classes {
            let (labels, row_count) = (self.dataset.require_labels()?, self.dataset.rows());
            let is_kept =
                Vec::from_iter(labels.classes().iter().map(|label| classes.contains(label)));
            let rows = Vec::from_iter((0..row_count).filter(|&row| is_kept[labels.indices()[row]]));
            if rows.is_empty() {
                return Err(self.make_label_error("data.classes", classes));
            }
            self.select_rows(&rows);
            let names = format_short_list(self.dataset.require_labels()?.classes());
            let (count, total) = (thousands(rows.len()), thousands(row_count));
            self.dataset
                .notes
                .push(format!("kept the {count} of {total} rows that are labelled {names}"));
            self.dataset.mapping.retain(|_, label| classes.contains(label));
        }
        positive.map_or(Ok(()), |positive| {
            self.map_labels(|label| match label.is_missing() {
                true => label.clone(),
                false => i64::from(positive.contains(label)).into(),
            })
        })
    }

    /// Replaces each label, and records that in the mapping and the notes.
    fn map_labels(&mut self, map_label: impl Fn(&Label) -> Label) -> Result<(), DataError> {
        let dataset = &mut self.dataset;
        let originals = dataset.require_labels()?.classes().to_vec();
        let labels = dataset.require_labels()?.map_classes(&map_label);
        let describe_class = |class: &Label| {
            let sources =
                Vec::from_iter(originals.iter().filter(|label| map_label(label) == *class));
            format!("class {class} is {}", format_short_list(&sources))
        };
        let changes = Vec::from_iter(labels.classes().iter().map(describe_class));
        dataset.notes.push(format!("of the original labels, {}", changes.join("; ")));
        if dataset.mapping.is_empty() {
            dataset.mapping =
                originals.iter().map(|label| (label.clone(), label.clone())).collect();
        }
        dataset.mapping.values_mut().for_each(|label| *label = map_label(label));
        dataset.labels = Some(labels);
        Ok(())
    }
}

pub(super) fn check_same_size(dataset: &Dataset, reference: &Dataset) -> Result<(), DataError> {
    let (actual, expected) = (dataset.size(), reference.size());
    if actual == expected {
        return Ok(());
    }
    let reference = reference.name.clone();
    Err(DataErrorKind::SizeMismatch { actual, reference, expected }.with_name(&dataset.name))
}

/// Swaps the rows and columns of each image, in place.
pub(super) fn transpose_images(dataset: &mut Dataset) {
    let (row_count, Size { width, height }) = (dataset.rows(), dataset.size());
    let (mut pixels, _) = std::mem::take(&mut dataset.images).into_raw_vec_and_offset();
    pixels.par_chunks_exact_mut(width * height).for_each_init(Vec::new, |original, image| {
        image.clone_into(original);
        for (x, row) in image.chunks_exact_mut(height).enumerate() {
            row.iter_mut()
                .zip(original.chunks_exact(width))
                .for_each(|(pixel, source)| *pixel = source[x]);
        }
    });
    dataset.images = Array3::from_shape_vec((row_count, width, height), pixels).expect("same area");
    dataset.notes.push("swapped the rows and columns of each image".to_owned());
}
