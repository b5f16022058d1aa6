//! Picture files → parts and labels, by their directories or by `label_pattern`.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::candidate::{Candidate, Content};
use super::names::{PathInfo, split_path};
use crate::data::error::DataErrorKind;
use crate::data::formats::pictures::PictureFile;
use crate::data::source::Entry;
use crate::labels::Label;
use crate::text::format_short_list;

/// The parts that `pictures` form in the source called `source_name`.
pub(super) fn group_pictures(
    source_name: &str,
    mut pictures: Vec<Entry>,
    label_pattern: Option<&Regex>,
) -> Vec<Candidate> {
    let mut skipped = Vec::new();
    let prefix = strip_wrappers(&mut pictures, &mut skipped);
    let root = format!("{}/{prefix}", source_name.trim_end_matches('/'));
    if let Err(kind) = move_parts_above_classes(&mut pictures) {
        return vec![Candidate::new(
            source_name,
            None,
            Content::Invalid(kind.with_name(source_name)),
        )];
    }

    let tree = list_subdirectories(&pictures);
    let has_role = |directory: &str| PathInfo::parse(directory).role.is_some();
    // Beside `bus` and `car`, a flat directory called `train` is a class.
    let has_parts = tree.iter().any(|(name, children)| has_role(name) && !children.is_empty())
        || (!tree.is_empty() && tree.keys().all(|name| has_role(name)));
    let mut parts = BTreeMap::<String, Vec<Entry>>::new();
    for mut entry in pictures {
        let length = entry.path.find('/').filter(|_| has_parts).map_or(0, |index| index + 1);
        parts.entry(entry.path.drain(..length).collect()).or_default().push(entry);
    }
    let to_candidate = |(directory, mut pictures): (String, Vec<Entry>)| {
        let mut skipped = skipped.clone();
        strip_wrappers(&mut pictures, &mut skipped);
        let name = format!("{root}{directory}");
        let role = PathInfo::parse(&format!("{prefix}{directory}")).role;
        let mut candidate = label_pictures(name.trim_end_matches('/'), pictures, label_pattern);
        if !skipped.is_empty() {
            let paths = format_short_list(&skipped);
            candidate
                .notes
                .push(format!("skipped pictures outside the class directories: {paths}"));
        }
        Candidate { role, ..candidate }
    };
    parts.into_iter().map(to_candidate).collect()
}

/// One part, labelled by `label_pattern` if there is one, and otherwise by top-level directory.
pub(super) fn label_pictures(
    name: &str,
    pictures: Vec<Entry>,
    label_pattern: Option<&Regex>,
) -> Candidate {
    let find_label = |entry: &Entry| match label_pattern {
        None => get_top_directory(entry).map(Label::from),
        Some(pattern) => {
            let is_path_pattern = pattern.as_str().replace("[^/", "").contains('/');
            let text = if is_path_pattern { &entry.path } else { split_path(&entry.path).1 };
            pattern.captures(text)?.get(1).map(|capture| capture.as_str().into())
        }
    };
    let labels = Vec::from_iter(pictures.iter().map(|entry| find_label(entry).unwrap_or_default()));
    let unlabelled = pictures.iter().zip(&labels).filter(|(_, label)| label.is_missing());
    let unlabelled = Vec::from_iter(unlabelled.map(|(entry, _)| &entry.path));
    let (mut notes, names) = (Vec::new(), format_short_list(&unlabelled));
    let label_error = match label_pattern {
        Some(pattern) => {
            notes
                .push(format!("the labels are the first capture of `{pattern}` in each file name"));
            let pattern = pattern.to_string();
            (!unlabelled.is_empty())
                .then_some(DataErrorKind::LabelPatternMismatch { pattern, names })
        }
        None => {
            notes.push("the labels are the names of the subdirectories".to_owned());
            if pictures.iter().any(|entry| get_depth(entry) > 1) {
                notes.push("each class includes the pictures of its nested directories".to_owned());
            }
            (unlabelled.len() * 2 > pictures.len())
                .then_some(DataErrorKind::LoosePictures { names })
        }
    };
    let has_labels = unlabelled.len() < pictures.len();
    notes.retain(|_| has_labels);
    let label_error = label_error.filter(|_| has_labels).map(|kind| kind.with_name(name));
    let to_file =
        |(entry, label): (Entry, Label)| PictureFile { input: entry.input, label, group: None };
    let files = pictures.into_iter().zip(labels).map(to_file).collect();
    let content = Content::Pictures { files, table: None, label_error };
    Candidate { notes, ..Candidate::new(name, None, content) }
}

