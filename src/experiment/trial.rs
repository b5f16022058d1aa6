//! One training and one test, which every experiment is made of.

use std::time::Instant;

use ndarray::Array2;
use rayon::prelude::*;

use super::task::Task;
use crate::features::{Extractor, TransformOptions};
use crate::perceptron::{
    Decision, Examples, ResolvedTrainOptions, Training, TrainingCallbacks, train,
};
use crate::split::Split;
use crate::util::parallel::split_rows;
use crate::util::validation::{IllegalSetting, check_range, check_rule};
use crate::{Config, Error, Progress};

/// The untransformed descriptors of a task's rows, which any number of trials share.
pub(super) struct FeatureMatrix<'a> {
    pub(super) task: &'a Task,
    /// Has the identity transform.
    pub(super) extractor: Extractor,
    descriptors: Array2<f32>,
    /// The row of `descriptors` for each of the task's rows, if they are not all there in order.
    row_indices: Option<Vec<usize>>,
}

/// Rows as a learner sees them. The identity transform copies nothing.
pub(super) enum FeatureRows<'a> {
    Borrowed(Vec<&'a [f32]>),
    Transformed(Array2<f32>),
}

/// A transform and a decision function, fitted on the same rows.
pub(super) struct Classifier {
    /// Carries the fitted transform.
    pub(super) extractor: Extractor,
    pub(super) decision: Decision,
    pub(super) training: Training,
    /// The time of the transform and the distorted copies.
    pub(super) feature_seconds: f64,
    pub(super) train_seconds: f64,
}

/// A classifier, and its result on the test rows of a split.
pub(super) struct Evaluation {
    pub(super) classifier: Classifier,
    /// The class given to each test row.
    pub(super) predicted: Vec<usize>,
    pub(super) accuracy: f64,
    pub(super) predict_seconds: f64,
}

pub(super) fn measure_seconds<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

impl<'a> FeatureMatrix<'a> {
    /// Computes the descriptor of every row.
    pub(super) fn new(
        task: &'a Task,
        extractor: Extractor,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let images = task.images();
        progress.begin_stage("features", images.len());
        let descriptors = extractor.compute_flat(&images, Vec::new(), progress)?;
        Ok(Self { task, extractor, descriptors, row_indices: None })
    }

    /// Computes the descriptors of `images`, which stand for the task's `rows`, in the memory of
    /// `storage`. Using any other row panics. Distorted copies are made of the task's own images.
    pub(super) fn from_images(
        task: &'a Task,
        extractor: Extractor,
        rows: &[usize],
        images: &[&[u8]],
        is_preprocessed: bool,
        storage: Vec<f32>,
    ) -> Result<Self, Error> {
        let mut row_indices = vec![usize::MAX; task.targets().len()];
        rows.iter().enumerate().for_each(|(index, &row)| row_indices[row] = index);
        let source =
            if is_preprocessed { extractor.without_preprocessing() } else { extractor.clone() };
        let descriptors = source.compute_flat(images, storage, &Progress::default())?;
        Ok(Self { task, extractor, descriptors, row_indices: Some(row_indices) })
    }

    /// The matrix's memory, for [`from_images`](Self::from_images) to reuse.
    pub(super) fn into_storage(self) -> Vec<f32> {
        self.descriptors.into_raw_vec_and_offset().0
    }

    /// The untransformed descriptor of each of the task's `rows`.
    pub(super) fn get_descriptors(&self, rows: &[usize]) -> Vec<&[f32]> {
        let get_descriptor = |&row: &usize| {
            let index = self.row_indices.as_ref().map_or(row, |row_indices| row_indices[row]);
            self.descriptors.row(index).to_slice().expect("`descriptors` is in standard layout")
        };
        rows.iter().map(get_descriptor).collect()
    }

    /// This matrix's extractor, with `options` fitted on `train_rows`.
    pub(super) fn fit_transform(
        &self,
        options: &TransformOptions,
        train_rows: &[usize],
    ) -> Result<Extractor, Error> {
        Ok(self.extractor.fit_on_descriptors(options, &self.get_descriptors(train_rows))?)
    }

