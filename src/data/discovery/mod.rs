//! The name of a source → its parts → their files. All commands resolve a source here.

mod candidate;
mod data_files;
mod directories;
mod file_list;
mod names;
mod shards;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal};

use rayon::prelude::*;
use regex::Regex;

pub(crate) use self::candidate::{Candidate, Content, Shard};
use self::data_files::{DataFile, find_data_files, find_sibling_labels, group_data_files};
use self::directories::{get_top_directory, group_pictures, label_pictures};
use self::file_list::{add_unlisted_pictures, extract_file_lists, open_file_list};
use self::names::{PathInfo, Role, has_data_extension, has_extension, has_picture_extension};
use super::error::{DataError, DataErrorKind};
use super::formats::builtin::find_builtin_parts;
use super::schema::TableOptions;
use super::source::{
    Entry, FileFormat, Input, escape_path, list_archive, list_directory, unescape_path,
};
use crate::text::format_short_list;

/// The maximum nesting of zip archives within a source.
const MAX_ARCHIVE_DEPTH: usize = 2;

/// The parts of a source.
pub(crate) struct Parts {
    /// The training part, or the only part.
    pub(crate) main: Candidate,
    /// The test part and the validation part, in that order, where they exist.
    pub(crate) held_out: Vec<Candidate>,
}

impl Parts {
    fn from_main(main: Candidate) -> Self {
        Self { main, held_out: Vec::new() }
    }

    /// Whether the only part is named as a test or validation part.
    pub(crate) fn is_main_held_out(&self) -> bool {
        matches!(self.main.role, Some(Role::Test | Role::Validation))
    }
}

/// Compiles the value of the config key `key`, a regular expression with a capture group.
pub(crate) fn compile_pattern(
    key: &'static str,
    pattern: Option<&str>,
) -> Result<Option<Regex>, DataError> {
    let Some(pattern) = pattern else { return Ok(None) };
    let cause = match Regex::new(pattern) {
        Ok(regex) if regex.captures_len() > 1 => return Ok(Some(regex)),
        Ok(_) => "it has no capture group in parentheses".to_owned(),
        Err(error) => error.to_string().rsplit("error: ").next().unwrap_or_default().to_owned(),
    };
    Err(DataErrorKind::InvalidPattern { key, cause }.with_name(pattern))
}

/// Finds the parts of `source`, without reading their images.
pub(crate) fn resolve_source(
    source: &str,
    label_pattern: Option<&str>,
    options: TableOptions,
) -> Result<Parts, DataError> {
    let label_pattern = compile_pattern("data.label_pattern", label_pattern)?;
    if let Some(name) = source.strip_prefix("builtin:") {
        let parts = find_builtin_parts(name);
        let (train, test) = parts.ok_or_else(|| DataErrorKind::UnknownBuiltin.with_name(source))?;
        let to_candidate = |part| Candidate::new(source, None, Content::Builtin(part));
        let held_out = test.into_iter().map(to_candidate).collect();
        return Ok(Parts { main: to_candidate(train), held_out });
    }
    let path = unescape_path(source);
    if source != "-" && path.is_dir() {
        return resolve_tree(source, list_directory(&path, None)?, label_pattern.as_ref(), options);
    }
    let input = open_input(source);
    let name = if source == "-" { "standard input" } else { source };
    let file_name = escape_path(path.file_name().unwrap_or_default());
    // A picture's errors are deferred, so that `predict` lists them among its other pictures.
    let is_named_picture = has_picture_extension(source);
    let mut input = match input {
        Err(_) if is_named_picture => Input::from_path(path),
        input => input.map_err(|kind| kind.with_name(name))?,
    };
    let format = match input.detect_format() {
        Err(_) | Ok(FileFormat::Text) if is_named_picture => FileFormat::Picture,
        format => format?,
    };
    let entry = Entry { path: file_name.clone(), input: input.clone() };
    if format == FileFormat::Text
        && let Some(list) = open_file_list(&entry, options).map_err(|kind| kind.with_name(name))?
    {
        return Ok(Parts::from_main(list));
    }
    let mut parts = match format {
        FileFormat::Zip => {
            resolve_tree(name, list_archive(&input)?, label_pattern.as_ref(), options)?
        }
        FileFormat::Picture => {
            let role = PathInfo::parse(&file_name).role;
            Parts::from_main(Candidate {
                role,
                ..label_pictures(name, vec![entry], label_pattern.as_ref())
            })
        }
        _ => Parts::from_main(DataFile::open(&file_name, input.clone(), format)?.to_candidate(&[])),
    };
    if let Content::Array { images, labels: labels @ None } = &mut parts.main.content
        && images.header.row_length() > 1
        && let Some(path) = input.path()
    {
        *labels = find_sibling_labels(path)?.map(Box::new);
    }
    Ok(parts)
}

/// Opens a file, a pipe or standard input.
fn open_input(source: &str) -> Result<Input, DataErrorKind> {
    let path = unescape_path(source);
    match source {
        "-" if io::stdin().is_terminal() => Err(DataErrorKind::Unsupported {
            format: "a terminal",
            advice: "pipe the data in, or name a file",
        }),
        "-" => Input::from_stream("standard input", io::stdin().lock()),
        _ if fs::metadata(&path)?.is_file() => Ok(Input::from_path(path)),
        _ => Input::from_stream(source, File::open(path)?),
    }
}

