//! Conversion to grey, and resizing.

use hoglet::Size;
use hoglet::picture::convert_picture;
use image::{DynamicImage, GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use ndarray::array;

#[test]
fn uses_pillows_luma_and_the_declared_16_bit_scale() {
    // `Image.convert("L")` gives these levels for red, green and blue.
    let primaries =
        RgbImage::from_fn(3, 1, |x, _| Rgb([0, 1, 2].map(|channel| 255 * u8::from(channel == x))));
    let converted = convert_picture(primaries.into(), None);
    assert_eq!((converted.pixels, converted.had_color), (array![[76, 150, 29]], true));

    let wide = ImageBuffer::<Luma<u16>, _>::from_raw(3, 1, vec![0, 25_700, 65_535]).unwrap();
    assert_eq!(convert_picture(wide.into(), None).pixels, array![[0, 100, 255]]);
}

#[test]
fn a_fine_pattern_averages_out_at_every_scale() {
    for side in [97, 250, 1001] {
        let checkerboard = GrayImage::from_fn(side, side, |x, y| Luma([200 * ((x + y) % 2) as u8]));
        let resized = convert_picture(checkerboard.into(), Some(Size::new(30, 20))).pixels;
        assert_eq!(resized.dim(), (20, 30));
        assert!(resized.iter().all(|level| level.abs_diff(100) <= 2), "side {side}: {resized}");
    }
}

#[test]
fn a_linear_ramp_keeps_its_values_at_pixel_centres() {
    for width in [16, 100, 1024] {
        let ramp = GrayImage::from_fn(width, width, |x, _| {
            Luma([((x as f32 + 0.5) / width as f32 * 256.0) as u8])
        });
        let resized = convert_picture(ramp.into(), Some(Size::square(32))).pixels;
        for x in 1..31 {
            assert!(resized[[9, x]].abs_diff(8 * x as u8 + 4) <= 1, "width {width}, x {x}");
        }
    }
}

#[test]
fn resizes_a_picture_of_one_row_or_column() {
    for (width, height) in [(300_000, 1), (1, 300_000), (1, 1)] {
        let line = DynamicImage::from(GrayImage::from_pixel(width, height, Luma([77])));
        assert_eq!(
            convert_picture(line, Some(Size::square(8))).pixels,
            ndarray::Array2::from_elem((8, 8), 77)
        );
    }
}
