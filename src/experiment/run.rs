//! Features, split, training, test.

use std::time::Instant;

use serde::Serialize;
use serde_json::json;

use super::details::{CurveRecorder, Details};
use super::task::{SourceSummary, Task};
use super::train::{Seconds, build_model, list_hints};
use super::trial::{Evaluation, FeatureMatrix, list_seeds, map_trials, measure_seconds};
use crate::labels::Label;
use crate::metrics::{ClassScores, Confusion, Scores, Spread, compute_fraction};
use crate::perceptron::{Decision, Kernel, Training, TrainingCallbacks};
use crate::split::Split;
use crate::{Config, Error, Model, Progress};

/// How to [`run`].
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Runs this many seeds, counting up from the config's, and gives their [`Spread`].
    pub repeats: Option<usize>,
    /// Cross-validates on the training part with this many folds for each seed, in place of a split.
    pub folds: Option<usize>,
    /// Whether to gather the [`Details`] that a page shows.
    pub details: bool,
    /// Whether to list a [`TestPrediction`] for each test row.
    pub predictions: bool,
    /// Whether to leave the model without probabilities, which saves training on folds.
    pub skip_calibration: bool,
    /// Where to say how far it has come.
    pub progress: Progress,
}

/// The result of a run. With repeats, all but `spread` and `mean_scores` is of the first seed. With
/// folds, the test figures pool that seed's folds, and the training figures are of its first fold.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// The fraction of the test rows that were correct.
    pub accuracy: f64,
    /// The mean recall of the classes.
    pub balanced_accuracy: f64,
    /// The mean F1 of the classes.
    pub macro_f1: f64,
    /// The accuracy of always answering `baseline_label`.
    pub baseline_accuracy: f64,
    /// The commonest label of the training rows.
    pub baseline_label: Label,
    /// What was read.
    pub source: SourceSummary,
    /// The rows that were read.
    pub rows: usize,
    /// The rows that were trained on, without their distorted copies.
    pub train_rows: usize,
    /// The rows that were tested on.
    pub test_rows: usize,
    /// See [`Task::count_duplicates`].
    pub duplicate_rows: usize,
    /// The number of folds, if it cross-validated.
    pub folds: Option<usize>,
    /// The number of features that the learner saw.
    pub feature_count: usize,
    /// How training went.
    #[serde(flatten)]
    pub training: Training,
    /// The number of support vectors of a kernel model.
    pub support_vectors: Option<usize>,
    /// The labels, in order.
    pub classes: Vec<Label>,
    /// The test rows, by true and predicted class.
    pub confusion: Confusion,
    /// Precision, recall and F1 for each class.
    pub class_scores: Vec<ClassScores>,
    /// The accuracy of each repeat, or of each fold of each repeat.
    #[serde(flatten)]
    pub spread: Option<Spread>,
    /// The mean of each metric over the same trials.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_scores: Option<Scores>,
    /// The time of each stage.
    pub seconds: Seconds,
    /// What a user should know about these settings or this result.
    pub hints: Vec<String>,
    /// The settings, with every default filled in.
    pub config: Config,
    /// The trained model.
    #[serde(skip)]
    pub model: Model,
    /// What a page shows, if it was asked for.
    #[serde(skip)]
    pub details: Option<Details>,
    /// The test rows in the order of the source, if they were asked for.
    #[serde(skip)]
    pub predictions: Vec<TestPrediction>,
}

/// The result for one test image.
#[derive(Clone, Debug, PartialEq)]
pub struct TestPrediction {
    /// Its row in the [`Task`], from 0.
    pub row: usize,
    /// Its file, or `name#row`.
    pub source: String,
    /// Its true label.
    pub label: Label,
    /// The label that it was given.
    pub predicted: Label,
    /// The score of the true class minus that of the best other class. It is negative for a mistake.
    pub margin: f64,
}

