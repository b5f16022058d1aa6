//! The apostrophe that keeps a spreadsheet from evaluating a cell as a formula.

use std::borrow::Cow;

/// `text` with an apostrophe in front if it looks like a formula. Numbers stay numbers.
pub(crate) fn escape_formula(text: &str) -> Cow<'_, str> {
    if needs_escape(text) { format!("'{text}").into() } else { text.into() }
}

/// The inverse of [`escape_formula`].
pub(super) fn unescape_formula(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_escape(rest)).unwrap_or(text)
}

/// Text that already looks escaped is escaped again, so that every text reads back as it was.
fn needs_escape(text: &str) -> bool {
    text.trim_start_matches([' ', '\'']).starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite)
}
