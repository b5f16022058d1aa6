//! Every stage's options in one place, and the files and flags that set them.

mod assigned;
mod error;
mod layers;
mod options;
mod usage;

pub use assigned::AssignedKeys;
pub use error::{ConfigError, ConfigFault, Origin};
pub use layers::Layers;
pub use options::{Config, TrainTable};
