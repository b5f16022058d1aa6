//! Paired differences, as sentences.

use super::perturbation::Perturbation;
use super::results::{ComparisonKind, Difference};
use crate::metrics::Metric;
use crate::text::{format_list, thousands};

/// The conclusion about the variant with the highest mean difference, or about HOG.
pub(super) fn format_conclusion(
    kind: ComparisonKind,
    metric: Metric,
    differences: &[Difference],
) -> String {
    if kind == ComparisonKind::Features {
        return format_verdict(kind, metric, &Vec::from_iter(differences));
    }
    let first = &differences[0];
    let variants = differences.iter().filter(|difference| {
        (difference.train_size, difference.perturbation) == (first.train_size, first.perturbation)
    });
    let groups = Vec::from_iter(variants.map(|variant| {
        Vec::from_iter(differences.iter().filter(|difference| difference.name == variant.name))
    }));
    let sum_means = |group: &[&Difference]| group.iter().map(|one| one.paired.mean).sum::<f64>();
    let best = groups
        .iter()
        .min_by(|a, b| sum_means(b).total_cmp(&sum_means(a)))
        .expect("there is at least one variant");
    let verdict = format_verdict(kind, metric, best);
    match groups.len() {
        1 => verdict,
        count => format!("Of the {count} variants, {} scores highest. {verdict}", best[0].name),
    }
}

/// One sentence about `differences`, which are of one variant, or of HOG.
pub(super) fn format_verdict(
    kind: ComparisonKind,
    metric: Metric,
    differences: &[&Difference],
) -> String {
    let name = &differences[0].name;
    let (win, loss, pair) = match kind {
        ComparisonKind::Features => (
            "HOG beats raw pixels".to_owned(),
            "raw pixels beat HOG".to_owned(),
            "HOG and raw pixels".to_owned(),
        ),
        ComparisonKind::Variants => (
            format!("{name} beats the base"),
            format!("the base beats {name}"),
            format!("the base and {name}"),
        ),
    };
    // Without an interval, the sign is all that can be reported.
    let has_interval = differences.iter().any(|difference| difference.paired.low.is_some());
    let get_sign = |Difference { paired, .. }: &Difference| {
        let is_decided = paired.is_clear() || (paired.low.is_none() && paired.mean != 0.0);
        if is_decided { paired.mean.signum() } else { 0.0 }
    };
    let mut clauses = Vec::new();
    for (sign, claim) in [(1.0, &win), (-1.0, &loss), (0.0, &pair)] {
        let group = Vec::from_iter(differences.iter().copied().filter(|one| get_sign(one) == sign));
        if group.is_empty() {
            continue;
        }
        let scope = format_scope(kind, &group, differences.len());
        clauses.push(if sign != 0.0 {
            format!("{claim} by {}{scope}", format_margin(metric, &group))
        } else if group.iter().all(|one| one.paired.mean == 0.0) {
            format!("{claim} score the same{scope}")
        } else {
            format!("{claim} do not differ significantly{scope}")
        });
    }
    let mut sentence = clauses.join("; ");
    // A variant's name is a path or a key, and keeps its case.
    if kind == ComparisonKind::Features || !sentence.starts_with(&win) {
        sentence[..1].make_ascii_uppercase();
    }
    if has_interval {
        let untested = differences.iter().filter(|difference| difference.paired.low.is_none());
        let caveat = String::from_iter(
            untested.map(|one| format!("; one run of {} is untested", one.learner)),
        );
        format!("{sentence} (paired t-test, 5% level{caveat}).")
    } else {
        format!("{sentence}, but one run cannot tell whether that is significant.")
    }
}

/// The range of the absolute mean differences.
fn format_margin(metric: Metric, group: &[&Difference]) -> String {
    let mut points = Vec::from_iter(group.iter().map(|one| 100.0 * one.paired.mean.abs()));
    points.sort_by(f64::total_cmp);
    let mut bounds = vec![format!("{:.2}", points[0]), format!("{:.2}", points[points.len() - 1])];
    bounds.dedup();
    let unit = match metric {
        Metric::Accuracy => "points",
        Metric::BalancedAccuracy => "points of balanced accuracy",
        Metric::MacroF1 => "points of macro-F1",
    };
    format!("{} {unit}", bounds.join(" to "))
}

/// The learners, training sizes or perturbations of `group`, which is a subset of `total_count`.
fn format_scope(kind: ComparisonKind, group: &[&Difference], total_count: usize) -> String {
    let is_complete = group.len() == total_count && total_count > 1;
    let join_values = |format_value: fn(&Difference) -> Option<String>| {
        format_list(group.iter().filter_map(|difference| format_value(difference)))
    };
    match (group[0].train_size, group[0].perturbation) {
        (None, None) if kind == ComparisonKind::Variants => String::new(),
        (None, None) if is_complete => " with every learner".to_owned(),
        (None, None) => format!(" with {}", join_values(|one| Some(one.learner.clone()))),
        (Some(_), None) if is_complete => " at every training size".to_owned(),
        (Some(_), None) => {
            format!(" with {} training images", join_values(|one| one.train_size.map(thousands)))
        }
        (_, Some(_)) if is_complete => " in every condition".to_owned(),
        (None, Some(_)) => {
            let conditions = join_values(|one| match one.perturbation? {
                Perturbation::None => Some("no perturbation".to_owned()),
                perturbation => Some(perturbation.to_string()),
            });
            format!(" under {conditions}")
        }
        (Some(_), Some(_)) if total_count == 1 => String::new(),
        (Some(_), Some(_)) => format!(" in {} of {total_count} conditions", group.len()),
    }
}
