use ndarray::{Array2, ArrayView2, Axis, s};
use serde_json::{Value, json};

use crate::support::{TestDirectory, assert_contains, csv, digits};

const NO_LABELS: &[u8] = &[];

fn encode_png(image: ArrayView2<u8>) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image::GrayImage::from_raw(
        image.ncols() as u32,
        image.nrows() as u32,
        image.iter().copied().collect(),
    )
    .unwrap()
    .write_to(&mut file, image::ImageFormat::Png)
    .unwrap();
    file.into_inner()
}

/// A directory with `model`, which gets every row of `digits.csv` right.
fn make_model_directory(flags: &str) -> TestDirectory {
    let directory = crate::support::make_digits_directory(200);
    assert_eq!(
        directory.run_json(&format!(
            "run digits.csv --test digits.csv --keep-duplicates --learner primal --save model {flags}"
        ))["accuracy"],
        1.0
    );
    directory
}

#[test]
fn gives_runs_accuracy_with_the_labels_mapped_as_in_training() {
    let directory = TestDirectory::new();
    let run = directory.run_json("run builtin:mnist --positive 1-9 --save mapped.model");
    assert_eq!(
        directory.run_json("predict mapped.model builtin:mnist --part test")["accuracy"],
        run["accuracy"]
    );
    let run = directory.run_json("run --test builtin:mnist --save binary.model");
    assert_eq!(
        directory.run_json("predict binary.model builtin:mnist --part test")["accuracy"],
        run["accuracy"]
    );
}

#[test]
fn writes_kaggles_file_for_rows_without_labels() {
    let directory = make_model_directory("");
    directory.write("test.csv", csv(digits(0..4).0, NO_LABELS));
    assert_eq!(directory.run_ok("predict model test.csv -o submission.csv"), "");
    assert_eq!(directory.read_text("submission.csv"), "ImageId,Label\n1,5\n2,0\n3,4\n4,1\n");
    let result = directory.run_json("predict model test.csv");
    assert_eq!(
        json!([result["predictions"][2]["source"], result["predictions"][2]["label"]]),
        json!(["test.csv#3", 4])
    );
    assert!(result.get("accuracy").is_none() && result["config"]["train"]["learner"] == "primal");
}

#[test]
fn unknown_labels_give_a_message_in_place_of_an_accuracy() {
    let directory = make_model_directory("--classes 3,8");
    let report = directory.run_ok("predict model digits.csv");
    assert_contains(&report, &["does not know: 0, 1, 2, 4, 5, 6, 7 and 9", "3 and 8"]);
    assert!(!report.contains("Accuracy"));
    assert_eq!(directory.run_json("predict model digits.csv --classes 3,8")["accuracy"], 1.0);
}

#[test]
fn formulas_and_escapes_stay_text_and_minus_one_stays_a_number() {
    let (directory, (images, labels)) = (TestDirectory::new(), digits(0..100));
    directory.write(
        "odd.csv",
        csv(
            images,
            &Vec::from_iter(
                labels.iter().map(|&digit| ["-1", "=1+1", "\u{1b}[31mred"][digit.min(2)]),
            ),
        ),
    );
    let report = directory
        .run_ok("run odd.csv --test odd.csv --keep-duplicates --learner primal --save model");
    directory.write("@a,b.png", encode_png(images.index_axis(ndarray::Axis(0), 3)));
    directory.write("zero.png", encode_png(images.index_axis(ndarray::Axis(0), 1)));
    directory.run_ok("predict model @a,b.png zero.png -o out.csv");
    assert_eq!(
        directory.read_text("out.csv"),
        "ImageId,Label,Source\n1,'=1+1,\"'@a,b.png\"\n2,-1,zero.png\n"
    );
    for text in [report, directory.run_ok("predict model odd.csv")] {
        assert!(text.contains("[31mred") && !text.contains('\u{1b}'));
    }
}

