//! An image beside its HOG.

use image::imageops::{self, FilterType};
use image::{GrayImage, Luma};
use ndarray::{Array2, ArrayView2, Axis};

use crate::features::{Extractor, FeatureError, HogOptions, PreprocessOptions};
use crate::report::drawing::glyph::{Glyph, GlyphLayout, normalize_strengths};
use crate::report::drawing::picture::{Picture, encode_png, to_gray_image};
use crate::report::drawing::svg::{CONTENT_TOP, Color, MARGIN, draw_text, render_document};
use crate::report::format::format_descriptor;
use crate::text::thousands;

/// The most stars along a side. More cells are merged.
const MAX_STARS: usize = 64;
/// The longer side of a panel in an SVG, in pixels. A PNG has twice the resolution.
const PANEL_SIDE: f64 = 384.0;
const MIN_DOCUMENT_WIDTH: f64 = 560.0;
/// The least width of a panel's column, which its caption needs.
const MIN_COLUMN_WIDTH: f64 = 130.0;

/// An image, the same image after any preprocessing, and its HOG as a star of strokes in each cell.
///
/// ```
/// use hoglet::report::figures::HogFigure;
///
/// let image = ndarray::Array2::from_shape_fn((28, 28), |(_, x)| if x < 14 { 0 } else { 255 });
/// let figure = HogFigure::new(image.view(), Default::default(), Default::default())?;
/// assert!(figure.to_svg("edge.png").contains("324 values"));
/// assert!(figure.to_png().starts_with(b"\x89PNG"));
/// # Ok::<(), hoglet::features::FeatureError>(())
/// ```
#[derive(Clone, Debug)]
pub struct HogFigure {
    /// Each image with its caption.
    images: Vec<(&'static str, Array2<u8>)>,
    glyph: Glyph,
    hog: HogOptions,
    preprocess: PreprocessOptions,
    feature_count: usize,
}

impl HogFigure {
    /// Computes the descriptor of `image`, whose shape is (height, width).
    ///
    /// # Errors
    /// `hog` is not a valid geometry, or its window is not the size of `image`.
    pub fn new(
        image: ArrayView2<'_, u8>,
        hog: HogOptions,
        preprocess: PreprocessOptions,
    ) -> Result<Self, FeatureError> {
        let extractor = Extractor::hog(hog, preprocess)?;
        let descriptor = extractor.compute(image.insert_axis(Axis(0)))?;
        let layout = GlyphLayout::new(&hog, MAX_STARS);
        let means =
            layout.compute_means(&Vec::from_iter(descriptor.iter().copied().map(f64::from)));
        let mut images = vec![("Image", image.to_owned())];
        if preprocess != PreprocessOptions::default() {
            images.push(("Preprocessed", extractor.preprocess_image(image)));
        }
        let glyph = layout.draw_glyph(&normalize_strengths(&means), true);
        Ok(Self { images, glyph, hog, preprocess, feature_count: descriptor.len() })
    }

    /// The length of the descriptor.
    pub fn feature_count(&self) -> usize {
        self.feature_count
    }

    /// The panels with their captions, under a title that names `source` and the HOG settings.
    pub fn to_svg(&self, source: &str) -> String {
        let size = self.compute_panel_size(PANEL_SIDE);
        let images = self.images.iter().map(|(caption, image)| {
            (format!("{caption}, {}", self.hog.window), Picture::from_pixels(image.view()))
        });
        let caption = format!("HOG, {} values", thousands(self.feature_count));
        let (mut body, mut x) = (String::new(), MARGIN);
        for (caption, picture) in images.chain([(caption, Picture::Glyph(self.glyph.clone()))]) {
            let column_width = size[0].max(MIN_COLUMN_WIDTH);
            body += &picture.to_svg([x + (column_width - size[0]) / 2.0, CONTENT_TOP], size);
            let attributes = format!(
                r#"class="caption" x="{:.1}" y="{:.1}" text-anchor="middle" fill="{}""#,
                x + column_width / 2.0,
                CONTENT_TOP + size[1] + 19.0,
                Color::BLACK
            );
            body += &draw_text(&attributes, &caption, column_width + MARGIN);
            x += column_width + MARGIN;
        }
        let size = [x.max(MIN_DOCUMENT_WIDTH), CONTENT_TOP + size[1] + 19.0 + MARGIN];
        let subtitle = format_descriptor(&self.hog, self.preprocess);
        render_document(&format!("The HOG of {source}"), &subtitle, size, &body)
    }

    /// The panels alone, side by side, as a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let [width, height] = self.compute_panel_size(2.0 * PANEL_SIDE).map(|side| side as u32);
        let is_enlarged = width as usize >= self.hog.window.width;
        let filter = if is_enlarged { FilterType::Nearest } else { FilterType::Triangle };
        let resize_image = |(_, image): &(_, Array2<u8>)| {
            imageops::resize(&to_gray_image(image.view()), width, height, filter)
        };
        let panels =
            self.images.iter().map(resize_image).chain([self.glyph.to_image(width, height)]);
        let pitch = width + MARGIN as u32;
        let mut canvas =
            GrayImage::from_pixel(self.images.len() as u32 * pitch + width, height, Luma([255]));
        for (index, panel) in (0..).zip(panels) {
            imageops::replace(&mut canvas, &panel, index * i64::from(pitch), 0);
        }
        encode_png(&canvas.into())
    }

    fn compute_panel_size(&self, longer_side: f64) -> [f64; 2] {
        let window = self.hog.window;
        let zoom = longer_side / window.width.max(window.height) as f64;
        [window.width, window.height].map(|side| (side as f64 * zoom).round().max(1.0))
    }
}
