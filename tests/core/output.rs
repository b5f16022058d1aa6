//! Files, pipes and help, as every command handles them.

use crate::support::{TestDirectory, assert_contains, make_digits_directory};

#[test]
fn checks_outputs_first_and_never_overwrites_an_input() {
    let directory = make_digits_directory(100);
    directory.write("mine.toml", "");
    directory.run_ok("run digits.csv --positive 0 --save model");
    let before = ["digits.csv", "mine.toml", "model"].map(|name| directory.read(name));
    for arguments in [
        "run digits.csv --save ./digits.csv",
        "run digits.csv --config mine.toml --save mine.toml",
        "features digits.csv -o digits.csv",
        "tune digits.csv -o same --leaderboard same",
        "predict model digits.csv -o model",
        "export model -o model",
    ] {
        directory.assert_fails(arguments, &["also uses that file"]);
    }
    assert!(before == ["digits.csv", "mine.toml", "model"].map(|name| directory.read(name)));
    // The data is missing too, so this error shows which check came first.
    directory.assert_fails("run missing.csv --save absent/model", &["cannot write absent/model"]);
    directory.assert_fails("run digits.csv --save .", &["is a directory"]);
}

#[cfg(unix)]
#[test]
fn a_failed_or_killed_save_leaves_the_earlier_file_whole() {
    let directory = make_digits_directory(100);
    directory.run_ok("run digits.csv --seed 1 --save model");
    let earlier = directory.read("model");
    // A limit on file size acts as a full disk if its signal is ignored, and otherwise kills mid-write.
    let full = directory.run_shell("trap '' XFSZ; ulimit -f 8; hoglet run digits.csv --save model");
    assert_eq!(full.status.code(), Some(1));
    assert_contains(&String::from_utf8_lossy(&full.stderr), &["cannot write model", "too large"]);
    assert_eq!(directory.list_files(), ["digits.csv", "model"]);
    assert!(
        !directory
            .run_shell("ulimit -c 0; ulimit -f 8; hoglet run digits.csv --save model")
            .status
            .success()
    );
    assert!(directory.read("model") == earlier);
}

#[cfg(unix)]
#[test]
fn writes_through_a_link_and_refuses_a_link_to_an_input() {
    let directory = make_digits_directory(100);
    directory.write("target", "");
    std::os::unix::fs::symlink("target", directory.path("link")).unwrap();
    std::os::unix::fs::symlink("digits.csv", directory.path("alias")).unwrap();
    directory.run_ok("run digits.csv --save link");
    assert!(directory.path("link").is_symlink() && !directory.read("target").is_empty());
    directory.assert_fails("run digits.csv --save alias", &["also uses that file"]);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let directory = make_digits_directory(100);
    directory.run_ok("run digits.csv --save model");
    for arguments in [
        "run digits.csv",
        "predict model digits.csv --json --quiet",
        "data export digits.csv -o - --quiet",
        "completions bash",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = directory.build_command(arguments).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.as_slice()),
            (Some(0), &[][..]),
            "{arguments}"
        );
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let directory = TestDirectory::new();
    let completions = directory.run_ok("completions bash");
    for command in [
        "",
        "run",
        "compare",
        "tune",
        "predict",
        "features",
        "export",
        "demo",
        "data show",
        "data export",
        "data audit",
        "train",
        "completions",
    ] {
        assert_contains(
            &directory.run_ok(&format!("{command} --help")),
            &["Examples:", &format!("hoglet {command}")],
        );
        assert_contains(&completions, &Vec::from_iter(command.split(' ')));
    }
}

#[test]
fn never_replaces_a_file_of_another_kind() {
    let directory = make_digits_directory(100);
    directory.run_ok("run digits.csv --positive 0 --save model");
    let commands = [
        "run digits.csv --report",
        "run digits.csv --save",
        "run digits.csv --predictions",
        "train digits.csv -o",
        "demo --gif",
        "tune digits.csv --set tune.bins=[6,9] -o",
        "tune digits.csv --set tune.bins=[6,9] --leaderboard",
        "data audit digits.csv -o",
        "predict model digits.csv -o",
        "export model -o",
    ];
    for (index, command) in commands.iter().enumerate() {
        for name in ["train.csv", "train"] {
            directory.write(name, directory.read("digits.csv"));
            directory
                .assert_fails(&format!("{command} {name}"), &[&format!("cannot write {name}")]);
            assert!(directory.read(name) == directory.read("digits.csv"));
        }
        // Its own earlier output may be replaced.
        (0..2).for_each(|_| drop(directory.run_ok(&format!("{command} output{index}"))));
        directory
            .assert_fails(&format!("{command} figure.png"), &["figure.png", "end the name in"]);
    }
    directory.assert_fails("features digits.csv -o train.csv", &["cannot write train.csv"]);
}

