//! The charts of a comparison.

use crate::experiment::{Comparison, ComparisonKind, ComparisonRow, Difference, Perturbation};
use crate::report::drawing::chart::{Axis, Chart, Mark, Style};
use crate::report::drawing::scale::{Scale, compute_extent};
use crate::report::drawing::svg::Color;
use crate::report::format::format_count;
use crate::report::summary::get_metric_name;

/// The score of each split, for each learner or variant. A comparison over training sizes or
/// perturbations has their charts instead.
pub(crate) fn build_score_chart(comparison: &Comparison) -> Option<Chart> {
    if !comparison.train_sizes.is_empty() || !comparison.perturbations.is_empty() {
        return None;
    }
    // The majority class is left out, as it would compress the scale.
    let rows = Vec::from_iter(comparison.results.iter().filter(|row| row.feature_count > 0));
    let (metric, unit) = (get_metric_name(comparison.metric), get_split_name(comparison));
    let title = format!("The {metric} of each {unit}");
    if comparison.kind == ComparisonKind::Features {
        let groups = rows.chunk_by(|a, b| a.learner == b.learner);
        let groups = groups.map(|group| (group[0].learner.clone(), group.to_vec())).collect();
        return Some(build_strip_chart(comparison, "scores", &title, groups));
    }
    let labels = rows.iter().map(|row| row.name.clone()).collect();
    let mut chart =
        Chart::with_rows("scores", &title, build_score_axis(comparison, &rows), labels, 40.0);
    for (y, row) in (0..).map(f64::from).zip(&rows) {
        chart.add_strip(Color::BLUE, &row.scores, y, 0.15);
    }
    chart.add_legend_entry(Style(Color::BLUE, Mark::Sample), &format!("one {unit}"));
    chart.add_legend_entry(Style(Color::BLACK, Mark::Line), "the mean");
    Some(chart)
}

/// The score against the training size: one chart, or one for each perturbation.
pub(crate) fn build_train_size_charts(comparison: &Comparison) -> Vec<Chart> {
    if comparison.train_sizes.is_empty() {
        return Vec::new();
    }
    let build_chart = |perturbation: Option<Perturbation>| {
        let rows = Vec::from_iter(
            comparison.results.iter().filter(|row| row.perturbation == perturbation),
        );
        let (mut name, mut title) = ("train-sizes".to_owned(), "by training size".to_owned());
        if let Some(perturbation) = perturbation.filter(|&other| other != Perturbation::None) {
            name += &format!("-{}-{}", perturbation.kind(), perturbation.amount());
            title += &format!(", with {perturbation}");
        }
        let scale = Scale::for_counts(compute_extent(
            comparison.train_sizes.iter().map(|&size| size as f64),
        ));
        let get_size = |row: &ComparisonRow| row.train_size.unwrap_or_default() as f64;
        build_line_chart(
            comparison,
            &name,
            &title,
            (scale, "Training images".into()),
            &rows,
            get_size,
        )
    };
    if comparison.perturbations.is_empty() {
        return vec![build_chart(None)];
    }
    comparison.perturbations.iter().copied().map(Some).map(build_chart).collect()
}

