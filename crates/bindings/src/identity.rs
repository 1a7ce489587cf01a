//! Identities, cards and sealing keys.

use std::path::PathBuf;

use pyo3::prelude::*;
use store::Contact;
use transport::tls::PublicKey;

use crate::convert::Raise;

#[pyfunction]
pub fn has_signed(key: &[u8], message: &[u8], signature: &[u8]) -> bool {
    PublicKey::from_bytes(key).is_some_and(|key| key.has_signed(message, signature))
}

#[pyclass(frozen, from_py_object, module = "cotally._engine")]
#[derive(Clone)]
pub struct Card(pub store::Card);

#[pymethods]
impl Card {
    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        store::Card::load(&path).raise().map(Self)
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        store::Card::parse(text).raise().map(Self)
    }

    #[getter]
    fn text(&self) -> String {
        self.0.text()
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn address(&self) -> &str {
        self.0.address()
    }

    #[getter]
    fn relay(&self) -> Option<&str> {
        self.0.relay()
    }

    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint()
    }

    #[getter]
    fn signing_key(&self) -> Vec<u8> {
        self.0.endpoint().key.as_bytes().to_vec()
    }

    fn envelope(&self, context: &[u8], message: &[u8]) -> PyResult<Vec<u8>> {
        self.0.envelope(context, message).raise()
    }
}

#[pyclass(frozen, module = "cotally._engine")]
pub struct Identity(pub store::Identity);

#[pymethods]
impl Identity {
    #[staticmethod]
    #[pyo3(signature = (folder, name, address, is_relay=false))]
    fn create(folder: PathBuf, name: &str, address: String, is_relay: bool) -> PyResult<Self> {
        let contact = if is_relay { Contact::Relay(address) } else { Contact::Address(address) };
        store::Identity::create(&folder, name, contact).raise().map(Self)
    }

    #[staticmethod]
    fn load(folder: PathBuf) -> PyResult<Self> {
        store::Identity::load(&folder).raise().map(Self)
    }

    #[staticmethod]
    fn ephemeral(name: &str, address: &str) -> PyResult<Self> {
        store::Identity::ephemeral(name, address).raise().map(Self)
    }

    #[getter]
    fn card(&self) -> Card {
        Card(self.0.card().clone())
    }

    fn open_envelope(&self, context: &[u8], envelope: &[u8]) -> Option<Vec<u8>> {
        self.0.open_envelope(context, envelope)
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.key_pair().sign(message)
    }
}

#[pyclass(frozen, module = "cotally._engine")]
pub struct SealingKey(store::SealingKey);

#[pymethods]
impl SealingKey {
    #[staticmethod]
    fn ephemeral() -> Self {
        Self(store::SealingKey::ephemeral())
    }

    #[staticmethod]
    fn create(folder: PathBuf) -> PyResult<Self> {
        store::SealingKey::create(&folder).raise().map(Self)
    }

    #[staticmethod]
    fn current(folder: PathBuf) -> PyResult<Option<Self>> {
        Ok(store::SealingKey::current(&folder).raise()?.map(Self))
    }

    #[staticmethod]
    fn find(folder: PathBuf, id: &[u8]) -> PyResult<Self> {
        store::SealingKey::find(&folder, id).raise().map(Self)
    }

    fn path(&self, folder: PathBuf) -> PathBuf {
        store::SealingKey::path(&folder, &self.0.id())
    }

    #[getter]
    fn id(&self) -> Vec<u8> {
        self.0.id().to_vec()
    }

    #[getter]
    fn seed(&self) -> &[u8] {
        self.0.seed()
    }
}
