//! Python values → the library's options, through the same deserialisation as a config's.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::errors::make_value_error;

/// Deserialises `options`, whose keys are config keys. `None` selects a key's default, and
/// `get_name` gives the Python parameter for a key.
pub fn parse_options<T: DeserializeOwned>(
    options: &Bound<'_, PyDict>,
    get_name: impl Fn(&str) -> String,
) -> PyResult<T> {
    let mut table = Map::new();
    for (key, value) in options.iter().filter(|(_, value)| !value.is_none()) {
        let key: String = key.extract()?;
        let name = get_name(&key);
        let converted = convert_value(&name, &value, true)?;
        // One key at a time, as serde's errors do not name the key.
        if let Err(error) = serde_json::from_value::<T>(json!({ &key: converted })) {
            return Err(if error.to_string().starts_with("invalid type") {
                PyTypeError::new_err(format!("{name}: {}", format_serde_error(&error)))
            } else {
                make_value_error(&name, format_serde_error(&error))
            });
        }
        table.insert(key, converted);
    }
    serde_json::from_value(table.into()).map_err(|error| make_value_error("options", error))
}

/// serde's message, with Python's terms for Rust's types.
fn format_serde_error(error: &serde_json::Error) -> String {
    let mut message = error.to_string().replace("unknown variant", "unknown value");
    for integer_type in ["usize", "u64", "u32"] {
        message = message.replace(integer_type, "a non-negative integer");
    }
    message.replace("f64", "a number")
}

fn convert_value(name: &str, value: &Bound<'_, PyAny>, allows_list: bool) -> PyResult<Value> {
    if let Ok(flag) = value.extract::<bool>() {
        Ok(flag.into())
    } else if let Ok(integer) = value.extract::<i64>() {
        Ok(integer.into())
    } else if let Ok(text) = value.extract::<String>() {
        Ok(text.into())
    } else if allows_list && (value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>())
    {
        value.try_iter()?.map(|item| convert_value(name, &item?, false)).collect()
    } else if let Ok(number) = value.extract::<f64>() {
        let error =
            || make_value_error(name, format_args!("expected a finite number, got {number}"));
        serde_json::Number::from_f64(number).map(Value::from).ok_or_else(error)
    } else {
        Err(PyTypeError::new_err(format!("{name}: unsupported type {}", value.get_type().name()?)))
    }
}
