//! CSV files with a line for each image: a run's test predictions, and an audit's findings.

use std::io::{self, Write};

use crate::data::write::write_csv_record;
use crate::experiment::{Audit, Run};

/// The header of [`format_predictions`].
pub const PREDICTIONS_HEADER: &str = "source,label,predicted,margin";
/// The header of [`format_audit`].
pub const AUDIT_HEADER: &str = "row,source,label,predicted,probability,duplicate_of";

/// A line for each of [`Run::predictions`].
pub fn format_predictions(run: &Run) -> io::Result<Vec<u8>> {
    let mut csv = Vec::new();
    writeln!(csv, "{PREDICTIONS_HEADER}")?;
    for row in &run.predictions {
        let margin = row.margin.to_string();
        write_csv_record(
            &mut csv,
            [&row.source, row.label.as_str(), row.predicted.as_str(), &margin],
        )?;
    }
    Ok(csv)
}

/// A line for each suspect, the likeliest first, and then one for each image that repeats an earlier
/// one, with that image's row.
pub fn format_audit(audit: &Audit) -> io::Result<Vec<u8>> {
    let mut csv = Vec::new();
    writeln!(csv, "{AUDIT_HEADER}")?;
    for suspect in &audit.suspects {
        let (row, probability) = (suspect.row.to_string(), suspect.probability.to_string());
        let labels = [&suspect.label, &suspect.predicted].map(|label| label.as_str());
        write_csv_record(
            &mut csv,
            [&row, &suspect.source, labels[0], labels[1], &probability, ""],
        )?;
    }
    for (rows, sources) in audit.duplicates.iter().zip(&audit.duplicate_sources) {
        for (row, (source, label)) in rows.iter().zip(sources).skip(1) {
            let [row, first] = [row, &rows[0]].map(usize::to_string);
            write_csv_record(&mut csv, [&row, source, label.as_str(), "", "", &first])?;
        }
    }
    Ok(csv)
}
