//! A party's private key, and the card that goes with it.
//!
//! The key's file repeats all that is on the card. So an identity exists, whole, from the moment
//! that file does, and a card that is lost or was never written is made again.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use transport::tls::KeyPair;

use crate::card::StoredCard;
use crate::draft::{Draft, Readers, make_folder};
use crate::file::Format;
use crate::{Card, Contact, Error, envelope};

const KEY_FILE: &str = "private.key";

#[derive(Clone)]
pub struct Identity {
    card: Card,
    key_pair: KeyPair,
    envelope_key: envelope::Key,
}

#[derive(Serialize, Deserialize)]
struct StoredIdentity {
    #[serde(flatten)]
    card: StoredCard,
    /// PKCS #8.
    #[serde(with = "hex")]
    private_key: Vec<u8>,
    #[serde(with = "hex")]
    private_envelope_key: envelope::Key,
}

impl Identity {
    /// A new identity that is kept nowhere.
    pub fn ephemeral(name: &str, contact: impl Into<Contact>) -> Result<Self, Error> {
        let (key_pair, (public, envelope_key)) = (KeyPair::generate(), envelope::generate());
        Ok(Self {
            card: Card::new(name, contact.into(), key_pair.public(), public)?,
            key_pair,
            envelope_key,
        })
    }

    /// Writes a new private key and `NAME.card` into `folder`.
    pub fn create(folder: &Path, name: &str, contact: impl Into<Contact>) -> Result<Self, Error> {
        let identity = Self::ephemeral(name, contact)?;
        let key_path = folder.join(KEY_FILE);
        for path in [key_path.clone(), identity.card_path(folder)] {
            if path.symlink_metadata().is_ok() {
                // Loading completes an earlier attempt that was cut off between its two files.
                let _ = Self::load(folder);
                return Err(Error::Exists(path));
            }
        }
        make_folder(folder, Readers::All)?;
        let private_key = identity.key_pair.pkcs8().to_vec();
        let stored = StoredIdentity {
            card: identity.card.stored(),
            private_key,
            private_envelope_key: identity.envelope_key,
        };
        let key = Format::PrivateKey.draft(key_path.clone(), identity.card.version(), stored)?;
        let card = identity.draft_card(folder)?;
        key.publish()?;
        match card.publish() {
            // Someone has loaded the new identity already, and so written its card.
            Err(_) if Card::load(&identity.card_path(folder)).is_ok_and(|c| c == identity.card) => {
            }
            Err(error) => {
                let _ = fs::remove_file(key_path);
                return Err(error);
            }
            Ok(()) => {}
        }
        Ok(identity)
    }

    /// The address or relay is taken from the card in `folder`, where a party that moves may edit it.
    pub fn load(folder: &Path) -> Result<Self, Error> {
        let mut identity = Self::read(&folder.join(KEY_FILE))?;
        let path = identity.card_path(folder);
        match Card::load(&path) {
            Ok(card) if identity.owns(&card) => identity.card = card,
            // To pass over a bad edit would be to listen on the old port without a word.
            Ok(_) => {
                let problem = format!("its name or its keys are not those in {KEY_FILE}");
                return Err(Error::DamagedOwnCard { path, problem });
            }
            Err(Error::DamagedCard { path, problem }) => {
                return Err(Error::DamagedOwnCard { path, problem });
            }
            Err(Error::Read { source, .. }) if source.kind() == ErrorKind::NotFound => {
                // The folder may be read-only, and a run does not need the file.
                let _ = identity.draft_card(folder).and_then(Draft::publish);
            }
            Err(error) => return Err(error),
        }
        Ok(identity)
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    pub fn key_pair(&self) -> &KeyPair {
        &self.key_pair
    }

    /// `None` unless it was made for this party's card with that context, and is unaltered.
    pub fn open_envelope(&self, context: &[u8], envelope: &[u8]) -> Option<Vec<u8>> {
        envelope::open(&self.envelope_key, context, envelope)
    }

    fn read(path: &Path) -> Result<Self, Error> {
        let stored: StoredIdentity =
            Format::PrivateKey.read(path).map_err(|error| match error {
                Error::Read { path, source } if source.kind() == ErrorKind::NotFound => {
                    Error::NoIdentity(path)
                }
                other => other,
            })?;
        let card =
            Card::restore(stored.card).map_err(|error| Format::PrivateKey.damaged(path, error))?;
        let damaged = || Format::PrivateKey.damaged(path, "the key is damaged");
        let key_pair = KeyPair::from_pkcs8(&stored.private_key)
            .filter(|pair| pair.public() == card.endpoint().key)
            .ok_or_else(damaged)?;
        let identity = Self { card, key_pair, envelope_key: stored.private_envelope_key };
        let probe = identity.card.envelope(&[], &[]).ok();
        probe.and_then(|probe| identity.open_envelope(&[], &probe)).ok_or_else(damaged)?;
        Ok(identity)
    }

    fn owns(&self, card: &Card) -> bool {
        card.name() == self.card.name() && card.fingerprint() == self.card.fingerprint()
    }

    fn card_path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.card", self.card.name()))
    }

    fn draft_card(&self, folder: &Path) -> Result<Draft, Error> {
        Format::Card.draft(self.card_path(folder), self.card.version(), self.card.stored())
    }
}
