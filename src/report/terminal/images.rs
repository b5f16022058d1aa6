//! Images drawn with characters.

use ndarray::{ArrayView2, Axis};

use super::TextReport;
use crate::text::for_terminal;

/// From dark to light.
const SHADES: [char; 5] = [' ', '░', '▒', '▓', '█'];
/// The widest that one image, and a row of them, is drawn.
const IMAGE_COLUMNS: usize = 32;
const ROW_COLUMNS: usize = 100;

impl TextReport {
    /// Draws images of one size side by side, each in a frame with its caption.
    pub(in crate::report) fn add_images(&mut self, images: &[(String, ArrayView2<'_, u8>)]) {
        let framed = Vec::from_iter(
            images.iter().map(|(caption, image)| draw_framed_image(caption, *image)),
        );
        let Some(first) = framed.first() else { return };
        for row in framed.chunks(ROW_COLUMNS / first[0].chars().count()) {
            for y in 0..first.len() {
                self.add_line(String::from_iter(row.iter().map(|lines| lines[y].as_str())));
            }
        }
    }
}

fn draw_framed_image(caption: &str, image: ArrayView2<'_, u8>) -> Vec<String> {
    let lines = draw_image(image);
    let (caption, width) = (for_terminal(caption), lines[0].chars().count());
    std::iter::once(format!("┌{caption:─^width$.width$}┐"))
        .chain(lines.iter().map(|line| format!("│{line}│")))
        .chain([format!("└{}┘", "─".repeat(width))])
        .collect()
}

/// The lines of an image, with its brightest pixel as the lightest shade.
fn draw_image(image: ArrayView2<'_, u8>) -> Vec<String> {
    let side = image.nrows().max(image.ncols());
    let step = side.div_ceil(IMAGE_COLUMNS);
    // A character is about twice as high as it is wide, so it covers two rows or half a column.
    let (rows, repeats) = if 2 * side <= IMAGE_COLUMNS { (1, 2) } else { (2 * step, 1) };
    let brightest = usize::from(image.iter().copied().fold(1, u8::max));
    let shade = |patch: ArrayView2<'_, u8>| {
        let mean = patch.iter().map(|&pixel| usize::from(pixel)).sum::<usize>() / patch.len();
        std::iter::repeat_n(
            SHADES[(mean * (SHADES.len() - 1) + brightest / 2) / brightest],
            repeats,
        )
    };
    let line =
        |band: ArrayView2<'_, u8>| band.axis_chunks_iter(Axis(1), step).flat_map(shade).collect();
    image.axis_chunks_iter(Axis(0), rows).map(line).collect()
}
