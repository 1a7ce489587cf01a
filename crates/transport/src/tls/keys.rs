//! The Ed25519 keys by which parties know each other.

use std::sync::Arc;

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair as _, UnparsedPublicKey};
use rustls::crypto::aws_lc_rs::sign::any_eddsa_type;
use rustls::sign::CertifiedKey;
use zeroize::Zeroizing;

/// The DER that precedes an Ed25519 key in a SubjectPublicKeyInfo (RFC 8410, section 4).
const SPKI_PREFIX: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// What TLS signs starts with spaces, so neither signature can pass for the other.
const SIGNED_PREFIX: &[u8] = b"cotally signed\0";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey([u8; 32]);

impl From<[u8; 32]> for PublicKey {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl PublicKey {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    pub fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        let key = UnparsedPublicKey::new(&ED25519, self.0);
        key.verify(&[SIGNED_PREFIX, message].concat(), signature).is_ok()
    }

    pub(super) fn from_spki(der: &[u8]) -> Option<Self> {
        Self::from_bytes(der.strip_prefix(SPKI_PREFIX)?)
    }
}

#[derive(Clone)]
pub struct KeyPair {
    pkcs8: Arc<Zeroizing<Vec<u8>>>,
    public: PublicKey,
    pub(super) signer: Arc<CertifiedKey>,
}

impl KeyPair {
    pub fn generate() -> Self {
        let pkcs8 = Ed25519KeyPair::generate().and_then(|pair| pair.to_pkcs8());
        let pkcs8 = pkcs8.expect("the system supplies entropy");
        Self::from_pkcs8(pkcs8.as_ref()).expect("a fresh key is valid")
    }

    pub fn from_pkcs8(der: &[u8]) -> Option<Self> {
        let pair = Ed25519KeyPair::from_pkcs8(der).ok()?;
        let public = PublicKey::from_bytes(pair.public_key().as_ref())?;
        let spki = [SPKI_PREFIX, public.as_bytes()].concat();
        let signer = CertifiedKey::new(vec![spki.into()], any_eddsa_type(&der.into()).ok()?);
        Some(Self { pkcs8: Arc::new(der.to_vec().into()), public, signer: Arc::new(signer) })
    }

    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        let pair = Ed25519KeyPair::from_pkcs8(&self.pkcs8).expect("it was read before");
        pair.sign(&[SIGNED_PREFIX, message].concat()).as_ref().to_vec()
    }

    /// The private key.
    pub fn pkcs8(&self) -> &[u8] {
        &self.pkcs8
    }

    pub fn public(&self) -> PublicKey {
        self.public.clone()
    }
}
