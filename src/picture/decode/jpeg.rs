//! JPEG: truncation detection, and decoding at a reduced scale.

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::error::check_size;

/// Whether the end-of-image marker is present. The decoder pads a truncated file with grey.
pub(super) fn has_end_marker(bytes: &[u8]) -> bool {
    // Segments before the scan are skipped, as an embedded thumbnail has its own end marker.
    let mut rest = &bytes[2..];
    while let [0xff, 0xc0..=0xd9 | 0xdb..=0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    memchr::memmem::rfind(rest, &[0xff, 0xd9]).is_some()
}

/// The luma channel at `scale`, upright. `None` if the file stores no luma or is invalid; the full
/// decoder then reports the cause.
pub(super) fn decode_luma(bytes: &[u8], scale: JpegScale) -> Option<DynamicImage> {
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .jpeg_set_out_colorspace(ColorSpace::Luma)
        .jpeg_set_scale(scale);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().ok()?;
    let (coded_width, coded_height) = decoder.dimensions()?;
    check_size((coded_width as u32, coded_height as u32)).ok()?;
    if !matches!(decoder.input_colorspace()?, ColorSpace::YCbCr | ColorSpace::Luma) {
        return None;
    }
    let (width, height) = decoder.output_dimensions()?;
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let luma = GrayImage::from_raw(width as u32, height as u32, decoder.decode().ok()?)?;
    let mut picture = DynamicImage::from(luma);
    picture.apply_orientation(orientation.unwrap_or(Orientation::NoTransforms));
    Some(picture)
}
