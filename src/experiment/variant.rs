//! What `compare` and `tune` share: variants of a config, grouped so that they share features, and
//! nested subsets of their training rows.

use std::collections::HashMap;

use super::task::Task;
use crate::Config;
use crate::config::TrainTable;
use crate::features::{Candidate, SearchSpace};
use crate::util::rng::Rng;

impl From<&Config> for Candidate {
    fn from(config: &Config) -> Self {
        let Config { features, hog, preprocess, transform, train, .. } = *config;
        Self {
            features,
            hog,
            preprocess,
            transform,
            train: train.perceptron,
            augment: train.augment,
        }
    }
}

/// `config` with the settings of `candidate`. Its geometry is marked as set, so it is not refitted.
pub(super) fn apply_candidate(config: &Config, candidate: Candidate) -> Config {
    let Candidate { features, hog, preprocess, transform, train, augment } = candidate;
    let mut config = Config {
        features,
        hog,
        preprocess,
        transform,
        train: TrainTable { perceptron: train, augment },
        tune: SearchSpace::default(),
        ..config.clone()
    };
    for key in ["hog.block", "hog.stride", "hog.cell", "hog.sigma"] {
        config.mark_set(key);
    }
    config
}

/// Groups the `items` that can share one feature matrix, in order of first appearance.
pub(super) fn group_by_features<T>(
    items: impl IntoIterator<Item = T>,
    get_candidate: impl Fn(&T) -> Candidate,
) -> Vec<Vec<T>> {
    let (mut groups, mut indices) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let key = get_candidate(&item).make_feature_key();
        let index = *indices.entry(key).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[index].push(item);
    }
    groups
}

/// A stratified random subset of `count` of `rows`, in their given order. For one `seed`, it
/// contains every smaller subset and does not depend on the order of `rows`.
pub(super) fn select_subset(task: &Task, rows: &[usize], count: usize, seed: u32) -> Vec<usize> {
    if count >= rows.len() {
        return rows.to_vec();
    }
    let mut shuffled = rows.to_vec();
    shuffled.sort_unstable();
    Rng::new(seed).shuffle_slice(&mut shuffled);
    let targets = task.targets();
    let mut class_sizes = vec![0usize; task.classes().len()];
    rows.iter().for_each(|&row| class_sizes[targets[row]] += 1);
    // Each class is spread evenly over [0, 1), so any prefix by quantile is stratified, and the
    // first rows cover every class.
    let mut ranks = vec![0usize; class_sizes.len()];
    let mut quantiles = Vec::from_iter(shuffled.iter().enumerate().map(|(index, &row)| {
        let class = targets[row];
        ranks[class] += 1;
        ((ranks[class] - 1) as f64 / class_sizes[class] as f64, index)
    }));
    quantiles.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut is_selected = vec![false; targets.len()];
    quantiles[..count].iter().for_each(|&(_, index)| is_selected[shuffled[index]] = true);
    rows.iter().copied().filter(|&row| is_selected[row]).collect()
}
