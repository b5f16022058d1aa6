//! The library's errors as Python exceptions.

use std::fmt::Display;

use hoglet::OutOfMemory;
use hoglet::features::{FeatureError, HogError};
use hoglet::model::PredictError;
use hoglet::perceptron::PerceptronError;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

/// A `ValueError` about the Python parameter `name`.
pub fn make_value_error(name: &str, error: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {error}"))
}

fn make_memory_error(error: OutOfMemory) -> PyErr {
    PyMemoryError::new_err(error.to_string())
}

/// `get_name` gives the Python parameter for a key of `[hog]`.
pub fn convert_hog_error(error: HogError, get_name: impl Fn(&str) -> String) -> PyErr {
    let names = error.keys().into_iter().map(|key| get_name(key.trim_start_matches("hog.")));
    let names = Vec::from_iter(names).join(", ");
    match error {
        HogError::Setting(setting) => PyValueError::new_err(format!(
            "{names} is {}; it must be {}",
            setting.value, setting.rule
        )),
        _ => make_value_error(&names, error),
    }
}

pub fn convert_feature_error(error: FeatureError) -> PyErr {
    match error {
        FeatureError::Memory(error) => make_memory_error(error),
        _ => make_value_error("images", error),
    }
}

pub fn convert_predict_error(error: PredictError) -> PyErr {
    match error {
        PredictError::Features(error) => convert_feature_error(error),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// The parameters of `Perceptron` are the keys of `[train]`.
pub fn convert_perceptron_error(error: PerceptronError) -> PyErr {
    match error {
        PerceptronError::Memory(error) => make_memory_error(error),
        PerceptronError::NotFinite { row, column, value } => make_value_error(
            "X",
            format_args!("row {row}, column {column} is {value}; NaN and inf are not allowed"),
        ),
        PerceptronError::OneClass => make_value_error("y", "it has one class; training needs two"),
        _ => PyValueError::new_err(error.to_string().replace("train.", "")),
    }
}
