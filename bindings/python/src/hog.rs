//! The descriptor, behind `HOGDescriptor` and `HogTransformer`.

use std::collections::HashMap;

use hoglet::features::{
    Extractor, FeatureError, FixedGeometry, HogOptions, HogPlan, PreprocessOptions,
};
use numpy::ndarray::{ArrayView3, Axis};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray2, PyReadonlyArray3, PyReadwriteArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{convert_feature_error, convert_hog_error, make_value_error};
use crate::options::parse_options;
use crate::threads::{iterate_chunks, run_interruptible};

/// The most pixels that skip the thread pool. `HogPlan::compute_into` runs them on one thread.
const MAX_INLINE_PIXELS: usize = 100_000;

/// The pixels between checks for an interrupt, which also bounds the copy of a strided array.
const CHUNK_PIXELS: usize = 1 << 24;

/// A checked descriptor, with optional preprocessing.
#[pyclass(frozen, module = "hoglet._hoglet")]
pub struct Hog {
    plan: HogPlan,
    /// Present only if there is preprocessing.
    extractor: Option<Extractor>,
}

impl Hog {
    fn compute_chunk(
        &self,
        images: ArrayView3<'_, u8>,
        output: &mut [f32],
    ) -> Result<(), FeatureError> {
        let Some(extractor) = &self.extractor else {
            return Ok(self.plan.compute_into(images, output)?);
        };
        output
            .iter_mut()
            .zip(extractor.compute(images)?)
            .for_each(|(target, value)| *target = value);
        Ok(())
    }
}

#[pymethods]
impl Hog {
    /// `options` has keys of `[hog]` and `[preprocess]`; sizes that it lacks are fitted to its
    /// `window`. `names` maps a key to the Python parameter, where they differ.
    #[new]
    fn new(options: &Bound<'_, PyDict>, names: HashMap<String, String>) -> PyResult<Self> {
        let get_name = |key: &str| names.get(key).map_or(key, String::as_str).to_owned();
        let is_set =
            |key| options.get_item(key).is_ok_and(|item| item.is_some_and(|item| !item.is_none()));
        let [block, stride, cell, sigma] = ["block", "stride", "cell", "sigma"].map(is_set);
        let given: HogOptions = parse_options(options, get_name)?;
        let preprocess: PreprocessOptions = parse_options(options, get_name)?;
        let hog = HogOptions { window: HogOptions::default().window, ..given }
            .fit_to(given.window, FixedGeometry { block, stride, cell, sigma });
        let plan = hog.plan().map_err(|error| convert_hog_error(error, get_name))?;
        let extractor = (preprocess != PreprocessOptions::default())
            .then(|| Extractor::hog(hog, preprocess).map_err(convert_feature_error));
        Ok(Self { plan, extractor: extractor.transpose()? })
    }

    /// Parses the `text` of an OpenCV file; errors name `filename`.
    #[staticmethod]
    fn from_opencv(text: &str, filename: &str) -> PyResult<Self> {
        let hog =
            HogOptions::from_opencv(text).map_err(|error| make_value_error(filename, error))?;
        let plan = hog.plan().map_err(|error| make_value_error(filename, error))?;
        Ok(Self { plan, extractor: None })
    }

    /// The resolved keys of `[hog]`, with sizes as `(width, height)`.
    #[getter]
    fn options<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let HogOptions { window, block, stride, cell, bins, sigma, clip, gamma, signed } =
            *self.plan.options();
        let options = PyDict::new(py);
        for (key, size) in
            [("window", window), ("block", block), ("stride", stride), ("cell", cell)]
        {
            options.set_item(key, (size.width, size.height))?;
        }
        options.set_item("bins", bins)?;
        options.set_item("sigma", sigma)?;
        options.set_item("clip", clip)?;
        options.set_item("gamma", gamma)?;
        options.set_item("signed", signed)?;
        Ok(options)
    }

    #[getter]
    fn effective_sigma(&self) -> f64 {
        self.plan.options().effective_sigma()
    }

    #[getter]
    fn feature_count(&self) -> usize {
        self.plan.feature_count()
    }

    /// The descriptor of one image, without preprocessing.
    fn compute<'py>(
        &self,
        py: Python<'py>,
        image: PyReadonlyArray2<'py, u8>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let images = image.as_array().insert_axis(Axis(0));
        let mut descriptor = vec![0.0; self.plan.feature_count()];
        py.detach(|| self.plan.compute_into(images, &mut descriptor))
            .map_err(|error| make_value_error("img", error))?;
        Ok(descriptor.into_pyarray(py))
    }

    /// Writes a row of `output`, which must be C-contiguous, for each of `images`.
    fn compute_into(
        &self,
        py: Python<'_>,
        images: PyReadonlyArray3<'_, u8>,
        mut output: PyReadwriteArray2<'_, f32>,
    ) -> PyResult<()> {
        let (images, output) = (images.as_array(), output.as_slice_mut()?);
        let (image_count, length) = (images.len_of(Axis(0)), self.plan.feature_count());
        if output.len() != image_count * length {
            return Err(make_value_error("output", "it must have one row for each image"));
        }
        let result = if self.extractor.is_none() && images.len() <= MAX_INLINE_PIXELS {
            py.detach(|| self.compute_chunk(images, output))
        } else {
            let chunk_size = CHUNK_PIXELS.div_ceil(self.plan.options().window.area().max(length));
            run_interruptible(py, |progress| {
                iterate_chunks(image_count, chunk_size, progress).try_for_each(|rows| {
                    let output = &mut output[rows.start * length..rows.end * length];
                    self.compute_chunk(images.slice_axis(Axis(0), rows.into()), output)
                })
            })?
        };
        result.map_err(convert_feature_error)
    }
}
