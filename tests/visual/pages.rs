//! The pages as text. `scripts/check_pages.py` checks them as a browser shows them.

use hoglet::experiment::{RunOptions, Task, TuneOptions, run, tune};
use hoglet::report::html;
use hoglet::{Config, Progress};

use crate::fixtures::{find_between, is_vertical, parse_glyphs, write_images};
use crate::harness::{TestDirectory, assert_contains};

const EDGE_COMMAND: &str = "run images.csv --window 32x16 --block 8 --stride 4 --cell 4 --bins 18";

fn render_page(directory: &TestDirectory, arguments: &str) -> String {
    directory.run_ok(&format!("{arguments} --report page.html"));
    directory.read_text("page.html")
}

fn get_gallery<'a>(page: &'a str, id: &str) -> &'a str {
    find_between(page, &format!("id=\"{id}\""), "</section>").next().unwrap()
}

/// One class is bright right of x = 20, and the other below y = 4.
fn write_edges() -> TestDirectory {
    write_images(&["a", "b"], [32, 16], |class, x, y| [x >= 20, y >= 4][class])
}

/// Three classes of 20 distinct 8×8 images that overlap, so that accuracies vary.
fn write_noisy_images() -> TestDirectory {
    let mut text = String::from("label");
    text.extend((0..64).map(|index| format!(",pixel{index}")));
    text.push('\n');
    for row in 0..60 {
        let get_pixel =
            |index: usize| (row * 64 + index).pow(2) % 199 + 20 * usize::from(index % 3 == row % 3);
        text += &format!(
            "{}{}\n",
            row % 3,
            String::from_iter((0..64).map(|index| format!(",{}", get_pixel(index))))
        );
    }
    TestDirectory::with_file("images.csv", text)
}

#[test]
fn strokes_lie_on_the_edges_and_run_along_them() {
    let directory = write_edges();
    for signed in [false, true] {
        let page = render_page(&directory, &format!("{EDGE_COMMAND} --set hog.signed={signed}"));
        // A pixel is 15 units wide.
        let samples = parse_glyphs(get_gallery(&page, "samples"));
        for (glyph, (axis, edge)) in samples.iter().zip([(0, 300.0), (1, 60.0)]) {
            assert!(glyph.len() >= 8);
            for stroke in glyph {
                assert!((stroke[axis] - edge).abs() < 45.0, "{stroke:?}");
                assert!(stroke[3 - axis].abs() > 3.0 * stroke[2 + axis].abs(), "{stroke:?}");
                // With the bright side on its left, a stroke runs down the one and left along the other.
                assert!(!signed || [stroke[3], -stroke[2]][axis] > 0.0, "{stroke:?}");
            }
        }
        assert_contains(&page, &["every test image was classified correctly"]);
    }
}

#[test]
fn weights_and_support_vectors_follow_the_edges_under_any_transform() {
    let directory = write_edges();
    let transform = "--set transform.power=0.5 --set transform.components=6";
    for (flags, gallery, image_count) in [
        (String::new(), "weights", 0),
        (transform.to_owned(), "weights", 0),
        (format!("{transform} --features hog+raw"), "weights", 3),
        (format!("{transform} --learner kernel"), "support-vectors", 0),
    ] {
        let page = render_page(&directory, &format!("{EDGE_COMMAND} {flags}"));
        let gallery = get_gallery(&page, gallery);
        let glyphs = parse_glyphs(gallery);
        assert!(
            !glyphs[0].is_empty() && glyphs[0].iter().all(|stroke| is_vertical(stroke)),
            "{flags}"
        );
        assert!(
            !glyphs[1].is_empty() && !glyphs[1].iter().any(|stroke| is_vertical(stroke)),
            "{flags}"
        );
        assert_eq!(gallery.matches("<img").count(), image_count, "{flags}");
    }
}

#[test]
fn the_headline_is_the_mean_over_seeds_or_folds() {
    let directory = write_noisy_images();
    for (flags, remark) in
        [("--repeats 5 --seed 1", "over seeds 1 to 5"), ("--folds 4 --seed 1", "over 4 folds")]
    {
        let result = directory.run_json(&format!("run images.csv {flags} --report page.html"));
        let accuracies: Vec<f64> = serde_json::from_value(result["accuracies"].clone()).unwrap();
        let mean = accuracies.iter().sum::<f64>() / accuracies.len() as f64;
        assert!((mean - accuracies[0]).abs() > 1e-3, "{accuracies:?}");
        let page = directory.read_text("page.html");
        let expected =
            format!("<span>Mean accuracy</span><b>{:.2}%</b><span>{remark}</span>", 100.0 * mean);
        assert_eq!(find_between(&page, "<li>", "</li>").next().unwrap(), expected);
        assert_contains(&page, &["Balanced accuracy", "Macro-F1"]);
    }
}