/// The score under each perturbation, at the largest training size; then the score against the
/// amount, for each kind of perturbation that has several amounts.
pub(crate) fn build_perturbation_charts(comparison: &Comparison) -> Vec<Chart> {
    if comparison.perturbations.is_empty() {
        return Vec::new();
    }
    let train_size = comparison.train_sizes.iter().max().copied();
    let rows = Vec::from_iter(comparison.results.iter().filter(|row| row.train_size == train_size));
    let suffix = train_size.map(|size| format!(", after {}", format_count(size, "training image")));
    let suffix = suffix.unwrap_or_default();
    let groups = comparison.perturbations.iter().map(|&perturbation| {
        let group = rows.iter().copied().filter(|row| row.perturbation == Some(perturbation));
        (perturbation.to_string(), group.collect())
    });
    let title =
        format!("Test {} under each perturbation{suffix}", get_metric_name(comparison.metric));
    let mut charts = vec![build_strip_chart(comparison, "perturbations", &title, groups.collect())];

    // The kind, the title of its axis, and the amount that leaves an image unchanged.
    for (kind, axis_title, identity) in [
        ("shift", "Shift, in pixels", 0.0),
        ("rotate", "Rotation, in degrees", 0.0),
        ("noise", "Noise, in grey levels", 0.0),
        ("contrast", "Contrast factor", 1.0),
    ] {
        if comparison.perturbations.iter().filter(|other| other.kind() == kind).count() < 2 {
            continue;
        }
        let get_amount = |row: &ComparisonRow| match row.perturbation? {
            Perturbation::None => Some(identity),
            perturbation => (perturbation.kind() == kind).then(|| perturbation.amount()),
        };
        let rows = Vec::from_iter(rows.iter().copied().filter(|row| get_amount(row).is_some()));
        let scale =
            Scale::new_linear(compute_extent(rows.iter().filter_map(|row| get_amount(row))), 6);
        charts.push(build_line_chart(
            comparison,
            &format!("perturbation-{kind}"),
            &format!("by {kind}{suffix}"),
            (scale, axis_title.into()),
            &rows,
            |row| get_amount(row).unwrap_or(identity),
        ));
    }
    charts
}

/// The paired differences and their intervals.
pub(crate) fn build_difference_chart(comparison: &Comparison) -> Chart {
    let differences = &comparison.differences;
    let list_points = |Difference { paired, .. }: &Difference| {
        [paired.low, Some(paired.mean), paired.high].map(|end| 100.0 * end.unwrap_or(paired.mean))
    };
    let extent = compute_extent(differences.iter().flat_map(list_points).chain([0.0]));
    let subtraction = match comparison.kind {
        ComparisonKind::Features => "HOG minus raw pixels",
        ComparisonKind::Variants => "Variant minus base",
    };
    let axis_title = format!("{subtraction}, in points of {}", get_metric_name(comparison.metric));
    let title = format!("{subtraction}, paired by {}", get_split_name(comparison));
    let labels =
        differences.iter().map(|difference| format_difference_label(comparison, difference));
    let x_axis = (Scale::new_linear(extent, 5), axis_title);
    let mut chart = Chart::with_rows("differences", &title, x_axis, labels.collect(), 32.0);
    chart.add_reference_line(0.0);
    let [dot, bar] = [Mark::Dot, Mark::Bar].map(|mark| Style(Color::BLUE, mark));
    for (y, [low, mean, high]) in (0..).map(f64::from).zip(differences.iter().map(list_points)) {
        chart.add_series(bar, &[[low, y], [high, y]]);
        chart.add_series(dot, &[[mean, y]]);
    }
    chart.add_legend_entry(dot, "the mean difference");
    if differences.iter().any(|difference| difference.paired.low.is_some()) {
        chart.add_legend_entry(bar, "its 95% interval");
    }
    chart
}

/// What the scores of one row differ in.
pub(crate) fn get_split_name(comparison: &Comparison) -> &'static str {
    if comparison.folds.is_some() { "fold" } else { "seed" }
}

/// What distinguishes a difference from the others.
pub(crate) fn format_difference_label(comparison: &Comparison, difference: &Difference) -> String {
    let conditions = [
        difference.train_size.map(|size| format_count(size, "image")),
        difference.perturbation.map(|perturbation| perturbation.to_string()),
    ];
    let mut parts = Vec::from_iter(conditions.into_iter().flatten());
    match comparison.kind {
        ComparisonKind::Variants => parts.push(difference.name.clone()),
        ComparisonKind::Features if parts.is_empty() => parts.push(difference.learner.clone()),
        ComparisonKind::Features => {}
    }
    parts.join(", ")
}

fn get_series_name<'a>(comparison: &Comparison, row: &'a ComparisonRow) -> &'a str {
    match (comparison.kind, row.features) {
        (ComparisonKind::Variants, _) => &row.name,
        (ComparisonKind::Features, "raw") => "raw pixels",
        (ComparisonKind::Features, _) => "HOG",
    }
}

