//! TIFF pages and palettes.
//!
//! `image` decodes only the first page, and neither it nor `tiff` decodes a palette. Both are given
//! a patched view of the file: its header points to the requested page, and a palette page is
//! declared as greyscale, which yields its indices.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use image::metadata::Orientation;
use image::{DynamicImage, Rgb, RgbImage};
use tiff::decoder::Decoder;
use tiff::tags::{PhotometricInterpretation, Tag};

use super::error::{DecodeError, check_size};

/// The directory structure of a classic TIFF or BigTIFF file.
#[derive(Clone, Copy)]
pub(super) struct TiffFile<'a>(pub &'a [u8]);

impl<'a> TiffFile<'a> {
    /// The byte length of an offset, which is also the position of the first offset in the header.
    fn offset_length(self) -> usize {
        if self.0[2..4].contains(&b'+') { 8 } else { 4 }
    }

    fn is_little_endian(self) -> bool {
        self.0[0] == b'I'
    }

    fn read_integer(self, offset: usize, length: usize) -> Option<usize> {
        let bytes = self.0.get(offset..)?.get(..length)?.iter();
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        let value =
            if self.is_little_endian() { bytes.rfold(0, append) } else { bytes.fold(0, append) };
        value.try_into().ok()
    }

    fn encode_integer(self, value: usize, length: usize) -> Vec<u8> {
        let mut bytes = (value as u64).to_le_bytes()[..length].to_vec();
        if !self.is_little_endian() {
            bytes.reverse();
        }
        bytes
    }

    /// The byte range of a directory's entries, and the length of one entry.
    fn locate_entries(self, directory: usize) -> Option<(std::ops::Range<usize>, usize)> {
        let (count_length, entry_length) =
            if self.offset_length() == 8 { (8, 20) } else { (2, 12) };
        let length = self.read_integer(directory, count_length)?.checked_mul(entry_length)?;
        let start = directory + count_length;
        self.0[start..].get(..length).map(|_| (start..start + length, entry_length))
    }

    /// The position and the byte length of the value of a SHORT or LONG tag.
    fn locate_value(self, directory: usize, tag: Tag) -> Option<(usize, usize)> {
        let (entries, entry_length) = self.locate_entries(directory)?;
        let has_tag = |&entry: &usize| self.read_integer(entry, 2) == Some(tag.to_u16().into());
        // A valid directory has at most one entry per tag, in ascending order, and both tags that
        // are looked up are among the first few.
        let entry = entries.step_by(entry_length).take(64).find(has_tag)?;
        let is_short = self.read_integer(entry + 2, 2)? == 3;
        Some((entry + 4 + self.offset_length(), if is_short { 2 } else { 4 }))
    }

    fn read_value(self, directory: usize, tag: Tag) -> Option<usize> {
        let (offset, length) = self.locate_value(directory, tag)?;
        self.read_integer(offset, length)
    }

    /// The offset of the first directory.
    pub(super) fn first_directory(self) -> usize {
        self.read_integer(self.offset_length(), self.offset_length()).unwrap_or(0)
    }

    /// The directory offset of each page, without thumbnails. An invalid directory ends the list and
    /// is included, so that decoding reports it.
    pub(super) fn list_directories(self) -> Vec<usize> {
        let (mut directories, mut visited) = (Vec::new(), std::collections::HashSet::new());
        let mut directory = self.first_directory();
        while directory != 0 && visited.insert(directory) {
            if self.read_value(directory, Tag::NewSubfileType).is_none_or(|flags| flags & 1 == 0) {
                directories.push(directory);
            }
            directory = self
                .locate_entries(directory)
                .and_then(|(entries, _)| self.read_integer(entries.end, self.offset_length()))
                .unwrap_or(0);
        }
        directories
    }

    pub(super) fn has_palette(self, directory: usize) -> bool {
        self.read_value(directory, Tag::PhotometricInterpretation)
            == Some(PhotometricInterpretation::RGBPalette.to_u16().into())
    }

    /// A view of the file whose first page is the one at `directory`.
    pub(super) fn open_page(self, directory: usize) -> BufReader<PatchedReader<'a>> {
        let length = self.offset_length();
        let mut patches = vec![(length, self.encode_integer(directory, length))];
        if self.has_palette(directory)
            && let Some((offset, length)) =
                self.locate_value(directory, Tag::PhotometricInterpretation)
        {
            let greyscale = PhotometricInterpretation::BlackIsZero.to_u16().into();
            patches.push((offset, self.encode_integer(greyscale, length)));
        }
        BufReader::with_capacity(1024, PatchedReader { cursor: Cursor::new(self.0), patches })
    }

    /// Decodes a page with a palette of 1, 2, 4 or 8 bits, upright.
    pub(super) fn decode_palette(self, directory: usize) -> Result<DynamicImage, DecodeError> {
        let mut decoder =
            Decoder::new(self.open_page(directory)).map_err(DecodeError::from_cause)?;
        let size = check_size(decoder.dimensions().map_err(DecodeError::from_cause)?)?;
        let bit_depth = match decoder.colortype().map_err(DecodeError::from_cause)? {
            tiff::ColorType::Gray(bit_depth @ (1 | 2 | 4 | 8)) => usize::from(bit_depth),
            other => {
                return Err(DecodeError::UnsupportedFeature(format!("a palette of {other:?}")));
            }
        };
        let palette = decoder.get_tag_u16_vec(Tag::ColorMap).map_err(DecodeError::from_cause)?;
        let color_count = 1 << bit_depth;
        if palette.len() != 3 * color_count {
            return Err(DecodeError::from_cause("the palette length does not match the bit depth"));
        }
        let row_length = (size.width * bit_depth).div_ceil(8);
        let mut indices = vec![0; row_length * size.height];
        decoder.read_image_bytes(&mut indices).map_err(DecodeError::from_cause)?;
        let mut picture =
            DynamicImage::from(RgbImage::from_fn(size.width as u32, size.height as u32, |x, y| {
                let bit = x as usize * bit_depth;
                let byte = usize::from(indices[y as usize * row_length + bit / 8]);
                let index = (byte >> (8 - bit_depth - bit % 8)) % color_count;
                Rgb([0, 1, 2].map(|channel| (palette[channel * color_count + index] >> 8) as u8))
            }));
        let orientation = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
        picture.apply_orientation(
            orientation.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms),
        );
        Ok(picture)
    }
}

/// Reads a byte slice, with the bytes at some offsets replaced.
pub(super) struct PatchedReader<'a> {
    cursor: Cursor<&'a [u8]>,
    patches: Vec<(usize, Vec<u8>)>,
}

impl Read for PatchedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.cursor.position() as usize;
        let length = self.cursor.read(buffer)?;
        for (offset, byte) in self.patches.iter().flat_map(|(offset, bytes)| (*offset..).zip(bytes))
        {
            if let Some(target) = buffer[..length].get_mut(offset.wrapping_sub(start)) {
                *target = *byte;
            }
        }
        Ok(length)
    }
}

impl Seek for PatchedReader<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(position)
    }
}
