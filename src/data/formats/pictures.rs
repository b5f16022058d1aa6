//! A set of picture files, decoded on demand and resized as they are read.

use std::sync::{Mutex, OnceLock, PoisonError};

use image::DynamicImage;
use ndarray::Array3;
use polars_buffer::Buffer;
use rayon::prelude::*;

use crate::Size;
use crate::data::dataset::{Dataset, Origin};
use crate::data::error::{DataError, DataErrorKind, Location};
use crate::data::limits;
use crate::data::source::Input;
use crate::labels::Label;
use crate::picture::{self, DecodeError, Page, compute_median_size, convert_picture};
use crate::text::thousands;

/// Pictures of one size up to this area are never resized by default.
const SMALL_AREA: usize = 64 * 64;
/// Pictures of one size are resized by default above this area, or above [`MAX_NATIVE_PIXELS`] in all.
const MAX_NATIVE_AREA: usize = 512 * 512;
const MAX_NATIVE_PIXELS: usize = 1 << 30;

/// A picture file with its annotations.
pub(crate) struct PictureFile {
    pub(crate) input: Input,
    /// Empty if the picture has no label.
    pub(crate) label: Label,
    pub(crate) group: Option<String>,
}

/// Undecoded pictures, one for each row of a data set.
#[derive(Default)]
pub(crate) struct PictureSet {
    /// The file and, if it has several pages, the page of each picture.
    pub(crate) pages: Vec<(Input, Option<Page>)>,
    /// The name and the bytes of the multi-page file that was read last.
    cached_file: Mutex<(String, Buffer<u8>)>,
    /// The sample value that stands for white in the 16-bit pictures.
    white_level: OnceLock<u16>,
    /// A lower bound of `white_level`: that of the training set.
    pub(crate) min_white_level: u16,
}

impl PictureSet {
    /// The pictures, and a data set that has their annotations and images without pixels.
    pub(crate) fn open(files: Vec<PictureFile>) -> (Self, Dataset) {
        let is_single_file = files.len() == 1;
        let list_pages = |file: &PictureFile| {
            let extension = file.input.name.rsplit('.').next().unwrap_or_default();
            let may_be_tiff = is_single_file || extension.to_lowercase().starts_with("tif");
            // An unreadable file has one page, whose decoding reports the error.
            let is_tiff = may_be_tiff
                && file.input.read_prefix(2).is_ok_and(|magic| magic == b"II" || magic == b"MM");
            let bytes = is_tiff.then(|| file.input.read_bytes().ok()).flatten();
            bytes.map(|bytes| picture::list_pages(&bytes)).filter(|pages| pages.len() > 1)
        };
        let all_pages: Vec<_> = files.par_iter().with_min_len(64).map(list_pages).collect();
        let (mut set, mut dataset) = (Self::default(), Dataset::default());
        let (mut labels, mut groups) = (Vec::new(), Vec::new());
        for (PictureFile { input, label, group }, pages) in files.iter().zip(all_pages) {
            let pages = pages.map_or(vec![None], |pages| pages.into_iter().map(Some).collect());
            for (page, number) in pages.into_iter().zip(1..) {
                let origin = Origin { name: input.name.as_str().into(), row: page.map(|_| number) };
                dataset.origins.push(origin);
                set.pages.push((input.clone(), page));
                labels.push(label);
                groups.push(group.clone());
            }
            dataset.files.extend(input.containing_file());
        }
        dataset.files.dedup();
        dataset.images = Array3::zeros((set.len(), 0, 0));
        dataset.labels = Some(labels.into_iter().collect());
        dataset.groups = groups.into_iter().collect();
        dataset.from_pictures = true;
        (set, dataset)
    }

    /// As [`Self::open`], for the `cells` of `column` in the table called `name`.
    pub(crate) fn from_cells(name: &str, column: &str, cells: Vec<Buffer<u8>>) -> (Self, Dataset) {
        let to_page = |(row, cell)| {
            let location = Location::from_row_index(row).with_column(column);
            (Input::from_buffer(format!("{name}: {location}"), cell), None)
        };
        let set =
            Self { pages: cells.into_iter().enumerate().map(to_page).collect(), ..Self::default() };
        let images = Array3::zeros((set.len(), 0, 0));
        (set, Dataset { images, from_pictures: true, ..Dataset::default() })
    }

    pub(crate) fn len(&self) -> usize {
        self.pages.len()
    }

    /// The bytes of the file that holds picture `index`.
    pub(crate) fn read_bytes(&self, index: usize) -> Result<Buffer<u8>, DataError> {
        let (input, page) = &self.pages[index];
        let read =
            || input.read_bytes().map(Buffer::from).map_err(|kind| kind.with_name(&input.name));
        if page.is_none() {
            return read();
        }
        let mut cached = self.cached_file.lock().unwrap_or_else(PoisonError::into_inner);
        if cached.0 != input.name {
            *cached = (input.name.clone(), read()?);
        }
        Ok(cached.1.clone())
    }

    fn run_decoder<T>(
        &self,
        index: usize,
        decode: impl FnOnce(&[u8], Page) -> Result<T, DecodeError>,
    ) -> Result<T, DataError> {
        let (input, page) = &self.pages[index];
        decode(&self.read_bytes(index)?, page.unwrap_or_default())
            .map_err(|error| DataErrorKind::Picture(error).with_name(&input.name))
    }

