//! The shape of the images in a column of lists or tensors.

use ndarray::{ArrayView, Axis, IxDyn};
use polars_arrow::datatypes::{ArrowDataType, Field};
use serde::Deserialize;

use crate::data::error::DataErrorKind;
use crate::data::schema::{TableError, infer_image_size};
use crate::picture::compute_luma;
use crate::util::size::Size;

/// The metadata of Arrow's `fixed_shape_tensor` extension type.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub(super) struct TensorLayout {
    /// The axes in storage order.
    pub(super) shape: Vec<usize>,
    /// For each logical axis, its index in `shape`.
    pub(super) permutation: Option<Vec<usize>>,
}

impl TensorLayout {
    /// The layout that `field` declares, if any.
    pub(super) fn from_field(field: &Field) -> Option<Self> {
        match &field.dtype {
            ArrowDataType::Extension(extension) if extension.name == "arrow.fixed_shape_tensor" => {
                serde_json::from_str(extension.metadata.as_ref()?).ok()
            }
            _ => None,
        }
    }

    /// Reorders `bytes`, which hold whole tensors, as grey row-major images. Returns them, their
    /// size, and whether they are flat colour rows.
    pub(super) fn convert_to_images(
        &self,
        bytes: Vec<u8>,
        row_count: usize,
        window: Size,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<u8>, Size, bool), DataErrorKind> {
        let invalid = || TableError::TensorShape(self.shape.clone());
        let identity = Vec::from_iter(0..self.shape.len());
        let permutation = self.permutation.as_ref().unwrap_or(&identity);
        if permutation.len() != identity.len()
            || !identity.iter().all(|axis| permutation.contains(axis))
        {
            return Err(invalid().into());
        }
        let axes = Vec::from_iter([0].into_iter().chain(permutation.iter().map(|axis| axis + 1)));
        let stored = ArrayView::from_shape(IxDyn(&[&[row_count], &*self.shape].concat()), &bytes);
        let stored =
            stored.ok().filter(|stored| stored.len() == bytes.len()).ok_or_else(invalid)?;
        let tensors = stored.permuted_axes(axes);
        let (size, channel_axis) = match tensors.shape()[1..] {
            [count] => {
                let (size, is_flat_color) = infer_image_size(count, window)?;
                return Ok((bytes, size, is_flat_color));
            }
            [height, width] | [height, width, 1] | [1, height, width] => {
                (Size::new(width, height), None)
            }
            [height, width, 3] => (Size::new(width, height), Some(Axis(3))),
            [3, height, width] => (Size::new(width, height), Some(Axis(1))),
            _ => return Err(invalid().into()),
        };
        let images = match channel_axis {
            Some(axis) => {
                notes.push("turned red, green and blue into grey".to_owned());
                tensors
                    .lanes(axis)
                    .into_iter()
                    .map(|rgb| compute_luma([rgb[0], rgb[1], rgb[2]]))
                    .collect()
            }
            None if tensors.is_standard_layout() => bytes,
            None => tensors.iter().copied().collect(),
        };
        Ok((images, size, false))
    }
}
