//! Number and summary formatting, shared by all report formats.

use crate::Config;
use crate::experiment::{Demo, Run, SourceSummary};
use crate::features::{FeatureSet, HogOptions, PreprocessOptions};
use crate::metrics::{PairedDifference, Spread};
use crate::perceptron::{Kernel, StopReason, TrainOptions};
use crate::text::thousands;

pub(super) fn format_percent(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}

/// A difference of fractions, in percentage points.
pub(super) fn format_points(difference: f64) -> String {
    format!("{:+.2}", 100.0 * difference)
}

pub(super) fn format_interval(difference: &PairedDifference) -> String {
    match difference.low.zip(difference.high) {
        Some((low, high)) => format!("{} to {}", format_points(low), format_points(high)),
        None => "none from one run".to_owned(),
    }
}

pub(super) fn format_duration(seconds: f64) -> String {
    match 1000.0 * seconds {
        ms @ ..9.95 => format!("{ms:.1} ms"),
        ms @ ..999.5 => format!("{ms:.0} ms"),
        _ => format!("{seconds:.1} s"),
    }
}

/// `1 row`, `2,000 rows`.
pub(super) fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

/// The images of each part, under the name of the file that holds them.
pub(super) fn format_source(source: &SourceSummary) -> String {
    let SourceSummary { name, rows, image_size, .. } = source;
    match source.test.as_ref().zip(source.test_rows) {
        None => format!("{name}: {} of {image_size}", format_count(*rows, "image")),
        Some((test, test_rows)) if test == name => {
            format!(
                "{name}: {} training and {} of {image_size}",
                thousands(*rows),
                format_count(test_rows, "test image")
            )
        }
        Some((test, test_rows)) => {
            format!(
                "{name}: {}; {test}: {} of {image_size}",
                format_count(*rows, "image"),
                format_count(test_rows, "test image")
            )
        }
    }
}

pub(super) fn format_seeds(first: u32, count: usize) -> String {
    if count == 1 {
        format!("seed {first}")
    } else {
        format!("seeds {first} to {}", first as usize + count - 1)
    }
}

pub(super) fn format_split(
    config: &Config,
    source: &SourceSummary,
    (train_rows, test_rows): (usize, usize),
    repeats: usize,
) -> String {
    let description = match &source.test {
        Some(test) if config.data.test.is_some() => format!("from {test}"),
        Some(_) => "the source's own test part".to_owned(),
        None if config.split.stratify => "stratified".to_owned(),
        None => "not stratified".to_owned(),
    };
    format!(
        "{} to train, {} to test ({description}, {})",
        thousands(train_rows),
        thousands(test_rows),
        format_seeds(config.seed, repeats)
    )
}

pub(super) fn count_seeds(run: &Run) -> usize {
    run.spread.as_ref().map_or(1, |spread| spread.accuracies.len() / run.folds.unwrap_or(1))
}

/// The seeds or folds that a run's spread is over.
pub(super) fn format_splits(run: &Run) -> String {
    match run.folds {
        None => format_seeds(run.config.seed, count_seeds(run)),
        Some(folds) => format_count(folds * count_seeds(run), "fold"),
    }
}

/// The data, with its number of classes.
pub(super) fn format_labelled_source(source: &SourceSummary, class_count: usize) -> String {
    format!("{}, {} classes", format_source(source), thousands(class_count))
}

/// The headings and texts between a run's data and its scores.
pub(super) fn list_run_fields(run: &Run) -> [(&'static str, String); 3] {
    let seed_count = count_seeds(run);
    let split = match run.folds {
        Some(folds) => format!(
            "{folds} folds of {} ({})",
            format_count(run.test_rows, "row"),
            format_seeds(run.config.seed, seed_count)
        ),
        None => format_split(&run.config, &run.source, (run.train_rows, run.test_rows), seed_count),
    };
    [
        ("Features", format_features(&run.config, run.feature_count)),
        ("Split", split),
        ("Training", format_training(run)),
    ]
}

fn list_preprocessing_steps(preprocess: PreprocessOptions) -> Vec<&'static str> {
    let steps =
        [(preprocess.deskew, "deskewed"), (preprocess.normalize_moments, "size-normalised")];
    steps.into_iter().filter_map(|(is_enabled, name)| is_enabled.then_some(name)).collect()
}

/// A descriptor's geometry, and those of its other settings that are not the default.
pub(super) fn format_descriptor(hog: &HogOptions, preprocess: PreprocessOptions) -> String {
    let [block, stride, cell] = [hog.block, hog.stride, hog.cell].map(|size| size.as_flag());
    let (default, sigma) = (HogOptions::default(), (100.0 * hog.effective_sigma()).round() / 100.0);
    let parts = [
        Some(format!("block {block}, stride {stride}, cell {cell}")),
        Some(format_count(hog.bins, if hog.signed { "signed bin" } else { "bin" })),
        (hog.sigma != HogOptions::compute_default_sigma(hog.block))
            .then(|| format!("sigma {sigma}")),
        (hog.clip != default.clip).then(|| format!("clip {}", hog.clip)),
        (!hog.gamma).then(|| "no gamma".to_owned()),
    ];
    let steps = list_preprocessing_steps(preprocess).into_iter().map(str::to_owned);
    Vec::from_iter(parts.into_iter().flatten().chain(steps)).join(", ")
}

