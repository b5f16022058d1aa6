//! The learners, behind the `Perceptron` estimator. Classes are indices here.

use hoglet::Progress;
use hoglet::perceptron::{Decision, PerceptronError, PerceptronParams, Real, TrainOptions};
use linfa::traits::Predict;
use linfa::{DatasetBase, ParamGuard};
use numpy::ndarray::{Array, Array1, Array2, ArrayView1, ArrayView2, Axis, RemoveAxis};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, ToPyArray};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{convert_perceptron_error, make_value_error};
use crate::options::parse_options;
use crate::threads::{iterate_chunks, run_interruptible};

/// The rows that are scored between checks for an interrupt.
const CHUNK_ROWS: usize = 8192;

type Fitted = hoglet::perceptron::Perceptron<usize>;

/// Features in either precision, so that neither needs a copy.
#[derive(FromPyObject)]
enum Records<'py> {
    Single(PyReadonlyArray2<'py, f32>),
    Double(PyReadonlyArray2<'py, f64>),
}

/// A trained perceptron.
#[pyclass(frozen, module = "hoglet._hoglet")]
pub struct Perceptron(Fitted);

fn fit_records<F: Real>(
    py: Python<'_>,
    params: PerceptronParams,
    records: ArrayView2<'_, F>,
    targets: ArrayView1<'_, usize>,
) -> PyResult<Fitted> {
    let dataset = DatasetBase::new(records, targets);
    let fit = |progress: &Progress| params.check()?.fit_with_progress(&dataset, progress);
    run_interruptible(py, fit)?.map_err(convert_perceptron_error)
}

/// Joins the results of `compute` on chunks of `records`, along axis 0.
fn map_chunks<F: Real, T: Clone + Send, D: RemoveAxis>(
    py: Python<'_>,
    perceptron: &Fitted,
    records: ArrayView2<'_, F>,
    compute: impl Fn(&ArrayView2<'_, F>) -> Array<T, D> + Sync,
) -> PyResult<Array<T, D>> {
    let map = |progress: &Progress| -> Result<_, PerceptronError> {
        // This checks the number of features, which `compute` may then rely on.
        let no_rows = records.slice_axis(Axis(0), (0..0).into());
        perceptron.decision_function(&no_rows)?;
        let mut results = compute(&no_rows);
        for rows in iterate_chunks(records.nrows(), CHUNK_ROWS, progress) {
            let chunk = compute(&records.slice_axis(Axis(0), rows.into()));
            results.append(Axis(0), chunk.view()).expect("chunks differ only in their rows");
        }
        Ok(results)
    };
    run_interruptible(py, map)?.map_err(convert_perceptron_error)
}

fn compute_scores<F: Real>(
    py: Python<'_>,
    perceptron: &Fitted,
    records: ArrayView2<'_, F>,
) -> PyResult<Array2<f64>> {
    map_chunks(py, perceptron, records, |chunk| {
        perceptron.decision_function(chunk).expect("the feature count is checked")
    })
}

fn predict_classes<F: Real>(
    py: Python<'_>,
    perceptron: &Fitted,
    records: ArrayView2<'_, F>,
) -> PyResult<Array1<usize>> {
    map_chunks(py, perceptron, records, |chunk| perceptron.predict(chunk))
}

#[pymethods]
impl Perceptron {
    /// Restores a pickled perceptron.
    #[new]
    fn new(py: Python<'_>, state: &[u8]) -> PyResult<Self> {
        let perceptron = py.detach(|| serde_json::from_slice(state));
        perceptron.map(Self).map_err(|error| make_value_error("state", error))
    }

    fn __getnewargs__(&self, py: Python<'_>) -> PyResult<(Vec<u8>,)> {
        let state = py.detach(|| serde_json::to_vec(&self.0));
        Ok((state.map_err(|error| make_value_error("state", error))?,))
    }

    /// `options` has keys of `[train]`.
    #[staticmethod]
    fn fit(
        py: Python<'_>,
        options: &Bound<'_, PyDict>,
        seed: u32,
        records: Records<'_>,
        targets: PyReadonlyArray1<'_, usize>,
    ) -> PyResult<Self> {
        let options: TrainOptions = parse_options(options, str::to_owned)?;
        let (params, targets) = (PerceptronParams::from(options).seed(seed), targets.as_array());
        Ok(Self(match records {
            Records::Single(records) => fit_records(py, params, records.as_array(), targets)?,
            Records::Double(records) => fit_records(py, params, records.as_array(), targets)?,
        }))
    }

    fn decision_function<'py>(
        &self,
        py: Python<'py>,
        records: Records<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let scores = match records {
            Records::Single(records) => compute_scores(py, &self.0, records.as_array())?,
            Records::Double(records) => compute_scores(py, &self.0, records.as_array())?,
        };
        Ok(scores.into_pyarray(py))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        records: Records<'py>,
    ) -> PyResult<Bound<'py, PyArray1<usize>>> {
        let classes = match records {
            Records::Single(records) => predict_classes(py, &self.0, records.as_array())?,
            Records::Double(records) => predict_classes(py, &self.0, records.as_array())?,
        };
        Ok(classes.into_pyarray(py))
    }

    /// A copy of the array for the estimator's attribute `name`, if this kind of model has it.
    fn get_array<'py>(&self, py: Python<'py>, name: &str) -> Option<Bound<'py, PyAny>> {
        match (name, self.0.decision()) {
            ("coef_", Decision::Linear { weights, .. }) => Some(weights.to_pyarray(py).into_any()),
            ("intercept_", Decision::Linear { bias, .. } | Decision::Kernel { bias, .. }) => {
                Some(bias.to_pyarray(py).into_any())
            }
            ("support_vectors_", Decision::Kernel { support_vectors, .. }) => {
                Some(support_vectors.to_pyarray(py).into_any())
            }
            ("dual_coef_", Decision::Kernel { coefficients, .. }) => {
                Some(coefficients.t().to_pyarray(py).into_any())
            }
            _ => None,
        }
    }

    /// The iterations, the updates and the stop reason.
    fn get_training(&self) -> (u64, u64, String) {
        let training = self.0.training();
        let stop_reason = serde_json::json!(training.stop_reason);
        (training.iterations, training.updates, stop_reason.as_str().unwrap_or_default().to_owned())
    }
}
