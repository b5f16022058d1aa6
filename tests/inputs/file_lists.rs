//! Tables of picture file names.

use hoglet::data::{self, DataOptions, Part};

use crate::support::*;

/// A picture for each image, at `format_path(row)`.
fn make_pictures(sample: &Sample, format_path: impl Fn(usize) -> String) -> Files {
    let images = sample.images.outer_iter().enumerate();
    images.map(|(row, image)| (format_path(row), encode_png(image))).collect()
}

/// `header`, and `template` for each row with `#` as its index and `@` as its label.
fn make_table(name: &str, sample: &Sample, header: &str, template: &str) -> Files {
    let format_row = |(row, label): (usize, &String)| {
        template.replace('#', &row.to_string()).replace('@', label) + "\n"
    };
    let rows = String::from_iter(sample.labels.iter().enumerate().map(format_row));
    vec![(name.to_owned(), format!("{header}{rows}").into_bytes())]
}

#[test]
fn reads_file_names_in_every_usual_form() {
    let digits = DIGITS.select_rows(0..14);
    let words = digits.map_labels(|label| if label < "4" { "low" } else { "high" }.into());
    for sample in [digits, words] {
        for (header, template) in [
            ("filename,label\n", "images/p#.png,@"),
            ("\u{feff}class;file\r\n", "@;images\\p#.png\r"),
            ("", "./images/p#.png @"),
            ("", "@,p#.png"),
            ("", "p#\t@"),
            ("id,species\n", "p#,@"),
            ("bild,art\n", "p#,@"),
            (",image_id,label,width\n", "#,\"p#.png\",@,28"),
            ("path,label\n", "C:\\Users\\me\\set\\images\\p#.png,@"),
        ] {
            let pictures = make_pictures(&sample, |row| format!("set/images/p{row}.png"));
            let files = [pictures, make_table("set/list.csv", &sample, header, template)].concat();
            println!("{header}{template}");
            check_directory_and_archive(&files, |source| {
                assert_reads(load_train(source), &sample, &[])
            });
            let directory = TestDirectory::with_files(&files);
            assert_reads(load_train(directory.path("set/list.csv")), &sample, &[]);
        }
    }
}

#[test]
fn numeric_ids_resolve_within_the_directory_of_their_part() {
    let (train, test) = (DIGITS.select_rows(0..14), DIGITS.select_rows(14..28));
    let files = [
        make_pictures(&train, |row| format!("train/{row}.png")),
        make_pictures(&test, |row| format!("test/{row}.png")),
        make_table("trainLabels.csv", &train, "id,label\n", "#,@"),
        make_table("sampleSubmission.csv", &test, "id,label\n", "#,0"),
    ];
    let directory = TestDirectory::with_files(&files.concat());
    let options = make_options(directory.root());
    assert_reads(load_train(directory.root()), &train, &[]);
    assert_reads(data::load_part(&options, Part::Test, WINDOW), &test.without_labels(), &[]);
    assert!(data::load(&options, WINDOW).unwrap().test.is_none());

    std::fs::remove_file(directory.path("train/5.png")).unwrap();
    assert_fails(load_train(directory.root()), &["trainLabels.csv", "line 7", "`5`"]);
}

#[test]
fn two_tables_split_one_directory_and_give_groups() {
    let (train, test) = (DIGITS.select_rows(0..14), DIGITS.select_rows(14..20));
    let files = [
        make_pictures(&train, |row| format!("images/a{row}.png")),
        make_pictures(&test, |row| format!("images/b{row}.png")),
        make_table("train.csv", &train, "file,writer,sign\n", "a#.png,w@,@"),
        make_table("test.csv", &test, "file,writer,sign\n", "b#.png,w@,@"),
    ];
    let directory = TestDirectory::with_files(&files.concat());
    assert_fails(load_train(directory.root()), &["`writer`", "`sign`", "`data.label_column`"]);
    let options =
        DataOptions { group_column: Some("writer".into()), ..make_options(directory.root()) };
    let source = data::load(&options, WINDOW).unwrap();
    assert_eq!(source.train.groups.as_ref().unwrap()[..3], ["w7", "w2", "w1"]);
    assert!(source.train.files.contains(&directory.path("train.csv")));
    assert_reads(Ok(source.train), &train, &[]);
    assert_reads(Ok(source.test.unwrap()), &test, &[]);
}

#[test]
fn a_missing_picture_is_an_error_and_an_unlisted_one_a_note() {
    let sample = DIGITS.select_rows(0..14);
    let load_with = |picture_count, row_count| {
        let files = [
            make_pictures(&sample.select_rows(0..picture_count), |row| format!("images/{row}.png")),
            make_table(
                "labels.csv",
                &sample.select_rows(0..row_count),
                "file,label\n",
                "images/#.png,@",
            ),
        ];
        let directory = TestDirectory::with_files(&files.concat());
        [load_train(directory.root()), load_train(directory.path("labels.csv"))]
    };
    for result in load_with(13, 14) {
        assert_fails(result, &["labels.csv", "line 15", "images/13.png"]);
    }
    let [_, without_pictures] = load_with(0, 14);
    assert_fails(without_pictures, &["line 2", "images/0.png"]);
    let [with_extra, _] = load_with(14, 13);
    assert_reads(with_extra, &sample.select_rows(0..13), &["no table lists", "13.png"]);
}

#[test]
fn a_metadata_table_does_not_override_class_directories() {
    let sample = DIGITS.select_rows(0..14);
    let files = [
        sample.to_pictures(""),
        make_table("credits.csv", &sample, "file,author\n", "@/#.png,anon"),
    ];
    assert_reads(
        load_train(TestDirectory::with_files(&files.concat()).root()),
        &sample.sort_by_class(),
        &["credits.csv"],
    );
}

#[test]
fn predict_repeats_a_run_on_listed_pictures_of_mixed_sizes() {
    let sample = DIGITS
        .select_rows(0..60)
        .map_labels(|label| if label < "5" { "low" } else { "high" }.into());
    let to_file = |row: usize| {
        let image = sample.images.slice(ndarray::s![row, ..28 - row % 3, ..28 - row % 5]);
        (format!("set/images/{row}.png"), encode_png(image))
    };
    let files = [
        (0..60).map(to_file).collect(),
        make_table("set/labels.csv", &sample, "id,label\n", "#,@"),
    ];
    let directory = TestDirectory::with_files(&files.concat());
    directory.run_ok("run set --save model.safetensors --predictions run.csv");
    let result = directory.run_json("predict model.safetensors set/labels.csv");
    let run = directory.read_text("run.csv");
    assert_eq!((run.lines().count(), &result["labelled"]), (21, &60.into()));
    for line in run.lines().skip(1) {
        let cells = Vec::from_iter(line.split(','));
        let answers = result["predictions"].as_array().unwrap();
        let answer = answers.iter().find(|answer| answer["source"] == cells[0]).unwrap();
        assert_eq!(answer["label"], cells[2], "{line}");
    }
}
