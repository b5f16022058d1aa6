//! A temporary directory to run the binary in, shared by every test crate.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

#[track_caller]
pub fn assert_contains(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
    }
}

/// A temporary directory to run the binary in. Arguments are given as one string, split as a shell does.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with_file(name: &str, contents: impl AsRef<[u8]>) -> Self {
        Self::with_files(&[(name, contents)])
    }

    pub fn with_files(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Self {
        let directory = Self::new();
        files.iter().for_each(|(name, contents)| directory.write(name.as_ref(), contents));
        directory
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// Runs the binary with `input` on a pipe.
    pub fn run_with_stdin(&self, arguments: &str, input: impl AsRef<[u8]>) -> Output {
        let mut command = self.build_command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        child.wait_with_output().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn list_files(&self) -> Vec<String> {
        let mut names = Vec::from_iter(
            self.0
                .path()
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
        );
        names.sort();
        names
    }

    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hoglet"));
        command.current_dir(&self.0).args(shlex::split(arguments).unwrap());
        command
    }

    /// Runs a shell script, with the binary on its path.
    #[cfg(unix)]
    pub fn run_shell(&self, script: &str) -> Output {
        let directory = Path::new(env!("CARGO_BIN_EXE_hoglet")).parent().unwrap().display();
        let path = format!("{directory}:{}", std::env::var("PATH").unwrap());
        Command::new("sh")
            .args(["-ec", script])
            .env("PATH", path)
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    /// Standard output and standard error of a command that must end with `code`.
    #[track_caller]
    pub fn run_with_status(&self, code: i32, arguments: &str) -> (String, String) {
        let Output { status, stdout, stderr } = self.build_command(arguments).output().unwrap();
        let (stdout, stderr) =
            (String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap());
        assert_eq!(status.code(), Some(code), "hoglet {arguments}\n{stdout}\n{stderr}");
        (stdout, stderr)
    }

    #[track_caller]
    pub fn run_ok(&self, arguments: &str) -> String {
        self.run_with_status(0, arguments).0
    }

    #[track_caller]
    pub fn run_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run_ok(&format!("{arguments} --json"))).unwrap()
    }

    /// Checks that a command exits with 1, prints no result, leaves no file, and says `phrases`.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, phrases: &[&str]) {
        let before = self.list_files();
        let (stdout, stderr) = self.run_with_status(1, arguments);
        assert_contains(&stderr, phrases);
        assert_eq!((stdout.as_str(), self.list_files()), ("", before));
    }
}
