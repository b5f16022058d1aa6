//! Tables of picture file names → the pictures that they name, with their labels.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::candidate::{Candidate, Content};
use super::data_files::{is_wide_table, retain_preferred};
use super::names::{PathInfo, Role, has_extension, has_picture_extension, split_path};
use crate::data::error::{DataErrorKind, Location};
use crate::data::formats::pictures::PictureFile;
use crate::data::formats::text::{Record, Records, read_records};
use crate::data::schema::{Columns, TableOptions, is_label_name};
use crate::data::source::{Entry, FileFormat, Input, list_directory};
use crate::text::{decode_text, format_short_list};

/// The number of rows that decide which column holds the file names.
const SAMPLE_ROWS: usize = 200;
/// How far below a named table its pictures are searched for, unless it gives their paths.
const SEARCH_DEPTH: usize = 3;

/// Pictures by path and by file name without extension.
struct PictureIndex<'a> {
    by_path: HashMap<&'a str, &'a Entry>,
    by_stem: HashMap<&'a str, Vec<&'a Entry>>,
}

/// A picture that a cell names, and the directory that the cell is then relative to.
type Match<'a> = (&'a str, &'a Entry);

impl<'a> PictureIndex<'a> {
    fn new(pictures: &'a [Entry]) -> Self {
        let mut by_stem = HashMap::<_, Vec<_>>::new();
        for entry in pictures {
            by_stem.entry(strip_extension(split_path(&entry.path).1)).or_default().push(entry);
        }
        Self { by_path: pictures.iter().map(|entry| (&*entry.path, entry)).collect(), by_stem }
    }

    fn find_matches(&self, cell: &str, table_directory: &'a str) -> Vec<Match<'a>> {
        let cell = normalize_path(cell);
        if let Some(entry) = self.by_path.get(&*format!("{table_directory}{cell}")) {
            return vec![(table_directory, entry)];
        }
        let to_match = |&entry: &&'a Entry| {
            let path = match has_picture_extension(&cell) {
                true => &entry.path,
                false => strip_extension(&entry.path),
            };
            let base =
                path.strip_suffix(&cell).filter(|base| base.is_empty() || base.ends_with('/'));
            // The cell may also start with directories of the machine that it was written on.
            let is_suffix = || cell.ends_with(&format!("/{}", path.trim_prefix(table_directory)));
            Some((base.or_else(|| is_suffix().then_some(table_directory))?, entry))
        };
        let entries = self.by_stem.get(strip_extension(split_path(&cell).1));
        entries.into_iter().flatten().filter_map(to_match).collect()
    }
}

fn normalize_path(cell: &str) -> String {
    let names = cell.split(['/', '\\']).filter(|name| !matches!(*name, "" | "." | ".."));
    Vec::from_iter(names).join("/")
}

fn strip_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|_| has_picture_extension(path)).map_or(path, |(stem, _)| stem)
}

/// A text table that may list pictures.
struct FileList<'a> {
    table: &'a Entry,
    records: Records,
    /// Whether a cell has a picture's extension, which leaves no doubt that this is a list.
    has_extensions: bool,
}

impl<'a> FileList<'a> {
    /// `None` for a table of pixels, and for a text that is no table.
    fn open(table: &'a Entry) -> Result<Option<Self>, DataErrorKind> {
        let prefix = table.input.read_prefix(4096)?;
        let is_separator = |c: char| c.is_whitespace() || ",;|\"'".contains(c);
        let has_extensions = decode_text(&prefix).split(is_separator).any(has_picture_extension);
        if !has_extensions && is_wide_table(&table.input) {
            return Ok(None);
        }
        let records = match read_records(&table.input) {
            Err(_) if !has_extensions => None,
            records => records?,
        };
        Ok(records.map(|records| Self { table, records, has_extensions }))
    }

    /// The column that names the most distinct pictures. Without extensions, most cells must name one.
    fn find_file_column(&self, index: &PictureIndex) -> Option<usize> {
        let Records { columns, rows, .. } = &self.records;
        let sample = Vec::from_iter(rows.iter().step_by(rows.len().div_ceil(SAMPLE_ROWS).max(1)));
        let count_matches = |column: usize| {
            let cells = sample.iter().map(|row| &row.cells[column]);
            let cells = cells.filter(|cell| has_picture_extension(cell) == self.has_extensions);
            let is_match = |cell: &&String| {
                !index.find_matches(cell, split_path(&self.table.path).0).is_empty()
            };
            HashSet::<_>::from_iter(cells.filter(is_match)).len()
        };
        // pandas writes its row index in a column without a name.
        let is_named = |&column: &usize| {
            self.has_extensions || columns.names.get(column).is_none_or(|name| !name.is_empty())
        };
        let counts = (0..columns.count)
            .filter(is_named)
            .map(|column| (count_matches(column), Reverse(column)));
        let (count, Reverse(column)) = counts.max()?;
        (count > if self.has_extensions { 0 } else { (sample.len() / 2).max(1) }).then_some(column)
    }

