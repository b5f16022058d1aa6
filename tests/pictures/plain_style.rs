//! Size and polarity only.

use hoglet::picture::{Appearance, Ink, PictureError, Style};
use image::GrayImage;
use ndarray::{Axis, s};

use crate::drawing::{
    DIGITS, MNIST, colorize, compute_cosine_similarity, render_digit, render_photo, to_gray_image,
};

const PLAIN: Appearance = Appearance { style: Style::Plain, ..MNIST };

#[test]
fn leaves_a_training_image_and_inverts_its_negative() {
    for image in DIGITS.slice(s![..500, .., ..]).outer_iter() {
        let negative = !&image;
        let prepare =
            |ink, from| Appearance { ink, ..PLAIN }.prepare(&to_gray_image(from).into()).unwrap();
        for from in [image.reborrow(), negative.view()] {
            assert_eq!(prepare(Ink::Light, from), image);
            assert_eq!(prepare(Ink::Dark, from), negative);
            assert_eq!(prepare(Ink::Mixed, from), from);
        }
    }
}

#[test]
fn resizes_the_whole_picture() {
    let picture = colorize(&render_digit(0, 700), [255; 3], [0; 3]);
    let image = PLAIN.prepare(&picture.into()).unwrap();
    assert!(compute_cosine_similarity(image.view(), DIGITS.index_axis(Axis(0), 0)) > 0.97);
}

#[test]
fn reports_a_blank_picture() {
    for blank in [GrayImage::new(28, 28).into(), render_photo(&GrayImage::new(640, 480))] {
        assert_eq!(PLAIN.prepare(&blank), Err(PictureError::Blank));
    }
}