#[test]
fn one_bad_picture_is_reported_and_the_rest_are_labelled() {
    let (directory, (images, labels)) = (make_model_directory(""), digits(0..6));
    for (row, (image, label)) in images.outer_iter().zip(labels).enumerate() {
        directory.write(&format!("scans/{label}/{row}.png"), encode_png(image));
    }
    assert_eq!(directory.run_json("predict model scans")["accuracy"], 1.0);
    directory.write("scans/5/truncated.png", &directory.read("scans/5/0.png")[..60]);
    directory.write("notes.txt", "buy milk");
    let (_, errors) =
        directory.run_with_status(1, "predict model notes.txt scans gone.png -o out.csv");
    assert_contains(&errors, &["truncated.png", "notes.txt", "gone.png", "3 of 9"]);
    assert_eq!(directory.read_text("out.csv").lines().count(), 7);
    assert_contains(&directory.run_ok("predict model scans/0/1.png --show"), &["█", "┌"]);
}

#[test]
fn refuses_rows_of_another_size() {
    let directory = make_model_directory("");
    directory.write("small.csv", csv(digits(0..3).0.slice(ndarray::s![.., ..16, ..16]), NO_LABELS));
    directory.assert_fails("predict model small.csv -o out.csv", &["small.csv", "16×16", "28×28"]);
    directory.assert_fails("predict model digits.csv --line", &["digits.csv", "not a picture"]);
}

fn get_column(result: &Value, key: &str) -> Vec<Value> {
    result["predictions"].as_array().unwrap().iter().map(|answer| answer[key].clone()).collect()
}

/// The cells of a CSV file without quoted commas, after its header.
fn read_rows(directory: &TestDirectory, name: &str) -> Vec<Vec<String>> {
    directory
        .read_text(name)
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(str::to_owned).collect())
        .collect()
}

/// Asserts that `predict` on `test_input` repeats the answers and the accuracy of a run.
#[track_caller]
fn assert_repeats_run(directory: &TestDirectory, run_arguments: &str, test_input: &str) {
    let run =
        directory.run_json(&format!("run {run_arguments} --save model --predictions run.csv"));
    let result = directory.run_json(&format!("predict model {test_input}"));
    let to_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (sources, labels) = (get_column(&result, "source"), get_column(&result, "label"));
    let mut actual = Vec::from_iter(
        sources.iter().zip(&labels).map(|(source, label)| [to_text(source), to_text(label)]),
    );
    let mut expected = Vec::from_iter(
        read_rows(directory, "run.csv").into_iter().map(|row| [row[0].clone(), row[2].clone()]),
    );
    actual.sort();
    expected.sort();
    assert_eq!(actual, expected, "run {run_arguments}");
    assert_eq!(result["accuracy"], run["accuracy"], "run {run_arguments}");
    // With mistakes among the answers, agreement is not just two correct classifiers.
    assert!((0.3..1.0).contains(&run["accuracy"].as_f64().unwrap()), "{}", run["accuracy"]);
}

/// Writes 240 digits as PNG files: `render` draws one, and `get_path` names it from its part, its
/// label and its row. Returns each part's lines of `path,label`.
fn write_pictures(
    directory: &TestDirectory,
    render: impl Fn(usize, ArrayView2<u8>) -> Array2<u8>,
    get_path: impl Fn(&str, usize, usize) -> String,
) -> [String; 2] {
    [("train", 0..160), ("test", 160..240)].map(|(part, rows)| {
        let (images, labels) = digits(rows);
        String::from_iter(images.outer_iter().zip(labels).enumerate().map(
            |(row, (image, &label))| {
                let path = get_path(part, label, row);
                directory.write(&path, encode_png(render(row, image).view()));
                format!("{path},{label}\n")
            },
        ))
    })
}

/// A nearest-neighbour copy at a size that depends on `row`.
fn stretch_image(row: usize, image: ArrayView2<u8>) -> Array2<u8> {
    let (height, width) = (24 + row * 7 % 30, 24 + row * 11 % 30);
    Array2::from_shape_fn((height, width), |(y, x)| {
        image[[y * image.nrows() / height, x * image.ncols() / width]]
    })
}

