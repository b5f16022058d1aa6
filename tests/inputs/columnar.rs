//! Parquet and Arrow files with declared types, from `scripts/make_table_fixtures.py`.

use std::collections::BTreeMap;

use ndarray::Array3;

use crate::support::*;
use crate::tables::read_with_groups;

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(get_fixture_path("../table_fixtures").join(name)).unwrap()
}

/// Checks every fixture whose name starts with `prefix` against what pyarrow reads.
#[track_caller]
fn assert_matches_pyarrow(prefix: &str, file_count: usize) {
    let mut expected: BTreeMap<String, Vec<Vec<Vec<u8>>>> =
        serde_json::from_slice(&read_fixture("expected.json")).unwrap();
    expected.retain(|name, _| name.starts_with(prefix));
    assert_eq!(expected.len(), file_count);
    for (name, images) in expected {
        let shape = (images.len(), images[0].len(), images[0][0].len());
        let images = Array3::from_shape_vec(shape, images.concat().concat()).unwrap();
        let labels = ["0", "2", "1", "0", "2", "1"].map(String::from).to_vec();
        println!("{name}");
        assert_reads(read_bytes(read_fixture(&name)), &Sample { images, labels }, &[]);
    }
}

#[test]
fn applies_the_scale_of_decimals() {
    assert_matches_pyarrow("decimal", 3);
}

#[test]
fn applies_the_shape_and_permutation_of_tensors() {
    assert_matches_pyarrow("tensor", 6);
}

#[test]
fn reads_compressed_string_views() {
    assert_matches_pyarrow("string-view", 2);
}

#[test]
fn reads_all_the_pixels_in_one_string() {
    assert_matches_pyarrow("strings", 1);
}

#[test]
fn reads_one_hot_boolean_columns() {
    assert_matches_pyarrow("one-hot", 1);
}

#[test]
fn selects_classes_by_their_declared_names() {
    assert_matches_pyarrow("class-label", 2);
    for name in ["class-label.parquet", "class-label.feather"] {
        let dataset = read_with(read_fixture(name), "classes = 'bar,cross'", WINDOW).unwrap();
        assert_eq!(Sample::from_dataset(&dataset).labels, ["2", "1", "2", "1"]);
    }
}

#[test]
fn reads_the_group_column() {
    let dataset = read_with_groups(read_fixture("groups.parquet"), "writer").unwrap();
    assert_eq!(dataset.groups.unwrap(), ["a", "a", "b", "b", "c", "c"]);
}
