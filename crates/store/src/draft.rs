//! The one way in which files are written: in full under another name, synced, and then named.
//!
//! So a failure or a power cut leaves the old file or the whole new one.

use std::fs::{DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// Of a file that has no name of its own yet.
pub const SUFFIX: &str = "draft";

#[derive(Clone, Copy)]
pub enum Readers {
    Owner,
    /// As far as the umask allows.
    All,
}

/// A file that vanishes unless it is published.
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    pub fn write(path: PathBuf, readers: Readers, parts: &[&[u8]]) -> Result<Self, Error> {
        let mode = Permissions::from_mode(match readers {
            Readers::Owner => 0o600,
            Readers::All => 0o644,
        });
        let write = || {
            let mut file = tempfile::Builder::new()
                .suffix(&format!(".{SUFFIX}"))
                .permissions(mode)
                .tempfile_in(parent(&path))?;
            parts.iter().try_for_each(|part| file.as_file_mut().write_all(part))?;
            file.as_file().sync_all().map(|()| file)
        };
        match write() {
            Ok(file) => Ok(Self { file, path }),
            Err(source) => Err(Error::Write { path, source }),
        }
    }

    /// Gives the file its name, in one step that never replaces another file.
    pub fn publish(self) -> Result<(), Error> {
        finish(self.file.persist_noclobber(&self.path).map_err(io::Error::from), self.path)
    }

    /// Only for names that cotally derives, in a folder of its own: never for a key or a card.
    pub fn replace(self) -> Result<(), Error> {
        finish(self.file.persist(&self.path).map_err(io::Error::from), self.path)
    }
}

fn finish(named: io::Result<File>, path: PathBuf) -> Result<(), Error> {
    named.and_then(|_| sync_name(&path)).map_err(|source| match source.kind() {
        ErrorKind::AlreadyExists => Error::Exists(path),
        _ => Error::Write { path, source },
    })
}

/// With any folders above it that are missing.
pub fn make_folder(folder: &Path, readers: Readers) -> Result<(), Error> {
    let new: Vec<&Path> = folder.ancestors().take_while(|path| !path.exists()).collect();
    let mode = match readers {
        Readers::Owner => 0o700,
        Readers::All => 0o777,
    };
    let made = DirBuilder::new().recursive(true).mode(mode).create(folder);
    made.and_then(|()| new.into_iter().try_for_each(sync_name))
        .map_err(|source| Error::Write { path: folder.into(), source })
}

/// Makes a new file's or folder's name survive a power cut.
fn sync_name(path: &Path) -> io::Result<()> {
    File::open(parent(path))?.sync_all()
}

fn parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
