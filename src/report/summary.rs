//! The fields and tables of a comparison and of a search, shared by the terminal and the pages.

use super::format::{
    format_count, format_descriptor, format_duration, format_interval, format_learner, format_mean,
    format_percent, format_points, format_seeds, format_source, format_split,
};
use crate::experiment::{Comparison, ComparisonKind, Perturbation, Round, Tuning};
use crate::features::{Candidate, FeatureSet};
use crate::metrics::Metric;
use crate::text::{format_list, thousands};

/// The keys of `[tune]` that the text of a descriptor covers.
pub(super) const DESCRIPTOR_KEYS: [&str; 9] =
    ["block", "stride", "cell", "bins", "signed", "gamma", "sigma", "clip", "deskew"];

/// A table of formatted cells.
#[derive(Default)]
pub(super) struct SummaryTable {
    pub(super) header: Vec<&'static str>,
    /// The indices of the columns that align left.
    pub(super) text_columns: Vec<usize>,
    pub(super) rows: Vec<Vec<String>>,
}

impl SummaryTable {
    fn add_column<T>(
        &mut self,
        name: &'static str,
        items: &[T],
        format_cell: impl Fn(&T) -> String,
    ) {
        self.header.push(name);
        self.rows.resize(items.len(), Vec::new());
        self.rows.iter_mut().zip(items).for_each(|(row, item)| row.push(format_cell(item)));
    }

    fn add_text_column<T>(
        &mut self,
        name: &'static str,
        items: &[T],
        format_cell: impl Fn(&T) -> String,
    ) {
        self.text_columns.push(self.header.len());
        self.add_column(name, items, format_cell);
    }

    /// Adds the training size and the perturbation, where they were requested.
    fn add_conditions(&mut self, conditions: &[(Option<usize>, Option<Perturbation>)]) {
        if conditions.iter().any(|(size, _)| size.is_some()) {
            self.add_column("images", conditions, |(size, _)| {
                size.map(thousands).unwrap_or_default()
            });
        }
        if conditions.iter().any(|(_, perturbation)| perturbation.is_some()) {
            self.add_text_column("perturbation", conditions, |(_, perturbation)| {
                perturbation.unwrap_or(Perturbation::None).to_string()
            });
        }
    }
}

pub(super) fn get_metric_name(metric: Metric) -> &'static str {
    match metric {
        Metric::Accuracy => "accuracy",
        Metric::BalancedAccuracy => "balanced accuracy",
        Metric::MacroF1 => "macro-F1",
    }
}

/// The headings and texts that precede a comparison's tables. The first is the data.
pub(super) fn list_comparison_fields(comparison: &Comparison) -> Vec<(&'static str, String)> {
    let Comparison { config, source, repeats, .. } = comparison;
    let class_count = comparison.classes.len();
    let splits = match comparison.folds {
        Some(count) => format!("{count} folds ({})", format_seeds(config.seed, *repeats)),
        None => {
            format_split(config, source, (comparison.train_rows, comparison.test_rows), *repeats)
        }
    };
    let settings = match (comparison.kind, config.features) {
        (ComparisonKind::Features, _) => ("HOG", format_descriptor(&config.hog, config.preprocess)),
        (_, FeatureSet::Raw) => ("Base", "raw pixels".to_owned()),
        _ => ("Base", format_descriptor(&config.hog, config.preprocess)),
    };
    let mut fields = vec![
        ("Data", format!("{}, {class_count} classes", format_source(source))),
        settings,
        ("Splits", splits),
    ];
    if comparison.results.iter().all(|row| row.train.is_some()) {
        let accuracy = format_percent(comparison.baseline_accuracy);
        fields.push(("Baseline", format!("{accuracy} (the majority class)")));
    }
    if comparison.metric != Metric::Accuracy {
        fields
            .push(("Metric", format!("differences are in {}", get_metric_name(comparison.metric))));
    }
    fields
}

pub(super) fn build_result_table(comparison: &Comparison) -> SummaryTable {
    let (mut table, rows) = (SummaryTable::default(), &comparison.results);
    table
        .add_conditions(&Vec::from_iter(rows.iter().map(|row| (row.train_size, row.perturbation))));
    if comparison.kind == ComparisonKind::Variants {
        table.add_text_column("variant", rows, |row| row.name.clone());
    }
    table.add_text_column("learner", rows, |row| row.learner.clone());
    if rows.iter().any(|row| row.features != rows[0].features) {
        table.add_text_column("features", rows, |row| row.features.to_owned());
    }
    if rows.iter().any(|row| row.scores.len() != rows[0].scores.len()) {
        table.add_column("runs", rows, |row| row.scores.len().to_string());
    }
    table.add_column("accuracy ± std", rows, |row| format_mean(&row.spread));
    table.add_column("balanced", rows, |row| format_percent(row.balanced_accuracy));
    table.add_column("macro-F1", rows, |row| format_percent(row.macro_f1));
    if comparison.perturbations.is_empty() {
        table.add_column("training", rows, |row| {
            if row.feature_count > 0 { format_duration(row.seconds) } else { String::new() }
        });
    }
    table
}