    /// The upright size of picture `index`, from its header.
    pub(crate) fn read_size(&self, index: usize) -> Result<Size, DataError> {
        // A PNG or JPEG header usually fits in a short prefix, which saves reading the file.
        if let Ok(prefix) = self.pages[index].0.read_prefix(1024)
            && matches!(prefix[..], [0x89, b'P', ..] | [0xff, 0xd8, ..])
            && let Ok(size) = picture::read_size(&prefix, Page::default())
        {
            return Ok(size);
        }
        self.run_decoder(index, picture::read_size)
    }

    /// Decodes picture `index`, on the 16-bit scale of the set. A large JPEG is decoded at a reduced
    /// scale if it will be resized to `target_size`.
    pub(crate) fn decode(
        &self,
        index: usize,
        target_size: Option<Size>,
    ) -> Result<DynamicImage, DataError> {
        let mut picture =
            self.run_decoder(index, |bytes, page| picture::decode_page(bytes, page, target_size))?;
        if picture.as_luma16().is_some() {
            let white_level = *self.white_level.get_or_init(|| self.find_white_level());
            picture::expand_samples(&mut picture, white_level);
        }
        Ok(picture)
    }

    /// Sequential, as other threads of the pool may be waiting for the result.
    fn find_white_level(&self) -> u16 {
        let mut white_level = self.min_white_level;
        for index in 0..self.len() {
            if white_level == u16::MAX {
                break;
            }
            let picture =
                self.run_decoder(index, |bytes, page| picture::decode_page(bytes, page, None));
            let level = picture.ok().as_ref().and_then(picture::find_white_level);
            white_level = white_level.max(level.unwrap_or(0));
        }
        white_level
    }

    /// Decodes all the pictures into `dataset`, at `size` if it is given. Otherwise pictures of mixed
    /// sizes, and very large ones, are resized to `default_size` or to their median shape.
    pub(crate) fn read_images(
        &self,
        dataset: &mut Dataset,
        size: Option<Size>,
        default_size: Option<Size>,
    ) -> Result<(), DataError> {
        if let Some(size) = size {
            return self.decode_all(dataset, size, true).map(drop);
        }
        // Small pictures nearly always have one size, so reading all their headers would be wasted.
        let first_size = self.read_size(0)?;
        if first_size.area() <= SMALL_AREA && self.decode_all(dataset, first_size, false)? {
            return Ok(());
        }
        let sizes: Vec<_> =
            (0..self.len()).into_par_iter().map(|index| self.read_size(index)).collect();
        let sizes = sizes.into_iter().collect::<Result<Vec<_>, _>>()?;
        let max_area = match self.len() {
            1 => limits::IMAGE_PIXELS.maximum as usize,
            count => MAX_NATIVE_AREA.min(MAX_NATIVE_PIXELS / count),
        };
        let is_native =
            first_size.area() <= max_area && sizes.iter().all(|&size| size == first_size);
        if !is_native || !self.decode_all(dataset, first_size, false)? {
            let size = default_size.unwrap_or_else(|| compute_median_size(&sizes));
            self.decode_all(dataset, size, true)?;
        }
        Ok(())
    }

    /// Returns false, and leaves `dataset` unchanged, if a picture has another size and `may_resize`
    /// is false.
    fn decode_all(
        &self,
        dataset: &mut Dataset,
        size: Size,
        may_resize: bool,
    ) -> Result<bool, DataError> {
        limits::check_images(self.len(), size).map_err(|kind| kind.with_name(&dataset.name))?;
        let mut pixels = vec![0; self.len() * size.area()];
        let mut changes = vec![[false; 3]; self.len()];
        let rows = pixels.par_chunks_exact_mut(size.area()).zip(&mut changes).enumerate();
        // The failure is `None` for a picture of another size. The first one is reported.
        let failure = rows.find_map_first(|(index, (pixels, changes))| {
            let picture = match self.decode(index, may_resize.then_some(size)) {
                Ok(picture) => picture,
                Err(error) => return Some(Some(error)),
            };
            let is_resized = Size::new(picture.width() as usize, picture.height() as usize) != size;
            if is_resized && !may_resize {
                return Some(None);
            }
            let converted = convert_picture(picture, Some(size));
            pixels.copy_from_slice(converted.pixels.as_slice().expect("standard layout"));
            *changes = [is_resized, converted.had_color, converted.had_transparency];
            None
        });
        if let Some(failure) = failure {
            return failure.map_or(Ok(false), Err);
        }
        let shape = (self.len(), size.height, size.width);
        dataset.images = Array3::from_shape_vec(shape, pixels).expect("one image per picture");
        let counts = [0, 1, 2].map(|kind| changes.iter().filter(|changes| changes[kind]).count());
        dataset.resized = counts[0] > 0;
        let [resized, colored, transparent] = counts.map(thousands);
        let notes = [
            format!("resized {resized} of the pictures to {size}"),
            format!("converted colour to grey in {colored} of the pictures"),
            format!(
                "replaced transparency in {transparent} of the pictures with a contrasting background"
            ),
        ];
        let notes = notes.into_iter().zip(counts).filter(|&(_, count)| count > 0);
        dataset.notes.extend(notes.map(|(note, _)| note));
        dataset.white_level = self.white_level.get().copied();
        if let Some(white_level) = dataset.white_level {
            dataset.notes.push(format!("read the 16-bit pictures on a scale of 0–{white_level}"));
        }
        Ok(true)
    }
}
