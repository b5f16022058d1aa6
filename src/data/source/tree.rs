//! The files of a directory or a zip archive.

use std::path::Path;

use walkdir::WalkDir;

use super::input::Input;
use super::path::escape_path;
use crate::data::error::{DataError, DataErrorKind};
use crate::data::limits;

/// A file, and its `/`-separated path relative to the listed directory or archive.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) path: String,
    pub(crate) input: Input,
}

/// The files below `root` in natural order. With a `max_depth` (1 is `root`'s own files), this is a
/// search beside a named file, which skips unreadable directories.
pub(crate) fn list_directory(
    root: &Path,
    max_depth: Option<usize>,
) -> Result<Vec<Entry>, DataError> {
    let base = if root.as_os_str().is_empty() { Path::new(".") } else { root };
    let real_base = base.canonicalize().unwrap_or_default();
    let links_to_ancestor = |entry: &walkdir::DirEntry| {
        entry.path_is_symlink()
            && entry.path().canonicalize().is_ok_and(|target| real_base.starts_with(target))
    };
    let walker = WalkDir::new(base).follow_links(true).max_depth(max_depth.unwrap_or(usize::MAX));
    let walker = walker.into_iter().filter_entry(|entry| {
        entry.depth() == 0
            || !(is_ignored_file(&entry.file_name().to_string_lossy()) || links_to_ancestor(entry))
    });
    let mut entries = Vec::new();
    for result in walker {
        let path = match result {
            Ok(entry) if entry.file_type().is_file() => entry.into_path(),
            Ok(_) => continue,
            Err(error) if error.loop_ancestor().is_some() || max_depth.is_some() => continue,
            Err(error) => match error.path().unwrap_or(base).to_owned() {
                // A broken link is listed, and fails if it is read.
                path if path.is_symlink() && !path.exists() => path,
                path => {
                    return Err(DataErrorKind::Io(error.into()).with_name(escape_path(path)));
                }
            },
        };
        let relative = path.strip_prefix(base).unwrap_or(&path);
        let input = Input::from_path(root.join(relative));
        let path = escape_path(relative).replace(std::path::MAIN_SEPARATOR, "/");
        entries.push(Entry { path, input });
        limits::FILES.check(entries.len()).map_err(|kind| kind.with_name(escape_path(base)))?;
    }
    Ok(sort_entries(entries))
}

/// The files of a zip archive in natural order.
pub(crate) fn list_archive(archive: &Input) -> Result<Vec<Entry>, DataError> {
    let members = archive.list_members().map_err(|kind| kind.with_name(&archive.name))?;
    if members.iter().any(|(path, _)| matches!(&**path, "xl/workbook.xml" | "content.xml")) {
        let (format, advice) = ("a spreadsheet workbook", "save the sheet as CSV");
        return Err(DataErrorKind::Unsupported { format, advice }.with_name(&archive.name));
    }
    let entries = members.into_iter().filter_map(|(path, input)| {
        let names = Vec::from_iter(path.split('/').filter(|name| !matches!(*name, "" | ".")));
        let is_ignored = names.iter().any(|name| is_ignored_file(name));
        (!is_ignored).then(|| Entry { path: names.join("/"), input })
    });
    Ok(sort_entries(entries.collect()))
}

/// Sorts `img2` before `img10`, ignoring case, and a directory before any longer name.
fn sort_entries(entries: Vec<Entry>) -> Vec<Entry> {
    let add_key = |entry: Entry| (entry.path.to_ascii_lowercase().replace('/', "\0"), entry);
    let mut keyed = Vec::from_iter(entries.into_iter().map(add_key));
    rayon::slice::ParallelSliceMut::par_sort_by(&mut keyed[..], |a, b| {
        alphanumeric_sort::compare_str(&a.0, &b.0).then_with(|| a.1.path.cmp(&b.1.path))
    });
    keyed.into_iter().map(|(_, entry)| entry).collect()
}

/// Whether a file or directory of this name is metadata of an operating system or a tool.
fn is_ignored_file(name: &str) -> bool {
    const IGNORED_NAMES: &str = "thumbs.db|ehthumbs.db|desktop.ini|__macosx|__pycache__|@eadir|\
        icon\r|$recycle.bin|system volume information|lost+found|_success|_metadata|_common_metadata";
    name.starts_with('.')
        || name.starts_with("~$")
        || name.ends_with("Zone.Identifier")
        // Hugging Face's `datasets` caches transformed copies beside a saved part.
        || (name.starts_with("cache-") && name.ends_with(".arrow"))
        || IGNORED_NAMES.split('|').any(|ignored| ignored.eq_ignore_ascii_case(name))
}
