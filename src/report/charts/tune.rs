//! The charts of a search. A chart holds the scores of one round only, as rounds train on different
//! numbers of rows.

use crate::experiment::{Entry, Round, Tuning};
use crate::report::drawing::chart::{Chart, Mark, Style};
use crate::report::drawing::scale::{Scale, compute_extent};
use crate::report::drawing::svg::Color;
use crate::report::format::{format_count, format_number};
use crate::report::summary::get_metric_name;

/// The most values of a setting that are drawn.
const MAX_VALUES: usize = 16;

/// A candidate, and its validation score in one round, in percent.
type Score<'a> = (&'a Entry, f64);
/// A value of a setting, with the three quartiles and the maximum of its candidates' scores.
type ValueSummary = (String, [f64; 4]);

/// The score against the descriptor length, for each round that scored a candidate.
pub(crate) fn build_round_charts(tuning: &Tuning) -> Vec<Chart> {
    let build_chart = |(number, round): (usize, &Round)| {
        let scores = list_scores(tuning, round);
        let title = format!(
            "Round {number}: {}, trained on {}",
            format_count(scores.len(), "candidate"),
            format_count(round.train_rows, "row")
        );
        (!scores.is_empty())
            .then(|| build_scatter_chart(tuning, &format!("round-{number}"), &title, &scores))
    };
    (1..).zip(&tuning.rounds).filter_map(build_chart).collect()
}

/// The first round's scores by value, for each setting that took several values. All the charts
/// share a scale.
pub(crate) fn build_effect_charts(tuning: &Tuning) -> Vec<Chart> {
    let scores = list_scores(tuning, &tuning.rounds[0]);
    let settings = Vec::from_iter(scores.iter().map(|(entry, _)| entry.candidate.list_settings()));
    let summarize_key = |key: String| {
        // A learner has no value for a key that it does not use.
        let values = settings.iter().zip(&scores).filter_map(|(settings, &(_, score))| {
            Some((settings.iter().find(|(other, _)| *other == key)?.1.clone(), score))
        });
        let by_value = summarize_values(values.collect());
        if key == "sigma" {
            // Where sigma follows the block, its chart would repeat the block's.
            let by_ratio = summarize_values(scores.iter().map(format_sigma_ratio).collect());
            if by_ratio.len() < by_value.len() {
                return (key, "sigma ÷ block".to_owned(), by_ratio);
            }
        }
        (key.clone(), key, by_value)
    };
    let mut effects = Vec::from_iter(tuning.list_varied_keys().into_iter().map(summarize_key));
    effects.retain(|(_, _, summaries)| summaries.len() > 1);
    if effects.is_empty() {
        return Vec::new();
    }
    let summaries = effects.iter().flat_map(|(_, _, summaries)| summaries);
    let scale = Scale::new_linear(compute_extent(summaries.flat_map(|(_, summary)| *summary)), 4);
    let x_axis = (scale.in_percent(), format_axis_title(tuning));

    let build_chart = |(key, title, summaries): &(String, String, Vec<ValueSummary>)| {
        let shown = Vec::from_iter(summaries.iter().step_by(summaries.len().div_ceil(MAX_VALUES)));
        let labels = shown.iter().map(|(value, _)| value.clone()).collect();
        let (name, title) = (format!("effect-{key}"), format!("The effect of {title}"));
        let mut chart = Chart::with_rows(&name, &title, x_axis.clone(), labels, 26.0);
        let [median_style, bar_style] = [Mark::Dot, Mark::Bar].map(|mark| Style(Color::BLUE, mark));
        let best_style = Style(Color::ORANGE, Mark::Dot);
        for (y, &&(_, [lower, median, upper, best])) in (0..).map(f64::from).zip(&shown) {
            chart.add_series(bar_style, &[[lower, y], [upper, y]]);
            chart.add_series(best_style, &[[best, y]]);
            chart.add_series(median_style, &[[median, y]]);
        }
        chart.add_legend_entry(median_style, "the median");
        chart.add_legend_entry(bar_style, "the interquartile range");
        chart.add_legend_entry(best_style, "the best");
        if shown.len() < summaries.len() {
            chart.set_note(format!("{} of {} values are drawn.", shown.len(), summaries.len()));
        }
        chart
    };
    effects.iter().map(build_chart).collect()
}