#[test]
fn repeats_a_run_on_class_directories_of_any_size_and_framing() {
    type Renderer = fn(usize, ArrayView2<u8>) -> Array2<u8>;
    let renderers: [Renderer; 5] = [
        |_, image| image.to_owned(),
        // MNIST's framing, except for some images that framing would brighten.
        |row, image| if row % 8 == 3 { image.mapv(|level| level / 2) } else { image.to_owned() },
        stretch_image,
        |row, image| stretch_image(row, image.slice(s![3..25, 3..25])),
        |row, image| !stretch_image(row, image.slice(s![3..25, 3..25])) / 16,
    ];
    for render in renderers {
        let directory = TestDirectory::new();
        write_pictures(&directory, render, |part, label, row| {
            format!("data/{part}/{label}/{row}.png")
        });
        assert_repeats_run(&directory, "data", "data");
    }
}

#[test]
fn repeats_a_run_with_labels_in_a_table_or_in_file_names() {
    let directory = TestDirectory::new();
    let [train, test] = write_pictures(&directory, stretch_image, |part, label, row| {
        format!("{part}/d{label}_{row}.png")
    });
    assert_repeats_run(&directory, "train --test test --label-pattern '^d([0-9])_'", "test");
    directory.write("new/unnamed.png", encode_png(digits(0..1).0.index_axis(Axis(0), 0)));
    assert_eq!(directory.run_json("predict model new")["labelled"], 0);

    directory.write("train.csv", format!("file,label\n{train}"));
    directory.write("test.csv", format!("file,label\n{test}"));
    assert_repeats_run(&directory, "train.csv --test test.csv", "test.csv");
    assert_repeats_run(
        &directory,
        "train.csv --test test.csv --resize 20x24 --transpose",
        "test.csv",
    );
}

#[test]
fn repeats_a_run_on_tables_with_the_training_settings() {
    let directory = crate::support::make_digits_directory(200);
    let (images, labels) = digits(200..300);
    directory.write("test.csv", csv(images, labels));
    assert_repeats_run(
        &directory,
        "digits.csv --test test.csv --resize 16 --learner kernel",
        "test.csv",
    );
    assert_repeats_run(
        &directory,
        "digits.csv --test test.csv --features hog+raw --set transform.components=20",
        "test.csv",
    );

    for (name, rows) in [("left.csv", 0..200), ("right.csv", 200..300)] {
        let (images, labels) = digits(rows);
        let table = csv(images, labels).replacen("label", "parity,digit", 1);
        let add_parity = |(line, label): (&str, &usize)| format!("{},{line}\n", label % 2);
        let (header, body) = table.split_once('\n').unwrap();
        directory.write(
            name,
            format!("{header}\n{}", String::from_iter(body.lines().zip(labels).map(add_parity))),
        );
    }
    assert_repeats_run(
        &directory,
        "left.csv --test right.csv --label-column parity --learner averaged",
        "right.csv",
    );
    directory.write("unlabelled.csv", csv(images, NO_LABELS));
    assert_eq!(
        get_column(&directory.run_json("predict model unlabelled.csv"), "label"),
        get_column(&directory.run_json("predict model right.csv"), "label")
    );
}

#[test]
fn a_training_photo_is_never_inverted() {
    let directory = TestDirectory::new();
    let render = |row, image: ArrayView2<u8>| {
        let cropped = image.slice(s![3..25, 3..25]).to_owned();
        if row == 1 { !cropped } else { cropped }
    };
    write_pictures(&directory, render, |part, label, row| format!("{part}/{label}/{row}.png"));
    directory.run_ok("run train --test train --keep-duplicates --features raw --save model");
    assert_eq!(
        hoglet::Model::load(directory.path("model")).unwrap().appearance().ink,
        hoglet::picture::Ink::Light
    );
    let get_scores = |flags| {
        get_column(&directory.run_json(&format!("predict model train/0/1.png {flags}")), "score")
    };
    assert_eq!(get_scores(""), get_scores("--prepare none"));
}

