//! Where output goes. A file appears whole or not at all.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::source::is_stream;
use crate::{Fault, FileError};

/// A file that can be written, or standard output for the path `-`.
#[derive(Clone, Debug)]
pub struct Destination {
    given: PathBuf,
    /// The same with symbolic links followed, so that a link is written through and not replaced.
    target: PathBuf,
}

impl Destination {
    /// Checks, without touching any file that is there, that `path` can be written.
    pub fn new(path: impl AsRef<Path>) -> Result<Self, FileError> {
        let given = path.as_ref().to_owned();
        let place = Self { target: fs::canonicalize(&given).unwrap_or_else(|_| given.clone()), given };
        if !place.is_stream() {
            place.temporary().map_err(|error| place.failure(&error))?;
        }
        Ok(place)
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.given
    }

    /// Whether it is standard output.
    pub fn is_stream(&self) -> bool {
        is_stream(&self.given)
    }

    /// Whether it is the file at `other`.
    pub fn is(&self, other: &Path) -> bool {
        !self.is_stream() && fs::canonicalize(other).map_or(other == self.given, |other| other == self.target)
    }

    /// Lets `write` fill a file beside the path, then moves that into place.
    pub fn write(&self, write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>) -> Result<(), FileError> {
        let buffered = |sink: &mut (dyn Write + Send)| {
            let mut writer = BufWriter::with_capacity(1 << 17, sink);
            write(&mut writer).and_then(|()| writer.flush())
        };
        let outcome = if self.is_stream() {
            // A reader that has gone away, as `head` does, is no failure.
            buffered(&mut io::stdout()).or_else(|e| if e.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(e) })
        } else {
            self.temporary().and_then(|mut file| {
                buffered(file.as_file_mut())?;
                // Without this, a power cut just after the move could cost the old file as well as the new one.
                if self.target.exists() {
                    file.as_file().sync_data()?;
                }
                file.persist(&self.target).map(drop).map_err(|failed| failed.error)
            })
        };
        outcome.map_err(|error| self.failure(&error))
    }

    /// Removes what a process that was killed while writing this path has left beside it.
    pub fn sweep(&self) {
        let prefix = self.prefix();
        for entry in fs::read_dir(self.folder()).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_encoded_bytes()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn folder(&self) -> &Path {
        self.target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// It holds a checksum of the name, since the name itself may be as long as is allowed.
    fn prefix(&self) -> OsString {
        let name = self.target.file_name().unwrap_or_default();
        format!(".isotrope-{:08x}-", crate::stored::checksum(&[name.as_encoded_bytes()])).into()
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let existing = fs::metadata(&self.target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file() || existing.permissions().readonly()) {
            return Err(io::Error::other("it is read-only, or not a regular file"));
        }
        // Opened by hand, because tempfile's own files are private to the user.
        let file =
            tempfile::Builder::new().prefix(&self.prefix()).make_in(self.folder(), |path| File::create_new(path))?;
        existing.map_or(Ok(()), |existing| file.as_file().set_permissions(existing.permissions()))?;
        Ok(file)
    }

    fn failure(&self, error: &io::Error) -> FileError {
        Fault::new(format!("cannot write it: {error}")).in_file(&self.given)
    }
}
