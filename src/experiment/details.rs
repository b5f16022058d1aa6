//! The learning curve and the test images that a run's page shows.

use ndarray::Array2;
use rayon::prelude::*;

use super::task::Exhibit;
use super::trial::{Evaluation, FeatureMatrix};
use crate::metrics::compute_fraction;
use crate::perceptron::Decision;
use crate::split::Split;
use crate::{Config, Error, Progress};

/// The most mistakes, and the most samples, that are kept.
const MAX_EXHIBITS: usize = 24;
/// The most checkpoints that are scored, and the most memory that the stored ones may take.
const MAX_CHECKPOINTS: usize = 24;
const MAX_CHECKPOINT_BYTES: usize = 128 << 20;
/// The least and the most rows of each part that the curve is measured on.
const MIN_CURVE_ROWS: usize = 100;
const MAX_CURVE_ROWS: usize = 20_000;
/// The rows in one parallel task.
const CHUNK_ROWS: usize = 256;
/// Loading and describing a pixel takes about as long as this many multiplications in scoring.
const OPERATIONS_PER_PIXEL: f64 = 8.0;

/// Pictures and curves of a run.
#[derive(Clone, Debug)]
pub struct Details {
    /// Accuracy during training, at geometrically growing intervals. The last point is the final
    /// model. The earliest iterations, whose models are near chance, are left out.
    pub curve: Vec<CurvePoint>,
    /// The training rows, and the test rows, that the curve was measured on.
    pub curve_rows: (usize, usize),
    /// The test images on which the true class was furthest behind, the worst first.
    pub mistakes: Vec<Exhibit>,
    /// Test images from each class in turn.
    pub samples: Vec<Sample>,
}

/// The model's accuracy after some iterations.
#[derive(Clone, Copy, Debug)]
pub struct CurvePoint {
    /// The iterations so far.
    pub iterations: u64,
    /// The accuracy on training rows.
    pub train_accuracy: f64,
    /// The accuracy on test rows.
    pub test_accuracy: f64,
}

/// An image with its features.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The image, as it was read.
    pub exhibit: Exhibit,
    /// The image that the features are of, after any preprocessing.
    pub preprocessed: Array2<u8>,
    /// Its features, before any transform.
    pub features: Vec<f32>,
}

/// Stores the models of a training run, to be scored after it. Only then is the cost of the run
/// known, which is the budget for scoring them.
pub(super) struct CurveRecorder {
    class_count: usize,
    /// The iteration count and the model of each checkpoint, in ascending order.
    checkpoints: Vec<(u64, Decision)>,
}

impl CurveRecorder {
    pub(super) fn new(class_count: usize) -> Self {
        Self { class_count, checkpoints: Vec::new() }
    }

    pub(super) fn record_checkpoint(&mut self, iterations: u64, decision: Decision) {
        // The curve spans one to three decades, and starts after about ten rows of each class.
        let start = (iterations / 1000).max(10 * self.class_count as u64).min(iterations / 10);
        self.checkpoints.retain(|(earlier, _)| *earlier >= start);
        self.checkpoints.push((iterations, decision));
        let compute_bytes = |checkpoints: &[(u64, Decision)]| {
            checkpoints.iter().map(|(_, decision)| count_bytes(decision)).sum::<usize>()
        };
        while self.checkpoints.len() > MAX_CHECKPOINTS
            || self.checkpoints.len() > 1 && compute_bytes(&self.checkpoints) > MAX_CHECKPOINT_BYTES
        {
            self.remove_densest_checkpoint();
        }
    }

    /// Removes the checkpoint that leaves the smallest gap on a logarithmic axis. The first stays.
    fn remove_densest_checkpoint(&mut self) {
        let gaps =
            self.checkpoints.windows(3).map(|window| window[2].0 as f64 / window[0].0 as f64);
        let densest = (1..).zip(gaps).min_by(|(_, a), (_, b)| a.total_cmp(b));
        self.checkpoints.remove(densest.map_or(1, |(index, _)| index));
    }
}

