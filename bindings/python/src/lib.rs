//! The native module of the Python package. `python/hoglet` is the public interface, and converts
//! its arguments to the array types that these classes take.

#![deny(unsafe_code)]

mod errors;
mod hog;
mod model;
mod options;
mod perceptron;
mod threads;

use numpy::{IntoPyArray, PyArray1, PyArray3};
use pyo3::prelude::*;

/// Images and their labels.
type Part<'py> = (Bound<'py, PyArray3<u8>>, Bound<'py, PyArray1<i64>>);

/// The training part and the test part of MNIST.
#[pyfunction]
fn load_mnist(py: Python<'_>) -> PyResult<Vec<Part<'_>>> {
    let source = threads::run_interruptible(py, |_| hoglet::data::load_builtin("mnist"))?;
    let source = source.expect("`mnist` is built in");
    let parts = [source.train].into_iter().chain(source.test).map(|part| {
        let labels = part.require_labels().expect("MNIST is labelled");
        let labels = Vec::from_iter(labels.iter().filter_map(|label| label.as_integer()));
        (part.images.into_pyarray(py), labels.into_pyarray(py))
    });
    Ok(parts.collect())
}

/// The pixel value that training maps to 255, for images whose largest value is `observed_max`.
#[pyfunction]
fn select_max_level(observed_max: u8) -> u8 {
    let mut image = numpy::ndarray::arr3(&[[[observed_max]]]);
    hoglet::picture::Normalization::fit(&mut image).training_adjustment().max_level.get()
}

// The GIL keeps a fork from happening while the thread pool's mutex is locked.
#[pymodule(gil_used = true)]
fn _hoglet(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<hog::Hog>()?;
    module.add_class::<model::Model>()?;
    module.add_class::<perceptron::Perceptron>()?;
    module.add_function(wrap_pyfunction!(load_mnist, module)?)?;
    module.add_function(wrap_pyfunction!(select_max_level, module)?)
}
