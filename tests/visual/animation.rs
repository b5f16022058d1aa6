//! The GIF, as a decoder sees it.

use std::io::Cursor;
use std::time::Duration;

use image::codecs::gif::GifDecoder;
use image::{AnimationDecoder, Frame, Rgba};

use crate::harness::TestDirectory;

fn decode_frames(directory: &TestDirectory, arguments: &str) -> Vec<Frame> {
    directory.run_ok(&format!("demo {arguments} --gif out.gif"));
    let decoder = GifDecoder::new(Cursor::new(directory.read("out.gif"))).unwrap();
    decoder.into_frames().collect_frames().unwrap()
}

/// The colours that a row of the plot goes through: `+` for blue, `-` for red, `|` for black.
fn list_row_colors(frame: &Frame, y: u32) -> String {
    let kind = |x: u32| match *frame.buffer().get_pixel(x, y) {
        Rgba([..80, ..80, ..80, _]) => Some('|'),
        Rgba([224, 235, 252, _]) => Some('+'),
        Rgba([253, 230, 226, _]) => Some('-'),
        _ => None,
    };
    let mut kinds = Vec::from_iter((112..588).filter_map(kind));
    kinds.dedup();
    String::from_iter(kinds)
}

#[test]
fn shows_the_start_each_update_and_the_result_at_two_frames_a_second() {
    let frames = decode_frames(&TestDirectory::new(), "builtin:book");
    assert_eq!(frames.len(), 1 + 7 + 1);
    assert!(frames.iter().all(|frame| Duration::from(frame.delay()).as_millis() == 500));
    assert_eq!(list_row_colors(&frames[0], 420), "");
    // The fourth update leaves w = 0 and b = −2: no line, and everything negative.
    assert_eq!(list_row_colors(&frames[4], 420), "-");
    assert_eq!(list_row_colors(&frames[8], 420), "-|+");
}

#[test]
fn draws_a_vertical_line() {
    let directory = TestDirectory::with_file("p.csv", "-2,0,1\n2,0,-1\n");
    assert_eq!(directory.run_json("demo p.csv")["w"], serde_json::json!([-2.0, 0.0]));
    let last = decode_frames(&directory, "p.csv").pop().unwrap();
    assert_eq!([list_row_colors(&last, 90), list_row_colors(&last, 535)], ["+|-", "+|-"]);
}

#[test]
fn draws_the_regions_of_a_kernel() {
    let last = decode_frames(&TestDirectory::new(), "builtin:xor --kernel poly").pop().unwrap();
    assert_eq!([list_row_colors(&last, 120), list_row_colors(&last, 500)], ["+|-", "-|+"]);
}

#[test]
fn shortens_a_long_trace() {
    assert_eq!(decode_frames(&TestDirectory::new(), "builtin:xor").len(), 1 + 60 + 1);
}

#[test]
fn draws_points_that_coincide_or_lie_far_apart() {
    for text in ["5,5,1\n5,5,0\n", "0,0,1\n1e-300,0,0\n", "-1e9,1e-9,1\n1e9,0,0\n"] {
        assert!(
            decode_frames(&TestDirectory::with_file("p.csv", text), "p.csv --epochs 2").len() >= 3
        );
    }
}

#[test]
fn checks_the_output_path_first() {
    let directory = TestDirectory::with_file("p.csv", "1,2,1\n3,4,0\n");
    directory.assert_fails("demo p.csv --gif p.csv", &["also uses that file"]);
    directory.assert_fails("demo --gif missing/out.gif", &["cannot write"]);
}
