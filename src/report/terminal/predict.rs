//! The result of `predict`, as text.

use super::TextReport;
use crate::experiment::{Answer, Predictions};
use crate::labels::Label;
use crate::report::format::format_accuracy;
use crate::text::thousands;

const MAX_LABEL_WIDTH: usize = 40;

/// The first `listed` predictions, a line each, with the images that were kept, and the accuracy.
pub fn predictions(result: &Predictions, listed: usize) -> String {
    format_predictions(result, listed, false)
}

/// [`predictions`] with a column for the true label.
pub fn predictions_with_details(result: &Predictions, listed: usize) -> String {
    format_predictions(result, listed, true)
}

fn format_predictions(result: &Predictions, listed: usize, shows_true_label: bool) -> String {
    let mut report = TextReport::default();
    let answers = &result.predictions[..listed.min(result.predictions.len())];
    // Not a table: there may be a million lines.
    let measure_width = |heading: &str, get_label: fn(&Answer) -> &str| {
        let lengths = answers.iter().map(|answer| get_label(answer).chars().count());
        lengths.fold(heading.len(), usize::max).min(MAX_LABEL_WIDTH)
    };
    let label_width = measure_width("label", |answer| answer.prediction.label.as_str());
    let runner_up_width = measure_width("runner-up", |answer| answer.prediction.runner_up.as_str());
    let true_label_width = measure_width("true label", get_true_label);
    let format_line = |[label, probability, runner_up, score, true_label, source]: [&str; 6]| {
        let true_label = if shows_true_label {
            format!("{true_label:<true_label_width$}  ")
        } else {
            String::new()
        };
        format!(
            "{label:<label_width$}  {probability:>11}  {runner_up:<runner_up_width$}  {score:>10}  {true_label}{source}"
        )
    };
    if !answers.is_empty() {
        report.add_line(format_line([
            "label",
            "probability",
            "runner-up",
            "score",
            "true label",
            "source",
        ]));
    }
    for (index, answer) in answers.iter().enumerate() {
        let prediction = &answer.prediction;
        report.add_line(format_line([
            answer.accepted_label().map_or("?", Label::as_str),
            &prediction.probability.map_or("none".to_owned(), format_probability),
            prediction.runner_up.as_str(),
            &format_score(prediction.score),
            get_true_label(answer),
            &answer.source.to_string(),
        ]));
        if let Some(images) = result.images.get(index) {
            report.add_images(&Vec::from_iter(
                images.iter().map(|image| (String::new(), image.view())),
            ));
        }
    }
    report.add_blank_line();
    if (1..result.predictions.len()).contains(&result.images.len()) {
        report.add_line(format!("Only the first {} are drawn.", result.images.len()));
    }
    if result.rejected > 0 {
        let [rejected, total] = [result.rejected, result.predictions.len()].map(thousands);
        report
            .add_field("Rejected", format!("{rejected} of {total}, below the minimum probability"));
    }
    if result.accuracy.is_some() {
        let scope = if result.rejected > 0 { ", without the rejected" } else { "" };
        report.add_field("Accuracy", format_accuracy(result.correct, result.labelled) + scope);
    }
    result.no_accuracy.iter().for_each(|reason| report.add_line(reason));
    report.finish()
}

fn get_true_label(answer: &Answer) -> &str {
    answer.true_label.as_ref().map_or("", Label::as_str)
}

/// Rounds down, so that no prediction appears certain, or appears to reach a minimum that it misses.
fn format_probability(probability: f64) -> String {
    format!("{:.1}%", (probability * 1000.0).floor().min(999.0) / 10.0)
}

fn format_score(score: f64) -> String {
    if (0.01..1e5).contains(&score.abs()) { format!("{score:.3}") } else { format!("{score:.2e}") }
}
