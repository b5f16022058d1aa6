//! Images, heat maps and glyphs, for embedding in a page or an SVG.

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::png::PngEncoder;
use image::imageops::FilterType;
use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage};
use minijinja::{Value, context};
use ndarray::ArrayView2;

use super::glyph::Glyph;
use super::svg::Color;
use crate::Size;

/// The longest side of an image in a page. A larger image is reduced.
pub(crate) const MAX_THUMBNAIL_SIDE: u32 = 96;

pub(crate) enum Picture {
    Raster(DynamicImage),
    Glyph(Glyph),
}

pub(crate) fn to_gray_image(pixels: ArrayView2<'_, u8>) -> GrayImage {
    let (width, height) = (pixels.ncols() as u32, pixels.nrows() as u32);
    GrayImage::from_fn(width, height, |x, y| Luma([pixels[[y as usize, x as usize]]]))
}

pub(crate) fn encode_png(image: &DynamicImage) -> Vec<u8> {
    let mut bytes = Vec::new();
    image.write_with_encoder(PngEncoder::new(&mut bytes)).expect("encoding to memory cannot fail");
    bytes
}

impl Picture {
    pub(crate) fn from_pixels(pixels: ArrayView2<'_, u8>) -> Self {
        Self::Raster(to_gray_image(pixels).into())
    }

    /// A heat map of row-major `values`, from red at −1 through white to blue at 1.
    pub(crate) fn from_signed_values(values: &[f64], size: Size) -> Self {
        let get_pixel = |x: u32, y: u32| {
            let value = values[y as usize * size.width + x as usize];
            // Few levels keep the file small.
            Rgb(Color::from_signed_value((value * 16.0).round() / 16.0).rgb)
        };
        Self::Raster(RgbImage::from_fn(size.width as u32, size.height as u32, get_pixel).into())
    }

    /// The picture in a frame, as SVG elements that fill the given rectangle.
    pub(crate) fn to_svg(&self, [x, y]: [f64; 2], [width, height]: [f64; 2]) -> String {
        let bounds = format!(r#"x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}""#);
        let content = match self {
            Self::Raster(image) => {
                // Some viewers ignore `image-rendering`, and would blur the pixels of a small image.
                let zoom = (2.0 * width.max(height)) as u32 / image.width().max(image.height());
                let [columns, rows] =
                    [image.width(), image.height()].map(|side| side * zoom.max(1));
                let png = encode_png(&image.resize_exact(columns, rows, FilterType::Nearest));
                format!(
                    r#"<image {bounds} preserveAspectRatio="none" xlink:href="data:image/png;base64,{}"/>"#,
                    BASE64_STANDARD.encode(png)
                )
            }
            Self::Glyph(glyph) => format!(
                r#"<g class="glyph" transform="translate({x:.1} {y:.1}) scale({:.5} {:.5})">{}</g>"#,
                width / glyph.size[0],
                height / glyph.size[1],
                glyph.to_svg_elements()
            ),
        };
        format!("{content}<rect {bounds} fill=\"none\" stroke=\"#9aa2b1\"/>\n")
    }
}

/// The argument of the `picture` macro in `parts.html`.
impl From<Picture> for Value {
    fn from(picture: Picture) -> Self {
        match picture {
            Picture::Raster(mut image) => {
                if image.width().max(image.height()) > MAX_THUMBNAIL_SIDE {
                    image = image.thumbnail(MAX_THUMBNAIL_SIDE, MAX_THUMBNAIL_SIDE);
                }
                context! { png => Value::from_safe_string(BASE64_STANDARD.encode(encode_png(&image))) }
            }
            Picture::Glyph(glyph) => context! {
                width => glyph.size[0],
                height => glyph.size[1],
                elements => Value::from_safe_string(glyph.to_svg_elements()),
            },
        }
    }
}
