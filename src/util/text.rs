//! Users' text on its way in and on its way out.

use std::borrow::Cow;

/// Bytes as text: UTF-8, or whatever a byte order mark says.
pub(crate) fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `text` with the characters that a terminal would act on written as escapes.
pub fn for_terminal(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || reorders(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A count with commas between the thousands.
pub fn thousands(count: usize) -> String {
    let digits = count.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

/// A byte count in binary units, such as `1.50 GiB`.
pub(crate) fn format_bytes(bytes: u64) -> String {
    let exponent = bytes.max(1).ilog(1024);
    let unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][exponent as usize];
    format!("{:.2} {unit}", bytes as f64 / 1024f64.powi(exponent as i32))
}

/// `a, b and c`.
pub(crate) fn format_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The line, from 1, that holds the byte at `offset`.
pub(crate) fn find_line_number(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub(crate) fn truncate_text(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// A listing of the first few items and the count of the rest.
pub(crate) fn format_short_list(items: &[impl ToString]) -> String {
    let shown = if items.len() > 12 { 8 } else { items.len() };
    let rest = (items.len() > shown).then(|| format!("{} more", thousands(items.len() - shown)));
    format_list(items[..shown].iter().map(|item| truncate_text(&item.to_string(), 80)).chain(rest))
}

/// The name that a config gives a unit variant, such as `mini-batch`.
pub(crate) fn get_variant_name(variant: &impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