    /// `rows` after the transform of `extractor`, which must otherwise equal this matrix's.
    pub(super) fn transform_rows(
        &self,
        extractor: &Extractor,
        rows: &[usize],
    ) -> Result<FeatureRows<'_>, Error> {
        let descriptors = self.get_descriptors(rows);
        Ok(if extractor.transform().is_identity() {
            FeatureRows::Borrowed(descriptors)
        } else {
            FeatureRows::Transformed(extractor.transform_descriptors(&descriptors)?)
        })
    }

    /// Fits `config.transform` on `train_rows`, and then `config.train` on those rows and their
    /// distorted copies. No other row is read.
    pub(super) fn train_classifier(
        &self,
        config: &Config,
        train_rows: &[usize],
        seed: u32,
        callbacks: TrainingCallbacks<'_>,
    ) -> Result<Classifier, Error> {
        let start = Instant::now();
        let (augment, progress) =
            (&config.train.augment, callbacks.progress.cloned().unwrap_or_default());
        progress.begin_stage("transform", 0);
        let extractor = self.fit_transform(&config.transform, train_rows)?;
        let originals = self.transform_rows(&extractor, train_rows)?;
        let copied_rows = if augment.copies == 0 { &[] } else { train_rows };
        let images: Vec<&[u8]> =
            copied_rows.iter().filter_map(|&row| self.task.get_image(row).to_slice()).collect();
        progress.begin_stage("copies", images.len() * augment.copies);
        let copies = extractor.compute_copies(&images, augment, seed, &progress)?;
        let feature_seconds = start.elapsed().as_secs_f64();

        // The originals, then a first copy of each, then a second: a sweep in order meets the copies
        // of one image an epoch's worth of rows apart.
        let (mut rows, copies) = (originals.to_slices(), split_rows(&copies));
        for copy in 0..augment.copies {
            rows.extend(copies[copy..].iter().step_by(augment.copies));
        }
        let targets = train_rows.iter().map(|&row| self.task.targets()[row]);
        let targets = Vec::from_iter(targets.cycle().take(rows.len()));
        let examples =
            Examples { rows: &rows, targets: &targets, classes: self.task.classes().len() };
        let (decision, training) = train(&config.train.perceptron, examples, seed, callbacks)?;
        let train_seconds = start.elapsed().as_secs_f64() - feature_seconds;
        Ok(Classifier { extractor, decision, training, feature_seconds, train_seconds })
    }

    /// Trains a classifier on the training rows of `split`, and tests it on the test rows.
    pub(super) fn evaluate_split(
        &self,
        config: &Config,
        split: &Split,
        seed: u32,
        callbacks: TrainingCallbacks<'_>,
    ) -> Result<Evaluation, Error> {
        let progress = callbacks.progress.cloned().unwrap_or_default();
        let classifier = self.train_classifier(config, &split.train, seed, callbacks)?;
        progress.begin_stage("testing", 0);
        let (predicted, predict_seconds) =
            measure_seconds(|| classifier.predict_classes(self, &split.test));
        let predicted = predicted?;
        let accuracy = self.task.compute_accuracy(&split.test, &predicted);
        Ok(Evaluation { classifier, predicted, accuracy, predict_seconds })
    }
}

impl FeatureRows<'_> {
    pub(super) fn to_slices(&self) -> Vec<&[f32]> {
        match self {
            Self::Borrowed(rows) => rows.clone(),
            Self::Transformed(rows) => split_rows(rows),
        }
    }
}

impl Classifier {
    /// The outputs for `rows` of `matrix`, which must have the descriptor that this was trained on.
    pub(super) fn compute_scores(
        &self,
        matrix: &FeatureMatrix<'_>,
        rows: &[usize],
    ) -> Result<Array2<f64>, Error> {
        Ok(self.decision.compute_scores(&matrix.transform_rows(&self.extractor, rows)?.to_slices()))
    }

    /// The class index for each of `rows` of `matrix`.
    pub(super) fn predict_classes(
        &self,
        matrix: &FeatureMatrix<'_>,
        rows: &[usize],
    ) -> Result<Vec<usize>, Error> {
        Ok(self
            .decision
            .predict_classes(&matrix.transform_rows(&self.extractor, rows)?.to_slices()))
    }
}

/// The seeds S, S+1, … of `repeats` runs.
pub(super) fn list_seeds(first: u32, repeats: usize) -> Result<Vec<u32>, IllegalSetting> {
    check_range("repeats", repeats, 1..=100_000)?;
    let highest_first = u32::MAX - (repeats as u32 - 1);
    check_rule(
        first <= highest_first,
        "seed",
        first,
        format_args!("at most {highest_first} for {repeats} repeats"),
    )?;
    Ok((0..repeats as u32).map(|offset| first + offset).collect())
}

/// Whether one training with `config` already uses every core and much memory, as a kernel, distorted
/// copies and PCA do. The class count is irrelevant: no default learner has a kernel.
pub(super) fn is_training_parallel(config: &Config) -> bool {
    config.train.augment.copies > 0
        || config.transform.components.is_some()
        || ResolvedTrainOptions::new(&config.train.perceptron, 2)
            .is_ok_and(|options| options.has_nonlinear_kernel())
}

/// Calls `work` for each of `items`, such as seeds or folds: in turn if each training with `config`
/// is parallel itself, and otherwise in parallel.
pub(super) fn map_trials<I: Sync, T: Send>(
    items: &[I],
    config: &Config,
    work: impl Fn(&I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    if is_training_parallel(config) {
        return items.iter().map(work).collect();
    }
    let results: Vec<_> = items.par_iter().with_max_len(1).map(&work).collect();
    // Collected in order, so that the same error is reported at any thread count.
    results.into_iter().collect()
}
