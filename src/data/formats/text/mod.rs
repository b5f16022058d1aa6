//! Text tables: CSV and its relatives.
//!
//! The text streams through in [`chunks`] of whole lines. The first chunk gives the [`dialect`].
//! Then all threads parse [`rows`]: plain integers with the SIMD [`scanner`], and any other
//! [`numbers`] with polars. Tables of a few columns are read whole, as [`records`].

mod cells;
mod chunks;
mod dialect;
mod formula;
mod numbers;
mod reader;
mod records;
mod rows;
mod scanner;

pub(crate) use cells::{get_list_length, parse_number_list};
pub(crate) use formula::escape_formula;
pub(crate) use reader::{read_records, read_table};
pub(crate) use records::{Record, Records};
pub(crate) use rows::LineError;
