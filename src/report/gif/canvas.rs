//! Antialiased drawing in the 256 colours of a GIF. A palette index encodes a background, a
//! foreground, and the foreground's coverage.

use ab_glyph::{Font, FontRef, ScaleFont};

const LEVELS: u8 = 16;
const BACKGROUNDS: [[u8; 3]; 3] = [[255, 255, 255], [224, 235, 252], [253, 230, 226]];
const FOREGROUNDS: [[u8; 3]; 5] =
    [[28, 33, 44], [120, 128, 142], [30, 94, 204], [208, 48, 40], [240, 160, 0]];
const COLORS_PER_BACKGROUND: u8 = LEVELS * FOREGROUNDS.len() as u8;
/// The height of a line of text, and the width of a character, in pixels.
const TEXT_SIZE: f32 = 16.0;
pub(super) const CHARACTER_WIDTH: f64 = 8.3;

#[derive(Clone, Copy)]
pub(super) enum Background {
    Blue = 1,
    Red,
}

#[derive(Clone, Copy)]
pub(super) enum Foreground {
    Black,
    Grey,
    Blue,
    Red,
    Gold,
}

pub(super) struct Canvas {
    width: usize,
    pub(super) pixels: Vec<u8>,
    font: FontRef<'static>,
}

/// The red, green and blue of each colour.
pub(super) fn build_palette() -> Vec<u8> {
    let mix = |colour: u8| {
        let background = BACKGROUNDS[usize::from(colour / COLORS_PER_BACKGROUND)];
        let foreground = FOREGROUNDS[usize::from(colour % COLORS_PER_BACKGROUND / LEVELS)];
        let coverage = f32::from(colour % LEVELS) / f32::from(LEVELS - 1);
        [0, 1, 2].map(|channel| {
            (f32::from(background[channel]) * (1.0 - coverage)
                + f32::from(foreground[channel]) * coverage) as u8
        })
    };
    (0..COLORS_PER_BACKGROUND * BACKGROUNDS.len() as u8).flat_map(mix).collect()
}

impl Canvas {
    pub(super) fn new(width: usize, height: usize) -> Self {
        let font = FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR);
        Self { width, pixels: vec![0; width * height], font: font.expect("the font is valid") }
    }

    fn get_pixel_mut(&mut self, [x, y]: [f64; 2]) -> Option<&mut u8> {
        let is_inside = (0.0..self.width as f64).contains(&x) && y >= 0.0;
        self.pixels.get_mut(y as usize * self.width + x as usize).filter(|_| is_inside)
    }

    pub(super) fn set_background(&mut self, position: [f64; 2], background: Background) {
        self.get_pixel_mut(position)
            .into_iter()
            .for_each(|pixel| *pixel = background as u8 * COLORS_PER_BACKGROUND);
    }

    /// Draws a pixel with `coverage` from 0 to 1. Low coverage does not replace higher coverage.
    pub(super) fn blend_pixel(
        &mut self,
        position: [f64; 2],
        foreground: Foreground,
        coverage: f64,
    ) {
        let level = (coverage.clamp(0.0, 1.0) * f64::from(LEVELS - 1)).round() as u8;
        if let Some(pixel) = self.get_pixel_mut(position)
            && level > (*pixel % LEVELS).min(LEVELS / 2)
        {
            *pixel = *pixel - *pixel % COLORS_PER_BACKGROUND + foreground as u8 * LEVELS + level;
        }
    }

    /// Fills a shape within `half_width` of `centre`. `depth` maps an offset from `centre` to its
    /// signed distance from the outline, positive inside.
    pub(super) fn draw_shape(
        &mut self,
        centre: [f64; 2],
        half_width: f64,
        foreground: Foreground,
        depth: &dyn Fn(f64, f64) -> f64,
    ) {
        let [columns, rows] =
            centre.map(|x| (x - half_width - 1.0) as i32..=(x + half_width + 1.0) as i32);
        for y in rows.map(|y| f64::from(y) + 0.5) {
            for x in columns.clone().map(|x| f64::from(x) + 0.5) {
                self.blend_pixel([x, y], foreground, depth(x - centre[0], y - centre[1]) + 0.5);
            }
        }
    }

    /// Fills the rectangle between two corners.
    pub(super) fn draw_rectangle(
        &mut self,
        from: [f64; 2],
        to: [f64; 2],
        foreground: Foreground,
        coverage: f64,
    ) {
        for y in from[1] as i32..=to[1] as i32 {
            for x in from[0] as i32..=to[0] as i32 {
                self.blend_pixel([x, y].map(f64::from), foreground, coverage);
            }
        }
    }

    /// Writes `text` around the height `y`. `anchor` is the fraction of it that lies left of `x`.
    pub(super) fn draw_text(
        &mut self,
        [x, y]: [f64; 2],
        anchor: f64,
        foreground: Foreground,
        text: &str,
    ) {
        let font = self.font.clone().into_scaled(TEXT_SIZE);
        let left = x - anchor * CHARACTER_WIDTH * text.chars().count() as f64;
        for (index, character) in text.chars().enumerate() {
            let mut glyph = font.scaled_glyph(character);
            let origin = [left + CHARACTER_WIDTH * index as f64, (y + 5.0).round()];
            glyph.position = (origin[0] as f32, origin[1] as f32).into();
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                let position = [corner.x + x as f32, corner.y + y as f32];
                self.blend_pixel(position.map(f64::from), foreground, coverage.into());
            });
        }
    }
}
