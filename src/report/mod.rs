//! A result → text, a table, a page or figures. Every result also serialises as the JSON of `--json`.

mod charts;
pub mod dataset;
mod drawing;
pub mod feature_file;
pub mod figures;
mod format;
pub mod gif;
pub mod html;
pub mod leaderboard;
pub mod listing;
pub mod submission;
mod summary;
pub mod terminal;
