//! A search for the best settings. The test set has no influence on the choice.

mod evaluator;
mod halving;
mod results;

use std::time::Instant;

use super::task::Task;
use super::trial::FeatureMatrix;
use super::variant::{apply_candidate, group_by_features};
use crate::features::{Candidate, DEFAULT_SPACE_KEYS, FeatureSet};
use crate::metrics::{Metric, PairedDifference};
use crate::perceptron::{TrainOptions, TrainingCallbacks};
use crate::util::rng::Rng;
use crate::{Config, Error, Progress};
use evaluator::CandidateEvaluator;
pub use results::{Entry, Finalist, Round, Tuning};

/// The blocks of test rows that the jackknife leaves out in turn.
const JACKKNIFE_BLOCK_COUNT: usize = 100;

/// How to [`tune`].
#[derive(Clone, Debug, Default)]
pub struct TuneOptions {
    /// Whether every candidate trains on all the rows.
    pub exhaustive: bool,
    /// Cross-validates with this many folds. By default, a fifth of the training part is held out,
    /// or there are 5 folds if that part has fewer than 5,000 rows.
    pub folds: Option<usize>,
    /// Reports progress, and takes a request to stop with the best result so far.
    pub progress: Progress,
}

/// The perceptron that [`tune`] starts from: the config's, or else `averaged`.
pub fn tuned_learner(config: &Config) -> TrainOptions {
    Candidate::from(config).resolve_learner().train
}

/// A perceptron for each learner and kernel that [`tune`] trains, with every default filled in.
pub fn list_searched_learners(config: &Config) -> Vec<TrainOptions> {
    let (start, space) = (config.train.perceptron, &config.tune);
    let mut learners = vec![tuned_learner(config)];
    for learner in space.learner.iter().flatten().copied().chain(learners[0].learner) {
        let kernels = space.kernel.iter().flatten().copied().map(Some).chain([start.kernel]);
        learners
            .extend(kernels.map(|kernel| TrainOptions { kernel, ..start }.resolved_for(learner)));
    }
    learners
}

/// Ranks the candidates of `config.tune` on validation rows, then tests the winner and the start.
///
/// # Errors
/// The start is illegal, no candidate is legal, or a key of `config.tune` has no effect.
pub fn tune(config: &Config, task: &Task, options: &TuneOptions) -> Result<Tuning, Error> {
    let start_time = Instant::now();
    let mut fixed_keys = DEFAULT_SPACE_KEYS.to_vec();
    fixed_keys.retain(|key| config.is_set(key));
    // Each candidate's learner fills in its own defaults, so the search starts from unresolved ones.
    let train = config.train.perceptron;
    let mut config = config.clone();
    config.train.perceptron = tuned_learner(&config);
    let config = task.resolve_config(&config)?;
    let start = Candidate::from(&config);
    let mut start_entry = make_entry(&config, task, start)?;
    let combinations = config.tune.list_candidates(Candidate { train, ..start }, &fixed_keys)?;
    let mut entries = list_legal_entries(&config, task, &combinations)?;
    let candidate_count = entries.len();

    let split = task.make_split(&config, config.seed)?;
    let evaluator = CandidateEvaluator::new(&config, task, &split.train, options.folds, &entries)?;
    let (full_round, progress) = (evaluator.make_full_round(candidate_count), &options.progress);
    let rounds = if options.exhaustive {
        vec![full_round]
    } else {
        let fold_count = evaluator.fold_count().unwrap_or(1);
        halving::plan_rounds(full_round, fold_count, task.classes().len(), config.metric)
    };
    halving::run_rounds(&evaluator, &mut entries, &rounds, progress)?;
    let interrupted = progress.stop_requested();

    // The leader of a stopped search, and a start that was dropped early, are scored on every row.
    progress.begin_stage("testing the winner", 0);
    let subset = evaluator.select_rows(&full_round);
    let score_entry =
        |entry: &mut Entry| evaluator.score_entries(&mut [entry], &subset, &mut Vec::new(), None);
    for (rank, entry) in entries.iter_mut().enumerate() {
        if (rank == 0 || entry.candidate == start) && entry.train_rows < full_round.train_rows {
            score_entry(entry)?;
        }
    }
    entries.retain(|entry| entry.train_rows > 0);
    entries.sort_by(halving::compare_ranks);
    match entries.iter().find(|entry| entry.candidate == start) {
        Some(entry) => start_entry = entry.clone(),
        None => score_entry(&mut start_entry)?,
    }

    let finalists = test_finalists(&config, task, [&entries[0], &start_entry])?;
    let [(best, best_predictions), (start, start_predictions)] = finalists;
    let gain =
        compute_gain(task, config.metric, &split.test, [&best_predictions, &start_predictions]);
    if !config.tune.is_default() {
        fixed_keys.clear();
    }
    Ok(Tuning {
        candidates: candidate_count,
        skipped: combinations.len() - candidate_count,
        fixed_keys,
        metric: config.metric,
        verdict: format_verdict(best.candidate == start.candidate, gain),
        best,
        start,
        gain,
        within_noise: !gain.is_clear(),
        interrupted,
        rounds,
        folds: evaluator.fold_count(),
        source: task.summarize_source(&config, None),
        train_rows: split.train.len(),
        validation_rows: full_round.validation_rows,
        test_rows: split.test.len(),
        leaderboard: entries,
        seconds: task.load_seconds + start_time.elapsed().as_secs_f64(),
        config,
    })
}

