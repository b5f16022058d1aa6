//! The splits, training sizes and perturbations that all variants share, and the trials on them.

use rayon::prelude::*;

use super::options::CompareOptions;
use super::perturbation::Perturbation;
use crate::experiment::reference::fit_logistic;
use crate::experiment::task::Task;
use crate::experiment::trial::{FeatureMatrix, list_seeds, map_trials, measure_seconds};
use crate::experiment::variant::select_subset;
use crate::metrics::Scores;
use crate::perceptron::TrainingCallbacks;
use crate::split::Split;
use crate::util::parallel::split_rows;
use crate::{Config, Error, Progress};

/// The test scores of one training, and its time.
#[derive(Clone, Copy)]
pub(super) struct Measurement {
    pub(super) scores: Scores,
    pub(super) seconds: f64,
}

/// The results of one variant.
pub(super) struct VariantResults {
    /// For each of [`Plan::list_conditions`], a measurement for each split.
    pub(super) measurements: Vec<Vec<Measurement>>,
    /// The predictions on the first split, in the first condition.
    pub(super) first_predictions: Vec<usize>,
}

pub(super) struct Plan<'a> {
    task: &'a Task,
    /// The base, which decides the splits.
    config: &'a Config,
    folds: Option<usize>,
    pub(super) seeds: Vec<u32>,
    pub(super) train_sizes: Vec<usize>,
    pub(super) perturbations: Vec<Perturbation>,
    pub(super) first_split: Split,
    /// The majority class on each split.
    pub(super) baselines: Vec<Measurement>,
    /// The rows that any split tests on, ascending.
    test_rows: Vec<usize>,
}

impl<'a> Plan<'a> {
    /// Checks `options` against every split.
    pub(super) fn new(
        config: &'a Config,
        task: &'a Task,
        options: &CompareOptions,
    ) -> Result<Self, Error> {
        let perturbations = options.resolve_perturbations(task)?;
        let seeds = list_seeds(config.seed, options.repeats)?;
        let (mut baselines, mut first_split, mut min_train_rows) = (Vec::new(), None, usize::MAX);
        let mut is_tested = vec![false; task.targets().len()];
        // A few seeds at a time, so that memory does not grow with the repeats.
        for seeds in seeds.chunks(4 * rayon::current_num_threads()) {
            let make_splits = |&seed| task.make_splits(config, seed, options.folds);
            for splits in seeds.par_iter().map(make_splits).collect::<Vec<_>>() {
                for split in splits? {
                    let predicted = vec![task.compute_baseline(&split).0; split.test.len()];
                    let scores = task.score_predictions(&split.test, &predicted);
                    baselines.push(Measurement { scores, seconds: 0.0 });
                    min_train_rows = min_train_rows.min(split.train.len());
                    split.test.iter().for_each(|&row| is_tested[row] = true);
                    first_split.get_or_insert(split);
                }
            }
        }
        Ok(Self {
            task,
            config,
            folds: options.folds,
            seeds,
            train_sizes: options.resolve_train_sizes(task.classes().len(), min_train_rows)?,
            perturbations,
            first_split: first_split.expect("there is at least one seed"),
            baselines,
            test_rows: (0..is_tested.len()).filter(|&row| is_tested[row]).collect(),
        })
    }

    /// The number of seeds times the number of folds.
    pub(super) fn split_count(&self) -> usize {
        self.baselines.len()
    }

    /// Each training size with each perturbation. Either is `None` if it was not requested.
    pub(super) fn list_conditions(&self) -> Vec<(Option<usize>, Option<Perturbation>)> {
        let perturbations = &to_optional_values(&self.perturbations);
        let sizes = to_optional_values(&self.train_sizes).into_iter();
        sizes.flat_map(|size| perturbations.iter().map(move |&one| (size, one))).collect()
    }

