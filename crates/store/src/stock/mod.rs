//! Keys and prepared material, in the folder `stock` of a party's folder.
//!
//! The ledger is the one truth. A file counts only once the ledger names it, with its digest, and
//! files that it does not name are deleted. So a crash at any point leaves a consistent folder.

mod entry;
mod ledger;
mod lock;
mod marks;
mod parcel;
mod stamp;
mod upgrade;

use std::collections::HashSet;
use std::fs::{self, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub use self::entry::{Entry, Kit, Label, Shelf};
use self::ledger::Ledger;
use self::lock::Lock;
pub use self::marks::Marks;
pub use self::parcel::Parcel;
use self::stamp::Stamp;
use crate::Error;
use crate::draft::{self, Readers, make_folder};

const FOLDER: &str = "stock";
const LEDGER: &str = "ledger.sqlite";
const LOCK: &str = "lock";

/// The stock of one party, locked against other runs for as long as this lives.
pub struct Stockroom {
    folder: PathBuf,
    ledger: Ledger,
    marks: Marks,
    warnings: Vec<Warning>,
    _lock: Lock,
}

/// What the stock's owner should be told, though the run goes on.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Warning {
    #[error(
        "{0} was copied or restored, so its keys and material may have been used before. \
         They have been retired, and fresh ones are made as needed"
    )]
    Retired(PathBuf),
    #[error(
        "{problem}, so the use of {folder} is not marked elsewhere, and a disk snapshot of it \
         could be spent twice; set XDG_STATE_HOME to a lasting folder on another disk"
    )]
    Unmarked { folder: PathBuf, problem: String },
}

impl Stockroom {
    /// Makes the folder if needed. Retires every key that a run left in use, or that is a copy.
    pub fn open(party_folder: &Path) -> Result<Self, Error> {
        Self::open_with(party_folder, Marks::of_user())
    }

    pub fn open_with(party_folder: &Path, marks: Marks) -> Result<Self, Error> {
        let folder = party_folder.join(FOLDER);
        let lock = lock(party_folder)?;
        let ledger = open_ledger(&folder)?;
        ledger.upgrade()?;
        let mut room = Self { ledger, folder, marks, warnings: Vec::new(), _lock: lock };

        let entries = inspect(&room.folder, &room.ledger, &room.marks)?;
        for entry in entries.iter().filter(|entry| entry.in_use || entry.is_copy) {
            room.ledger.remove(&entry.label)?;
        }
        if !is_original(&room.folder, &room.ledger)? {
            room.ledger.put(None, &Stamp::next(&room.folder)?)?;
        } else if room.ledger.stamp()?.is_none() {
            room.ledger.put(None, &Stamp::first(&room.folder)?)?;
        }
        room.sweep()?;

        if entries.iter().any(|entry| entry.is_copy) {
            room.warnings.push(Warning::Retired(room.folder.clone()));
        }
        if let Some(Err(problem)) = entries.first().map(|_| room.marks.check()) {
            room.warnings.push(Warning::Unmarked { folder: room.folder.clone(), problem });
        }
        Ok(room)
    }

    /// What a folder holds, without taking it from a run that may be using it.
    pub fn survey(party_folder: &Path) -> Result<Vec<Entry>, Error> {
        let folder = party_folder.join(FOLDER);
        if !folder.join(LEDGER).exists() {
            return Ok(Vec::new());
        }
        let (ledger, marks) = (open_ledger(&folder)?, Marks::of_user());
        ledger.unchanged_during(|| inspect(&folder, &ledger, &marks))
    }

    /// Of what opening it found.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Where parcels are written and read.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn find(&self, label: &Label) -> Result<Option<Entry>, Error> {
        Ok(self.ledger.entries()?.into_iter().find(|entry| entry.label == *label))
    }

    /// Replaces the entry of that label, durably, and deletes the files that no entry names.
    pub fn record(&self, entry: &Entry) -> Result<(), Error> {
        // A new stamp would vouch for a ledger that was restored while this run waited.
        if !is_original(&self.folder, &self.ledger)? {
            return Err(Error::Copied(self.folder.clone()));
        }
        let before = self.find(&entry.label)?.filter(|before| before.id == entry.id);
        let changes = before.map_or(0, |before| before.changes) + 1;
        let entry = Entry { changes, ..entry.clone() };
        // The ledger comes first, since a mark that is ahead after a crash would cost the key.
        self.ledger.put(Some(&entry), &Stamp::next(&self.folder)?)?;
        if !self.marks.advance(&entry) {
            self.retire(&entry.label)?;
            return Err(Error::Copied(self.folder.clone()));
        }
        self.sweep()
    }

    /// Destroys a MAC key with all that hangs on it.
    pub fn retire(&self, label: &Label) -> Result<(), Error> {
        self.ledger.remove(label)?;
        self.sweep()
    }

    /// Deletes the parcels and stamps that the ledger does not name, and what a crash left unfinished.
    pub fn sweep(&self) -> Result<(), Error> {
        let (folder, entries) = (&self.folder, self.ledger.entries()?);
        let parcels = entries.iter().flat_map(Entry::parcels).map(|parcel| parcel.path(folder));
        let named: HashSet<PathBuf> =
            parcels.chain(self.ledger.stamp()?.map(|stamp| stamp.path(folder))).collect();
        let all = files(folder, &[parcel::SUFFIX, stamp::SUFFIX, draft::SUFFIX])?;
        for path in all.into_iter().filter(|path| !named.contains(path)) {
            fs::remove_file(&path).map_err(|source| Error::Write { path, source })?;
        }
        Ok(())
    }
}

/// The ledger's entries, and which of them are copies.
fn inspect(folder: &Path, ledger: &Ledger, marks: &Marks) -> Result<Vec<Entry>, Error> {
    let is_original = is_original(folder, ledger)?;
    let judge = |entry| Entry { is_copy: !is_original || marks.is_ahead_of(&entry), ..entry };
    Ok(ledger.entries()?.into_iter().map(judge).collect())
}

/// Whether the ledger is the one that was last written in this folder, as far as the folder shows.
fn is_original(folder: &Path, ledger: &Ledger) -> Result<bool, Error> {
    match ledger.stamp()? {
        Some(stamp) => stamp.is_in(folder),
        None => Ok(!files(folder, &[stamp::SUFFIX])?.iter().any(|path| Stamp::shows_use(path))),
    }
}

fn lock(party_folder: &Path) -> Result<Lock, Error> {
    let folder = party_folder.join(FOLDER);
    make_folder(&folder, Readers::Owner)?;
    let private = || OpenOptions::new().write(true).create(true).mode(0o600).clone();
    // Closing a ledger that exists would cancel this process's SQLite locks on it.
    let lock = match private().create_new(true).open(folder.join(LEDGER)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => private().open(folder.join(LOCK)),
    };
    let lock = lock.map_err(|source| Error::Write { path: folder.clone(), source })?;
    lock.try_lock().map(|()| Lock(lock)).map_err(|error| match error {
        TryLockError::WouldBlock => Error::Busy(party_folder.into()),
        TryLockError::Error(source) => Error::Write { path: folder.join(LOCK), source },
    })
}

fn open_ledger(folder: &Path) -> Result<Ledger, Error> {
    Ledger::open(&folder.join(LEDGER), files(folder, &[parcel::SUFFIX])?.is_empty())
}

fn files(folder: &Path, suffixes: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let list =
        || fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = list().map_err(|source| Error::Read { path: folder.into(), source })?;
    paths.retain(|path| suffixes.iter().any(|&suffix| path.extension() == Some(suffix.as_ref())));
    Ok(paths)
}
