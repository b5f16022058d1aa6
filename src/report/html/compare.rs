//! The page of a comparison.

use minijinja::{Value, context};

use super::page::{Page, build_card, build_summary_table, split_toml_tables};
use crate::experiment::{Comparison, ComparisonKind, Difference, Exhibit};
use crate::report::charts::compare::{
    build_difference_chart, build_perturbation_charts, build_score_chart, build_train_size_charts,
    format_difference_label, get_split_name,
};
use crate::report::format::{format_duration, format_points};
use crate::report::summary::{build_difference_table, build_result_table, list_comparison_fields};
use crate::text::thousands;

/// The most differences that get a tile. More are only in the chart and the table.
const MAX_TILES: usize = 8;

/// The page of a comparison.
pub fn comparison(comparison: &Comparison, command: &str) -> String {
    let Comparison { config, source, results, differences, disagreement, .. } = comparison;
    let compares_features = comparison.kind == ComparisonKind::Features;
    let make_tile = |difference: &Difference| {
        let remark = if compares_features { "points, HOG − raw" } else { "points over the base" };
        let label = format_difference_label(comparison, difference);
        [label, format_points(difference.paired.mean), remark.to_owned()]
    };
    let tiles =
        differences.iter().filter(|_| differences.len() <= MAX_TILES).map(make_tile).collect();
    let mut fields = list_comparison_fields(comparison);
    fields.push(("Time", format_duration(comparison.seconds)));

    let build_gallery = |(count, exhibits): &(usize, Vec<Exhibit>)| {
        context! { count => thousands(*count), cards => Value::from_iter(exhibits.iter().map(build_card)) }
    };
    let mut learners = Vec::new();
    for settings in results.iter().filter_map(|row| toml::to_string(&row.train?).ok()) {
        if !learners.contains(&settings) {
            learners.push(settings);
        }
    }
    let sections = context! {
        compares_features,
        conclusion => &comparison.conclusion,
        hints => Value::from_iter(&comparison.hints),
        split => get_split_name(comparison),
        score_chart => build_score_chart(comparison),
        train_size_charts => Value::from_iter(build_train_size_charts(comparison)),
        perturbation_charts => Value::from_iter(build_perturbation_charts(comparison)),
        difference_chart => build_difference_chart(comparison),
        results => build_summary_table(build_result_table(comparison)),
        differences => build_summary_table(build_difference_table(comparison)),
        learners => split_toml_tables(&learners.join("\n")),
        learner => &disagreement.learner,
        only_hog => build_gallery(&disagreement.only_hog),
        only_raw => build_gallery(&disagreement.only_raw),
    };
    Page { source, config, command, tiles, fields }.render_template("compare.html", sections)
}
