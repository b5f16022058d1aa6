//! Paths as strings, without loss for bytes that are not UTF-8.

use std::ffi::OsStr;
use std::path::PathBuf;

/// A path as a string for [`DataOptions::source`](crate::data::DataOptions::source). Each byte that
/// is not UTF-8 becomes `\xNN`, which the loader reverses.
pub fn escape_path(path: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in path.as_ref().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02X}")));
    }
    text
}

/// The inverse of [`escape_path`]. A file whose name has a literal `\xNN` takes precedence.
pub(crate) fn unescape_path(text: &str) -> PathBuf {
    #[cfg(unix)]
    if text.contains("\\x") && !std::path::Path::new(text).exists() {
        let mut pieces = text.split("\\x");
        let mut bytes = Vec::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
                Some(byte @ 0x80..) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
                _ => bytes.extend([b"\\x", piece.as_bytes()].concat()),
            }
        }
        return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    }
    text.into()
}
