//! Folds and splits that keep the rows of a group on one side.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Split, SplitError};
use crate::util::rng::Rng;

/// Which rows stay on one side of every split and fold: part of the `[split]` table of a config.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct GroupOptions {
    /// Whether identical images may fall on both sides, as in scikit-learn. Default false.
    pub keep_duplicates: bool,
    /// The table column that names each row's group.
    pub group_column: Option<String>,
    /// A regular expression whose first capture in a picture's path is its group.
    pub group_pattern: Option<String>,
}

/// `count` stratified folds, in which each row is tested on once. `classes` and `groups` give each
/// row's class index and group index.
pub(crate) fn make_folds(
    classes: &[usize],
    groups: &[usize],
    count: usize,
    seed: u32,
) -> Result<Vec<Split>, SplitError> {
    let parts = assign_parts(classes, groups, &vec![1.0; count], false, seed)?;
    Ok((0..count).map(|fold| select_part(&parts, fold)).collect())
}

/// A split with about `test_size` of each class in the test part, and each class in training.
pub(crate) fn split_groups(
    classes: &[usize],
    groups: &[usize],
    test_size: f64,
    seed: u32,
) -> Result<Split, SplitError> {
    Ok(select_part(&assign_parts(classes, groups, &[1.0 - test_size, test_size], true, seed)?, 1))
}

fn select_part(parts: &[(usize, usize)], test_part: usize) -> Split {
    let mut split = Split { train: Vec::new(), test: Vec::new() };
    for &(row, part) in parts {
        if part == test_part { &mut split.test } else { &mut split.train }.push(row);
    }
    split
}

/// Each row with its part, in random order. The groups are taken in random order too, and each goes
/// to the part that is furthest below its share of the group's classes (Sainte-Laguë's rule).
fn assign_parts(
    classes: &[usize],
    groups: &[usize],
    weights: &[f64],
    needs_classes_in_first_part: bool,
    seed: u32,
) -> Result<Vec<(usize, usize)>, SplitError> {
    let mut rng = Rng::new(seed);
    let mut rows = Vec::from_iter(0..classes.len());
    rows.sort_by_key(|&row| groups[row]);
    let mut members = Vec::from_iter(rows.chunk_by(|&a, &b| groups[a] == groups[b]));
    rng.shuffle_slice(&mut members);

    let mut totals = vec![0.0; classes.iter().max().map_or(0, |last| last + 1)];
    classes.iter().for_each(|&class| totals[class] += 1.0);
    let mut filled = vec![vec![0.0; totals.len()]; weights.len()];
    let mut sizes = vec![0_usize; weights.len()];
    let mut parts = Vec::with_capacity(rows.len());
    for group in &members {
        let mut counts = BTreeMap::<usize, f64>::new();
        group.iter().for_each(|&row| *counts.entry(classes[row]).or_default() += 1.0);
        let compute_load = |part: usize| -> f64 {
            let loads = counts
                .iter()
                .map(|(&class, count)| count * (filled[part][class] + count / 2.0) / totals[class]);
            loads.sum::<f64>() / weights[part]
        };
        let has_new_class = counts.keys().any(|&class| filled[0][class] == 0.0);
        let part_count =
            if needs_classes_in_first_part && has_new_class { 1 } else { weights.len() };
        let part = (0..part_count)
            .min_by(|&a, &b| {
                compute_load(a).total_cmp(&compute_load(b)).then(sizes[a].cmp(&sizes[b]))
            })
            .unwrap_or_default();
        counts.iter().for_each(|(&class, count)| filled[part][class] += count);
        sizes[part] += group.len();
        parts.extend(group.iter().map(|&row| (row, part)));
    }
    if sizes.contains(&0) {
        return Err(SplitError::TooFewGroups { groups: members.len(), parts: weights.len() });
    }
    rng.shuffle_slice(&mut parts);
    Ok(parts)
}
