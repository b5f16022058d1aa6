//! `--figures`, and the `features` command's figures, geometry, pixel range and transform.

use image::{GrayImage, Luma};

use crate::fixtures::{is_vertical, parse_glyphs, write_images};
use crate::harness::{TestDirectory, assert_contains};

/// The content of each `<text>` element, as an XML parser reads it.
fn parse_texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    assert_eq!(document.root_element().tag_name().namespace(), Some("http://www.w3.org/2000/svg"));
    let elements = document.descendants().filter(|node| node.has_tag_name("text"));
    elements.map(|node| node.text().unwrap_or_default().to_owned()).collect()
}

/// Checks that `name` holds exactly the expected files, each with its expected texts.
#[track_caller]
fn assert_figures(directory: &TestDirectory, name: &str, expected: &[(&str, &[&str])]) {
    assert_eq!(directory.path(name).read_dir().unwrap().count(), expected.len());
    for (file_name, expected_texts) in expected {
        let svg = directory.read_text(&format!("{name}/{file_name}.svg"));
        let texts = parse_texts(&svg);
        for text in *expected_texts {
            assert!(
                texts.iter().any(|actual| actual == text),
                "{file_name}: `{text}` is not in {texts:?}"
            );
        }
        assert!(!svg.contains("\"NaN") && !svg.contains("inf\""), "{svg}");
    }
}

fn write_edges(labels: &[&str]) -> TestDirectory {
    write_images(labels, [8, 8], |class, x, y| [x, y][class] > 3)
}

/// A picture that is bright in its right third.
fn write_picture(directory: &TestDirectory, width: u32, height: u32) {
    let picture =
        GrayImage::from_fn(width, height, |x, _| Luma([if 3 * x < 2 * width { 0 } else { 255 }]));
    picture.save(directory.path("edge.png")).unwrap();
}

fn parse_csv_values(text: &str) -> Vec<Vec<f64>> {
    let parse_line =
        |line: &str| line.split(',').skip(1).map(|value| value.parse().unwrap()).collect();
    text.lines().skip(1).map(parse_line).collect()
}

#[test]
fn a_run_writes_figures_whose_labels_stay_text() {
    let directory = write_edges(&["</text>&x", "y\u{1}\u{ffff}"]);
    directory.run_ok("run images.csv --repeats 2 --max-iteration 300 --figures new/figures");
    let labels = ["</text>&x", "y\\u{1}\u{fffd}"];
    assert_figures(
        &directory,
        "new/figures",
        &[
            ("repeats", &["Test accuracy", "one seed", "the mean"]),
            (
                "learning-curve",
                &["Iterations", "Error rate", "training (16 images)", "test (8 images)"],
            ),
            (
                "confusion-matrix",
                &["True class", "Predicted class", "4", "0", labels[0], labels[1]],
            ),
            ("weights", &labels),
        ],
    );
}

#[test]
fn each_kind_of_comparison_has_its_figures() {
    let directory = write_edges(&["a", "b"]);
    directory.write("<b>&.toml", "features = 'raw'");
    let command = "compare images.csv --learner averaged";
    directory.run_ok(&format!(
        "{command} --folds 3 --against '<b>&.toml' --metric macro-f1 --figures variants"
    ));
    assert_figures(
        &directory,
        "variants",
        &[
            ("scores", &["base", "<b>&.toml", "Test macro-F1", "one fold"]),
            ("differences", &["<b>&.toml", "Variant minus base, in points of macro-F1"]),
        ],
    );
    directory.run_ok(&format!("{command} --repeats 2 --train-sizes 4,16 --figures sizes"));
    assert_figures(
        &directory,
        "sizes",
        &[
            (
                "train-sizes",
                &["Training images", "Test accuracy", "raw pixels", "HOG", "range over 2 seeds"],
            ),
            ("differences", &["4 images", "16 images"]),
        ],
    );
    directory.run_ok(&format!(
        "{command} --repeats 2 --perturb shift=1 --perturb shift=2 --figures shifts"
    ));
    assert_figures(
        &directory,
        "shifts",
        &[
            ("perturbations", &["none", "shift=1", "shift=2", "raw pixels", "HOG"]),
            ("perturbation-shift", &["Shift, in pixels"]),
            ("differences", &["none", "shift=2"]),
        ],
    );
}

#[test]
fn a_search_has_a_figure_for_each_round_and_setting() {
    let directory = write_edges(&["a", "b"]);
    directory.run_ok(
        r#"tune images.csv --set 'tune.learner=["primal", "averaged"]' --set 'tune.power=[0.5, 1]' --figures out"#,
    );
    assert_figures(
        &directory,
        "out",
        &[
            ("round-1", &["Descriptor length", "Validation accuracy", "winner"]),
            ("effect-learner", &["primal", "averaged", "the median"]),
            ("effect-power", &["0.5", "1"]),
        ],
    );
}

