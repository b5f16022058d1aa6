//! The one training loop, of which every learner is a preset.
//!
//! Two classes follow Rosenblatt's rule. More classes follow Crammer and Singer (2003): the row is
//! added to its class and subtracted from the best other class. Averaging is Freund and Schapire's
//! (1999).

use serde::{Deserialize, Serialize};

use super::bias::Bias;
use super::form::{Form, Update};
use super::schedule::Schedule;
use super::screening::Screen;
use super::{Decision, PerceptronError, ResolvedTrainOptions};
use crate::Progress;

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// It made `max_iteration` draws.
    MaxIteration,
    /// More than `max_correct_count` rows were correct.
    MaxCorrectCount,
    /// A whole epoch made no update.
    Converged,
    /// It made all its epochs.
    Epochs,
}

/// How training went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Training {
    /// The rows that were visited; for `mini-batch`, the batches.
    pub iterations: u64,
    /// The rows that caused an update.
    pub updates: u64,
    /// The passes over the rows, for a learner that makes them.
    pub epochs: Option<u64>,
    /// The updates in the last epoch.
    pub last_epoch_updates: Option<u64>,
    /// Why it ended.
    pub stop_reason: StopReason,
}

/// Hooks into the training loop.
#[derive(Default)]
pub(crate) struct TrainingCallbacks<'a> {
    /// Starts a stage of its own, and advances it.
    pub(crate) progress: Option<&'a Progress>,
    /// Ends training with [`PerceptronError::Interrupted`] when it is asked to stop.
    pub(crate) interrupt: Option<&'a Progress>,
    /// Receives the row of each update, in order.
    pub(crate) on_update: Option<&'a mut dyn FnMut(usize)>,
    /// Receives the iterations so far and the model, at geometrically growing intervals.
    pub(crate) on_checkpoint: Option<&'a mut dyn FnMut(u64, Decision)>,
}

pub(super) struct Trainer<'a> {
    pub(super) options: ResolvedTrainOptions,
    pub(super) targets: &'a [usize],
    /// The size of an update by a row of each class.
    pub(super) class_steps: Vec<f64>,
    /// A row causes an update unless its margin exceeds this.
    pub(super) required_margin: f64,
    pub(super) bias: Bias,
    pub(super) seed: u32,
}

impl Trainer<'_> {
    pub(super) fn run_training<F: Form>(
        self,
        mut form: F,
        mut screen: impl Screen<F>,
        mut callbacks: TrainingCallbacks<'_>,
    ) -> Result<(Decision, Training), PerceptronError> {
        let Self { options, mut bias, .. } = self;
        let batch_size = options.batch_size();
        let max_correct_count = options.max_correct_count().unwrap_or(u64::MAX);
        let mut schedule = Schedule::new(&options, self.targets.len(), self.seed);
        let planned_iterations = schedule.remaining_iterations();
        if let Some(progress) = callbacks.progress {
            progress.begin_stage("training", planned_iterations as usize);
        }
        let build_decision = |form: &F, bias: &Bias, iterations: u64| {
            let time_scale = if options.margin().is_some() { 1.0 / iterations as f64 } else { 0.0 };
            form.build_decision(time_scale, bias.to_array(time_scale))
        };
        let mut scores = vec![0.0; bias.sums.len()];
        let (mut active, mut mistakes) = (ActiveRows::default(), Vec::new());
        let (mut iterations, mut updates, mut updates_before_epoch) = (0u64, 0, 0);
        let mut last_epoch_updates = None;
        let mut next_checkpoint = if callbacks.on_checkpoint.is_some() { 1 } else { u64::MAX };

        let stop_reason = 'training: loop {
            let block = schedule.next_block();
            if block.is_empty() {
                break options.epochs().map_or(StopReason::MaxIteration, |_| StopReason::Epochs);
            }
            screen.observe_model(&form, &bias.sums, block.len());
            active.select_rows(block, self.targets, |row| screen.is_active(row));
            form.begin_block(&active.rows)?;
            let (batch_count, mut position) = (block.len() / batch_size, 0);
            for batch in 1..=batch_count {
                while active
                    .offsets
                    .get(position)
                    .is_some_and(|&offset| offset < batch * batch_size)
                {
                    form.compute_scores(position, &mut scores);
                    let (margin, runner_up_class) =
                        bias.compute_margin(&scores, active.targets[position]);
                    if !margin.is_finite() {
                        return Err(PerceptronError::Overflow);
                    }
                    screen.record_margin(active.rows[position], margin);
                    if margin <= self.required_margin {
                        mistakes.push((position, runner_up_class));
                    }
                    position += 1;
                }
                for (position, runner_up_class) in mistakes.drain(..) {
                    let target = active.targets[position];
                    let step = self.class_steps[target];
                    let changes: &[(usize, f64)] = match (scores.len(), target) {
                        (1, 0) => &[(0, -step)],
                        (1, _) => &[(0, step)],
                        _ => &[(target, step), (runner_up_class, -step)],
                    };
                    let update = Update { position, changes, time: iterations as f64 };
                    form.apply_update(update);
                    bias.apply_update(update);
                    updates += 1;
                    if let Some(on_update) = &mut callbacks.on_update {
                        on_update(active.rows[position]);
                    }
                }
                iterations += 1;
                if iterations == next_checkpoint
                    && let Some(on_checkpoint) = &mut callbacks.on_checkpoint
                {
                    on_checkpoint(iterations, build_decision(&form, &bias, iterations)?);
                    next_checkpoint += next_checkpoint.div_ceil(4);
                }
                if iterations * batch_size as u64 - updates > max_correct_count {
                    break 'training StopReason::MaxCorrectCount;
                }
            }
            callbacks.progress.inspect(|progress| progress.advance_by(batch_count));
            if callbacks.interrupt.is_some_and(Progress::stop_requested) {
                return Err(PerceptronError::Interrupted);
            }
            if schedule.is_at_epoch_end() {
                last_epoch_updates = Some(updates - updates_before_epoch);
                updates_before_epoch = updates;
                if last_epoch_updates == Some(0) {
                    break StopReason::Converged;
                }
            }
        };
        // The epochs that convergence saves would change nothing, so the mean still counts them.
        let decision = build_decision(&form, &bias, planned_iterations)?;
        let epochs = schedule.epoch_count();
        Ok((decision, Training { iterations, updates, epochs, last_epoch_updates, stop_reason }))
    }
}

/// The rows of a block that are scored.
#[derive(Default)]
struct ActiveRows {
    /// Their indices in the block.
    offsets: Vec<usize>,
    rows: Vec<usize>,
    targets: Vec<usize>,
}

impl ActiveRows {
    fn select_rows(
        &mut self,
        block: &[usize],
        targets: &[usize],
        is_active: impl Fn(usize) -> bool,
    ) {
        // Without a branch, which would be mispredicted, the cache misses of `is_active` overlap.
        self.offsets.resize(block.len(), 0);
        let mut count = 0;
        for (offset, &row) in block.iter().enumerate() {
            self.offsets[count] = offset;
            count += usize::from(is_active(row));
        }
        self.offsets.truncate(count);
        self.rows.clear();
        self.rows.extend(self.offsets.iter().map(|&offset| block[offset]));
        self.targets.clear();
        self.targets.extend(self.rows.iter().map(|&row| targets[row]));
    }
}
