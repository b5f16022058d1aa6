//! Identifies a picture format by the first bytes of a file.

use image::ImageFormat;

use super::error::DecodeError;

/// The offset, signature and name of each format that is recognised but not decoded.
const UNSUPPORTED_FORMATS: [(usize, &[u8], &str); 13] = [
    (4, b"ftypavi", "AVIF"),
    (4, b"ftyphei", "HEIC"),
    (4, b"ftyphev", "HEIC"),
    (4, b"ftypmif1", "HEIF"),
    (0, b"\xff\x0a", "JPEG XL"),
    (0, b"\0\0\0\x0cJXL ", "JPEG XL"),
    (0, b"\0\0\0\x0cjP  ", "JPEG 2000"),
    (0, b"\xff\x4f\xff\x51", "JPEG 2000"),
    (0, b"8BPS\0", "Photoshop"),
    (0, b"qoif\0", "QOI"),
    (0, b"\x76\x2f\x31\x01", "OpenEXR"),
    (0, b"#?RADIANCE", "Radiance HDR"),
    (128, b"DICM\x02\0", "DICOM"),
];

/// Whether `prefix` is the start of a picture file, supported or not.
pub(crate) fn is_picture(prefix: &[u8]) -> bool {
    !matches!(identify_format(prefix), Err(DecodeError::UnknownFormat))
}

pub(super) fn identify_format(prefix: &[u8]) -> Result<ImageFormat, DecodeError> {
    // `BM` and `P1` may also start a line of text.
    let is_confirmed = |format: &ImageFormat| match format {
        ImageFormat::Bmp => prefix.iter().take(18).any(|&byte| byte == 0),
        ImageFormat::Pnm => has_pnm_header(prefix),
        format => format.reading_enabled(),
    };
    let is_big_tiff = prefix.starts_with(b"II+\0") || prefix.starts_with(b"MM\0+");
    let format = image::guess_format(prefix).ok().filter(is_confirmed);
    format.or(is_big_tiff.then_some(ImageFormat::Tiff)).ok_or_else(|| {
        let has_signature = |offset, signature| {
            prefix.get(offset..).is_some_and(|rest: &[u8]| rest.starts_with(signature))
        };
        UNSUPPORTED_FORMATS
            .iter()
            .find(|(offset, signature, _)| has_signature(*offset, *signature))
            .map_or(DecodeError::UnknownFormat, |(.., name)| DecodeError::UnsupportedFormat(name))
    })
}

/// After the magic number come white space and then a comment, the width or, in PAM, a keyword.
fn has_pnm_header(prefix: &[u8]) -> bool {
    let rest = &prefix[2..];
    let starts_field = |byte: &u8| *byte == b'#' || byte.is_ascii_digit();
    prefix.starts_with(b"P7\n")
        || rest.first().is_some_and(u8::is_ascii_whitespace)
            && rest.trim_ascii_start().first().is_some_and(starts_field)
}
