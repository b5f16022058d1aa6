//! The SIMD scanner of plain integers against the general reader.
//!
//! A no-break space before a pixel is padding to the general reader, and makes the scanner decline.

use hoglet::InstructionSet;
use hoglet::Size;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

/// Cells just outside what the scanner accepts. The general reader accepts some of them.
const EDGE_CASES: [&str; 20] = [
    "256", "260", "299", "300", "512", "999", "1000", "0255", "0256", "007", "", "-1", "+5", "1.0",
    "2e1", "x", "/", "1=", "\"9\"", "５",
];

/// The result without the temporary path.
fn read_outcome(text: &str, settings: &str, size: Size) -> Result<(Sample, Vec<String>), String> {
    match read_with(text, settings, size) {
        Ok(dataset) => Ok((Sample::from_dataset(&dataset), dataset.notes)),
        Err(error) => Err(error.to_string().split_once("data: ").unwrap().1.to_owned()),
    }
}

fn generate_pixel() -> impl Strategy<Value = u8> + Clone {
    prop_oneof![Just(0), 0..10u8, any::<u8>(), 250..=255u8]
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn scanner_and_general_reader_agree(
        rows in (18..70usize).prop_flat_map(|width| prop::collection::vec(prop::collection::vec(generate_pixel(), width), 6)),
        separator in prop::sample::select(&[",", ";", "\t", " "][..]),
        line_end in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        label_index in any::<prop::sample::Index>(),
        // An index past the edge cases removes a cell or adds one.
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..EDGE_CASES.len() + 4), 0..3),
    ) {
        let size = Size::new(rows[0].len(), 1);
        let mut cells = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(u8::to_string))));
        // Keeps the range at 0–255.
        cells[0][0] = "255".to_owned();
        for (row, column, edit) in &edits {
            let row = row.get_mut(&mut cells[1..]);
            let column = column.index(row.len());
            match EDGE_CASES.get(*edit) {
                Some(cell) => row[column] = (*cell).to_owned(),
                None if edit % 2 == 0 => drop(row.remove(column)),
                None => row.insert(column, "1".to_owned()),
            }
        }
        cells.insert(0, (0..size.width).map(|index| format!("pixel{index}")).collect());
        let label_column = [0, 9, size.width][label_index.index(3)];
        let format_table = |padding: &str| {
            let mut cells = cells.clone();
            cells[1][0].insert_str(0, padding);
            for (index, row) in cells.iter_mut().enumerate() {
                let label = if index == 0 { "label".to_owned() } else { (index % 3).to_string() };
                row.insert(label_column.min(row.len()), label);
            }
            join_cells(&cells, separator).replace('\n', line_end)
        };

        let scanned = read_outcome(&format_table(""), "", size);
        prop_assert_eq!(&scanned, &read_outcome(&format_table("\u{a0}"), "", size));
        if edits.is_empty() {
            let mut expected = rows.concat();
            expected[0] = 255;
            prop_assert_eq!(Vec::from_iter(scanned.unwrap().0.images), expected);
        }
    }
}

#[test]
fn every_instruction_set_reads_every_value_and_rejects_overflow() {
    // Each row starts at another value, so each value falls at many offsets within a vector.
    let images =
        ndarray::Array3::from_shape_fn((64, 16, 16), |(row, y, x)| (row * 3 + y * 16 + x) as u8);
    let csv =
        Sample { images, labels: (0..64).map(|row| (row % 2).to_string()).collect() }.to_csv();
    let directory = TestDirectory::with_files(&[
        ("valid.csv", &csv),
        ("overflow.csv", &csv.replacen(",255,", ",256,", 1)),
    ]);
    for set in InstructionSet::available() {
        let export = |name: &str| {
            let mut command = directory.build_command(&format!("data export {name} -o -"));
            command.env("HOGLET_SIMD", format!("{set:?}")).output().unwrap()
        };
        assert!(export("valid.csv").stdout == csv.as_bytes(), "{set:?}");
        assert_contains(
            &String::from_utf8_lossy(&export("overflow.csv").stderr),
            &["line 3, column `pixel252`", "`256`"],
        );
    }
}
