//! Results as self-contained pages, which need no network and run no script. Users' text in them
//! stays text. Each page ends with `command`, the one that repeats it.

mod audit;
mod compare;
mod page;
mod run;
mod tune;

pub use audit::audit;
pub use compare::comparison;
pub use run::run;
pub use tune::tuning;
