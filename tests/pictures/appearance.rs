//! What training images are judged to look like.

use hoglet::Size;
use hoglet::picture::{Appearance, Ink, Style};
use image::imageops::{self, FilterType};
use ndarray::{Array3, s};
use rand_mt::Mt;

use crate::drawing::{DIGITS, MNIST, to_gray_image};

/// The first test digits, less a margin, at another size.
fn reframe_digits(margin: usize, side: usize) -> Array3<u8> {
    let inner = DIGITS.slice(s![..200, margin..28 - margin, margin..28 - margin]);
    let resize = |digit| {
        imageops::resize(&to_gray_image(digit), side as u32, side as u32, FilterType::Triangle)
    };
    let pixels = inner.outer_iter().flat_map(|digit| resize(digit).into_raw()).collect();
    Array3::from_shape_vec((200, side, side), pixels).unwrap()
}

#[test]
fn knows_mnist_also_inverted_binarised_or_resized() {
    assert_eq!(Appearance::of(DIGITS.view()), MNIST);
    assert_eq!(Appearance::of((!&*DIGITS).view()), Appearance { ink: Ink::Dark, ..MNIST });
    assert_eq!(Appearance::of(DIGITS.mapv(|level| level / 128 * 255).view()), MNIST);
    for side in [20, 32, 64] {
        let resized = Appearance { size: Size::square(side), ..MNIST };
        assert_eq!(Appearance::of(reframe_digits(0, side).view()), resized);
    }
}

#[test]
fn digits_in_other_frames_are_plain() {
    // Framed like EMNIST, USPS and scikit-learn's digits.
    for (margin, side) in [(2, 28), (4, 16), (4, 8)] {
        let plain = Appearance { size: Size::square(side), ink: Ink::Light, style: Style::Plain };
        assert_eq!(Appearance::of(reframe_digits(margin, side).view()), plain);
    }
}

#[test]
fn images_with_no_one_polarity_are_mixed() {
    let mut random = Mt::new(0);
    let noise = Array3::from_shape_simple_fn((300, 24, 32), || random.next_u32() as u8);
    let mixed = Appearance { size: Size::new(32, 24), ink: Ink::Mixed, style: Style::Plain };
    assert_eq!(Appearance::of(noise.view()), mixed);
    for shape in [(0, 28, 28), (3, 0, 0), (3, 1, 1), (1, 1, 9)] {
        assert_eq!(Appearance::of(Array3::zeros(shape).view()).style, Style::Plain);
    }
}

#[test]
fn is_stored_under_lower_case_names() {
    let stored = r#"{"size":28,"ink":"light","style":"mnist"}"#;
    assert_eq!(serde_json::to_string(&MNIST).unwrap(), stored);
    assert_eq!(serde_json::from_str::<Appearance>(stored).unwrap(), MNIST);
}
