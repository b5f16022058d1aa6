//! Parquet and Arrow IPC: a column for each pixel, or one column of whole images.
//!
//! Both are read through polars' Arrow layer, a few columns at a time. That keeps the work on
//! rayon's pool, and a table of 64-bit pixels is never in memory whole.

mod file;
mod ipc;
mod parquet;
mod reader;
mod tensor;
mod values;

pub(crate) use reader::read_table;