#[test]
fn checks_the_figure_directory_before_the_work() {
    let directory = TestDirectory::with_file("images.csv", "not a table");
    for command in ["run", "compare", "tune"] {
        for path in ["images.csv", "chart.svg", "-"] {
            directory.assert_fails(
                &format!("{command} images.csv --figures {path}"),
                &["takes a directory"],
            );
        }
        directory.assert_fails(
            &format!("{command} images.csv --figures images.csv/out"),
            &["cannot write"],
        );
        // A command that fails leaves no directory.
        directory.assert_fails(&format!("{command} images.csv --figures out"), &["images.csv"]);
    }
}

#[test]
fn draws_the_hog_of_a_picture_of_any_size() {
    let directory = TestDirectory::new();
    for (width, height, flags, caption) in [
        (75, 101, "", "Image, 75×101"),
        (75, 101, "--cell 8", "Image, 72×104"),
        (75, 101, "--window 32", "Image, 32×32"),
        (1200, 30, "", "Image, 1024×26"),
    ] {
        write_picture(&directory, width, height);
        directory.run_ok(&format!("features edge.png {flags} -o hog.svg"));
        let svg = directory.read_text("hog.svg");
        assert_contains(&parse_texts(&svg).join("\n"), &["The HOG of edge.png", caption]);
        let strokes = parse_glyphs(&svg).concat();
        assert!(
            !strokes.is_empty() && strokes.iter().all(|stroke| is_vertical(stroke)),
            "{flags}: {strokes:?}"
        );
    }
}

#[test]
fn a_png_has_the_image_beside_strokes_on_its_edge() {
    let directory = TestDirectory::new();
    write_picture(&directory, 96, 48);
    directory.run_ok("features edge.png --cell 8 -o hog.png");
    let figure = image::load_from_memory(&directory.read("hog.png")).unwrap().into_luma8();
    assert_eq!(figure.dimensions(), (768 + 16 + 768, 384));
    assert_eq!([500, 520].map(|x| figure.get_pixel(x, 100)[0]), [0, 255]);
    // The edge is at x = 512 in a panel, and a cell is 64 pixels wide.
    let strokes = figure.enumerate_pixels().filter(|(x, _, pixel)| *x >= 784 && pixel[0] > 0);
    let distances = Vec::from_iter(strokes.map(|(x, _, _)| (x - 784).abs_diff(512)));
    assert!(distances.len() > 500 && distances.iter().all(|&distance| distance < 128));
}

#[test]
fn row_selects_the_image_of_a_figure() {
    let directory = write_edges(&["a", "b"]);
    for (row, expects_vertical) in [(1, true), (24, false)] {
        directory.run_ok(&format!("features images.csv --row {row} -o hog.svg"));
        let svg = directory.read_text("hog.svg");
        assert_contains(&svg, &[&format!("images.csv#{row}")]);
        assert_eq!(is_vertical(&parse_glyphs(&svg)[0][0]), expects_vertical);
    }
    for row in ["", "--row 0", "--row 25"] {
        directory.assert_fails(
            &format!("features images.csv {row} -o out.svg"),
            &["--row must be from 1 to 24"],
        );
    }
    directory.assert_fails("features images.csv --row 1 -o out.npz", &[".svg or .png"]);
    directory.assert_fails("features images.csv --row 1 --features raw -o out.svg", &["draws HOG"]);
}

#[test]
fn features_have_the_range_and_the_transform_of_the_training_data() {
    // The images are 8×8, and only their first pixel is ever above 0.
    let format_table = |first_pixels: &[u8]| {
        let header = String::from_iter((0..64).map(|index| format!(",pixel{index}")));
        let rows = first_pixels
            .iter()
            .enumerate()
            .map(|(label, pixel)| format!("{label},{pixel}{}\n", ",0".repeat(63)));
        format!("label{header}\n{}", String::from_iter(rows))
    };
    let directory = TestDirectory::with_files(&[
        ("data/train.csv", format_table(&[0, 15])),
        ("data/test.csv", format_table(&[3])),
    ]);
    let compute_features = |arguments: &str| {
        parse_csv_values(&directory.run_ok(&format!("features {arguments} --features raw -o -")))
    };
    assert_eq!(compute_features("data")[1][..2], [1.0, 0.0]);
    assert_eq!(compute_features("data --part test")[0][..2], [0.2, 0.0]);
    // The one principal component is the first pixel, whose training mean is 0.5.
    for source in ["data --part test", "data/test.csv --fit-on data/train.csv"] {
        let features = compute_features(&format!("{source} --set transform.components=1"));
        assert!(
            features[0].len() == 1 && (features[0][0].abs() - 0.3).abs() < 1e-6,
            "{features:?}"
        );
    }
}

#[test]
fn features_have_the_geometry_of_a_run() {
    let directory = write_images(&["a", "b"], [20, 20], |class, x, y| [x, y][class] > 9);
    let (features, run) = (
        directory.run_json("features images.csv -o out.npz"),
        directory.run_json("run images.csv"),
    );
    assert_eq!(features["config"]["hog"], run["config"]["hog"]);
    assert_eq!(features["feature_count"], 324);
}
