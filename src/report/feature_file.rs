//! Features → a file that NumPy, pandas or scikit-learn reads.

pub use crate::data::write::features::{FeatureFileError, FeatureFormat, write};
