//! A search's leaderboard as CSV.

use std::collections::HashMap;

use super::summary::DESCRIPTOR_KEYS;
use crate::experiment::{Entry, Tuning};

/// A line for each candidate, the best first. `train_rows` identifies its last round. Each other
/// key that the search varied adds a column, which is empty where the key has no effect.
pub fn to_csv(tuning: &Tuning) -> String {
    let mut other_keys = tuning.list_varied_keys();
    other_keys.retain(|key| !DESCRIPTOR_KEYS.contains(&key.as_str()));
    let mut csv = format!(
        "rank,validation_accuracy,train_rows,feature_count,{},balanced_accuracy,macro_f1{}\n",
        DESCRIPTOR_KEYS.join(","),
        String::from_iter(other_keys.iter().map(|key| format!(",{key}")))
    );
    for (rank, entry) in (1..).zip(&tuning.leaderboard) {
        let Entry {
            feature_count,
            train_rows,
            validation_accuracy,
            balanced_accuracy,
            macro_f1,
            ..
        } = entry;
        let settings = HashMap::<_, _>::from_iter(entry.candidate.list_settings());
        let format_cell = |key: &str| format!(",{}", settings.get(key).map_or("", String::as_str));
        csv += &format!(
            "{rank},{validation_accuracy},{train_rows},{feature_count}{},{balanced_accuracy},{macro_f1}{}\n",
            DESCRIPTOR_KEYS.map(format_cell).concat(),
            String::from_iter(other_keys.iter().map(|key| format_cell(key)))
        );
    }
    csv
}
