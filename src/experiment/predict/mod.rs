//! Labels tables, pictures and directories with a model.

#[cfg(feature = "io")]
mod inputs;
mod pictures;
#[cfg(feature = "io")]
mod results;

#[cfg(feature = "io")]
pub use inputs::{PredictOptions, predict};
#[cfg(feature = "io")]
pub use results::{Answer, Predictions};

#[cfg(feature = "io")]
pub use crate::data::Origin;