pub(super) fn get_top_directory(entry: &Entry) -> Option<&str> {
    Some(entry.path.split_once('/')?.0)
}

fn get_depth(entry: &Entry) -> usize {
    entry.path.matches('/').count()
}

/// Each top-level directory with the names of its subdirectories.
fn list_subdirectories(pictures: &[Entry]) -> BTreeMap<String, BTreeSet<String>> {
    let mut tree = BTreeMap::<String, BTreeSet<String>>::new();
    for directory in BTreeSet::from_iter(pictures.iter().map(|entry| split_path(&entry.path).0)) {
        let mut names = directory.split_terminator('/').map(str::to_owned);
        if let Some(top) = names.next() {
            tree.entry(top).or_default().extend(names.next());
        }
    }
    tree
}

/// Rewrites `class/part/file` as `part/class/file`, if that is the layout.
fn move_parts_above_classes(pictures: &mut [Entry]) -> Result<(), DataErrorKind> {
    let tree = list_subdirectories(pictures);
    let get_role = |name: &String| PathInfo::parse(name).role;
    let roles = BTreeSet::from_iter(tree.values().flatten().map(get_role));
    if roles.len() < 2 || roles.contains(&None) || tree.keys().all(|name| get_role(name).is_some())
    {
        return Ok(());
    }
    // With directories below the parts, the top-level ones may be classes or data sets.
    if pictures.iter().any(|entry| get_depth(entry) > 2) {
        return match tree.keys().any(|name| get_role(name).is_some()) {
            true => Ok(()),
            false => Err(DataErrorKind::AmbiguousSets { names: tree.into_keys().collect() }),
        };
    }
    for entry in pictures {
        if let [class, part, file] = Vec::from_iter(entry.path.split('/'))[..]
            && let Some(role) = PathInfo::parse(part).role
        {
            entry.path = format!("{}/{class}/{file}", format!("{role:?}").to_lowercase());
        }
    }
    Ok(())
}

/// Removes the directories around the data from the paths, and returns them. Pictures beside such a
/// directory, and a nested copy of the whole tree, are moved to `skipped`.
fn strip_wrappers(pictures: &mut Vec<Entry>, skipped: &mut Vec<String>) -> String {
    let mut prefix = String::new();
    loop {
        let tree = list_subdirectories(pictures);
        let is_inside = |entry: &Entry, name: &str| get_top_directory(entry) == Some(name);
        let has_role = |name: &String| PathInfo::parse(name).role.is_some();
        let is_copy = |(name, children): &(&String, &BTreeSet<String>)| {
            children.len() > 1 && tree.keys().filter(|other| other != name).eq(*children)
        };
        if let Some((copy, _)) = tree.iter().find(is_copy) {
            skipped.push(format!("{prefix}{copy}/"));
            pictures.retain(|entry| !is_inside(entry, copy));
            continue;
        }
        let nested = Vec::from_iter(tree.iter().filter(|(_, children)| !children.is_empty()));
        let (name, children) = match (&nested[..], tree.first_key_value()) {
            (&[only], _) => only,
            ([], Some(first)) if tree.len() == 1 => first,
            _ => return prefix,
        };
        let count = pictures.iter().filter(|entry| is_inside(entry, name)).count();
        let names_data =
            PathInfo::parse(name).names_images || name.to_lowercase().contains("dataset");
        let is_wrapper = match count == pictures.len() {
            true => !children.is_empty() || names_data || has_role(name),
            false => {
                count * 4 > pictures.len() * 3
                    && children.len() > 1
                    && !tree.keys().any(has_role)
                    && (tree.len() == 1 || names_data || children.iter().all(has_role))
            }
        };
        if !is_wrapper {
            return prefix;
        }
        let outside = pictures.extract_if(.., |entry| !is_inside(entry, name));
        skipped.extend(outside.map(|entry| format!("{prefix}{}", entry.path)));
        pictures.iter_mut().for_each(|entry| entry.path.replace_range(..=name.len(), ""));
        prefix += &format!("{name}/");
    }
}