fn format_axis_title(tuning: &Tuning) -> String {
    format!("Validation {}", get_metric_name(tuning.metric))
}

fn format_sigma_ratio(&(entry, score): &Score) -> (String, f64) {
    let hog = entry.candidate.hog;
    let side = (hog.block.width + hog.block.height) as f64 / 2.0;
    (format_number((100.0 * hog.effective_sigma() / side).round() / 100.0), score)
}

fn list_scores<'a>(tuning: &'a Tuning, round: &Round) -> Vec<Score<'a>> {
    let find_score = |entry: &'a Entry| {
        let (_, score) = entry.rounds.iter().find(|(rows, _)| *rows == round.train_rows)?;
        Some((entry, 100.0 * score))
    };
    tuning.leaderboard.iter().filter_map(find_score).collect()
}

fn build_scatter_chart(tuning: &Tuning, name: &str, title: &str, scores: &[Score]) -> Chart {
    let to_point = |&(entry, score): &Score| [entry.feature_count as f64, score];
    let mut points = Vec::from_iter(scores.iter().map(to_point));
    let [x_extent, y_extent] =
        [0, 1].map(|axis| compute_extent(points.iter().map(|point| point[axis])));
    let mut chart = Chart::new(
        name,
        title,
        (Scale::for_counts(x_extent), "Descriptor length".into()),
        (Scale::new_linear(y_extent, 6).in_percent(), format_axis_title(tuning)),
    );
    chart.add_series(Style(Color::GREY, Mark::Sample), &points);
    chart.add_legend_entry(Style(Color::GREY, Mark::Sample), "candidate");

    points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(b[1].total_cmp(&a[1])));
    points.dedup_by(|longer, kept| longer[1] <= kept[1]);
    let step_ends = points.iter().skip(1).map(|next| next[0]).chain([x_extent[1]]);
    let steps = points.iter().zip(step_ends).flat_map(|(&[x, y], end)| [[x, y], [end, y]]);
    chart.add_series(Style(Color::BLUE, Mark::Line), &Vec::from_iter(steps));
    chart.add_series(Style(Color::BLUE, Mark::Dot), &points);
    chart.add_legend_entry(Style(Color::BLUE, Mark::Line), "frontier");

    for (finalist, style, label) in [
        (&tuning.start, Style(Color::BLACK, Mark::Ring(6.5)), "start"),
        (&tuning.best, Style(Color::ORANGE, Mark::Ring(9.5)), "winner"),
    ] {
        if let Some(score) = scores.iter().find(|(entry, _)| entry.candidate == finalist.candidate)
        {
            chart.add_series(style, &[to_point(score)]);
            chart.add_legend_entry(style, label);
        }
    }
    chart
}

/// Groups scores by value. Numbers and sizes such as `14x7` are in numeric order, and words in
/// alphabetical order.
fn summarize_values(scores: Vec<(String, f64)>) -> Vec<ValueSummary> {
    let add_sort_key = |(value, score): (String, f64)| {
        let numbers = value.split('x').filter_map(|part| part.parse::<f64>().ok());
        (Vec::from_iter(numbers), value, score)
    };
    let mut scores = Vec::from_iter(scores.into_iter().map(add_sort_key));
    scores.sort_by(|a, b| a.partial_cmp(b).expect("settings and scores are finite"));
    let summarize_group = |group: &[(Vec<f64>, String, f64)]| {
        let compute_quantile = |fraction: f64| {
            let position = fraction * (group.len() - 1) as f64;
            let [below, above] =
                [position.floor(), position.ceil()].map(|index| group[index as usize].2);
            below + position.fract() * (above - below)
        };
        (group[0].1.clone(), [0.25, 0.5, 0.75, 1.0].map(compute_quantile))
    };
    scores.chunk_by(|a, b| a.1 == b.1).map(summarize_group).collect()
}