pub(super) fn build_difference_table(comparison: &Comparison) -> SummaryTable {
    let (mut table, rows) = (SummaryTable::default(), &comparison.differences);
    table
        .add_conditions(&Vec::from_iter(rows.iter().map(|row| (row.train_size, row.perturbation))));
    let heading = match comparison.kind {
        ComparisonKind::Features => {
            table.add_text_column("learner", rows, |row| row.learner.clone());
            "HOG − raw, points"
        }
        ComparisonKind::Variants => {
            table.add_text_column("variant", rows, |row| row.name.clone());
            "− base, points"
        }
    };
    table.add_column(heading, rows, |row| format_points(row.paired.mean));
    table.add_column("paired 95% interval", rows, |row| format_interval(&row.paired));
    table
}

/// The headings and texts that precede a search's tables. The first is the data.
pub(super) fn list_tuning_fields(tuning: &Tuning) -> Vec<(&'static str, String)> {
    let Tuning { config, source, .. } = tuning;
    let mut fields = vec![
        ("Data", format_source(source)),
        ("Split", format_split(config, source, (tuning.train_rows, tuning.test_rows), 1)),
        ("Ranking", format_ranking(tuning)),
        ("Search", format_search(tuning)),
    ];
    if !tuning.fixed_keys.is_empty() {
        fields.push(("Fixed", format!("{}, as set", format_list(&tuning.fixed_keys))));
    }
    fields
}

fn format_ranking(tuning: &Tuning) -> String {
    let rows = match tuning.folds {
        Some(folds) => format!("{folds} folds of the training part"),
        None => {
            format!("{} held out of the training part", format_count(tuning.validation_rows, "row"))
        }
    };
    let metric = get_metric_name(tuning.metric);
    match (&tuning.config.tune.learner, &tuning.config.tune.kernel) {
        (None, None) => {
            format!("{metric} of {}, on {rows}", format_learner(&tuning.start.candidate.train))
        }
        _ => format!("{metric}, on {rows}"),
    }
}

fn format_search(tuning: &Tuning) -> String {
    let format_round = |round: &Round| {
        format!("{} on {}", thousands(round.candidates), format_count(round.train_rows, "row"))
    };
    let skipped = match tuning.skipped {
        0 => String::new(),
        count => format!(" ({} skipped)", format_count(count, "illegal one")),
    };
    let rounds = Vec::from_iter(tuning.rounds.iter().map(format_round)).join(", then ");
    format!("{}{skipped}: {rounds}", format_count(tuning.candidates, "candidate"))
}

pub(super) fn format_interruption(tuning: &Tuning) -> Option<String> {
    let scored = format_count(tuning.leaderboard.len(), "candidate");
    tuning
        .interrupted
        .then(|| format!("It was interrupted after {scored}; this is the best so far."))
}

/// The descriptor, and those other settings of `candidate` that are among `varied_keys`.
fn format_candidate(candidate: &Candidate, varied_keys: &[String]) -> String {
    let descriptor = match candidate.features {
        FeatureSet::Raw if candidate.preprocess.deskew => "raw pixels, deskewed".to_owned(),
        FeatureSet::Raw => "raw pixels".to_owned(),
        FeatureSet::Hog => format_descriptor(&candidate.hog, candidate.preprocess),
        FeatureSet::HogRaw => {
            format!("hog+raw, {}", format_descriptor(&candidate.hog, candidate.preprocess))
        }
    };
    let others = candidate.list_settings().into_iter().filter(|(key, _)| {
        varied_keys.contains(key) && key != "features" && !DESCRIPTOR_KEYS.contains(&key.as_str())
    });
    others.fold(descriptor, |text, (key, value)| format!("{text}, {key} {value}"))
}

/// The first `max_row_count` entries of the leaderboard.
pub(super) fn build_leaderboard_table(tuning: &Tuning, max_row_count: usize) -> SummaryTable {
    let (mut table, keys) = (SummaryTable::default(), tuning.list_varied_keys());
    let rows = Vec::from_iter((1..=max_row_count).zip(&tuning.leaderboard));
    table.add_column("rank", &rows, |(rank, _)| rank.to_string());
    table.add_column("validation", &rows, |(_, entry)| format_percent(entry.validation_score));
    table.add_column("rows", &rows, |(_, entry)| thousands(entry.train_rows));
    table.add_column("values", &rows, |(_, entry)| thousands(entry.feature_count));
    table
        .add_text_column("settings", &rows, |(_, entry)| format_candidate(&entry.candidate, &keys));
    table
}

/// The winner and the start, with the metric on validation rows and all three scores on test rows.
pub(super) fn build_finalist_table(tuning: &Tuning) -> SummaryTable {
    let (mut table, keys) = (SummaryTable::default(), tuning.list_varied_keys());
    let rows = [("winner", &tuning.best), ("start", &tuning.start)];
    table.add_text_column("", &rows, |(name, _)| (*name).to_owned());
    table.add_column("validation", &rows, |(_, row)| format_percent(row.validation_score));
    table.add_column("test accuracy", &rows, |(_, row)| format_percent(row.test_accuracy));
    table.add_column("balanced", &rows, |(_, row)| format_percent(row.balanced_accuracy));
    table.add_column("macro-F1", &rows, |(_, row)| format_percent(row.macro_f1));
    table.add_text_column("settings", &rows, |(_, row)| format_candidate(&row.candidate, &keys));
    table
}
