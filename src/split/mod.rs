//! Training and test rows: as scikit-learn's `train_test_split` picks them, in folds, and by group.

mod grouped;
mod holdout;

pub use grouped::GroupOptions;
pub(crate) use grouped::{make_folds, split_groups};
pub use holdout::{Split, SplitError, SplitOptions};