/// The distinct series of `rows`, in order, each with its colour.
fn list_series<'a>(comparison: &Comparison, rows: &[&'a ComparisonRow]) -> Vec<(&'a str, Color)> {
    let mut names = Vec::new();
    for name in rows.iter().map(|row| get_series_name(comparison, row)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names.into_iter().zip(Color::SERIES.into_iter().cycle()).collect()
}

fn build_score_axis(comparison: &Comparison, rows: &[&ComparisonRow]) -> Axis {
    let extent = compute_extent(rows.iter().flat_map(|row| &row.scores).map(|score| 100.0 * score));
    (
        Scale::new_linear(extent, 5).in_percent(),
        format!("Test {}", get_metric_name(comparison.metric)),
    )
}

/// A row for each labelled group, with a strip of dots for each series in it.
fn build_strip_chart(
    comparison: &Comparison,
    name: &str,
    title: &str,
    groups: Vec<(String, Vec<&ComparisonRow>)>,
) -> Chart {
    let (labels, groups): (Vec<_>, Vec<_>) = groups.into_iter().unzip();
    let rows = groups.concat();
    let series = list_series(comparison, &rows);
    let (x_axis, strip_count) = (build_score_axis(comparison, &rows), series.len() as f64);
    let mut chart = Chart::with_rows(name, title, x_axis, labels, 24.0 * strip_count + 24.0);
    let pitch = 0.6 / strip_count;
    for (index, &(series_name, color)) in series.iter().enumerate() {
        let offset = pitch * (index as f64 - (strip_count - 1.0) / 2.0);
        for (y, group) in (0..).map(f64::from).zip(&groups) {
            for row in group.iter().filter(|row| get_series_name(comparison, row) == series_name) {
                chart.add_strip(color, &row.scores, y + offset, 0.3 * pitch);
            }
        }
        chart.add_legend_entry(Style(color, Mark::Sample), series_name);
    }
    chart.add_legend_entry(Style(Color::BLACK, Mark::Line), "the mean");
    chart
}

/// A line through the mean scores of each series, in a band from its lowest to its highest.
fn build_line_chart(
    comparison: &Comparison,
    name: &str,
    title_suffix: &str,
    x_axis: Axis,
    rows: &[&ComparisonRow],
    get_x: impl Fn(&ComparisonRow) -> f64,
) -> Chart {
    let y_axis = build_score_axis(comparison, rows);
    let mut chart = Chart::new(name, &format!("{} {title_suffix}", y_axis.1), x_axis, y_axis);
    for (index, (series_name, color)) in list_series(comparison, rows).into_iter().enumerate() {
        let members = rows.iter().filter(|row| get_series_name(comparison, row) == series_name);
        let mut points = Vec::from_iter(members.map(|row| (get_x(row), row.score_spread())));
        points.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let lowest = points.iter().map(|(x, spread)| [*x, 100.0 * spread.min]);
        let highest = points.iter().rev().map(|(x, spread)| [*x, 100.0 * spread.max]);
        let means = Vec::from_iter(points.iter().map(|(x, spread)| [*x, 100.0 * spread.mean]));
        let outline = Vec::from_iter(lowest.chain(highest));
        // A band over one x has no area.
        chart.add_series(
            Style(color, if means.len() > 1 { Mark::Band } else { Mark::Bar }),
            &outline,
        );
        let line =
            Style(color, if index < Color::SERIES.len() { Mark::Line } else { Mark::DashedLine });
        chart.add_series(line, &means);
        chart.add_series(Style(color, Mark::Dot), &means);
        chart.add_legend_entry(line, series_name);
    }
    if let Some(row) = rows.first().filter(|row| row.scores.len() > 1) {
        let label =
            format!("range over {}", format_count(row.scores.len(), get_split_name(comparison)));
        chart.add_legend_entry(Style(Color::GREY, Mark::Band), &label);
    }
    chart
}
