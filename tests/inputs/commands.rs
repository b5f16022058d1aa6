//! `hoglet data show` and `hoglet data export`.

use std::fs;

use serde_json::json;

use crate::support::*;

/// The exit code, stdout and stderr of `hoglet data ARGUMENTS` in `directory`.
fn run_data_command(
    directory: &TestDirectory,
    arguments: &str,
    stdin: impl Into<Vec<u8>>,
) -> (i32, String, String) {
    let output = directory.run_with_stdin(&format!("data {arguments}"), stdin.into());
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn exports_the_plain_csv_and_notes_what_it_inferred() {
    let messy =
        join_cells(&DIGITS.to_cells(|value| (f64::from(value) / 255.0).to_string())[1..], ";");
    let directory = TestDirectory::with_files(&[("in.txt", messy)]);
    for threads in [1, 3] {
        let (code, stdout, stderr) = run_data_command(
            &directory,
            &format!("export in.txt -o out.csv --threads {threads}"),
            "",
        );
        assert_eq!((code, &*stdout), (0, "Wrote 300 images of 28×28 to out.csv.\n"));
        assert_contains(&stderr, &["semicolons", "no header", "0–1"]);
        assert!(fs::read_to_string(directory.root().join("out.csv")).unwrap() == DIGITS.to_csv());
    }
}

#[test]
fn reads_standard_input_and_writes_standard_output() {
    let csv = DIGITS.to_csv();
    for input in [
        csv.clone().into_bytes(),
        compress_gzip(csv.split_once('\n').unwrap().1),
        make_zip(&[("a.csv", &csv)]),
    ] {
        let (code, stdout, _) = run_data_command(&TestDirectory::new(), "export - -o -", input);
        assert!(code == 0 && stdout == csv);
    }
}

#[test]
fn an_exported_label_is_no_formula() {
    let sample = DIGITS
        .select_rows(0..2)
        .map_labels(|label| if label == "7" { "\"=SUM(1,2)\"" } else { "-1" }.into());
    let (_, stdout, _) = run_data_command(&TestDirectory::new(), "export - -o -", sample.to_csv());
    assert_contains(&stdout, &["\n\"'=SUM(1,2)\",0,", "\n-1,0,"]);
}

#[test]
fn export_never_replaces_an_input_or_leaves_a_file_after_an_error() {
    let labels = DIGITS.to_idx_labels();
    let directory = TestDirectory::with_files(&[
        ("a-images", &DIGITS.to_idx_images()),
        ("a-labels", &labels),
        ("bad.csv", &b"1,2,3\n".to_vec()),
    ]);
    for arguments in
        ["export a-images -o a-labels", "export bad.csv -o out.csv", "export a-images -o out.npz"]
    {
        assert_eq!(run_data_command(&directory, arguments, "").0, 1, "{arguments}");
    }
    assert_eq!(fs::read(directory.root().join("a-labels")).unwrap(), labels);
    assert_eq!(directory.root().read_dir().unwrap().count(), 3);
}

#[test]
fn shows_the_size_the_layout_the_classes_and_drawings() {
    let (code, stdout, _) = run_data_command(
        &TestDirectory::with_file(
            "a.csv",
            fs::read(get_fixture_path("same/pandas-index.csv")).unwrap(),
        ),
        "show a.csv",
        "",
    );
    assert_eq!(code, 0);
    assert_contains(
        &stdout,
        &[
            "12 images of 6×6",
            "label is column `label`",
            "dropped column 1",
            "33.33%",
            "row 2: 2",
            "██",
        ],
    );

    let (_, stdout, _) = run_data_command(
        &TestDirectory::with_file("parts.npz", fs::read(get_fixture_path("parts.npz")).unwrap()),
        "show parts.npz --part test --json",
        "",
    );
    let shown: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    let expected = json!({ "part": "test", "rows": 3, "width": 6, "height": 6, "classes": [0, 1, 2], "counts": [1, 1, 1] });
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&shown[key], value));
    assert!(shown["seconds"]["load"].as_f64().unwrap() > 0.0 && shown["config"].is_object());
}

#[test]
fn users_text_cannot_act_on_the_terminal() {
    let csv = DIGITS.map_labels(|label| format!("\x1b[2J{label}")).to_csv();
    let (code, stdout, _) = run_data_command(&TestDirectory::new(), "show -", csv);
    assert!(code == 0 && !stdout.contains('\x1b'));
    assert_contains(&stdout, &["[2J7"]);
}

#[test]
fn a_decoders_panic_is_shown_as_one_plain_error() {
    // Some changes to the footer make the Parquet reader panic.
    let file = fs::read(get_fixture_path("same/hub.parquet")).unwrap();
    let footer = file.len()
        - 8
        - u32::from_le_bytes(file[file.len() - 8..][..4].try_into().unwrap()) as usize;
    let caught = (footer..file.len()).find_map(|offset| {
        let mut file = file.clone();
        file[offset] ^= 1;
        read_bytes(&file)
            .err()
            .filter(|error| error.to_string().contains("structure is inconsistent"))
            .map(|_| file)
    });
    let (code, _, stderr) = run_data_command(
        &TestDirectory::new(),
        "show -",
        caught.expect("some change makes the decoder panic"),
    );
    assert_eq!((code, stderr.lines().count()), (1, 1), "{stderr}");
    assert_contains(&stderr, &["standard input: cannot read it as Parquet"]);
}
