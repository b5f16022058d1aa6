//! The textbook demo, its animation, the report pages and the figures.

mod animation;
mod figures;
mod fixtures;
#[path = "../support/mod.rs"]
mod harness;
mod pages;
mod point_files;
mod properties;
mod textbook;
