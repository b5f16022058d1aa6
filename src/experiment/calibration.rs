//! Fits a classifier's probabilities on out-of-fold scores of its training rows.

use ndarray::Array2;

use super::trial::{Classifier, FeatureMatrix};
use crate::perceptron::{Calibration, TrainingCallbacks};
use crate::{Config, Error, Progress};

const FOLD_COUNT: usize = 5;
/// Folds are scored until there are this many held-out rows, so large data needs one more training.
const MIN_HELD_OUT_ROWS: usize = 2000;
/// More held-out rows of one fold than this would not change the fit.
const MAX_FOLD_ROWS: usize = 6000;
/// The rows on which the scales of two classifiers' scores are compared.
const SCALE_SAMPLE_ROWS: usize = 500;

/// Calibrates `classifier`, which was trained on `train_rows` with `config` and `seed`. No other row
/// is read. Returns `None` if the rows cannot be split, as when they are all in one group.
pub(super) fn fit_calibration(
    matrix: &FeatureMatrix<'_>,
    config: &Config,
    train_rows: &[usize],
    classifier: &Classifier,
    seed: u32,
    progress: &Progress,
) -> Result<Option<Calibration>, Error> {
    let mut fold_counts = (2..=FOLD_COUNT).rev();
    let Some(folds) =
        fold_counts.find_map(|count| matrix.task.make_folds(config, train_rows, count, seed).ok())
    else {
        return Ok(None);
    };
    let (mut scores, mut targets) = (Vec::new(), Vec::new());
    for fold in folds.iter().filter(|fold| !fold.train.is_empty() && !fold.test.is_empty()) {
        if targets.len() >= MIN_HELD_OUT_ROWS {
            break;
        }
        let callbacks =
            TrainingCallbacks { progress: Some(progress), ..TrainingCallbacks::default() };
        let fold_classifier = matrix.train_classifier(config, &fold.train, seed, callbacks)?;
        progress.begin_stage("calibration", 0);
        // A perceptron's scores grow with its updates, so the fold's are brought to the scale of
        // `classifier`, on rows that both were trained on.
        let shared_rows = sample_rows(&fold.train, SCALE_SAMPLE_ROWS);
        let ratio = compute_norm(&classifier.compute_scores(matrix, &shared_rows)?)
            / compute_norm(&fold_classifier.compute_scores(matrix, &shared_rows)?);
        let ratio = if ratio.is_finite() { ratio } else { 0.0 };
        let held_out_rows = sample_rows(&fold.test, MAX_FOLD_ROWS);
        scores.extend(fold_classifier.compute_scores(matrix, &held_out_rows)? * ratio);
        targets.extend(held_out_rows.iter().map(|&row| matrix.task.targets()[row]));
    }
    let scores = Array2::from_shape_vec((targets.len(), classifier.decision.bias().len()), scores)
        .expect("every fold has the task's outputs");
    Ok((!targets.is_empty()).then(|| Calibration::fit(scores.view(), &targets)))
}

/// At most `count` of `rows`, evenly spaced.
fn sample_rows(rows: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(rows.len());
    (0..count).map(|index| rows[index * rows.len() / count]).collect()
}

fn compute_norm(scores: &Array2<f64>) -> f64 {
    scores.iter().map(|score| score * score).sum::<f64>().sqrt()
}
