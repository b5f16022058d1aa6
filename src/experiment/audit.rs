//! Identical images and likely label errors in a data set.

use std::collections::BTreeMap;
use std::time::Instant;

use ndarray::Axis;
use serde::Serialize;

use super::task::{Exhibit, SourceSummary, Task};
use super::trial::{FeatureMatrix, map_trials};
use crate::labels::Label;
use crate::perceptron::{Calibration, Learner, TrainingCallbacks};
use crate::{Config, Error, Progress};

const DEFAULT_FOLD_COUNT: usize = 5;
/// The most suspects, sets of duplicates, and images of one set whose pixels are kept for a page.
const SUSPECT_EXHIBITS: usize = 48;
const DUPLICATE_EXHIBITS: (usize, usize) = (24, 8);

/// How to [`audit`].
#[derive(Clone, Debug, Default)]
pub struct AuditOptions {
    /// The number of folds. Default 5.
    pub folds: Option<usize>,
    /// Where to say how far it has come.
    pub progress: Progress,
}

/// The result of an audit.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// What was read.
    pub source: SourceSummary,
    /// The rows that were audited.
    pub rows: usize,
    /// Each set of identical images, as its rows from 0.
    pub duplicates: Vec<Vec<usize>>,
    /// The rows whose out-of-fold prediction is not their label, the likeliest error first.
    pub suspects: Vec<Suspect>,
    /// The number of values in a descriptor.
    pub feature_count: usize,
    /// The number of folds.
    pub folds: usize,
    /// The time from the start of loading.
    pub seconds: f64,
    /// The settings, with every default filled in.
    pub config: Config,
    /// The source and the label of each row in `duplicates`.
    #[serde(skip)]
    pub duplicate_sources: Vec<Vec<(String, Label)>>,
    /// The first images of the first sets in `duplicates`.
    #[serde(skip)]
    pub duplicate_exhibits: Vec<Vec<Exhibit>>,
    /// The images of the first suspects.
    #[serde(skip)]
    pub suspect_exhibits: Vec<Exhibit>,
}

/// A row whose label may be wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suspect {
    /// Its row, from 0.
    pub row: usize,
    /// Its file, or `name#row`.
    pub source: String,
    /// Its label.
    pub label: Label,
    /// The label that a model which never saw it gives.
    pub predicted: Label,
    /// That model's probability that the class is not `label`.
    pub probability: f64,
}

/// Audits the training part of `task`. Each row is scored by a model of the other folds, by default
/// `averaged`.
pub fn audit(config: &Config, task: &Task, options: &AuditOptions) -> Result<Audit, Error> {
    let (start, progress) = (Instant::now(), &options.progress);
    let mut config = task.resolve_config(config)?;
    let learner = config.train.perceptron.learner.unwrap_or(Learner::Averaged);
    config.train.perceptron = config.train.perceptron.resolved_for(learner);
    let fold_count = options.folds.unwrap_or(DEFAULT_FOLD_COUNT);
    let folds = task.make_splits(&config, config.seed, Some(fold_count))?;
    let matrix =
        FeatureMatrix::new(task, task.make_extractor(&config, config.features)?, progress)?;

    progress.begin_stage("folds", fold_count);
    let scores = map_trials(&folds, &config, |fold| {
        let callbacks = TrainingCallbacks::default();
        let classifier = matrix.train_classifier(&config, &fold.train, config.seed, callbacks)?;
        progress.advance_by(1);
        classifier.compute_scores(&matrix, &fold.test)
    })?;
    let scores = ndarray::concatenate(Axis(0), &Vec::from_iter(scores.iter().map(|s| s.view())))
        .expect("every fold has the task's outputs");
    let rows = Vec::from_iter(folds.iter().flat_map(|fold| fold.test.iter().copied()));
    let targets = Vec::from_iter(rows.iter().map(|&row| task.targets()[row]));
    let probabilities =
        Calibration::fit(scores.view(), &targets).compute_probabilities(scores.view());

    let mut ranked = Vec::new();
    for (index, (&row, &target)) in rows.iter().zip(&targets).enumerate() {
        let (predicted, _) = crate::perceptron::select_class(scores.row(index));
        ranked.extend(
            (predicted != target).then(|| (probabilities[[index, target]], row, predicted)),
        );
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let get_label = |row: usize| task.classes()[task.targets()[row]].clone();
    let suspects = ranked.iter().map(|&(label_probability, row, predicted)| Suspect {
        row,
        source: task.format_origin(row),
        label: get_label(row),
        predicted: task.classes()[predicted].clone(),
        probability: 1.0 - label_probability,
    });
    let suspect_exhibits = ranked.iter().take(SUSPECT_EXHIBITS);

    let duplicates = list_duplicates(&task.first_copies()[..rows.len()]);
    let list_sources = |set: &Vec<usize>| {
        set.iter().map(|&row| (task.format_origin(row), get_label(row))).collect()
    };
    let list_exhibits = |set: &Vec<usize>| {
        let rows = set.iter().take(DUPLICATE_EXHIBITS.1);
        rows.map(|&row| task.make_exhibit(row, task.targets()[row])).collect()
    };
    Ok(Audit {
        source: task.summary(),
        rows: rows.len(),
        suspects: suspects.collect(),
        suspect_exhibits: suspect_exhibits
            .map(|&(_, row, class)| task.make_exhibit(row, class))
            .collect(),
        duplicate_sources: duplicates.iter().map(list_sources).collect(),
        duplicate_exhibits: duplicates
            .iter()
            .take(DUPLICATE_EXHIBITS.0)
            .map(list_exhibits)
            .collect(),
        duplicates,
        feature_count: matrix.extractor.feature_count(),
        folds: fold_count,
        seconds: task.load_seconds + start.elapsed().as_secs_f64(),
        config,
    })
}

fn list_duplicates(first_copies: &[usize]) -> Vec<Vec<usize>> {
    let mut sets = BTreeMap::new();
    for (row, &first) in first_copies.iter().enumerate().filter(|&(row, &first)| row != first) {
        sets.entry(first).or_insert_with(|| vec![first]).push(row);
    }
    sets.into_values().collect()
}
