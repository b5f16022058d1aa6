//! The learners and their unchecked settings.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::kernel::{Kernel, KernelKind};
use crate::util::validation::{IllegalSetting, check_range, check_rule};

/// A preset of the training loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Learner {
    /// One random row at a time, as in the classic experiment
    Sgd,
    /// Random batches, each scored before its updates are applied
    MiniBatch,
    /// The textbook's sweeps through the rows in order
    Primal,
    /// The same sweeps, held as a count for each row; takes a kernel
    Dual,
    /// Shuffled epochs with a margin, and weights averaged over time
    Averaged,
    /// The averaged dual form, with an RBF kernel by default
    Kernel,
}

impl Learner {
    /// Every learner.
    pub const ALL: [Self; 6] =
        [Self::Sgd, Self::MiniBatch, Self::Primal, Self::Dual, Self::Averaged, Self::Kernel];
}

impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&crate::text::get_variant_name(self))
    }
}

/// How much the rows of each class count in training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ClassWeight {
    /// Every row counts alike
    None,
    /// Every class counts alike, however many rows it has
    Balanced,
}

impl ClassWeight {
    /// The weight of a row of each class. `Balanced` is scikit-learn's rows / (classes × the class's
    /// rows), over the classes that `targets` has.
    pub(super) fn compute_weights(self, targets: &[usize], class_count: usize) -> Vec<f64> {
        if self == Self::None {
            return vec![1.0; class_count];
        }
        let mut counts = vec![0usize; class_count];
        targets.iter().for_each(|&target| counts[target] += 1);
        let present_count = counts.iter().filter(|&&count| count > 0).count();
        counts
            .iter()
            .map(|&count| targets.len() as f64 / (present_count * count.max(1)) as f64)
            .collect()
    }
}

/// The learner's part of the `[train]` table of a config. `None` takes the learner's default.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrainOptions {
    /// Default: `sgd` for two classes, `averaged` for more.
    pub learner: Option<Learner>,
    /// The size of an update. Default 1e-5 for `sgd` and `mini-batch`, otherwise 1.
    pub learning_step: Option<f64>,
    /// The most draws of `sgd`, or batches of `mini-batch`. Default 5000.
    pub max_iteration: u64,
    /// `sgd` and `mini-batch` stop once more rows than this were correct. Default 10,000.
    pub max_correct_count: u64,
    /// The rows in a batch of `mini-batch`. Default 512.
    pub batch_size: Option<usize>,
    /// The most passes over the rows. Default 1000 for `primal` and `dual`, 10 for `averaged`, and
    /// 6 for `kernel`.
    pub epochs: Option<u64>,
    /// How far the score of a row's class must exceed the others in `averaged` and `kernel`, in units
    /// of the mean K(x, x), which `averaged` takes after centring the rows. Default 2 for `averaged` and 1 for `kernel`.
    pub margin: Option<f64>,
    /// The kernel of `dual` (default linear) or `kernel` (default RBF).
    pub kernel: Option<KernelKind>,
    /// γ in (γ x·z + coef0)^degree, default 1; or in exp(−γ‖x − z‖²), by default scaled to the data.
    pub kernel_gamma: Option<f64>,
    /// The polynomial's degree, from 1 to 10. Default 2.
    pub degree: Option<u32>,
    /// The polynomial's constant. Default 1.
    pub coef0: Option<f64>,
    /// How the classes are weighted. Default: every row alike.
    pub class_weight: Option<ClassWeight>,
}

impl Default for TrainOptions {
    fn default() -> Self {
        Self {
            learner: None,
            learning_step: None,
            max_iteration: 5000,
            max_correct_count: 10_000,
            batch_size: None,
            epochs: None,
            margin: None,
            kernel: None,
            kernel_gamma: None,
            degree: None,
            coef0: None,
            class_weight: None,
        }
    }
}

impl TrainOptions {
    pub(crate) fn check(&self) -> Result<(), IllegalSetting> {
        let or_one = |value: Option<f64>| value.unwrap_or(1.0);
        // A step outside this range would overflow or vanish in 32-bit weights.
        let step = or_one(self.learning_step);
        check_rule(
            (1e-12..=1e12).contains(&step),
            "train.learning_step",
            step,
            "from 1e-12 to 1e12",
        )?;
        check_rule(self.max_iteration > 0, "train.max_iteration", 0, "at least 1")?;
        check_range("train.batch_size", self.batch_size.unwrap_or(1), 1..=1 << 24)?;
        check_range("train.epochs", self.epochs.unwrap_or(1), 1..=1_000_000_000)?;
        check_range("train.margin", or_one(self.margin), 0.0..=1e6)?;
        Kernel::Poly {
            gamma: or_one(self.kernel_gamma),
            coef0: or_one(self.coef0),
            degree: self.degree.unwrap_or(1),
        }
        .check()
    }
}
