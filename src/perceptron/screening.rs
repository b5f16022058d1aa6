//! Rules that let the training loop count a row as correct without scoring it.

use std::f64::consts::SQRT_2;

use super::form::Form;
use super::statistics::sum_squares;
use super::vectors::Lane;
use super::weights::LinearForm;

/// Selects the rows that the form `F` must score. The default methods select every row.
pub(super) trait Screen<F: Form> {
    /// Called before each block, with the current model.
    fn observe_model(&mut self, _form: &F, _bias: &[f64], _block_rows: usize) {}

    fn is_active(&self, _row: usize) -> bool {
        true
    }

    fn record_margin(&mut self, _row: usize, _margin: f64) {}
}

pub(super) struct AllRows;

impl<F: Form> Screen<F> for AllRows {}

/// Skips the rows whose last margin exceeded the required one by some slack: Joachims's (1999)
/// shrinking. A sample of those rows is still scored. If it shows that too many updates are missed,
/// as on noisy labels or under a wide kernel, the slack grows, which brings rows back.
pub(super) struct Shrinking {
    required_margin: f64,
    slack: f64,
    /// Each row's last margin; for a monitored row, the one at which it would have been skipped.
    margins: Vec<f64>,
    /// Counted since the slack last grew.
    revisit_updates: usize,
    monitored_updates: usize,
}

impl Shrinking {
    /// In units of the learning step.
    const INITIAL_SLACK: f64 = 0.75;
    const SLACK_GROWTH: f64 = 1.5;
    /// One row in this many is monitored.
    const MONITOR_INTERVAL: usize = 16;
    /// The slack grows when the estimated missed updates exceed this fraction of those made.
    const MAX_MISSED_FRACTION: f64 = 0.15;
    /// With fewer updates by monitored rows, that estimate is too noisy.
    const MIN_MONITORED_UPDATES: usize = 6;

    pub(super) fn new(row_count: usize, required_margin: f64, learning_step: f64) -> Self {
        Self {
            required_margin,
            slack: Self::INITIAL_SLACK * learning_step,
            margins: vec![f64::NEG_INFINITY; row_count],
            revisit_updates: 0,
            monitored_updates: 0,
        }
    }

    fn is_past_slack(&self, row: usize) -> bool {
        self.margins[row] > self.required_margin + self.slack
    }
}

impl<F: Form> Screen<F> for Shrinking {
    fn observe_model(&mut self, _: &F, _: &[f64], _: usize) {
        let missed_updates = (self.monitored_updates * Self::MONITOR_INTERVAL) as f64;
        if self.monitored_updates >= Self::MIN_MONITORED_UPDATES
            && missed_updates > Self::MAX_MISSED_FRACTION * self.revisit_updates as f64
        {
            self.slack *= Self::SLACK_GROWTH;
            (self.revisit_updates, self.monitored_updates) = (0, 0);
        }
    }

    fn is_active(&self, row: usize) -> bool {
        // Fibonacci hashing, so that periodic labels do not bias the sample.
        let hash = (row as u32).wrapping_mul(0x9e37_79b9);
        !self.is_past_slack(row) || hash <= u32::MAX / Self::MONITOR_INTERVAL as u32
    }

    fn record_margin(&mut self, row: usize, margin: f64) {
        let is_update = margin <= self.required_margin;
        if self.is_past_slack(row) {
            self.monitored_updates += usize::from(is_update);
        } else {
            self.revisit_updates += usize::from(is_update && self.margins[row].is_finite());
            self.margins[row] = margin;
        }
    }
}

/// Skips rows that are provably still correct, so it changes no result. The model must be constant
/// within a block.
///
/// By the Cauchy–Schwarz inequality, a margin changes by at most ‖(x, 1)‖ times the distance that
/// (w, b) has moved, or √2 times that with several outputs. The distance is bounded by a path through
/// snapshots of the model, one for each epoch's worth of draws.
pub(super) struct MarginBounds<'a, X> {
    rows: &'a [&'a [X]],
    /// For each row, the largest change of its margin for a distance of 1; 0 until it is computed.
    sensitivities: Vec<f64>,
    /// For each row, the value of `path_length + drift` below which it is correct.
    limits: Vec<f64>,
    snapshot: Vec<f64>,
    output_count: usize,
    draws_since_snapshot: usize,
    /// The sum of the distances between consecutive snapshots.
    path_length: f64,
    /// The model's distance from the last snapshot.
    drift: f64,
}

impl<'a, X: Lane> MarginBounds<'a, X> {
    pub(super) fn new(rows: &'a [&'a [X]], output_count: usize) -> Self {
        Self {
            rows,
            sensitivities: vec![0.0; rows.len()],
            limits: vec![0.0; rows.len()],
            snapshot: Vec::new(),
            output_count,
            draws_since_snapshot: 0,
            path_length: 0.0,
            drift: 0.0,
        }
    }
}

impl<X: Lane> Screen<LinearForm<'_, X, f64>> for MarginBounds<'_, X> {
    fn observe_model(&mut self, form: &LinearForm<'_, X, f64>, bias: &[f64], block_rows: usize) {
        let model = || form.weights().iter().chain(bias);
        let squares = model().zip(&self.snapshot).map(|(value, old)| (value - old).powi(2));
        self.drift = squares.sum::<f64>().sqrt();
        self.draws_since_snapshot += block_rows;
        if self.snapshot.is_empty() || self.draws_since_snapshot >= self.rows.len() {
            self.snapshot = model().copied().collect();
            self.path_length += std::mem::take(&mut self.drift);
            self.draws_since_snapshot = 0;
        }
    }

    fn is_active(&self, row: usize) -> bool {
        // The factor covers rounding errors.
        self.limits[row] <= (self.path_length + self.drift) * (1.0 + 1e-6)
    }

    fn record_margin(&mut self, row: usize, margin: f64) {
        let sensitivity = &mut self.sensitivities[row];
        if *sensitivity == 0.0 {
            let factor = if self.output_count > 1 { SQRT_2 } else { 1.0 };
            *sensitivity = factor * (sum_squares(self.rows[row]) + 1.0).sqrt();
        }
        self.limits[row] = self.path_length - self.drift + margin / *sensitivity;
    }
}
