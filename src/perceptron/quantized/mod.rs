//! The dual form under an RBF kernel, scored on rows that are rounded to 8 bits.
//!
//! As in the exact form, each row keeps its scores, and a block applies only the updates since its
//! last visit. The trained model holds the original rows.

mod panel;
mod rows;

use ndarray::Array1;
use rayon::prelude::*;

use self::panel::{PANEL_ROWS, Panel, Term};
pub(super) use self::rows::QuantizedRows;
use super::Decision;
use super::form::{Form, Update};
use super::support::SupportSet;
use crate::OutOfMemory;
use crate::util::simd;

/// Terms that are applied to every panel of a task before the next ones, so that they stay in cache.
const TILE_TERMS: usize = 192;
/// The most panels in one thread's task.
const TASK_PANELS: usize = 12;

pub(super) struct QuantizedForm<'a> {
    support: SupportSet<'a>,
    quantized: QuantizedRows,
    /// Every update so far.
    terms: Vec<Term>,
    /// Shape (rows, outputs).
    scores: Vec<f32>,
    /// For each row, the number of terms that `scores` includes.
    applied_counts: Vec<usize>,
    block: Vec<usize>,
    /// The current block's panels, each with the number of terms that its scores include.
    panels: Vec<(Panel, usize)>,
}

impl<'a> QuantizedForm<'a> {
    pub(super) fn new(support: SupportSet<'a>, quantized: QuantizedRows) -> Self {
        let row_count = support.rows.len();
        Self {
            scores: vec![0.0; row_count * support.output_count],
            applied_counts: vec![0; row_count],
            support,
            quantized,
            terms: Vec::new(),
            block: Vec::new(),
            panels: Vec::new(),
        }
    }

    /// Loads `rows`, which must have one applied count, into the panels, and applies the terms from
    /// that count to `end`.
    fn load_panels(&mut self, rows: &[usize], end: usize) {
        rows.clone_into(&mut self.block);
        let Some(&first_row) = rows.first() else { return };
        let Self { quantized, terms, scores, support, .. } = self;
        let pending = &terms[self.applied_counts[first_row]..end];
        let panel_count = rows.len().div_ceil(PANEL_ROWS);
        self.panels.resize_with(panel_count.max(self.panels.len()), Default::default);
        let task_count =
            panel_count.div_ceil(TASK_PANELS).next_multiple_of(rayon::current_num_threads());
        let task_panels = panel_count.div_ceil(task_count);
        let tasks = self.panels[..panel_count].par_chunks_mut(task_panels);
        tasks.zip(rows.par_chunks(task_panels * PANEL_ROWS)).for_each(|(panels, rows)| {
            for ((panel, applied_count), rows) in panels.iter_mut().zip(rows.chunks(PANEL_ROWS)) {
                panel.load_rows(quantized, rows, scores, support.output_count);
                *applied_count = end;
            }
            for tile in pending.chunks(TILE_TERMS) {
                tile.iter().for_each(|term| simd::prefetch_slice(quantized.get_words(term.row)));
                panels.iter_mut().for_each(|(panel, _)| panel.add_terms(quantized, tile));
            }
        });
    }

    /// Applies the terms up to `end` to the panels, and stores their scores.
    fn store_panels(&mut self, end: usize) {
        let Self { quantized, terms, .. } = self;
        let panels = &mut self.panels[..self.block.len().div_ceil(PANEL_ROWS)];
        panels.par_iter_mut().with_min_len(8).for_each(|(panel, applied_count)| {
            panel.add_terms(quantized, &terms[*applied_count..end]);
        });
        let output_count = self.support.output_count;
        for (position, &row) in self.block.iter().enumerate() {
            let scores = panels[position / PANEL_ROWS].0.get_scores(position % PANEL_ROWS);
            let stored = &mut self.scores[row * output_count..];
            stored.iter_mut().zip(scores).for_each(|(stored, score)| *stored = score);
            self.applied_counts[row] = end;
        }
    }
}

impl Form for QuantizedForm<'_> {
    fn begin_block(&mut self, block: &[usize]) -> Result<(), OutOfMemory> {
        self.store_panels(self.terms.len());
        // Rows that were skipped at earlier visits first catch up with the rest of the block.
        let latest = block.iter().map(|&row| self.applied_counts[row]).max().unwrap_or(0);
        let mut stale_rows = block.to_vec();
        stale_rows.retain(|&row| self.applied_counts[row] < latest);
        while let Some(&first_row) = stale_rows.first() {
            let count = self.applied_counts[first_row];
            let rows =
                Vec::from_iter(stale_rows.extract_if(.., |row| self.applied_counts[*row] == count));
            self.load_panels(&rows, latest);
            self.store_panels(latest);
        }
        self.load_panels(block, self.terms.len());
        Ok(())
    }

    fn compute_scores(&mut self, position: usize, scores: &mut [f64]) {
        let (panel, applied_count) = &mut self.panels[position / PANEL_ROWS];
        if *applied_count < self.terms.len() {
            panel.add_terms(&self.quantized, &self.terms[*applied_count..]);
            *applied_count = self.terms.len();
        }
        for (score, value) in scores.iter_mut().zip(panel.get_scores(position % PANEL_ROWS)) {
            *score = value.into();
        }
    }

    fn apply_update(&mut self, update: Update<'_>) {
        let row = self.block[update.position];
        let mut changes = [(0, 0.0); 2];
        for (change, &(output, amount)) in changes.iter_mut().zip(update.changes) {
            *change = (output as u32, amount as f32);
        }
        self.terms.push(Term { row, changes });
        self.support.add_update(row, update);
    }

    fn build_decision(&self, time_scale: f64, bias: Array1<f64>) -> Result<Decision, OutOfMemory> {
        self.support.build_decision(time_scale, bias)
    }
}
