//! One party's connections.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use net::Finding;
use net::{Control, PartyList};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use transport::relay::Proxy;
use transport::tls::{Endpoint, TlsChannels};

use crate::alignment::{self, Alignment};
use crate::code::Code;
use crate::convert::{self, Options, Packed, Raise};
use crate::identity::{Card, Identity};
use crate::stock;
use crate::watch::watch;
use crate::workers::Workers;

/// Something that Python holds until its one use.
pub struct Once<T>(Mutex<Option<T>>);

impl<T> Once<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Some(value)))
    }

    pub fn take(&self) -> PyResult<T> {
        let value = self.0.lock().ok().and_then(|mut value| value.take());
        value.ok_or_else(|| PyValueError::new_err("it has been used or closed"))
    }
}

#[pyclass(frozen, module = "cotally._engine")]
pub struct Listener {
    pub listener: Once<transport::tls::Listener>,
    #[pyo3(get)]
    address: String,
    proxies: Proxies,
}

/// By the address that is dialled: a proxy's address, and perhaps its `Proxy-Authorization`.
type Proxies = HashMap<String, (String, Option<String>)>;

#[pymethods]
impl Listener {
    #[new]
    #[pyo3(signature = (address, proxies=Proxies::new()))]
    fn new(address: &str, proxies: Proxies) -> PyResult<Self> {
        let listener = transport::tls::Listener::bind(address).raise()?;
        Ok(Self { address: listener.address().to_string(), listener: Once::new(listener), proxies })
    }
}

impl Listener {
    fn endpoints(&self, cards: &[Card]) -> Vec<Endpoint> {
        let with_proxy = |endpoint: Endpoint| {
            let proxy = self.proxies.get(&endpoint.address).cloned();
            let proxy = proxy.map(|(address, authorization)| Proxy { address, authorization });
            Endpoint { proxy, ..endpoint }
        };
        cards.iter().map(|card| with_proxy(card.0.endpoint())).collect()
    }
}

#[pyfunction]
pub fn relay(
    py: Python<'_>,
    listener: &Listener,
    served: Vec<Card>,
    capacity: usize,
) -> PyResult<()> {
    let (control, listener) = (Arc::default(), listener.listener.take()?);
    let served = Vec::from_iter(served.iter().map(|card| card.0.endpoint().key));
    watch(py, &control, None, None, || {
        Ok(transport::relay::serve(listener, &served, capacity, &control)?)
    })
}

fn party_list(
    identity: &Identity,
    cards: &[Card],
    timeout: Option<Duration>,
) -> PyResult<PartyList> {
    let names: Vec<String> = cards.iter().map(|card| card.0.name().to_owned()).collect();
    let me = names.iter().position(|name| name == identity.0.card().name());
    let me = me.ok_or_else(|| PyValueError::new_err("this party's own card is missing"))?;
    Ok(PartyList { names, me, timeout, control: Arc::default() })
}

/// A problem, or else perhaps the rate and the round trip.
type Diagnosis = (Option<String>, Option<(f64, f64)>);

#[pyfunction]
pub fn examine<'py>(
    py: Python<'py>,
    identity: &Identity,
    cards: Vec<Card>,
    listener: &Listener,
    wait: f64,
    on_waiting: Bound<'py, PyAny>,
) -> PyResult<Vec<Diagnosis>> {
    let (party_list, wait) = (party_list(identity, &cards, None)?, Duration::from_secs_f64(wait));
    let endpoints = listener.endpoints(&cards);
    let (listener, key_pair) = (listener.listener.take()?, identity.0.key_pair().clone());
    let findings = watch(py, &Arc::clone(&party_list.control), None, Some(on_waiting), || {
        Ok(net::examine(listener, key_pair, endpoints, party_list, wait)?)
    })?;
    let diagnosis = |finding| match finding {
        Finding::Healthy(it) => (None, Some((it.bits_per_second, it.round_trip.as_secs_f64()))),
        Finding::Occupied => (None, None),
        Finding::Faulty(problem) => (Some(problem.to_string()), None),
    };
    Ok(findings.into_iter().map(diagnosis).collect())
}

#[pyclass(module = "cotally._engine")]
pub struct Session {
    session: Once<session::Session>,
    control: Arc<Control>,
}

