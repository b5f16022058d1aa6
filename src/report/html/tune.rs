//! The page of a search.

use minijinja::{Value, context};

use super::page::{Page, build_summary_table, split_toml_tables};
use crate::experiment::Tuning;
use crate::report::charts::tune::{build_effect_charts, build_round_charts};
use crate::report::format::{
    format_count, format_duration, format_interval, format_percent, format_points,
};
use crate::report::summary::{
    build_finalist_table, build_leaderboard_table, format_interruption, get_metric_name,
    list_tuning_fields,
};

const LEADERBOARD_ROW_COUNT: usize = 20;

/// The page of a search.
pub fn tuning(tuning: &Tuning, command: &str) -> String {
    let Tuning { config, source, best, start, gain, .. } = tuning;
    let metric = get_metric_name(tuning.metric);
    let noise = if tuning.within_noise { "within" } else { "beyond" };
    let tiles = vec![
        ["Winner".into(), format_percent(best.test_score), format!("test {metric}")],
        ["Start".into(), format_percent(start.test_score), format!("test {metric}")],
        ["Gain".into(), format_points(gain.mean), format!("points, {noise} noise")],
        [
            "Time".into(),
            format_duration(tuning.seconds),
            format_count(tuning.leaderboard.len(), "candidate"),
        ],
    ];
    let sections = context! {
        metric,
        hints => Value::from_iter(format_interruption(tuning)),
        verdict => &tuning.verdict,
        interval => format_interval(gain),
        finalists => build_summary_table(build_finalist_table(tuning)),
        rounds => Value::from_iter(build_round_charts(tuning)),
        effects => Value::from_iter(build_effect_charts(tuning)),
        leaders => build_summary_table(build_leaderboard_table(tuning, LEADERBOARD_ROW_COUNT)),
        scored => tuning.leaderboard.len(),
        winner => split_toml_tables(&tuning.format_best_config(None)),
        interrupted => tuning.interrupted,
    };
    let fields = list_tuning_fields(tuning);
    Page { source, config, command, tiles, fields }.render_template("tune.html", sections)
}
