//! Files → the tables and arrays among them, each with its labels and its other shards.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::candidate::{Candidate, Content, Shard};
use super::names::{PathInfo, get_extension, has_data_extension, has_extension, split_path};
use super::shards::{ShardName, check_complete, parse_partitions};
use crate::data::error::{DataError, DataErrorKind};
use crate::data::formats::array::Array;
use crate::data::source::{Entry, FileFormat, Input, escape_path, list_directory};
use crate::text::decode_text;

/// A file that holds a table or an array.
pub(super) struct DataFile {
    path: String,
    info: PathInfo,
    format: FileFormat,
    input: Input,
    array: Option<Array>,
}

/// The tables and arrays among `entries`.
pub(super) fn find_data_files(entries: &[Entry]) -> Result<Vec<DataFile>, DataError> {
    let mut files = Vec::new();
    for Entry { path, input } in entries {
        if !has_data_extension(path) && get_extension(path).is_some() {
            continue;
        }
        let mut input = input.clone();
        // A failed download is an error if its name declares it a part of the data.
        let is_part = || {
            has_data_extension(path)
                && !has_extension(path, "txt")
                && (PathInfo::parse(path).role.is_some() || has_extension(path, "parquet arrow"))
        };
        match input.detect_format() {
            Err(error) if is_part() => return Err(error),
            Err(_) | Ok(FileFormat::Zip | FileFormat::Picture) => {}
            Ok(FileFormat::Text) if !is_wide_table(&input) => {}
            Ok(format) => files.push(DataFile::open(path, input, format)?),
        }
    }
    Ok(files)
}

/// Whether a text has a line of many numbers, unlike a README or a sample submission.
pub(super) fn is_wide_table(input: &Input) -> bool {
    let is_wide = |line: &str| {
        let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let (numbers, others): (Vec<_>, Vec<_>) =
            words.partition(|word| word.contains(|c: char| c.is_ascii_digit()));
        numbers.len() >= 16.max(2 * others.len())
    };
    // An unreadable file is kept, so that its error is reported.
    let Ok(prefix) = input.read_prefix(1 << 16) else { return true };
    decode_text(&prefix).split(['\n', '\r']).any(is_wide)
}

/// The label array beside the image array at `path`: the one whose name differs only in that.
pub(super) fn find_sibling_labels(path: &Path) -> Result<Option<Array>, DataError> {
    let file_name = escape_path(path.file_name().unwrap_or_default());
    let info = PathInfo::parse(&file_name);
    let directory = path.parent().unwrap_or(path);
    let parent_info = PathInfo::parse(&escape_path(directory.file_name().unwrap_or_default()));
    // 7-Zip extracts each file into a directory of the same name.
    let is_wrapped =
        parent_info.is_same_part(&info) && parent_info.names_images && info.role.is_some();
    let mut entries = match directory.parent().filter(|_| is_wrapped) {
        Some(outer) => list_directory(outer, Some(2))?,
        None => list_directory(directory, Some(1))?,
    };
    entries.retain(|entry| {
        let other = PathInfo::parse(&entry.path);
        other.names_labels && other.is_same_part(&info) && entry.path != file_name
    });
    let files = find_data_files(&entries)?;
    Ok(remove_copies(files.iter().collect()).0.iter().find_map(|file| file.array.clone()))
}

impl DataFile {
    pub(super) fn open(path: &str, input: Input, format: FileFormat) -> Result<Self, DataError> {
        let is_array = matches!(format, FileFormat::Idx | FileFormat::Npy);
        let array = is_array.then(|| Array::open(input.clone(), format)).transpose();
        let array = array.map_err(|kind| kind.with_name(&input.name))?;
        Ok(Self { path: path.to_owned(), info: PathInfo::parse(path), format, input, array })
    }

    fn is_labels(&self) -> bool {
        self.array.as_ref().is_some_and(|array| {
            array.header.row_length() == 1
                || (self.info.names_labels && array.header.shape.len() == 2)
        })
    }

    fn row_count(&self) -> Option<usize> {
        self.array.as_ref().map(|array| array.header.row_count())
    }

    fn to_shard(&self) -> Shard {
        let partitions = parse_partitions(&self.path);
        Shard { input: self.input.clone(), format: self.format, partitions }
    }

