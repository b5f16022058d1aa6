//! A task's splits, folds and validation sets. Groups and identical images stay on one side of each.

use std::borrow::Cow;

use super::duplicates::join_partitions;
use super::{SourceSummary, Task};
use crate::labels::Labels;
use crate::perceptron::Learner;
use crate::split::{self, Split, SplitError, SplitOptions};
use crate::text::{format_short_list, thousands};
use crate::util::rng::Rng;
use crate::util::validation::check_range;
use crate::{Config, Error};

const MAX_FOLD_COUNT: usize = 100;

impl Task {
    /// The splits of one seed: one, or `folds` folds of the training part.
    pub(super) fn make_splits(
        &self,
        config: &Config,
        seed: u32,
        folds: Option<usize>,
    ) -> Result<Vec<Split>, Error> {
        let Some(count) = folds else { return Ok(vec![self.make_split(config, seed)?]) };
        self.make_folds(config, &Vec::from_iter(0..self.source().train.rows()), count, seed)
    }

    /// The rows to train and to test on: the source's own parts, or else a split.
    pub(super) fn make_split(&self, config: &Config, seed: u32) -> Result<Split, Error> {
        let split = if self.source().test.is_some() {
            self.make_full_split(config, seed)?
        } else {
            let rows = Vec::from_iter(0..self.targets().len());
            let split = self.split_rows(config, &rows, config.split, seed);
            split.map_err(|error| self.add_source_context(error))?
        };
        let first = self.targets()[split.train[0]];
        if split.train.iter().all(|&row| self.targets()[row] == first) {
            let label = self.classes()[first].clone();
            let error = Error::OneClass { part: " in the training part", label };
            return Err(self.add_source_context(error));
        }
        Ok(split)
    }

    /// The training part without the images and groups of the test part, which may be empty.
    pub(super) fn make_full_split(&self, config: &Config, seed: u32) -> Result<Split, Error> {
        let mut train = self.list_unshared_rows(&self.get_groups(config));
        if train.is_empty() {
            return Err(self.add_source_context(Error::TestCoversTraining));
        }
        // These two sweep the rows in the given order, and files are often sorted by class.
        if matches!(config.train.perceptron.learner, Some(Learner::Primal | Learner::Dual)) {
            Rng::new(seed).shuffle_slice(&mut train);
        }
        Ok(Split { train, test: (self.source().train.rows()..self.targets().len()).collect() })
    }

    /// `count` stratified folds of `rows`, each with its rows in random order.
    pub(super) fn make_folds(
        &self,
        config: &Config,
        rows: &[usize],
        count: usize,
        seed: u32,
    ) -> Result<Vec<Split>, Error> {
        check_range("folds", count, 2..=rows.len().clamp(2, MAX_FOLD_COUNT))?;
        let classes = self.select_strata(rows, config.split.stratify);
        let groups = select_values(&self.get_groups(config), rows);
        let folds = split::make_folds(&classes, &groups, count, seed)
            .map_err(|error| self.add_source_context(error))?;
        Ok(folds.into_iter().map(|fold| fold.map_rows(rows)).collect())
    }

    /// Holds out a stratified `fraction` of `rows`.
    pub(super) fn make_validation_split(
        &self,
        config: &Config,
        rows: &[usize],
        fraction: f64,
        seed: u32,
    ) -> Result<Split, Error> {
        self.split_rows(config, rows, SplitOptions { test_size: fraction, stratify: true }, seed)
            .map_err(|error| self.add_source_context(Error::Validation(error)))
    }

    /// With a test part, the training images that it also holds. Otherwise, the images that repeat
    /// an earlier one.
    pub fn count_duplicates(&self) -> usize {
        let first_copies = self.first_copies();
        match self.source().test {
            Some(_) => self.source().train.rows() - self.list_unshared_rows(first_copies).len(),
            None => (0..first_copies.len()).filter(|&row| first_copies[row] != row).count(),
        }
    }

    /// What was read, with notes on what `config`'s splits keep together or leave out.
    pub(super) fn summarize_source(&self, config: &Config, folds: Option<usize>) -> SourceSummary {
        let mut summary = self.summary();
        match summary.test.take_if(|_| folds.is_some()) {
            Some(_) => summary
                .notes
                .push("the folds are of the training part; the test part is not used".to_owned()),
            None => summary.notes.extend(self.format_split_notes(config, folds)),
        }
        summary
    }