    /// Whether the first line is a header is hard to tell from words alone, but the files settle it.
    fn correct_header(&mut self, column: usize, index: &PictureIndex) {
        let Records { columns, rows, notes, .. } = &mut self.records;
        let is_file = |cell: &str| {
            has_picture_extension(cell)
                || !index.find_matches(cell, split_path(&self.table.path).0).is_empty()
        };
        let first_cell = &rows[0].cells[column];
        match columns.names.get(column) {
            Some(name) if is_file(name) => {
                let cells = std::mem::replace(columns, Columns::unnamed(columns.count)).names;
                rows.insert(0, Record { line_number: rows[0].line_number - 1, cells });
            }
            None if !is_file(first_cell) && !first_cell.contains(|c: char| c.is_ascii_digit()) => {
                *columns = Columns::named(rows.remove(0).cells);
            }
            _ => return,
        }
        notes.retain(|note| !note.contains("header"));
    }

    fn read_files(
        &self,
        column: usize,
        index: &PictureIndex,
        options: TableOptions,
        notes: &mut Vec<String>,
    ) -> Result<Vec<PictureFile>, DataErrorKind> {
        let Records { columns, rows, .. } = &self.records;
        let directory = split_path(&self.table.path).0;
        let matches = Vec::from_iter(
            rows.iter().map(|row| index.find_matches(&row.cells[column], directory)),
        );
        // `train/` and `test/` may both hold a `1.png`. A row never falls back to the other directory.
        let mut counts = BTreeMap::<&str, usize>::new();
        matches.iter().flatten().for_each(|(base, _)| *counts.entry(base).or_default() += 1);
        let mut bases =
            Vec::from_iter(counts.keys().copied().filter(|base| counts[base] * 2 > rows.len()));
        let role = PathInfo::parse(&self.table.path).role.or(Some(Role::Train));
        retain_preferred(&mut bases, |base| *base == directory);
        retain_preferred(&mut bases, |base| PathInfo::parse(base).role == role);
        retain_preferred(&mut bases, |base| PathInfo::parse(base).names_images);
        let has_preferred = |row: &&Vec<Match>| row.iter().any(|(base, _)| bases.contains(base));
        let competing = matches.iter().filter(has_preferred).flatten().map(|&(base, _)| base);
        let excluded = HashSet::<_>::from_iter(competing.filter(|base| !bases.contains(base)));

        let annotations = self.records.read_annotations(column, options)?;
        notes.push(format!("the pictures are named in column {}", columns.format_name(column)));
        notes.extend(self.records.notes.iter().cloned().chain(annotations.notes));
        let to_file = |(row, (record, matches)): (usize, (&Record, &Vec<Match>))| {
            let entries = matches.iter().filter(|(base, _)| !excluded.contains(base));
            let input = match Vec::from_iter(entries.map(|(_, entry)| &entry.input))[..] {
                [input] => Ok(input.clone()),
                [] => Err(DataErrorKind::MissingPicture { name: record.cells[column].clone() }),
                ref inputs => Err(DataErrorKind::AmbiguousPicture {
                    names: inputs.iter().map(|input| input.name.clone()).collect(),
                }),
            };
            let locate =
                || Location::from_line(record.line_number).with_column(columns.format_name(column));
            Ok(PictureFile {
                input: input.map_err(|kind| kind.with_location(locate()))?,
                label: annotations
                    .labels
                    .as_ref()
                    .map(|labels| labels.of_row(row).clone())
                    .unwrap_or_default(),
                group: annotations.groups.as_ref().map(|groups| groups[row].clone()),
            })
        };
        rows.iter().zip(&matches).enumerate().map(to_file).collect()
    }

    fn into_candidate(
        mut self,
        column: usize,
        index: &PictureIndex,
        options: TableOptions,
    ) -> Candidate {
        self.correct_header(column, index);
        let (mut notes, input) = (Vec::new(), &self.table.input);
        let content = match self.read_files(column, index, options, &mut notes) {
            Ok(files) => Content::Pictures { files, table: Some(input.clone()), label_error: None },
            Err(kind) => Content::Invalid(kind.with_name(&input.name)),
        };
        Candidate {
            notes,
            ..Candidate::new(&input.name, PathInfo::parse(&self.table.path).role, content)
        }
    }
}

