//! Synthetic images, and parsers for what is drawn of them.

use crate::harness::TestDirectory;

/// A directory with `images.csv`: 12 images of each class, which differ only in brightness.
pub fn write_images(
    labels: &[&str],
    [width, height]: [usize; 2],
    is_bright: fn(usize, usize, usize) -> bool,
) -> TestDirectory {
    let mut text = String::from("label");
    text.extend((0..width * height).map(|index| format!(",pixel{index}")));
    for row in 0..12 * labels.len() {
        let (class, level) = (row % labels.len(), 200 + row / labels.len());
        text += &format!("\n{}", labels[class]);
        let pixels =
            (0..width * height).map(|index| is_bright(class, index % width, index / width));
        text.extend(pixels.map(|is_bright| format!(",{}", if is_bright { level } else { 0 })));
    }
    TestDirectory::with_file("images.csv", text)
}

pub fn find_between<'a>(text: &'a str, start: &str, end: &str) -> impl Iterator<Item = &'a str> {
    text.split(start).skip(1).map(move |rest| rest.split_once(end).unwrap().0)
}

/// The strokes of each glyph in `markup`, as x, y, dx and dy.
pub fn parse_glyphs(markup: &str) -> Vec<Vec<Vec<f64>>> {
    let parse_stroke =
        |stroke: &str| stroke.split([' ', 'l']).map(|number| number.parse().unwrap()).collect();
    let parse_glyph = |glyph| {
        find_between(glyph, " d=\"M", "\"")
            .flat_map(|path| path.split('M'))
            .map(parse_stroke)
            .collect()
    };
    find_between(markup, "class=\"glyph\"", "</g>").map(parse_glyph).collect()
}

pub fn is_vertical(stroke: &[f64]) -> bool {
    stroke[3].abs() > stroke[2].abs()
}