#[pymethods]
impl Session {
    #[new]
    #[pyo3(signature = (identity, cards, listener, options, on_waiting=None, folder=None, local=false))]
    #[expect(clippy::too_many_arguments)]
    fn new<'py>(
        py: Python<'py>,
        identity: &Identity,
        cards: Vec<Card>,
        listener: &Listener,
        options: Options,
        on_waiting: Option<Bound<'py, PyAny>>,
        folder: Option<PathBuf>,
        local: bool,
    ) -> PyResult<Self> {
        let party_list = party_list(identity, &cards, options.0.timeout)?;
        let control = Arc::clone(&party_list.control);
        let endpoints = listener.endpoints(&cards);
        let (listener, key_pair) = (listener.listener.take()?, identity.0.key_pair().clone());
        // Parties on one machine get new identities for each run.
        let fingerprints =
            cards.iter().filter(|_| !local).map(|card| card.0.fingerprint()).collect();
        let opened = folder.map(|folder| stock::open(py, &folder, fingerprints)).transpose()?;
        let (keeping, trouble) = match opened.transpose() {
            Ok(keeping) => (keeping, None),
            // The run that holds the folder may be the very one that the peers are to meet.
            Err(error) if local || matches!(error, store::Error::Busy(_)) => {
                return Err(error).raise();
            }
            Err(error) => {
                stock::warn(py, format!("{error}. This run stops once its peers have been told"))?;
                (None, Some(session::Error::from(error)))
            }
        };
        let session = watch(py, &control, None, on_waiting, || {
            let channels = TlsChannels::new(listener, key_pair, endpoints, party_list.clone());
            let open = if local { session::Session::open_shaped } else { session::Session::open };
            let channels = channels.map_err(session::Error::from);
            let session = channels
                .and_then(|channels| open(Box::new(channels), party_list, options.0, keeping));
            let Some(cause) = trouble else { return session };
            session.into_iter().for_each(|session| session.withdraw(&cause));
            Err(cause)
        })?;
        Ok(Self { session: Once::new(session), control })
    }

    #[pyo3(signature = (message, on_waiting=None))]
    fn exchange<'py>(
        &mut self,
        py: Python<'py>,
        message: &[u8],
        on_waiting: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Vec<u8>>> {
        let mut session = self.session.take()?;
        let messages = watch(py, &self.control, None, on_waiting, || session.exchange(message))?;
        self.session = Once::new(session);
        Ok(messages)
    }

    #[pyo3(signature = (code, on_waiting=None))]
    fn negotiate<'py>(
        &mut self,
        py: Python<'py>,
        code: &Code,
        on_waiting: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut session = self.session.take()?;
        let estimate = watch(py, &self.control, None, on_waiting, || session.negotiate(&code.0))?;
        let options = session.options;
        self.session = Once::new(session);
        convert::estimate(py, &estimate, &options)
    }

    #[pyo3(signature = (alignment, keys, on_progress=None, on_waiting=None))]
    fn align<'py>(
        &mut self,
        py: Python<'py>,
        alignment: &Alignment,
        keys: Packed,
        on_progress: Option<Bound<'py, PyAny>>,
        on_waiting: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (mut session, keys) = (self.session.take()?, alignment::keys(&keys)?);
        let aligned = watch(py, &self.control, on_progress, on_waiting, || {
            session.align(&alignment.0, keys)
        })?;
        self.session = Once::new(session);
        alignment::aligned(py, &aligned)
    }

    #[pyo3(signature = (code, runs, on_progress=None, workers=None))]
    fn prepare<'py>(
        &self,
        py: Python<'py>,
        code: &Code,
        runs: usize,
        on_progress: Option<Bound<'py, PyAny>>,
        workers: Option<&Workers>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let mut session = self.session.take()?;
        if let Some(workers) = workers {
            session.employ(workers.links.take()?);
        }
        convert::outcome(
            py,
            &watch(py, &self.control, on_progress, None, || session.prepare(&code.0, runs))?,
        )
    }

    fn finish(&self, py: Python<'_>) -> PyResult<()> {
        let session = self.session.take()?;
        watch(py, &self.control, None, None, || session.conclude(|_| Ok(())))
    }

    fn decline(&self, py: Python<'_>) -> PyResult<()> {
        if let Ok(session) = self.session.take() {
            py.detach(|| session.decline());
        }
        Ok(())
    }

    #[pyo3(signature = (code, inputs, on_progress=None, on_waiting=None))]
    fn run<'py>(
        &self,
        py: Python<'py>,
        code: &Code,
        inputs: Vec<Packed>,
        on_progress: Option<Bound<'py, PyAny>>,
        on_waiting: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (session, inputs) = (self.session.take()?, convert::unpack(&inputs)?);
        let outcome =
            watch(py, &self.control, on_progress, on_waiting, || session.run(&code.0, &inputs))?;
        convert::outcome(py, &outcome)
    }
}
