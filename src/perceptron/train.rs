//! Sets up the training loop for a learner: its scales, its form and its screening.

use super::bias::Bias;
use super::decision::call_with_f32_rows;
use super::exact::ExactForm;
use super::quantized::{QuantizedForm, QuantizedRows};
use super::resolved::KernelOptions;
use super::schedule::LARGE_BATCH_ROWS;
use super::screening::{AllRows, MarginBounds, Shrinking};
use super::statistics::{compute_mean, compute_variance, estimate_mean, sum_squares};
use super::support::SupportSet;
use super::trainer::{Trainer, Training, TrainingCallbacks};
use super::vectors::Lane;
use super::weights::LinearForm;
use super::{Decision, Kernel, Learner, PerceptronError, ResolvedTrainOptions, TrainOptions};

// These were chosen on validation rows of MNIST, Fashion-MNIST and photos of traffic signs.
/// The default γ of an RBF kernel, times the rows' variance.
const RBF_GAMMA_SCALE: f64 = 2.0;
/// The bias step of `averaged`, relative to the rows' variance.
const CENTERED_BIAS_STEP: f64 = 0.1;
/// From this many rows on, `kernel` with an RBF kernel is tuned for large data: it rounds the rows
/// and shrinks, and takes the two constants below. With fewer, exact arithmetic is fast enough.
const LARGE_ROW_COUNT: usize = 4096;
const LARGE_RBF_GAMMA_SCALE: f64 = 2.5;
/// A step of 1 moves every row's score as far as that of the updated row, which is mostly noise.
const LARGE_BIAS_STEP: f64 = 0.05;

/// Rows of one length and finite values, each with the index of its class.
#[derive(Clone, Copy)]
pub(crate) struct Examples<'a, X> {
    pub(crate) rows: &'a [&'a [X]],
    pub(crate) targets: &'a [usize],
    pub(crate) classes: usize,
}

/// Trains on `examples`, which must not be empty.
pub(crate) fn train<X: Lane>(
    options: &TrainOptions,
    examples: Examples<'_, X>,
    seed: u32,
    callbacks: TrainingCallbacks<'_>,
) -> Result<(Decision, Training), PerceptronError> {
    let Examples { rows, targets, classes: class_count } = examples;
    let options = ResolvedTrainOptions::new(options, class_count)?;
    let output_count = if class_count == 2 { 1 } else { class_count };
    let class_weights = options.class_weight().compute_weights(targets, class_count);
    // `margin_unit` is the mean K(x, x), which an update of size 1 adds to its own row's score.
    let build_trainer = |margin_unit: f64, bias_step: f64| Trainer {
        options,
        targets,
        class_steps: class_weights.iter().map(|weight| weight * options.learning_step()).collect(),
        required_margin: options
            .margin()
            .filter(|&margin| margin > 0.0)
            .map_or(0.0, |margin| margin * margin_unit * options.learning_step()),
        bias: Bias::new(output_count, bias_step),
        seed,
    };
    // A caller that records the updates replays them by the textbook's rule.
    let is_large = options.learner() == Learner::Kernel
        && rows.len() >= LARGE_ROW_COUNT
        && callbacks.on_update.is_none();
    let kernel = match options.kernel {
        None | Some(KernelOptions::Linear) => None,
        Some(KernelOptions::Fixed(kernel)) => Some(kernel),
        Some(KernelOptions::ScaledRbf) => {
            let scale = if is_large { LARGE_RBF_GAMMA_SCALE } else { RBF_GAMMA_SCALE };
            let variance = compute_variance(rows, &compute_mean(rows));
            Some(Kernel::Rbf { gamma: variance.map_or(1.0, |variance| scale / variance) })
        }
    };
    match (kernel, options.learner()) {
        (Some(kernel @ Kernel::Rbf { gamma }), _) if is_large => call_with_f32_rows(rows, |rows| {
            let support = SupportSet::new(rows, output_count, kernel)?;
            let trainer = build_trainer(1.0, LARGE_BIAS_STEP);
            let Some(quantized) = QuantizedRows::new(rows, gamma) else {
                return trainer.run_training(ExactForm::new(support), AllRows, callbacks);
            };
            let screen =
                Shrinking::new(rows.len(), trainer.required_margin, options.learning_step());
            trainer.run_training(QuantizedForm::new(support, quantized), screen, callbacks)
        }),
        (Some(kernel), _) => call_with_f32_rows(rows, |rows| {
            let form = ExactForm::new(SupportSet::new(rows, output_count, kernel)?);
            let margin_unit = estimate_mean(rows, |row| kernel.evaluate(sum_squares(row), 0.0));
            build_trainer(margin_unit, 1.0).run_training(form, AllRows, callbacks)
        }),
        (None, Learner::Averaged) => {
            // Without centring, most of each update is the mean that all classes share.
            let mean = compute_mean(rows);
            let variance = compute_variance(rows, &mean).unwrap_or(1.0);
            let form = LinearForm::<X, X>::new(rows, output_count, true, Some(&mean))?;
            build_trainer(variance, CENTERED_BIAS_STEP * variance)
                .run_training(form, AllRows, callbacks)
        }
        (None, Learner::Kernel) => {
            let form = LinearForm::<X, X>::new(rows, output_count, true, None)?;
            build_trainer(estimate_mean(rows, sum_squares), 1.0)
                .run_training(form, AllRows, callbacks)
        }
        // Without averaging, one flipped decision changes the result, so these replay NumPy's f64.
        (None, _) => {
            let form = LinearForm::<X, f64>::new(rows, output_count, false, None)?;
            let trainer = build_trainer(0.0, 1.0);
            if options.batch_size() >= LARGE_BATCH_ROWS {
                trainer.run_training(form, MarginBounds::new(rows, output_count), callbacks)
            } else {
                trainer.run_training(form, AllRows, callbacks)
            }
        }
    }
}