/// Finds the parts among the files of a directory or an archive.
fn resolve_tree(
    source: &str,
    entries: Vec<Entry>,
    label_pattern: Option<&Regex>,
    options: TableOptions,
) -> Result<Parts, DataError> {
    let mut entries = expand_archives(entries, "npz")?;
    let mut archive_depth = 0;
    let (pictures, mut others) = loop {
        let (pictures, others): (Vec<_>, Vec<_>) = entries.into_par_iter().partition(is_picture);
        // An archive is often beside its own contents, so it is opened only if there is no other data.
        if pictures.len() > 1
            || archive_depth == MAX_ARCHIVE_DEPTH
            || !others.iter().any(|entry| has_extension(&entry.path, "zip"))
            || !find_data_files(&others)?.is_empty()
        {
            break (pictures, others);
        }
        entries = expand_archives(expand_archives([pictures, others].concat(), "zip")?, "npz")?;
        archive_depth += 1;
    };
    let by_directory = group_pictures(source, pictures.clone(), label_pattern);
    let has_classes = by_directory.iter().any(|candidate| candidate.count_classes() > Some(1));
    let mut candidates = match (&pictures[..], label_pattern) {
        ([_, ..], None) => extract_file_lists(&mut others, &pictures, has_classes, options),
        _ => Vec::new(),
    };
    let mut files = find_data_files(&others)?;
    // A lone file is read whatever its name, so that its own error is reported.
    if let ([], [only], []) = (&pictures[..], &others[..], &files[..]) {
        let mut input = only.input.clone();
        let format = input.detect_format()?;
        if format == FileFormat::Text
            && only.input.path().is_some()
            && let Ok(Some(list)) =
                open_file_list(&Entry { input: input.clone(), ..only.clone() }, options)
        {
            return Ok(Parts::from_main(list));
        } else if format != FileFormat::Zip {
            files.push(DataFile::open(&only.path, input, format)?);
        }
    }

    let directory_count = BTreeSet::from_iter(pictures.iter().filter_map(get_top_directory)).len();
    // A few pictures beside a table of pixels are previews.
    if !candidates.is_empty() || files.is_empty() || (directory_count > 1 && pictures.len() > 10) {
        add_unlisted_pictures(&mut candidates, by_directory);
        if !others.is_empty() {
            let paths = format_short_list(&Vec::from_iter(others.iter().map(|entry| &entry.path)));
            let note = format!("skipped files that are not pictures: {paths}");
            candidates.iter_mut().for_each(|candidate| candidate.notes.push(note.clone()));
        }
    }
    candidates.extend(group_data_files(&files));
    select_parts(source, candidates)
}

/// Replaces each archive that has `extension` by its members, as if it were a directory.
fn expand_archives(entries: Vec<Entry>, extension: &str) -> Result<Vec<Entry>, DataError> {
    let mut expanded = Vec::with_capacity(entries.len());
    for mut entry in entries {
        if !has_extension(&entry.path, extension)
            || !entry.input.detect_format().is_ok_and(|format| format == FileFormat::Zip)
        {
            expanded.push(entry);
            continue;
        }
        let directory = &entry.path[..entry.path.len() - extension.len() - 1];
        let nest = |member: Entry| Entry { path: format!("{directory}/{}", member.path), ..member };
        expanded.extend(list_archive(&entry.input)?.into_iter().map(nest));
    }
    Ok(expanded)
}

/// Decides by extension, or by content if the extension is unknown.
fn is_picture(entry: &Entry) -> bool {
    let has_picture_content =
        || entry.input.clone().detect_format().is_ok_and(|format| format == FileFormat::Picture);
    has_picture_extension(&entry.path)
        || (!has_data_extension(&entry.path) && has_picture_content())
}

/// Assigns the candidates to parts by their roles.
fn select_parts(source: &str, mut candidates: Vec<Candidate>) -> Result<Parts, DataError> {
    let mut take_role = |role| {
        let mut matches = Vec::from_iter(candidates.extract_if(.., |other| other.role == role));
        if matches.len() > 1 {
            let names = matches.drain(..).map(|candidate| candidate.name).collect();
            let error = DataErrorKind::AmbiguousSets { names }.with_name(source);
            return Some(Candidate::new(source, role, Content::Invalid(error)));
        }
        matches.pop()
    };
    let main = take_role(Some(Role::Train)).or_else(|| take_role(None));
    let held_out = [Role::Test, Role::Validation].map(|role| take_role(Some(role)));
    let mut parts = main.into_iter().chain(held_out.into_iter().flatten());
    let mut main = parts.next().ok_or_else(|| DataErrorKind::NoData.with_name(source))?;
    let mut held_out = Vec::from_iter(parts);
    if main.role == Some(Role::Test) {
        candidates.append(&mut held_out);
    }
    if !candidates.is_empty() {
        let names = Vec::from_iter(candidates.iter().map(|candidate| &candidate.name));
        main.notes.push(format!("did not read {}", format_short_list(&names)));
    }
    Ok(Parts { main, held_out })
}
