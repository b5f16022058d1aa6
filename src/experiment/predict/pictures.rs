//! Converts a set of pictures to a model's input, by the path that its training pictures took.

use image::DynamicImage;
use image::metadata::Orientation;
use ndarray::{Array2, Array3, ArrayView3, Axis};
use rayon::prelude::*;

use crate::model::Prediction;
use crate::picture::{self, Adjustment, Page, Style};
use crate::{Error, Model, Progress, Size};

/// Pictures that are decoded on demand.
pub(super) trait PictureSource: Sync {
    fn picture_count(&self) -> usize;
    fn read_size(&self, index: usize) -> Result<Size, Error>;
    /// See [`picture::decode_page`].
    fn decode(&self, index: usize, target_size: Option<Size>) -> Result<DynamicImage, Error>;
    /// See [`picture::Appearance::preview`].
    fn decode_preview(&self, index: usize, model: &Model) -> Option<DynamicImage>;
}

/// How pictures become images.
#[derive(Clone, Copy, Default)]
pub(super) struct Preparation {
    /// Each picture is a row of digits.
    pub(super) line: bool,
    /// Pictures are only converted to grey and resized.
    pub(super) as_is: bool,
    pub(super) transpose: bool,
}

pub(super) struct PreparedSet {
    /// For each picture, one image or one per digit of a line, at the training range and polarity.
    pub(super) images: Vec<Result<Array3<u8>, Error>>,
    /// What was applied to the pictures that were converted as a set.
    pub(super) adjustment: Adjustment,
}

impl Model {
    /// Labels a picture of any size, once it is converted to match the training images.
    /// [`picture::decode`] reads one from a file's contents.
    ///
    /// # Errors
    /// It is blank, or holds several digits.
    pub fn predict_picture(&self, picture: &DynamicImage) -> Result<Prediction, Error> {
        self.predict_single(PictureContent::Decoded(picture))
    }

    /// Labels the contents of a picture file, exactly as `hoglet predict` does. On a large JPEG this
    /// is faster than [`picture::decode`] and [`predict_picture`](Self::predict_picture).
    ///
    /// # Errors
    /// It cannot be decoded, is blank, or holds several digits.
    pub fn predict_encoded_picture(&self, bytes: &[u8]) -> Result<Prediction, Error> {
        self.predict_single(PictureContent::Encoded(bytes))
    }

    fn predict_single(&self, content: PictureContent<'_>) -> Result<Prediction, Error> {
        let source = SinglePicture { content, min_white_level: self.get_min_white_level() };
        let preparation =
            Preparation { transpose: self.transposes_pictures(), ..Preparation::default() };
        let progress = Progress::default();
        let image = prepare_set(self, &source, preparation, &progress).images.remove(0)?;
        Ok(self.predict_adjusted(image.view(), Adjustment::IDENTITY, &progress)?.remove(0))
    }

    /// The lower bound for the white level of 16-bit pictures, which keeps dark ones on the training
    /// scale. For format version 1 the samples stay unscaled, as its preparation expects.
    pub(super) fn get_min_white_level(&self) -> u16 {
        self.input().map_or(u16::MAX, |input| input.white_level.unwrap_or(0))
    }

    /// Whether the training data was pictures that needed transposing.
    pub(super) fn transposes_pictures(&self) -> bool {
        self.input().is_some_and(|input| input.transpose && input.from_pictures)
    }
}

/// Pictures that could be part of the model's data set are converted as the loader converts them,
/// and adjusted as one set. The others are prepared one by one, in the model's style.
pub(super) fn prepare_set(
    model: &Model,
    source: &dyn PictureSource,
    preparation: Preparation,
    progress: &Progress,
) -> PreparedSet {
    let (appearance, count) = (model.appearance(), source.picture_count());
    progress.begin_stage("pictures", count);
    let converted = map_indices(count, |index| {
        let image = convert_like_loader(model, source, index, preparation);
        progress.advance_by(usize::from(image.is_some()));
        image
    });
    // `rows` maps each converted picture to its index in `set`.
    let mut set = Array3::zeros((0, appearance.size.height, appearance.size.width));
    let rows = Vec::from_iter(converted.into_iter().map(|image| {
        image.map(|image| {
            set.push(Axis(0), image?.view()).expect("every image has the model's size");
            Ok(set.len_of(Axis(0)) - 1)
        })
    }));
    let mut adjustment = select_adjustment(model, &set, preparation.as_is);
    adjustment.apply_to(&mut set);
    let is_set_usable = preparation.as_is || !needs_framing(model, set.view(), adjustment);
    if !is_set_usable {
        adjustment = Adjustment::IDENTITY;
    }
    let prepared = map_indices(count, |index| {
        let is_pending =
            rows[index].as_ref().is_none_or(|row: &Result<_, Error>| row.is_ok() && !is_set_usable);
        progress.advance_by(usize::from(rows[index].is_none()));
        is_pending.then(|| prepare_individually(model, source, index, preparation))
    });
    let images = prepared.into_iter().zip(rows).filter_map(|(prepared, row)| {
        prepared.or_else(|| Some(row?.map(|row| set.select(Axis(0), &[row]))))
    });
    PreparedSet { images: images.collect(), adjustment }
}

