//! Variants of a config on the same splits, with paired differences.

mod conclusion;
mod options;
mod perturbation;
mod plan;
mod results;

use std::time::Instant;

use super::task::Task;
use super::trial::FeatureMatrix;
use super::variant::group_by_features;
use crate::features::{FeatureSet, TransformOptions};
use crate::metrics::{Metric, PairedDifference, Spread};
use crate::perceptron::ClassWeight;
use crate::{Config, Error};
use conclusion::{format_conclusion, format_verdict};
pub use options::{CompareOptions, Variant, compared_learners};
use options::{get_feature_name, get_learner_name};
pub use perturbation::Perturbation;
use plan::{Measurement, Plan, VariantResults};
pub use results::{Comparison, ComparisonKind, ComparisonRow, Difference, Disagreement, Failure};

/// The feature values that logistic regression may train on, over all its splits. It is a count and
/// not a time, so that the result is the same on every machine.
const REFERENCE_VALUE_BUDGET: usize = 64_000_000;
const REFERENCE_NAME: &str = "logistic";
/// The maximum number of images that are kept for each side of a [`Disagreement`].
const MAX_EXHIBITS: usize = 24;

/// Trains each of `options.variants` and the base `config` on the same splits. With no variants, it
/// trains on raw pixels and on HOG. Each accuracy on all training rows and unchanged images equals
/// that of [`run`](super::run) with the same seed.
///
/// # Errors
/// A variant, training size or perturbation is illegal. That is checked before any training.
pub fn compare(
    config: &Config,
    task: &Task,
    options: &CompareOptions,
) -> Result<Comparison, Error> {
    let start_time = Instant::now();
    let (metric, progress) = (config.metric, &options.progress);
    let variants = options.resolve_variants(config, task)?;
    let (kind, base) = if options.variants.is_empty() {
        let base =
            Config { features: FeatureSet::Hog, train: config.train, ..variants[1].config.clone() };
        (ComparisonKind::Features, base)
    } else {
        (ComparisonKind::Variants, variants[0].config.clone())
    };
    let plan = Plan::new(&base, task, options)?;
    let make_extractor = |config: &Config| task.make_extractor(config, config.features);
    let feature_counts =
        variants.iter().map(|variant| Ok(make_extractor(&variant.config)?.feature_count()));
    let feature_counts = feature_counts.collect::<Result<Vec<_>, Error>>()?;

    let mut hints = Vec::new();
    let reference_split_count = (options.is_plain() && config.train.perceptron.learner.is_none())
        .then(|| {
            plan_reference(
                &base,
                task,
                &plan,
                options,
                feature_counts[0] + feature_counts[1],
                &mut hints,
            )
        });
    let (mut outcomes, mut references) = (Vec::new(), Vec::new());
    // One descriptor is in memory at a time.
    for group in group_by_features(0..variants.len(), |&index| (&variants[index].config).into()) {
        let first = &variants[group[0]].config;
        let matrix = FeatureMatrix::new(task, make_extractor(first)?, progress)?;
        let perturbed = plan.compute_perturbed_features(first)?;
        progress.begin_stage("perceptrons", group.len() * plan.split_count());
        for &index in &group {
            let Variant { name, config, .. } = &variants[index];
            let outcome = plan.measure_variant(config, &matrix, &perturbed, progress);
            outcomes.push((index, outcome.map_err(|error| error.of(name))?));
        }
        if let Some(split_count) = reference_split_count {
            progress.begin_stage("logistic regression", split_count);
            references.push((group[0], plan.measure_reference(&matrix, split_count, progress)?));
        }
    }
    outcomes.sort_by_key(|(index, _)| *index);

    let (mut results, mut differences) = (Vec::new(), Vec::new());
    for (condition, (train_size, perturbation)) in plan.list_conditions().into_iter().enumerate() {
        let rows = Vec::from_iter(outcomes.iter().map(|(index, outcome)| {
            let Variant { name, config, .. } = &variants[*index];
            let (learner, features) = (get_learner_name(config), get_feature_name(config.features));
            ComparisonRow {
                name: name.clone(),
                train_size,
                perturbation,
                feature_count: feature_counts[*index],
                train: Some(config.train.perceptron),
                ..summarize_measurements(
                    &learner,
                    features,
                    &outcome.measurements[condition],
                    metric,
                )
            }
        }));
        differences.extend(list_differences(kind, metric, &rows));
        results.extend(rows);
    }
    let (mut reference_rows, mut failures) = (Vec::new(), Vec::new());
    for (index, reference) in references {
        let features = get_feature_name(variants[index].config.features);
        match reference {
            Ok(measurements) => reference_rows.push(ComparisonRow {
                feature_count: feature_counts[index],
                ..summarize_measurements(REFERENCE_NAME, features, &measurements, metric)
            }),
            Err(reason) => {
                hints.push(format!("Logistic regression on {features} features failed, and is not compared: {reason}."));
                failures.push(Failure { learner: REFERENCE_NAME.to_owned(), features, reason });
            }
        }
    }
    differences.extend(list_differences(kind, metric, &reference_rows));
    results.extend(reference_rows);
    let majority = summarize_measurements("majority", "none", &plan.baselines, metric);
    let baseline_accuracy = majority.spread.mean;
    let mut disagreement = Disagreement::default();
    if let (true, [.., (_, raw), (index, hog)]) = (options.is_plain(), outcomes.as_slice()) {
        results.push(majority);
        let learner = get_learner_name(&variants[*index].config);
        disagreement = find_disagreement(task, &plan.first_split.test, learner, raw, hog);
    }

    Ok(Comparison {
        kind,
        conclusion: format_conclusion(kind, metric, &differences),
        results,
        differences,
        failures,
        metric,
        baseline_accuracy,
        source: task.summarize_source(&base, options.folds),
        rows: task.targets().len(),
        train_rows: plan.first_split.train.len(),
        test_rows: plan.first_split.test.len(),
        classes: task.classes().to_vec(),
        repeats: plan.seeds.len(),
        folds: options.folds,
        train_sizes: plan.train_sizes,
        perturbations: plan.perturbations,
        hints,
        seconds: task.load_seconds + start_time.elapsed().as_secs_f64(),
        config: base,
        disagreement,
    })
}

