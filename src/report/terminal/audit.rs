use super::TextReport;
use crate::experiment::Audit;
use crate::report::format::{
    format_count, format_duration, format_features, format_learner, format_percent, format_source,
};
use crate::text::{format_short_list, thousands};

/// The most suspects, and the most sets of duplicates, that are listed.
const MAX_LINES: usize = 20;

/// The report of an audit.
pub fn audit(audit: &Audit) -> String {
    let mut report = TextReport::default();
    report.add_field("Data", format_source(&audit.source));
    audit.source.notes.iter().for_each(|note| report.add_field("", note));
    report.add_field("Features", format_features(&audit.config, audit.feature_count));
    let learner = format_learner(&audit.config.train.perceptron);
    let duration = format_duration(audit.seconds);
    report.add_field("Training", format!("{learner}, on {} folds, in {duration}", audit.folds));

    report.add_blank_line();
    let sets = &audit.duplicate_sources;
    let conflict_count = sets.iter().filter(|set| set.iter().any(|row| row.1 != set[0].1)).count();
    report.add_field(
        "Duplicates",
        match sets.len() {
            0 => "none".to_owned(),
            count => format!(
                "{} of identical images, {} with differing labels",
                format_count(count, "set"),
                thousands(conflict_count)
            ),
        },
    );
    for set in sets.iter().take(MAX_LINES) {
        let rows = Vec::from_iter(set.iter().map(|(source, label)| format!("{source} ({label})")));
        report.add_field("", format_short_list(&rows));
    }

    report.add_blank_line();
    let count = format_count(audit.suspects.len(), "image");
    report.add_field("Suspects", format!("{count} that the other folds label differently"));
    if !audit.suspects.is_empty() {
        let rows = audit.suspects.iter().take(MAX_LINES).map(|suspect| {
            let [label, predicted] = [&suspect.label, &suspect.predicted].map(ToString::to_string);
            vec![suspect.source.clone(), label, predicted, format_percent(suspect.probability)]
        });
        report.add_table(
            ["source", "label", "predicted", "P(wrong label)"],
            |column| column < 3,
            rows,
        );
    }
    if sets.len().max(audit.suspects.len()) > MAX_LINES {
        report.add_line(format!("These are the first {MAX_LINES}; -o FILE.csv lists all."));
    }
    report.finish()
}
