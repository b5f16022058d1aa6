//! Scores of predictions, and their spread.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// Counts of rows, with a row for each true class and a column for each predicted one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Confusion(Vec<Vec<usize>>);

/// The score that `compare` and `tune` rank by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Metric {
    /// The fraction of rows that are correct
    #[default]
    Accuracy,
    /// The mean recall of the classes
    BalancedAccuracy,
    /// The mean F1 of the classes
    MacroF1,
}

/// How well one class was found. As in scikit-learn, a share of nothing is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct ClassScores {
    /// Of the rows given this class, the share that have it.
    pub precision: f64,
    /// Of the rows that have this class, the share given it.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The rows that have this class.
    pub support: usize,
}

/// The three metrics of one set of predictions, as scikit-learn computes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    /// The fraction of rows that are correct.
    pub accuracy: f64,
    /// The mean recall of the classes that have test rows.
    pub balanced_accuracy: f64,
    /// The mean F1 of the classes that have test rows or were predicted.
    pub macro_f1: f64,
}

impl Scores {
    /// Scores pairs of a true and a predicted class index.
    ///
    /// # Panics
    /// If an index is not below `class_count`.
    pub fn new(class_count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = vec![[0; 3]; class_count];
        for (truth, predicted) in pairs {
            counts[truth][0] += usize::from(truth == predicted);
            counts[truth][1] += 1;
            counts[predicted][2] += 1;
        }
        let average_ratios = |get_ratio: fn(&[usize; 3]) -> (usize, usize)| {
            let ratios = counts.iter().map(get_ratio).filter(|&(_, whole)| whole > 0);
            let sum: f64 = ratios.clone().map(|(part, whole)| compute_fraction(part, whole)).sum();
            sum / ratios.count().max(1) as f64
        };
        let [correct, row_count] = [0, 1].map(|column| counts.iter().map(|row| row[column]).sum());
        Self {
            accuracy: compute_fraction(correct, row_count),
            balanced_accuracy: average_ratios(|&[correct, support, _]| (correct, support)),
            macro_f1: average_ratios(|&[correct, support, predicted]| {
                (2 * correct, support + predicted)
            }),
        }
    }

    /// The mean of each metric over `trials`.
    pub(crate) fn compute_mean(trials: &[Self]) -> Self {
        let [accuracy, balanced_accuracy, macro_f1] =
            [Metric::Accuracy, Metric::BalancedAccuracy, Metric::MacroF1]
                .map(|metric| trials.iter().map(|scores| scores.get(metric)).mean());
        Self { accuracy, balanced_accuracy, macro_f1 }
    }

    /// The value of `metric`.
    pub fn get(&self, metric: Metric) -> f64 {
        match metric {
            Metric::Accuracy => self.accuracy,
            Metric::BalancedAccuracy => self.balanced_accuracy,
            Metric::MacroF1 => self.macro_f1,
        }
    }
}

pub(crate) fn compute_fraction(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

impl Confusion {
    /// Counts pairs of a true and a predicted class, each below `classes`.
    pub(crate) fn new(classes: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut counts = vec![vec![0; classes]; classes];
        for (truth, predicted) in pairs {
            counts[truth][predicted] += 1;
        }
        Self(counts)
    }

    /// The counts, by true class and then by predicted class.
    pub fn counts(&self) -> &[Vec<usize>] {
        &self.0
    }

    /// The rows that were predicted correctly.
    pub fn correct(&self) -> usize {
        self.0.iter().enumerate().map(|(class, row)| row[class]).sum()
    }

    /// The scores of each class.
    pub fn class_scores(&self) -> Vec<ClassScores> {
        let scores = |(class, row): (usize, &Vec<usize>)| {
            let (correct, support) = (row[class], row.iter().sum());
            let predicted = self.0.iter().map(|row| row[class]).sum();
            ClassScores {
                precision: compute_fraction(correct, predicted),
                recall: compute_fraction(correct, support),
                f1: compute_fraction(2 * correct, predicted + support),
                support,
            }
        };
        self.0.iter().enumerate().map(scores).collect()
    }
}

/// The accuracies of repeated runs, and their summary.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// One for each seed, in order.
    pub accuracies: Vec<f64>,
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation, which takes two runs.
    pub std: Option<f64>,
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
}

impl Spread {
    pub(crate) fn new(accuracies: Vec<f64>) -> Self {
        let values = accuracies.as_slice();
        let std = (values.len() > 1).then(|| values.std_dev());
        Self {
            mean: values.mean(),
            std,
            min: Statistics::min(values),
            max: Statistics::max(values),
            accuracies,
        }
    }
}

/// The mean of paired differences, with its 95% t-interval, which takes two pairs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PairedDifference {
    /// The mean difference.
    pub mean: f64,
    /// The interval's lower end.
    pub low: Option<f64>,
    /// The interval's upper end.
    pub high: Option<f64>,
}

impl PairedDifference {
    /// `first` minus `second`, as SciPy's `ttest_rel(first, second).confidence_interval()`.
    ///
    /// ```
    /// let difference = hoglet::metrics::PairedDifference::new(&[3.0, 5.0], &[1.0, 1.0]);
    /// assert_eq!(difference.mean, 3.0);
    /// // With one degree of freedom, the quantile is tan(0.475π).
    /// let half_width = (0.475 * std::f64::consts::PI).tan();
    /// assert!((difference.high.unwrap() - (3.0 + half_width)).abs() < 1e-9);
    /// ```
    pub fn new(first: &[f64], second: &[f64]) -> Self {
        let differences: Vec<f64> = first.iter().zip(second).map(|(a, b)| a - b).collect();
        let (count, mean) = (differences.len() as f64, differences.as_slice().mean());
        let half_width = StudentsT::new(0.0, 1.0, count - 1.0)
            .ok()
            .map(|t| t.inverse_cdf(0.975) * differences.std_dev() / count.sqrt());
        Self {
            mean,
            low: half_width.map(|half_width| mean - half_width),
            high: half_width.map(|half_width| mean + half_width),
        }
    }

    /// Whether there is an interval, and it leaves out 0.
    pub fn is_clear(&self) -> bool {
        self.low.is_some_and(|low| low > 0.0) || self.high.is_some_and(|high| high < 0.0)
    }
}
