//! Brings a set of images to the pixel range and the polarity of the training images.

use std::num::NonZeroU8;

use ndarray::{Array3, ArrayView2, ArrayView3, Axis, CowArray, Ix3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::polarity::{Ink, estimate_ink, is_inverted};

/// The number of images that it takes to infer a range that is only 2 to 8 times narrower.
const MIN_IMAGE_COUNT: usize = 20;

/// The pixel range and the polarity of a training set.
///
/// Another set is adjusted as a whole, and only if it cannot be a subset of the training set. So
/// training images, alone or together, are never inverted or rescaled differently.
///
/// ```
/// use hoglet::picture::Normalization;
/// use ndarray::array;
///
/// let mut train = array![[[0, 0, 0], [0, 16, 8], [0, 0, 0]]];
/// let normalization = Normalization::fit(&mut train);
/// assert_eq!(train, array![[[0, 0, 0], [0, 255, 128], [0, 0, 0]]]);
///
/// let mut negative = !&train;
/// assert!(normalization.apply(&mut negative).inverts);
/// assert_eq!(negative, train);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Normalization {
    /// The input level that becomes 255.
    max_level: NonZeroU8,
    ink: Ink,
    /// The number of training images that are not blank and stay in the lower half of the range.
    dim_count: usize,
    /// The number of training images with the opposite polarity to `ink`.
    inverted_count: usize,
}

/// The mapping of grey levels for one set of images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Adjustment {
    /// The input level that becomes 255.
    pub max_level: NonZeroU8,
    /// Whether the levels are then inverted.
    pub inverts: bool,
}

impl Normalization {
    /// Measures training images of shape (images, height, width), and expands them to 0–255 if
    /// their maximum is below 128.
    pub fn fit(images: &mut Array3<u8>) -> Self {
        let max_level = select_max_level(find_max_level(images.view(), 128));
        Adjustment { max_level, inverts: false }.apply_to(images);
        let ink = estimate_ink(images.view());
        let (dim_count, inverted_count) = (images.outer_iter().into_par_iter().with_min_len(4096))
            .map(|image| (usize::from(is_dim(image, 127)), usize::from(is_inverted(image, ink))))
            .reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        Self { max_level, ink, dim_count, inverted_count }
    }

    /// Brings `images` to 0–255 and to the training polarity, and returns what was done.
    pub fn apply(&self, images: &mut Array3<u8>) -> Adjustment {
        let adjustment = self.resolve_adjustment(images.view());
        adjustment.apply_to(images);
        adjustment
    }

    /// What [`fit`](Self::fit) did to the training images.
    pub fn training_adjustment(&self) -> Adjustment {
        Adjustment { max_level: self.max_level, inverts: false }
    }

    pub(crate) fn has_inverted_images(&self) -> bool {
        self.inverted_count > 0
    }

    /// A note for the user, if the training images were expanded.
    pub fn format_note(&self) -> Option<String> {
        self.training_adjustment().format_notes().pop()
    }

    /// What [`apply`](Self::apply) would do to `images`.
    pub fn resolve_adjustment(&self, images: ArrayView3<'_, u8>) -> Adjustment {
        let inverted_count =
            images.outer_iter().filter(|&image| is_inverted(image, self.ink)).count();
        Adjustment {
            max_level: self.resolve_max_level(images),
            inverts: inverted_count * 2 > images.len_of(Axis(0))
                && inverted_count > self.inverted_count,
        }
    }

    fn resolve_max_level(&self, images: ArrayView3<'_, u8>) -> NonZeroU8 {
        let expected = self.max_level.get();
        let actual = find_max_level(
            images,
            expected.saturating_add(expected / 4).saturating_add(1).max(128),
        );
        // A small training set may fall just short of its range, such as 15 of 0–16.
        let is_wider = actual > expected.saturating_add(expected / 4);
        let is_narrower = actual <= expected / 2 && {
            let count = images.outer_iter().filter(|&image| is_dim(image, actual)).count();
            count > self.dim_count && (actual <= expected / 8 || count >= MIN_IMAGE_COUNT)
        };
        if is_wider || is_narrower { select_max_level(actual) } else { self.max_level }
    }
}

impl Adjustment {
    /// Changes no level.
    pub const IDENTITY: Self = Self { max_level: NonZeroU8::MAX, inverts: false };

    /// One note for the user for each change.
    pub fn format_notes(&self) -> Vec<String> {
        let range = (self.max_level < NonZeroU8::MAX)
            .then(|| format!("rescaled the pixels from 0–{} to 0–255", self.max_level));
        let polarity =
            self.inverts.then(|| "inverted the images to match the training polarity".to_owned());
        range.into_iter().chain(polarity).collect()
    }

    pub(crate) fn apply_to(self, images: &mut Array3<u8>) {
        if self == Self::IDENTITY {
            return;
        }
        let max_level = usize::from(self.max_level.get());
        let table: [u8; 256] = std::array::from_fn(|level| {
            let expanded = ((level.min(max_level) * 255 + max_level / 2) / max_level) as u8;
            if self.inverts { !expanded } else { expanded }
        });
        images.mapv_inplace(|level| table[usize::from(level)]);
    }

    /// The adjusted images, copied only if they change.
    pub(crate) fn to_adjusted(self, images: ArrayView3<'_, u8>) -> CowArray<'_, u8, Ix3> {
        if self == Self::IDENTITY {
            return images.into();
        }
        let mut images = images.to_owned();
        self.apply_to(&mut images);
        images.into()
    }
}

/// The maximum level of `images`. The search stops after the first image that reaches `limit`.
fn find_max_level(images: ArrayView3<'_, u8>, limit: u8) -> u8 {
    let mut max_level = 0;
    for image in images.outer_iter() {
        max_level = image.fold(max_level, |max_level, &level| max_level.max(level));
        if max_level >= limit {
            break;
        }
    }
    max_level
}

fn select_max_level(observed: u8) -> NonZeroU8 {
    NonZeroU8::new(observed).filter(|level| level.get() < 128).unwrap_or(NonZeroU8::MAX)
}

/// Whether the maximum of `image` is in `1..=limit`.
fn is_dim(image: ArrayView2<'_, u8>, limit: u8) -> bool {
    // The middle row rules out nearly every image.
    !image.is_empty()
        && image.row(image.nrows() / 2).fold(0, |max_level, &level| level.max(max_level)) <= limit
        && (1..=limit).contains(&image.fold(0, |max_level, &level| level.max(max_level)))
}
