//! HOG, the split, the learners, configs, models and the commands, through the library and the binary.
//!
//! The files in `fixtures/` that hold expected values are made by `scripts/make_fixtures.py`.

mod audit;
mod calibration;
mod compare;
mod config;
mod docs;
mod examples;
#[path = "../support/mod.rs"]
mod harness;
mod hog;
mod invariance;
mod learners;
mod model;
mod output;
mod predict;
mod preprocess;
mod run;
mod split;
mod support;
mod train;
mod transform;
mod tune;
