//! Logistic regression by L-BFGS, with the objective of scikit-learn's `LogisticRegression(C=1)`.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, Gradient, State, TerminationReason};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use ndarray::{Array1, Array2, ArrayView2, s};
use rayon::prelude::*;

use super::statistics::compute_mean;
use super::vectors::Vectors;
use super::{Decision, Examples};
use crate::OutOfMemory;
use crate::util::{memory, simd};

const MAX_ITERATIONS: u64 = 1000;
const HISTORY_LENGTH: usize = 10;
/// The fit has converged when an iteration lowers the mean loss by less than this.
const LOSS_TOLERANCE: f64 = 1e-5;
/// The rows are summed in at most this many chunks, so that no sum depends on the thread count.
const CHUNK_COUNT: usize = 16;
/// Smaller residuals are left out of the gradient: most classes have one for most rows.
const MIN_RESIDUAL: f64 = 1e-5;

/// Why logistic regression has no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LogisticError {
    #[error("L-BFGS did not converge: {0}")]
    NotConverged(String),
    #[error(transparent)]
    Memory(#[from] OutOfMemory),
}

/// Fits a binomial model to two classes, and a multinomial one to more.
pub(crate) fn train_logistic(examples: Examples<'_, f32>) -> Result<Decision, LogisticError> {
    let output_count = if examples.classes == 2 { 1 } else { examples.classes };
    let parameter_count = output_count * (examples.rows[0].len() + 1);
    memory::check_available::<f64>(2 * HISTORY_LENGTH + 2 * CHUNK_COUNT, parameter_count, || {
        format!("logistic regression with {} classes", examples.classes)
    })?;
    let objective = Objective {
        examples,
        output_count,
        mean: compute_mean(examples.rows).into(),
        last_evaluation: RefCell::default(),
    };
    let parameters = minimize_objective(&objective, parameter_count)
        .map_err(|error| LogisticError::NotConverged(error.to_string()))?;
    let (weights, bias) = objective.split_parameters(&parameters);
    Ok(Decision::Linear { weights: weights.to_owned(), bias })
}

fn minimize_objective(
    objective: &Objective<'_>,
    parameter_count: usize,
) -> Result<Vec<f64>, Error> {
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), HISTORY_LENGTH)
        .with_tolerance_cost(LOSS_TOLERANCE)?
        .with_tolerance_grad(1e-6)?;
    let mut state = Executor::new(objective, solver)
        .configure(|state| state.param(vec![0.0; parameter_count]).max_iters(MAX_ITERATIONS))
        .run()?
        .state;
    match (state.take_best_param(), state.get_termination_reason()) {
        (Some(parameters), Some(TerminationReason::SolverConverged)) => Ok(parameters),
        _ => Err(Error::msg(state.termination_status.to_string())),
    }
}

/// (Σ log loss + ‖w‖² / 2) / rows. The parameters have shape (outputs, features + 1). The
/// last column is the bias for centred rows: the optimum is the same, and takes far fewer iterations.
struct Objective<'a> {
    examples: Examples<'a, f32>,
    output_count: usize,
    mean: Array1<f64>,
    /// argmin requests the loss and the gradient separately, and one pass computes both.
    last_evaluation: RefCell<Evaluation>,
}

#[derive(Default)]
struct Evaluation {
    parameters: Vec<f64>,
    loss: f64,
    gradient: Vec<f64>,
}

