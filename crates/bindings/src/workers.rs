//! Workers on other machines, and their driver.

use std::sync::Arc;
use std::time::Duration;

use net::{Abort, Channels, Control, Mesh};
use pyo3::prelude::*;
use session::link_party_list;
use transport::tls::TlsChannels;

use crate::identity::{Card, Identity};
use crate::party::{Listener, Once};
use crate::watch::watch;

const SILENCE: Option<Duration> = Some(Duration::from_secs(60));

/// `cards` are the driver's and the worker's.
fn link(
    identity: &Identity,
    cards: [&store::Card; 2],
    listener: transport::tls::Listener,
    control: &Arc<Control>,
) -> Result<Mesh, Abort> {
    let party_list =
        link_party_list(cards[1].name(), cards[0] == identity.0.card(), SILENCE, control);
    let (key_pair, endpoints) = (identity.0.key_pair().clone(), cards.map(store::Card::endpoint));
    let mut channels = TlsChannels::new(listener, key_pair, endpoints.into(), party_list.clone())?;
    Ok(Mesh::new(channels.open()?, party_list))
}

#[pyclass(frozen, module = "cotally._engine")]
pub struct Workers {
    pub links: Once<Vec<Mesh>>,
}

#[pymethods]
impl Workers {
    #[new]
    fn new(py: Python<'_>, driver: &Identity, cards: Vec<Card>) -> PyResult<Self> {
        let control = Arc::default();
        let dial = |card: &Card| {
            let unused = transport::tls::Listener::bind("127.0.0.1:0")?;
            Ok(link(driver, [driver.0.card(), &card.0], unused, &control)?)
        };
        let links = watch(py, &control, None, None, || cards.iter().map(dial).collect())?;
        Ok(Self { links: Once::new(links) })
    }
}

#[pyfunction]
pub fn serve(py: Python<'_>, worker: &Identity, driver: Card, listener: &Listener) -> PyResult<()> {
    let (control, listener) = (Arc::default(), listener.listener.take()?);
    watch(py, &control, None, None, || {
        session::serve(link(worker, [&driver.0, worker.0.card()], listener, &control)?)
    })
}
