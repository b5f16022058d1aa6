//! A data set → a description of it, or the plain CSV.

use std::time::Duration;

use serde::Serialize;

use super::format::{format_count, format_percent};
use super::terminal::TextReport;
use crate::Config;
use crate::data::Dataset;
use crate::data::Label;
use crate::data::Part;
pub use crate::data::write::write_csv;
use crate::metrics::compute_fraction;
use crate::text::thousands;

/// The most classes that get a line each.
const MAX_CLASSES: usize = 64;
/// The images that are drawn.
const MAX_DRAWN_IMAGES: usize = 3;

/// What `hoglet data show` says of a data set.
#[derive(Clone, Debug, Serialize)]
pub struct Overview<'a> {
    #[serde(skip)]
    dataset: &'a Dataset,
    source: &'a str,
    part: Part,
    rows: usize,
    width: usize,
    height: usize,
    /// `None` if there are no labels.
    classes: Option<&'a [Label]>,
    counts: Option<Vec<usize>>,
    notes: &'a [String],
    seconds: Seconds,
    config: &'a Config,
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Seconds {
    load: f64,
}

impl<'a> Overview<'a> {
    /// Describes `part` of the source in `config`, which took `load` to read.
    pub fn new(dataset: &'a Dataset, part: Part, load: Duration, config: &'a Config) -> Self {
        let (rows, height, width) = dataset.images.dim();
        Self {
            dataset,
            source: &dataset.name,
            part,
            rows,
            width,
            height,
            classes: dataset.labels.as_ref().map(|labels| labels.classes()),
            counts: dataset.labels.as_ref().map(|labels| labels.counts()),
            notes: &dataset.notes,
            seconds: Seconds { load: load.as_secs_f64() },
            config,
        }
    }

    /// The size, what was inferred, the classes, and the first few images drawn in characters.
    pub fn to_text(&self) -> String {
        let mut report = TextReport::default();
        report.add_field("Data", format!("{}: {}", self.source, extent(self.dataset)));
        self.notes.iter().for_each(|note| report.add_field("", note));

        if let Some((classes, counts)) = self.classes.zip(self.counts.as_ref()) {
            let shown = if classes.len() > MAX_CLASSES {
                format!("; the first {MAX_CLASSES} are")
            } else {
                String::new()
            };
            report.add_field("Classes", thousands(classes.len()) + &shown);
            let rows = classes.iter().zip(counts).take(MAX_CLASSES).map(|(label, &count)| {
                vec![
                    label.to_string(),
                    thousands(count),
                    format_percent(compute_fraction(count, self.rows)),
                ]
            });
            report.add_table(["label", "rows", "share"], |column| column == 0, rows);
        } else {
            report.add_field(
                "Labels",
                format!("none: {}", self.dataset.why_unlabelled.as_deref().unwrap_or_default()),
            );
        }

        report.add_blank_line();
        let caption = |row: usize| match &self.dataset.labels {
            Some(labels) => format!("row {}: {}", row + 1, labels.of_row(row)),
            None => format!("row {}", row + 1),
        };
        let images = self.dataset.images.outer_iter().take(MAX_DRAWN_IMAGES).enumerate();
        report.add_images(&Vec::from_iter(images.map(|(row, image)| (caption(row), image))));
        report.finish()
    }
}

/// `42,000 images of 28×28`.
pub fn extent(dataset: &Dataset) -> String {
    format!("{} of {}", format_count(dataset.rows(), "image"), dataset.size())
}
