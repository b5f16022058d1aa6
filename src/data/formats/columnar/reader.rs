//! Reads a Parquet or Arrow table from an input.

use std::ops::Range;

use polars_arrow::array::ArrayRef;
use rayon::prelude::*;

use super::file::ColumnarFile;
use super::tensor::TensorLayout;
use super::values::{self, ImageEncoding};
use super::{ipc, parquet};
use crate::data::error::{DataErrorKind, Location};
use crate::data::formats::text::get_list_length;
use crate::data::limits;
use crate::data::schema::{
    AnnotationCells, Annotations, ColumnRoles, Columns, Numbers, PixelRows, Schema, Table,
    TableContent, TableError, TableOptions, parse_column_value,
};
use crate::data::source::{FileFormat, Input};
use crate::util::parallel::{par_map_ordered, split_range};
use crate::util::size::Size;
use crate::util::transpose::{block_rows, transposed, transposed_bytes};

/// The leading columns that are searched for strings of pixels.
const SEARCHED_COLUMN_COUNT: usize = 16;
/// The pixel columns that one task decodes.
const COLUMNS_PER_TASK: usize = 56;

/// `format` is Parquet, or an Arrow file or stream.
pub(crate) fn read_table(
    input: &Input,
    format: FileFormat,
    options: TableOptions,
) -> Result<Table, DataErrorKind> {
    let reader = input.open_shared()?;
    let file = match format {
        FileFormat::Parquet => {
            DataErrorKind::catch_panic(parquet::FORMAT, || parquet::open(reader))
        }
        FileFormat::ArrowFile => DataErrorKind::catch_panic(ipc::FORMAT, || ipc::open_file(reader)),
        _ => DataErrorKind::catch_panic(ipc::FORMAT, || ipc::open_stream(reader)),
    }?;
    limits::ROWS.check(file.row_count())?;
    if file.row_count() == 0 || file.fields.is_empty() {
        return Err(DataErrorKind::NoRows);
    }
    let columns = Columns::named(file.fields.iter().map(|field| field.name.to_string()).collect());
    let (image_columns, encodings): (Vec<_>, Vec<_>) = (file.fields.iter().enumerate())
        .filter_map(|(column, field)| Some((column, ImageEncoding::from_dtype(&field.dtype)?)))
        .unzip();
    let reader = TableReader { file, columns, options };
    match encodings[..] {
        [] => match reader.find_string_list_column()? {
            Some(column) => reader.read_image_column(column, ImageEncoding::Lists),
            None => reader.read_pixel_columns(),
        },
        [encoding] => reader.read_image_column(image_columns[0], encoding),
        _ => {
            Err(TableError::SeveralImageColumns(reader.columns.format_names(&image_columns)).into())
        }
    }
}

struct TableReader<'a> {
    file: ColumnarFile,
    columns: Columns,
    options: TableOptions<'a>,
}