impl Details {
    /// Scores the checkpoints and finds the exhibits, as the progress stage `report`.
    pub(super) fn from_evaluation(
        recorder: CurveRecorder,
        matrix: &FeatureMatrix<'_>,
        split: &Split,
        evaluation: &Evaluation,
        config: &Config,
        progress: &Progress,
    ) -> Result<Self, Error> {
        let (task, classifier) = (matrix.task, &evaluation.classifier);
        let iterations = classifier.training.iterations;
        let earlier = recorder.checkpoints.iter().filter(|(earlier, _)| *earlier < iterations);
        let mut checkpoints =
            Vec::from_iter(earlier.map(|(earlier, decision)| (*earlier, decision)));
        checkpoints.push((iterations, &classifier.decision));
        let predictions = split.test.iter().copied().zip(evaluation.predicted.iter().copied());
        let mistakes =
            Vec::from_iter(predictions.filter(|&(row, class)| task.targets()[row] != class));

        // Operation counts and not times, so that the curve is the same on every machine.
        let row_operations: usize =
            checkpoints.iter().map(|(_, decision)| count_operations(decision)).sum();
        let budget = estimate_run_operations(matrix, split, evaluation, config) / 2.0;
        let row_count =
            ((budget / (2 * row_operations) as f64) as usize).clamp(MIN_CURVE_ROWS, MAX_CURVE_ROWS);
        let [train_rows, test_rows] =
            [&split.train, &split.test].map(|rows| sample_evenly(rows, row_count));
        let total_operations = (train_rows.len() + test_rows.len()) * row_operations
            + mistakes.len() * count_operations(&classifier.decision);
        progress.begin_stage("report", total_operations);

        let scorer = Scorer { matrix, evaluation, progress };
        let train_accuracies = scorer.compute_accuracies(&checkpoints, &train_rows)?;
        let test_accuracies = scorer.compute_accuracies(&checkpoints, &test_rows)?;
        let make_point = |index: usize| CurvePoint {
            iterations: checkpoints[index].0,
            train_accuracy: train_accuracies[index],
            test_accuracy: test_accuracies[index],
        };
        Ok(Self {
            curve: (0..checkpoints.len()).map(make_point).collect(),
            curve_rows: (train_rows.len(), test_rows.len()),
            mistakes: scorer.find_worst_mistakes(&mistakes)?,
            samples: select_samples(matrix, &split.test, &evaluation.predicted),
        })
    }
}

/// Scores rows in chunks, which bounds the memory at any number of classes.
struct Scorer<'a> {
    matrix: &'a FeatureMatrix<'a>,
    evaluation: &'a Evaluation,
    progress: &'a Progress,
}

impl Scorer<'_> {
    /// The accuracy of each of `checkpoints` on `rows`.
    fn compute_accuracies(
        &self,
        checkpoints: &[(u64, &Decision)],
        rows: &[usize],
    ) -> Result<Vec<f64>, Error> {
        let count_correct = |rows: &[usize]| {
            let features =
                self.matrix.transform_rows(&self.evaluation.classifier.extractor, rows)?;
            let features = features.to_slices();
            let counts = checkpoints.par_iter().map(|(_, decision)| {
                let predicted = decision.predict_classes(&features);
                self.progress.advance_by(rows.len() * count_operations(decision));
                self.matrix
                    .task
                    .mark_correct(rows, &predicted)
                    .filter(|&is_correct| is_correct)
                    .count()
            });
            Ok(counts.collect())
        };
        let counts: Vec<Vec<usize>> =
            rows.par_chunks(CHUNK_ROWS).map(count_correct).collect::<Result<_, Error>>()?;
        let compute_accuracy = |index| {
            compute_fraction(counts.iter().map(|chunk: &Vec<_>| chunk[index]).sum(), rows.len())
        };
        Ok((0..checkpoints.len()).map(compute_accuracy).collect())
    }

    /// `mistakes` has the row and the predicted class of each.
    fn find_worst_mistakes(&self, mistakes: &[(usize, usize)]) -> Result<Vec<Exhibit>, Error> {
        let (task, classifier) = (self.matrix.task, &self.evaluation.classifier);
        let compute_deficits = |mistakes: &[(usize, usize)]| {
            let rows = Vec::from_iter(mistakes.iter().map(|&(row, _)| row));
            let scores = classifier.compute_scores(self.matrix, &rows)?;
            self.progress.advance_by(rows.len() * count_operations(&classifier.decision));
            let deficits =
                mistakes.iter().zip(scores.rows()).map(|(&(row, predicted), scores)| match scores
                    .len()
                {
                    1 => scores[0].abs(),
                    _ => scores[predicted] - scores[task.targets()[row]],
                });
            Ok(deficits.collect())
        };
        let deficits: Vec<Vec<f64>> =
            mistakes.par_chunks(CHUNK_ROWS).map(compute_deficits).collect::<Result<_, Error>>()?;
        let mut ranked = Vec::from_iter(deficits.into_iter().flatten().zip(mistakes));
        ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        let worst = ranked.into_iter().take(MAX_EXHIBITS);
        Ok(worst.map(|(_, &(row, predicted))| task.make_exhibit(row, predicted)).collect())
    }
}

