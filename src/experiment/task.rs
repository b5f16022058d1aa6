//! Labelled images that are fit to learn from.

use std::time::Instant;

use ndarray::{Array2, ArrayView2};
use serde::Serialize;

use super::duplicates::{find_first_copies, find_first_occurrences};
use crate::Config;
use crate::Error;
use crate::Size;
use crate::data;
use crate::data::Labels;
use crate::data::Source;
use crate::data::{Dataset, Label};
use crate::features::Extractor;
use crate::features::FeatureError;
use crate::features::FeatureSet;
use crate::metrics::{Confusion, Scores, compute_fraction};
use crate::perceptron::{Learner, PerceptronError, TrainOptions};
use crate::picture::{Appearance, Normalization, Style};
use crate::split::Split;
use crate::util::parallel;

/// The most classes. Past it, the labels are most likely an index column.
const MAX_CLASSES: usize = 4096;

/// A source whose images have labels of two or more classes. Its rows are numbered through the
/// training part and on through the test part, if it has one.
#[derive(Clone, Debug)]
pub struct Task {
    source: Source,
    labels: Labels,
    /// The position of each row's class.
    targets: Vec<usize>,
    normalization: Normalization,
    /// For each row, the first row of its named group.
    named_groups: Option<Vec<usize>>,
    /// For each row, the first row with the same pixels.
    first_copies: Vec<usize>,
    pub(super) load_seconds: f64,
}

/// What was read, as a report states it.
#[derive(Clone, Debug, Serialize)]
pub struct SourceSummary {
    /// The file, folder or built-in source.
    pub name: String,
    /// The test data that took the place of a split.
    pub test: Option<String>,
    /// The images in `name`, not counting a test part.
    pub rows: usize,
    /// The images in `test`.
    pub test_rows: Option<usize>,
    /// The size of the images.
    pub image_size: Size,
    /// What the loader inferred, skipped or changed.
    pub notes: Vec<String>,
}

impl Task {
    /// Reads the data that `config` names.
    #[cfg(feature = "io")]
    pub fn load(config: &Config) -> Result<Self, Error> {
        let start = Instant::now();
        let task = Self::new(data::load(&config.data_options(), config.hog.window)?)?;
        Ok(Self { load_seconds: start.elapsed().as_secs_f64(), ..task })
    }

    /// Checks data that is already in memory, expands its pixels to 0–255, and gives the test part
    /// the polarity of the training part.
    ///
    /// # Errors
    /// Labels are missing or all alike, or the test part does not match the training part.
    pub fn new(mut source: Source) -> Result<Self, Error> {
        for part in std::iter::once(&mut source.train).chain(&mut source.test) {
            let (rows, targets) = (part.images.dim().0, part.require_labels()?.indices().len());
            if part.images.is_empty() || rows != targets {
                let error = if rows == targets {
                    PerceptronError::Empty
                } else {
                    PerceptronError::Unpaired { rows, targets }
                };
                return Err(Error::from(error).of(&part.name));
            }
            if !part.images.is_standard_layout() {
                part.images = part.images.as_standard_layout().into_owned();
            }
        }
        let train = &source.train;
        let labels = train.require_labels()?.clone();
        match labels.classes() {
            [label] => {
                return Err(Error::OneClass { part: "", label: label.clone() }.of(&train.name));
            }
            classes if classes.len() > MAX_CLASSES => {
                return Err(Error::TooManyClasses { classes: classes.len(), limit: MAX_CLASSES }
                    .of(&train.name));
            }
            _ => {}
        }
        let mut targets = labels.indices().to_vec();
        if let Some(test) = &source.test {
            let (found, needed) = (Size::of(test.images.view()), Size::of(train.images.view()));
            if found != needed {
                return Err(
                    Error::from(FeatureError::WrongImageSize { found, needed }).of(&test.name)
                );
            }
            for label in test.require_labels()?.iter() {
                let class = labels.classes().binary_search(label);
                targets.push(
                    class.map_err(|_| {
                        Error::UnseenTestLabel { label: label.clone() }.of(&test.name)
                    })?,
                );
            }
        }
        let normalization = Normalization::fit(&mut source.train.images);
        source.train.notes.extend(normalization.format_note());
        if let Some(test) = &mut source.test {
            test.notes.extend(normalization.apply(&mut test.images).format_notes());
        }
        let (named_groups, first_copies) = (find_named_groups(&source), Vec::new());
        let task = Self {
            source,
            labels,
            targets,
            normalization,
            named_groups,
            first_copies,
            load_seconds: 0.0,
        };
        Ok(Self { first_copies: find_first_copies(&task.images()), ..task })
    }

    pub(super) fn normalization(&self) -> Normalization {
        self.normalization
    }

    pub(super) fn named_groups(&self) -> Option<&[usize]> {
        self.named_groups.as_deref()
    }

    pub(super) fn first_copies(&self) -> &[usize] {
        &self.first_copies
    }

    /// `config`'s learner and its settings, with every default filled in. The default learner is
    /// `sgd` for the classic experiment, or for two classes when one of its own settings is given,
    /// and otherwise `averaged`.
    pub fn resolve_learner(&self, config: &Config) -> TrainOptions {
        let (options, defaults) = (config.train.perceptron, TrainOptions::default());
        let has_sgd_setting = options.max_iteration != defaults.max_iteration
            || options.max_correct_count != defaults.max_correct_count
            || config.is_set_by_flag("train.max_iteration")
            || config.is_set_by_flag("train.max_correct_count");
        let is_classic = || {
            self.classes() == [0, 1].map(Label::from)
                && self.image_size() == Size::square(28)
                && Appearance::of(self.source.train.images.view()).style == Style::Mnist
        };
        options.resolved_for(options.learner.unwrap_or_else(|| {
            let is_sgd = self.classes().len() == 2 && (has_sgd_setting || is_classic());
            if is_sgd { Learner::Sgd } else { Learner::Averaged }
        }))
    }

