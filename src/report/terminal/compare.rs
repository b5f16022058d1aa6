use super::TextReport;
use crate::experiment::Comparison;
use crate::report::format::format_duration;
use crate::report::summary::{build_difference_table, build_result_table, list_comparison_fields};

/// The report of a comparison.
pub fn comparison(comparison: &Comparison) -> String {
    let mut report = TextReport::default();
    for (index, (heading, text)) in list_comparison_fields(comparison).into_iter().enumerate() {
        report.add_field(heading, text);
        if index == 0 {
            comparison.source.notes.iter().for_each(|note| report.add_field("", note));
        }
    }
    report.add_field("Time", format_duration(comparison.seconds));
    for table in [build_result_table(comparison), build_difference_table(comparison)] {
        report.add_table(table.header, |column| table.text_columns.contains(&column), table.rows);
    }
    comparison.hints.iter().for_each(|hint| report.add_line(hint));
    report.add_blank_line();
    report.add_line(&comparison.conclusion);
    report.finish()
}