/// Whether converted and adjusted pictures are drawings or photos of digits, not data set images.
fn needs_framing(model: &Model, images: ArrayView3<'_, u8>, adjustment: Adjustment) -> bool {
    let appearance = model.appearance();
    let is_majority = |count: usize| count * 2 > images.len_of(Axis(0));
    // The training pictures were not framed, and up to a quarter of them are off centre.
    let resembles_training_pictures = || {
        model.input().is_some_and(|input| input.from_pictures)
            && !model.is_style_explicit()
            && !adjustment.inverts
            && is_majority(appearance.count_empty_backgrounds(images))
    };
    appearance.style == Style::Mnist
        && !resembles_training_pictures()
        && !is_majority(appearance.count_framed(images))
}

/// With `as_is`, only the model's own pixel range applies.
pub(super) fn select_adjustment(model: &Model, images: &Array3<u8>, as_is: bool) -> Adjustment {
    match model.input() {
        Some(input) if as_is => input.normalization.training_adjustment(),
        _ => model.resolve_adjustment(images.view()),
    }
}

fn map_indices<T: Send>(count: usize, map: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    // Starting the thread pool takes longer than one small picture.
    if count == 1 { vec![map(0)] } else { (0..count).into_par_iter().map(map).collect() }
}

/// `None` if the picture cannot be part of the model's data set.
fn convert_like_loader(
    model: &Model,
    source: &dyn PictureSource,
    index: usize,
    preparation: Preparation,
) -> Option<Result<Array2<u8>, Error>> {
    let appearance = model.appearance();
    let Size { width, height } = appearance.size;
    let size = if preparation.transpose { Size::new(height, width) } else { appearance.size };
    let accepts_any_size = preparation.as_is || {
        let input = model.input()?;
        // Inverting pictures one by one is safe only if the training images have a single polarity.
        let is_photo_model = input.from_pictures || input.normalization.has_inverted_images();
        input.resized || appearance.style == Style::Plain && is_photo_model
    };
    if preparation.line || !accepts_any_size && source.read_size(index).ok()? != size {
        return None;
    }
    Some(source.decode(index, Some(size)).map(|picture| {
        let image = picture::convert_picture(picture, Some(size)).pixels;
        if preparation.transpose { image.reversed_axes() } else { image }
    }))
}

fn prepare_individually(
    model: &Model,
    source: &dyn PictureSource,
    index: usize,
    preparation: Preparation,
) -> Result<Array3<u8>, Error> {
    let mut picture =
        source.decode_preview(index, model).map_or_else(|| source.decode(index, None), Ok)?;
    if preparation.transpose {
        picture.apply_orientation(Orientation::Rotate90FlipH);
    }
    let appearance = model.appearance();
    Ok(if preparation.line {
        appearance.prepare_line(&picture)?
    } else {
        appearance.prepare(&picture)?.insert_axis(Axis(0))
    })
}

/// One picture in memory.
struct SinglePicture<'a> {
    content: PictureContent<'a>,
    min_white_level: u16,
}

#[derive(Clone, Copy)]
enum PictureContent<'a> {
    Decoded(&'a DynamicImage),
    Encoded(&'a [u8]),
}

impl PictureSource for SinglePicture<'_> {
    fn picture_count(&self) -> usize {
        1
    }

    fn read_size(&self, _: usize) -> Result<Size, Error> {
        Ok(match self.content {
            PictureContent::Decoded(picture) => {
                Size::new(picture.width() as usize, picture.height() as usize)
            }
            PictureContent::Encoded(bytes) => picture::read_size(bytes, Page::default())?,
        })
    }

    fn decode(&self, _: usize, target_size: Option<Size>) -> Result<DynamicImage, Error> {
        let mut picture = match self.content {
            PictureContent::Decoded(picture) => picture.clone(),
            PictureContent::Encoded(bytes) => {
                picture::decode_page(bytes, Page::default(), target_size)?
            }
        };
        if let Some(white_level) = picture::find_white_level(&picture) {
            picture::expand_samples(&mut picture, white_level.max(self.min_white_level));
        }
        Ok(picture)
    }

    fn decode_preview(&self, _: usize, model: &Model) -> Option<DynamicImage> {
        let PictureContent::Encoded(bytes) = self.content else { return None };
        model.appearance().preview(bytes)
    }
}
