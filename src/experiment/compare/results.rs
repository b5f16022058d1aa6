//! The result of a comparison.

use serde::Serialize;

use super::perturbation::Perturbation;
use crate::Config;
use crate::experiment::{Exhibit, SourceSummary};
use crate::labels::Label;
use crate::metrics::{Metric, PairedDifference, Spread};
use crate::perceptron::TrainOptions;

/// What is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ComparisonKind {
    /// HOG against raw pixels, for each learner.
    Features,
    /// Each variant against the base config.
    Variants,
}

/// The result of a comparison.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// What is compared.
    pub kind: ComparisonKind,
    /// For each training size and each perturbation: the base and then the variants, or raw pixels
    /// and then HOG for each learner. A comparison with no variants, sizes or perturbations ends
    /// with the majority class.
    pub results: Vec<ComparisonRow>,
    /// Each variant minus the base, or HOG minus raw pixels, in the order of `results`.
    pub differences: Vec<Difference>,
    /// What the differences show, in a sentence or two.
    pub conclusion: String,
    /// The reference fits that failed. They have no row and no difference.
    pub failures: Vec<Failure>,
    /// The score that `differences` are in.
    pub metric: Metric,
    /// The mean accuracy of always predicting the majority class.
    pub baseline_accuracy: f64,
    /// What was read.
    pub source: SourceSummary,
    /// The rows that were read.
    pub rows: usize,
    /// The training rows of the first split.
    pub train_rows: usize,
    /// The test rows of the first split.
    pub test_rows: usize,
    /// The labels, in order.
    pub classes: Vec<Label>,
    /// The number of seeds.
    pub repeats: usize,
    /// The number of folds for each seed, if it was cross-validated.
    pub folds: Option<usize>,
    /// The training sizes, ascending. Empty unless requested.
    pub train_sizes: Vec<usize>,
    /// [`Perturbation::None`] and then the requested perturbations. Empty unless requested.
    pub perturbations: Vec<Perturbation>,
    /// What a user should know, such as a reference with fewer repeats.
    pub hints: Vec<String>,
    /// The time from the start of loading.
    pub seconds: f64,
    /// The base settings.
    pub config: Config,
    /// Where raw pixels and HOG differ, for the last perceptron on the first split. Empty with
    /// variants, training sizes or perturbations.
    #[serde(skip)]
    pub disagreement: Disagreement,
}

/// One variant at one training size and one perturbation.
#[derive(Clone, Debug, Serialize)]
pub struct ComparisonRow {
    /// `base`, a variant's name, or a learner and a feature set, as in `averaged, hog`.
    pub name: String,
    /// `raw`, `hog`, `hog+raw`, or `none` for the majority class.
    pub features: &'static str,
    /// A perceptron's name, `logistic` or `majority`.
    pub learner: String,
    /// The number of training images, if sizes were requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train_size: Option<usize>,
    /// The change to the test images, if perturbations were requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub perturbation: Option<Perturbation>,
    /// The number of features of an image, before any transform.
    pub feature_count: usize,
    /// The accuracy on each split.
    #[serde(flatten)]
    pub spread: Spread,
    /// The balanced accuracy, averaged over the splits.
    pub balanced_accuracy: f64,
    /// The macro-F1, averaged over the splits.
    pub macro_f1: f64,
    /// The comparison's metric on each split.
    pub scores: Vec<f64>,
    /// The mean time to train once.
    pub seconds: f64,
    /// A perceptron's settings, with every default filled in.
    pub train: Option<TrainOptions>,
}

impl ComparisonRow {
    /// The mean, deviation and range of `scores`.
    pub fn score_spread(&self) -> Spread {
        Spread::new(self.scores.clone())
    }
}

/// A variant's score minus the base's, or HOG's minus that of raw pixels, paired by split.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// The name of the variant's row, or of HOG's.
    pub name: String,
    /// That row's learner.
    pub learner: String,
    /// The number of training images, if sizes were requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train_size: Option<usize>,
    /// The change to the test images, if perturbations were requested.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub perturbation: Option<Perturbation>,
    /// The mean and its interval.
    #[serde(flatten)]
    pub paired: PairedDifference,
    /// What it means, in a sentence.
    pub verdict: String,
}

/// A reference that could not be fitted.
#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    /// The learner: `logistic`.
    pub learner: String,
    /// `raw` or `hog`.
    pub features: &'static str,
    /// The solver's error.
    pub reason: String,
}

/// The test images that only one feature set gets right. Each exhibit has the other's wrong label.
#[derive(Clone, Debug, Default)]
pub struct Disagreement {
    /// The learner.
    pub learner: String,
    /// How many only HOG gets right, and the first of them.
    pub only_hog: (usize, Vec<Exhibit>),
    /// How many only raw pixels get right, and the first of them.
    pub only_raw: (usize, Vec<Exhibit>),
}
