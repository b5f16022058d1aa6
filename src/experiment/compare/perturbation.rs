//! Changes to test images, for measuring robustness.

use std::f64::consts::PI;
use std::fmt;
use std::str::FromStr;

use image::{GrayImage, Luma};
use imageproc::geometric_transformations::{Border, Interpolation, Projection, warp};
use ndarray::Array2;
use serde::{Serialize, Serializer};

use crate::Size;
use crate::util::parallel::par_map_rows;
use crate::util::rng::Rng;
use crate::util::validation::{IllegalSetting, check_rule};

/// A change to every test image. Its text form is `KIND=AMOUNT`.
///
/// ```
/// use hoglet::experiment::Perturbation;
///
/// assert_eq!("shift=2".parse(), Ok(Perturbation::Shift(2.0)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Perturbation {
    /// The unchanged images.
    None,
    /// A translation in pixels: right, down, left or up, by the row index modulo 4.
    Shift(f64),
    /// A rotation in degrees: clockwise for even row indices, counterclockwise for odd ones.
    Rotate(f64),
    /// Gaussian noise with this standard deviation in grey levels, clipped to 0–255.
    Noise(f64),
    /// A factor on each pixel's difference from the background level.
    Contrast(f64),
}

impl Perturbation {
    /// `none`, `shift`, `rotate`, `noise` or `contrast`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Shift(_) => "shift",
            Self::Rotate(_) => "rotate",
            Self::Noise(_) => "noise",
            Self::Contrast(_) => "contrast",
        }
    }

    /// The pixels, degrees, grey levels or factor; 0 for [`None`](Self::None).
    pub fn amount(&self) -> f64 {
        match *self {
            Self::None => 0.0,
            Self::Shift(amount)
            | Self::Rotate(amount)
            | Self::Noise(amount)
            | Self::Contrast(amount) => amount,
        }
    }

    pub(super) fn check_amount(&self, size: Size) -> Result<(), IllegalSetting> {
        let max_shift = size.width.min(size.height) - 1;
        let (is_valid, rule) = match *self {
            Self::None => return Ok(()),
            Self::Shift(pixels) => (
                (0.0..=max_shift as f64).contains(&pixels),
                format!("from 0 to {max_shift} pixels for images of {size}"),
            ),
            Self::Rotate(degrees) => {
                ((0.0..=180.0).contains(&degrees), "from 0 to 180 degrees".to_owned())
            }
            Self::Noise(levels) => {
                ((0.0..=255.0).contains(&levels), "from 0 to 255 grey levels".to_owned())
            }
            Self::Contrast(factor) => {
                (factor > 0.0 && factor <= 255.0, "a factor above 0 and at most 255".to_owned())
            }
        };
        check_rule(is_valid, "perturbation", self, rule)
    }

    /// The perturbed `images`, one to a row. `rows` has their row indices in the task, so an image
    /// changes in the same way in every split and at any thread count.
    pub(super) fn perturb_images(
        &self,
        images: &[&[u8]],
        rows: &[usize],
        size: Size,
        seed: u32,
    ) -> Array2<u8> {
        par_map_rows(images, size.area(), |first_index, images, output| {
            let outputs = output.chunks_exact_mut(size.area());
            for ((image, &row), output) in images.iter().zip(&rows[first_index..]).zip(outputs) {
                output.copy_from_slice(image);
                self.perturb_image(output, row, size, seed);
            }
        })
    }

    fn perturb_image(&self, pixels: &mut [u8], row: usize, size: Size, seed: u32) {
        match *self {
            Self::None => {}
            Self::Shift(distance) => {
                let [x, y] = [[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]][row % 4]
                    .map(|unit| (unit * distance) as f32);
                warp_image(pixels, size, Projection::translate(x, y));
            }
            Self::Rotate(degrees) => {
                let [x, y] = [size.width, size.height].map(|side| (side - 1) as f32 / 2.0);
                let angle = ([1.0, -1.0][row % 2] * degrees).to_radians() as f32;
                let rotation = Projection::translate(-x, -y)
                    .and_then(Projection::rotate(angle))
                    .and_then(Projection::translate(x, y));
                warp_image(pixels, size, rotation);
            }
            Self::Noise(deviation) => {
                let mut rng = Rng::new(seed.wrapping_add(row as u32));
                // The Box–Muller transform gives two normal samples for two uniform ones.
                for pair in pixels.chunks_mut(2) {
                    let radius = deviation * (-2.0 * (0.5 - rng.next_symmetric(0.5)).ln()).sqrt();
                    let samples: [f64; 2] = rng.next_symmetric(PI).sin_cos().into();
                    for (pixel, sample) in pair.iter_mut().zip(samples) {
                        *pixel = (f64::from(*pixel) + radius * sample).round() as u8;
                    }
                }
            }
            Self::Contrast(factor) => {
                let background = f64::from(estimate_background(pixels, size));
                for pixel in pixels {
                    *pixel = (background + factor * (f64::from(*pixel) - background)).round() as u8;
                }
            }
        }
    }
}

/// The median of the border pixels.
fn estimate_background(pixels: &[u8], Size { width, height }: Size) -> u8 {
    let top_and_bottom = pixels[..width].iter().chain(&pixels[(height - 1) * width..]);
    let sides = pixels.chunks_exact(width).flat_map(|line| [line[0], line[width - 1]]);
    let mut border = Vec::from_iter(top_and_bottom.copied().chain(sides));
    let median_index = border.len() / 2;
    *border.select_nth_unstable(median_index).1
}

fn warp_image(pixels: &mut [u8], size: Size, projection: Projection) {
    let border = Border::Constant(Luma([estimate_background(pixels, size)]));
    let image = GrayImage::from_raw(size.width as u32, size.height as u32, pixels.to_vec())
        .expect("`pixels` has `size.area()` values");
    pixels.copy_from_slice(&warp(&image, projection, Interpolation::Bilinear, border));
}

impl fmt::Display for Perturbation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str(self.kind()),
            _ => write!(f, "{}={}", self.kind(), self.amount()),
        }
    }
}

impl Serialize for Perturbation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for Perturbation {
    type Err = IllegalSetting;

    fn from_str(text: &str) -> Result<Self, IllegalSetting> {
        let perturbation = text.split_once('=').and_then(|(kind, amount)| {
            let amount = amount.trim().parse().ok()?;
            [Self::Shift, Self::Rotate, Self::Noise, Self::Contrast]
                .map(|construct| construct(amount))
                .into_iter()
                .find(|perturbation| perturbation.kind() == kind.trim())
        });
        perturbation.ok_or_else(|| IllegalSetting {
            key: "perturbation",
            value: text.to_owned(),
            rule: "shift=PIXELS, rotate=DEGREES, noise=GREY_LEVELS or contrast=FACTOR".to_owned(),
        })
    }
}
