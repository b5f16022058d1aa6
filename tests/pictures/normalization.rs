//! Range and polarity, resolved over a whole set.

use hoglet::picture::{Adjustment, Normalization};
use ndarray::{Array3, Axis, s};

use crate::drawing::DIGITS;

fn scale_levels(images: &Array3<u8>, max_level: u16) -> Array3<u8> {
    images.mapv(|level| ((u16::from(level) * max_level + 127) / 255) as u8)
}

#[test]
fn any_range_and_polarity_is_brought_to_that_of_training() {
    let digits = DIGITS.slice(s![..100, .., ..]).to_owned();
    for train_level in [1, 16, 100, 255] {
        let normalization = Normalization::fit(&mut scale_levels(&digits, train_level));
        for (test_level, source) in [1, 16, 100, 255]
            .into_iter()
            .flat_map(|level| [(level, digits.clone()), (level, !&digits)])
        {
            let mut images = scale_levels(&source, test_level);
            normalization.apply(&mut images);
            let error = images.iter().zip(&digits).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
            assert!(
                u16::from(error) <= 128 / test_level + 1,
                "{train_level} to {test_level}: {error}"
            );
        }
    }
}

#[test]
fn training_outliers_are_never_adjusted_alone_or_together() {
    let mut train = DIGITS.slice(s![..300, .., ..]).to_owned();
    train.slice_mut(s![..3, .., ..]).mapv_inplace(|level| !level);
    train.slice_mut(s![3..6, .., ..]).mapv_inplace(|level| level / 16);
    let normalization = Normalization::fit(&mut train);
    for rows in [0..1, 0..3, 0..4, 3..4, 3..6, 0..300] {
        let subset = train.slice_axis(Axis(0), rows.clone().into());
        assert_eq!(normalization.resolve_adjustment(subset), Adjustment::IDENTITY, "{rows:?}");
    }
    assert!(normalization.resolve_adjustment((!&train).view()).inverts);
}

#[test]
fn one_dark_image_is_not_evidence_of_a_range() {
    let normalization = Normalization::fit(&mut DIGITS.slice(s![..100, .., ..]).to_owned());
    let dark = DIGITS.slice(s![..1, .., ..]).mapv(|level| level / 3);
    assert_eq!(normalization.resolve_adjustment(dark.view()), Adjustment::IDENTITY);
}
