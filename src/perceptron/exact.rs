//! The dual form in floating point: a coefficient for each row and output, under any kernel.
//!
//! Every row keeps its scores. Each epoch visits the same blocks in the same order, so a block needs
//! only the updates since its last visit, and one matrix product applies them. All training then
//! costs rows × updates kernel values, however many epochs there are, and no Gram matrix.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::dispatch;
use ndarray::{Array1, ArrayView2};

use super::Decision;
use super::form::{Form, Update};
use super::kernel::{Expansion, compute_squared_norm};
use super::schedule::BLOCK_ROWS;
use super::support::SupportSet;
use super::vectors::Vectors;
use crate::OutOfMemory;
use crate::util::simd;

pub(super) struct ExactForm<'a> {
    support: SupportSet<'a>,
    /// The rows' scores as of their block's last visit, in the epoch's order.
    scores: Vec<f64>,
    /// The current block's positions in the epoch.
    block: Range<usize>,
    block_rows: Vec<usize>,
    pending: PendingUpdates,
    current: BlockUpdates,
}

/// The updates of the last epoch's worth of blocks.
#[derive(Default)]
struct PendingUpdates {
    vectors: Vec<f32>,
    norms: Vec<f32>,
    amounts: Vec<f32>,
    /// The number of leading terms that every row has applied.
    expired_count: usize,
    /// The start and the number of terms of each block, oldest first.
    blocks: VecDeque<(usize, usize)>,
}

/// The current block's updates, which its later rows apply at once.
struct BlockUpdates {
    vectors: Vectors<f32>,
    norms: Vec<f32>,
    /// The term, the output and the amount of each change.
    changes: Vec<(usize, usize, f32)>,
    kernel_values: Vec<f32>,
}

impl<'a> ExactForm<'a> {
    pub(super) fn new(support: SupportSet<'a>) -> Self {
        let rows = support.rows;
        Self {
            scores: vec![0.0; rows.len() * support.output_count],
            support,
            block: 0..0,
            block_rows: Vec::new(),
            pending: PendingUpdates::default(),
            current: BlockUpdates {
                vectors: Vectors::zeros(BLOCK_ROWS.min(rows.len()), rows[0].len()),
                norms: Vec::new(),
                changes: Vec::new(),
                kernel_values: Vec::new(),
            },
        }
    }

    /// Moves the finished block's updates from `current` to `pending`.
    fn finish_block(&mut self) -> Result<(), OutOfMemory> {
        let Self { support, pending, current, .. } = self;
        let (first_term, term_count) = (pending.norms.len(), current.norms.len());
        if (first_term + term_count) * support.rows[0].len() > pending.vectors.capacity() {
            support.check_memory(2 * (first_term + term_count))?;
        }
        (0..term_count).for_each(|term| pending.vectors.extend(current.vectors.get(term)));
        pending.norms.append(&mut current.norms);
        pending.amounts.resize((first_term + term_count) * support.output_count, 0.0);
        for (term, output, amount) in current.changes.drain(..) {
            pending.amounts[(first_term + term) * support.output_count + output] = amount;
        }
        pending.blocks.push_back((self.block.start, term_count));
        Ok(())
    }
}

impl PendingUpdates {
    /// Drops the updates from the previous visit of the block at `start`, which has applied them.
    fn expire_block(&mut self, start: usize, feature_count: usize, output_count: usize) {
        if let Some((_, term_count)) = self.blocks.pop_front_if(|(oldest, _)| *oldest == start) {
            self.expired_count += term_count;
        }
        if 2 * self.expired_count > self.norms.len() {
            self.vectors.drain(..self.expired_count * feature_count);
            self.norms.drain(..self.expired_count);
            self.amounts.drain(..self.expired_count * output_count);
            self.expired_count = 0;
        }
    }

    /// The unexpired part of `values`, which has `width` values for each term.
    fn view_unexpired<'a>(&self, values: &'a [f32], width: usize) -> ArrayView2<'a, f32> {
        let shape = (self.norms.len() - self.expired_count, width);
        ArrayView2::from_shape(shape, &values[self.expired_count * width..])
            .expect("there are values for each term")
    }
}

impl Form for ExactForm<'_> {
    fn begin_block(&mut self, block: &[usize]) -> Result<(), OutOfMemory> {
        if !self.block.is_empty() {
            self.finish_block()?;
        }
        let SupportSet { rows, kernel, output_count, .. } = self.support;
        let (start, feature_count) = (self.block.end % rows.len(), rows[0].len());
        self.block = start..start + block.len();
        block.clone_into(&mut self.block_rows);

        let pending = &self.pending;
        let expansion = Expansion {
            kernel,
            vectors: pending.view_unexpired(&pending.vectors, feature_count),
            norms: &pending.norms[pending.expired_count..],
            coefficients: pending.view_unexpired(&pending.amounts, output_count),
        };
        let rows: Vec<&[f32]> = block.iter().map(|&row| rows[row]).collect();
        expansion
            .add_to(&rows, &mut self.scores[start * output_count..self.block.end * output_count]);
        self.pending.expire_block(start, feature_count, output_count);
        Ok(())
    }

    fn compute_scores(&mut self, position: usize, scores: &mut [f64]) {
        let SupportSet { rows, kernel, output_count, .. } = self.support;
        scores.copy_from_slice(
            &self.scores[(self.block.start + position) * output_count..][..output_count],
        );
        let BlockUpdates { vectors, norms, changes, kernel_values } = &mut self.current;
        if norms.is_empty() {
            return;
        }
        let row = rows[self.block_rows[position]];
        kernel_values.resize(norms.len(), 0.0);
        vectors.compute_dots(row, kernel_values);
        dispatch!(simd::get_level(), _simd => kernel.apply_to_dots(compute_squared_norm(row), norms, kernel_values));
        for &(term, output, amount) in &*changes {
            scores[output] += f64::from(amount) * f64::from(kernel_values[term]);
        }
    }

    fn apply_update(&mut self, update: Update<'_>) {
        let (row, current) = (self.block_rows[update.position], &mut self.current);
        let term = current.norms.len();
        current.vectors.get_mut(term).copy_from_slice(self.support.rows[row]);
        current.norms.push(compute_squared_norm(self.support.rows[row]));
        let changes = update.changes.iter().map(|&(output, amount)| (term, output, amount as f32));
        current.changes.extend(changes);
        self.support.add_update(row, update);
    }

    fn build_decision(&self, time_scale: f64, bias: Array1<f64>) -> Result<Decision, OutOfMemory> {
        self.support.build_decision(time_scale, bias)
    }
}
