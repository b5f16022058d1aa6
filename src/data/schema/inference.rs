//! Which columns of a table are the pixels, and the size of its images.

use super::columns::{ColumnReader, Columns};
use super::error::TableError;
use super::pixels::PixelRows;
use super::roles::{AnnotationCells, Annotations, ColumnRoles, LabelSource};
use super::statistics::{EdgeColumn, are_distinct, is_row_index, is_sequence};
use super::table::{Table, TableContent, TableOptions};
use crate::data::error::{DataErrorKind, Location};
use crate::data::limits;
use crate::util::size::Size;

/// The most one-hot columns that are looked for without names.
const MAX_ONE_HOT_COLUMNS: usize = 100;
/// The fewest pixels for which a colour, one-hot or transposed layout is considered.
const MIN_INFERRED_AREA: usize = 64;

/// The size of a flat row of `count` values: `window`, or else a square. For three channels of a
/// square, it is `count`×1 and the flag is set.
pub(crate) fn infer_image_size(count: usize, window: Size) -> Result<(Size, bool), DataErrorKind> {
    limits::IMAGE_PIXELS.check(count)?;
    match find_gray_size(count, window) {
        Some(size) => Ok((size, false)),
        None if is_flat_color(count) => Ok((Size::new(count, 1), true)),
        None => Err(TableError::ImageSize { count, window }.into()),
    }
}

fn find_gray_size(count: usize, window: Size) -> Option<Size> {
    [window, Size::square(count.isqrt())].into_iter().find(|size| count > 0 && size.area() == count)
}

fn is_flat_color(count: usize) -> bool {
    count >= 3 * MIN_INFERRED_AREA && 3 * (count / 3).isqrt().pow(2) == count
}

/// The roles of the columns of a table of pixels.
#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) roles: ColumnRoles,
    /// The column of each pixel, in row-major order.
    pub(crate) pixel_columns: Vec<usize>,
    pub(crate) size: Size,
    is_flat_color: bool,
    /// The window, if neither it nor a header confirms that the rows are the images.
    unconfirmed_window: Option<Size>,
    notes: Vec<String>,
}

impl Schema {
    /// Uses `options`, then the header, then the number of columns and their values.
    pub(crate) fn infer(
        columns: &Columns,
        options: TableOptions,
        read_columns: &ColumnReader,
    ) -> Result<Self, DataErrorKind> {
        let (mut roles, remaining) = ColumnRoles::from_names(columns, None, options)?;
        let (mut pixel_columns, others) = columns.partition_series(remaining);
        roles.select_label(columns, others, read_columns)?;

        let inference = Inference { columns, window: options.window, read_columns };
        if !inference.remove_extra_columns(&mut roles, &mut pixel_columns)?
            && !inference.remove_one_hot_columns(&mut roles, &mut pixel_columns)?
        {
            return Err(inference.explain_mismatch(&roles, pixel_columns.len())?.into());
        }
        let (size, is_flat_color) = infer_image_size(pixel_columns.len(), options.window)?;
        let mut notes = Vec::new();
        if columns.sort_by_number(&mut pixel_columns) {
            notes.push("put the pixel columns in the order of their numbers".to_owned());
        }
        let is_confirmed = size == options.window
            || options.label_column.is_some()
            || columns.names.iter().any(|name| name.contains(char::is_alphabetic));
        let unconfirmed_window = (!is_confirmed).then_some(options.window);
        Ok(Self { roles, pixel_columns, size, is_flat_color, unconfirmed_window, notes })
    }

    /// The schema of a table with all the pixels of an image in each cell of `column`. `size` is
    /// as [`infer_image_size`] returns it.
    pub(crate) fn from_image_column(
        columns: &Columns,
        column: usize,
        (size, is_flat_color): (Size, bool),
        options: TableOptions,
        read_columns: &ColumnReader,
    ) -> Result<Self, DataErrorKind> {
        Ok(Self {
            roles: ColumnRoles::infer(columns, column, options, read_columns)?,
            pixel_columns: vec![column; size.area()],
            size,
            is_flat_color,
            unconfirmed_window: None,
            notes: vec![format!("the images are in column {}", columns.format_name(column))],
        })
    }

    /// Checks what was read with this schema. `locate_row` gives the location of a row index.
    pub(crate) fn build_table(
        mut self,
        columns: &Columns,
        pixels: PixelRows,
        cells: AnnotationCells,
        locate_row: impl Fn(usize) -> Location,
    ) -> Result<Table, DataErrorKind> {
        let row_count = pixels.row_count();
        if let Some(size) = self.unconfirmed_window
            && size.area() >= MIN_INFERRED_AREA
            && (size.area()..=size.area() + 1).contains(&row_count)
        {
            let column_count = self.pixel_columns.len();
            return Err(TableError::Transposed { row_count, column_count, size }.into());
        }
        let locate_pixel = |row, pixel: usize| {
            locate_row(row).with_column(columns.format_name(self.pixel_columns[pixel]))
        };
        let bytes = pixels.finish(locate_pixel, &mut self.notes)?;
        let has_label_column = self.roles.label_column().is_some();
        let has_dropped_columns = !self.roles.dropped.is_empty();
        let Annotations { labels, groups, mut notes } =
            self.roles.build_annotations(columns, cells, &locate_row)?;
        let count = self.pixel_columns.len();
        let labels = labels.map_err(|reason| match has_dropped_columns {
            _ if has_label_column || count > columns.count => reason,
            true => format!(
                "its {count} columns are pixels with no label \
                 (if a dropped column is the label, set `data.label_column`)"
            ),
            false => format!("its {count} columns are pixels with no label"),
        });
        notes.extend(self.notes);
        Ok(Table {
            content: TableContent::Pixels { bytes, size: self.size },
            is_flat_color: self.is_flat_color,
            labels,
            class_names: Vec::new(),
            groups,
            notes,
        })
    }
}

