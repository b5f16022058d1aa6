use std::iter::once;

use super::TextReport;
use crate::experiment::{Run, Seconds, SourceSummary, Trained};
use crate::labels::Label;
use crate::metrics::{Confusion, Scores};
use crate::report::format::{self, format_count, format_duration, format_percent};
use crate::text::thousands;

/// The most classes whose confusion matrix fits a terminal.
const MAX_MATRIX_CLASSES: usize = 20;

/// The report of a run.
pub fn run(run: &Run) -> String {
    let mut report = TextReport::default();
    add_source(&mut report, &run.source, &run.classes);
    for (heading, text) in format::list_run_fields(run) {
        report.add_field(heading, text);
    }

    report.add_blank_line();
    let first_accuracy = format::format_accuracy(run.confusion.correct(), run.test_rows);
    let Run { accuracy, balanced_accuracy, macro_f1, .. } = *run;
    let spread = run.spread.as_ref().filter(|spread| spread.std.is_some());
    report.add_field(
        "Accuracy",
        spread.map_or(first_accuracy.clone(), |spread| {
            let trials = format::format_splits(run);
            let (mean, range) = (format::format_mean(spread), format::format_range(spread));
            format!("{mean} (the mean over {trials}; from {range})")
        }),
    );
    add_balanced_scores(
        &mut report,
        run.mean_scores.unwrap_or(Scores { accuracy, balanced_accuracy, macro_f1 }),
    );
    report.add_field("Baseline", format::format_baseline(run));
    if format::count_seeds(run) > 1 {
        report.add_blank_line();
        report.add_line(format!("Seed {} alone: {first_accuracy}", run.config.seed));
    }
    add_confusion(&mut report, &run.classes, &run.confusion);
    add_seconds(&mut report, run.seconds);
    let hints = run.hints.iter().map(String::as_str);
    format::get_single_run_hint(run)
        .into_iter()
        .chain(hints)
        .for_each(|hint| report.add_line(hint));
    report.finish()
}

/// The report of training on all the rows.
pub fn training(trained: &Trained) -> String {
    let mut report = TextReport::default();
    add_source(&mut report, &trained.source, &trained.classes);
    report.add_field("Features", format::format_features(&trained.config, trained.feature_count));
    let learner = format::format_learner(&trained.config.train.perceptron);
    let updates = format_count(trained.training.updates as usize, "update");
    let rows = format_count(trained.train_rows, "row");
    report.add_field("Training", format!("{learner} on {rows}: {updates}"));
    if let Some(test) = &trained.test {
        report.add_blank_line();
        let correct = format::format_accuracy(test.confusion.correct(), test.test_rows);
        report.add_field("Accuracy", correct + " on the test part");
        let (accuracy, balanced_accuracy) = (test.accuracy, test.balanced_accuracy);
        add_balanced_scores(
            &mut report,
            Scores { accuracy, balanced_accuracy, macro_f1: test.macro_f1 },
        );
        let baseline = format_percent(test.baseline_accuracy);
        report.add_field(
            "Baseline",
            format!("{baseline} (always answering {})", test.baseline_label),
        );
        add_confusion(&mut report, &trained.classes, &test.confusion);
    }
    add_seconds(&mut report, trained.seconds);
    if trained.test.is_none() {
        report.add_line("There is no test part; `hoglet run --folds 5` estimates the accuracy.");
    }
    trained.hints.iter().for_each(|hint| report.add_line(hint));
    report.finish()
}

fn add_source(report: &mut TextReport, source: &SourceSummary, classes: &[Label]) {
    report.add_field("Data", format::format_labelled_source(source, classes.len()));
    source.notes.iter().for_each(|note| report.add_field("", note));
}

fn add_balanced_scores(report: &mut TextReport, scores: Scores) {
    let [balanced, macro_f1] = [scores.balanced_accuracy, scores.macro_f1].map(format_percent);
    report.add_field("", format!("balanced accuracy {balanced}, macro-F1 {macro_f1}"));
}

fn add_confusion(report: &mut TextReport, classes: &[Label], confusion: &Confusion) {
    let column_count = if classes.len() <= MAX_MATRIX_CLASSES { classes.len() } else { 0 };
    let header = once(if column_count > 0 { "true \\ predicted" } else { "class" })
        .chain(classes[..column_count].iter().map(Label::as_str))
        .chain(["precision", "recall", "F1"]);
    let rows = classes.iter().zip(confusion.counts()).zip(confusion.class_scores());
    let rows = rows.map(|((label, counts), scores)| {
        once(label.to_string())
            .chain(counts[..column_count].iter().map(|&count| thousands(count)))
            .chain([scores.precision, scores.recall, scores.f1].map(format_percent))
            .collect()
    });
    report.add_table(header, |column| column == 0, rows);
    if column_count == 0 {
        report.add_line("The confusion matrix is too wide to show; --json has it.");
    }
}

fn add_seconds(
    report: &mut TextReport,
    Seconds { load, features, train, predict, total }: Seconds,
) {
    let [load, features, train, predict, total] =
        [load, features, train, predict, total].map(format_duration);
    report.add_field(
        "Time",
        format!(
            "load {load}, features {features}, train {train}, predict {predict}, total {total}"
        ),
    );
    report.add_blank_line();
}
