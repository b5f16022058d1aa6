//! Numbers as locales format them.

/// The ASCII equivalent of a decimal comma, a minus sign or a full-width digit.
pub(crate) fn normalize_number_char(c: char) -> char {
    match c {
        ',' | '．' => '.',
        '−' | '－' => '-',
        '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
        _ => c,
    }
}

/// The finite number in `cell`.
pub(crate) fn parse_number(cell: &str) -> Option<f64> {
    let parse_localized = || {
        let is_localized =
            cell.chars().any(|c| normalize_number_char(c) != c) && cell.trim_matches(',') == cell;
        is_localized
            .then(|| cell.chars().map(normalize_number_char).collect::<String>())?
            .parse()
            .ok()
    };
    cell.parse().ok().or_else(parse_localized).filter(|value: &f64| value.is_finite())
}

/// The number in `cell`, 0 or 1 for a boolean, and otherwise NaN.
pub(crate) fn parse_column_value(cell: &str) -> f64 {
    parse_number(cell).unwrap_or(match cell {
        "false" | "False" | "FALSE" => 0.0,
        "true" | "True" | "TRUE" => 1.0,
        _ => f64::NAN,
    })
}
