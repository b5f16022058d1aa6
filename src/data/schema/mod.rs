//! Column roles, pixel range and labels, inferred once for text, Parquet, Arrow and NumPy tables.

mod columns;
mod error;
mod inference;
mod label_cells;
mod number;
mod pixels;
mod points;
mod points_error;
mod roles;
mod statistics;
mod table;

pub(crate) use columns::{Columns, is_known_column_name, is_label_name};
pub(crate) use error::TableError;
pub(crate) use inference::{Schema, infer_image_size};
pub(crate) use label_cells::LabelCells;
pub(crate) use number::{normalize_number_char, parse_column_value, parse_number};
pub(crate) use pixels::{Numbers, PixelRows};
pub(crate) use points::infer_point_columns;
pub use points_error::PointsError;
pub(crate) use points_error::{MAX_POINT_FILE_MIB, MAX_POINTS};
pub(crate) use roles::{AnnotationCells, Annotations, ColumnRoles};
pub(crate) use table::{Table, TableContent, TableOptions};