impl Objective<'_> {
    /// The weights, and the bias for rows that are not centred.
    fn split_parameters<'a>(&self, parameters: &'a [f64]) -> (ArrayView2<'a, f64>, Array1<f64>) {
        let matrix = ArrayView2::from_shape((self.output_count, self.mean.len() + 1), parameters)
            .expect("the solver keeps the number of parameters");
        let weights = matrix.slice_move(s![.., ..-1]);
        (weights, &matrix.slice(s![.., -1]) - &weights.dot(&self.mean))
    }

    fn evaluate_at(&self, parameters: &[f64]) -> Result<std::cell::Ref<'_, Evaluation>, Error> {
        if self.last_evaluation.borrow().parameters != parameters {
            let (loss, gradient) = self.compute_loss(parameters);
            if !loss.is_finite() {
                return Err(Error::msg(format!("the loss is {loss}")));
            }
            self.last_evaluation.replace(Evaluation {
                parameters: parameters.to_vec(),
                loss,
                gradient,
            });
        }
        Ok(self.last_evaluation.borrow())
    }

    /// The objective and its gradient.
    fn compute_loss(&self, parameters: &[f64]) -> (f64, Vec<f64>) {
        let Examples { rows, targets, classes } = self.examples;
        let (weights, bias) = self.split_parameters(parameters);
        let vectors = Vectors::from_rows(weights);
        let chunk_rows = rows.len().div_ceil(CHUNK_COUNT).max(256);
        let chunks: Vec<ChunkSums> =
            (rows.par_chunks(chunk_rows).zip(targets.par_chunks(chunk_rows)))
                .map(|(rows, targets)| ChunkSums::new(rows, targets, classes, &vectors, &bias))
                .collect();
        let penalty = weights.iter().map(|weight| weight * weight).sum::<f64>() / 2.0;
        let loss = chunks.iter().map(|chunk| chunk.loss).sum::<f64>() + penalty;
        let mut gradient = Array2::zeros((self.output_count, self.mean.len() + 1));
        for (output, mut gradient) in gradient.rows_mut().into_iter().enumerate() {
            let bias_gradient: f64 = chunks.iter().map(|chunk| chunk.bias_gradient[output]).sum();
            gradient[self.mean.len()] = bias_gradient;
            let mut gradient = gradient.slice_move(s![..-1]);
            gradient.assign(&weights.row(output));
            gradient.scaled_add(-bias_gradient, &self.mean);
            for chunk in &chunks {
                let values = ndarray::aview1(chunk.weight_gradient.get(output));
                gradient.zip_mut_with(&values, |sum, &value| *sum += f64::from(value));
            }
        }
        let row_count = rows.len() as f64;
        (loss / row_count, (gradient / row_count).into_raw_vec_and_offset().0)
    }
}

/// The log loss of some rows, and its gradient.
struct ChunkSums {
    loss: f64,
    weight_gradient: Vectors<f32>,
    bias_gradient: Vec<f64>,
}

impl ChunkSums {
    fn new(
        rows: &[&[f32]],
        targets: &[usize],
        class_count: usize,
        weights: &Vectors<f32>,
        bias: &Array1<f64>,
    ) -> Self {
        let mut sums = Self {
            loss: 0.0,
            weight_gradient: Vectors::zeros(bias.len(), rows[0].len()),
            bias_gradient: vec![0.0; bias.len()],
        };
        // Of two classes, the first has no output, and its logit is 0.
        let first_class = class_count - bias.len();
        let mut logits = vec![0.0; class_count];
        for (index, (row, &target)) in rows.iter().zip(targets).enumerate() {
            simd::prefetch_slice(rows.get(index + 2).copied().unwrap_or_default());
            logits[0] = 0.0;
            weights.compute_dots(row, &mut logits[first_class..]);
            logits[first_class..].iter_mut().zip(bias).for_each(|(logit, bias)| *logit += bias);
            let highest = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let target_logit = logits[target] - highest;
            logits.iter_mut().for_each(|logit| *logit = (*logit - highest).exp());
            let total: f64 = logits.iter().sum();
            sums.loss += total.ln() - target_logit;
            for (output, odds) in logits[first_class..].iter().enumerate() {
                let residual = odds / total - f64::from(output + first_class == target);
                if residual.abs() >= MIN_RESIDUAL {
                    sums.weight_gradient.add_scaled(output, residual, row);
                    sums.bias_gradient[output] += residual;
                }
            }
        }
        sums
    }
}

impl CostFunction for &Objective<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, parameters: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.evaluate_at(parameters)?.loss)
    }
}

impl Gradient for &Objective<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, parameters: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.evaluate_at(parameters)?.gradient.clone())
    }
}