/// The first of `rows` from each class in turn.
fn select_samples(matrix: &FeatureMatrix<'_>, rows: &[usize], predicted: &[usize]) -> Vec<Sample> {
    let task = matrix.task;
    let mut class_counts = vec![0; task.classes().len()];
    let mut ranked = Vec::from_iter(rows.iter().zip(predicted).map(|(&row, &predicted)| {
        let class = task.targets()[row];
        class_counts[class] += 1;
        (class_counts[class], class, row, predicted)
    }));
    ranked.sort_unstable();
    let make_sample = |&(_, _, row, predicted): &(usize, usize, usize, usize)| {
        let exhibit = task.make_exhibit(row, predicted);
        let preprocessed = matrix.extractor.preprocess_image(exhibit.image.view());
        Sample { exhibit, preprocessed, features: matrix.get_descriptors(&[row]).concat() }
    };
    ranked.iter().take(MAX_EXHIBITS).map(make_sample).collect()
}

/// At most `count` of `rows`, evenly spread. The offsets are irregular, as a fixed step could meet
/// a single class of data whose labels cycle.
fn sample_evenly(rows: &[usize], count: usize) -> Vec<usize> {
    let count = count.min(rows.len());
    let select_row = |index: usize| {
        let [start, end] = [index, index + 1].map(|index| index * rows.len() / count);
        rows[start + ((0.618_034 * index as f64).fract() * (end - start) as f64) as usize]
    };
    (0..count).map(select_row).collect()
}

/// The work of the run, in the unit of [`count_operations`].
fn estimate_run_operations(
    matrix: &FeatureMatrix<'_>,
    split: &Split,
    evaluation: &Evaluation,
    config: &Config,
) -> f64 {
    let classifier = &evaluation.classifier;
    let train_rows = (split.train.len() * (1 + config.train.augment.copies)) as f64;
    let scored_rows = match classifier.decision {
        Decision::Linear { .. } => {
            classifier.training.iterations as f64
                * config.train.perceptron.batch_size.unwrap_or(1) as f64
        }
        // Training computes about one kernel value for each row and support vector, at a fraction of
        // its cost in scoring.
        Decision::Kernel { .. } => train_rows / 3.0,
    };
    let test_rows = split.test.len() as f64;
    let pixel_count = (train_rows + test_rows) * matrix.task.image_size().area() as f64;
    (scored_rows + test_rows) * count_operations(&classifier.decision) as f64
        + pixel_count * OPERATIONS_PER_PIXEL
}

/// The multiplications that score one row.
fn count_operations(decision: &Decision) -> usize {
    match decision {
        Decision::Linear { weights, .. } => weights.len(),
        Decision::Kernel { support_vectors, coefficients, .. } => {
            support_vectors.len() + coefficients.len()
        }
    }
}

fn count_bytes(decision: &Decision) -> usize {
    let is_linear = matches!(decision, Decision::Linear { .. });
    count_operations(decision) * if is_linear { size_of::<f64>() } else { size_of::<f32>() }
}
