//! NumPy's `.npy` format.

use std::io::{self, Write};

use npyz::{DType, WriteOptions, WriterBuilder};

use crate::labels::{Label, Labels};

/// Writes the header of an array whose elements are `dtype`, such as `f4`, in native byte order.
pub(super) fn write_header(file: &mut dyn Write, dtype: &str, shape: &[usize]) -> io::Result<()> {
    let byte_order = npyz::Endianness::of_machine().to_str();
    let dtype =
        DType::new_scalar(format!("{byte_order}{dtype}").parse().map_err(io::Error::other)?);
    let shape = Vec::from_iter(shape.iter().map(|&axis| axis as u64));
    WriteOptions::new_header_only()
        .dtype(dtype)
        .shape(&shape)
        .writer(file)
        .write_header_only()
        .map(drop)
}

/// Writes `labels` as an array of integers, or else of strings.
pub(super) fn write_labels(file: &mut dyn Write, labels: &Labels) -> io::Result<()> {
    let shape = [labels.indices().len()];
    if let Some(integers) = convert_to_integers(labels) {
        write_header(file, "i8", &shape)?;
        return file.write_all(bytemuck::cast_slice(&integers));
    }
    let width =
        labels.classes().iter().map(|label| label.as_str().chars().count()).fold(1, usize::max);
    write_header(file, &format!("U{width}"), &shape)?;
    labels.iter().try_for_each(|label| {
        let mut code_points = Vec::from_iter(label.as_str().chars().map(u32::from));
        code_points.resize(width, 0);
        file.write_all(bytemuck::cast_slice(&code_points))
    })
}

/// The labels as integers, unless one of them, such as `007`, would not read back as it is.
pub(super) fn convert_to_integers(labels: &Labels) -> Option<Vec<i64>> {
    let to_integer =
        |label: &Label| label.as_integer().filter(|&value| Label::from(value) == *label);
    let classes = Option::<Vec<i64>>::from_iter(labels.classes().iter().map(to_integer))?;
    Some(labels.indices().iter().map(|&class| classes[class]).collect())
}
