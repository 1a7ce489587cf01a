//! The SQLite ledger: one row for each MAC key, and one for the stamp.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use symmetric::{Digest, Hash};

use super::stamp::Stamp;
use super::{Entry, Label, upgrade};
use crate::Error;

const VERSION: u32 = 3;
const KEYS: &str = "CREATE TABLE IF NOT EXISTS keys
    (label TEXT PRIMARY KEY, entry TEXT NOT NULL, digest BLOB NOT NULL) WITHOUT ROWID";
const STAMP: &str = "CREATE TABLE IF NOT EXISTS stamp (stamp TEXT NOT NULL)";

pub struct Ledger {
    connection: Connection,
    path: PathBuf,
}

impl Ledger {
    /// `may_be_new` is false if there are files that a ledger must once have named.
    pub fn open(path: &Path, may_be_new: bool) -> Result<Self, Error> {
        // SQLite takes a relative path that starts with `file:` for a URI.
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let connection = Connection::open(absolute).map_err(|error| failure(path, &error))?;
        let ledger = Self { connection, path: path.into() };
        // EXTRA also syncs the journal's removal, without which a power cut can undo a commit.
        let durable = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON";
        ledger.checked(ledger.connection.execute_batch(durable))?;
        match ledger.version()? {
            0 if !may_be_new => return Err(Error::DamagedLedger(path.into())),
            0 => {
                let create = format!("BEGIN IMMEDIATE; {}; COMMIT", schema());
                ledger.checked(ledger.connection.execute_batch(&create))?;
            }
            1..=VERSION => {}
            _ => return Err(Error::Newer(path.into())),
        }
        let verdict = ledger
            .connection
            .pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0));
        if ledger.checked(verdict)? != "ok" {
            return Err(Error::DamagedLedger(path.into()));
        }
        Ok(ledger)
    }

    /// Rewrites an older ledger, which older versions then refuse: the first would spend material
    /// without a new stamp, and the second would drop the shapes of tiles.
    pub fn upgrade(&self) -> Result<(), Error> {
        if self.version()? == VERSION {
            return Ok(());
        }
        let entries = self.entries()?;
        self.commit(|connection| {
            entries.iter().try_for_each(|entry| insert(connection, entry))?;
            connection.execute_batch(&schema())
        })
    }

    /// Holds off any writer while `read` lasts.
    pub fn unchanged_during<T>(&self, read: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        let _transaction = self.checked(self.connection.unchecked_transaction())?;
        read()
    }

    pub fn entries(&self) -> Result<Vec<Entry>, Error> {
        let read = || -> rusqlite::Result<Vec<(String, String, Digest)>> {
            let mut query = self.connection.prepare("SELECT label, entry, digest FROM keys")?;
            query.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?.collect()
        };
        // SQLite does not notice a flipped bit. One in a position would have material reused, and
        // one in a label would leave a row that is never updated.
        let parse = |(label, text, stored): (String, String, Digest)| {
            let entry: Entry = serde_json::from_str(&text).ok()?;
            (digest(&text) == stored && json(&entry.label) == label).then_some(entry)
        };
        let entries: Option<Vec<Entry>> = self.checked(read())?.into_iter().map(parse).collect();
        let mut entries = entries.ok_or_else(|| Error::DamagedLedger(self.path.clone()))?;
        if self.version()? == 1 {
            entries.iter_mut().for_each(upgrade::describe_kits);
        }
        Ok(entries)
    }

    /// `None` if it has never had one. A damaged one matches no file.
    pub fn stamp(&self) -> Result<Option<Stamp>, Error> {
        if self.version()? == 1 {
            return Ok(None);
        }
        let text = self.connection.query_row("SELECT stamp FROM stamp", [], |row| row.get(0));
        let text: Option<String> = self.checked(text.optional())?;
        Ok(text.map(|text| serde_json::from_str(&text).unwrap_or_default()))
    }

    pub fn put(&self, entry: Option<&Entry>, stamp: &Stamp) -> Result<(), Error> {
        self.commit(|connection| {
            entry.map(|entry| insert(connection, entry)).transpose()?;
            connection.execute("DELETE FROM stamp", [])?;
            connection.execute("INSERT INTO stamp VALUES (?)", [json(stamp)]).map(drop)
        })
    }

    pub fn remove(&self, label: &Label) -> Result<(), Error> {
        self.checked(self.connection.execute("DELETE FROM keys WHERE label = ?", [json(label)]))
            .map(drop)
    }

    fn version(&self) -> Result<u32, Error> {
        self.checked(self.connection.pragma_query_value(None, "user_version", |row| row.get(0)))
    }

    fn commit(&self, write: impl FnOnce(&Connection) -> rusqlite::Result<()>) -> Result<(), Error> {
        let transaction = self.checked(self.connection.unchecked_transaction())?;
        self.checked(write(&transaction).and_then(|()| transaction.commit()))
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T, Error> {
        result.map_err(|error| failure(&self.path, &error))
    }
}

fn schema() -> String {
    format!("{KEYS}; {STAMP}; PRAGMA user_version = {VERSION}")
}

fn insert(connection: &Connection, entry: &Entry) -> rusqlite::Result<()> {
    let (label, text) = (json(&entry.label), json(entry));
    let row = (label, &text, digest(&text));
    connection.execute("INSERT OR REPLACE INTO keys VALUES (?, ?, ?)", row).map(drop)
}

fn failure(path: &Path, error: &rusqlite::Error) -> Error {
    match error.sqlite_error_code() {
        None | Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => {
            Error::DamagedLedger(path.into())
        }
        Some(_) => {
            Error::Write { path: path.into(), source: std::io::Error::other(error.to_string()) }
        }
    }
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("plain data")
}

fn digest(text: &str) -> Digest {
    Hash::new("ledger entry").with(text.as_bytes()).digest()
}