/// The number of splits that logistic regression is fitted on. `hints` gets what that leaves out.
fn plan_reference(
    config: &Config,
    task: &Task,
    plan: &Plan<'_>,
    options: &CompareOptions,
    feature_count: usize,
    hints: &mut Vec<String>,
) -> usize {
    let total = plan.split_count();
    let (count, reason) = if task.source().test.is_some() && options.folds.is_none() {
        (1, "it is deterministic and the test set is fixed")
    } else {
        let value_count = plan.first_split.train.len() * feature_count;
        ((REFERENCE_VALUE_BUDGET / value_count).max(2).min(total), "it is slow")
    };
    if count < total {
        let unit = if options.folds.is_some() { "folds" } else { "repeats" };
        hints.push(format!("Logistic regression got {count} of the {total} {unit}, as {reason}."));
    }
    if config.train.augment.copies > 0
        || config.transform != TransformOptions::default()
        || config.train.perceptron.class_weight == Some(ClassWeight::Balanced)
    {
        hints.push(
            "Logistic regression uses no distorted copies, transform or class weights.".to_owned(),
        );
    }
    count
}

fn summarize_measurements(
    learner: &str,
    features: &'static str,
    measurements: &[Measurement],
    metric: Metric,
) -> ComparisonRow {
    let list_scores =
        |metric| Vec::from_iter(measurements.iter().map(|one| one.scores.get(metric)));
    ComparisonRow {
        name: format!("{learner}, {features}"),
        features,
        learner: learner.to_owned(),
        train_size: None,
        perturbation: None,
        feature_count: 0,
        spread: Spread::new(list_scores(Metric::Accuracy)),
        balanced_accuracy: Spread::new(list_scores(Metric::BalancedAccuracy)).mean,
        macro_f1: Spread::new(list_scores(Metric::MacroF1)).mean,
        scores: list_scores(metric),
        seconds: measurements.iter().map(|one| one.seconds).sum::<f64>()
            / measurements.len() as f64,
        train: None,
    }
}

/// Each variant minus the base, or each HOG row minus the raw row before it.
fn list_differences(
    kind: ComparisonKind,
    metric: Metric,
    rows: &[ComparisonRow],
) -> Vec<Difference> {
    let subtract_rows = |row: &ComparisonRow, base: &ComparisonRow| {
        let difference = Difference {
            name: row.name.clone(),
            learner: row.learner.clone(),
            train_size: row.train_size,
            perturbation: row.perturbation,
            paired: PairedDifference::new(&row.scores, &base.scores),
            verdict: String::new(),
        };
        Difference { verdict: format_verdict(kind, metric, &[&difference]), ..difference }
    };
    match kind {
        ComparisonKind::Features => {
            rows.as_chunks().0.iter().map(|[raw, hog]| subtract_rows(hog, raw)).collect()
        }
        ComparisonKind::Variants => {
            rows.iter().skip(1).map(|row| subtract_rows(row, &rows[0])).collect()
        }
    }
}

fn find_disagreement(
    task: &Task,
    rows: &[usize],
    learner: String,
    raw: &VariantResults,
    hog: &VariantResults,
) -> Disagreement {
    let find_exclusive = |correct: &VariantResults, other: &VariantResults| {
        let predictions = correct.first_predictions.iter().zip(&other.first_predictions);
        let cases = rows.iter().zip(predictions).filter(|&(&row, (&correct, &other))| {
            correct == task.targets()[row] && other != correct
        });
        let exhibits = cases
            .clone()
            .take(MAX_EXHIBITS)
            .map(|(&row, (_, &other))| task.make_exhibit(row, other));
        (cases.count(), exhibits.collect())
    };
    Disagreement { learner, only_hog: find_exclusive(hog, raw), only_raw: find_exclusive(raw, hog) }
}
