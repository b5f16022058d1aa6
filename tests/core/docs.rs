//! Runs each page's `sh` blocks in order, in an empty directory.
#![cfg(unix)]

use crate::support::{TestDirectory, in_repository};

/// The contents of the blocks whose info string is `kind`.
fn list_blocks<'a>(page: &'a str, kind: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(kind)?.strip_prefix('\n'))
        .collect()
}

fn read_pages() -> Vec<(std::path::PathBuf, String)> {
    let docs = in_repository("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = docs
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([in_repository("README.md")]);
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn the_commands_in_the_docs_work() {
    let mut commands = 0;
    for (path, page) in read_pages() {
        let directory = TestDirectory::new();
        for script in list_blocks(&page, "sh") {
            let output = directory.run_shell(script);
            assert!(
                output.status.success(),
                "{}:\n{script}\n{}",
                path.display(),
                String::from_utf8_lossy(&output.stderr)
            );
            commands += script.matches("hoglet ").count();
        }
        for config in list_blocks(&page, "toml") {
            directory.write("block.toml", config);
            hoglet::Config::read(directory.path("block.toml"))
                .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        }
    }
    assert!(commands > 20);
}

#[test]
fn the_readme_shows_the_real_output() {
    let untimed = |text: &str| {
        Vec::from_iter(text.lines().filter(|line| !line.starts_with("Time")).map(str::to_owned))
    };
    let readme = std::fs::read_to_string(in_repository("README.md")).unwrap();
    assert_eq!(untimed(list_blocks(&readme, "text")[0]), untimed(&TestDirectory::new().run_ok("")));
}

#[test]
fn links_between_the_pages_lead_somewhere() {
    for (path, page) in read_pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(path.with_file_name(target).exists(), "{}: {target}", path.display());
        }
    }
}
