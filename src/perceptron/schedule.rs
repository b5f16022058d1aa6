//! The order in which the training loop visits the rows.

use super::resolved::{ResolvedTrainOptions, RowOrder};
use crate::util::rng::Rng;

/// Rows that are passed to a form together, so that it can score or prefetch them ahead.
pub(super) const BLOCK_ROWS: usize = 1024;
/// A batch of at least this many rows is a block of its own.
pub(super) const LARGE_BATCH_ROWS: usize = 64;

/// Yields row indices, a block at a time.
pub(super) struct Schedule {
    order: RowOrder,
    batch_size: usize,
    row_count: usize,
    rng: Rng,
    /// The current epoch's order, or the current block's draws.
    rows: Vec<usize>,
    remaining_iterations: u64,
    /// The start of the next block in `rows`.
    next_position: usize,
    epoch_count: u64,
}

impl Schedule {
    pub(super) fn new(options: &ResolvedTrainOptions, row_count: usize, seed: u32) -> Self {
        let (rows, remaining_iterations) = match options.order {
            RowOrder::Sampled { max_iteration, .. } => (Vec::new(), max_iteration),
            RowOrder::Cyclic { epochs }
            | RowOrder::Shuffled { epochs }
            | RowOrder::ShuffledOnce { epochs } => {
                (Vec::from_iter(0..row_count), epochs.saturating_mul(row_count as u64))
            }
        };
        Self {
            order: options.order,
            batch_size: options.batch_size(),
            row_count,
            rng: Rng::new(seed),
            next_position: rows.len(),
            rows,
            remaining_iterations,
            epoch_count: 0,
        }
    }

    pub(super) fn remaining_iterations(&self) -> u64 {
        self.remaining_iterations
    }

    /// The epochs that were begun, if the order has epochs.
    pub(super) fn epoch_count(&self) -> Option<u64> {
        (self.epoch_count > 0).then_some(self.epoch_count)
    }

    /// Whether the last block ended an epoch.
    pub(super) fn is_at_epoch_end(&self) -> bool {
        self.epoch_count > 0 && self.next_position == self.row_count
    }

    /// A whole number of batches, or an empty slice when the schedule is finished.
    pub(super) fn next_block(&mut self) -> &[usize] {
        let max_batches = match self.batch_size {
            LARGE_BATCH_ROWS.. => 1,
            batch_size => BLOCK_ROWS.div_ceil(batch_size),
        };
        let length = self.remaining_iterations.min(max_batches as u64) as usize * self.batch_size;
        if let RowOrder::Sampled { .. } = self.order {
            self.rows.clear();
            self.rows.extend((0..length).map(|_| self.rng.next_index(self.row_count)));
            self.next_position = 0;
        } else if self.next_position == self.row_count && length > 0 {
            if matches!(
                (self.order, self.epoch_count),
                (RowOrder::Shuffled { .. }, _) | (RowOrder::ShuffledOnce { .. }, 0)
            ) {
                self.rng.shuffle_slice(&mut self.rows);
            }
            self.epoch_count += 1;
            self.next_position = 0;
        }
        let block =
            &self.rows[self.next_position..self.rows.len().min(self.next_position + length)];
        self.next_position += block.len();
        self.remaining_iterations -= (block.len() / self.batch_size) as u64;
        block
    }
}