#[test]
fn matches_the_range_and_polarity_of_a_table_to_the_model() {
    let (directory, (images, labels)) = (make_model_directory("--features raw"), digits(0..200));
    directory.write("inverted.csv", csv((!&images).view(), labels));
    directory.write(
        "dim.csv",
        csv(images.mapv(|level| ((u16::from(level) * 16 + 127) / 255) as u8).view(), labels),
    );
    let get_accuracy =
        |arguments: &str| directory.run_json(arguments)["accuracy"].as_f64().unwrap();
    assert_eq!(get_accuracy("predict model inverted.csv"), 1.0);
    assert!(get_accuracy("predict model dim.csv") >= 0.98);
    assert!(get_accuracy("predict model inverted.csv --prepare none") < 0.3);
    assert_contains(&directory.run_with_status(0, "predict model dim.csv").1, &["dim.csv", "0–16"]);

    directory.run_ok(
        "run dim.csv --test dim.csv --keep-duplicates --features raw --learner primal --save model",
    );
    assert_eq!(get_accuracy("predict model dim.csv --prepare none"), 1.0);
    assert!(get_accuracy("predict model digits.csv") >= 0.98);
}

#[test]
fn asks_for_the_orientation_of_a_table_if_training_transposed() {
    let (directory, (images, labels)) =
        (crate::support::make_digits_directory(200), digits(0..200));
    directory.write("sideways.csv", csv(images.permuted_axes([0, 2, 1]), labels));
    directory
        .run_ok("run sideways.csv --test sideways.csv --keep-duplicates --transpose --learner primal --save model");
    directory.assert_fails(
        "predict model sideways.csv -o out.csv",
        &["sideways.csv", "--transpose", "--no-transpose"],
    );
    assert_eq!(directory.run_json("predict model sideways.csv --transpose")["accuracy"], 1.0);
    assert_eq!(directory.run_json("predict model digits.csv --no-transpose")["accuracy"], 1.0);
    directory.write("upright.png", encode_png(images.index_axis(Axis(0), 2)));
    assert_eq!(get_column(&directory.run_json("predict model upright.png"), "label"), [4]);
}

#[test]
fn labels_the_test_part_of_a_kaggle_directory() {
    let directory = make_model_directory("");
    directory.write("kaggle/train.csv", directory.read("digits.csv"));
    directory.write("kaggle/test.csv", csv(digits(1..4).0, NO_LABELS));
    directory.run_ok("predict model kaggle -o submission.csv");
    assert_eq!(directory.read_text("submission.csv"), "ImageId,Label\n1,0\n2,4\n3,1\n");
    assert_eq!(directory.run_json("predict model kaggle --part train")["labelled"], 200);
    directory.assert_fails("predict model digits.csv --part test", &["no test part"]);
}

#[test]
fn original_labels_are_not_confused_with_mapped_classes() {
    let directory = make_model_directory("--classes 3,8 --positive 3");
    let result = directory.run_json("predict model digits.csv --classes 0,1");
    assert_eq!((result.get("accuracy"), &result["labelled"]), (None, &json!(0)));
    assert_contains(result["no_accuracy"].as_str().unwrap(), &["0 and 1", "3 and 8"]);
    assert_eq!(directory.run_json("predict model digits.csv --classes 3,8")["accuracy"], 1.0);
}