    /// What the splits do about duplicates, groups and classes of one row.
    fn format_split_notes(&self, config: &Config, folds: Option<usize>) -> Vec<String> {
        let (has_test_part, duplicate_count) =
            (self.source().test.is_some(), self.count_duplicates());
        let count = thousands(duplicate_count);
        let mut notes = Vec::from_iter((duplicate_count > 0).then(|| {
            match (has_test_part, config.groups.keep_duplicates) {
                (true, false) => {
                    format!("left out training images that are also in the test part: {count}")
                }
                (true, true) => {
                    format!("kept training images that are also in the test part: {count}")
                }
                (false, false) => {
                    format!("duplicate images, kept on the same side as their originals: {count}")
                }
                (false, true) => format!("duplicate images, which may fall on both sides: {count}"),
            }
        }));
        if let Some(groups) = self.named_groups() {
            let group_count = (0..groups.len()).filter(|&row| groups[row] == row).count();
            notes.push(format!("groups, each kept on one side: {}", thousands(group_count)));
            let excluded_count = self.source().train.rows()
                - self.list_unshared_rows(&self.get_groups(config)).len()
                - if has_test_part && !config.groups.keep_duplicates { duplicate_count } else { 0 };
            notes.extend((excluded_count > 0).then(|| {
                let count = thousands(excluded_count);
                format!("left out training images whose group is in the test part: {count}")
            }));
        }
        let counts = self.count_classes(0..self.source().train.rows());
        let singletons = self.classes().iter().zip(counts).filter(|&(_, count)| count == 1);
        let singletons = Vec::from_iter(singletons.map(|(label, _)| label));
        if !has_test_part && folds.is_none() && config.split.stratify && !singletons.is_empty() {
            let labels = format_short_list(&singletons);
            notes.push(format!("a class of only one row goes to the training part: {labels}"));
        }
        notes
    }

    /// scikit-learn's split of `rows`, unless some of them must stay together.
    fn split_rows(
        &self,
        config: &Config,
        rows: &[usize],
        options: SplitOptions,
        seed: u32,
    ) -> Result<Split, SplitError> {
        let groups = select_values(&self.get_groups(config), rows);
        let mut is_seen = vec![false; self.targets().len()];
        if groups.iter().any(|&group| std::mem::replace(&mut is_seen[group], true)) {
            let classes = self.select_strata(rows, options.stratify);
            let split = split::split_groups(&classes, &groups, options.test_size, seed)?;
            return Ok(split.map_rows(rows));
        }
        let counts = self.count_classes(rows.iter().copied());
        let is_singleton = |row: &usize| options.stratify && counts[self.targets()[*row]] == 1;
        let (mut singletons, mut others): (Vec<usize>, Vec<usize>) =
            rows.iter().copied().partition(is_singleton);
        if others.is_empty() {
            std::mem::swap(&mut singletons, &mut others);
        }
        let targets = select_values(self.targets(), &others);
        let labels = Labels::from_keys(&targets, |class| self.classes()[class].clone());
        let mut split = options.split(&labels, seed)?.map_rows(&others);
        split.train.extend(singletons);
        Ok(split)
    }

    /// For each row, the first row that it must stay with.
    fn get_groups(&self, config: &Config) -> Cow<'_, [usize]> {
        match (self.named_groups(), config.groups.keep_duplicates) {
            (None, true) => (0..self.targets().len()).collect(),
            (None, false) => self.first_copies().into(),
            (Some(groups), true) => groups.into(),
            (Some(groups), false) => join_partitions(groups, self.first_copies()).into(),
        }
    }

    /// The rows of the training part that share none of `groups` with the test part.
    fn list_unshared_rows(&self, groups: &[usize]) -> Vec<usize> {
        let row_count = self.source().train.rows();
        let mut is_tested = vec![false; groups.len()];
        groups[row_count..].iter().for_each(|&group| is_tested[group] = true);
        (0..row_count).filter(|&row| !is_tested[groups[row]]).collect()
    }

    fn select_strata(&self, rows: &[usize], stratify: bool) -> Vec<usize> {
        if stratify { select_values(self.targets(), rows) } else { vec![0; rows.len()] }
    }
}

fn select_values(values: &[usize], rows: &[usize]) -> Vec<usize> {
    rows.iter().map(|&row| values[row]).collect()
}
