//! Pictures as files.

use std::process::Output;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, GenericImageView, GrayImage, ImageEncoder};

use crate::drawing::{MNIST, identify_digit, render_digits, render_photo, render_single_digit};
use crate::harness::TestDirectory;

/// A JPEG as a phone saves it when held upright: on its side, with an EXIF orientation of 6.
fn encode_sideways_jpeg(picture: &DynamicImage) -> Vec<u8> {
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let mut file = Vec::new();
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.to_vec()).unwrap();
    picture.rotate270().write_with_encoder(encoder).unwrap();
    file
}

fn encode_large_photo(digit_side: u32) -> Vec<u8> {
    encode_sideways_jpeg(&render_photo(&render_digits(1200, 1600, digit_side, &[(1, 300, 500)])))
}

#[test]
fn previews_a_large_jpeg_upright() {
    let preview = MNIST.preview(&encode_large_photo(600)).unwrap();
    assert_eq!(preview.dimensions(), (150, 200));
    assert_eq!(identify_digit(MNIST.prepare(&preview).unwrap().view()), '2');
}

#[test]
fn gives_no_preview_of_a_small_digit_or_a_truncated_file() {
    assert_eq!(MNIST.preview(&encode_large_photo(100)), None);
    let whole = encode_large_photo(600);
    assert_eq!(MNIST.preview(&whole[..whole.len() * 9 / 10]), None);
}

/// A directory with a model of the ten digits in it.
fn make_model_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.run_ok("run builtin:mnist --epochs 1 --save model");
    directory
}

/// The labels, and all else that `hoglet predict` gave.
fn run_predict(directory: &TestDirectory, arguments: &[&str]) -> (Vec<String>, Output) {
    let mut command = directory.build_command("predict model --json");
    command.args(arguments);
    let output = command.output().unwrap();
    let result: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let answers = result["predictions"].as_array().unwrap().iter();
    (answers.map(|answer| answer["label"].to_string().replace('"', "")).collect(), output)
}

#[test]
fn labels_every_format_and_turns_photos_upright() {
    let directory = make_model_directory();
    let formats = ["a.png", "b.jpg", "c.bmp", "d.gif", "e.tiff", "f.webp"];
    for (index, name) in formats.iter().enumerate() {
        render_photo(&render_single_digit(index)).save(directory.root().join(name)).unwrap();
    }
    // One is read as it is, one from its preview, and one in full after its preview.
    let turned = [
        encode_sideways_jpeg(&render_photo(&render_single_digit(0))),
        encode_large_photo(600),
        encode_large_photo(100),
    ];
    let names = ["small.jpg", "large.jpg", "distant.jpg"];
    for (name, file) in names.iter().zip(turned) {
        std::fs::write(directory.root().join(name), file).unwrap();
    }
    let (labels, output) = run_predict(&directory, &[&formats[..], &names].concat());
    assert_eq!((labels.concat().as_str(), output.status.code()), ("721041722", Some(0)));
}

#[test]
fn reads_a_line_and_reports_a_blank_beside_it() {
    let directory = make_model_directory();
    let row = render_digits(340, 130, 84, &[(3, 10, 20), (4, 90, 15), (0, 170, 25), (1, 250, 20)]);
    render_photo(&row).save(directory.root().join("row.png")).unwrap();
    render_photo(&GrayImage::new(300, 200)).save(directory.root().join("empty.jpg")).unwrap();
    let (labels, output) = run_predict(&directory, &["empty.jpg", "row.png", "--line"]);
    assert_eq!((labels, output.status.code()), (vec!["0472".to_owned()], Some(1)));
    assert!(String::from_utf8_lossy(&output.stderr).contains("empty.jpg: the picture is blank"));
}

#[test]
fn a_line_is_a_json_string_with_or_without_a_leading_zero() {
    let directory = make_model_directory();
    let row = render_digits(200, 130, 84, &[(0, 10, 20), (1, 100, 15)]);
    render_photo(&row).save(directory.path("row.png")).unwrap();
    let answer = &directory.run_json("predict model row.png --line")["predictions"][0];
    assert_eq!(answer["label"], "72");
    assert!(answer["runner_up"].is_string() && answer["runner_up"] != "72");
    let (_, errors) = directory.run_with_status(1, "predict model row.png");
    assert!(errors.contains("2 separate digits") && errors.contains("--line"), "{errors}");
}

#[test]
fn the_library_applies_the_exif_orientation() {
    let directory = make_model_directory();
    let model = hoglet::Model::load(directory.path("model")).unwrap();
    let file = encode_sideways_jpeg(&render_photo(&render_single_digit(0)));
    let picture = hoglet::picture::decode(&file).unwrap();
    assert_eq!(picture.dimensions(), (360, 300));
    let prediction = model.predict_picture(&picture).unwrap();
    assert_eq!(prediction.label, 7.into());
    assert_eq!(model.predict_encoded_picture(&file).unwrap(), prediction);
}
