//! The function that training finds: a row → a score for each class.

use ndarray::{Array1, Array2, ArrayView1};

use super::kernel::{Expansion, Kernel, compute_squared_norm};
use super::vectors::{Lane, Vectors};
use crate::util::parallel::{self, split_rows};

/// What a trained perceptron computes. It has one output for two classes, which is above 0 for the
/// second, and otherwise an output for each class.
#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// `weights · x + bias`
    Linear {
        /// Shape (outputs, features).
        weights: Array2<f64>,
        /// One for each output.
        bias: Array1<f64>,
    },
    /// `Σ coefficient × K(support vector, x) + bias`
    Kernel {
        /// K.
        kernel: Kernel,
        /// Shape (vectors, features).
        support_vectors: Array2<f32>,
        /// Shape (vectors, outputs).
        coefficients: Array2<f32>,
        /// One for each output.
        bias: Array1<f64>,
    },
}

impl Decision {
    /// The number of values in a row.
    pub fn feature_count(&self) -> usize {
        match self {
            Self::Linear { weights, .. } => weights.ncols(),
            Self::Kernel { support_vectors, .. } => support_vectors.ncols(),
        }
    }

    /// The bias of each output.
    pub fn bias(&self) -> &Array1<f64> {
        let (Self::Linear { bias, .. } | Self::Kernel { bias, .. }) = self;
        bias
    }

    /// The number of support vectors, if it has them.
    pub fn support_vector_count(&self) -> Option<usize> {
        match self {
            Self::Linear { .. } => None,
            Self::Kernel { support_vectors, .. } => Some(support_vectors.nrows()),
        }
    }

    /// The outputs for each of `rows`, which must have [`feature_count`](Self::feature_count) values.
    pub(crate) fn compute_scores<X: Lane>(&self, rows: &[&[X]]) -> Array2<f64> {
        let outputs = self.bias().len();
        let scores = match self {
            Self::Linear { weights, .. } => {
                let vectors = Vectors::<f64>::from_rows(weights.view());
                parallel::par_map_rows(rows, outputs, |_, rows, scores| {
                    for (index, scores) in scores.chunks_exact_mut(outputs).enumerate() {
                        crate::util::simd::prefetch_slice(
                            rows.get(index + 2).copied().unwrap_or_default(),
                        );
                        vectors.compute_dots(rows[index], scores);
                    }
                })
            }
            Self::Kernel { kernel, support_vectors, coefficients, .. } => {
                let vectors = support_vectors.as_standard_layout();
                let norms: Vec<f32> =
                    split_rows(&vectors).into_iter().map(compute_squared_norm).collect();
                let expansion = Expansion {
                    kernel: *kernel,
                    vectors: vectors.view(),
                    norms: &norms,
                    coefficients: coefficients.view(),
                };
                let mut scores = Array2::zeros((rows.len(), outputs));
                let flat = scores.as_slice_mut().expect("a new array is in standard layout");
                call_with_f32_rows(rows, |rows| expansion.add_to(rows, flat));
                scores
            }
        };
        scores + self.bias()
    }

    /// The index of the class that each of `rows` is given.
    pub(crate) fn predict_classes<X: Lane>(&self, rows: &[&[X]]) -> Vec<usize> {
        self.compute_scores(rows).rows().into_iter().map(|scores| select_class(scores).0).collect()
    }
}

/// The class that the outputs choose, and the output that chose it. A tie goes to the first class.
pub(crate) fn select_class(scores: ArrayView1<'_, f64>) -> (usize, f64) {
    if scores.len() == 1 {
        return (usize::from(scores[0] > 0.0), scores[0]);
    }
    scores
        .iter()
        .copied()
        .enumerate()
        .fold((0, scores[0]), |best, next| if next.1 > best.1 { next } else { best })
}

/// Calls `work` with the rows as `f32`, which is what kernels work in.
pub(super) fn call_with_f32_rows<X: Lane, T>(
    rows: &[&[X]],
    work: impl FnOnce(&[&[f32]]) -> T,
) -> T {
    if size_of::<X>() == size_of::<f32>() {
        return work(&Vec::from_iter(rows.iter().map(|row| bytemuck::cast_slice(row))));
    }
    let copies: Vec<Vec<f32>> =
        rows.iter().map(|row| row.iter().map(|&x| x.into() as f32).collect()).collect();
    work(&Vec::from_iter(copies.iter().map(Vec::as_slice)))
}
