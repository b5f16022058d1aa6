//! The page of an audit.

use minijinja::{Value, context};

use super::page::{Page, build_card};
use crate::experiment::{Audit, Exhibit, Suspect};
use crate::labels::Label;
use crate::report::format::{
    format_count, format_duration, format_features, format_learner, format_source,
};
use crate::text::thousands;

/// The page of an audit.
pub fn audit(audit: &Audit, command: &str) -> String {
    let Audit { source, config, suspects, duplicate_sources: sets, .. } = audit;
    let has_conflict = |set: &[(String, Label)]| set.iter().any(|(_, label)| *label != set[0].1);
    let conflict_count = sets.iter().filter(|set| has_conflict(set)).count();
    let redundant_count = sets.iter().map(|set| set.len() - 1).sum();
    let likely_count = suspects.iter().filter(|suspect| suspect.probability >= 0.9).count();
    let tiles = [
        ("Suspects", suspects.len(), format!("of {}", format_count(audit.rows, "image"))),
        ("Likely label errors", likely_count, "at a probability of 90% or more".to_owned()),
        (
            "Duplicates",
            redundant_count,
            format!("extra copies, in {}", format_count(sets.len(), "set")),
        ),
        ("Conflicts", conflict_count, "sets with differing labels".to_owned()),
    ];
    let tiles =
        tiles.map(|(name, count, remark)| [name.to_owned(), thousands(count), remark]).into();
    let learner = format_learner(&config.train.perceptron);
    let fields = vec![
        ("Data", format_source(source)),
        ("Features", format_features(config, audit.feature_count)),
        ("Training", format!("{learner}, on {} folds", audit.folds)),
        ("Time", format_duration(audit.seconds)),
    ];

    let build_suspect = |(exhibit, suspect): (&Exhibit, &Suspect)| {
        context! { probability => format!("{:.1}%", 100.0 * suspect.probability), ..build_card(exhibit) }
    };
    let build_set = |(exhibits, set): (&Vec<Exhibit>, &Vec<(String, Label)>)| {
        context! {
            members => Value::from_iter(exhibits.iter().map(build_card)),
            omitted_count => set.len() - exhibits.len(),
            has_conflict => has_conflict(set),
        }
    };
    let sections = context! {
        hints => (),
        suspect_count => thousands(suspects.len()),
        suspects => Value::from_iter(audit.suspect_exhibits.iter().zip(suspects).map(build_suspect)),
        set_count => thousands(sets.len()),
        sets => Value::from_iter(audit.duplicate_exhibits.iter().zip(sets).map(build_set)),
    };
    Page { source, config, command, tiles, fields }.render_template("audit.html", sections)
}
