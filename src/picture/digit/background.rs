//! Background estimation: a grey picture → the ink level of each pixel, for any polarity and lighting.

use std::iter::repeat_n;

use image::GrayImage;

use crate::picture::histogram::Histogram;

/// The minimum contrast, of 255, that counts as ink in a picture without noise.
pub(in crate::picture) const MIN_CONTRAST: u8 = 10;

/// How a picture is extended past its edges.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Padding {
    /// Edge pixels repeat: a dark band along an edge is a desk or a shadow.
    Replicate,
    /// Background: the picture was cropped to its ink, and a dark band along an edge is a stroke.
    Background,
}

/// The ink on a picture.
pub(super) struct Foreground {
    /// 0 for the background, up to 255 for black on white.
    pub ink: GrayImage,
    /// The level that noise does not reach.
    pub noise_floor: u8,
}

/// Finds the ink, dark or light.
pub(super) fn extract_foreground(picture: &GrayImage, padding: Padding) -> Foreground {
    let [original, inverted] =
        [false, true].map(|invert| BackgroundModel::new(picture, invert, padding));
    // The edge of a desk raises the cost of both polarities. A mostly bright picture then has dark ink.
    let is_bright = Histogram::new(picture.iter().step_by(7).copied()).compute_quantile(0.3) > 100;
    let cost_factor = if is_bright { 4 } else { 1 };
    if original.compute_polarity_cost() <= cost_factor * inverted.compute_polarity_cost() {
        original.to_foreground()
    } else {
        inverted.to_foreground()
    }
}

/// Finds the ink where `mask` is 255. The background there is dark, or else light.
pub(super) fn extract_masked_foreground(
    picture: &GrayImage,
    mask: &GrayImage,
    is_dark: bool,
) -> Foreground {
    let mut model = BackgroundModel::new(picture, is_dark, Padding::Replicate);
    model.background.iter_mut().zip(mask.iter()).for_each(|(background, mask)| *background &= mask);
    model.to_foreground()
}

/// How far from the edge a cropped stroke may begin, as its outline is soft.
pub(super) fn compute_edge_margin(picture: &GrayImage) -> usize {
    (picture.height() / 32).min(picture.width() / 8) as usize
}

/// Whether both ink and background reach three sides, as they do on a picture cropped to its ink.
pub(super) fn is_cropped_on_three_sides(picture: &GrayImage) -> bool {
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let (levels, border) = (picture.as_raw(), compute_edge_margin(picture));
    let line = |start: usize, step, len| levels[start..].iter().step_by(step).take(len).copied();
    let rows = [[0, border], [height - 1, height - 1 - border]]
        .map(|ys| ys.map(|y| line(y * width, 1, width)));
    let columns =
        [[0, border], [width - 1, width - 1 - border]].map(|xs| xs.map(|x| line(x, width, height)));
    let contrast = (Histogram::new(levels.iter().step_by(7).copied()).range() / 3 * 2).max(96);
    let sides =
        rows.into_iter().chain(columns).map(|[edge, inner]| Histogram::new(edge.chain(inner)));
    sides.filter(|side| side.range() > contrast).count() >= 3
}

/// A picture interpreted as dark ink on a light background, and the estimate of that background.
struct BackgroundModel {
    levels: Vec<u8>,
    /// The picture without its ink.
    background: Vec<u8>,
    width: usize,
    window: usize,
}

impl BackgroundModel {
    /// The background is the morphological closing: it fills whatever is dark and narrower than the
    /// window, and preserves the edge of a shadow. imageproc's closing takes time in
    /// proportion to the window's area, and this one to the logarithm of its side.
    fn new(picture: &GrayImage, invert: bool, padding: Padding) -> Self {
        let levels: Vec<u8> =
            picture.iter().map(|&level| if invert { !level } else { level }).collect();
        let (width, height) = (picture.width() as usize, picture.height() as usize);
        let window = match padding {
            Padding::Replicate => (levels.len().isqrt() * 7 / 20).min(width.min(height) * 3 / 4),
            Padding::Background => (2 * width).min(height * 4 / 5),
        };
        let window = window.max(3);
        let margin = window - 1;
        let stride = width + 2 * margin;
        let max_level = levels.iter().fold(0, |max_level, &level| level.max(max_level));
        let outside = |edge: u8| if padding == Padding::Replicate { edge } else { max_level };
        let mut padded = Vec::with_capacity(stride * (height + 2 * margin));
        for y in 0..height + 2 * margin {
            let nearest = y.clamp(margin, margin + height - 1);
            let row = &levels[(nearest - margin) * width..][..width];
            padded.extend(repeat_n(outside(row[0]), margin));
            padded
                .extend(row.iter().map(|&level| if y == nearest { level } else { outside(level) }));
            padded.extend(repeat_n(outside(row[width - 1]), margin));
        }
        let closed = filter_extremum(
            filter_extremum(padded, window, stride, u8::max),
            window,
            stride,
            u8::min,
        );
        let background =
            closed.chunks(stride).map(|row| &row[..width]).collect::<Vec<_>>().concat();
        Self { levels, background, width, window }
    }

