//! IDX and NumPy arrays → images or labels.

mod blocks;
mod header;
mod idx;
mod npy;

pub(crate) use self::blocks::Array;
use self::header::{Element, Header};
use super::pixel_order::convert_to_grey;
use crate::Size;
use crate::data::error::{DataErrorKind, Location};
use crate::data::limits;
use crate::data::options::ChannelOrder;
use crate::data::schema::{
    AnnotationCells, Columns, LabelCells, Numbers, PixelRows, Schema, Table, TableContent,
    TableOptions, infer_image_size,
};
use crate::data::source::{FileFormat, read_file_range};
use crate::labels::Labels;

impl Array {
    /// The array as images. With `may_hold_labels`, an array of two axes is read as a table.
    pub(crate) fn read_images(
        &self,
        options: TableOptions,
        may_hold_labels: bool,
    ) -> Result<Table, DataErrorKind> {
        self.header.require_numbers()?;
        let (mut is_flat_color, mut channel_order) = (false, None);
        let size = match self.header.shape[..] {
            [height, width] if Size::new(width, height) == options.window => {
                let header = Header { shape: vec![1, height, width], ..self.header.clone() };
                return Self { header, ..self.clone() }.read_images(options, false);
            }
            [_] => return Err(DataErrorKind::OnlyLabels),
            [_, column_count] if may_hold_labels => return self.read_table(column_count, options),
            [_, count] | [_, count, 1] | [_, 1, count] => {
                let size;
                (size, is_flat_color) = infer_image_size(count, options.window)?;
                size
            }
            [_, height, width] | [_, height, width, 1] | [_, 1, height, width] => {
                Size::new(width, height)
            }
            [_, height, width, 3] | [_, 3, height, width] => {
                let is_last = self.header.shape[3] == 3;
                channel_order =
                    Some(if is_last { ChannelOrder::Last } else { ChannelOrder::First });
                Size::new(width, height)
            }
            _ => {
                return Err(self.make_shape_error(
                    "images, which need (rows, height, width) or (rows, pixels)",
                ));
            }
        };
        self.check_header("images")?;
        limits::check_images(self.header.row_count(), size)?;

        let mut notes = Vec::new();
        let mut bytes = self.read_pixels(&mut notes)?.finish(locate_cell, &mut notes)?;
        if let Some(order) = channel_order {
            bytes = convert_to_grey(&bytes, size, order, &mut notes);
        }
        Ok(Table {
            content: TableContent::Pixels { bytes, size },
            is_flat_color,
            labels: Err("it holds images, and no labels were found beside it".into()),
            class_names: Vec::new(),
            groups: None,
            notes,
        })
    }

    fn read_pixels(&self, notes: &mut Vec<String>) -> Result<PixelRows, DataErrorKind> {
        let (header, length) = (&self.header, self.header.row_length());
        if let Some(path) = self.input.plain_path()
            && header.holds_unsigned(1)
            && !header.is_fortran_order
        {
            let bytes = read_file_range(path, self.offset, header.row_count() * length)?;
            return Ok(PixelRows::from_bytes(bytes, length));
        }
        let white_level = self.find_white_level()?;
        notes.extend(
            white_level.map(|level| format!("rescaled the 16-bit pixels from 0–{level} to 0–255")),
        );
        let convert = |first_row: usize, bytes: Vec<u8>| {
            let numbers = match white_level.map(u32::from) {
                Some(level) => {
                    let scale = |sample| ((u32::from(sample) * 255 + level / 2) / level) as u8;
                    Numbers::Bytes(decode_samples(&bytes).map(scale).collect())
                }
                None => header.to_numbers(bytes),
            };
            let locate = |row, column| locate_cell(first_row + row, column);
            numbers.into_pixels(length).map_err(|invalid| invalid.into_error(length, locate))
        };
        let mut pixels = PixelRows::default();
        pixels.reserve_pixels(header.row_count() * length);
        self.map_blocks("images", convert, |block| pixels.append_rows(block))?;
        Ok(pixels)
    }

    /// The value of white if these are 16-bit images. Values just past 255 are errors in 8-bit ones.
    fn find_white_level(&self) -> Result<Option<u16>, DataErrorKind> {
        let mut maximum = 0;
        if self.header.holds_unsigned(2) {
            let find_maximum = |_, bytes: Vec<u8>| Ok(decode_samples(&bytes).fold(0, u16::max));
            self.map_blocks("images", find_maximum, |block_maximum| {
                maximum = block_maximum.max(maximum);
                Ok(())
            })?;
        }
        let sample = image::ImageBuffer::from_pixel(1, 1, image::Luma([maximum]));
        Ok(crate::picture::find_white_level(&sample.into()).filter(|_| maximum >= 512))
    }

