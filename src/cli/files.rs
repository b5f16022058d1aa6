//! Keeps a command's outputs off its inputs, off each other, and off files of other kinds.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use hoglet::data::Source;
use hoglet::{OutputError, OutputFile};
use same_file::Handle;

pub use super::output_kind::OutputKind;
use super::{console, signals};

#[derive(Default)]
pub struct Files {
    in_use: Vec<PathBuf>,
    outputs: Vec<OutputFile>,
}

impl Files {
    /// Records files and directories that the command reads. Record directories before any output.
    pub fn add_inputs(
        &mut self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<(), OutputError> {
        let paths: Vec<PathBuf> = paths.into_iter().map(|path| path.as_ref().to_owned()).collect();
        self.outputs.iter().try_for_each(|output| output.refuse_if_among(&paths))?;
        self.in_use.extend(paths);
        Ok(())
    }

    /// Records the files that loading opened, which may be more than those that were named.
    pub fn add_source(&mut self, Source { train, test }: &Source) -> Result<(), OutputError> {
        self.add_inputs(std::iter::once(train).chain(test).flat_map(|part| &part.files))
    }

    /// Checks a file of `kind` that the command will write. `-` is standard output.
    pub fn check_output(
        &mut self,
        path: &Path,
        kind: OutputKind,
    ) -> Result<OutputFile, OutputError> {
        let wrap_error = |source| OutputError::Io { path: path.to_owned(), source };
        if let Some(stream) = open_stream(path).map_err(wrap_error)? {
            return Ok(OutputFile::from_stream(path, stream));
        }
        let output = OutputFile::new(path, &self.in_use)?;
        if path.is_file() && is_same_file(path, Handle::stdin()) {
            return Err(OutputError::InUse { path: path.to_owned() });
        }
        let checked = kind.check_extension(path).and_then(|()| match path.is_file() {
            true => self.check_directories(path, kind).and_then(|()| kind.check_contents(path)),
            false => Ok(()),
        });
        checked.map_err(|reason| wrap_error(io::Error::other(reason)))?;
        signals::register_output(&output).map_err(wrap_error)?;
        self.in_use.push(path.to_owned());
        self.outputs.push(output.clone());
        Ok(output)
    }

    pub fn check_optional_output(
        &mut self,
        path: &Option<PathBuf>,
        kind: OutputKind,
    ) -> Result<Option<OutputFile>, OutputError> {
        path.as_deref().map(|path| self.check_output(path, kind)).transpose()
    }

    /// Fails if the existing file at `path` may be data in a directory that the command reads.
    fn check_directories(&self, path: &Path, kind: OutputKind) -> Result<(), String> {
        let absolute = path.canonicalize().map_err(|error| error.to_string())?;
        let is_ancestor =
            |input: &&PathBuf| input.canonicalize().is_ok_and(|input| absolute.starts_with(input));
        match self.in_use.iter().find(is_ancestor).filter(|_| kind.is_data()) {
            Some(directory) => Err(format!(
                "it is a member of the input directory {}; choose another name, or delete it first",
                directory.display()
            )),
            None => Ok(()),
        }
    }
}

/// The open file that `path` stands for, if it names a descriptor. Reopening or replacing the file
/// behind a descriptor would lose what `>>` keeps.
fn open_stream(path: &Path) -> io::Result<Option<File>> {
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|prefix| path.starts_with(prefix));
    let is_stdout = path == "-"
        || path == "/dev/stdout"
        || is_descriptor && path.ends_with("1")
        || path.is_file() && is_same_file(path, Handle::stdout());
    if is_stdout {
        console::reserve_stdout()?;
        return Handle::stdout()?.as_file().try_clone().map(Some);
    }
    is_descriptor.then(|| OpenOptions::new().append(true).open(path)).transpose()
}

fn is_same_file(path: &Path, handle: io::Result<Handle>) -> bool {
    handle.is_ok_and(|handle| Handle::from_path(path).is_ok_and(|other| other == handle))
}
