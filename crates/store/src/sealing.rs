//! A party's part of the keys to sealed data. These files are never changed or deleted.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use symmetric::{Hash, Prg};

use crate::Error;
use crate::draft::{Readers, make_folder};
use crate::file::Format;

const FOLDER: &str = "sealing";
const SUFFIX: &str = "key";

#[derive(Clone, Serialize, Deserialize)]
pub struct SealingKey {
    /// The highest seals new data.
    generation: u64,
    #[serde(with = "hex")]
    seed: [u8; 32],
}

impl SealingKey {
    /// A key that is kept nowhere.
    pub fn ephemeral() -> Self {
        Self { generation: 0, seed: Prg::from_entropy().random() }
    }

    /// Stores a fresh key, which becomes the current one.
    pub fn create(party_folder: &Path) -> Result<Self, Error> {
        let generation =
            Self::current(party_folder)?.map_or(1, |key| key.generation.saturating_add(1));
        let key = Self { generation, ..Self::ephemeral() };
        make_folder(&party_folder.join(FOLDER), Readers::Owner)?;
        Format::SealingKey.draft(Self::path(party_folder, &key.id()), 1, &key)?.publish()?;
        Ok(key)
    }

    pub fn current(party_folder: &Path) -> Result<Option<Self>, Error> {
        let folder = party_folder.join(FOLDER);
        let list = || -> io::Result<_> {
            folder.read_dir()?.map(|file| file.map(|file| file.path())).collect()
        };
        let paths: Vec<PathBuf> = match list() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|source| Error::Read { path: folder.clone(), source })?,
        };
        let is_key = |path: &&PathBuf| {
            let id = path.file_stem().and_then(|stem| hex::decode(stem.as_encoded_bytes()).ok());
            id.is_some_and(|id| **path == Self::path(party_folder, &id))
        };
        let keys: Result<Vec<Self>, _> =
            paths.iter().filter(is_key).map(|path| Self::read(party_folder, path)).collect();
        Ok(keys?.into_iter().max_by_key(|key| (key.generation, key.id())))
    }

    pub fn find(party_folder: &Path, id: &[u8]) -> Result<Self, Error> {
        let path = Self::path(party_folder, id);
        if !path.exists() {
            return Err(Error::NoSealingKey(path));
        }
        Self::read(party_folder, &path)
    }

    pub fn path(party_folder: &Path, id: &[u8]) -> PathBuf {
        party_folder.join(FOLDER).join(hex::encode(id)).with_extension(SUFFIX)
    }

    /// Public: sealed files name their keys by it.
    pub fn id(&self) -> [u8; 16] {
        Hash::new("sealing key").with(&self.seed).bytes()
    }

    pub fn seed(&self) -> &[u8] {
        &self.seed
    }

    fn read(party_folder: &Path, path: &Path) -> Result<Self, Error> {
        let key: Self = Format::SealingKey.read(path)?;
        if Self::path(party_folder, &key.id()) != path {
            return Err(Format::SealingKey.damaged(path, "it does not match its name"));
        }
        Ok(key)
    }
}
