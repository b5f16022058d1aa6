//! Pictures made from MNIST's digits, and a classifier for them that is independent of the crate.

use std::sync::LazyLock;

use hoglet::Size;
use hoglet::data::{self, DataOptions, Part};
use hoglet::picture::{Appearance, Ink, Style};
use image::imageops::{self, FilterType};
use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage};
use ndarray::{Array3, ArrayView2, Axis, s};
use rand_mt::Mt;

pub const MNIST: Appearance =
    Appearance { size: Size::square(28), ink: Ink::Light, style: Style::Mnist };

pub static DIGITS: LazyLock<Array3<u8>> = LazyLock::new(|| load_mnist(Part::Test));

pub fn load_mnist(part: Part) -> Array3<u8> {
    let options = DataOptions { source: "builtin:mnist".to_owned(), ..DataOptions::default() };
    data::load_part(&options, part, MNIST.size).unwrap().images
}

pub fn to_gray_image(image: ArrayView2<'_, u8>) -> GrayImage {
    let (height, width) = image.dim();
    GrayImage::from_raw(width as u32, height as u32, image.iter().copied().collect()).unwrap()
}

/// A test digit, with its frame, at `side` pixels.
pub fn render_digit(index: usize, side: u32) -> GrayImage {
    imageops::resize(
        &to_gray_image(DIGITS.index_axis(Axis(0), index)),
        side,
        side,
        FilterType::CatmullRom,
    )
}

/// Light ink on black: each test digit at `side` pixels, with its corner at a position.
pub fn render_digits(
    width: u32,
    height: u32,
    side: u32,
    digits: &[(usize, u32, u32)],
) -> GrayImage {
    let mut sheet = GrayImage::new(width, height);
    for &(index, left, top) in digits {
        for (x, y, &Luma([ink])) in render_digit(index, side).enumerate_pixels() {
            sheet[(left + x, top + y)][0] |= ink;
        }
    }
    sheet
}

/// One digit, at a size and a position that depend on its index.
pub fn render_single_digit(index: usize) -> GrayImage {
    let step = index as u32;
    render_digits(
        360,
        300,
        70 + step * 37 % 130,
        &[(index, 10 + step * 53 % 140, 10 + step * 29 % 80)],
    )
}

pub fn colorize(ink: &GrayImage, paper: [u8; 3], pen: [u8; 3]) -> RgbImage {
    RgbImage::from_fn(ink.width(), ink.height(), |x, y| {
        let fraction = f32::from(ink[(x, y)][0]) / 255.0;
        Rgb([0, 1, 2]
            .map(|c| (f32::from(paper[c]) * (1.0 - fraction) + f32::from(pen[c]) * fraction) as u8))
    })
}

pub fn render_page(ink: &GrayImage) -> RgbImage {
    colorize(ink, [230, 224, 208], [30, 40, 100])
}

/// Adds uneven light and noise to a scene, of which `shade` lets through a fraction at each pixel.
pub fn add_lighting_and_noise(
    mut scene: RgbImage,
    shade: impl Fn(u32, u32) -> f32,
) -> DynamicImage {
    let (width, mut random) = (scene.width() as f32, Mt::new(1));
    for (x, y, pixel) in scene.enumerate_pixels_mut() {
        let light = (0.65 + 0.35 * x as f32 / width) * shade(x, y);
        let noise = random.next_u32().count_ones() as f32 * 1.5 - 24.0;
        pixel.0 = pixel.0.map(|level| (f32::from(level) * light + noise) as u8);
    }
    scene.into()
}

pub fn render_photo(ink: &GrayImage) -> DynamicImage {
    add_lighting_and_noise(render_page(ink), |_, _| 1.0)
}

/// The cosine of the angle between two images.
pub fn compute_cosine_similarity(a: ArrayView2<'_, u8>, b: ArrayView2<'_, u8>) -> f32 {
    let [a, b] = [a.mapv(f32::from), b.mapv(f32::from)];
    (&a * &b).sum() / ((&a * &a).sum() * (&b * &b).sum()).sqrt()
}

/// The labels of the first test digits.
pub const LABELS: &str = "7210414959069015973496654074013134727121";

/// The label of the one among those that an image is most like, give or take a move by one pixel.
pub fn identify_digit(image: ArrayView2<'_, u8>) -> char {
    let score = |index: &usize| {
        let inner = DIGITS.slice(s![*index, 1..27, 1..27]);
        image
            .windows((26, 26))
            .into_iter()
            .map(|moved| compute_cosine_similarity(moved, inner))
            .fold(0.0, f32::max)
    };
    LABELS.char_indices().max_by(|a, b| score(&a.0).total_cmp(&score(&b.0))).unwrap().1
}
