//! Successive halving (Jamieson and Talwalkar, 2016): every candidate trains on a few rows, and
//! only the best go on to more.

use std::cmp::Ordering;
use std::sync::Mutex;

use rayon::prelude::*;

use super::evaluator::CandidateEvaluator;
use super::results::{Entry, Round};
use crate::experiment::variant::group_by_features;
use crate::metrics::Metric;
use crate::perceptron::PerceptronError;
use crate::util::memory;
use crate::{Error, Progress};

/// The factor by which the training rows grow in each round.
const ROW_GROWTH: usize = 3;
/// The factor by which the candidates shrink in each round.
const CANDIDATE_REDUCTION: usize = 6;
/// Rounds are added until at most this many candidates remain.
const MAX_FINALISTS: usize = 12;
/// The last round keeps at least this many candidates, as the best differ little.
const MIN_FINALISTS: usize = 6;
/// With fewer training rows, over all its folds or for each class, a round's ranking is mostly noise.
const MIN_TRAIN_ROWS: usize = 1500;
const MIN_TRAIN_ROWS_PER_CLASS: usize = 10;
/// An early round is scored on as many rows as it trains on, but on at least this many.
const MIN_VALIDATION_ROWS: usize = 2000;

/// The rounds that lead up to `full`, which has every candidate and every row.
pub(super) fn plan_rounds(
    full: Round,
    fold_count: usize,
    class_count: usize,
    metric: Metric,
) -> Vec<Round> {
    let count_candidates =
        |round| full.candidates.div_ceil(CANDIDATE_REDUCTION.pow(round)).max(MIN_FINALISTS);
    // The training and validation rows of the round that is `distance` rounds before the last.
    let count_rows = |distance| {
        let train_rows = full.train_rows / ROW_GROWTH.pow(distance);
        // The other metrics depend on rare classes, of which a subset has too few rows.
        if distance > 0 && metric == Metric::Accuracy {
            (train_rows, train_rows.max(MIN_VALIDATION_ROWS).min(full.validation_rows))
        } else {
            (train_rows, full.validation_rows)
        }
    };
    let is_useful = |&round: &u32| {
        let (train_rows, validation_rows) = count_rows(round);
        let used_fold_count = (fold_count * validation_rows).div_ceil(full.validation_rows);
        full.candidates >= CANDIDATE_REDUCTION * MAX_FINALISTS
            && count_candidates(round - 1) > MAX_FINALISTS
            && train_rows * used_fold_count >= MIN_TRAIN_ROWS
            && train_rows >= MIN_TRAIN_ROWS_PER_CLASS * class_count
    };
    let Some(last_round) = (1..).take_while(is_useful).last() else { return vec![full] };
    let make_round = |round| {
        let (train_rows, validation_rows) = count_rows(last_round - round);
        Round { candidates: count_candidates(round), train_rows, validation_rows }
    };
    (0..=last_round).map(make_round).collect()
}

/// Best first: the later round, then the higher score, then the fewer features.
pub(super) fn compare_ranks(a: &Entry, b: &Entry) -> Ordering {
    b.train_rows
        .cmp(&a.train_rows)
        .then(b.validation_score.total_cmp(&a.validation_score))
        .then(a.feature_count.cmp(&b.feature_count))
}

/// Scores `entries` round by round, and leaves them ranked. A request to stop ends it early.
pub(super) fn run_rounds(
    evaluator: &CandidateEvaluator<'_>,
    entries: &mut [Entry],
    rounds: &[Round],
    progress: &Progress,
) -> Result<(), Error> {
    let count_steps = |round: &Round| round.train_rows + round.validation_rows;
    let step_count = rounds.iter().map(|round| round.candidates * count_steps(round)).sum();
    progress.begin_stage("searching", step_count);
    for round in rounds {
        let subset = evaluator.select_rows(round);
        let remaining = &mut entries[..round.candidates];
        let max_bytes = remaining.iter().map(|entry| subset.estimate_bytes(entry)).max();
        let worker_count = (memory::get_available_bytes() / 2 / max_bytes.unwrap_or(1))
            .clamp(1, rayon::current_num_threads() as u64);
        // A fixed number of workers share one queue, which bounds the feature matrices in memory.
        let queue = Mutex::new(group_by_features(remaining, |entry| entry.candidate).into_iter());
        let pop_group = || queue.lock().ok()?.next().filter(|_| !progress.stop_requested());
        (0..worker_count as usize).into_par_iter().with_max_len(1).try_for_each(|_| {
            let mut storage = Vec::new();
            while let Some(mut group) = pop_group() {
                match evaluator.score_entries(&mut group, &subset, &mut storage, Some(progress)) {
                    Err(Error::Perceptron(PerceptronError::Interrupted)) => break,
                    result => result?,
                }
                progress.advance_by(group.len() * count_steps(round));
            }
            Ok::<_, Error>(())
        })?;
        entries.sort_by(compare_ranks);
    }
    Ok(())
}
