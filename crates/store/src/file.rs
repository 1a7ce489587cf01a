//! Small JSON files that carry their format's name and version.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;
use crate::draft::{Draft, Readers};
use crate::fields::Fields;

const MAX_BYTES: u64 = 16 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Card,
    PrivateKey,
    SealingKey,
}

#[derive(Serialize)]
struct Versioned<T> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    content: T,
}

impl Format {
    fn name(self) -> &'static str {
        match self {
            Self::Card => "cotally card",
            Self::PrivateKey => "cotally private key",
            Self::SealingKey => "cotally sealing key",
        }
    }

    fn newest_version(self) -> u64 {
        if self == Self::SealingKey { 1 } else { 2 }
    }

    pub fn damaged(self, path: &Path, problem: impl ToString) -> Error {
        let (path, problem) = (path.into(), problem.to_string());
        match self {
            Self::Card => Error::DamagedCard { path, problem },
            Self::PrivateKey => Error::DamagedKey { path, problem },
            Self::SealingKey => Error::DamagedSealingKey { path, problem },
        }
    }

    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T, Error> {
        // The parser's own messages quote the file, which may hold a private key.
        serde_json::from_str(self.open(path)?.json())
            .map_err(|_| self.damaged(path, "a field is missing or damaged"))
    }

    pub fn open(self, path: &Path) -> Result<Fields, Error> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|source| Error::Read { path: path.into(), source })?;
        self.parse(path, &bytes)
    }

    /// Checks the format and the version. `path` names the file in errors.
    pub fn parse(self, path: &Path, bytes: &[u8]) -> Result<Fields, Error> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(self.damaged(path, "it is far too large"));
        }
        let damaged = |problem: String| self.damaged(path, problem);
        let fields = Fields::parse(bytes).map_err(damaged)?;
        let format = fields.text("format").map_err(damaged)?;
        if self == Self::Card && format == Self::PrivateKey.name() {
            return Err(Error::KeyAsCard(path.into()));
        } else if self != Self::Card && format == Self::Card.name() {
            return Err(damaged("it is a card".into()));
        } else if format != self.name() {
            let problem = format!("\"format\" is not \"{}\"", self.name());
            return Err(damaged(fields.at("format", problem)));
        }
        match fields.get("version").map_err(damaged)?.as_u64() {
            Some(version @ 1..) if version <= self.newest_version() => Ok(fields),
            Some(0) | None => {
                let known = if self.newest_version() == 1 { "1" } else { "1 or 2" };
                let problem = format!("\"version\" must be {known}, without quotes");
                Err(damaged(fields.at("version", problem)))
            }
            Some(_) => Err(Error::Newer(path.into())),
        }
    }

    pub fn text(self, version: u64, content: impl Serialize) -> String {
        let versioned = Versioned { format: self.name(), version, content };
        serde_json::to_string_pretty(&versioned).expect("it is plain data") + "\n"
    }

    pub fn draft(
        self,
        path: PathBuf,
        version: u64,
        content: impl Serialize,
    ) -> Result<Draft, Error> {
        let readers = if self == Self::Card { Readers::All } else { Readers::Owner };
        Draft::write(path, readers, &[self.text(version, content).as_bytes()])
    }
}
