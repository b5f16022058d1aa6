//! Runs the programs in `examples/`, which `cargo test` builds beside the binary.

use std::path::Path;
use std::process::Command;

use crate::support::{TestDirectory, assert_contains, digits};

fn run_example(name: &str, directory: &TestDirectory, arguments: &[&str]) -> String {
    let path = Path::new(env!("CARGO_BIN_EXE_hoglet")).with_file_name("examples").join(name);
    let output = Command::new(&path).args(arguments).current_dir(directory.root()).output();
    let output = output.expect("`cargo test` or `cargo build --examples` builds the examples");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn classic_gives_the_means_of_the_command_line() {
    let directory = TestDirectory::new();
    let output = run_example("classic", &directory, &[]);
    for (name, flag) in [("Raw", "raw"), ("Hog", "hog")] {
        let run = directory.run_json(&format!("run --repeats 20 --features {flag}"));
        assert_contains(&output, &[&format!("{name}: {:.4}", run["mean"].as_f64().unwrap())]);
    }
}

#[test]
fn cross_validate_scores_both_learners() {
    let output = run_example("cross_validate", &TestDirectory::new(), &[]);
    let parse_line = |line: &str| line.split_once(": ").unwrap().1.parse::<f64>().unwrap();
    let accuracies = Vec::from_iter(output.lines().map(parse_line));
    assert!(
        matches!(accuracies[..], [linear, kernel] if 0.98 < linear && linear < kernel),
        "{output}"
    );
}

#[test]
fn read_picture_turns_a_photo_upright() {
    use image::ImageEncoder;
    let directory = crate::support::make_digits_directory(1000);
    directory.run_ok("train digits.csv -o model");
    let (images, labels) = digits(1002..1003);
    let upright = image::GrayImage::from_raw(28, 28, images.iter().copied().collect()).unwrap();
    let mut file = Vec::new();
    let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 95);
    let orientation_6 = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    encoder.set_exif_metadata(orientation_6.to_vec()).unwrap();
    image::imageops::rotate270(&upright).write_with_encoder(encoder).unwrap();
    directory.write("photo.jpg", file);
    let output = run_example("read_picture", &directory, &["model", "photo.jpg"]);
    assert!(output.starts_with(&format!("{} ", labels[0])), "{output}");
}