    /// The array as a table without a header.
    fn read_table(
        &self,
        column_count: usize,
        options: TableOptions,
    ) -> Result<Table, DataErrorKind> {
        let header = &self.header;
        self.check_header("rows")?;
        limits::check_images(header.row_count(), Size::new(column_count.saturating_sub(2), 1))?;
        let columns = Columns::unnamed(column_count);
        let schema = Schema::infer(&columns, options, &|columns| self.read_columns(columns))?;
        let area = schema.pixel_columns.len();
        if area == column_count {
            return self.read_images(options, false);
        }

        let convert = |first_row: usize, bytes: Vec<u8>| {
            let annotations =
                [schema.roles.label_column(), schema.roles.group_column].map(|column| {
                    column.map_or(Vec::new(), |column| header.extract_column(&bytes, column))
                });
            let (numbers, mut values) = (header.to_numbers(bytes), Vec::new());
            for row in numbers.to_floats(..).chunks_exact(column_count) {
                values.extend(schema.pixel_columns.iter().map(|&column| row[column]));
            }
            let locate =
                |row, pixel: usize| locate_cell(first_row + row, schema.pixel_columns[pixel]);
            let pixels = PixelRows::from_floats(&values, area);
            Ok((pixels.map_err(|invalid| invalid.into_error(area, locate))?, annotations))
        };
        let (mut pixels, mut cells) = (PixelRows::default(), AnnotationCells::default());
        pixels.reserve_pixels(header.row_count() * area);
        self.map_blocks("rows", convert, |(block, [labels, groups])| {
            self.push_labels(&labels, &mut cells.labels);
            let groups = groups.chunks_exact(header.element_size);
            cells.groups.extend(groups.map(|element| header.format_element(element)));
            pixels.append_rows(block)
        })?;
        schema.build_table(&columns, pixels, cells, Location::from_row_index)
    }

    fn read_columns(&self, columns: &[usize]) -> Result<Vec<Vec<f64>>, DataErrorKind> {
        let mut values = vec![Vec::new(); columns.len()];
        let extract = |_, bytes: Vec<u8>| {
            let extract_one =
                |&column| self.header.to_numbers(self.header.extract_column(&bytes, column));
            Ok(Vec::from_iter(columns.iter().map(extract_one)))
        };
        self.map_blocks("rows", extract, |block| {
            for (values, numbers) in values.iter_mut().zip(block) {
                values.extend(numbers.to_floats(..).iter().copied().map(f64::from));
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// The array as labels: one for each row, one-hot rows, or the first of an IDX file's columns.
    pub(crate) fn read_labels(
        &self,
        notes: &mut Vec<String>,
    ) -> Result<Option<Labels>, DataErrorKind> {
        let (header, length) = (&self.header, self.header.row_length());
        if length > 1 || matches!(header.element, Element::Unsupported(_)) {
            header.require_numbers()?;
        }
        self.check_header("labels")?;
        let (mut cells, mut hot_indices) = (LabelCells::default(), Vec::new());
        self.map_blocks(
            "labels",
            |_, bytes| Ok(bytes),
            |bytes| {
                self.push_labels(&header.extract_column(&bytes, 0), &mut cells);
                if length > 1 {
                    let numbers = header.to_numbers(bytes);
                    hot_indices
                        .extend(numbers.to_floats(..).chunks_exact(length).map(find_hot_index));
                }
                Ok(())
            },
        )?;
        match hot_indices.iter().position(Option::is_none) {
            None if length == 1 => {}
            None => {
                notes.push("the labels are one-hot; each is the index of its 1, from 0".to_owned());
                let to_label = |index: Option<usize>| (index.unwrap_or(0) as i64).into();
                return Ok(Some(Labels::from_keys(&hot_indices, to_label)));
            }
            // QMNIST stores the writer and other metadata after the class.
            Some(0) if self.format == FileFormat::Idx => {
                notes.push(format!("the class is the first of the {length} label columns"));
            }
            Some(row) => {
                let expected =
                    "labels, which need one value, or a single 1 among zeros, in each row";
                return Err(self
                    .make_shape_error(expected)
                    .with_location(Location::from_row_index(row)));
            }
        }
        cells.finish(Location::from_row_index)
    }

    fn push_labels(&self, elements: &[u8], cells: &mut LabelCells) {
        for element in elements.chunks_exact(self.header.element_size) {
            cells.push_as(element, || self.header.format_element(element));
        }
    }

    fn make_shape_error(&self, expected: &'static str) -> DataErrorKind {
        DataErrorKind::ArrayShape { shape: self.header.shape.clone(), expected }
    }
}

fn locate_cell(row: usize, column: usize) -> Location {
    Location::from_row_index(row).with_column(column + 1)
}

fn decode_samples(bytes: &[u8]) -> impl Iterator<Item = u16> {
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes)
}

/// The index of the only 1 among zeros.
fn find_hot_index(values: &[f32]) -> Option<usize> {
    let zero_count = values.iter().filter(|&&value| value == 0.0).count();
    values.iter().position(|&value| value == 1.0).filter(|_| zero_count + 1 == values.len())
}