impl TableReader<'_> {
    /// The first string column whose first cell lists the pixels of an image.
    fn find_string_list_column(&self) -> Result<Option<usize>, DataErrorKind> {
        let mut columns = Vec::from_iter(0..self.columns.count.min(SEARCHED_COLUMN_COUNT));
        columns.retain(|&column| values::is_string(&self.file.fields[column].dtype));
        let Some(group) = self.file.list_groups().next().filter(|_| !columns.is_empty()) else {
            return Ok(None);
        };
        let lengths = self.file.decode_group(group, &columns, |arrays| {
            let first = arrays.iter().find(|array| !array.is_empty())?.sliced(0, 1);
            get_list_length(&values::format_cells(first.as_ref())[0])
        })?;
        Ok(lengths.iter().position(Option::is_some).map(|index| columns[index]))
    }

    fn read_pixel_columns(&self) -> Result<Table, DataErrorKind> {
        let schema =
            Schema::infer(&self.columns, self.options, &|columns| self.read_values(columns))?;
        limits::check_images(self.file.row_count(), schema.size)?;
        let (pixels, cells) = rayon::join(
            || self.read_pixels(&schema.pixel_columns),
            || self.read_annotation_cells(&schema.roles),
        );
        let class_names = self.get_class_names(&schema.roles);
        let table = schema.build_table(&self.columns, pixels?, cells?, Location::from_row_index)?;
        Ok(Table { class_names, ..table })
    }

    fn read_image_column(
        &self,
        column: usize,
        encoding: ImageEncoding,
    ) -> Result<Table, DataErrorKind> {
        let roles = ColumnRoles::infer(&self.columns, column, self.options, &|columns| {
            self.read_values(columns)
        })?;
        let (class_names, cells) =
            (self.get_class_names(&roles), self.read_annotation_cells(&roles)?);
        let Annotations { labels, groups, mut notes } =
            roles.build_annotations(&self.columns, cells, Location::from_row_index)?;
        let name = self.columns.format_name(column);
        notes.insert(0, format!("the images are in column {name}"));
        let locate_row = |row| Location::from_row_index(row).with_column(&name);

        let (content, is_flat_color) = match encoding {
            ImageEncoding::Pictures => {
                let arrays = self
                    .file
                    .decode_column(column, |array| values::split_pictures(array.as_ref()))?;
                let cells = (arrays.into_iter().flatten().enumerate())
                    .map(|(row, cell)| {
                        cell.ok_or_else(|| {
                            TableError::MissingPicture.with_location(locate_row(row))
                        })
                    })
                    .collect::<Result<_, _>>()?;
                (TableContent::Pictures { cells, column: name }, false)
            }
            ImageEncoding::Lists => {
                let (pixels, shape) = self.read_lists(column, &locate_row)?;
                let bytes = pixels.finish(|row, _| locate_row(row), &mut notes)?;
                let layout = TensorLayout::from_field(&self.file.fields[column])
                    .unwrap_or(TensorLayout { shape, permutation: None });
                let (bytes, size, is_flat_color) = layout.convert_to_images(
                    bytes,
                    self.file.row_count(),
                    self.options.window,
                    &mut notes,
                )?;
                (TableContent::Pixels { bytes, size }, is_flat_color)
            }
        };
        Ok(Table { content, is_flat_color, labels, class_names, groups, notes })
    }

    fn get_class_names(&self, roles: &ColumnRoles) -> Vec<String> {
        roles
            .label_column()
            .and_then(|column| self.file.get_class_names(column))
            .unwrap_or_default()
    }

    fn read_values(&self, columns: &[usize]) -> Result<Vec<Vec<f64>>, DataErrorKind> {
        let read_column = |&column: &usize| {
            Ok(self.file.read_cells(column)?.map(|cell| parse_column_value(&cell)).collect())
        };
        columns.iter().map(read_column).collect()
    }

    fn read_annotation_cells(&self, roles: &ColumnRoles) -> Result<AnnotationCells, DataErrorKind> {
        let mut cells = AnnotationCells::default();
        if let Some(column) = roles.label_column() {
            self.file.read_cells(column)?.for_each(|cell| cells.labels.push(&cell));
        }
        if let Some(column) = roles.group_column {
            cells.groups.extend(self.file.read_cells(column)?);
        }
        Ok(cells)
    }

    fn read_pixels(&self, pixel_columns: &[usize]) -> Result<PixelRows, DataErrorKind> {
        let area = pixel_columns.len();
        let mut sorted = pixel_columns.to_vec();
        sorted.sort_unstable();
        let mut pixels = PixelRows::default();
        pixels.reserve_pixels(self.file.row_count() * area);
        for group in self.file.list_groups() {
            let decode = |columns| {
                self.file.decode_group(group, columns, |arrays| values::convert_to_numbers(&arrays))
            };
            let decoded: Vec<Vec<Numbers>> =
                sorted.par_chunks(COLUMNS_PER_TASK).map(decode).collect::<Result<_, _>>()?;
            let decoded = Vec::from_iter(decoded.iter().flatten());
            let get_numbers =
                |column: &usize| decoded[sorted.partition_point(|other| other < column)];
            let (columns, first_row) =
                (Vec::from_iter(pixel_columns.iter().map(get_numbers)), pixels.row_count());

            let transpose_block = |rows: Range<usize>| {
                let bytes = columns.iter().map(|column| Some(&column.as_bytes()?[rows.clone()]));
                if let Some(bytes) = Option::<Vec<_>>::from_iter(bytes) {
                    return Ok(PixelRows::from_bytes(transposed_bytes(&bytes), area));
                }
                let floats =
                    Vec::from_iter(columns.iter().map(|column| column.to_floats(rows.clone())));
                let floats = transposed(&Vec::from_iter(floats.iter().map(|column| &**column)));
                PixelRows::from_floats(&floats, area).map_err(|invalid| {
                    invalid.into_error(area, |row, pixel| {
                        Location::from_row_index(first_row + rows.start + row)
                            .with_column(self.columns.format_name(pixel_columns[pixel]))
                    })
                })
            };
            let blocks = split_range(self.file.group_lengths[group], block_rows(area));
            par_map_ordered(blocks.map(Ok), transpose_block, |block| pixels.append_rows(block))?;
        }
        Ok(pixels)
    }

    /// The values in a column of lists or nested lists, and the lengths of the lists.
    fn read_lists(
        &self,
        column: usize,
        locate_row: &dyn Fn(usize) -> Location,
    ) -> Result<(PixelRows, Vec<usize>), DataErrorKind> {
        let convert = |array: ArrayRef| {
            let (values, shape) = values::flatten_lists(array)?;
            let pixels = values::convert_to_numbers(&[values]).into_pixels(shape.iter().product());
            Ok((pixels, shape))
        };
        let (mut all, mut first_shape) = (PixelRows::default(), None);
        for result in self.file.decode_column(column, convert)? {
            let locate_row = |row: usize| locate_row(all.row_count() + row);
            let (pixels, shape) =
                result.map_err(|row| TableError::ListLength.with_location(locate_row(row)))?;
            let area = shape.iter().product();
            let pixels =
                pixels.map_err(|invalid| invalid.into_error(area, |row, _| locate_row(row)))?;
            match &first_shape {
                None => limits::check_images(self.file.row_count(), Size::new(area, 1))?,
                Some(first) if *first != shape => {
                    return Err(TableError::ListLength.with_location(locate_row(0)));
                }
                Some(_) => {}
            }
            first_shape = Some(shape);
            all.append_rows(pixels)?;
        }
        Ok((all, first_shape.ok_or(DataErrorKind::NoRows)?))
    }
}
