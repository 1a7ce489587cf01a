//! What a party tells the others about itself: its name, address and public keys.

use std::net::SocketAddr;
use std::path::Path;

use serde::{Deserialize, Serialize};
use symmetric::Hash;
use transport::tls::{Endpoint, PublicKey};

use crate::fields::Fields;
use crate::file::Format;
use crate::{Error, envelope};

const MAX_NAME_CHARS: usize = 64;
/// File systems allow 255 bytes, and `.card` takes five.
const MAX_NAME_BYTES: usize = 250;
const MAX_HOST_BYTES: usize = 254;
const FINGERPRINT_BYTES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    name: String,
    endpoint: Endpoint,
    envelope_key: envelope::Key,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCard {
    name: String,
    address: String,
    #[serde(with = "hex")]
    key: [u8; 32],
    #[serde(with = "hex")]
    envelope_key: envelope::Key,
}

impl Card {
    pub(crate) fn new(
        name: &str,
        address: &str,
        key: PublicKey,
        envelope_key: envelope::Key,
    ) -> Result<Self, Error> {
        if !is_name(name) {
            return Err(Error::Name(name.into()));
        }
        if !address.is_empty() && !is_address(address) {
            return Err(Error::Address(address.into()));
        }
        Ok(Self {
            name: name.into(),
            endpoint: Endpoint { address: address.into(), key },
            envelope_key,
        })
    }

    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::read(&Format::Card.open(path)?).map_err(|problem| Format::Card.damaged(path, problem))
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let path = Path::new("the text");
        let fields = Format::Card.parse(path, text.as_bytes())?;
        Self::read(&fields).map_err(|problem| Format::Card.damaged(path, problem))
    }

    fn read(fields: &Fields) -> Result<Self, String> {
        let (name, address) = (fields.text("name")?, fields.text("address")?);
        let (key, envelope_key) = (fields.hex::<32>("key")?, fields.hex("envelope_key")?);
        Self::new(name, address, key.into(), envelope_key).map_err(|error| {
            fields.at(if matches!(error, Error::Name(_)) { "name" } else { "address" }, error)
        })
    }

    /// As in its file.
    pub fn text(&self) -> String {
        Format::Card.text(self.stored())
    }

    pub(crate) fn restore(stored: StoredCard) -> Result<Self, Error> {
        Self::new(&stored.name, &stored.address, stored.key.into(), stored.envelope_key)
    }

    pub(crate) fn stored(&self) -> StoredCard {
        let Endpoint { address, key } = self.endpoint();
        StoredCard {
            name: self.name.clone(),
            address,
            key: *key.as_bytes(),
            envelope_key: self.envelope_key,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Empty if nobody can dial it.
    pub fn address(&self) -> &str {
        &self.endpoint.address
    }

    /// A digest of the keys alone, in groups that can be read out over the telephone.
    pub fn fingerprint(&self) -> String {
        let digest = Hash::new("fingerprint")
            .with(self.endpoint.key.as_bytes())
            .with(&self.envelope_key)
            .digest();
        digest[..FINGERPRINT_BYTES].chunks(2).map(hex::encode).collect::<Vec<_>>().join("-")
    }

    /// Encrypts a message that only the card's owner can read, and only with the same context.
    pub fn envelope(&self, context: &[u8], message: &[u8]) -> Result<Vec<u8>, Error> {
        envelope::close(&self.envelope_key, context, message)
            .ok_or_else(|| Error::EnvelopeKey(self.name.clone()))
    }

    pub fn endpoint(&self) -> Endpoint {
        self.endpoint.clone()
    }
}

fn is_name(name: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    name.starts_with(in_word)
        && !name.ends_with([' ', '.'])
        && name.chars().all(|c| in_word(c) || " .-".contains(c))
        && name.chars().count() <= MAX_NAME_CHARS
        && name.len() <= MAX_NAME_BYTES
}

fn is_address(address: &str) -> bool {
    if let Ok(numeric) = address.parse::<SocketAddr>() {
        return numeric.port() != 0;
    }
    let Some((host, port)) = address.rsplit_once(':') else { return false };
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    port.chars().all(|c| c.is_ascii_digit())
        && port.parse::<u16>().is_ok_and(|port| port != 0)
        && host.len() <= MAX_HOST_BYTES
        && host.strip_suffix('.').unwrap_or(host).split('.').all(is_label)
        // Digits and dots alone are a mistyped IPv4 address.
        && !host.chars().all(|c| c.is_ascii_digit() || c == '.')
}
