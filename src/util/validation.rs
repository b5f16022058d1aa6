//! The check that every stage makes of its numeric settings.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// A setting whose value breaks its rule.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{key} is {value}; it must be {rule}")]
pub struct IllegalSetting {
    /// The config key, such as `hog.bins`.
    pub key: &'static str,
    /// The value that was given.
    pub value: String,
    /// What is allowed.
    pub rule: String,
}

pub(crate) fn check_rule(
    is_valid: bool,
    key: &'static str,
    value: impl Display,
    rule: impl Display,
) -> Result<(), IllegalSetting> {
    if is_valid {
        Ok(())
    } else {
        Err(IllegalSetting { key, value: value.to_string(), rule: rule.to_string() })
    }
}

pub(crate) fn check_range<T: PartialOrd + Display>(
    key: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), IllegalSetting> {
    check_rule(
        range.contains(&value),
        key,
        value,
        format_args!("from {} to {}", range.start(), range.end()),
    )
}

pub(crate) fn check_positive(key: &'static str, value: f64) -> Result<(), IllegalSetting> {
    check_rule(value > 0.0 && value.is_finite(), key, value, "a finite number above 0")
}

/// The one of `known` that is spelt most like `name`.
pub(crate) fn find_nearest_name<'a>(
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> &'a str {
    let name = name.to_lowercase();
    let compute_similarity =
        |known: &str| strsim::normalized_damerau_levenshtein(&name, &known.to_lowercase());
    known
        .into_iter()
        .min_by(|a, b| compute_similarity(b).total_cmp(&compute_similarity(a)))
        .unwrap_or_default()
}
