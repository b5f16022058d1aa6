//! `classes`, `positive` and `transpose`.

use hoglet::data::{self, DataOptions, Dataset, Label, LabelSet, Part};

use crate::support::*;

fn format_mapping(dataset: &Dataset) -> String {
    Vec::from_iter(dataset.mapping.iter().map(|(old, new)| format!("{old}>{new}"))).join(" ")
}

#[test]
fn positive_makes_the_binary_task() {
    let dataset = read_with(DIGITS.to_csv(), "positive = '1-9'", WINDOW).unwrap();
    assert_eq!(format_mapping(&dataset), "0>0 1>1 2>1 3>1 4>1 5>1 6>1 7>1 8>1 9>1");
    assert_reads(Ok(dataset), &DIGITS.map_labels(|label| label.min("1").into()), &["class 0 is 0"]);
}

#[test]
fn classes_filter_before_positive_maps() {
    let kept =
        DIGITS.select_rows((0..300).filter(|&row| ["3", "8"].contains(&&*DIGITS.labels[row])));
    assert_reads(read_with(DIGITS.to_csv(), "classes = [3, 8]", WINDOW), &kept, &["of 300 rows"]);
    let dataset = read_with(DIGITS.to_csv(), "classes = '3, 8'\npositive = 3", WINDOW).unwrap();
    assert_eq!(format_mapping(&dataset), "3>1 8>0");
    assert_reads(Ok(dataset), &kept.map_labels(|label| u8::from(label == "3").to_string()), &[]);
}

#[test]
fn positive_composes_with_the_built_in_mapping() {
    let options = DataOptions { positive: Some("0".parse().unwrap()), ..DataOptions::default() };
    let dataset = data::load_part(&options, Part::Train, WINDOW).unwrap();
    assert_eq!(format_mapping(&dataset), "0>1 1>0 2>0 3>0 4>0 5>0 6>0 7>0 8>0 9>0");
    assert_eq!(dataset.require_labels().unwrap().counts(), [37_857, 4_143]);
}

#[test]
fn rejects_a_listed_label_that_no_row_has() {
    assert_fails(
        read_with(DIGITS.to_csv(), "classes = [3, 88]", WINDOW),
        &["`data.classes`", "label 88", "8 and 9"],
    );
    assert_fails(
        read_with(DIGITS.to_csv(), "positive = 'one'", WINDOW),
        &["`data.positive`", "label one"],
    );
}

#[test]
fn label_sets_hold_integers_ranges_and_words() {
    let set: LabelSet = "-3--1, 5, 7-9, T-shirt".parse().unwrap();
    let labels = ["-4", "-3", "-1", "0", "05", "6", "7", "9", "10", "T-shirt", "T"];
    let listed =
        Vec::from_iter(labels.into_iter().filter(|&label| set.contains(&Label::from(label))));
    assert_eq!(listed, ["-3", "-1", "05", "7", "9", "T-shirt"]);
    for invalid in ["", "3,,8", "9-1"] {
        assert!(invalid.parse::<LabelSet>().is_err(), "{invalid}");
    }
}

#[test]
fn options_survive_a_round_trip_through_toml() {
    let options: DataOptions =
        toml::from_str("classes = ['a, b', 3]\npositive = 3\nlabel_column = 0").unwrap();
    assert!(options.classes.as_ref().unwrap().contains(&"a, b".into()));
    assert_eq!(
        toml::from_str::<DataOptions>(&toml::to_string(&options).unwrap()).unwrap(),
        options
    );
}

#[test]
fn transpose_swaps_rows_and_columns() {
    let upright = DIGITS.crop_images(24, 20).without_labels();
    let transposed =
        Sample { images: upright.images.clone().permuted_axes([0, 2, 1]), ..upright.clone() };
    assert_reads(
        read_with(transposed.to_idx_images(), "transpose = true", WINDOW),
        &upright,
        &["swapped"],
    );
}

#[test]
fn the_window_of_a_flat_row_may_be_its_size_before_or_after_transposing() {
    let upright = DIGITS.select_rows(0..100).crop_images(26, 16);
    let stored =
        Sample { images: upright.images.clone().permuted_axes([0, 2, 1]), ..upright.clone() };
    let directory = TestDirectory::with_file("digits.csv", stored.to_csv());
    for window in [hoglet::Size::new(26, 16), hoglet::Size::new(16, 26)] {
        assert_reads(read_with(stored.to_csv(), "transpose = true", window), &upright, &[]);
        let arguments = format!(
            "run digits.csv --no-stratify --transpose --window {}x{}",
            window.width, window.height
        );
        assert_contains(&directory.run_ok(&arguments), &["images of 26×16", "HOG"]);
    }
}
