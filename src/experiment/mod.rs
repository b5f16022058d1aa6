//! Entry points: run, train, compare, tune, audit, predict, demo.
//! Each takes settings and data, and returns a plain result.

mod audit;
mod calibration;
#[cfg(feature = "io")]
mod compare;
#[cfg(feature = "io")]
mod demo;
mod details;
mod duplicates;
mod partition;
mod predict;
#[cfg(feature = "io")]
mod reference;
mod run;
mod task;
mod train;
mod trial;
mod tune;
mod variant;

pub use audit::{Audit, AuditOptions, Suspect, audit};
#[cfg(feature = "io")]
pub use compare::*;
#[cfg(feature = "io")]
pub use demo::*;
pub use details::*;
pub use predict::*;
pub use run::{Run, RunOptions, TestPrediction, run};
pub use task::{Exhibit, SourceSummary, Task};
pub use train::{Seconds, TestScores, Trained, train};
pub use tune::*;