/// The steps that decide by the number of columns and by their values.
struct Inference<'a> {
    columns: &'a Columns,
    window: Size,
    read_columns: &'a ColumnReader<'a>,
}

impl Inference<'_> {
    /// Removes an index and a label from the ends of `pixels`, if there are that many columns too
    /// many. Returns whether the rest make an image.
    fn remove_extra_columns(
        &self,
        roles: &mut ColumnRoles,
        pixels: &mut Vec<usize>,
    ) -> Result<bool, DataErrorKind> {
        let needs_label = matches!(roles.label, LabelSource::Unknown);
        let size_tests: [&dyn Fn(usize) -> bool; 3] = [
            &|count| count == self.window.area(),
            &|count| count > 1 && find_gray_size(count, self.window).is_some(),
            &is_flat_color,
        ];
        let extra_count = size_tests.iter().find_map(|is_image| {
            (0..=1 + usize::from(needs_label))
                .find(|&extra| pixels.len().checked_sub(extra).is_some_and(is_image))
        });
        let Some(extra_count @ 1..) = extra_count else { return Ok(extra_count.is_some()) };

        let last = pixels.len() - 1;
        let edges = [0, 1, 2, last.saturating_sub(1), last].map(|index| pixels[index.min(last)]);
        let values = (self.read_columns)(&edges)?;
        let has_index = match (&roles.label, extra_count) {
            (LabelSource::Unknown, 1) if is_row_index(&values[0]) => true,
            (LabelSource::Unknown, 1) if is_sequence(&values[0]) => {
                let name = self.columns.format_name(pixels[0]);
                let reason = format!("column {name} could be the label or a row index");
                return Err(TableError::AmbiguousLabel { reason, choices: "first or none" }.into());
            }
            (LabelSource::Unknown, 1) => false,
            (LabelSource::Disabled, _) => true,
            _ if are_distinct(&values[0]) => true,
            _ => return Ok(false),
        };
        let first = usize::from(has_index);
        roles.dropped.extend(pixels.drain(..first));
        if extra_count > first {
            let is_first = EdgeColumn::new(&values[first], &values[first + 1])
                .is_label_rather_than(&EdgeColumn::new(&values[4], &values[3]))
                .ok_or_else(|| TableError::AmbiguousLabel {
                    reason: "the label could be the first or the last column".to_owned(),
                    choices: "first or last",
                })?;
            let index = if is_first { 0 } else { pixels.len() - 1 };
            roles.label = LabelSource::Column(pixels.remove(index));
        }
        Ok(true)
    }

    /// Removes one-hot label columns from either end of `pixels`, and returns whether it did.
    fn remove_one_hot_columns(
        &self,
        roles: &mut ColumnRoles,
        pixels: &mut Vec<usize>,
    ) -> Result<bool, DataErrorKind> {
        let count = pixels.len();
        let class_counts = Vec::from_iter((2..=MAX_ONE_HOT_COLUMNS).filter(|&classes| {
            count >= classes + MIN_INFERRED_AREA
                && find_gray_size(count - classes, self.window).is_some()
        }));
        let (LabelSource::Unknown, Some(&widest)) = (&roles.label, class_counts.last()) else {
            return Ok(false);
        };
        for start in [count - widest, 0] {
            let values = (self.read_columns)(&pixels[start..][..widest])?;
            for &classes in &class_counts {
                let offset = if start == 0 { 0 } else { widest - classes };
                let range = start + offset..start + offset + classes;
                // Their names continue the series of the pixels, so they name no classes.
                let unnamed = Columns::unnamed(count);
                let values = &values[offset..][..classes];
                if let Some(label) =
                    LabelSource::from_one_hot(&unnamed, &pixels[range.clone()], values)
                {
                    roles.label = label;
                    pixels.drain(range);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The error for `count` columns that make no image.
    fn explain_mismatch(
        &self,
        roles: &ColumnRoles,
        count: usize,
    ) -> Result<TableError, DataErrorKind> {
        if count < 3 {
            return Ok(TableError::NoPixelColumns);
        }
        let window = self.window;
        let is_unlabeled = matches!(roles.label, LabelSource::Unknown);
        if is_unlabeled {
            let row_count = (self.read_columns)(&[0])?[0].len();
            let size = [row_count, row_count.saturating_sub(1)]
                .into_iter()
                .find_map(|area| find_gray_size(area, window))
                .filter(|size| size.area() >= MIN_INFERRED_AREA)
                .filter(|&size| size == window || row_count > count);
            if let Some(size) = size {
                return Ok(TableError::Transposed { row_count, column_count: count, size });
            }
        }
        let label_count = usize::from(is_unlabeled && self.columns.names.is_empty());
        Ok(TableError::ImageSize { count: count.saturating_sub(label_count), window })
    }
}
