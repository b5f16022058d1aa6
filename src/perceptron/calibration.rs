//! Class probabilities from a perceptron's scores.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1};
use serde::{Deserialize, Serialize};

use super::decision::select_class;

/// Maps scores to class probabilities.
///
/// The predicted class has probability 1 / (1 + m × exp(−β × gap)), where the gap is the difference
/// between the two best scores: Platt's (1999) sigmoid, fitted to whether the prediction is correct.
/// So it ranks rows as the gap does, which a softmax does worse. The other classes share the rest by
/// the softmax of β × score, and none exceeds the predicted class.
///
/// ```
/// use hoglet::perceptron::Calibration;
/// use ndarray::array;
///
/// // Two classes have one score, which is above 0 for the second.
/// let calibration = Calibration::fit(array![[-2.0], [-1.0], [1.0], [2.0]].view(), &[0, 0, 1, 1]);
/// let probabilities = calibration.compute_probabilities(array![[0.0], [2.0]].view());
/// assert_eq!(probabilities.row(0), array![0.5, 0.5]);
/// assert!(probabilities[[1, 1]] > 0.8);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedCalibration")]
pub struct Calibration {
    /// β, at least 0.
    inverse_temperature: f64,
    /// m, the odds against the predicted class at a gap of 0: from 1 to the number of other classes.
    tie_odds: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UncheckedCalibration {
    inverse_temperature: f64,
    tie_odds: f64,
}

impl TryFrom<UncheckedCalibration> for Calibration {
    type Error = String;

    fn try_from(unchecked: UncheckedCalibration) -> Result<Self, String> {
        let UncheckedCalibration { inverse_temperature, tie_odds } = unchecked;
        for (name, value, minimum) in
            [("inverse_temperature", inverse_temperature, 0.0), ("tie_odds", tie_odds, 1.0)]
        {
            if !(minimum..f64::INFINITY).contains(&value) {
                return Err(format!(
                    "`{name}` is {value}; it must be finite and at least {minimum}"
                ));
            }
        }
        Ok(Self { inverse_temperature, tie_odds })
    }
}

impl Calibration {
    /// Fits `scores` of shape (rows, outputs) to `targets`, the index of each row's class. The rows
    /// must be ones that the scoring model was not trained on. Without rows, or if the
    /// predictions are all wrong, every class gets the same probability.
    ///
    /// # Panics
    /// If there is not one target for each row.
    pub fn fit(scores: ArrayView2<'_, f64>, targets: &[usize]) -> Self {
        assert_eq!(scores.nrows(), targets.len(), "there must be a target for each row of scores");
        let max_odds = (scores.ncols().max(2) - 1) as f64;
        let (gaps, is_correct): (Vec<f64>, Vec<bool>) = (scores.rows().into_iter().zip(targets))
            .map(|(scores, &target)| (compute_gap(scores), select_class(scores).0 == target))
            .unzip();
        let mean_gap = gaps.iter().sum::<f64>() / gaps.len() as f64;
        if !mean_gap.is_normal() {
            return Self { inverse_temperature: 0.0, tie_odds: max_odds };
        }
        // Platt's smoothed targets keep the optimum finite when every row is correct.
        let smoothing = 1.0 / (targets.len() + 2) as f64;
        let samples = Vec::from_iter(gaps.iter().zip(is_correct).map(|(gap, is_correct)| {
            (gap / mean_gap, if is_correct { 1.0 - smoothing } else { smoothing / max_odds })
        }));
        let (slope, log_odds) = fit_sigmoid(&samples, max_odds.ln());
        Self { inverse_temperature: slope / mean_gap, tie_odds: log_odds.exp() }
    }

    /// The probabilities, of shape (rows, classes), for `scores` of shape (rows, outputs).
    pub fn compute_probabilities(&self, scores: ArrayView2<'_, f64>) -> Array2<f64> {
        let mut probabilities = Array2::zeros((scores.nrows(), scores.ncols().max(2)));
        for (scores, probabilities) in scores.rows().into_iter().zip(probabilities.rows_mut()) {
            self.fill_probabilities(scores, probabilities);
        }
        probabilities
    }

    fn fill_probabilities(&self, scores: ArrayView1<'_, f64>, mut output: ArrayViewMut1<'_, f64>) {
        let ((predicted, best_score), gap) = (select_class(scores), compute_gap(scores));
        let other_count = (output.len() - 1) as f64;
        let odds = self.tie_odds.min(other_count) * (-self.inverse_temperature * gap).exp();
        // Relative to the runner-up, which gets 1.
        output.fill(1.0);
        if scores.len() > 1 {
            output.zip_mut_with(&scores, |weight, score| {
                *weight = (self.inverse_temperature * (score - best_score + gap)).exp();
            });
        }
        output[predicted] = 0.0;
        let (total, uniform) = (output.sum(), 1.0 / other_count);
        // Near a tie, the shares are mixed with uniform ones until the runner-up's odds are 1.
        let mixing =
            if odds > total { (1.0 / odds - uniform) / (1.0 / total - uniform) } else { 1.0 };
        output.mapv_inplace(|weight| {
            let share = mixing * weight / total + (1.0 - mixing) * uniform;
            (odds * share).min(1.0) / (1.0 + odds)
        });
        output[predicted] = 1.0 / (1.0 + odds);
    }
}

/// The best score less the second best. One output stands for two classes.
fn compute_gap(scores: ArrayView1<'_, f64>) -> f64 {
    if scores.len() == 1 {
        return scores[0].abs();
    }
    let (best, second) = scores
        .fold((f64::NEG_INFINITY, f64::NEG_INFINITY), |(best, second), &score| {
            (best.max(score), second.max(best.min(score)))
        });
    best - second
}

/// The `slope` ≥ 0 and the `offset` from 0 to `max_offset` that minimise the log loss of
/// sigmoid(`slope` × x − `offset`) on `samples` of (x, target). The mean x must be about 1.
fn fit_sigmoid(samples: &[(f64, f64)], max_offset: f64) -> (f64, f64) {
    // Newton's step along the direction in which the logit changes by `derivative(x)`.
    let compute_step = |slope: f64, offset: f64, derivative: fn(f64) -> f64| {
        let (mut gradient, mut curvature) = (0.0, f64::MIN_POSITIVE);
        for &(x, target) in samples {
            let probability = 1.0 / (1.0 + (offset - slope * x).exp());
            gradient += (probability - target) * derivative(x);
            curvature += probability * (1.0 - probability) * derivative(x).powi(2);
        }
        -gradient / curvature
    };
    // The loss is convex, so coordinate descent finds the minimum. The limits prevent overshooting.
    let (mut slope, mut offset) = (0.0f64, 0.0f64);
    for _ in 0..300 {
        let previous = (slope, offset);
        let slope_step = compute_step(slope, offset, |x| x);
        slope = (slope + slope_step.clamp(-0.5 - slope / 2.0, 1.0 + slope)).max(0.0);
        offset = (offset + compute_step(slope, offset, |_| -1.0).clamp(-1.0, 1.0))
            .clamp(0.0, max_offset);
        if (slope - previous.0).abs() + (offset - previous.1).abs() < 1e-7 {
            break;
        }
    }
    (slope, offset)
}
