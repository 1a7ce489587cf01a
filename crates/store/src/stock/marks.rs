//! How often each MAC key's entry has changed, kept away from the stock.
//!
//! A file system's snapshot keeps inodes and birth times, and stock from the first release has no
//! stamp. Either is noticed here, as an entry that has fewer changes than its mark.

use std::fs::{self, File};
use std::path::PathBuf;
use std::{env, io};

use super::Entry;
use super::lock::Lock;
use crate::Error;
use crate::draft::{Draft, Readers, make_folder};

const HEADER: &str = "cotally mark 1\n";

/// Their folder, if the user has a place for one.
pub struct Marks(pub Option<PathBuf>);

impl Marks {
    /// In the state folder of the XDG Base Directory Specification. A missing home is not made.
    pub fn of_user() -> Self {
        let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        let home = || env::home_dir().filter(|home| home.is_absolute() && home.is_dir());
        let state = chosen.filter(|state| state.is_absolute());
        let state = state.or_else(|| Some(home()?.join(".local/state")));
        Self(state.map(|state| state.join("cotally/marks")))
    }

    /// Whether another copy of that entry has been changed since this one was.
    pub(super) fn is_ahead_of(&self, entry: &Entry) -> bool {
        self.read(entry) > entry.changes
    }

    /// Counts the entry's latest change. Gives false if another copy of it got there first.
    pub(super) fn advance(&self, entry: &Entry) -> bool {
        let _lock = self.lock();
        let is_first = self.read(entry) < entry.changes;
        if let Some(path) = self.path(entry).filter(|_| is_first) {
            // The stamp still guards a stock whose marks cannot be written, and `check` says so.
            let text = format!("{HEADER}{}\n", entry.changes);
            drop(Draft::write(path, Readers::Owner, &[text.as_bytes()]).and_then(Draft::replace));
        }
        is_first
    }

    /// Says why no mark can be written.
    pub(super) fn check(&self) -> Result<(), String> {
        let folder = self.0.as_ref().ok_or("there is no home folder")?;
        make_folder(folder, Readers::Owner).map_err(|error| error.to_string())?;
        let probe = tempfile::tempfile_in(folder);
        probe.map(drop).map_err(|source| Error::Write { path: folder.clone(), source }.to_string())
    }

    /// 0 if there is none. A damaged one could have been any number.
    fn read(&self, entry: &Entry) -> u64 {
        let Some(Ok(bytes)) = self.path(entry).map(fs::read) else { return 0 };
        let count = || str::from_utf8(&bytes).ok()?.strip_prefix(HEADER)?.strip_suffix('\n');
        count().and_then(|count| count.parse().ok()).unwrap_or(u64::MAX)
    }

    fn lock(&self) -> io::Result<Lock> {
        let folder = self.0.as_ref().ok_or(io::ErrorKind::NotFound)?;
        make_folder(folder, Readers::Owner).map_err(io::Error::other)?;
        File::open(folder).and_then(|folder| folder.lock().map(|()| Lock(folder)))
    }

    fn path(&self, entry: &Entry) -> Option<PathBuf> {
        let [low, high] = entry.id;
        Some(self.0.as_ref()?.join(format!("{low:016x}{high:016x}-{}.mark", entry.label.me)))
    }
}