    /// The number of `rows` in each class.
    pub(super) fn count_classes(&self, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.classes().len()];
        rows.for_each(|row| counts[self.targets[row]] += 1);
        counts
    }

    /// The data.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The labels, in order.
    pub fn classes(&self) -> &[Label] {
        self.labels.classes()
    }

    /// The size of the images.
    pub fn image_size(&self) -> Size {
        Size::of(self.source.train.images.view())
    }

    pub(super) fn targets(&self) -> &[usize] {
        &self.targets
    }

    pub(super) fn images(&self) -> Vec<&[u8]> {
        std::iter::once(&self.source.train)
            .chain(&self.source.test)
            .flat_map(|part| parallel::split_images(&part.images))
            .collect()
    }

    pub(super) fn get_image(&self, row: usize) -> ArrayView2<'_, u8> {
        let (part, row) = self.locate_row(row);
        part.images.index_axis(ndarray::Axis(0), row)
    }

    /// The part that holds `row`, and the row's index in it.
    fn locate_row(&self, row: usize) -> (&Dataset, usize) {
        match (&self.source.test, row.checked_sub(self.source.train.rows())) {
            (Some(test), Some(row)) => (test, row),
            _ => (&self.source.train, row),
        }
    }

    pub(super) fn summary(&self) -> SourceSummary {
        let Source { train, test } = &self.source;
        let test_notes =
            test.iter().flat_map(|test| &test.notes).filter(|note| !train.notes.contains(note));
        SourceSummary {
            name: train.name.clone(),
            test: test.as_ref().map(|test| test.name.clone()),
            rows: train.rows(),
            test_rows: test.as_ref().map(|test| test.rows()),
            image_size: self.image_size(),
            notes: train
                .notes
                .iter()
                .cloned()
                .chain(test_notes.map(|note| format!("Test data: {note}")))
                .collect(),
        }
    }

    /// An error, said of this task's source.
    pub(super) fn add_source_context(&self, error: impl Into<Error>) -> Error {
        error.into().of(&self.source.train.name)
    }

    pub(super) fn make_extractor(
        &self,
        config: &Config,
        set: FeatureSet,
    ) -> Result<Extractor, Error> {
        Extractor::new(set, config.hog, config.preprocess, self.image_size())
            .map_err(|error| self.add_source_context(error))
    }

    /// `config`, checked, with its geometry fitted to the images.
    pub fn resolve_config(&self, config: &Config) -> Result<Config, Error> {
        config.check()?;
        Ok(config.fit_to(self.image_size()))
    }

    /// The picture's path, or `name#row`.
    pub fn format_origin(&self, row: usize) -> String {
        let (part, row) = self.locate_row(row);
        part.format_origin(row)
    }

    /// The confusion matrix of `predicted`, the class of each of `rows`.
    pub(super) fn count_confusion(&self, rows: &[usize], predicted: &[usize]) -> Confusion {
        let truths = rows.iter().map(|&row| self.targets[row]);
        Confusion::new(self.classes().len(), truths.zip(predicted.iter().copied()))
    }

    /// The three metrics of `predicted`, the class of each of `rows`.
    pub(super) fn score_predictions(&self, rows: &[usize], predicted: &[usize]) -> Scores {
        let truths = rows.iter().map(|&row| self.targets[row]);
        Scores::new(self.classes().len(), truths.zip(predicted.iter().copied()))
    }

    /// The share of `rows` whose class is the one predicted.
    pub(super) fn compute_accuracy(&self, rows: &[usize], predicted: &[usize]) -> f64 {
        compute_fraction(self.mark_correct(rows, predicted).filter(|&hit| hit).count(), rows.len())
    }

    /// For each of `rows`, whether its class is the one predicted.
    pub(super) fn mark_correct(
        &self,
        rows: &[usize],
        predicted: &[usize],
    ) -> impl Iterator<Item = bool> {
        rows.iter().zip(predicted).map(|(&row, &class)| self.targets[row] == class)
    }

    /// The commonest class of the training rows, and the test accuracy of always answering it.
    pub(super) fn compute_baseline(&self, split: &Split) -> (usize, f64) {
        let counts = self.count_classes(split.train.iter().copied());
        let majority = (0..counts.len())
            .min_by_key(|&class| std::cmp::Reverse(counts[class]))
            .unwrap_or_default();
        (majority, self.compute_accuracy(&split.test, &vec![majority; split.test.len()]))
    }

    pub(super) fn make_exhibit(&self, row: usize, predicted: usize) -> Exhibit {
        let label = |class: usize| self.classes()[class].clone();
        Exhibit {
            row,
            source: self.format_origin(row),
            image: self.get_image(row).to_owned(),
            label: label(self.targets[row]),
            predicted: label(predicted),
        }
    }
}

/// For each row, the first row with its group name. A test part without names shares no group.
fn find_named_groups(source: &Source) -> Option<Vec<usize>> {
    source.train.groups.as_ref()?;
    let names = std::iter::once(&source.train).chain(&source.test).flat_map(|part| {
        (0..part.rows()).map(|row| part.groups.as_ref().and_then(|names| names.get(row)))
    });
    Some(find_first_occurrences(names))
}

/// A test image for a report to show.
#[derive(Clone, Debug)]
pub struct Exhibit {
    /// Its row in the [`Task`], from 0.
    pub row: usize,
    /// Its file, or `name#row`.
    pub source: String,
    /// Its pixels, as they were read.
    pub image: Array2<u8>,
    /// Its true label.
    pub label: Label,
    /// The label that it was given.
    pub predicted: Label,
}
