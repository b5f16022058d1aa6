//! Checked training options, with the learner's defaults filled in.

use super::kernel::{Kernel, KernelKind};
use super::options::{ClassWeight, Learner, TrainOptions};
use crate::IllegalSetting;

/// [`TrainOptions`] that passed their check, with the learner's defaults filled in, and without the
/// settings that the learner ignores.
///
/// ```
/// use hoglet::perceptron::{Learner, ResolvedTrainOptions, TrainOptions};
///
/// let options = ResolvedTrainOptions::new(&TrainOptions::default(), 10)?;
/// assert_eq!((options.learner(), options.epochs()), (Learner::Averaged, Some(10)));
/// assert_eq!(options.max_correct_count(), None);
/// # Ok::<(), hoglet::IllegalSetting>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ResolvedTrainOptions {
    learner: Learner,
    learning_step: f64,
    pub(super) order: RowOrder,
    margin: Option<f64>,
    pub(super) kernel: Option<KernelOptions>,
    class_weight: ClassWeight,
}

/// The order in which the rows are visited, and when that ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RowOrder {
    Sampled {
        max_iteration: u64,
        max_correct_count: u64,
        batch_size: usize,
    },
    Cyclic {
        epochs: u64,
    },
    Shuffled {
        epochs: u64,
    },
    /// Every epoch has the first one's order, so that a kernel's scores can be kept between epochs.
    ShuffledOnce {
        epochs: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum KernelOptions {
    Linear,
    Fixed(Kernel),
    /// An RBF kernel whose γ depends on the rows.
    ScaledRbf,
}

impl ResolvedTrainOptions {
    /// Resolves `options` for data with `class_count` classes, which decides the default learner.
    ///
    /// # Errors
    /// A setting is out of its range.
    pub fn new(options: &TrainOptions, class_count: usize) -> Result<Self, IllegalSetting> {
        options.check()?;
        Ok(Self::fill_defaults(options, options.select_learner(class_count)))
    }

    /// The defaults of `learner`.
    pub fn from_learner(learner: Learner) -> Self {
        Self::fill_defaults(&TrainOptions::default(), learner)
    }

    fn fill_defaults(options: &TrainOptions, learner: Learner) -> Self {
        let &TrainOptions { max_iteration, max_correct_count, .. } = options;
        let sampled =
            |batch_size| RowOrder::Sampled { max_iteration, max_correct_count, batch_size };
        let epochs = |default| options.epochs.unwrap_or(default);
        let (step, order, margin, kernel) = match learner {
            Learner::Sgd => (1e-5, sampled(1), None, None),
            Learner::MiniBatch => (1e-5, sampled(options.batch_size.unwrap_or(512)), None, None),
            Learner::Primal => (1.0, RowOrder::Cyclic { epochs: epochs(1000) }, None, None),
            Learner::Dual => {
                (1.0, RowOrder::Cyclic { epochs: epochs(1000) }, None, Some(KernelKind::Linear))
            }
            Learner::Averaged => (1.0, RowOrder::Shuffled { epochs: epochs(10) }, Some(2.0), None),
            Learner::Kernel => (
                1.0,
                RowOrder::ShuffledOnce { epochs: epochs(6) },
                Some(1.0),
                Some(KernelKind::Rbf),
            ),
        };
        let kernel =
            kernel.map(|default| match (options.kernel.unwrap_or(default), options.kernel_gamma) {
                (KernelKind::Linear, _) => KernelOptions::Linear,
                (KernelKind::Poly, gamma) => KernelOptions::Fixed(Kernel::Poly {
                    gamma: gamma.unwrap_or(1.0),
                    coef0: options.coef0.unwrap_or(1.0),
                    degree: options.degree.unwrap_or(2),
                }),
                (KernelKind::Rbf, Some(gamma)) => KernelOptions::Fixed(Kernel::Rbf { gamma }),
                (KernelKind::Rbf, None) => KernelOptions::ScaledRbf,
            });
        Self {
            learner,
            learning_step: options.learning_step.unwrap_or(step),
            order,
            margin: margin.map(|default| options.margin.unwrap_or(default)),
            kernel,
            class_weight: options.class_weight.unwrap_or(ClassWeight::None),
        }
    }

    /// The learner.
    pub fn learner(&self) -> Learner {
        self.learner
    }

    /// The size of an update.
    pub fn learning_step(&self) -> f64 {
        self.learning_step
    }

    /// The rows in an iteration: 1, except for `mini-batch`.
    pub fn batch_size(&self) -> usize {
        if let RowOrder::Sampled { batch_size, .. } = self.order { batch_size } else { 1 }
    }

    /// The correct count that stops `sgd` and `mini-batch`; `None` for the other learners.
    pub fn max_correct_count(&self) -> Option<u64> {
        match self.order {
            RowOrder::Sampled { max_correct_count, .. } => Some(max_correct_count),
            _ => None,
        }
    }

    /// The most passes over the rows; `None` for `sgd` and `mini-batch`.
    pub fn epochs(&self) -> Option<u64> {
        match self.order {
            RowOrder::Sampled { .. } => None,
            RowOrder::Cyclic { epochs }
            | RowOrder::Shuffled { epochs }
            | RowOrder::ShuffledOnce { epochs } => Some(epochs),
        }
    }

    /// The margin of `averaged` and `kernel`, the learners that average; `None` for the others.
    pub fn margin(&self) -> Option<f64> {
        self.margin
    }

    /// How the classes are weighted.
    pub fn class_weight(&self) -> ClassWeight {
        self.class_weight
    }

    /// Whether the model has support vectors instead of weights. Such a learner uses every thread.
    pub fn has_nonlinear_kernel(&self) -> bool {
        self.kernel.is_some_and(|kernel| kernel != KernelOptions::Linear)
    }

    /// The keys of [`TrainOptions`] that have no effect on this learner and kernel.
    pub fn list_ignored_keys(&self) -> Vec<&'static str> {
        let is_poly = matches!(self.kernel, Some(KernelOptions::Fixed(Kernel::Poly { .. })));
        let usage = [
            ("max_iteration", self.epochs().is_none()),
            ("max_correct_count", self.epochs().is_none()),
            ("batch_size", self.learner == Learner::MiniBatch),
            ("epochs", self.epochs().is_some()),
            ("margin", self.margin.is_some()),
            ("kernel", self.kernel.is_some()),
            ("kernel_gamma", self.has_nonlinear_kernel()),
            ("degree", is_poly),
            ("coef0", is_poly),
        ];
        usage.into_iter().filter(|(_, is_used)| !is_used).map(|(key, _)| key).collect()
    }
}

