//! The coefficients of the dual form, from which its model is built.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2};

use super::Decision;
use super::form::Update;
use super::kernel::Kernel;
use crate::OutOfMemory;
use crate::text::thousands;
use crate::util::memory;

/// The training rows, with the accumulated updates of those that caused any.
pub(super) struct SupportSet<'a> {
    pub(super) rows: &'a [&'a [f32]],
    pub(super) kernel: Kernel,
    pub(super) output_count: usize,
    /// The sum and the time-weighted sum of the updates, by row and output.
    sums: BTreeMap<(usize, usize), (f64, f64)>,
}

impl<'a> SupportSet<'a> {
    /// Fails if the scores that a dual form keeps for every row would not fit in memory.
    pub(super) fn new(
        rows: &'a [&'a [f32]],
        output_count: usize,
        kernel: Kernel,
    ) -> Result<Self, OutOfMemory> {
        // The quantized rows take an eighth of an `f64` for each feature.
        memory::check_available::<f64>(rows.len(), output_count + rows[0].len() / 8, || {
            let [row_count, class_count] = [rows.len(), output_count.max(2)].map(thousands);
            format!("the scores of {row_count} rows for {class_count} classes")
        })?;
        Ok(Self { rows, kernel, output_count, sums: BTreeMap::new() })
    }

    pub(super) fn check_memory(&self, vector_count: usize) -> Result<(), OutOfMemory> {
        memory::check_available::<f32>(vector_count, self.rows[0].len() + self.output_count, || {
            format!("{} support vectors", thousands(vector_count))
        })
    }

    pub(super) fn add_update(&mut self, row: usize, update: Update<'_>) {
        for &(output, amount) in update.changes {
            let (sum, timed_sum) = self.sums.entry((row, output)).or_default();
            *sum += amount;
            *timed_sum += amount * update.time;
        }
    }

    pub(super) fn build_decision(
        &self,
        time_scale: f64,
        bias: Array1<f64>,
    ) -> Result<Decision, OutOfMemory> {
        let mut support: Vec<usize> = self.sums.keys().map(|&(row, _)| row).collect();
        support.dedup();
        self.check_memory(support.len())?;
        let mut coefficients = Array2::zeros((support.len(), self.output_count));
        for (&(row, output), (sum, timed_sum)) in &self.sums {
            coefficients[[support.partition_point(|&other| other < row), output]] =
                (sum - time_scale * timed_sum) as f32;
        }
        let values = Vec::from_iter(support.iter().map(|&row| self.rows[row])).concat();
        let support_vectors = Array2::from_shape_vec((support.len(), self.rows[0].len()), values)
            .expect("the rows have one length");
        Ok(Decision::Kernel { kernel: self.kernel, support_vectors, coefficients, bias })
    }
}
