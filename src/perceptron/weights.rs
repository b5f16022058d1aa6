//! The primal form: a weight for each feature and output.

use ndarray::{Array1, Array2};

use super::Decision;
use super::form::{Form, Update};
use super::vectors::{Lane, Vectors};
use crate::OutOfMemory;
use crate::util::{memory, simd};

/// How many rows ahead to prefetch. Shuffled rows come from main memory, which is the bottleneck.
const PREFETCH_DISTANCE: usize = 3;
/// How many rows ahead to prefetch a row's two ends, so that its pages are looked up in time.
const PAGE_PREFETCH_DISTANCE: usize = 16;

/// Weights of type `W` for rows of type `X`.
pub(super) struct LinearForm<'a, X, W> {
    rows: &'a [&'a [X]],
    /// The current block's rows. Looked up together, their cache misses overlap.
    block: Vec<&'a [X]>,
    sums: Vectors<W>,
    timed_sums: Option<Vectors<W>>,
    centering: Option<Centering<W>>,
}

/// Trains as if `mean` were subtracted from every row, without a copy of the rows.
struct Centering<W> {
    mean: Vectors<W>,
    /// −w · mean, for each output.
    offsets: Vec<f64>,
    centered_row: Vec<W>,
}

impl<'a, X: Lane, W: Lane> LinearForm<'a, X, W> {
    pub(super) fn new(
        rows: &'a [&'a [X]],
        output_count: usize,
        is_averaged: bool,
        mean: Option<&[f64]>,
    ) -> Result<Self, OutOfMemory> {
        let feature_count = rows[0].len();
        // The two sums, the result, and its copy for scoring.
        memory::check_available::<f64>(4 * output_count, feature_count, || {
            format!("the weights of {output_count} classes")
        })?;
        let centering = mean.map(|mean| Centering {
            mean: Vectors::from_rows(ndarray::aview1(mean).insert_axis(ndarray::Axis(0))),
            offsets: vec![0.0; output_count],
            centered_row: vec![W::default(); feature_count],
        });
        let zeros = || Vectors::zeros(output_count, feature_count);
        let timed_sums = is_averaged.then(zeros);
        Ok(Self { rows, block: Vec::new(), sums: zeros(), timed_sums, centering })
    }

    /// The current weights of all outputs, padded with zeros.
    pub(super) fn weights(&self) -> &[W] {
        self.sums.as_padded_slice()
    }
}

impl<X: Lane, W: Lane> Form for LinearForm<'_, X, W> {
    fn begin_block(&mut self, block: &[usize]) -> Result<(), OutOfMemory> {
        self.block.clear();
        self.block.extend(block.iter().map(|&row| self.rows[row]));
        self.block.iter().take(PREFETCH_DISTANCE).for_each(|row| simd::prefetch_slice(row));
        Ok(())
    }

    fn compute_scores(&mut self, position: usize, scores: &mut [f64]) {
        if let Some(row) = self.block.get(position + PAGE_PREFETCH_DISTANCE) {
            simd::prefetch_slice(&row[..1]);
            simd::prefetch_slice(&row[row.len() - 1..]);
        }
        if let Some(row) = self.block.get(position + PREFETCH_DISTANCE) {
            simd::prefetch_slice(row);
        }
        self.sums.compute_dots(self.block[position], scores);
        if let Some(centering) = &self.centering {
            scores.iter_mut().zip(&centering.offsets).for_each(|(score, offset)| *score += offset);
        }
    }

    fn apply_update(&mut self, update: Update<'_>) {
        let row = self.block[update.position];
        let Some(Centering { mean, offsets, centered_row }) = &mut self.centering else {
            return add_row(&mut self.sums, &mut self.timed_sums, update, row);
        };
        mean.subtract_from(0, row, centered_row);
        let mut dot = [0.0];
        mean.compute_dots::<W, f64>(centered_row, &mut dot);
        update.changes.iter().for_each(|&(output, amount)| offsets[output] -= amount * dot[0]);
        add_row(&mut self.sums, &mut self.timed_sums, update, centered_row);
    }

    fn build_decision(
        &self,
        time_scale: f64,
        mut bias: Array1<f64>,
    ) -> Result<Decision, OutOfMemory> {
        let weights =
            Array2::from_shape_fn((bias.len(), self.rows[0].len()), |(output, column)| {
                let timed =
                    self.timed_sums.as_ref().map_or(0.0, |sums| sums.get(output)[column].into());
                self.sums.get(output)[column].into() - time_scale * timed
            });
        if let Some(Centering { mean, .. }) = &self.centering {
            bias -= &weights.dot(&ndarray::aview1(mean.get(0)).mapv(Into::<f64>::into));
        }
        Ok(Decision::Linear { weights, bias })
    }
}

fn add_row<X: Lane, W: Lane>(
    sums: &mut Vectors<W>,
    timed_sums: &mut Option<Vectors<W>>,
    update: Update<'_>,
    row: &[X],
) {
    for &(output, amount) in update.changes {
        sums.add_scaled(output, amount, row);
        if let Some(timed_sums) = timed_sums {
            timed_sums.add_scaled(output, amount * update.time, row);
        }
    }
}