    /// This file's images, with the one of `label_files` that belongs to them.
    pub(super) fn to_candidate(&self, label_files: &[&Self]) -> Candidate {
        let content = match &self.array {
            None => Content::Tables(vec![self.to_shard()]),
            Some(images) => {
                let mut labels = label_files.to_vec();
                labels.retain(|other| {
                    (other.info.names_labels && other.info.is_same_part(&self.info))
                        || (other.info.role, other.row_count())
                            == (self.info.role, self.row_count())
                });
                retain_preferred(&mut labels, |other| other.info.names_labels);
                retain_preferred(&mut labels, |other| other.info.is_same_part(&self.info));
                match &remove_copies(labels).0[..] {
                    labels @ ([] | [_]) => Content::Array {
                        images: Box::new(images.clone()),
                        labels: labels.first().and_then(|file| file.array.clone()).map(Box::new),
                    },
                    several => {
                        let names = several.iter().map(|file| file.input.name.clone()).collect();
                        let kind = DataErrorKind::AmbiguousLabels { names };
                        Content::Invalid(kind.with_name(&self.input.name))
                    }
                }
            }
        };
        Candidate::new(&self.input.name, self.info.role, content)
    }
}

/// Keeps only the preferred items, if there are any.
pub(super) fn retain_preferred<T>(items: &mut Vec<T>, is_preferred: impl Fn(&T) -> bool) {
    if items.iter().any(&is_preferred) {
        items.retain(is_preferred);
    }
}

/// Splits `files` into the originals and their copies: files that differ only in compression or a
/// wrapper directory, and arrays of one part with equal dimensions, such as `data` and `images`.
fn remove_copies(mut files: Vec<&DataFile>) -> (Vec<&DataFile>, Vec<&DataFile>) {
    let order = HashMap::<_, _>::from_iter(files.iter().map(|file| &file.path).zip(0..));
    files.sort_by_key(|file| file.input.plain_path().is_none());
    let mut seen = HashMap::<_, Vec<&PathInfo>>::new();
    let (mut originals, copies): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| {
        let identity = match &file.array {
            Some(array) => format!("{}/{}", array.header.row_count(), array.header.row_length()),
            None => split_path(&file.path).1.trim_suffix(".gz").trim_suffix(".zst").to_owned(),
        };
        let others = seen.entry((identity, parse_partitions(&file.path))).or_default();
        let is_original = !others.iter().any(|other| other.is_same_part(&file.info));
        others.push(&file.info);
        is_original
    });
    originals.sort_by_key(|file| order[&file.path]);
    (originals, copies)
}

/// Pairs images with labels, and joins shards.
pub(super) fn group_data_files(files: &[DataFile]) -> Vec<Candidate> {
    let (labels, mut images): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.is_labels());
    // An `.npz` may also hold auxiliary arrays, such as a mean image.
    retain_preferred(&mut images, |file| {
        file.info.names_images || file.array.is_none() || file.info.role.is_some()
    });
    let (originals, copies) = remove_copies(images);
    let mut tables = BTreeMap::<_, (Vec<&DataFile>, Vec<ShardName>)>::new();
    for file in originals {
        let shard = ShardName::parse(&file.path, file.format).filter(|_| file.array.is_none());
        let key = shard.as_ref().map_or(&file.path, |shard| &shard.key).clone();
        let (files, shards) = tables.entry((file.info.role, key)).or_default();
        files.push(file);
        shards.extend(shard);
    }
    let to_candidate = |(files, shards): (Vec<&DataFile>, Vec<ShardName>)| {
        let mut candidate = files[0].to_candidate(&labels);
        if let [_, .., last] = files[..] {
            candidate.content = Content::Tables(files.iter().map(|file| file.to_shard()).collect());
            candidate.notes.push(format!(
                "joined {} files, up to {}",
                files.len(),
                last.input.name
            ));
        }
        if let Err(kind) = check_complete(&shards) {
            candidate.content = Content::Invalid(kind.with_name(&candidate.name));
        }
        let copies = copies.iter().filter(|copy| copy.info.is_same_part(&files[0].info));
        candidate.notes.extend(copies.map(|copy| format!("skipped the copy {}", copy.input.name)));
        candidate
    };
    tables.into_values().map(to_candidate).collect()
}
