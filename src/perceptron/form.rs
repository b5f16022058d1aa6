//! What the training loop requires of the model that it trains.

use ndarray::Array1;

use super::Decision;
use crate::OutOfMemory;

/// The change that one row causes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Update<'a> {
    /// The row's position in the current block.
    pub(super) position: usize,
    /// One or two outputs, each with the multiple of the row that is added to it.
    pub(super) changes: &'a [(usize, f64)],
    /// The number of iterations before this one.
    pub(super) time: f64,
}

/// A representation of the model during training. The loop holds the bias.
///
/// Averaging costs nothing on a correct row (Daumé, 2006): beside the sum of the updates, a form
/// keeps the sum of time × update, and the mean over T iterations is the first less the second / T.
pub(super) trait Form {
    /// Sets the rows that are scored next.
    fn begin_block(&mut self, block: &[usize]) -> Result<(), OutOfMemory>;

    /// Writes the outputs for the row at `position`. Positions ascend within a block.
    fn compute_scores(&mut self, position: usize, scores: &mut [f64]);

    fn apply_update(&mut self, update: Update<'_>);

    /// The model so far. `time_scale` is 1 / T for the mean, or 0 for the latest model.
    fn build_decision(&self, time_scale: f64, bias: Array1<f64>) -> Result<Decision, OutOfMemory>;
}
