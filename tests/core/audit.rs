//! `hoglet data audit`.

use serde_json::json;

use crate::support::{TestDirectory, assert_contains, csv, digits, parse};

#[test]
fn ranks_changed_labels_first() {
    let (images, labels) = digits(0..3000);
    let is_changed = |row: usize| row % 50 == 7;
    let change = |(row, &label): (usize, &usize)| match is_changed(row) {
        true => (label + 1 + row % 9) % 10,
        false => label,
    };
    let noisy = Vec::from_iter(labels.iter().enumerate().map(change));
    let directory = TestDirectory::with_file("noisy.csv", csv(images, &noisy));
    let audit = directory.run_json("data audit noisy.csv -o suspects.csv");
    let suspects = audit["suspects"].as_array().unwrap();
    let hits =
        Vec::from_iter(suspects[..60].iter().filter(|suspect| is_changed(parse(&suspect["row"]))));
    assert!(hits.len() >= 52, "{}", hits.len());
    let row: usize = parse(&hits[0]["row"]);
    assert_eq!(
        json!([hits[0]["source"], hits[0]["label"], hits[0]["predicted"]]),
        json!([format!("noisy.csv#{}", row + 1), noisy[row], labels[row]])
    );
    assert!(suspects.iter().rev().map(|suspect| parse::<f64>(&suspect["probability"])).is_sorted());
    assert_eq!(directory.read_text("suspects.csv").lines().count(), suspects.len() + 1);
}

#[test]
fn lists_identical_images_and_their_labels() {
    let (images, labels) = digits(0..100);
    let rows = Vec::from_iter((0..100).chain([3, 20, 3]));
    let mut labels = Vec::from_iter(rows.iter().map(|&row| labels[row]));
    labels[101] = 9;
    let table = csv(images.select(ndarray::Axis(0), &rows).view(), &labels);
    let directory = TestDirectory::with_file("data.csv", table);
    assert_eq!(
        directory.run_json("data audit data.csv")["duplicates"],
        json!([[3, 100, 102], [20, 101]])
    );
    let report = directory.run_ok("data audit data.csv -o out.csv");
    assert_contains(
        &report,
        &["2 sets", "1 with differing labels", "data.csv#21 (4) and data.csv#102 (9)"],
    );
    assert_contains(&directory.read_text("out.csv"), &["\n101,data.csv#102,9,,,20\n"]);
}
