//! One test part, as scikit-learn's `train_test_split` picks it.

use serde::{Deserialize, Serialize};

use crate::labels::Label;
use crate::labels::Labels;
use crate::util::rng::Rng;
use crate::util::validation::{IllegalSetting, check_rule};

/// The `[split]` table of a config.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SplitOptions {
    /// The share of the rows to test on, between 0 and 1. Default 0.33.
    pub test_size: f64,
    /// Whether each class has the same share in both parts. Default true.
    pub stratify: bool,
}

impl Default for SplitOptions {
    fn default() -> Self {
        Self { test_size: 0.33, stratify: true }
    }
}

/// Row numbers, from 0, in scikit-learn's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to train on.
    pub train: Vec<usize>,
    /// The rows to test on.
    pub test: Vec<usize>,
}

impl Split {
    /// Replaces each index into `rows` by the row there.
    pub(crate) fn map_rows(mut self, rows: &[usize]) -> Self {
        self.train.iter_mut().chain(&mut self.test).for_each(|index| *index = rows[*index]);
        self
    }
}

/// Why rows could not be split.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum SplitError {
    #[error(transparent)]
    Setting(#[from] IllegalSetting),
    #[error("testing on {test_size} of {rows} rows leaves none to train on")]
    NothingToTrainOn { test_size: f64, rows: usize },
    #[error(
        "class {label} has only 1 row, and a stratified split needs 2 of each class; add rows, leave it out with `data.classes`, or set `split.stratify = false`"
    )]
    LonelyClass { label: Label },
    #[error(
        "the {part} part would have {rows} rows, and a stratified split needs one for each of the {classes} classes; add rows, change `split.test_size`, or set `split.stratify = false`"
    )]
    PartTooSmall { part: &'static str, rows: usize, classes: usize },
    #[error(
        "the rows form {groups} groups, counting identical images as one, and these cannot fill {parts} parts with every class in training; add rows, or use smaller groups or fewer folds"
    )]
    TooFewGroups { groups: usize, parts: usize },
}

impl SplitOptions {
    pub(crate) fn check(&self) -> Result<(), IllegalSetting> {
        let size = self.test_size;
        check_rule(size > 0.0 && size < 1.0, "split.test_size", size, "a share above 0 and below 1")
    }

    /// The rows of `train_test_split(test_size=…, random_state=seed, stratify=…)`.
    ///
    /// ```
    /// use hoglet::data::{Label, Labels};
    /// use hoglet::split::SplitOptions;
    ///
    /// let labels: Labels = [0, 0, 0, 0, 1, 1].map(Label::from).into_iter().collect();
    /// let split = SplitOptions { test_size: 0.5, stratify: true }.split(&labels, 0)?;
    /// assert_eq!(split.test.iter().filter(|&&row| row >= 4).count(), 1);
    /// # Ok::<(), hoglet::split::SplitError>(())
    /// ```
    pub fn split(&self, labels: &Labels, seed: u32) -> Result<Split, SplitError> {
        self.check()?;
        let rows = labels.indices().len();
        let test_rows = (self.test_size * rows as f64).ceil() as usize;
        if test_rows >= rows {
            return Err(SplitError::NothingToTrainOn { test_size: self.test_size, rows });
        }
        let mut rng = Rng::new(seed);
        if self.stratify {
            return split_stratified(labels, rows - test_rows, &mut rng);
        }
        let mut test = Vec::from_iter(0..rows);
        rng.shuffle_slice(&mut test);
        Ok(Split { train: test.split_off(test_rows), test })
    }
}

fn split_stratified(
    labels: &Labels,
    train_rows: usize,
    rng: &mut Rng,
) -> Result<Split, SplitError> {
    let (mut members, classes) = (list_class_members(labels), labels.list_classes_in_numpy_order());
    let counts = Vec::from_iter(classes.iter().map(|&class| members[class].len()));
    if let Some(&class) = classes.iter().find(|&&class| members[class].len() < 2) {
        return Err(SplitError::LonelyClass { label: labels.classes()[class].clone() });
    }
    let test_rows = labels.indices().len() - train_rows;
    for (part, rows) in [("training", train_rows), ("test", test_rows)] {
        if rows < counts.len() {
            return Err(SplitError::PartTooSmall { part, rows, classes: counts.len() });
        }
    }
    let train_shares = allocate_draws(&counts, train_rows, rng);
    let remaining: Vec<usize> =
        counts.iter().zip(&train_shares).map(|(all, used)| all - used).collect();
    // The test part takes all that is left, but rounding can still make this call draw numbers.
    let test_shares = allocate_draws(&remaining, test_rows, rng);

    let mut split = Split { train: Vec::new(), test: Vec::new() };
    for (index, &class) in classes.iter().enumerate() {
        let members = &mut members[class];
        rng.shuffle_slice(members);
        let (train, rest) = members.split_at(train_shares[index]);
        split.train.extend(train);
        split.test.extend(rest.iter().take(test_shares[index]));
    }
    rng.shuffle_slice(&mut split.train);
    rng.shuffle_slice(&mut split.test);
    Ok(split)
}

/// Shares `draws` among the classes by largest remainder, with ties drawn at random.
fn allocate_draws(counts: &[usize], draws: usize, rng: &mut Rng) -> Vec<usize> {
    let total = counts.iter().sum::<usize>() as f64;
    // The order of these operations decides which remainders tie, so it is scikit-learn's.
    let exact: Vec<f64> = counts.iter().map(|&count| count as f64 / total * draws as f64).collect();
    let mut shares: Vec<usize> = exact.iter().map(|&share| share as usize).collect();
    let mut missing = draws - shares.iter().sum::<usize>();
    let mut classes = Vec::from_iter(0..counts.len());
    classes.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
    for tied in classes.chunk_by_mut(|&a, &b| exact[a].fract() == exact[b].fract()) {
        if missing == 0 {
            break;
        }
        rng.shuffle_slice(tied);
        for &class in tied.iter().take(missing) {
            shares[class] += 1;
        }
        missing = missing.saturating_sub(tied.len());
    }
    shares
}

fn list_class_members(labels: &Labels) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); labels.classes().len()];
    for (row, &class) in labels.indices().iter().enumerate() {
        members[class].push(row);
    }
    members
}
