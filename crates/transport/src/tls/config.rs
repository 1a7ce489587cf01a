//! TLS 1.3 with raw public keys (RFC 7250) that both sides pin, and no resumption.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::aws_lc_rs::{default_provider, kx_group};
use rustls::crypto::ring::cipher_suite;
use rustls::crypto::{CryptoProvider, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::server::{AlwaysResolvesServerRawPublicKeys, NoServerSessionStorage};
use rustls::version::TLS13;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, Error,
    PeerIncompatible, ServerConfig, SignatureScheme,
};

use super::{KeyPair, PublicKey};

/// aws-lc has the post-quantum key exchange. ring protects the records, since its AES-GCM uses
/// VAES without AVX-512, and is then twice as fast.
static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| {
    Arc::new(CryptoProvider {
        cipher_suites: vec![
            cipher_suite::TLS13_AES_128_GCM_SHA256,
            cipher_suite::TLS13_AES_256_GCM_SHA384,
            cipher_suite::TLS13_CHACHA20_POLY1305_SHA256,
        ],
        kx_groups: vec![kx_group::X25519MLKEM768, kx_group::X25519],
        ..default_provider()
    })
});

pub fn for_dialling(own: &KeyPair, peer: PublicKey) -> Arc<ClientConfig> {
    let own = AlwaysResolvesClientRawPublicKeys::new(Arc::clone(&own.signer));
    let mut config = ClientConfig::builder_with_provider(Arc::clone(&PROVIDER))
        .with_protocol_versions(&[&TLS13])
        .expect("the cipher suites are those of TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Pinned(vec![peer])))
        .with_client_cert_resolver(Arc::new(own));
    config.resumption = Resumption::disabled();
    Arc::new(config)
}

pub fn for_answering(own: &KeyPair, callers: Vec<PublicKey>) -> Arc<ServerConfig> {
    let own = AlwaysResolvesServerRawPublicKeys::new(Arc::clone(&own.signer));
    let mut config = ServerConfig::builder_with_provider(Arc::clone(&PROVIDER))
        .with_protocol_versions(&[&TLS13])
        .expect("the cipher suites are those of TLS 1.3")
        .with_client_cert_verifier(Arc::new(Pinned(callers)))
        .with_cert_resolver(Arc::new(own));
    config.session_storage = Arc::new(NoServerSessionStorage {});
    config.send_tls13_tickets = 0;
    Arc::new(config)
}

/// Admits the holders of these keys, and nobody else.
#[derive(Debug)]
struct Pinned(Vec<PublicKey>);

impl Pinned {
    fn admit(&self, spki: &[u8]) -> Result<(), Error> {
        match PublicKey::from_spki(spki) {
            Some(key) if self.0.contains(&key) => Ok(()),
            _ => Err(CertificateError::ApplicationVerificationFailure.into()),
        }
    }
}

/// The methods that rustls's two verifier traits have in common.
macro_rules! proof_of_possession {
    () => {
        fn verify_tls13_signature(
            &self,
            message: &[u8],
            spki: &CertificateDer,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let algorithms = &PROVIDER.signature_verification_algorithms;
            verify_tls13_signature_with_raw_key(message, &spki[..].into(), signature, algorithms)
        }

        fn verify_tls12_signature(
            &self,
            _message: &[u8],
            _spki: &CertificateDer,
            _signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls12NotOffered.into())
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        spki: &CertificateDer,
        _intermediates: &[CertificateDer],
        _name: &ServerName,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.admit(spki).map(|()| ServerCertVerified::assertion())
    }

    proof_of_possession!();
}

impl ClientCertVerifier for Pinned {
    fn verify_client_cert(
        &self,
        spki: &CertificateDer,
        _intermediates: &[CertificateDer],
        _now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.admit(spki).map(|()| ClientCertVerified::assertion())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    proof_of_possession!();
}