/// The features, their settings and their transform. `feature_count` may be taken before or after PCA.
pub(super) fn format_features(config: &Config, feature_count: usize) -> String {
    let (name, settings) = match config.features {
        FeatureSet::Raw => ("raw pixels", list_preprocessing_steps(config.preprocess).join(", ")),
        FeatureSet::Hog => ("HOG values", format_descriptor(&config.hog, config.preprocess)),
        FeatureSet::HogRaw => {
            ("HOG values and raw pixels", format_descriptor(&config.hog, config.preprocess))
        }
    };
    let count = match config.transform.components {
        Some(components) => {
            format_count(feature_count.min(components), "principal component") + " of"
        }
        None => thousands(feature_count),
    };
    let settings = if settings.is_empty() { settings } else { format!(" ({settings})") };
    let power = (config.transform.power != 1.0)
        .then(|| format!(", to the power {}", format_number(config.transform.power)));
    format!("{count} {name}{settings}{}", power.unwrap_or_default())
}

/// The name of a resolved learner, with its kernel.
pub(super) fn format_learner(settings: &TrainOptions) -> String {
    let name = settings.learner.map(|learner| learner.to_string()).unwrap_or_default();
    match settings.kernel {
        Some(kernel) => format!("{name} ({})", crate::text::get_variant_name(&kernel)),
        None => name,
    }
}

pub(super) fn format_training(run: &Run) -> String {
    let (training, copies) = (&run.training, run.config.train.augment.copies);
    let parts = [
        training.epochs.map(|epochs| format_count(epochs as usize, "epoch")),
        Some(format_count(training.iterations as usize, "iteration")),
        Some(format_count(training.updates as usize, "update")),
        run.support_vectors.map(|count| format_count(count, "support vector")),
        (copies > 0).then(|| {
            format!(
                "each image and {copies} distorted {}",
                if copies == 1 { "copy" } else { "copies" }
            )
        }),
    ];
    let reason = match training.stop_reason {
        StopReason::MaxIteration => "stopped at max_iteration",
        StopReason::MaxCorrectCount => "stopped at max_correct_count",
        StopReason::Converged => "converged",
        StopReason::Epochs => "stopped after its last epoch",
    };
    format!(
        "{}: {}; {reason}",
        format_learner(&run.config.train.perceptron),
        Vec::from_iter(parts.into_iter().flatten()).join(", ")
    )
}

pub(super) fn format_accuracy(correct: usize, rows: usize) -> String {
    format!(
        "{} ({} of {})",
        format_percent(crate::metrics::compute_fraction(correct, rows)),
        thousands(correct),
        thousands(rows)
    )
}

pub(super) fn format_baseline(run: &Run) -> String {
    format!("{} (always answering {})", format_percent(run.baseline_accuracy), run.baseline_label)
}

/// The mean, with the standard deviation if there is one.
pub(super) fn format_mean(spread: &Spread) -> String {
    match spread.std {
        Some(std) => format!("{} ± {:.2}", format_percent(spread.mean), 100.0 * std),
        None => format_percent(spread.mean),
    }
}

pub(super) fn format_range(spread: &Spread) -> String {
    format!("{} to {}", format_percent(spread.min), format_percent(spread.max))
}

/// A hint for a run without repeats or folds.
pub(super) fn get_single_run_hint(run: &Run) -> Option<&'static str> {
    let is_single = run.spread.as_ref().is_none_or(|spread| spread.std.is_none());
    is_single.then_some(
        "This is one draw: another seed gives another accuracy. --repeats 20 shows the spread.",
    )
}

/// An integer as it is, and any other to about five digits.
pub(super) fn format_number(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 {
        "0".to_owned()
    } else if (1e-4..1e9).contains(&size) {
        let decimals = (4 - size.log10().floor() as i32).max(0);
        ((value * 10f64.powi(decimals)).round() / 10f64.powi(decimals)).to_string()
    } else {
        format!("{value:.2e}")
    }
}

/// `(1, 0.5)`.
pub(super) fn format_vector(values: &[f64]) -> String {
    format!("({})", Vec::from_iter(values.iter().copied().map(format_number)).join(", "))
}

/// `w = (1, 1), b = -3`. A kernel has no w.
pub(super) fn format_hyperplane(w: Option<[f64; 2]>, b: f64) -> String {
    let w = w.map(|w| format!("w = {}, ", format_vector(&w)));
    format!("{}b = {}", w.unwrap_or_default(), format_number(b))
}

pub(super) fn format_kernel(kernel: Option<Kernel>) -> String {
    match kernel {
        None => "x·z".to_owned(),
        Some(Kernel::Poly { gamma, coef0, degree }) => {
            let factor = if gamma == 1.0 { String::new() } else { format_number(gamma) + " " };
            format!("({} + {factor}x·z)^{degree}", format_number(coef0))
        }
        Some(Kernel::Rbf { gamma }) => format!("exp(-{} |x - z|²)", format_number(gamma)),
    }
}

/// How a demo ended.
pub(super) fn format_convergence(demo: &Demo) -> String {
    let description = if demo.converged { "It converged after" } else { "It did not converge in" };
    format!(
        "{description} {} and {}.",
        format_count(demo.epochs, "sweep"),
        format_count(demo.updates, "update")
    )
}
