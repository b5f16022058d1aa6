//! Writers of CSV, NumPy, Parquet and libsvm files.

mod csv;
pub(crate) mod features;
mod numpy;
mod parquet;

pub use csv::write_csv;
pub(crate) use csv::write_csv_record;