    /// The features of the test images under each perturbation after [`Perturbation::None`].
    pub(super) fn compute_perturbed_features(
        &self,
        config: &Config,
    ) -> Result<Vec<FeatureMatrix<'a>>, Error> {
        let (task, rows) = (self.task, &self.test_rows);
        let all_images = task.images();
        let images = Vec::from_iter(rows.iter().map(|&row| all_images[row]));
        let compute_features = |perturbation: &Perturbation| {
            let images = perturbation.perturb_images(&images, rows, task.image_size(), config.seed);
            let extractor = task.make_extractor(config, config.features)?;
            FeatureMatrix::from_images(
                task,
                extractor,
                rows,
                &split_rows(&images),
                false,
                Vec::new(),
            )
        };
        self.perturbations.iter().skip(1).map(compute_features).collect()
    }

    /// Trains `config` once for each split and size, and tests it on `matrix` and on each of `perturbed`.
    pub(super) fn measure_variant(
        &self,
        config: &Config,
        matrix: &FeatureMatrix<'_>,
        perturbed: &[FeatureMatrix<'_>],
        progress: &Progress,
    ) -> Result<VariantResults, Error> {
        let task = self.task;
        let measure_split = |split: &Split, seed: u32| {
            let (mut measurements, mut first_predictions) = (Vec::new(), None);
            for size in to_optional_values(&self.train_sizes) {
                let rows = select_subset(task, &split.train, size.unwrap_or(usize::MAX), seed);
                let classifier =
                    matrix.train_classifier(config, &rows, seed, TrainingCallbacks::default())?;
                for test_matrix in std::iter::once(matrix).chain(perturbed) {
                    let predicted = classifier.predict_classes(test_matrix, &split.test)?;
                    let scores = task.score_predictions(&split.test, &predicted);
                    measurements.push(Measurement { scores, seconds: classifier.train_seconds });
                    first_predictions.get_or_insert(predicted);
                }
            }
            progress.advance_by(1);
            Ok((measurements, first_predictions.filter(|_| seed == self.seeds[0])))
        };
        let by_seed = map_trials(&self.seeds, config, |&seed| {
            // The rows are the base's, but their order depends on the learner.
            let splits = task.make_splits(config, seed, self.folds)?;
            map_trials(&splits, config, |split| measure_split(split, seed))
        })?;
        let mut by_split = Vec::from_iter(by_seed.into_iter().flatten());
        let collect_condition = |index| by_split.iter().map(|(all, _)| all[index]).collect();
        Ok(VariantResults {
            measurements: (0..by_split[0].0.len()).map(collect_condition).collect(),
            first_predictions: by_split[0].1.take().unwrap_or_default(),
        })
    }

    /// Logistic regression on the first `split_count` splits. The inner error is the solver's.
    pub(super) fn measure_reference(
        &self,
        matrix: &FeatureMatrix<'_>,
        split_count: usize,
        progress: &Progress,
    ) -> Result<Result<Vec<Measurement>, String>, Error> {
        let mut splits = Vec::new();
        for &seed in &self.seeds[..split_count.div_ceil(self.folds.unwrap_or(1))] {
            splits.extend(self.task.make_splits(self.config, seed, self.folds)?);
        }
        let measure_split = |split: &Split| {
            let (predicted, seconds) = measure_seconds(|| fit_logistic(matrix, split));
            progress.advance_by(1);
            let predicted = predicted.map_err(|error| error.to_string())?;
            Ok(Measurement {
                scores: self.task.score_predictions(&split.test, &predicted),
                seconds,
            })
        };
        let results: Vec<_> =
            splits[..split_count].par_iter().with_max_len(1).map(measure_split).collect();
        Ok(results.into_iter().collect())
    }
}

/// Each of `values`, or a single `None` if there are none.
fn to_optional_values<T: Copy>(values: &[T]) -> Vec<Option<T>> {
    if values.is_empty() { vec![None] } else { values.iter().copied().map(Some).collect() }
}
