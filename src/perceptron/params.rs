//! Settings → checked settings → a trained perceptron, in linfa's manner.

use linfa::ParamGuard;
use linfa::dataset::{AsSingleTargets, DatasetBase};
use linfa::traits::Fit;
use ndarray::{ArrayBase, Data, Ix2};

use super::{
    ClassWeight, Examples, KernelKind, Learner, Perceptron, PerceptronError, Real, TrainOptions,
    TrainingCallbacks, train,
};
use crate::Progress;
use crate::util::parallel::split_rows;

/// Settings that passed their check.
#[derive(Clone, Debug, PartialEq)]
pub struct PerceptronValidParams {
    options: TrainOptions,
    seed: u32,
}

/// A learner and its settings. Setters never fail: `fit` and `check` do.
///
/// A setting that is left out takes the learner's default, and one that the learner has no use for
/// is ignored. [`TrainOptions`] lists the defaults.
///
/// ```
/// use hoglet::perceptron::{Learner, PerceptronParams};
/// use linfa::prelude::*;
/// use ndarray::array;
///
/// let points = Dataset::new(array![[3.0, 3.0], [4.0, 3.0], [1.0, 1.0]], array![true, true, false]);
/// let model = PerceptronParams::new(Learner::Primal).fit(&points)?;
/// assert_eq!(model.training().updates, 7);
/// assert_eq!(model.predict(&array![[0.0, 1.0], [5.0, 5.0]]), array![false, true]);
/// # Ok::<(), hoglet::perceptron::PerceptronError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct PerceptronParams(PerceptronValidParams);

impl From<TrainOptions> for PerceptronParams {
    fn from(options: TrainOptions) -> Self {
        Self(PerceptronValidParams { options, seed: crate::util::rng::DEFAULT_SEED })
    }
}

impl PerceptronParams {
    /// A learner at its defaults.
    pub fn new(learner: Learner) -> Self {
        TrainOptions { learner: Some(learner), ..TrainOptions::default() }.into()
    }

    fn with_options(mut self, change: impl FnOnce(&mut TrainOptions)) -> Self {
        change(&mut self.0.options);
        self
    }

    /// Seeds the draws and the shuffles. Default 23323.
    pub fn seed(mut self, seed: u32) -> Self {
        self.0.seed = seed;
        self
    }

    /// Sets [`TrainOptions::learning_step`], from 1e-12 to 1e12.
    pub fn learning_step(self, step: f64) -> Self {
        self.with_options(|options| options.learning_step = Some(step))
    }

    /// Sets [`TrainOptions::max_iteration`], at least 1.
    pub fn max_iteration(self, iterations: u64) -> Self {
        self.with_options(|options| options.max_iteration = iterations)
    }

    /// Sets [`TrainOptions::max_correct_count`].
    pub fn max_correct_count(self, count: u64) -> Self {
        self.with_options(|options| options.max_correct_count = count)
    }

    /// Sets [`TrainOptions::batch_size`], at least 1.
    pub fn batch_size(self, rows: usize) -> Self {
        self.with_options(|options| options.batch_size = Some(rows))
    }

    /// Sets [`TrainOptions::epochs`], at least 1.
    pub fn epochs(self, epochs: u64) -> Self {
        self.with_options(|options| options.epochs = Some(epochs))
    }

    /// Sets [`TrainOptions::margin`], 0 or more.
    pub fn margin(self, margin: f64) -> Self {
        self.with_options(|options| options.margin = Some(margin))
    }

    /// Sets [`TrainOptions::kernel`].
    pub fn kernel(self, kernel: KernelKind) -> Self {
        self.with_options(|options| options.kernel = Some(kernel))
    }

    /// Sets [`TrainOptions::kernel_gamma`], above 0.
    pub fn kernel_gamma(self, gamma: f64) -> Self {
        self.with_options(|options| options.kernel_gamma = Some(gamma))
    }

