//! The model files of the command line.

use hoglet::data::Label;
use hoglet::model::Prediction;
use image::{DynamicImage, ImageBuffer};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::errors::{convert_predict_error, make_value_error};
use crate::threads::run_interruptible;

/// A loaded model. Its predictions are indices into `classes`.
#[pyclass(frozen, module = "hoglet._hoglet")]
pub struct Model(hoglet::Model);

impl Model {
    fn get_class_index(&self, prediction: &Prediction) -> usize {
        self.0.perceptron().classes().partition_point(|class| *class < prediction.label)
    }
}

#[pymethods]
impl Model {
    /// Parses the `contents` of a model file; errors name `filename`.
    #[new]
    fn new(py: Python<'_>, contents: &[u8], filename: &str) -> PyResult<Self> {
        let model = run_interruptible(py, |_| hoglet::Model::from_bytes(contents))?;
        model.map(Self).map_err(|error| make_value_error(filename, error))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>, &'static str)> {
        Ok((run_interruptible(py, |_| self.0.to_bytes())?, "pickle"))
    }

    /// The labels: integers if all are, else strings.
    #[getter]
    fn classes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let classes = self.0.perceptron().classes();
        // `007` stays text, as it may be a class beside `7`.
        let to_integer =
            |label: &Label| label.as_integer().filter(|value| value.to_string() == label.as_str());
        match classes.iter().map(to_integer).collect::<Option<Vec<_>>>() {
            Some(integers) => integers.into_pyobject(py),
            None => Vec::from_iter(classes.iter().map(Label::as_str)).into_pyobject(py),
        }
    }

    #[getter]
    fn image_shape(&self) -> (usize, usize) {
        let size = self.0.appearance().size;
        (size.height, size.width)
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        images: PyReadonlyArray3<'py, u8>,
    ) -> PyResult<Bound<'py, PyArray1<usize>>> {
        let images = images.as_array();
        let predictions =
            run_interruptible(py, |progress| self.0.predict_with_progress(images, progress))?
                .map_err(convert_predict_error)?;
        let indices = predictions.iter().map(|prediction| self.get_class_index(prediction));
        Ok(PyArray1::from_iter(py, indices))
    }

    fn predict_probabilities<'py>(
        &self,
        py: Python<'py>,
        images: PyReadonlyArray3<'py, u8>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let images = images.as_array();
        let probabilities =
            run_interruptible(py, |progress| self.0.predict_probabilities(images, progress))?;
        Ok(probabilities.map_err(convert_predict_error)?.into_pyarray(py))
    }

    /// Labels the `contents` of a picture file; errors name `name`.
    fn predict_encoded_picture(
        &self,
        py: Python<'_>,
        contents: &[u8],
        name: &str,
    ) -> PyResult<usize> {
        let prediction = run_interruptible(py, |_| self.0.predict_encoded_picture(contents))?;
        Ok(self.get_class_index(&prediction.map_err(|error| make_value_error(name, error))?))
    }

    /// Labels a picture of shape (height, width, channels).
    fn predict_picture(
        &self,
        py: Python<'_>,
        picture: PyReadonlyArray3<'_, u8>,
    ) -> PyResult<usize> {
        let picture = picture.as_array();
        let (height, width, channel_count) = picture.dim();
        let size = u32::try_from(width).ok().zip(u32::try_from(height).ok());
        let image = size.filter(|_| !picture.is_empty()).and_then(|(width, height)| {
            let pixels = Vec::from_iter(picture.iter().copied());
            match channel_count {
                1 => ImageBuffer::from_raw(width, height, pixels).map(DynamicImage::ImageLuma8),
                2 => ImageBuffer::from_raw(width, height, pixels).map(DynamicImage::ImageLumaA8),
                3 => ImageBuffer::from_raw(width, height, pixels).map(DynamicImage::ImageRgb8),
                4 => ImageBuffer::from_raw(width, height, pixels).map(DynamicImage::ImageRgba8),
                _ => None,
            }
        });
        let image = image.ok_or_else(|| {
            let shape = picture.dim();
            make_value_error(
                "picture",
                format_args!("its shape is {shape:?}; it must have pixels, in 1 to 4 channels"),
            )
        })?;
        let prediction = run_interruptible(py, |_| self.0.predict_picture(&image))?;
        Ok(self.get_class_index(&prediction.map_err(|error| make_value_error("picture", error))?))
    }
}