    fn to_foreground(&self) -> Foreground {
        // Shade scales ink and background alike. A far darker region is the surrounding surface.
        let bright_level =
            Histogram::new(self.background.iter().step_by(7).copied()).compute_quantile(0.97);
        let (surround_level, min_background) = (bright_level / 3, u16::from(bright_level) * 2 / 3);
        let gain = |background: u16| {
            if background > surround_level.into() {
                0xffff / background.max(min_background)
            } else {
                0
            }
        };
        let gains: [u16; 256] = std::array::from_fn(|background| gain(background as u16));
        let mut ink = GrayImage::new(self.width as u32, (self.levels.len() / self.width) as u32);
        for (ink, (&level, &background)) in
            ink.iter_mut().zip(self.levels.iter().zip(&self.background))
        {
            *ink = ((u16::from(background.saturating_sub(level)) * gains[usize::from(background)])
                >> 8) as u8;
        }

        // The background was taken from the lightest pixels, so noise leaves an offset and a spread.
        let is_background =
            |&(&ink, &background): &(&u8, &u8)| ink < 96 && background > surround_level;
        let levels = Histogram::new(
            ink.iter().zip(&self.background).step_by(3).filter(is_background).map(|p| *p.0),
        );
        let offset = levels.compute_quantile(0.5);
        let deviation = offset - levels.compute_quantile(0.16);
        ink.iter_mut().for_each(|level| *level = level.saturating_sub(offset));
        Foreground { ink, noise_floor: deviation.saturating_mul(4).max(MIN_CONTRAST) }
    }

    /// The cost of this polarity, lower for a better fit. With the wrong polarity the background
    /// keeps the digit's outline, or else most of the picture and its border are classified as ink.
    fn compute_polarity_cost(&self) -> u64 {
        let Self { levels, background, width, window } = self;
        let (lag, height) = (window.div_ceil(8), levels.len() / width);
        let (mut roughness, mut ink, mut border) = (0, 0, 0);
        for (y, (row, observed)) in background.chunks(*width).zip(levels.chunks(*width)).enumerate()
        {
            roughness += sum_squared_differences(row, row.get(lag..).unwrap_or_default());
            roughness += sum_squared_differences(
                row,
                background.get((y + lag) * width..).unwrap_or_default(),
            );
            ink += sum_squared_differences(row, observed);
            border += if y == 0 || y == height - 1 {
                sum_squared_differences(row, observed)
            } else {
                sum_squared_differences(&row[..1], observed)
                    + sum_squared_differences(&row[width - 1..], &observed[width - 1..])
            };
        }
        8 * roughness + ink + *window as u64 * border
    }
}

/// The sum of squared differences, over the length of the shorter.
fn sum_squared_differences(a: &[u8], b: &[u8]) -> u64 {
    let square = |(a, b): (&u8, &u8)| u32::from(u16::from(a.abs_diff(*b)).pow(2));
    let part = |(a, b): (&[u8], &[u8])| u64::from(a.iter().zip(b).map(square).sum::<u32>());
    a.chunks(1 << 16).zip(b.chunks(1 << 16)).map(part).sum()
}

/// Replaces each level by the extremum of the `side` × `side` square whose top left corner it is.
fn filter_extremum(
    mut levels: Vec<u8>,
    side: usize,
    stride: usize,
    select: impl Fn(u8, u8) -> u8,
) -> Vec<u8> {
    let mut next = Vec::with_capacity(levels.len());
    for step in [stride, 1] {
        let mut covered = 1;
        while covered < side {
            let shift = covered.min(side - covered);
            next.clear();
            next.extend(levels.iter().zip(&levels[shift * step..]).map(|(&a, &b)| select(a, b)));
            std::mem::swap(&mut levels, &mut next);
            covered += shift;
        }
    }
    levels
}