/// An unscored entry for `candidate`, or the rule that it breaks.
fn make_entry(config: &Config, task: &Task, candidate: Candidate) -> Result<Entry, Error> {
    let candidate = candidate.resolve_learner();
    let config = apply_candidate(config, candidate);
    config.check()?;
    Ok(Entry::new(candidate, task.make_extractor(&config, config.features)?.feature_count()))
}

fn list_legal_entries(
    config: &Config,
    task: &Task,
    combinations: &[Candidate],
) -> Result<Vec<Entry>, Error> {
    // Without the search space, the config is cheap to clone for each combination.
    let config = apply_candidate(config, config.into());
    let mut entries = Vec::from_iter(
        combinations.iter().filter_map(|&candidate| make_entry(&config, task, candidate).ok()),
    );
    if entries.is_empty() {
        let candidate = combinations[0];
        if let (Err(first), false) = (candidate.hog.check(), candidate.features == FeatureSet::Raw)
        {
            return Err(Error::NoCandidates { combinations: combinations.len(), first });
        }
        entries.push(make_entry(&config, task, candidate)?);
    }
    // In random order, a stopped search has seen a fair sample, and the time estimate is steady.
    Rng::new(config.seed).shuffle_slice(&mut entries);
    Ok(entries)
}

/// Trains each of `entries` as `run` would. Gives its scores and its test predictions.
fn test_finalists(
    config: &Config,
    task: &Task,
    entries: [&Entry; 2],
) -> Result<[(Finalist, Vec<usize>); 2], Error> {
    let mut finalists = Vec::new();
    for group in group_by_features(entries, |entry| entry.candidate) {
        let first = apply_candidate(config, group[0].candidate);
        let extractor = task.make_extractor(&first, first.features)?;
        let matrix = FeatureMatrix::new(task, extractor, &Progress::default())?;
        for entry in group {
            let config = apply_candidate(config, entry.candidate);
            let split = task.make_split(&config, config.seed)?;
            let callbacks = TrainingCallbacks::default();
            let predicted =
                matrix.evaluate_split(&config, &split, config.seed, callbacks)?.predicted;
            let scores = task.score_predictions(&split.test, &predicted);
            let finalist = Finalist {
                candidate: entry.candidate,
                feature_count: entry.feature_count,
                validation_accuracy: entry.validation_accuracy,
                validation_score: entry.validation_score,
                test_accuracy: scores.accuracy,
                test_score: scores.get(config.metric),
                balanced_accuracy: scores.balanced_accuracy,
                macro_f1: scores.macro_f1,
            };
            finalists.push((finalist, predicted));
        }
    }
    Ok(finalists.try_into().expect("each entry is in one group"))
}

/// The first predictions' `metric` minus the second's, paired by test row.
fn compute_gain(
    task: &Task,
    metric: Metric,
    rows: &[usize],
    predictions: [&[usize]; 2],
) -> PairedDifference {
    let [best, start] = predictions.map(|predicted| match metric {
        Metric::Accuracy => task.mark_correct(rows, predicted).map(f64::from).collect(),
        _ => compute_pseudo_values(task, metric, rows, predicted),
    });
    PairedDifference::new(&best, &start)
}

/// The jackknife's pseudo-values, for a metric that is not a mean over rows. They are centred on
/// the score of all rows, so that their mean is that score.
fn compute_pseudo_values(
    task: &Task,
    metric: Metric,
    rows: &[usize],
    predicted: &[usize],
) -> Vec<f64> {
    let block_count = JACKKNIFE_BLOCK_COUNT.min(rows.len());
    let score_without = |block| {
        let kept = (0..rows.len()).filter(|index| index % block_count != block);
        let (rows, predicted): (Vec<_>, Vec<_>) =
            kept.map(|index| (rows[index], predicted[index])).unzip();
        task.score_predictions(&rows, &predicted).get(metric)
    };
    let partial_scores = Vec::from_iter((0..block_count).map(score_without));
    let mean = partial_scores.iter().sum::<f64>() / block_count as f64;
    let score = task.score_predictions(rows, predicted).get(metric);
    partial_scores
        .iter()
        .map(|partial| score + (block_count - 1) as f64 * (mean - partial))
        .collect()
}

fn format_verdict(is_start_best: bool, gain: PairedDifference) -> String {
    let points = 100.0 * gain.mean.abs();
    let side = if gain.mean < 0.0 { "below" } else { "above" };
    if is_start_best {
        "No candidate beat the starting settings on validation.".to_owned()
    } else if gain.is_clear() {
        format!(
            "On the test set the winner is {points:.2} points {side} the start, which is significant at the 5% level."
        )
    } else {
        format!(
            "The winner is within noise of the start: on the test set it is {points:.2} points {side} it."
        )
    }
}
