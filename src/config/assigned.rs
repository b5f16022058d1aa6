//! The keys that the user set, as opposed to those that follow the data.

use std::collections::BTreeMap;

use crate::features::{AugmentOptions, HogOptions};

/// Which keys of a [`Config`](super::Config) came from the user's files and flags. It is no setting:
/// it is not serialised, and all values compare equal.
#[derive(Clone, Debug, Default)]
pub struct AssignedKeys {
    /// For each key, whether a flag set it.
    pub(super) keys: BTreeMap<String, bool>,
    /// `[hog]` as the defaults, a preset or fitting left it. A field that differs was set in code.
    pub(super) base_hog: HogOptions,
    /// The same for the distorted copies.
    pub(super) base_augment: AugmentOptions,
}

impl PartialEq for AssignedKeys {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
