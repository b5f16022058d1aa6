//! A calibrated model of the whole training part.

use std::time::Instant;

use serde::Serialize;
use serde_json::json;

use super::calibration::fit_calibration;
use super::task::{SourceSummary, Task};
use super::trial::{Classifier, FeatureMatrix, measure_seconds};
use crate::labels::Label;
use crate::metrics::{ClassScores, Confusion};
use crate::model::ModelParts;
use crate::perceptron::{
    Learner, Perceptron, ResolvedTrainOptions, StopReason, Training, TrainingCallbacks,
};
use crate::text::thousands;
use crate::{Config, Error, Model, Progress};

/// The result of [`train`].
#[derive(Clone, Debug, Serialize)]
pub struct Trained {
    /// What was read.
    pub source: SourceSummary,
    /// The rows that were trained on, without their distorted copies.
    pub train_rows: usize,
    /// See [`Task::count_duplicates`].
    pub duplicate_rows: usize,
    /// The number of features that the learner saw.
    pub feature_count: usize,
    /// How training went.
    #[serde(flatten)]
    pub training: Training,
    /// The number of support vectors of a kernel model.
    pub support_vectors: Option<usize>,
    /// The labels, in order.
    pub classes: Vec<Label>,
    /// The result on the test part, if there is one.
    #[serde(flatten)]
    pub test: Option<TestScores>,
    /// The time of each stage.
    pub seconds: Seconds,
    /// What a user should know about these settings.
    pub hints: Vec<String>,
    /// The settings, with every default filled in.
    pub config: Config,
    /// The trained model.
    #[serde(skip)]
    pub model: Model,
}

/// A model's result on a test part. The fields are those of a [`Run`](super::Run).
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct TestScores {
    pub test_rows: usize,
    pub accuracy: f64,
    pub balanced_accuracy: f64,
    pub macro_f1: f64,
    pub baseline_accuracy: f64,
    pub baseline_label: Label,
    pub confusion: Confusion,
    pub class_scores: Vec<ClassScores>,
}

/// The time of each stage. All but `total` are of the first trial.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Seconds {
    /// Reading the data.
    pub load: f64,
    /// Preprocessing, features and their transform, with those of the distorted copies.
    pub features: f64,
    /// Training.
    pub train: f64,
    /// Labelling the test rows.
    pub predict: f64,
    /// Everything, from the start of loading.
    pub total: f64,
}

/// Trains on the whole training part of `task`, by default with `averaged`, and tests on its test
/// part if it has one.
pub fn train(config: &Config, task: &Task, progress: &Progress) -> Result<Trained, Error> {
    let start = Instant::now();
    let mut config = task.resolve_config(config)?;
    let options = config.train.perceptron;
    config.train.perceptron = options.resolved_for(options.learner.unwrap_or(Learner::Averaged));
    let extractor = task.make_extractor(&config, config.features)?;
    let split = task.make_full_split(&config, config.seed)?;
    let (matrix, feature_seconds) =
        measure_seconds(|| FeatureMatrix::new(task, extractor, progress));
    let matrix = matrix?;
    let callbacks = TrainingCallbacks { progress: Some(progress), ..TrainingCallbacks::default() };
    let evaluation = matrix.evaluate_split(&config, &split, config.seed, callbacks)?;

    let test = (!split.test.is_empty()).then(|| {
        let scores = task.score_predictions(&split.test, &evaluation.predicted);
        let confusion = task.count_confusion(&split.test, &evaluation.predicted);
        let (majority, baseline_accuracy) = task.compute_baseline(&split);
        TestScores {
            test_rows: split.test.len(),
            accuracy: scores.accuracy,
            balanced_accuracy: scores.balanced_accuracy,
            macro_f1: scores.macro_f1,
            baseline_accuracy,
            baseline_label: task.classes()[majority].clone(),
            class_scores: confusion.class_scores(),
            confusion,
        }
    });
    let (classifier, train_rows) = (evaluation.classifier, split.train.len());
    let (features, train) =
        (feature_seconds + classifier.feature_seconds, classifier.train_seconds);
    let accuracy = test.as_ref().map(|test| test.accuracy);
    let trained_with = json!({ "config": config, "train_rows": train_rows, "test_rows": split.test.len(), "accuracy": accuracy });
    let model =
        build_model(&matrix, &config, classifier, Some(&split.train), trained_with, progress)?;
    Ok(Trained {
        source: match task.source().test {
            Some(_) => task.summarize_source(&config, None),
            None => task.summary(),
        },
        train_rows,
        duplicate_rows: task.count_duplicates(),
        feature_count: model.extractor().feature_count(),
        training: *model.perceptron().training(),
        support_vectors: model.perceptron().decision().support_vector_count(),
        classes: task.classes().to_vec(),
        test,
        hints: list_hints(&config, model.perceptron().training())?,
        seconds: Seconds {
            load: task.load_seconds,
            features,
            train,
            predict: evaluation.predict_seconds,
            total: task.load_seconds + start.elapsed().as_secs_f64(),
        },
        config,
        model,
    })
}

/// The model of `classifier`, calibrated on folds of `calibration_rows`, its training rows, if given.
pub(super) fn build_model(
    matrix: &FeatureMatrix<'_>,
    config: &Config,
    classifier: Classifier,
    calibration_rows: Option<&[usize]>,
    trained_with: serde_json::Value,
    progress: &Progress,
) -> Result<Model, Error> {
    let calibration = calibration_rows
        .map(|rows| fit_calibration(matrix, config, rows, &classifier, config.seed, progress))
        .transpose()?;
    let (task, Classifier { extractor, decision, training, .. }) = (matrix.task, classifier);
    let model = Model::new(ModelParts {
        extractor,
        perceptron: Perceptron { classes: task.classes().to_vec(), decision, training },
        train: &task.source().train,
        normalization: task.normalization(),
        data: &config.data_options(),
        trained_with,
    });
    Ok(model.with_calibration(calibration.flatten()))
}

/// Advice on the settings in `config`, whose learner must be set.
pub(super) fn list_hints(config: &Config, training: &Training) -> Result<Vec<String>, Error> {
    let (options, mut hints) = (&config.train.perceptron, Vec::new());
    let resolved = ResolvedTrainOptions::new(options, 2)?;
    let draws = options.max_iteration.saturating_mul(options.batch_size.unwrap_or(1) as u64);
    let default_count = crate::perceptron::TrainOptions::default().max_correct_count;
    if let Some(count) = resolved.max_correct_count().filter(|&count| draws <= count)
        && (count != default_count || config.is_set("train.max_correct_count"))
    {
        let [draws, count] = [draws, count].map(|number| thousands(number as usize));
        hints.push(format!(
            "The correct count cannot stop this run: {draws} draws never exceed {count}."
        ));
    }
    let default_step = ResolvedTrainOptions::from_learner(resolved.learner()).learning_step();
    if resolved.learning_step() != default_step {
        hints.push("The learning step only scales the weights: it changes no prediction.".into());
    }
    if let (StopReason::Epochs, Some(updates), None) =
        (training.stop_reason, training.last_epoch_updates, resolved.margin())
    {
        let updates = thousands(updates as usize);
        hints.push(format!(
            "It did not converge: the last sweep still made {updates} updates. Where nothing separates the classes, `train.learner = averaged` does better."
        ));
    }
    Ok(hints)
}
