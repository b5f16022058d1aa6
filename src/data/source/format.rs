//! File format detection by magic bytes.

use crate::data::error::DataErrorKind;
use crate::picture::is_picture;
use crate::text::decode_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileFormat {
    Text,
    Idx,
    Npy,
    Parquet,
    ArrowFile,
    ArrowStream,
    Picture,
    Zip,
    Gzip,
    Zstd,
}

const CONVERT: &str = "save the data as CSV, .npz or Parquet";
pub(super) const EXTRACT: &str = "extract it first";

/// Common unsupported formats: the offset of the magic bytes, the bytes, the format, and advice.
const UNSUPPORTED: [(usize, &[u8], &str, &str); 9] = [
    (257, b"ustar", "a tar archive", EXTRACT),
    (4, b"1AY&SY", "compressed with bzip2", EXTRACT),
    (0, b"\xfd7zXZ", "compressed with xz", EXTRACT),
    (0, b"7z\xbc\xaf", "a 7-Zip archive", EXTRACT),
    (0, b"Rar!", "a RAR archive", EXTRACT),
    (0, b"\x89HDF", "an HDF5 file", CONVERT),
    (0, b"MATLAB ", "a MATLAB file", CONVERT),
    (0, b"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV"),
    (0, b"%PDF", "a PDF document", "export its pages as PNG pictures"),
];

impl FileFormat {
    /// The format of a file that starts with `prefix`.
    pub(super) fn from_prefix(prefix: &[u8]) -> Result<Self, DataErrorKind> {
        Ok(match prefix {
            [0x1f, 0x8b, ..] => Self::Gzip,
            // pzstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xff, 0xff, 0xff, 0xff, ..] => Self::ArrowStream,
            [0, 0, 0x08 | 0x09 | 0x0b..=0x0e, 1..=4, ..] => Self::Idx,
            _ if prefix.starts_with(b"\x93NUMPY") => Self::Npy,
            _ if prefix.starts_with(b"PAR1") => Self::Parquet,
            _ if prefix.starts_with(b"ARROW1") => Self::ArrowFile,
            // The picture decoder names a picture format that it does not support.
            _ if is_picture(prefix) => Self::Picture,
            _ => match describe_unsupported(prefix) {
                Some((format, advice)) => {
                    return Err(DataErrorKind::Unsupported { format, advice });
                }
                None => Self::Text,
            },
        })
    }
}

fn describe_unsupported(prefix: &[u8]) -> Option<(&'static str, &'static str)> {
    for (offset, magic, format, advice) in UNSUPPORTED {
        if prefix.get(offset..).is_some_and(|rest| rest.starts_with(magic)) {
            return Some((format, advice));
        }
    }
    let text = decode_text(prefix).trim_start().to_lowercase();
    Some(match text.as_bytes() {
        _ if prefix.is_empty() => ("empty", "there are no rows"),
        _ if matches!(prefix, [0x80, 2..=5, ..]) => ("a Python pickle", CONVERT),
        _ if text.starts_with("version https://git-lfs") => {
            ("a Git LFS pointer", "run `git lfs pull` to fetch the data")
        }
        [b'<', ..] if text.contains("<html") || text.contains("<!doctype html") => {
            ("an HTML page", "the download probably failed, so fetch the file again")
        }
        _ if text.starts_with("<?xml") => {
            ("an XML document", "if it was a download, that probably failed")
        }
        [b'{', b'"' | b'\n' | b'\r' | b' ', ..] | [b'[', b'[' | b'{' | b'\n', ..] => {
            ("JSON", CONVERT)
        }
        _ if text.contains('\0') => (
            "in an unknown binary format",
            "use UTF-8 text, .npz or Parquet for a table, and PNG or JPEG for a picture",
        ),
        _ => return None,
    })
}
