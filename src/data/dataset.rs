//! Images with their labels, groups and origins.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use ndarray::Array3;

use super::error::{DataError, DataErrorKind};
use crate::Size;
use crate::labels::{Label, Labels};

/// Everything that an experiment reads.
#[derive(Clone, Debug)]
pub struct Source {
    /// The training part, or all the rows.
    pub train: Dataset,
    /// [`DataOptions::test`](super::DataOptions::test), or else the source's own test part.
    pub test: Option<Dataset>,
}

/// Images of one size, with their labels if they have any.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// The source of the images, as a report names it.
    pub name: String,
    /// The pixels, 0–255, with shape (images, height, width) in standard layout.
    pub images: Array3<u8>,
    /// A label for each image.
    pub labels: Option<Labels>,
    /// Why there are no labels, if there are none.
    pub why_unlabelled: Option<String>,
    /// What `positive` or the source itself made of each original label. Empty if they are unchanged.
    pub mapping: BTreeMap<Label, Label>,
    /// The name that the file declares for each integer label, from 0. Empty if it declares none.
    pub class_names: Vec<String>,
    /// The group of each image, from `group_column` or `group_pattern`.
    pub groups: Option<Vec<String>>,
    /// The origin of each image. Empty if image `i` is row `i + 1` of [`name`](Self::name).
    pub origins: Vec<Origin>,
    /// Whether the images were decoded from pictures.
    pub from_pictures: bool,
    /// Whether the loader resized the images.
    pub resized: bool,
    /// The sample value that was read as white, if there were 16-bit grey pictures.
    pub white_level: Option<u16>,
    /// One sentence for each thing that was inferred, skipped or changed.
    pub notes: Vec<String>,
    /// The files that were read, which no output may replace.
    pub files: Vec<PathBuf>,
}

/// A picture's file, or a row of a file, written as `name#row`.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The file or the data set.
    pub name: Arc<str>,
    /// The row or page, from 1. A single picture has none.
    pub row: Option<usize>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.row.map_or(Ok(()), |row| write!(f, "#{row}"))
    }
}

impl serde::Serialize for Origin {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Dataset {
    /// `pixels` are whole images of `size`.
    pub(crate) fn from_pixels(pixels: Vec<u8>, size: Size) -> Self {
        let shape = (pixels.len() / size.area(), size.height, size.width);
        let images = Array3::from_shape_vec(shape, pixels).expect("readers give whole images");
        Self { images, ..Self::default() }
    }

    /// The number of images.
    pub fn rows(&self) -> usize {
        self.images.dim().0
    }

    /// The size of each image.
    pub fn size(&self) -> Size {
        Size::of(self.images.view())
    }

    /// The labels, or an error that says why there are none.
    pub fn require_labels(&self) -> Result<&Labels, DataError> {
        self.labels.as_ref().ok_or_else(|| {
            let cause = self.why_unlabelled.as_deref().unwrap_or("it has no labels").to_owned();
            DataErrorKind::NoLabels { cause }.with_name(&self.name)
        })
    }

    /// The label of image `row`, if it has one.
    pub fn get_label(&self, row: usize) -> Option<&Label> {
        self.labels.as_ref().map(|labels| labels.of_row(row)).filter(|label| !label.is_missing())
    }

    /// The picture, or the row of a file, that image `row` was read from.
    pub fn get_origin(&self, row: usize) -> Origin {
        let make_default = || Origin { name: self.name.as_str().into(), row: Some(row + 1) };
        self.origins.get(row).cloned().unwrap_or_else(make_default)
    }

    /// The path of image `row`'s picture, or `name#row` with the row of its file, from 1.
    pub fn format_origin(&self, row: usize) -> String {
        self.get_origin(row).to_string()
    }
}
