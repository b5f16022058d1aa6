//! The bytes of a picture file → pixels.

mod error;
mod format;
mod jpeg;
mod tiff;

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use zune_jpeg::JpegScale;

use self::tiff::TiffFile;
use crate::Size;
pub use error::DecodeError;
use error::check_size;
use format::identify_format;
pub(crate) use format::is_picture;

/// A JPEG is decoded at a reduced scale only if that leaves this multiple of the target size.
const MIN_OVERSAMPLING: usize = 2;

/// The minimum shorter side of a JPEG that has a preview.
const MIN_PREVIEW_SOURCE_SIDE: usize = 993;

/// One picture of a file. The default is the first, and only TIFF files have more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Page {
    directory_offset: Option<usize>,
}

/// Decodes a PNG, JPEG, BMP, GIF, PNM, TIFF or WebP file, and applies its EXIF orientation. The
/// format is identified by content. Of a multi-page file, this is the first page.
///
/// ```
/// let picture = hoglet::picture::decode(b"P2 2 1 255 10 200\n")?;
/// assert_eq!(picture.into_luma8().into_raw(), [10, 200]);
/// # Ok::<(), hoglet::picture::DecodeError>(())
/// ```
///
/// # Errors
/// The format is unsupported, the file is corrupt or truncated, or it has more than 2²⁷ pixels.
pub fn decode(bytes: &[u8]) -> Result<DynamicImage, DecodeError> {
    decode_page(bytes, Page::default(), None)
}

/// The pages of a file. The list is never empty.
pub(crate) fn list_pages(bytes: &[u8]) -> Vec<Page> {
    let is_tiff = identify_format(bytes) == Ok(ImageFormat::Tiff);
    let offsets = if is_tiff { TiffFile(bytes).list_directories() } else { Vec::new() };
    if offsets.is_empty() {
        return vec![Page::default()];
    }
    offsets.into_iter().map(|offset| Page { directory_offset: Some(offset) }).collect()
}

/// The upright size of a page, from its header. `bytes` may be a prefix that contains the header.
pub(crate) fn read_size(bytes: &[u8], page: Page) -> Result<Size, DecodeError> {
    run_decoder(|| {
        if let Some(picture) = decode_palette_page(bytes, page) {
            return picture
                .map(|picture| Size::new(picture.width() as usize, picture.height() as usize));
        }
        let mut decoder = open_decoder(bytes, page)?;
        let size = check_size(decoder.dimensions())?;
        Ok(match decoder.orientation().map_err(DecodeError::from_image_error)? {
            Orientation::Rotate90
            | Orientation::Rotate270
            | Orientation::Rotate90FlipH
            | Orientation::Rotate270FlipH => Size::new(size.height, size.width),
            _ => size,
        })
    })
}

/// Decodes one page. If it will be resized to a much smaller `target_size`, a JPEG is decoded in
/// grey at a reduced scale, which is several times faster.
pub(crate) fn decode_page(
    bytes: &[u8],
    page: Page,
    target_size: Option<Size>,
) -> Result<DynamicImage, DecodeError> {
    run_decoder(|| {
        if identify_format(bytes)? == ImageFormat::Jpeg {
            if !jpeg::has_end_marker(bytes) {
                return Err(DecodeError::from_cause("the JPEG has no end marker"));
            }
            if let Some(target_size) = target_size
                && let Some(scale) = select_jpeg_scale(read_size(bytes, page)?, target_size)
                && let Some(picture) = jpeg::decode_luma(bytes, scale)
            {
                return Ok(picture);
            }
        }
        if let Some(picture) = decode_palette_page(bytes, page) {
            return picture;
        }
        let mut decoder = open_decoder(bytes, page)?;
        check_size(decoder.dimensions())?;
        let orientation = decoder.orientation().map_err(DecodeError::from_image_error)?;
        let mut picture =
            DynamicImage::from_decoder(decoder).map_err(DecodeError::from_image_error)?;
        picture.apply_orientation(orientation);
        Ok(picture)
    })
}

/// A large JPEG in grey at 1/8 scale, upright. `None` for any other file, and for a corrupt one.
pub(super) fn decode_preview(bytes: &[u8]) -> Option<DynamicImage> {
    identify_format(bytes).ok().filter(|&format| format == ImageFormat::Jpeg)?;
    read_size(bytes, Page::default()).ok().filter(|&size| has_preview_size(size))?;
    run_decoder(|| Ok(jpeg::decode_luma(bytes, JpegScale::Eighth))).ok()?
}

/// Whether a JPEG of `size` is large enough to have a preview.
pub(crate) fn has_preview_size(size: Size) -> bool {
    size.width.min(size.height) >= MIN_PREVIEW_SOURCE_SIDE
}

fn select_jpeg_scale(size: Size, target: Size) -> Option<JpegScale> {
    let ratio = (size.width / target.width.max(1)).min(size.height / target.height.max(1));
    match ratio / MIN_OVERSAMPLING {
        8.. => Some(JpegScale::Eighth),
        4.. => Some(JpegScale::Quarter),
        2.. => Some(JpegScale::Half),
        _ => None,
    }
}

fn get_directory_offset(bytes: &[u8], page: Page) -> usize {
    page.directory_offset.unwrap_or_else(|| TiffFile(bytes).first_directory())
}

/// `None` unless the page is a TIFF page with a palette.
fn decode_palette_page(bytes: &[u8], page: Page) -> Option<Result<DynamicImage, DecodeError>> {
    identify_format(bytes).ok().filter(|&format| format == ImageFormat::Tiff)?;
    let (file, directory) = (TiffFile(bytes), get_directory_offset(bytes, page));
    file.has_palette(directory).then(|| file.decode_palette(directory))
}

fn open_decoder(bytes: &[u8], page: Page) -> Result<Box<dyn ImageDecoder + '_>, DecodeError> {
    let decoder = match identify_format(bytes)? {
        ImageFormat::Tiff => {
            let reader = TiffFile(bytes).open_page(get_directory_offset(bytes, page));
            ImageReader::with_format(reader, ImageFormat::Tiff)
                .into_decoder()
                .map(|decoder| Box::new(decoder) as _)
        }
        format => ImageReader::with_format(Cursor::new(bytes), format)
            .into_decoder()
            .map(|decoder| Box::new(decoder) as _),
    };
    decoder.map_err(DecodeError::from_image_error)
}

/// Third-party decoders may panic on a corrupt file.
fn run_decoder<T>(decode: impl FnOnce() -> Result<T, DecodeError>) -> Result<T, DecodeError> {
    crate::util::panic::catch_decoder_panic(decode)
        .unwrap_or_else(|| Err(DecodeError::from_cause("its structure is inconsistent")))
}
