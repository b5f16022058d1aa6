//! The result of a search.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Serialize;
use toml::{Table, Value};

use crate::Config;
use crate::experiment::SourceSummary;
use crate::experiment::variant::apply_candidate;
use crate::features::{Candidate, FeatureSet, HogOptions};
use crate::metrics::{Metric, PairedDifference, Scores};
use crate::perceptron::TrainOptions;

/// The result of a search.
#[derive(Clone, Debug, Serialize)]
pub struct Tuning {
    /// The legal combinations.
    pub candidates: usize,
    /// The illegal ones.
    pub skipped: usize,
    /// The config keys that the default space did not vary, because they were set.
    pub fixed_keys: Vec<&'static str>,
    /// The score that candidates are ranked by.
    pub metric: Metric,
    /// The winner.
    pub best: Finalist,
    /// The settings that the search started from.
    pub start: Finalist,
    /// The winner's test score minus the start's, paired by test row.
    pub gain: PairedDifference,
    /// Whether the gain is not significant at the 5% level.
    pub within_noise: bool,
    /// What the gain means, in a sentence.
    pub verdict: String,
    /// Whether the search was stopped before its end.
    pub interrupted: bool,
    /// The rounds that were planned.
    pub rounds: Vec<Round>,
    /// The number of folds, or `None` for one held-out fifth.
    pub folds: Option<usize>,
    /// What was read.
    pub source: SourceSummary,
    /// The rows of the training part.
    pub train_rows: usize,
    /// Those of them that the last round was scored on.
    pub validation_rows: usize,
    /// The rows of the test part.
    pub test_rows: usize,
    /// The candidates that were scored, the best first.
    pub leaderboard: Vec<Entry>,
    /// The time from the start of loading.
    pub seconds: f64,
    /// The settings of the search, with every default filled in.
    pub config: Config,
}

/// How many candidates train and are scored on how many rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Round {
    /// The candidates in the round.
    pub candidates: usize,
    /// The rows that each trains on, in each fold.
    pub train_rows: usize,
    /// The rows that each is scored on, over all folds.
    pub validation_rows: usize,
}

/// Settings that were scored on the test set.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Finalist {
    /// The settings.
    #[serde(flatten)]
    pub candidate: Candidate,
    /// The number of features of an image, before any transform.
    pub feature_count: usize,
    /// The validation accuracy in the last round.
    pub validation_accuracy: f64,
    /// The search's metric in that round.
    pub validation_score: f64,
    /// The test accuracy, after training on the whole training part.
    pub test_accuracy: f64,
    /// The search's metric on the test set.
    pub test_score: f64,
    /// The balanced accuracy on the test set.
    pub balanced_accuracy: f64,
    /// The macro-F1 on the test set.
    pub macro_f1: f64,
}

/// A line of the leaderboard.
#[derive(Clone, Debug, Serialize)]
pub struct Entry {
    /// The settings.
    #[serde(flatten)]
    pub candidate: Candidate,
    /// The number of features of an image, before any transform.
    pub feature_count: usize,
    /// The rows that it trained on in its last round.
    pub train_rows: usize,
    /// Its validation accuracy in that round.
    pub validation_accuracy: f64,
    /// Its balanced accuracy on the same rows.
    pub balanced_accuracy: f64,
    /// Its macro-F1 on the same rows.
    pub macro_f1: f64,
    /// The one of these three that it is ranked by.
    pub validation_score: f64,
    /// The training rows and the score of each of its rounds. Only scores of one round are comparable.
    pub rounds: Vec<(usize, f64)>,
}

impl Entry {
    pub(super) fn new(candidate: Candidate, feature_count: usize) -> Self {
        Self {
            candidate,
            feature_count,
            train_rows: 0,
            validation_accuracy: 0.0,
            balanced_accuracy: 0.0,
            macro_f1: 0.0,
            validation_score: 0.0,
            rounds: Vec::new(),
        }
    }

