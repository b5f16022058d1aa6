//! Shards, partitions and declared class names.

use hoglet::data::{self, DataOptions, Part};

use crate::support::*;

/// A directory with a copy of the 12-row Parquet fixture at each of `paths`.
fn make_shards(paths: &[&str]) -> TestDirectory {
    let table = std::fs::read(get_fixture_path("same/hub.parquet")).unwrap();
    TestDirectory::with_files(&Vec::from_iter(paths.iter().map(|path| (path, &table))))
}

#[test]
fn joins_every_shard() {
    for paths in [
        &["part-0-0.parquet", "part-0-1.parquet", "part-1-0.parquet", "part-1-1.parquet"][..],
        &[
            "train-00000-of-00002-0123456789abcdef.parquet",
            "train-00001-of-00002-fedcba9876543210.parquet",
        ],
        &["x-1-of-2.parquet", "x-2-of-2.parquet"],
        &["train/0000.parquet", "train/0001.parquet"],
        &["digits_0.parquet", "digits_1.parquet"],
        &["day=1/hour=2/a.parquet", "day=2/hour=1/a.parquet"],
    ] {
        let dataset = load_train(make_shards(paths).root()).unwrap();
        assert!(dataset.format_origin(13).ends_with(&format!("{}#2", paths[1])));
        assert_reads(
            Ok(dataset),
            &Sample::from_fixtures().select_rows((0..12).cycle().take(12 * paths.len())),
            &["joined"],
        );
    }
}

#[test]
fn names_a_missing_shard() {
    let directory = make_shards(&["train-00000-of-00003.parquet", "train-00002-of-00003.parquet"]);
    assert_fails(load_train(directory.root()), &["00001-of-00003 is missing"]);
    assert_fails(
        load_train(make_shards(&["train-00000-of-00002.parquet"]).root()),
        &["00001-of-00002"],
    );
    assert_eq!(load_train(directory.path("train-00002-of-00003.parquet")).unwrap().rows(), 12);
}

#[test]
fn folds_and_versions_are_not_shards() {
    for paths in [
        ["fold1/data.parquet", "fold2/data.parquet"],
        ["1/part-0.parquet", "2/part-0.parquet"],
        ["x_v1.parquet", "x_v2.parquet"],
        ["fold_1.parquet", "fold_2.parquet"],
        ["part_v1.parquet", "part_v2.parquet"],
    ] {
        assert_fails(load_train(make_shards(&paths).root()), &["several sets", paths[0], paths[1]]);
    }
}

#[test]
fn ignores_the_cache_of_a_saved_hub_data_set() {
    let directory =
        make_shards(&["train/data-00000-of-00001.arrow", "train/cache-516ee7b8badea239.arrow"]);
    assert_reads(load_train(directory.root()), &Sample::from_fixtures(), &[]);
}

#[test]
fn a_partition_gives_the_label_or_the_group() {
    let words = ["T-shirt/top", "test", "train"];
    let expected = Sample::from_fixtures().sort_by_class();
    let expected = expected.map_labels(|label| words[label.parse::<usize>().unwrap()].into());
    assert_reads(load_train(get_fixture_path("partitioned")), &expected, &["partition `label`"]);

    let directory = make_shards(&["writer=ann/a.parquet", "writer=bob/a.parquet"]);
    let options =
        DataOptions { group_column: Some("writer".into()), ..make_options(directory.root()) };
    assert_eq!(data::load(&options, WINDOW).unwrap().train.groups.unwrap()[11..13], ["ann", "bob"]);
}

fn make_hub_directory(files: &[(&str, &str)]) -> TestDirectory {
    let read_fixture =
        |name| std::fs::read(get_fixture_path(&format!("class-names/{name}.parquet"))).unwrap();
    TestDirectory::with_files(&Vec::from_iter(
        files.iter().map(|(path, name)| (path, read_fixture(name))),
    ))
}

#[test]
fn aligns_files_by_their_declared_class_names() {
    let sample = Sample::from_fixtures();
    let directory = make_hub_directory(&[("train.parquet", "abc"), ("test.parquet", "cab")]);
    let source = data::load(&make_options(directory.root()), WINDOW).unwrap();
    assert_reads(Ok(source.test.unwrap()), &sample, &["aligned"]);

    let options =
        DataOptions { classes: Some("a,2".parse().unwrap()), ..make_options(directory.root()) };
    let source = data::load(&options, WINDOW).unwrap();
    let selected = sample.select_rows((0..12).filter(|&row| sample.labels[row] != "1"));
    assert_reads(Ok(source.train), &selected, &[]);
    assert_reads(Ok(source.test.unwrap()), &selected, &[]);

    let shards = make_hub_directory(&[("part-0.parquet", "abc"), ("part-1.parquet", "cab")]);
    assert_reads(load_train(shards.root()), &sample.select_rows((0..12).chain(0..12)), &[]);

    let words = sample.map_labels(|label| ["a", "b", "c"][label.parse::<usize>().unwrap()].into());
    let mixed = make_hub_directory(&[("train.parquet", "abc")]);
    mixed.write("test.csv", words.to_csv());
    assert_reads(
        Ok(data::load(&make_options(mixed.root()), WINDOW).unwrap().test.unwrap()),
        &sample,
        &[],
    );
}

#[test]
fn minus_one_is_no_label_beside_declared_class_names() {
    let sample = Sample::from_fixtures();
    let directory = make_hub_directory(&[
        ("train.parquet", "partly-labelled"),
        ("test.parquet", "unlabelled"),
        ("validation.parquet", "abc"),
    ]);
    let options = make_options(directory.root());
    let source = data::load(&options, WINDOW).unwrap();
    assert_reads(
        Ok(source.train),
        &sample.select_rows(2..12),
        &["skipped 2 without a label", "test.parquet has no labels"],
    );
    assert_reads(Ok(source.test.unwrap()), &sample, &["validation.parquet"]);
    assert_reads(data::load_part(&options, Part::Test, WINDOW), &sample.without_labels(), &[]);

    let signed = sample.map_labels(|label| if label == "0" { "-1" } else { "1" }.into());
    assert_reads(read_bytes(signed.to_csv()), &signed, &[]);
}
