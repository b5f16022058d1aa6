//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// The system refused.
    #[error("cannot write {}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The path names something that the same command reads or writes.
    #[error("cannot write {}: this command also uses that file; choose another name", path.display())]
    InUse {
        /// The file.
        path: PathBuf,
    },
}

/// A path that was writable when it was checked. Make one before long work, and write it after.
#[derive(Clone, Debug)]
pub struct OutputFile {
    path: PathBuf,
    /// `path` with links followed, so that a link survives and its target is replaced.
    target: PathBuf,
    /// An open file to write to, in place of `target`.
    stream: Option<Arc<File>>,
    /// The file that is being written, until it is renamed. Clones share it.
    temporary: Arc<Mutex<Option<NamedTempFile>>>,
}

impl OutputFile {
    /// Checks that `path` can be written, and that it is none of `in_use`.
    pub fn new(path: impl Into<PathBuf>, in_use: &[PathBuf]) -> Result<Self, OutputError> {
        let path = path.into();
        let output =
            Self { target: resolve_path(&path), path, stream: None, temporary: Arc::default() };
        output.refuse_if_among(in_use)?;
        output.check_writable().map_err(|source| output.wrap_error(source))?;
        Ok(output)
    }

    /// An output that continues an open file, such as standard output. Messages call it `name`.
    pub fn from_stream(name: impl Into<PathBuf>, stream: File) -> Self {
        let stream = Some(Arc::new(stream));
        Self { path: name.into(), target: PathBuf::new(), stream, temporary: Arc::default() }
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is an open file, a device or a pipe. Those are written in place, and cannot seek.
    pub fn is_stream(&self) -> bool {
        self.stream.is_some()
            || fs::metadata(&self.target).is_ok_and(|meta| !meta.is_file() && !meta.is_dir())
    }

    /// Fails if this file is one of `in_use`, under whatever name.
    pub fn refuse_if_among(&self, in_use: &[PathBuf]) -> Result<(), OutputError> {
        let is_file = self.target.is_file();
        let is_same = |other: &PathBuf| {
            (is_file || other.file_name() == self.target.file_name() && !other.exists())
                && resolve_path(other) == self.target
        };
        match in_use.iter().any(is_same) {
            true => Err(OutputError::InUse { path: self.path.clone() }),
            false => Ok(()),
        }
    }

    /// Lets `fill` write a temporary file, which then replaces any earlier file.
    pub fn write(
        &self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> Result<(), OutputError> {
        let result = self.try_write(fill);
        *self.lock_temporary() = None;
        match result {
            // The reader has all that it wants, as with `head`.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.map_err(|source| self.wrap_error(source)),
        }
    }

    /// [`write`](Self::write) for contents that are already in memory.
    pub fn write_bytes(&self, bytes: impl AsRef<[u8]>) -> Result<(), OutputError> {
        self.write(|file| file.write_all(bytes.as_ref()))
    }

    /// Deletes the temporary file of a write in progress, and blocks every later write for good.
    /// It is for a process that is about to be terminated.
    #[doc(hidden)]
    pub fn abandon(&self) {
        let mut temporary = self.lock_temporary();
        *temporary = None;
        std::mem::forget(temporary);
    }

    fn try_write(
        &self,
        fill: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
    ) -> io::Result<()> {
        let fill_and_flush = |file: &File| {
            let mut writer = BufWriter::with_capacity(1 << 16, file);
            fill(&mut writer)?;
            writer.flush()
        };
        if let Some(stream) = &self.stream {
            return fill_and_flush(stream);
        } else if self.is_stream() {
            return fill_and_flush(&File::create(&self.target)?);
        }
        let file = self.lock_temporary().insert(self.create_temporary()?).as_file().try_clone()?;
        fill_and_flush(&file)?;
        if let Ok(earlier) = fs::metadata(&self.target) {
            file.set_permissions(earlier.permissions())?;
            // Without this, a power cut could replace the earlier file with an empty one.
            file.sync_data()?;
        }
        self.lock_temporary().take().map(|file| file.persist(&self.target)).transpose()?;
        Ok(())
    }

    fn check_writable(&self) -> io::Result<()> {
        let ends_with_separator = self.path.to_string_lossy().ends_with(std::path::is_separator);
        if self.target.is_dir() || ends_with_separator {
            return Err(io::Error::other("it is a directory; name a file"));
        }
        if fs::metadata(&self.target).is_ok_and(|meta| meta.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        }
        if self.is_stream() { Ok(()) } else { self.create_temporary().map(drop) }
    }

    fn create_temporary(&self) -> io::Result<NamedTempFile> {
        let directory = self.target.parent().unwrap_or(Path::new("."));
        // `File::create_new` gives the permissions of any new file; tempfile's own are private.
        tempfile::Builder::new()
            .prefix(".hoglet-")
            .make_in(directory, |path| File::create_new(path))
    }

    fn lock_temporary(&self) -> MutexGuard<'_, Option<NamedTempFile>> {
        self.temporary.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wrap_error(&self, source: io::Error) -> OutputError {
        OutputError::Io { path: self.path.clone(), source }
    }
}

/// The absolute path with links followed, whether or not the file exists yet.
fn resolve_path(path: &Path) -> PathBuf {
    let resolve_parent = || {
        let absolute = std::path::absolute(path).ok()?;
        Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
    };
    path.canonicalize().ok().or_else(resolve_parent).unwrap_or_else(|| path.to_owned())
}