#[test]
fn never_replaces_a_member_of_an_input_directory() {
    let directory = make_digits_directory(100);
    directory.run_ok("run digits.csv --save model");
    directory.write("kaggle/train.csv", directory.read("digits.csv"));
    directory.write("kaggle/sample_submission.csv", "ImageId,Label\n1,0\n");
    let arguments = "predict model kaggle -o kaggle/sample_submission.csv";
    directory.assert_fails(arguments, &["member of the input directory kaggle"]);
    (0..2).for_each(|_| drop(directory.run_ok("run kaggle --report kaggle/run.html")));
}

#[cfg(unix)]
#[test]
fn never_replaces_the_file_behind_standard_input() {
    let directory = make_digits_directory(100);
    let before = directory.read("digits.csv");
    let output = directory.run_shell("hoglet data export - --classes 3 -o digits.csv < digits.csv");
    assert_contains(&String::from_utf8_lossy(&output.stderr), &["also uses that file"]);
    assert!(directory.read("digits.csv") == before);
}

#[cfg(unix)]
#[test]
fn standard_output_gets_the_file_alone_and_appends() {
    let directory = make_digits_directory(100);
    directory.run_ok("run digits.csv --positive 0 --save model");
    for command in [
        "predict model digits.csv -o",
        "data export digits.csv -o",
        "data audit digits.csv -o",
        "train digits.csv -o",
        "run digits.csv --predictions",
        "export model -o",
        "demo --gif",
        "tune digits.csv --set tune.bins=[6,9] --leaderboard",
    ] {
        let script = format!(
            "set -f; rm -f file; hoglet {command} file; echo start > log; hoglet {command} /dev/stdout >> log; hoglet {command} - >> log"
        );
        assert!(directory.run_shell(&script).status.success(), "{command}");
        let file = directory.read("file");
        assert!(directory.read("log") == [b"start\n", &file[..], &file[..]].concat(), "{command}");
    }
    assert!(!directory.path("-").exists());
    directory.assert_fails("run digits.csv --save - --report -", &["another output"]);
}

#[cfg(unix)]
#[test]
fn a_signal_during_a_write_leaves_no_temporary_file() {
    use std::os::unix::process::ExitStatusExt;
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let directory = TestDirectory::new();
        let arguments = "features builtin:mnist --stride 1 --threads 1 -o out.csv";
        let mut child = directory.build_command(arguments).spawn().unwrap();
        let is_writing =
            |name: &String| directory.path(name).metadata().is_ok_and(|meta| meta.len() > 0);
        while !directory.list_files().iter().any(is_writing) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        directory.run_shell(&format!("kill -{name} {}", child.id()));
        assert_eq!(
            (child.wait().unwrap().signal(), directory.list_files()),
            (Some(number), vec![])
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn refuses_a_run_that_is_too_large_for_a_resource_limit() {
    for option in ["-v", "-d"] {
        for (flags, expected_code) in [("--stride 1", 1), ("--set train.copies=50", 1), ("", 0)] {
            let script = format!("ulimit {option} 1000000; hoglet run --threads 2 {flags}");
            let output = TestDirectory::new().run_shell(&script);
            let message = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(expected_code), "{script}: {message}");
            assert_eq!(message.contains("of memory"), expected_code == 1, "{script}: {message}");
        }
    }
}

#[test]
fn the_value_of_a_flag_is_never_taken_for_a_command() {
    let directory = TestDirectory::new();
    let (images, labels) = crate::support::digits(50_000..50_100);
    directory.write("data", crate::support::csv(images, labels));
    assert_eq!(directory.run_json("--test data")["test_rows"], 100);
    assert_contains(&directory.run_ok("--threads 1 -q data show data"), &["100 images"]);
}