impl TrainOptions {
    fn select_learner(&self, class_count: usize) -> Learner {
        self.learner.unwrap_or(if class_count > 2 { Learner::Averaged } else { Learner::Sgd })
    }

    /// These settings with every default filled in, and without those that the learner ignores.
    /// Only an RBF kernel's γ may stay unset, as it depends on the rows.
    pub fn resolved(self, classes: usize) -> Self {
        self.resolved_for(self.select_learner(classes))
    }

    pub(crate) fn resolved_for(self, learner: Learner) -> Self {
        let resolved = ResolvedTrainOptions::fill_defaults(&self, learner);
        let (kernel, kernel_gamma, degree, coef0) = match resolved.kernel {
            None => (None, None, None, None),
            Some(KernelOptions::Linear) => (Some(KernelKind::Linear), None, None, None),
            Some(KernelOptions::ScaledRbf) => (Some(KernelKind::Rbf), None, None, None),
            Some(KernelOptions::Fixed(Kernel::Rbf { gamma })) => {
                (Some(KernelKind::Rbf), Some(gamma), None, None)
            }
            Some(KernelOptions::Fixed(Kernel::Poly { gamma, coef0, degree })) => {
                (Some(KernelKind::Poly), Some(gamma), Some(degree), Some(coef0))
            }
        };
        Self {
            learner: Some(learner),
            learning_step: Some(resolved.learning_step),
            batch_size: (learner == Learner::MiniBatch).then(|| resolved.batch_size()),
            epochs: resolved.epochs(),
            margin: resolved.margin,
            kernel,
            kernel_gamma,
            degree,
            coef0,
            ..self
        }
    }
}
