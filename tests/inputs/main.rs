//! Data as users have it, read through the library and the binary.

mod arrays;
mod columnar;
mod commands;
mod damage;
mod directories;
mod feature_files;
mod file_lists;
#[path = "../support/mod.rs"]
mod harness;
mod pictures;
mod scanner;
mod selection;
mod shards;
mod support;
mod tables;
