//! Which table files are the shards of one table.

use super::names::split_path;
use crate::data::error::DataErrorKind;
use crate::data::source::FileFormat;

/// What the path of a shard declares.
pub(super) struct ShardName {
    /// The path without its partitions and shard numbers. The shards of a table have equal keys.
    pub(super) key: String,
    /// The index and the count in a name such as `train-00001-of-00003`.
    position: Option<(usize, usize)>,
}

impl ShardName {
    /// `None` if the file at `path` cannot be a shard.
    pub(super) fn parse(path: &str, format: FileFormat) -> Option<Self> {
        let (directory, file_name) = split_path(path);
        let components = Vec::from_iter(directory.split('/').filter(|name| !name.contains('=')));
        let words = Vec::from_iter(file_name.split(['-', '_', '.', ' ']));
        let position = words.array_windows().find_map(|[index, of, count]| {
            (*of == "of").then_some((index.parse().ok()?, count.parse().ok()?))
        });
        let is_number = |word: &str| word.parse::<u64>().is_ok();
        let is_hash = |word: &str| word.len() >= 16 && word.bytes().all(|b| b.is_ascii_hexdigit());
        let stems = Vec::from_iter(
            words.iter().map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())),
        );
        let is_variant = stems.iter().any(|stem| matches!(*stem, "fold" | "v" | "version"));
        let name = if directory.contains('=')
            || (matches!(stems[0], "part" | "shard" | "chunk") && !is_variant)
        {
            String::new()
        } else if position.is_some() || (format != FileFormat::Text && !is_variant) {
            let mask = |&word| if is_number(word) || is_hash(word) { "#" } else { word };
            Vec::from_iter(words.iter().map(mask)).join("-")
        } else {
            return None;
        };
        let count = position.map_or(0, |(_, count)| count);
        Some(Self { key: format!("{}{name}/{count}/{format:?}", components.join("/")), position })
    }
}

/// Fails unless `shards`, which share a key, are all that their names declare.
pub(super) fn check_complete(shards: &[ShardName]) -> Result<(), DataErrorKind> {
    let Some((_, count)) = shards.first().and_then(|shard| shard.position) else { return Ok(()) };
    let has_index = |index| shards.iter().any(|shard| shard.position == Some((index, count)));
    let first_index = usize::from(!has_index(0) && has_index(count));
    match (0..count).map(|index| index + first_index).find(|&index| !has_index(index)) {
        Some(index) => Err(DataErrorKind::MissingShard { index, count, actual: shards.len() }),
        None => Ok(()),
    }
}

/// The Hive partitions in `path`, such as `label=3/`. A null value is empty.
pub(super) fn parse_partitions(path: &str) -> Vec<(String, String)> {
    let pairs = split_path(path).0.split('/').filter_map(|name| name.split_once('='));
    let decode = |text: &str| decode_percent(text.trim_prefix("__HIVE_DEFAULT_PARTITION__"));
    pairs.map(|(key, value)| (decode(key), decode(value))).collect()
}

fn decode_percent(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
            None => bytes.extend([b"%", piece.as_bytes()].concat()),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}
