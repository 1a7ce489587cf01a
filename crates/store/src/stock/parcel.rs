//! A file of keys or material: a header with the format's version, and then the contents.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use symmetric::{Digest, Hash};

use crate::Error;
use crate::draft::{Draft, Readers};

pub(super) const SUFFIX: &str = "parcel";
/// EIO.
const BAD_SECTOR: i32 = 5;
const HEADER: &[u8; 16] = b"cotally stock 1\n";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parcel {
    #[serde(with = "hex")]
    digest: Digest,
    pub bytes: u64,
}

impl Parcel {
    /// Writes a new file durably, readable by its owner only.
    pub fn write(folder: &Path, contents: &[u8]) -> Result<Self, Error> {
        let parcel =
            Self { digest: digest(contents), bytes: (HEADER.len() + contents.len()) as u64 };
        // A file of that name has the same contents, unless it is damaged.
        Draft::write(parcel.path(folder), Readers::Owner, &[HEADER, contents])?.replace()?;
        Ok(parcel)
    }

    /// The contents, if they are exactly as written.
    pub fn read(&self, folder: &Path) -> Result<Vec<u8>, Error> {
        let path = self.path(folder);
        match fs::read(&path) {
            Ok(mut bytes)
                if bytes.strip_prefix(HEADER).is_some_and(|rest| digest(rest) == self.digest) =>
            {
                bytes.drain(..HEADER.len());
                Ok(bytes)
            }
            Err(source)
                if source.kind() != ErrorKind::NotFound
                    && source.raw_os_error() != Some(BAD_SECTOR) =>
            {
                Err(Error::Read { path, source })
            }
            _ => Err(Error::DamagedParcel(path)),
        }
    }

    pub(super) fn path(&self, folder: &Path) -> PathBuf {
        folder.join(hex::encode(&self.digest[..16])).with_extension(SUFFIX)
    }
}

fn digest(contents: &[u8]) -> Digest {
    Hash::new("parcel").with(contents).digest()
}
