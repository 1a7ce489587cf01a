//! What a party tells the others about itself: its name, its public keys, and where to call it.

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

/// Where a party is called, as HOST:PORT.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contact {
    /// Its own. Empty if nobody can call it.
    Address(String),
    Relay(String),
}

impl From<&str> for Contact {
    fn from(address: &str) -> Self {
        Self::Address(address.into())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    name: String,
    contact: Contact,
    key: PublicKey,
    envelope_key: envelope::Key,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredCard {
    name: String,
    #[serde(flatten)]
    contact: Contact,
    #[serde(with = "hex")]
    key: [u8; 32],
    #[serde(with = "hex")]
    envelope_key: envelope::Key,
}

impl Card {
    pub(crate) fn new(
        name: &str,
        contact: Contact,
        key: PublicKey,
        envelope_key: envelope::Key,
    ) -> Result<Self, Error> {
        if !is_name(name) {
            return Err(Error::Name(name.into()));
        }
        let (Contact::Address(address) | Contact::Relay(address)) = &contact;
        if contact != Contact::from("") && !is_address(address) {
            return Err(Error::Address(address.into()));
        }
        Ok(Self { name: name.into(), contact, key, envelope_key })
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
        let (name, contact) = (fields.text("name")?, read_contact(fields)?);
        let label = if matches!(contact, Contact::Relay(_)) { "relay" } else { "address" };
        let (key, envelope_key) = (fields.hex::<32>("key")?, fields.hex("envelope_key")?);
        Self::new(name, contact, key.into(), envelope_key).map_err(|error| {
            fields.at(if matches!(error, Error::Name(_)) { "name" } else { label }, error)
        })
    }

    /// As in its file.
    pub fn text(&self) -> String {
        Format::Card.text(self.version(), self.stored())
    }

    /// Only a relay needs version 2, so other cards stay readable by every release.
    pub(crate) fn version(&self) -> u64 {
        if self.relay().is_some() { 2 } else { 1 }
    }

    pub(crate) fn restore(stored: StoredCard) -> Result<Self, Error> {
        Self::new(&stored.name, stored.contact, stored.key.into(), stored.envelope_key)
    }

    pub(crate) fn stored(&self) -> StoredCard {
        StoredCard {
            name: self.name.clone(),
            contact: self.contact.clone(),
            key: *self.key.as_bytes(),
            envelope_key: self.envelope_key,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Empty if it has no port of its own.
    pub fn address(&self) -> &str {
        if let Contact::Address(address) = &self.contact { address } else { "" }
    }

    pub fn relay(&self) -> Option<&str> {
        if let Contact::Relay(relay) = &self.contact { Some(relay) } else { None }
    }

    /// A digest of the keys alone, in groups that can be read out over the telephone.
    pub fn fingerprint(&self) -> String {
        let digest =
            Hash::new("fingerprint").with(self.key.as_bytes()).with(&self.envelope_key).digest();
        digest[..FINGERPRINT_BYTES].chunks(2).map(hex::encode).collect::<Vec<_>>().join("-")
    }

    /// Encrypts a message that only the card's owner can read, and only with the same context.
    pub fn envelope(&self, context: &[u8], message: &[u8]) -> Result<Vec<u8>, Error> {
        envelope::close(&self.envelope_key, context, message)
            .ok_or_else(|| Error::EnvelopeKey(self.name.clone()))
    }

    pub fn endpoint(&self) -> Endpoint {
        match &self.contact {
            Contact::Address(address) => Endpoint::direct(address, self.key.clone()),
            Contact::Relay(relay) => Endpoint::relayed(relay, self.key.clone()),
        }
    }
}

/// Version 1 passes over lines that it does not know, so there an address wins over a relay.
fn read_contact(fields: &Fields) -> Result<Contact, String> {
    let (address, relay) = (fields.text("address"), fields.text("relay"));
    let has_address = address.as_ref().is_ok_and(|address| !address.is_empty());
    match (fields.get("version")?.as_u64() == Some(1), has_address, relay) {
        (true, false, Ok(_)) => Err(fields.at("version", "a card with a relay needs version 2")),
        (false, true, Ok(_)) => {
            Err(fields.at("address", "a card with a relay cannot also have an address"))
        }
        (false, false, relay) => relay.map(|relay| Contact::Relay(relay.into())),
        _ => address.map(Contact::from),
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
