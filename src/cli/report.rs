//! `--report` and `--figures`, which run, compare and tune share.

use std::path::{Path, PathBuf};

use hoglet::report::figures::Figure;
use hoglet::{OutputError, OutputFile};

use super::CliResult;
use super::console::Console;
use super::files::{Files, OutputKind};

#[derive(clap::Args)]
pub struct ReportFlags {
    /// Also write the result as one self-contained page, with charts and pictures
    #[arg(long, value_name = "FILE.html", help_heading = "Output")]
    report: Option<PathBuf>,
    /// Also write each chart as a standalone SVG in this directory, which is created if needed
    #[arg(long, value_name = "DIRECTORY", help_heading = "Output", value_hint = clap::ValueHint::DirPath)]
    figures: Option<PathBuf>,
}

/// The checked destinations of [`ReportFlags`].
pub struct ReportOutputs {
    page: Option<OutputFile>,
    figure_directory: Option<PathBuf>,
}

impl ReportFlags {
    /// Checks the destinations before the work, and creates nothing.
    pub fn check_outputs(&self, files: &mut Files) -> CliResult<ReportOutputs> {
        let page = files.check_optional_output(&self.report, OutputKind::Html)?;
        if let Some(path) = &self.figures {
            check_directory(path)
                .map_err(|source| OutputError::Io { path: path.clone(), source })?;
        }
        Ok(ReportOutputs { page, figure_directory: self.figures.clone() })
    }
}

impl ReportOutputs {
    pub fn is_requested(&self) -> bool {
        self.page.is_some() || self.figure_directory.is_some()
    }

    /// Renders `result` to the destinations that were requested.
    pub fn save_result<T>(
        self,
        console: &Console,
        files: &mut Files,
        result: &T,
        render_page: fn(&T, &str) -> String,
        render_figures: fn(&T) -> Vec<Figure>,
    ) -> CliResult {
        save_page(console, self.page, |command| render_page(result, command))?;
        let Some(directory) = self.figure_directory else { return Ok(()) };
        std::fs::create_dir_all(&directory)
            .map_err(|source| OutputError::Io { path: directory.clone(), source })?;
        let figures = render_figures(result);
        // Every path is checked before the first file is replaced.
        let check_figure = |figure: &Figure| {
            files.check_output(&directory.join(&figure.file_name), OutputKind::Svg)
        };
        let outputs = figures.iter().map(check_figure).collect::<Result<Vec<_>, _>>()?;
        for (figure, output) in figures.iter().zip(outputs) {
            output.write_bytes(&figure.svg)?;
        }
        let names =
            Vec::from_iter(figures.iter().map(|figure| figure.file_name.as_str())).join(", ");
        console.print_note(format_args!("Wrote the figures to {}: {names}.", directory.display()));
        Ok(())
    }
}

/// Writes the page that `render` makes from this command line, quoted for a shell.
pub fn save_page(
    console: &Console,
    file: Option<OutputFile>,
    render: impl FnOnce(&str) -> String,
) -> CliResult {
    let Some(file) = file else { return Ok(()) };
    let words = Vec::from_iter(std::env::args_os().skip(1).map(|word| word.display().to_string()));
    let command = shlex::try_join(["hoglet"].into_iter().chain(words.iter().map(String::as_str)))?;
    console.save_file("the report", &file, render(&command))
}

/// Checks that `path` is a writable directory, or can be created as one.
fn check_directory(path: &Path) -> std::io::Result<()> {
    let has_file_extension = path.extension().is_some_and(|extension| {
        ["svg", "png", "pdf", "html"].iter().any(|other| extension.eq_ignore_ascii_case(other))
    });
    if path == "-" || !path.is_dir() && (path.exists() || has_file_extension) {
        return Err(std::io::Error::other(
            "--figures takes a directory, as it writes several files",
        ));
    }
    let existing = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(Path::new("."));
    tempfile::tempfile_in(existing).map(drop)
}