    /// Sets [`TrainOptions::degree`], from 1 to 10.
    pub fn degree(self, degree: u32) -> Self {
        self.with_options(|options| options.degree = Some(degree))
    }

    /// Sets [`TrainOptions::coef0`], 0 or more.
    pub fn coef0(self, constant: f64) -> Self {
        self.with_options(|options| options.coef0 = Some(constant))
    }

    /// Sets [`TrainOptions::class_weight`].
    pub fn class_weight(self, class_weight: ClassWeight) -> Self {
        self.with_options(|options| options.class_weight = Some(class_weight))
    }
}

impl ParamGuard for PerceptronParams {
    type Checked = PerceptronValidParams;
    type Error = PerceptronError;

    fn check_ref(&self) -> Result<&Self::Checked, Self::Error> {
        self.0.options.check()?;
        Ok(&self.0)
    }

    fn check(self) -> Result<Self::Checked, Self::Error> {
        self.check_ref()?;
        Ok(self.0)
    }
}

impl<F, D, L, T> Fit<ArrayBase<D, Ix2>, T, PerceptronError> for PerceptronValidParams
where
    F: Real,
    D: Data<Elem = F>,
    L: Ord + Clone,
    T: AsSingleTargets<Elem = L>,
{
    type Object = Perceptron<L>;

    /// Trains on records of shape (rows, features). Of two labels, the larger is the positive one.
    fn fit(
        &self,
        dataset: &DatasetBase<ArrayBase<D, Ix2>, T>,
    ) -> Result<Self::Object, PerceptronError> {
        self.fit_with_progress(dataset, &Progress::default())
    }
}

impl PerceptronValidParams {
    /// [`Fit::fit`], reporting to `progress`. Records in standard layout are borrowed, not copied.
    ///
    /// # Errors
    /// Those of `fit`, and [`PerceptronError::Interrupted`] soon after [`Progress::request_stop`].
    pub fn fit_with_progress<F: Real, L: Ord + Clone>(
        &self,
        dataset: &DatasetBase<ArrayBase<impl Data<Elem = F>, Ix2>, impl AsSingleTargets<Elem = L>>,
        progress: &Progress,
    ) -> Result<Perceptron<L>, PerceptronError> {
        let (records, labels) =
            (dataset.records.as_standard_layout(), dataset.targets.as_single_targets());
        if records.is_empty() {
            return Err(PerceptronError::Empty);
        }
        if records.nrows() != labels.len() {
            return Err(PerceptronError::Unpaired { rows: records.nrows(), targets: labels.len() });
        }
        if dataset.weights().is_some() {
            return Err(PerceptronError::Weighted);
        }
        let rows = split_rows(&records);
        check_finite(&rows)?;
        let mut classes = std::collections::BTreeSet::new();
        classes.extend(&labels);
        let classes: Vec<L> = classes.into_iter().cloned().collect();
        if classes.len() < 2 {
            return Err(PerceptronError::OneClass);
        }
        let targets: Vec<usize> =
            labels.iter().map(|label| classes.partition_point(|class| class < label)).collect();
        let examples = Examples { rows: &rows, targets: &targets, classes: classes.len() };
        let callbacks = TrainingCallbacks {
            progress: Some(progress),
            interrupt: Some(progress),
            ..TrainingCallbacks::default()
        };
        let (decision, training) = train(&self.options, examples, self.seed, callbacks)?;
        Ok(Perceptron { classes, decision, training })
    }
}

fn check_finite<F: Real>(rows: &[&[F]]) -> Result<(), PerceptronError> {
    use rayon::prelude::*;
    // A fold, unlike `all`, has no early exit, and so compiles to SIMD.
    let has_non_finite =
        |row: &&[F]| !row.iter().fold(true, |finite, value| finite & value.is_finite());
    let Some(row) = rows.par_iter().with_min_len(1024).position_first(has_non_finite) else {
        return Ok(());
    };
    let column = rows[row].iter().take_while(|value| value.is_finite()).count();
    Err(PerceptronError::NotFinite { row, column, value: rows[row][column].into() })
}
