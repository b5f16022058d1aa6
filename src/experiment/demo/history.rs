//! Reconstructs the model after any update from the order of the updates.

use ndarray::{Array2, array};
use serde::Serialize;

use super::points::{Point, get_coordinates};
use crate::perceptron::{Decision, Kernel};

/// The most points whose coefficients each step lists.
const MAX_ALPHAS: usize = 10;
/// The most steps in a whole trace, and the steps in one that had to be shortened.
const WHOLE_TRACE: usize = 100_000;
const SHORT_TRACE: usize = 100;
/// The kernel values that the losses of a whole trace may take.
const TRACE_BUDGET: usize = 1_000_000_000;

/// An update, and the model just after it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    /// Its number, from 1.
    pub update: usize,
    /// The point that caused it, from 1.
    pub point: usize,
    /// The weights, unless the kernel is not linear.
    pub w: Option<[f64; 2]>,
    /// The bias.
    pub b: f64,
    /// That point's coefficient.
    pub point_alpha: f64,
    /// Each point's coefficient, for up to 10 points.
    pub alpha: Option<Vec<f64>>,
    /// −Σ y f(x) over the misclassified points.
    pub loss: f64,
    /// The number of those points.
    pub wrong: usize,
}

#[derive(Clone, Debug)]
pub(super) struct History {
    /// The point of each update.
    pub(super) order: Vec<u32>,
    pub(super) step: f64,
    pub(super) kernel: Option<Kernel>,
}

/// The points that a model misclassifies.
pub(super) struct Mistakes {
    pub(super) loss: f64,
    pub(super) count: usize,
}

impl Mistakes {
    pub(super) fn from_decision(decision: &Decision, points: &[Point]) -> Self {
        let mistakes = compute_margins(decision, points).filter(|&margin| margin <= 0.0);
        let (loss, count) =
            mistakes.fold((0.0, 0), |(loss, count), margin| (loss - margin, count + 1));
        Self { loss, count }
    }
}

/// y f(x) for each point.
pub(super) fn compute_margins(decision: &Decision, points: &[Point]) -> impl Iterator<Item = f64> {
    decision
        .compute_scores(&get_coordinates(points))
        .into_iter()
        .zip(points)
        .map(|(score, point)| point.y * score)
}

/// At most `max_count` of `0..count`: the first `max_count / 2`, and then evenly spaced ones up to the last.
pub(super) fn sample_indices(count: usize, max_count: usize) -> impl Iterator<Item = usize> {
    let (kept, first) = (count.min(max_count), count.min(max_count) / 2);
    (0..first).chain(
        (1..=kept - first).map(move |index| first + index * (count - first) / (kept - first) - 1),
    )
}

impl History {
    /// Each point's coefficient after the last update.
    pub(super) fn compute_alpha(&self, points: usize) -> Vec<f64> {
        let mut alpha = vec![0.0; points];
        self.order.iter().for_each(|&point| alpha[point as usize] += self.step);
        alpha
    }

    /// Every step, or a sample if scoring all the points after each would take too long.
    pub(super) fn build_trace(
        &self,
        points: &[Point],
        support_vectors: Option<usize>,
    ) -> Vec<Step> {
        // Scoring a point on a line costs about as much as ten kernel values do.
        let cost = points.len() * support_vectors.unwrap_or(0).max(10);
        let count = self.order.len();
        let max_count =
            if count <= WHOLE_TRACE.min(TRACE_BUDGET / cost) { count } else { SHORT_TRACE };
        let steps =
            self.replay_updates(points, sample_indices(count, max_count).map(|index| index + 1));
        let scored = steps.map(|(step, decision)| {
            let Mistakes { loss, count: wrong } = Mistakes::from_decision(&decision, points);
            Step { loss, wrong, ..step }
        });
        scored.collect()
    }

    /// The step, not yet scored, and the model after each of `updates`, sorted in ascending order from 1.
    pub(super) fn replay_updates(
        &self,
        points: &[Point],
        updates: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = (Step, Decision)> {
        let (mut w, mut b, mut alpha, mut done) = ([0.0; 2], 0.0, vec![0.0; points.len()], 0);
        updates.map(move |update| {
            for &index in &self.order[std::mem::replace(&mut done, update)..update] {
                let Point { x, y } = points[index as usize];
                w = [0, 1].map(|axis| w[axis] + self.step * y * x[axis]);
                b += self.step * y;
                alpha[index as usize] += self.step;
            }
            let decision = match self.kernel {
                None => Decision::Linear { weights: array![[w[0], w[1]]], bias: array![b] },
                Some(kernel) => build_kernel_decision(kernel, points, &alpha, b),
            };
            let index = self.order[update - 1] as usize;
            let step = Step {
                update,
                point: index + 1,
                w: self.kernel.is_none().then_some(w),
                b,
                point_alpha: alpha[index],
                alpha: (points.len() <= MAX_ALPHAS).then(|| alpha.clone()),
                loss: 0.0,
                wrong: 0,
            };
            (step, decision)
        })
    }
}

fn build_kernel_decision(kernel: Kernel, points: &[Point], alpha: &[f64], b: f64) -> Decision {
    let terms = Vec::from_iter(points.iter().zip(alpha).filter(|(_, alpha)| **alpha > 0.0));
    Decision::Kernel {
        kernel,
        support_vectors: Array2::from_shape_fn((terms.len(), 2), |(term, axis)| {
            terms[term].0.x[axis] as f32
        }),
        coefficients: Array2::from_shape_fn((terms.len(), 1), |(term, _)| {
            (terms[term].0.y * terms[term].1) as f32
        }),
        bias: array![b],
    }
}
