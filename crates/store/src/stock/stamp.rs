//! A file that no copy can stand in for, by which a copied or restored ledger is noticed.
//!
//! Each change of the ledger makes a new stamp, records its inode and birth time, and deletes the
//! old one. So an old ledger names a stamp that is gone, or that was born again from a backup.
//! Renaming, a change of owner and another device number after a reboot all leave a stamp as it is.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use symmetric::Prg;

use crate::Error;
use crate::draft::{Draft, Readers};

pub const SUFFIX: &str = "stamp";
const FIRST: &str = "first";
const CONTENTS: &[u8] = b"cotally stamp 1\n";

#[derive(Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    name: String,
    inode: u64,
    /// Since 1970. Where the file system keeps no birth time, the inode's last change serves.
    born: Duration,
}

impl Stamp {
    /// For a ledger that has had none. Nothing is spent under it.
    pub fn first(folder: &Path) -> Result<Self, Error> {
        Self::write(folder, FIRST)
    }

    pub fn next(folder: &Path) -> Result<Self, Error> {
        Self::write(folder, &hex::encode(Prg::from_entropy().random::<[u8; 16]>()))
    }

    /// Whether that stamp's file shows that the ledger was changed after its first stamp.
    pub fn shows_use(path: &Path) -> bool {
        path.file_stem().is_some_and(|name| name != FIRST)
    }

    pub fn is_in(&self, folder: &Path) -> Result<bool, Error> {
        match Self::of(folder, &self.name) {
            Ok(found) => Ok(found == *self),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(source) => Err(Error::Read { path: self.path(folder), source }),
        }
    }

    pub fn path(&self, folder: &Path) -> PathBuf {
        path(folder, &self.name)
    }

    fn write(folder: &Path, name: &str) -> Result<Self, Error> {
        Draft::write(path(folder, name), Readers::Owner, &[CONTENTS])?.replace()?;
        Self::of(folder, name).map_err(|source| Error::Read { path: path(folder, name), source })
    }

    fn of(folder: &Path, name: &str) -> io::Result<Self> {
        let file = fs::symlink_metadata(path(folder, name))?;
        let born = file.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let changed = || Duration::new(file.ctime().unsigned_abs(), file.ctime_nsec() as u32);
        let born = born.filter(|born| !born.is_zero()).unwrap_or_else(changed);
        Ok(Self { name: name.into(), inode: file.ino(), born })
    }
}

fn path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.{SUFFIX}"))
}
