//! Predictions as the CSV file that Kaggle takes.

use crate::data::write::write_csv_record;
use crate::experiment::{Answer, Predictions};
use crate::labels::Label;
use crate::{OutputError, OutputFile};

/// A column's name, and the function that formats its cell.
type Column = (&'static str, fn(&Answer) -> String);

const LABEL_COLUMN: Column = ("Label", |answer| format_label(answer.accepted_label()));
const SOURCE_COLUMN: Column = ("Source", |answer| answer.source.to_string());
const DETAIL_COLUMNS: [Column; 3] = [
    ("Probability", |answer| {
        answer.prediction.probability.map(|value| format!("{value:.6}")).unwrap_or_default()
    }),
    ("RunnerUp", |answer| answer.prediction.runner_up.to_string()),
    ("TrueLabel", |answer| format_label(answer.true_label.as_ref())),
];

/// Writes `ImageId,Label`, counting from 1, with a third column `Source` if any input is a picture.
/// A rejected prediction has an empty label.
pub fn write(result: &Predictions, out: &OutputFile) -> Result<(), OutputError> {
    write_columns(result, out, &[])
}

/// [`write()`] with the further columns `Probability`, `RunnerUp` and `TrueLabel`.
pub fn write_with_details(result: &Predictions, out: &OutputFile) -> Result<(), OutputError> {
    write_columns(result, out, &DETAIL_COLUMNS)
}

fn write_columns(
    result: &Predictions,
    out: &OutputFile,
    extra_columns: &[Column],
) -> Result<(), OutputError> {
    let has_pictures = result.predictions.iter().any(|answer| answer.source.row.is_none());
    let mut columns = vec![LABEL_COLUMN];
    columns.extend(has_pictures.then_some(SOURCE_COLUMN));
    columns.extend(extra_columns);
    out.write(|file| {
        write_csv_record(
            file,
            ["ImageId"].into_iter().chain(columns.iter().map(|(name, _)| *name)),
        )?;
        for (id, answer) in (1_usize..).zip(&result.predictions) {
            let cells = columns.iter().map(|(_, format_cell)| format_cell(answer));
            write_csv_record(file, [id.to_string()].into_iter().chain(cells))?;
        }
        Ok(())
    })
}

fn format_label(label: Option<&Label>) -> String {
    label.map(Label::to_string).unwrap_or_default()
}
