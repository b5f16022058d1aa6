//! A digit is separated from its background and framed as MNIST's are.

use std::assert_matches;

use hoglet::Size;
use hoglet::data::Part;
use hoglet::picture::{Appearance, Ink, PictureError, Style};
use image::imageops;
use image::{DynamicImage, GrayImage, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use imageproc::drawing::{
    draw_filled_circle_mut, draw_hollow_ellipse_mut, draw_hollow_rect_mut, draw_line_segment_mut,
};
use imageproc::rect::Rect;
use ndarray::{Array2, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::drawing::*;

const WHITE: Luma<u8> = Luma([255]);

/// Pictures of 20 digits must each give back the digit that was drawn.
#[track_caller]
fn assert_recovers(picture: impl Fn(usize) -> DynamicImage) {
    let read = |index| MNIST.prepare(&picture(index)).map(|image| identify_digit(image.view()));
    assert_eq!((0..20).map(read).collect::<Result<String, _>>().as_deref(), Ok(&LABELS[..20]));
}

fn read_line(picture: &DynamicImage) -> Result<String, PictureError> {
    Ok(MNIST.prepare_line(picture)?.outer_iter().map(identify_digit).collect())
}

/// The number of columns and of rows that hold ink.
fn count_ink_lines(image: &Array2<u8>) -> [usize; 2] {
    [1, 0].map(|axis| image.axis_iter(Axis(axis)).filter(|l| l.iter().any(|&v| v > 0)).count())
}

fn add_specks(scene: &mut RgbImage) {
    for speck in 0..12 {
        draw_filled_circle_mut(
            scene,
            (5 + speck * 131 % 350, 5 + speck * 89 % 290),
            1,
            Rgb([0; 3]),
        );
    }
}

fn render_on_desk(ink: &GrayImage) -> DynamicImage {
    let mut directory = RgbImage::from_pixel(520, 420, Rgb([90, 60, 40]));
    imageops::replace(&mut directory, &render_page(ink), 70, 50);
    add_lighting_and_noise(directory, |_, _| 1.0)
}

fn draw_grid(scene: &mut RgbImage) {
    for offset in (20_u16..360).step_by(60).map(f32::from) {
        draw_line_segment_mut(scene, (0.0, offset), (360.0, offset + 9.0), Rgb([70, 80, 130]));
        draw_line_segment_mut(scene, (offset, 0.0), (offset - 8.0, 300.0), Rgb([70, 80, 130]));
    }
}

#[test]
fn leaves_every_mnist_image_as_it_is() {
    let inverse = Appearance { ink: Ink::Dark, ..MNIST };
    for image in load_mnist(Part::Train).outer_iter().chain(DIGITS.outer_iter()) {
        assert_eq!(MNIST.prepare(&to_gray_image(image).into()).unwrap(), image);
    }
    for image in (!&*DIGITS).outer_iter() {
        let as_colour = DynamicImage::from(to_gray_image(image)).into_rgba8();
        assert_eq!(inverse.prepare(&as_colour.into()).unwrap(), image);
    }
}

#[test]
fn prepares_other_drawings_of_the_same_size() {
    let first = DIGITS.index_axis(Axis(0), 0);
    assert_eq!(MNIST.prepare(&to_gray_image((!&first).view()).into()).unwrap(), first);
    assert_recovers(|index| render_page(&render_digit(index, 28)).into());
    assert_recovers(|index| {
        let mut shifted = GrayImage::new(28, 28);
        imageops::replace(&mut shifted, &render_digit(index, 28), 3, 0);
        shifted.into()
    });
    let small = MNIST.prepare(&render_digits(28, 28, 16, &[(0, 6, 6)]).into()).unwrap();
    assert_eq!(count_ink_lines(&small)[1], 20);
}

#[test]
fn fits_the_box_and_centres_by_mass_at_any_size() {
    for (size, tall) in [(Size::square(28), 20), (Size::square(56), 40), (Size::new(28, 14), 10)] {
        let image =
            Appearance { size, ..MNIST }.prepare(&render_photo(&render_single_digit(0))).unwrap();
        assert_eq!((image.dim(), count_ink_lines(&image)[1]), ((size.height, size.width), tall));
        let mass = image.mapv(f64::from);
        for (axis, side) in [(0, size.width), (1, size.height)] {
            let sums = mass.sum_axis(Axis(axis));
            let moment: f64 =
                sums.indexed_iter().map(|(offset, sum)| (offset as f64 + 0.5) * sum).sum();
            assert!((moment / mass.sum() - side as f64 * 14.5 / 28.0).abs() <= 0.5);
        }
    }
}

#[test]
fn draws_dark_ink_for_a_model_of_dark_ink() {
    let picture = render_photo(&render_single_digit(3));
    let dark = Appearance { ink: Ink::Dark, ..MNIST }.prepare(&picture).unwrap();
    assert_eq!(!dark, MNIST.prepare(&picture).unwrap());
}

#[test]
fn reads_any_colours() {
    let chalk = ([32, 58, 44], [228, 232, 222]);
    let equally_bright = ([0, 130, 0], [255, 0, 0]);
    for (paper, pen) in [
        ([255; 3], [0; 3]),
        ([255, 170, 60], [255; 3]),
        ([255; 3], [255, 235, 0]),
        chalk,
        equally_bright,
    ] {
        assert_recovers(|index| colorize(&render_single_digit(index), paper, pen).into());
    }
}

#[test]
fn reads_sixteen_bits_and_floats() {
    assert_recovers(|index| render_photo(&render_single_digit(index)).into_luma16().into());
    assert_recovers(|index| render_photo(&render_single_digit(index)).into_rgb32f().into());
}

#[test]
fn reads_transparency() {
    let with = |index, pixel: &dyn Fn(u8, u32) -> [u8; 4]| {
        let ink = render_single_digit(index);
        RgbaImage::from_fn(360, 300, |x, y| Rgba(pixel(ink[(x, y)][0], x.min(y)))).into()
    };
    assert_recovers(|index| with(index, &|ink, _| [0, 0, 0, ink]));
    assert_recovers(|index| with(index, &|ink, _| [255, 255, 255, ink]));
    let card = |ink: u8, depth| if depth < 8 { [0; 4] } else { [!ink, !ink, !ink, 255] };
    assert_recovers(|index| with(index, &card));
}

#[test]
fn removes_uneven_light_and_shadows() {
    assert_recovers(|index| render_photo(&render_single_digit(index)));
    let spotlight = |x, y| 1.0 - (x as f32 - 200.0).hypot(y as f32 - 150.0) / 450.0;
    assert_recovers(|index| {
        add_lighting_and_noise(render_page(&render_single_digit(index)), spotlight)
    });
    let shadow = |x, y| if x + y / 2 < 220 { 0.55 } else { 1.0 };
    assert_recovers(|index| {
        add_lighting_and_noise(render_page(&render_single_digit(index)), shadow)
    });
}

#[test]
fn ignores_a_desk_around_the_paper() {
    assert_recovers(|index| render_on_desk(&render_single_digit(index)));
    assert_recovers(|index| render_on_desk(&render_single_digit(index)).crop_imm(45, 30, 380, 315));
}

#[test]
fn ignores_specks_darker_than_a_pencil() {
    assert_recovers(|index| {
        let mut scene = colorize(&render_single_digit(index), [230; 3], [150; 3]);
        add_specks(&mut scene);
        add_lighting_and_noise(scene, |_, _| 1.0)
    });
}

#[test]
fn ignores_squared_paper() {
    assert_recovers(|index| {
        let mut scene = render_page(&render_single_digit(index));
        draw_grid(&mut scene);
        add_lighting_and_noise(scene, |_, _| 1.0)
    });
}

#[test]
fn ignores_a_box_around_the_digit() {
    assert_recovers(|index| {
        let mut ink = render_digits(300, 300, 160, &[(index, 70, 70)]);
        draw_hollow_rect_mut(&mut ink, Rect::at(50, 40).of_size(200, 220), WHITE);
        render_page(&ink).into()
    });
}

#[test]
fn keeps_the_pieces_of_a_broken_stroke() {
    assert_recovers(|index| {
        let mut ink = render_digits(300, 300, 200, &[(index, 40, 60)]);
        ink.enumerate_pixels_mut().filter(|(_, y, _)| y % 45 < 4).for_each(|(.., p)| p.0 = [0]);
        render_photo(&ink)
    });
}

#[test]
fn reads_a_digit_cropped_to_its_ink() {
    assert_recovers(|index| {
        let ink = render_digit(index, 140);
        let inked = || ink.enumerate_pixels().filter(|(.., p)| p[0] > 64);
        let (left, top) = inked().fold((140, 140), |(l, t), (x, y, _)| (x.min(l), y.min(t)));
        let (right, bottom) = inked().fold((0, 0), |(r, b), (x, y, _)| (x.max(r), y.max(b)));
        let cropped = imageops::crop_imm(&ink, left, top, right - left + 1, bottom - top + 1);
        render_page(&cropped.to_image()).into()
    });
}

#[test]
fn refines_the_resolution_for_a_small_digit() {
    let picture = render_photo(&render_digits(2000, 1500, 70, &[(4, 1500, 300)]));
    assert_eq!(identify_digit(MNIST.prepare(&picture).unwrap().view()), '4');
}

#[test]
fn widens_a_hairline_to_the_strokes_of_mnist() {
    let mut ink = GrayImage::new(1200, 900);
    draw_hollow_ellipse_mut(&mut ink, (500, 450), 200, 300, WHITE);
    let image = MNIST.prepare(&render_page(&ink).into()).unwrap();
    let two_strokes = image.row(14).mapv(f32::from).sum() / 255.0;
    assert!((3.5..6.0).contains(&two_strokes), "{two_strokes} pixels");
    assert_eq!((count_ink_lines(&image)[1], image[[14, 14]]), (20, 0));
}

#[test]
fn reports_blank_pictures() {
    let bare = GrayImage::new(360, 300);
    let marked = |mark: fn(&mut RgbImage)| {
        let mut scene = render_page(&bare);
        mark(&mut scene);
        add_lighting_and_noise(scene, |_, _| 1.0)
    };
    let blanks = [
        ("black", GrayImage::new(28, 28).into()),
        ("white", GrayImage::from_pixel(500, 400, WHITE).into()),
        ("transparent", RgbaImage::new(90, 90).into()),
        ("photo", render_photo(&bare)),
        ("large photo", render_photo(&GrayImage::new(1600, 1200))),
        (
            "shadow",
            add_lighting_and_noise(render_page(&bare), |x, y| if x + y < 300 { 0.6 } else { 1.0 }),
        ),
        ("directory", render_on_desk(&bare)),
        ("specks", marked(add_specks)),
        ("squares", marked(draw_grid)),
    ];
    for (name, blank) in blanks {
        assert_eq!(MNIST.prepare(&blank), Err(PictureError::Blank), "{name}");
        assert_eq!(MNIST.prepare_line(&blank), Err(PictureError::Blank), "{name}");
    }
}

#[test]
fn reads_a_row_from_left_to_right() {
    for first in [0, 10, 20, 30] {
        let position =
            |offset: u32| (first + offset as usize, 10 + offset * 80, 10 + offset * 7 % 20);
        let row =
            render_photo(&render_digits(840, 130, 84, &(0..10).map(position).collect::<Vec<_>>()));
        assert_eq!(read_line(&row).unwrap(), LABELS[first..first + 10]);
        assert_eq!(MNIST.prepare(&row), Err(PictureError::Several { digits: 10 }));
    }
}

#[test]
fn a_loose_bar_stays_with_its_five() {
    let mut ink = GrayImage::new(300, 160);
    let five = [(60., 45.), (55., 75.), (90., 85.), (90., 110.), (50., 120.)];
    let strokes = five.windows(2).map(|ends| (ends[0], ends[1]));
    let (bar, one) = (((72., 42.), (115., 38.)), ((140., 40.), (140., 120.)));
    strokes
        .chain([bar, one])
        .for_each(|(from, to)| draw_line_segment_mut(&mut ink, from, to, WHITE));
    let images = MNIST.prepare_line(&render_page(&ink).into()).unwrap();
    let widths: Vec<_> =
        images.outer_iter().map(|image| count_ink_lines(&image.to_owned())[0]).collect();
    // With its bar the 5 is 65 by 82, and without it 40 by 75.
    assert_matches!(widths[..], [15..=17, 2..=3], "{widths:?}");
}

#[test]
fn refuses_two_rows() {
    let rows =
        render_digits(300, 260, 84, &[(0, 20, 20), (1, 120, 20), (3, 25, 150), (4, 130, 150)]);
    assert_eq!(read_line(&render_photo(&rows)), Err(PictureError::NotARow));
}

fn any_side() -> impl Strategy<Value = u32> {
    prop_oneof![0..4_u32, 0..100_u32]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn any_picture_gives_the_size_or_an_error(
        (width, height) in prop_oneof![(any_side(), any_side()), Just((1, 5000)), Just((5000, 1))],
        (target_width, target_height) in (1..40_usize, 1..40_usize),
        pattern in prop::collection::vec(prop_oneof![Just(0), Just(255), any::<u8>()], 1..300),
        grain in 1..9_u32,
    ) {
        let level = |x, y| pattern[(x / grain + y / grain * 17) as usize % pattern.len()];
        let picture = GrayImage::from_fn(width, height, |x, y| Luma([level(x, y)])).into();
        for style in [Style::Mnist, Style::Plain] {
            let appearance = Appearance { size: Size::new(target_width, target_height), style, ..MNIST };
            if let Ok(image) = appearance.prepare(&picture) {
                prop_assert_eq!(image.dim(), (target_height, target_width));
            }
            if let Ok(images) = appearance.prepare_line(&picture) {
                prop_assert_eq!(&images.shape()[1..], [target_height, target_width]);
            }
        }
    }
}