/// Trains and tests on `task`.
///
/// ```
/// use hoglet::experiment::{RunOptions, Task, run};
///
/// let config = hoglet::Config::default();
/// let result = run(&config, &Task::load(&config)?, &RunOptions::default())?;
/// assert_eq!((result.confusion.correct(), result.test_rows), (13_777, 13_860));
/// # Ok::<(), hoglet::Error>(())
/// ```
pub fn run(config: &Config, task: &Task, options: &RunOptions) -> Result<Run, Error> {
    let (start, progress) = (Instant::now(), &options.progress);
    let mut config = task.resolve_config(config)?;
    config.train.perceptron = task.resolve_learner(&config);
    let seeds = list_seeds(config.seed, options.repeats.unwrap_or(1))?;
    let extractor = task.make_extractor(&config, config.features)?;
    let splits = task.make_splits(&config, config.seed, options.folds)?;
    let (matrix, feature_seconds) =
        measure_seconds(|| FeatureMatrix::new(task, extractor, progress));
    let matrix = matrix?;

    let (first, details) = run_first_trial(&matrix, &config, &splits[0], options)?;
    let evaluate = |split: &Split, seed: u32| {
        let evaluation = matrix.evaluate_split(&config, split, seed, TrainingCallbacks::default());
        progress.advance_by(1);
        evaluation
    };
    progress.begin_stage("trials", seeds.len() * splits.len() - 1);
    let other_folds = map_trials(&splits[1..], &config, |split| evaluate(split, config.seed))?;
    let trials = Vec::from_iter(splits.iter().zip(std::iter::once(&first).chain(&other_folds)));
    let other_scores = map_trials(&seeds[1..], &config, |&seed| {
        let score_split = |split: &Split| {
            Ok(task.score_predictions(&split.test, &evaluate(split, seed)?.predicted))
        };
        let splits = task.make_splits(&config, seed, options.folds)?;
        splits.iter().map(score_split).collect::<Result<Vec<_>, Error>>()
    })?;
    let first_scores =
        trials.iter().map(|(split, trial)| task.score_predictions(&split.test, &trial.predicted));
    let all_scores = Vec::from_iter(first_scores.chain(other_scores.into_iter().flatten()));
    let has_spread = options.repeats.or(options.folds).is_some();
    let spread = has_spread.then(|| Spread::new(all_scores.iter().map(|s| s.accuracy).collect()));

    let test_rows = Vec::from_iter(splits.iter().flat_map(|split| split.test.iter().copied()));
    let predicted = Vec::from_iter(trials.iter().flat_map(|(_, trial)| trial.predicted.clone()));
    let scores = task.score_predictions(&test_rows, &predicted);
    let confusion = task.count_confusion(&test_rows, &predicted);
    let (majority, _) = task.compute_baseline(&splits[0]);
    let majority_count = task.count_classes(test_rows.iter().copied())[majority];
    let baseline_accuracy = compute_fraction(majority_count, test_rows.len());
    let mut predictions = Vec::new();
    for (split, trial) in trials.iter().filter(|_| options.predictions) {
        predictions.extend(list_predictions(&matrix, split, trial)?);
    }
    predictions.sort_by_key(|prediction| prediction.row);

    let Evaluation { classifier, accuracy, predict_seconds, .. } = first;
    let mut hints = list_hints(&config, &classifier.training)?;
    if spread.as_ref().map_or(scores.accuracy, |spread| spread.mean) <= baseline_accuracy {
        hints.push("The model does no better than always answering the commonest label.".into());
    }
    let seconds = Seconds {
        load: task.load_seconds,
        features: feature_seconds + classifier.feature_seconds,
        train: classifier.train_seconds,
        predict: predict_seconds,
        total: 0.0,
    };
    let mut reported = config.clone();
    // A γ that was scaled to one trial's rows would not repeat the other trials.
    if let (Decision::Kernel { kernel: Kernel::Rbf { gamma }, .. }, 1) =
        (&classifier.decision, all_scores.len())
    {
        reported.train.perceptron.kernel_gamma = Some(*gamma);
    }
    let Split { train, test } = &splits[0];
    let trained_with = json!({ "config": reported, "train_rows": train.len(), "test_rows": test.len(), "accuracy": accuracy });
    let calibration_rows = (!options.skip_calibration).then_some(train.as_slice());
    let model =
        build_model(&matrix, &config, classifier, calibration_rows, trained_with, progress)?;
    Ok(Run {
        accuracy: scores.accuracy,
        balanced_accuracy: scores.balanced_accuracy,
        macro_f1: scores.macro_f1,
        baseline_accuracy,
        baseline_label: task.classes()[majority].clone(),
        source: task.summarize_source(&config, options.folds),
        rows: task.targets().len(),
        train_rows: train.len(),
        test_rows: test_rows.len(),
        duplicate_rows: task.count_duplicates(),
        folds: options.folds,
        feature_count: model.extractor().feature_count(),
        training: *model.perceptron().training(),
        support_vectors: model.perceptron().decision().support_vector_count(),
        classes: task.classes().to_vec(),
        class_scores: confusion.class_scores(),
        confusion,
        spread,
        mean_scores: has_spread.then(|| Scores::compute_mean(&all_scores)),
        seconds: Seconds { total: task.load_seconds + start.elapsed().as_secs_f64(), ..seconds },
        hints,
        config: reported,
        model,
        details,
        predictions,
    })
}

/// The trial that shows its progress, and whose learning curve is recorded.
fn run_first_trial(
    matrix: &FeatureMatrix<'_>,
    config: &Config,
    split: &Split,
    options: &RunOptions,
) -> Result<(Evaluation, Option<Details>), Error> {
    let mut recorder = options.details.then(|| CurveRecorder::new(matrix.task.classes().len()));
    let mut on_checkpoint = recorder.as_mut().map(|recorder| {
        |iterations, decision: Decision| recorder.record_checkpoint(iterations, decision)
    });
    let callbacks = TrainingCallbacks {
        progress: Some(&options.progress),
        on_checkpoint: on_checkpoint.as_mut().map(|callback| callback as _),
        ..TrainingCallbacks::default()
    };
    let evaluation = matrix.evaluate_split(config, split, config.seed, callbacks)?;
    let details = recorder.map(|recorder| {
        Details::from_evaluation(recorder, matrix, split, &evaluation, config, &options.progress)
    });
    let details = details.transpose()?;
    Ok((evaluation, details))
}

fn list_predictions(
    matrix: &FeatureMatrix<'_>,
    split: &Split,
    evaluation: &Evaluation,
) -> Result<Vec<TestPrediction>, Error> {
    let (task, scores) = (matrix.task, evaluation.classifier.compute_scores(matrix, &split.test)?);
    let rows = split.test.iter().zip(&evaluation.predicted).zip(scores.rows());
    let predictions = rows.map(|((&row, &predicted), scores)| {
        let target = task.targets()[row];
        let others = scores.iter().enumerate().filter(|&(class, _)| class != target);
        TestPrediction {
            row,
            source: task.format_origin(row),
            label: task.classes()[target].clone(),
            predicted: task.classes()[predicted].clone(),
            margin: match (scores.len(), target) {
                (1, 0) => -scores[0],
                (1, _) => scores[0],
                _ => scores[target] - others.fold(f64::MIN, |best, (_, &score)| best.max(score)),
            },
        }
    });
    Ok(predictions.collect())
}