    pub(super) fn record_scores(&mut self, train_rows: usize, scores: Scores, metric: Metric) {
        self.train_rows = train_rows;
        self.validation_accuracy = scores.accuracy;
        self.balanced_accuracy = scores.balanced_accuracy;
        self.macro_f1 = scores.macro_f1;
        self.validation_score = scores.get(metric);
        self.rounds.push((train_rows, self.validation_score));
    }
}

impl Tuning {
    /// The config with which [`run`](crate::experiment::run) gives the winner's test accuracy.
    /// Settings that equal the learner's defaults are left unset.
    pub fn best_config(&self) -> Config {
        let mut config = apply_candidate(&self.config, self.best.candidate);
        config.train.perceptron = unset_learner_defaults(config.train.perceptron);
        config
    }

    /// [`best_config`](Self::best_config) as TOML, without the settings that have their default
    /// values. With a `path` to store it at, its data paths are relative to that file.
    pub fn format_best_config(&self, path: Option<&Path>) -> String {
        let winner = Config { metric: Metric::default(), ..self.best_config() };
        let winner = path.map_or(winner.clone(), |path| winner.relocate_paths(path));
        let mut table = Table::try_from(&winner).expect("a config is a table");
        let fitted = Config::default().fit_to(winner.hog.window);
        let mut defaults = Table::try_from(&fitted).expect("a config is a table");
        if let Some(Value::Table(hog)) = defaults.get_mut("hog") {
            let get_sizes = |hog: HogOptions| [hog.block, hog.stride, hog.cell];
            // The three sizes are written together, since an unset one would be fitted to the others.
            if winner.features != FeatureSet::Raw && get_sizes(winner.hog) != get_sizes(fitted.hog)
            {
                hog.retain(|key, _| !matches!(key, "block" | "stride" | "cell"));
                hog["sigma"] = HogOptions::compute_default_sigma(winner.hog.block).into();
            }
            // The window also gives flat rows and resized pictures their shape.
            if self.config.is_set("hog.window") {
                hog.remove("window");
            }
        }
        remove_defaults(&mut table, &defaults);
        table.to_string()
    }

    /// The keys of `[tune]` that differ between the candidates or from the start.
    pub fn list_varied_keys(&self) -> Vec<String> {
        let scored = self.leaderboard.iter().map(|entry| &entry.candidate);
        let (mut keys, mut values) = (Vec::new(), HashMap::<_, HashSet<_>>::new());
        for (key, value) in scored.chain([&self.start.candidate]).flat_map(Candidate::list_settings)
        {
            if !values.contains_key(&key) {
                keys.push(key.clone());
            }
            values.entry(key).or_default().insert(value);
        }
        let searched = serde_json::json!(self.config.tune);
        let start_settings = HashMap::<_, _>::from_iter(self.start.candidate.list_settings());
        keys.retain(|key| {
            // A key that is not searched, such as `epochs`, can still follow the learner.
            (self.config.tune.is_default() || !searched[key].is_null())
                && (values[key].len() > 1 || !start_settings.contains_key(key))
        });
        keys
    }
}

/// `resolved` without the values that its learner and kernel would fill in.
fn unset_learner_defaults(resolved: TrainOptions) -> TrainOptions {
    let unset_steps: [fn(&mut TrainOptions); 9] = [
        |options| options.learning_step = None,
        |options| options.batch_size = None,
        |options| options.epochs = None,
        |options| options.margin = None,
        |options| options.kernel = None,
        |options| options.kernel_gamma = None,
        |options| options.degree = None,
        |options| options.coef0 = None,
        |options| options.class_weight = None,
    ];
    let Some(learner) = resolved.learner else { return resolved };
    unset_steps.into_iter().fold(resolved, |options, unset| {
        let mut reduced = options;
        unset(&mut reduced);
        if reduced.resolved_for(learner) == resolved { reduced } else { options }
    })
}

fn remove_defaults(table: &mut Table, defaults: &Table) {
    table.retain(|key, value| match (value, defaults.get(key)) {
        (Value::Table(inner), Some(Value::Table(defaults))) => {
            remove_defaults(inner, defaults);
            !inner.is_empty()
        }
        (value, default) => Some(&*value) != default,
    });
}