#[test]
fn rejects_below_the_minimum_probability_and_writes_details() {
    let (directory, (images, labels)) =
        (crate::support::make_digits_directory(300), digits(300..400));
    directory.run_ok("run digits.csv --save model");
    directory.write("test.csv", csv(images, labels));
    let all = directory.run_json("predict model test.csv");
    let result =
        directory.run_json("predict model test.csv --min-probability 0.8 --details -o out.csv");
    assert!(
        directory
            .read_text("out.csv")
            .starts_with("ImageId,Label,Probability,RunnerUp,TrueLabel\n")
    );
    let mut rejected_count = 0;
    for (row, cells) in read_rows(&directory, "out.csv").iter().enumerate() {
        let (answer, filtered) = (&all["predictions"][row], &result["predictions"][row]);
        let probability = answer["probability"].as_f64().unwrap();
        let is_rejected = probability < 0.8;
        rejected_count += usize::from(is_rejected);
        assert_eq!(
            filtered["label"],
            if is_rejected { Value::Null } else { answer["label"].clone() }
        );
        assert_eq!(cells[1], if is_rejected { String::new() } else { answer["label"].to_string() });
        assert!((cells[2].parse::<f64>().unwrap() - probability).abs() < 1e-6);
        assert_eq!(cells[3..], [answer["runner_up"].to_string(), labels[row].to_string()]);
    }
    assert!((5..95).contains(&rejected_count), "{rejected_count}");
    assert_eq!(result["rejected"], rejected_count);
    assert!(result["accuracy"].as_f64() > all["accuracy"].as_f64());
    assert_contains(
        &directory.run_ok("predict model test.csv --min-probability 0.8 --details"),
        &["runner-up", "true label", "Rejected"],
    );
    for value in ["80", "-0.1", "nan"] {
        directory.assert_fails(
            &format!("predict model test.csv --min-probability {value}"),
            &["--min-probability"],
        );
    }
}

#[test]
fn a_dark_16_bit_picture_keeps_the_training_scale() {
    let (directory, (images, labels)) = (TestDirectory::new(), digits(0..100));
    for (row, (image, label)) in images.outer_iter().zip(labels).enumerate() {
        let factor = if row == 0 { 15 } else { 257 };
        let samples =
            image.slice(s![3..25, 3..25]).iter().map(|&level| u16::from(level) * factor).collect();
        let picture =
            image::ImageBuffer::<image::Luma<u16>, Vec<u16>>::from_raw(22, 22, samples).unwrap();
        std::fs::create_dir_all(directory.path(&format!("data/{label}"))).unwrap();
        picture.save(directory.path(&format!("data/{label}/{row}.png"))).unwrap();
    }
    directory.run_ok("run data --features raw --save model");
    let whole_set = directory.run_json("predict model data");
    let row = get_column(&whole_set, "source")
        .iter()
        .position(|source| source == "data/5/0.png")
        .unwrap();
    let expected = &whole_set["predictions"][row];
    assert_eq!(&directory.run_json("predict model data/5/0.png")["predictions"][0], expected);
    let model = hoglet::Model::load(directory.path("model")).unwrap();
    assert_eq!(
        model.predict_encoded_picture(&directory.read("data/5/0.png")).unwrap().score,
        expected["score"]
    );
}

#[test]
fn frames_drawings_but_not_the_pictures_of_the_data_set() {
    let directory = TestDirectory::new();
    let render = |row, image: ArrayView2<u8>| {
        let shift = if row == 1 { 3 } else { 0 };
        let scale = 1 + row % 3;
        Array2::from_shape_fn((28 * scale, 28 * scale), |(y, x)| {
            image[[y / scale, (x / scale + shift) % 28]]
        })
    };
    write_pictures(&directory, render, |part, label, row| format!("{part}/{label}/{row}.png"));
    directory.run_ok("train train --resize 28 -o model");
    assert_eq!(
        hoglet::Model::load(directory.path("model")).unwrap().appearance().style,
        hoglet::picture::Style::Mnist
    );
    let predict = |arguments| {
        directory.run_json(&format!("predict model {arguments}"))["predictions"][0].clone()
    };
    assert_eq!(predict("train/0/1.png"), predict("train/0/1.png --prepare none"));
    assert_ne!(predict("train/0/1.png"), predict("train/0/1.png --prepare mnist"));

    let mut page = Array2::from_elem((120, 160), 255);
    page.slice_mut(s![10..38, 100..128]).assign(&!&digits(1..2).0.index_axis(Axis(0), 0));
    directory.write("page.png", encode_png(page.view()));
    assert_eq!(predict("page.png"), predict("page.png --prepare mnist"));
    assert_eq!(predict("page.png")["label"], 0);
}
