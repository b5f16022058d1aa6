//! Kernels, and sums of them over many rows by matrix products.

use std::f32::consts::LOG2_E;

use fearless_simd::dispatch;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::util::simd;
use crate::util::validation::{IllegalSetting, check_range, check_rule};

/// The most rows, and the terms, in one matrix product. Its result stays in the second-level cache.
const TILE_ROWS: usize = 512;
const TILE_TERMS: usize = 256;
/// Adding this to an `f32` rounds it to an integer, and leaves that integer in the low bits.
pub(super) const ROUNDING_BIAS: f32 = 12_582_912.0;

/// A family of kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum KernelKind {
    /// x·z
    Linear,
    /// (γ x·z + coef0)^degree
    Poly,
    /// exp(−γ‖x − z‖²)
    Rbf,
}

/// A kernel that is not linear, with its constants.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Kernel {
    /// (γ x·z + coef0)^degree
    Poly { gamma: f64, coef0: f64, degree: u32 },
    /// exp(−γ‖x − z‖²)
    Rbf { gamma: f64 },
}

impl Kernel {
    pub(crate) fn check(self) -> Result<(), IllegalSetting> {
        let (Self::Poly { gamma, .. } | Self::Rbf { gamma }) = self;
        check_rule(
            gamma > 0.0 && gamma <= 1e30,
            "train.kernel_gamma",
            gamma,
            "above 0, and at most 1e30",
        )?;
        if let Self::Poly { coef0, degree, .. } = self {
            check_range("train.degree", degree, 1..=10)?;
            check_range("train.coef0", coef0, 0.0..=1e6)?;
        }
        Ok(())
    }

    /// K(x, z), from x·z and ‖x − z‖².
    pub(crate) fn evaluate(self, dot: f64, squared_distance: f64) -> f64 {
        match self {
            Self::Poly { gamma, coef0, degree } => (gamma * dot + coef0).powi(degree as i32),
            Self::Rbf { gamma } => (-gamma * squared_distance).exp(),
        }
    }

    /// Turns the dot products of one vector with others into kernel values, given their squared norms.
    #[inline(always)]
    pub(super) fn apply_to_dots(self, norm: f32, other_norms: &[f32], dots: &mut [f32]) {
        // Plain loops, which the compiler turns into SIMD for the dispatched instruction set.
        match self {
            Self::Poly { gamma, coef0, degree } => {
                for dot in dots {
                    let base = gamma as f32 * *dot + coef0 as f32;
                    let squares = [base, base * base, (base * base).powi(2), (base * base).powi(4)];
                    *dot = (0..4).fold(1.0, |power, bit| {
                        if degree >> bit & 1 == 1 { power * squares[bit] } else { power }
                    });
                }
            }
            Self::Rbf { gamma } => {
                let factor = -(gamma as f32) * LOG2_E;
                for (dot, other) in dots.iter_mut().zip(other_norms) {
                    *dot = compute_exp2(factor * (norm + other - 2.0 * *dot));
                }
            }
        }
    }
}

/// 2^x for x ≤ 0, to within 3e-7 of its value. The standard one does not vectorise.
#[inline(always)]
fn compute_exp2(x: f32) -> f32 {
    /// ln(2)^k / k!, from k = 6 down.
    const SERIES: [f32; 7] = [
        1.540_353e-4,
        1.333_355_8e-3,
        9.618_129e-3,
        5.550_411e-2,
        0.240_226_5,
        std::f32::consts::LN_2,
        1.0,
    ];
    // The floor keeps later products clear of subnormal numbers, which are slow.
    let x = x.clamp(-100.0, 0.0);
    let rounded = x + ROUNDING_BIAS;
    let fraction = x - (rounded - ROUNDING_BIAS);
    let series = SERIES[1..].iter().fold(SERIES[0], |sum, factor| sum * fraction + factor);
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

pub(super) fn compute_squared_norm(row: &[f32]) -> f32 {
    let row = ndarray::aview1(row);
    row.dot(&row)
}

/// Σ coefficient × K(vector, ·), with a coefficient for each vector and output.
#[derive(Clone, Copy)]
pub(super) struct Expansion<'a> {
    pub(super) kernel: Kernel,
    pub(super) vectors: ArrayView2<'a, f32>,
    pub(super) norms: &'a [f32],
    pub(super) coefficients: ArrayView2<'a, f32>,
}

impl Expansion<'_> {
    /// Adds its value at each of `rows` to that row's outputs in `scores`, on all threads. A row's
    /// result does not depend on the rows beside it, and so not on the number of threads.
    pub(super) fn add_to(&self, rows: &[&[f32]], scores: &mut [f64]) {
        if self.norms.is_empty() {
            return;
        }
        let tile = rows
            .len()
            .div_ceil(rayon::current_num_threads())
            .next_multiple_of(64)
            .clamp(64, TILE_ROWS);
        let tiles =
            rows.par_chunks(tile).zip(scores.par_chunks_mut(tile * self.coefficients.ncols()));
        tiles.for_each(|(rows, scores)| self.add_to_tile(rows, scores));
    }

    fn add_to_tile(&self, rows: &[&[f32]], scores: &mut [f64]) {
        let outputs = self.coefficients.ncols();
        // With a column for each row, the product packs it by plain copies.
        let columns =
            Array2::from_shape_fn((self.vectors.ncols(), rows.len()), |(feature, row)| {
                rows[row][feature]
            });
        let row_norms: Vec<f32> = rows.iter().map(|row| compute_squared_norm(row)).collect();
        let mut dots = Array2::zeros((TILE_TERMS.min(self.norms.len()), rows.len()));
        let mut sums = vec![0.0f64; outputs * rows.len()];
        for (tile, vectors) in self.vectors.axis_chunks_iter(Axis(0), TILE_TERMS).enumerate() {
            let mut dots = dots.slice_mut(s![..vectors.nrows(), ..]);
            general_mat_mul(1.0, &vectors, &columns, 0.0, &mut dots);
            let dots = dots.into_slice().expect("whole rows are contiguous");
            dispatch!(simd::get_level(), _simd => {
                for (term, values) in (tile * TILE_TERMS..).zip(dots.chunks_exact_mut(rows.len())) {
                    self.kernel.apply_to_dots(self.norms[term], &row_norms, values);
                    // A term counts for few classes, so this is faster than a second product.
                    for (&coefficient, sums) in self.coefficients.row(term).iter().zip(sums.chunks_exact_mut(rows.len())) {
                        if coefficient != 0.0 {
                            for (sum, &value) in sums.iter_mut().zip(&*values) {
                                *sum += f64::from(coefficient) * f64::from(value);
                            }
                        }
                    }
                }
            });
        }
        for (row, scores) in scores.chunks_exact_mut(outputs).enumerate() {
            for (output, score) in scores.iter_mut().enumerate() {
                *score += sums[output * rows.len() + row];
            }
        }
    }
}
