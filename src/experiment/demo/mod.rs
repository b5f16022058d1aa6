//! The textbook's perceptron on points in a plane, update by update (Li Hang, *Statistical Learning
//! Methods*, chapter 2).

mod geometry;
mod history;
mod points;

use serde::Serialize;

use crate::Config;
use crate::Error;
use crate::Progress;
pub use crate::data::schema::PointsError;
use crate::perceptron::{
    Decision, Examples, Kernel, Learner, StopReason, TrainOptions, TrainingCallbacks, train,
};
use crate::text::{format_list, thousands};
use crate::util::validation::{IllegalSetting, check_rule};
pub use geometry::Novikoff;
pub use history::Step;
use history::{History, Mistakes};
pub use points::{Point, Points};

/// The most points whose Gram matrix is kept.
const MAX_GRAM: usize = 200;
/// The most updates, all of which are held in memory.
const MAX_UPDATES: usize = 20_000_000;

/// How a perceptron learned some points.
#[derive(Clone, Debug, Serialize)]
pub struct Demo {
    /// The weights, unless the kernel is not linear.
    pub w: Option<[f64; 2]>,
    /// The bias.
    pub b: f64,
    /// Each point's coefficient. The averaged weights of a linear kernel have none.
    pub alpha: Option<Vec<f64>>,
    /// The kernel's value for each pair of points, for up to 200 points.
    pub gram: Option<Vec<Vec<f64>>>,
    /// The number of updates.
    pub updates: usize,
    /// The sweeps through the points.
    pub epochs: usize,
    /// Whether the last sweep made no update.
    pub converged: bool,
    /// The points that the model leaves on the wrong side, or on the boundary.
    pub wrong: usize,
    /// Whether some line separates the two classes.
    pub separable: bool,
    /// The bound on the updates that the separator found gives. It does not hold with a margin.
    pub novikoff: Option<Novikoff>,
    /// The updates in order: all of them, unless there are very many.
    pub trace: Vec<Step>,
    /// What was read.
    #[serde(flatten)]
    pub points: Points,
    /// The kernel, unless it is linear.
    pub kernel: Option<Kernel>,
    /// The settings, with every default filled in.
    pub config: Config,
    #[serde(skip)]
    history: History,
    #[serde(skip)]
    pub(crate) decision: Decision,
}

impl Demo {
    /// The learners that it follows.
    pub const LEARNERS: [Learner; 3] = [Learner::Primal, Learner::Dual, Learner::Kernel];

    /// Whether the result is the mean of the models in the trace, and not the last of them.
    pub fn is_averaged(&self) -> bool {
        self.config.train.perceptron.learner == Some(Learner::Kernel)
    }

    /// At most `max_count` steps: the first ones, and then a sample up to the last.
    pub(crate) fn sample_steps(&self, max_count: usize) -> Vec<&Step> {
        history::sample_indices(self.trace.len(), max_count)
            .map(|index| &self.trace[index])
            .collect()
    }

    /// The model after each of `steps`, which must be in order.
    pub(crate) fn replay_models(&self, steps: &[&Step]) -> impl Iterator<Item = Decision> {
        let updates = steps.iter().map(|step| step.update);
        self.history.replay_updates(&self.points.points, updates).map(|(_, decision)| decision)
    }
}

/// The perceptron that [`demo`] follows: the config's, or else `primal`, or `dual` if the config
/// names a kernel. Each makes at most 1000 sweeps by default.
///
/// # Errors
/// The learner is none of [`Demo::LEARNERS`].
pub fn demo_learner(config: &Config) -> Result<TrainOptions, IllegalSetting> {
    let settings = config.train.perceptron;
    let default_learner = if settings.kernel.is_some() { Learner::Dual } else { Learner::Primal };
    let learner = settings.learner.unwrap_or(default_learner);
    let rule = format_args!("one of {} in a demo", format_list(Demo::LEARNERS));
    check_rule(Demo::LEARNERS.contains(&learner), "train.learner", learner, rule)?;
    let epochs = settings.resolved_for(default_learner).epochs;
    Ok(TrainOptions { epochs, ..settings }.resolved_for(learner))
}

