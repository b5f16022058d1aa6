//! Files, standard input, archives and compression → bytes and a format.

mod format;
mod input;
mod path;
mod reader;
mod tree;

pub(crate) use format::FileFormat;
pub(crate) use input::Input;
pub use path::escape_path;
pub(crate) use path::unescape_path;
pub(crate) use reader::{SharedReader, read_file_range};
pub(crate) use tree::{Entry, list_archive, list_directory};
