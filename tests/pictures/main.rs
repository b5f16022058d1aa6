//! Pictures are converted to match a model's training images.

mod appearance;
mod decoding;
mod drawing;
mod files;
#[path = "../support/mod.rs"]
mod harness;
mod mnist_style;
mod normalization;
mod plain_style;
mod resizing;