/// Trains on `points` with the `[train]` table and the seed of `config`, and records every update.
///
/// ```
/// use hoglet::experiment::{Points, demo};
///
/// let book = demo(&Default::default(), Points::read("builtin:book")?, &Default::default())?;
/// assert_eq!((book.w, book.b, book.updates), (Some([1.0, 1.0]), -3.0, 7));
/// # Ok::<(), hoglet::Error>(())
/// ```
pub fn demo(config: &Config, points: Points, progress: &Progress) -> Result<Demo, Error> {
    config.check()?;
    let mut config = config.clone();
    let settings = demo_learner(&config)?;
    let all = points.points.as_slice();
    let targets = Vec::from_iter(all.iter().map(|point| usize::from(point.y > 0.0)));
    let examples = Examples { rows: &points::get_coordinates(all), targets: &targets, classes: 2 };

    let (mut order, too_long) = (Vec::new(), Progress::default());
    let mut on_update = |row: usize| {
        order.push(row as u32);
        if order.len() > MAX_UPDATES {
            too_long.request_stop();
        }
    };
    let callbacks = TrainingCallbacks {
        progress: Some(progress),
        interrupt: Some(&too_long),
        on_update: Some(&mut on_update),
        ..TrainingCallbacks::default()
    };
    let trained = train(&settings, examples, config.seed, callbacks);
    let rule = format_args!("lower, as a demo makes at most {} updates", thousands(MAX_UPDATES));
    check_rule(!too_long.stop_requested(), "train.epochs", settings.epochs.unwrap_or(0), rule)?;
    let (decision, training) = trained?;

    let (w, kernel) = match &decision {
        Decision::Linear { weights, .. } => (Some([weights[[0, 0]], weights[[0, 1]]]), None),
        Decision::Kernel { kernel, .. } => (None, Some(*kernel)),
    };
    config.data.source.clone_from(&points.source);
    config.train.perceptron = settings;
    if let Some(Kernel::Rbf { gamma }) = kernel {
        config.train.perceptron.kernel_gamma = Some(gamma);
    }
    progress.begin_stage("tracing", 0);
    let history = History { order, step: settings.learning_step.unwrap_or(1.0), kernel };
    let (mut alpha, mistakes) =
        (Some(history.compute_alpha(all.len())), Mistakes::from_decision(&decision, all));
    let converged = training.stop_reason == StopReason::Converged;
    let mut novikoff = None;
    if settings.learner == Some(Learner::Kernel) {
        alpha = alpha.and_then(|sums| get_averaged_alpha(sums, &decision));
    } else if converged {
        novikoff = alpha.as_ref().and_then(|alpha| Novikoff::new(all, alpha, &decision, kernel));
    }
    Ok(Demo {
        w,
        b: decision.bias()[0],
        alpha,
        gram: (all.len() <= MAX_GRAM).then(|| geometry::compute_gram_matrix(all, kernel)),
        updates: history.order.len(),
        epochs: training.epochs.unwrap_or(0) as usize,
        converged,
        wrong: mistakes.count,
        separable: geometry::is_separable(all),
        novikoff,
        trace: history.build_trace(all, decision.support_vector_count()),
        points,
        kernel,
        config,
        history,
        decision,
    })
}

/// The coefficients of an averaged model, whose support vectors are the updated points in order.
fn get_averaged_alpha(mut alpha: Vec<f64>, decision: &Decision) -> Option<Vec<f64>> {
    let Decision::Kernel { coefficients, .. } = decision else { return None };
    for (alpha, mean) in alpha.iter_mut().filter(|alpha| **alpha > 0.0).zip(coefficients) {
        *alpha = f64::from(mean.abs());
    }
    Some(alpha)
}
