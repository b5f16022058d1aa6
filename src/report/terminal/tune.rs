use super::TextReport;
use crate::experiment::Tuning;
use crate::report::format::{format_duration, format_interval, format_points};
use crate::report::summary::{
    build_finalist_table, build_leaderboard_table, format_interruption, get_metric_name,
    list_tuning_fields,
};

const LEADERBOARD_ROW_COUNT: usize = 10;

/// The report of a search.
pub fn tuning(tuning: &Tuning) -> String {
    let mut report = TextReport::default();
    for (index, (heading, text)) in list_tuning_fields(tuning).into_iter().enumerate() {
        report.add_field(heading, text);
        if index == 0 {
            tuning.source.notes.iter().for_each(|note| report.add_field("", note));
        }
    }
    format_interruption(tuning).iter().for_each(|text| report.add_field("", text));
    for table in
        [build_leaderboard_table(tuning, LEADERBOARD_ROW_COUNT), build_finalist_table(tuning)]
    {
        report.add_table(table.header, |column| table.text_columns.contains(&column), table.rows);
    }
    let (points, interval) = (format_points(tuning.gain.mean), format_interval(&tuning.gain));
    let metric = get_metric_name(tuning.metric);
    report.add_field(
        "Gain",
        format!("{points} points of test {metric}; paired 95% interval {interval}"),
    );
    report.add_field("Time", format_duration(tuning.seconds));
    report.add_blank_line();
    report.add_line(&tuning.verdict);
    report.finish()
}
