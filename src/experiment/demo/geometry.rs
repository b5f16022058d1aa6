//! What the points themselves tell: their Gram matrix, whether a line separates them, and how many
//! updates that may take.

use serde::Serialize;

use super::history::compute_margins;
use super::points::Point;
use crate::perceptron::{Decision, Kernel};

/// Novikoff's theorem (1962): a perceptron makes at most (R/γ)² updates. With a kernel, lengths are
/// those of its feature space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Novikoff {
    /// R, the largest ‖(x, 1)‖.
    pub radius: f64,
    /// γ, the smallest y(w·x + b) / ‖(w, b)‖ of the separator that was found.
    pub margin: f64,
    /// (R/γ)².
    pub bound: f64,
}

impl Novikoff {
    /// The bound that `decision`, whose coefficients are `alpha`, gives if it separates the points.
    pub(super) fn new(
        points: &[Point],
        alpha: &[f64],
        decision: &Decision,
        kernel: Option<Kernel>,
    ) -> Option<Self> {
        let margins = Vec::from_iter(compute_margins(decision, points));
        let min_margin = margins.iter().copied().fold(f64::INFINITY, f64::min);
        let squared_radius = points
            .iter()
            .map(|point| evaluate_kernel(kernel, point, point) + 1.0)
            .fold(0.0, f64::max);
        // (w, b) is Σ α y (x, 1), so its product with itself is Σ α y f(x).
        let squared_norm: f64 =
            alpha.iter().zip(&margins).map(|(alpha, margin)| alpha * margin).sum();
        (min_margin > 0.0).then(|| Self {
            radius: squared_radius.sqrt(),
            margin: min_margin / squared_norm.sqrt(),
            bound: squared_radius * squared_norm / (min_margin * min_margin),
        })
    }
}

fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

fn subtract_points(a: &Point, b: &Point) -> [f64; 2] {
    [a.x[0] - b.x[0], a.x[1] - b.x[1]]
}

fn evaluate_kernel(kernel: Option<Kernel>, a: &Point, b: &Point) -> f64 {
    let (product, difference) = (dot(a.x, b.x), subtract_points(a, b));
    kernel.map_or(product, |kernel| kernel.evaluate(product, dot(difference, difference)))
}

pub(super) fn compute_gram_matrix(points: &[Point], kernel: Option<Kernel>) -> Vec<Vec<f64>> {
    points.iter().map(|a| points.iter().map(|b| evaluate_kernel(kernel, a, b)).collect()).collect()
}

/// A line separates the classes just when all the vectors from a negative point to a positive one
/// lie in a cone of less than 180°.
pub(super) fn is_separable(points: &[Point]) -> bool {
    let (positive, negative): (Vec<&Point>, Vec<_>) =
        points.iter().partition(|point| point.y > 0.0);
    // Decimals that lie on one line do so only to within rounding.
    let cross = |a: [f64; 2], b: [f64; 2]| {
        let (forward, back) = (a[0] * b[1], a[1] * b[0]);
        if (forward - back).abs() <= 1e-11 * forward.abs() { 0.0 } else { forward - back }
    };
    let [mut right, mut left] = [subtract_points(positive[0], negative[0]); 2];
    for vector in
        positive.iter().flat_map(|to| negative.iter().map(|from| subtract_points(to, from)))
    {
        match (cross(right, vector), cross(vector, left)) {
            (0.0, 0.0) if dot(right, vector) <= 0.0 => return false,
            (from_right, to_left) if from_right >= 0.0 && to_left >= 0.0 => {}
            (from_right, _) if from_right > 0.0 => left = vector,
            (_, to_left) if to_left > 0.0 => right = vector,
            _ => return false,
        }
    }
    true
}
