//! Scores candidates on validation rows. It is never given a test row.

use ndarray::Array2;

use super::results::{Entry, Round};
use crate::experiment::task::Task;
use crate::experiment::trial::{FeatureMatrix, is_training_parallel, map_trials};
use crate::experiment::variant::{apply_candidate, select_subset};
use crate::features::{PreprocessOptions, preprocess_images};
use crate::perceptron::TrainingCallbacks;
use crate::split::Split;
use crate::util::parallel::split_rows;
use crate::{Config, Error, Progress};

/// The fraction of the training part that is held out, without folds.
const VALIDATION_FRACTION: f64 = 0.2;
/// A smaller training part is cross-validated by default, as a fifth of it would rank by noise.
const MIN_ROWS_FOR_HOLDOUT: usize = 5000;
const DEFAULT_FOLD_COUNT: usize = 5;

pub(super) struct CandidateEvaluator<'a> {
    task: &'a Task,
    config: &'a Config,
    /// The rows of the training part.
    rows: &'a [usize],
    /// The training and validation rows of each fold, or of the one held-out fifth.
    folds: Vec<Split>,
    /// The images of `rows` after each preprocessing that a candidate uses.
    preprocessed: Vec<(PreprocessOptions, Array2<u8>)>,
}

/// The rows of one round.
pub(super) struct RowSubset {
    train_row_count: usize,
    folds: Vec<Split>,
    /// The indices, in the evaluator's `rows`, of the rows that `folds` use.
    indices: Vec<usize>,
}

impl RowSubset {
    /// The approximate memory that scoring `entry` needs.
    pub(super) fn estimate_bytes(&self, entry: &Entry) -> u64 {
        let row_count = self.indices.len() + self.train_row_count * entry.candidate.augment.copies;
        (row_count * entry.feature_count * size_of::<f32>()) as u64
    }
}

impl<'a> CandidateEvaluator<'a> {
    pub(super) fn new(
        config: &'a Config,
        task: &'a Task,
        rows: &'a [usize],
        fold_count: Option<usize>,
        entries: &[Entry],
    ) -> Result<Self, Error> {
        let make_folds = |count| task.make_folds(config, rows, count, config.seed);
        let folds = match fold_count {
            Some(count) => make_folds(count)?,
            // Very few rows or groups allow fewer folds.
            None if rows.len() < MIN_ROWS_FOR_HOLDOUT => (2..DEFAULT_FOLD_COUNT)
                .rev()
                .fold(make_folds(DEFAULT_FOLD_COUNT), |folds, count| {
                    folds.or_else(|_| make_folds(count))
                })?,
            None => {
                vec![task.make_validation_split(config, rows, VALIDATION_FRACTION, config.seed)?]
            }
        };
        let all_images = task.images();
        let images = Vec::from_iter(rows.iter().map(|&row| all_images[row]));
        let mut preprocessed = Vec::<(PreprocessOptions, _)>::new();
        for options in entries.iter().map(|entry| entry.candidate.preprocess) {
            if options != PreprocessOptions::default()
                && preprocessed.iter().all(|(cached, _)| *cached != options)
            {
                preprocessed
                    .push((options, preprocess_images(&images, task.image_size(), options)));
            }
        }
        Ok(Self { task, config, rows, folds, preprocessed })
    }

    /// The number of folds, or `None` for a held-out fifth.
    pub(super) fn fold_count(&self) -> Option<usize> {
        Some(self.folds.len()).filter(|&count| count > 1)
    }

    /// The round in which `candidates` train and are scored on every row.
    pub(super) fn make_full_round(&self, candidates: usize) -> Round {
        Round {
            candidates,
            train_rows: self.folds.iter().map(|fold| fold.train.len()).max().unwrap_or_default(),
            validation_rows: self.folds.iter().map(|fold| fold.test.len()).sum(),
        }
    }

    /// Stratified subsets of as many folds as it takes to reach `round.validation_rows`.
    pub(super) fn select_rows(&self, round: &Round) -> RowSubset {
        let select = |rows, count| select_subset(self.task, rows, count, self.config.seed);
        let (mut folds, mut missing_count) = (Vec::new(), round.validation_rows);
        let mut is_used = vec![false; self.task.targets().len()];
        for fold in &self.folds {
            if missing_count == 0 {
                break;
            }
            let train = select(&fold.train, round.train_rows);
            let test = select(&fold.test, missing_count);
            missing_count -= test.len();
            train.iter().chain(&test).for_each(|&row| is_used[row] = true);
            folds.push(Split { train, test });
        }
        let indices = (0..self.rows.len()).filter(|&index| is_used[self.rows[index]]).collect();
        RowSubset { train_row_count: round.train_rows, folds, indices }
    }

    /// Scores `entries`, which must have the same features, and records their scores. The features
    /// are computed once, in `storage`, which the next call can reuse.
    pub(super) fn score_entries(
        &self,
        entries: &mut [&mut Entry],
        subset: &RowSubset,
        storage: &mut Vec<f32>,
        interrupt: Option<&Progress>,
    ) -> Result<(), Error> {
        let configs = Vec::from_iter(
            entries.iter().map(|entry| apply_candidate(self.config, entry.candidate)),
        );
        let matrix = self.compute_features(&configs[0], subset, std::mem::take(storage))?;
        let validation_rows =
            Vec::from_iter(subset.folds.iter().flat_map(|fold| fold.test.clone()));
        let score_config = |config: &Config| {
            let predictions = map_trials(&subset.folds, config, |fold| {
                let callbacks = TrainingCallbacks { interrupt, ..TrainingCallbacks::default() };
                Ok(matrix.evaluate_split(config, fold, config.seed, callbacks)?.predicted)
            })?;
            Ok(self.task.score_predictions(&validation_rows, &predictions.concat()))
        };
        // Recording each batch at once keeps its scores if a later one is interrupted.
        let mut unscored = entries.iter_mut();
        for batch in configs.chunks(rayon::current_num_threads()) {
            let heaviest = batch.iter().find(|config| is_training_parallel(config));
            let all_scores = map_trials(batch, heaviest.unwrap_or(&batch[0]), score_config)?;
            for (scores, entry) in all_scores.into_iter().zip(&mut unscored) {
                entry.record_scores(subset.train_row_count, scores, self.config.metric);
            }
        }
        *storage = matrix.into_storage();
        Ok(())
    }

    fn compute_features(
        &self,
        config: &Config,
        subset: &RowSubset,
        storage: Vec<f32>,
    ) -> Result<FeatureMatrix<'a>, Error> {
        let rows = Vec::from_iter(subset.indices.iter().map(|&index| self.rows[index]));
        let cached = self.preprocessed.iter().find(|(options, _)| *options == config.preprocess);
        let (all_images, indices) = match cached {
            Some((_, images)) => (split_rows(images), &subset.indices),
            None => (self.task.images(), &rows),
        };
        let images = Vec::from_iter(indices.iter().map(|&index| all_images[index]));
        let extractor = self.task.make_extractor(config, config.features)?;
        FeatureMatrix::from_images(self.task, extractor, &rows, &images, cached.is_some(), storage)
    }
}
