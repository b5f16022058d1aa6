//! Results as plain text. Users' text in them is escaped, so that a terminal cannot act on it.

mod audit;
mod compare;
mod demo;
mod images;
mod predict;
mod run;
mod tune;

use comfy_table::{CellAlignment, Table, presets};

use crate::text::for_terminal;
pub use audit::audit;
pub use compare::comparison;
pub use demo::demo;
pub use predict::*;
pub use run::{run, training};
pub use tune::tuning;

/// A report under construction: groups of lines, with a blank line between the groups.
#[derive(Default)]
pub(super) struct TextReport(String);

impl TextReport {
    /// A line with a heading at its left.
    pub(super) fn add_field(&mut self, heading: &str, text: impl AsRef<str>) {
        self.add_line(format!("{heading:<11}{}", text.as_ref()));
    }

    pub(super) fn add_line(&mut self, text: impl AsRef<str>) {
        self.0 += &for_terminal(text.as_ref());
        self.0.push('\n');
    }

    pub(super) fn add_blank_line(&mut self) {
        if !self.0.is_empty() && !self.0.ends_with("\n\n") {
            self.0.push('\n');
        }
    }

    /// Columns, as a group of their own. Those that `is_text` picks align left, and the rest right.
    pub(super) fn add_table(
        &mut self,
        header: impl IntoIterator<Item = impl AsRef<str>>,
        is_text: impl Fn(usize) -> bool,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        let mut table = Table::new();
        table
            .load_style(presets::NOTHING)
            .set_header(header.into_iter().map(|name| for_terminal(name.as_ref())));
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| for_terminal(&cell))));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, 2)).set_cell_alignment(if is_text(index) {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        self.add_blank_line();
        self.0 += &table.trim_fmt();
        self.0 += "\n\n";
    }

    pub(super) fn finish(mut self) -> String {
        self.0.truncate(self.0.len() - usize::from(self.0.ends_with("\n\n")));
        self.0
    }
}
