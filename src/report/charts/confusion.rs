//! A confusion matrix as a heat map.

use crate::Size;
use crate::experiment::Run;
use crate::metrics::compute_fraction;
use crate::report::drawing::picture::{MAX_THUMBNAIL_SIDE, Picture};

/// The most classes whose counts are written out.
pub(crate) const MAX_TABULATED_CLASSES: usize = 20;

pub(crate) struct ConfusionHeatMap<'a> {
    run: &'a Run,
    /// The true and the predicted class of each nonzero off-diagonal cell, the largest count first.
    pub(crate) mistakes: Vec<(usize, usize)>,
}

impl<'a> ConfusionHeatMap<'a> {
    pub(crate) fn new(run: &'a Run) -> Self {
        let counts = run.confusion.counts();
        let mut mistakes = Vec::new();
        for (actual, row) in counts.iter().enumerate() {
            let columns =
                (0..row.len()).filter(|&predicted| row[predicted] > 0 && predicted != actual);
            mistakes.extend(columns.map(|predicted| (actual, predicted)));
        }
        mistakes.sort_by_key(|&(actual, predicted)| std::cmp::Reverse(counts[actual][predicted]));
        Self { run, mistakes }
    }

    /// From 0 to 1 on the diagonal, and from 0 to −1 off it. Mistakes have a scale of their own, as
    /// they would be invisible on the diagonal's.
    pub(crate) fn compute_heat(&self, actual: usize, predicted: usize) -> f64 {
        let counts = self.run.confusion.counts();
        if actual == predicted {
            return compute_fraction(counts[actual][actual], self.run.class_scores[actual].support);
        }
        let max_count = self.mistakes.first().map_or(0, |&(row, column)| counts[row][column]);
        -compute_fraction(counts[actual][predicted], max_count).sqrt()
    }

    /// A pixel for each cell. Where classes share a pixel it shows their strongest cell, because a
    /// mean would fade a sparse matrix to white.
    pub(crate) fn draw_picture(&self) -> Picture {
        let class_count = self.run.classes.len();
        let side = class_count.min(MAX_THUMBNAIL_SIDE as usize);
        let mut values = vec![0.0f64; side * side];
        let diagonal = (0..class_count).map(|class| (class, class));
        for (actual, predicted) in diagonal.chain(self.mistakes.iter().copied()) {
            let value =
                &mut values[actual * side / class_count * side + predicted * side / class_count];
            let heat = self.compute_heat(actual, predicted);
            if heat.abs() > value.abs() {
                *value = heat;
            }
        }
        Picture::from_signed_values(&values, Size::square(side))
    }
}
