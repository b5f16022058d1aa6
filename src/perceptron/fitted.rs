//! A trained perceptron.

use linfa::traits::PredictInplace;
use ndarray::{Array1, Array2, ArrayBase, Data, Ix2};

use super::{Decision, PerceptronError, Real, Training, select_class};
use crate::util::parallel::split_rows;

/// A trained perceptron with labels of type `L`. [`PerceptronParams`](super::PerceptronParams) makes one.
/// It implements serde's traits for self-describing formats such as JSON.
#[derive(Clone, Debug, PartialEq)]
pub struct Perceptron<L> {
    pub(crate) classes: Vec<L>,
    pub(crate) decision: Decision,
    pub(crate) training: Training,
}

impl<L> Perceptron<L> {
    /// The labels, in order.
    pub fn classes(&self) -> &[L] {
        &self.classes
    }

    /// The weights, or the support vectors.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// How training went.
    pub fn training(&self) -> &Training {
        &self.training
    }

    /// The outputs of the [`Decision`] for records of shape (rows, features), as (rows, outputs).
    ///
    /// # Errors
    /// The records have another number of features than those that it was trained on.
    pub fn decision_function<F: Real>(
        &self,
        records: &ArrayBase<impl Data<Elem = F>, Ix2>,
    ) -> Result<Array2<f64>, PerceptronError> {
        let (found, needed) = (records.ncols(), self.decision.feature_count());
        if found != needed {
            return Err(PerceptronError::WrongFeatureCount { found, needed });
        }
        Ok(self.decision.compute_scores(&split_rows(&records.as_standard_layout())))
    }
}

impl<F: Real, D: Data<Elem = F>, L: Clone> PredictInplace<ArrayBase<D, Ix2>, Array1<L>>
    for Perceptron<L>
{
    /// # Panics
    /// If `records` has the wrong number of features, or `targets` the wrong length: linfa's trait
    /// cannot return an error. [`decision_function`](Self::decision_function) can.
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, targets: &mut Array1<L>) {
        assert_eq!(records.nrows(), targets.len(), "there must be a target for each record");
        let scores = self.decision_function(records).unwrap_or_else(|error| panic!("{error}"));
        for (target, scores) in targets.iter_mut().zip(scores.rows()) {
            *target = self.classes[select_class(scores).0].clone();
        }
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<L> {
        Array1::from_elem(records.nrows(), self.classes[0].clone())
    }
}