/// The pictures that a table named by the user lists, or `None` if it lists none.
pub(super) fn open_file_list(
    table: &Entry,
    options: TableOptions,
) -> Result<Option<Candidate>, DataErrorKind> {
    let Some(list) = FileList::open(table)? else { return Ok(None) };
    let directory = table.input.path().and_then(Path::parent).unwrap_or(Path::new(""));
    let cells =
        list.records.rows.iter().flat_map(|row| &row.cells).chain(&list.records.columns.names);
    let mut pictures =
        Vec::from_iter(cells.filter(|cell| has_picture_extension(cell)).filter_map(|cell| {
            let path = directory.join(cell.replace('\\', "/"));
            path.is_file()
                .then(|| Entry { path: normalize_path(cell), input: Input::from_path(path) })
        }));
    if pictures.is_empty() && (list.has_extensions || table.input.path().is_some()) {
        pictures = list_directory(directory, Some(SEARCH_DEPTH)).unwrap_or_default();
        pictures.retain(|entry| has_picture_extension(&entry.path));
    }
    let index = PictureIndex::new(&pictures);
    // If all the pictures are missing, the first one is reported.
    let find_by_extension =
        || list.records.rows.last()?.cells.iter().position(|cell| has_picture_extension(cell));
    let column = list.find_file_column(&index).or_else(find_by_extension);
    Ok(column.map(|column| list.into_candidate(column, &index, options)))
}

/// Moves the tables that list `pictures` out of `others`, as candidates. Beside class directories, a
/// table may be mere metadata, so it counts only if its name, its header or `options` declare labels.
pub(super) fn extract_file_lists(
    others: &mut Vec<Entry>,
    pictures: &[Entry],
    has_class_directories: bool,
    options: TableOptions,
) -> Vec<Candidate> {
    let index = std::cell::LazyCell::new(|| PictureIndex::new(pictures));
    let to_candidate = |entry: &Entry| {
        let path = entry.path.trim_suffix(".gz").trim_suffix(".zst");
        let stem = split_path(path).1.rsplit_once('.')?.0;
        // A sample submission has dummy labels, and `1.txt` beside `1.png` annotates that picture.
        if !has_extension(path, "csv tsv tab txt lst")
            || stem.to_lowercase().contains("submission")
            || (has_extension(path, "txt") && index.by_stem.contains_key(stem))
        {
            return None;
        }
        let (mut table, info) = (entry.clone(), PathInfo::parse(path));
        table.input.detect_format().ok().filter(|&format| format == FileFormat::Text)?;
        let is_declared =
            info.role.is_some() || info.names_labels || options.label_column.is_some();
        let list = match FileList::open(&table) {
            Err(kind) if is_declared => {
                let content = Content::Invalid(kind.with_name(&table.input.name));
                return Some(Candidate::new(&table.input.name, info.role, content));
            }
            list => list.ok()??,
        };
        let columns = &list.records.columns;
        if has_class_directories
            && !is_declared
            && !columns.names.iter().any(|name| is_label_name(name))
        {
            return None;
        }
        let column = list.find_file_column(&index)?;
        Some(list.into_candidate(column, &index, options))
    };
    let mut lists = Vec::from_iter(others.iter().filter_map(to_candidate));
    let roles = HashSet::<_>::from_iter(lists.iter().map(|list| list.role));
    let is_unlabelled = |list: &Candidate| list.count_classes() == Some(0);
    // A table in each class directory is metadata too.
    if has_class_directories && (roles.len() < lists.len() || lists.iter().all(is_unlabelled)) {
        lists.clear();
    }
    retain_preferred(&mut lists, |list| list.role.is_some() || !is_unlabelled(list));
    others.retain(|entry| !lists.iter().any(|list| list.name == entry.input.name));
    lists
}

/// Adds the pictures of `by_directory` that no list names, if they form a part that has no list.
pub(super) fn add_unlisted_pictures(lists: &mut Vec<Candidate>, by_directory: Vec<Candidate>) {
    let mut listed = HashSet::new();
    for list in lists.iter() {
        if let Content::Pictures { files, .. } = &list.content {
            listed.extend(files.iter().map(|file| file.input.name.clone()));
        }
    }
    let get_role = |candidate: &Candidate| candidate.role.unwrap_or(Role::Train);
    let list_count = lists.len();
    for mut candidate in by_directory {
        let role = get_role(&candidate);
        let mut is_new_part = true;
        let names = match &mut candidate.content {
            Content::Pictures { files, .. } => {
                files.retain(|file| !listed.contains(&file.input.name));
                Vec::from_iter(files.iter().map(|file| &file.input.name))
            }
            _ => vec![&candidate.name],
        };
        for list in lists[..list_count]
            .iter_mut()
            .filter(|list| get_role(list) == role && !names.is_empty())
        {
            list.notes.push(format!(
                "skipped pictures that no table lists: {}",
                format_short_list(&names)
            ));
            is_new_part = false;
        }
        if is_new_part && !names.is_empty() {
            lists.push(candidate);
        }
    }
}
