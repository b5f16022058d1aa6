//! The bias of each output, and the margin that it gives a row.

use std::hint::select_unpredictable;

use ndarray::Array1;

use super::form::Update;

/// The weight of a constant feature, for each output.
pub(super) struct Bias {
    /// The square of that feature: how far an update of size 1 moves the bias.
    step: f64,
    pub(super) sums: Vec<f64>,
    timed_sums: Vec<f64>,
}

impl Bias {
    pub(super) fn new(output_count: usize, step: f64) -> Self {
        Self { step, sums: vec![0.0; output_count], timed_sums: vec![0.0; output_count] }
    }

    pub(super) fn apply_update(&mut self, update: Update<'_>) {
        for &(output, amount) in update.changes {
            self.sums[output] += self.step * amount;
            self.timed_sums[output] += self.step * amount * update.time;
        }
    }

    /// `time_scale` is as in [`Form::build_decision`](super::form::Form::build_decision).
    pub(super) fn to_array(&self, time_scale: f64) -> Array1<f64> {
        self.sums
            .iter()
            .zip(&self.timed_sums)
            .map(|(sum, timed)| sum - time_scale * timed)
            .collect()
    }

    /// With the bias added to `scores`: the score of class `target` less the best other score, and
    /// the class of that score.
    #[inline]
    pub(super) fn compute_margin(&self, scores: &[f64], target: usize) -> (f64, usize) {
        if let [score] = scores {
            let score = score + self.sums[0];
            return (if target == 1 { score } else { -score }, 1 - target);
        }
        let mut best = (0, f64::NEG_INFINITY);
        for (class, (score, bias)) in scores.iter().zip(&self.sums).enumerate() {
            let score = select_unpredictable(class == target, f64::NEG_INFINITY, score + bias);
            best = select_unpredictable(score > best.1, (class, score), best);
        }
        (scores[target] + self.sums[target] - best.1, best.0)
    }
}