#[test]
fn counts_the_rows_of_each_file_and_names_the_row_of_a_mistake() {
    let directory = write_images(&["a", "b"], [8, 8], |class, x, y| [x, y][class] > 3);
    // The third test row is an image of class a with the label b.
    let text = directory.read_text("images.csv");
    let lines = Vec::from_iter(text.lines().map(|line| line.replace(",20", ",19")));
    directory.write(
        "other.csv",
        [&lines[..3].join("\n"), &lines[3].replacen('a', "b", 1)]
            .map(|part| format!("{part}\n"))
            .concat(),
    );
    let page = render_page(&directory, "run images.csv --test other.csv");
    assert_contains(&page, &["images.csv: 24 images; other.csv: 3 test images of 8×8"]);
    let mistakes = get_gallery(&page, "mistakes");
    assert_eq!(
        Vec::from_iter(find_between(mistakes, "<small", "</small>")),
        [" title=\"other.csv#3\">row 3"]
    );
}

#[test]
fn the_learning_curve_skips_the_first_iterations_and_ends_at_the_final_model() {
    let directory = write_noisy_images();
    let mut config = Config::default();
    config.data.source = directory.path("images.csv").display().to_string();
    config.train.perceptron.epochs = Some(50);
    let options = RunOptions { details: true, ..Default::default() };
    let result = run(&config, &Task::load(&config).unwrap(), &options).unwrap();
    let (curve, iterations) = (result.details.unwrap().curve, result.training.iterations);
    assert!((5..=25).contains(&curve.len()), "{curve:?}");
    assert!(curve[0].iterations >= 30.min(iterations / 13), "{curve:?}");
    let last = curve.last().unwrap();
    assert_eq!(
        (last.iterations, last.test_accuracy),
        (iterations, result.confusion.correct() as f64 / 20.0)
    );
}

#[test]
fn a_comparison_has_one_conclusion() {
    let directory = write_noisy_images();
    let result =
        directory.run_json("compare images.csv --repeats 3 --max-iteration 200 --report page.html");
    let page = directory.read_text("page.html").replace("&#x27;", "'");
    assert_eq!(page.matches(result["conclusion"].as_str().unwrap()).count(), 1);
    assert!(!page.contains(result["differences"][2]["verdict"].as_str().unwrap()));
    assert_contains(&page, &["Balanced", "Macro-F1"]);
}

#[test]
fn labels_and_the_command_stay_text() {
    let directory =
        write_images(&["<b>x&y", "{{7*7}}\u{202e}"], [8, 8], |class, x, y| [x, y][class] > 3);
    let page = render_page(&directory, "run images.csv --features raw --set 'seed = 1'");
    assert_contains(&page, &["&lt;b&gt;x&amp;y", "{{7*7}}\\u{202e}"]);
    assert!(!page.contains("<b>x") && !page.contains('\u{202e}'));
    let command = find_between(&page, "id=\"command\">", "</pre>").next().unwrap();
    assert_eq!(
        Vec::from_iter(find_between(command, "<span>", "</span>")).join(" ").replace("&#x27;", "'"),
        "hoglet run images.csv --features raw --set 'seed = 1' --report page.html"
    );
}

#[test]
fn many_classes_and_a_long_descriptor_make_a_small_page() {
    let labels = Vec::from_iter((0..60).map(|class| format!("class {class}")));
    let labels = Vec::from_iter(labels.iter().map(String::as_str));
    let directory = write_images(&labels, [16, 16], |class, x, y| {
        (x * x + 3 * y * y + class * x * y) % 61 < 30
    });
    let page = render_page(
        &directory,
        "run images.csv --window 16 --block 2 --stride 2 --cell 1 --bins 40 --epochs 1",
    );
    assert!(page.len() < 500_000, "{} bytes", page.len());
    assert_contains(&page, &["60 classes are too many", "These are the first 4 of 60 classes"]);
}

#[test]
fn checks_the_output_path_before_the_work() {
    let directory = TestDirectory::with_file("images.csv", "not a table");
    for command in ["run", "compare", "tune"] {
        directory.assert_fails(
            &format!("{command} images.csv --report missing/page.html"),
            &["cannot write"],
        );
        directory.assert_fails(
            &format!("{command} images.csv --report images.csv"),
            &["also uses that file"],
        );
    }
}

#[test]
fn a_run_without_details_and_a_search_stopped_at_once_have_pages() {
    let config = Config::default();
    let task = Task::load(&config).unwrap();
    let page = html::run(&run(&config, &task, &RunOptions::default()).unwrap(), "hoglet");
    assert_contains(&page, &["13,777 of 13,860"]);
    assert!(!page.contains("Learning curve"));

    let progress = Progress::default();
    progress.request_stop();
    let stopped = tune(&config, &task, &TuneOptions { progress, ..Default::default() }).unwrap();
    let page = html::tuning(&stopped, "hoglet tune");
    assert_contains(&page, &["This search was interrupted"]);
    assert!(!page.contains("NaN") && !page.contains("Round 1"));
}
