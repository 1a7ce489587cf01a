//! Errors, options and arrays on their way between Python and Rust.

use std::time::Duration;

use ir::Integers;
use net::Abort;
use planner::{Estimate, InstructionCost, Nonlinear, Price, Protocol};
use pyo3::exceptions::{PyException, PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict};
use session::{Error, Outcome};
use transport::shaped::Network;

mod errors {
    pyo3::import_exception!(cotally.errors, ProgramError);
    pyo3::import_exception!(cotally.errors, InputError);
    pyo3::import_exception!(cotally.errors, PeerError);
    pyo3::import_exception!(cotally.errors, CheatingDetected);
}

pyo3::create_exception!(cotally._engine, RequirementFailed, PyException);

pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T, E: Into<Error>> Raise<T> for Result<T, E> {
    fn raise(self) -> PyResult<T> {
        self.map_err(|error| match error.into() {
            Error::Program(message) => errors::ProgramError::new_err(message),
            Error::Input(message)
            | Error::Abort(Abort::Local(message) | Abort::AtWorker(4, message)) => {
                errors::InputError::new_err(message)
            }
            Error::Requirement(instruction, position) => {
                RequirementFailed::new_err((instruction, position))
            }
            Error::Abort(Abort::Interrupted) => PyKeyboardInterrupt::new_err(()),
            Error::Abort(abort) if abort.is_cheating() => {
                errors::CheatingDetected::new_err(abort.to_string())
            }
            Error::Abort(abort) => errors::PeerError::new_err(abort.to_string()),
        })
    }
}

#[pyclass(frozen, from_py_object, module = "cotally._engine")]
#[derive(Clone)]
pub struct Options(pub planner::Options);

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (protocol="auto", threads=1, cores=1.0, timeout=None, network=None, nonlinear="auto", lpn=true, lattices=true))]
    #[expect(clippy::too_many_arguments)]
    fn new(
        protocol: &str,
        threads: usize,
        cores: f64,
        timeout: Option<f64>,
        network: Option<(f64, f64)>,
        nonlinear: &str,
        lpn: bool,
        lattices: bool,
    ) -> PyResult<Self> {
        let duration = |seconds: f64| {
            let refusal = |_| Error::Program(format!("{seconds} is not a number of seconds"));
            Duration::try_from_secs_f64(seconds).map_err(refusal).raise()
        };
        let shape = |(bits_per_second, seconds)| {
            duration(seconds).map(|round_trip| Network { bits_per_second, round_trip })
        };
        Ok(Self(planner::Options {
            protocol: Protocol::parse(protocol).raise()?,
            ruled_out: planner::RuledOut { lpn: !lpn, lattices: !lattices },
            nonlinear: Nonlinear::parse(nonlinear).raise()?,
            threads: threads.max(1),
            cores,
            timeout: timeout.map(duration).transpose()?,
            network: network.map(shape).transpose()?,
        }))
    }
}

pub type Packed<'py> = (Bound<'py, PyBytes>, usize);

pub fn unpack(arrays: &[Packed]) -> PyResult<Vec<Integers>> {
    let unpack = |(bytes, width): &Packed| Integers::from_bytes(bytes.as_bytes(), *width);
    arrays
        .iter()
        .map(unpack)
        .collect::<Option<_>>()
        .ok_or_else(|| PyValueError::new_err("not whole integers"))
}

pub fn pack<'py>(py: Python<'py>, integers: &Integers) -> Packed<'py> {
    (PyBytes::new(py, integers.bytes()), integers.width())
}

pub fn outcome<'py>(py: Python<'py>, outcome: &Outcome) -> PyResult<Bound<'py, PyDict>> {
    let outputs =
        outcome.outputs.iter().map(|output| output.as_ref().map(|integers| pack(py, integers)));
    let dict = PyDict::new(py);
    dict.set_item("outputs", outputs.collect::<Vec<_>>())?;
    dict.set_item("protocol", outcome.protocol.name())?;
    dict.set_item("nonlinear", outcome.nonlinear.name())?;
    dict.set_item("seconds", outcome.seconds)?;
    dict.set_item("preprocessing_rounds", outcome.preprocessing_rounds)?;
    dict.set_item("online_seconds", outcome.online.time.as_secs_f64())?;
    dict.set_item("online_rounds", outcome.online.rounds)?;
    dict.set_item("online_bytes", outcome.online.bytes)?;
    dict.set_item("bytes_sent", outcome.bytes_sent)?;
    Ok(dict)
}

pub fn estimate<'py>(
    py: Python<'py>,
    estimate: &Estimate,
    options: &planner::Options,
) -> PyResult<Bound<'py, PyDict>> {
    let price = |price: &Price| -> PyResult<_> {
        let dict = PyDict::new(py);
        dict.set_item("protocol", price.protocol.name())?;
        dict.set_item("nonlinear", price.strategy.domain.name())?;
        dict.set_item("preprocessing_rounds", price.preprocessing_rounds)?;
        dict.set_item("bytes_sent", price.bytes_sent)?;
        dict.set_item("seconds", price.seconds)?;
        Ok(dict)
    };
    let cost = |cost: &InstructionCost| {
        let InstructionCost { triples, bits, inputs, gates, bytes_sent } = *cost;
        [
            ("triples", triples as u64),
            ("bits", bits as u64),
            ("inputs", inputs as u64),
            ("gates", gates as u64),
            ("bytes_sent", bytes_sent),
        ]
        .into_py_dict(py)
    };
    let dict = price(&estimate.chosen)?;
    dict.set_item("assumptions", &estimate.assumptions)?;
    dict.set_item(
        "alternatives",
        estimate.alternatives.iter().map(price).collect::<PyResult<Vec<_>>>()?,
    )?;
    dict.set_item("allows_lpn", !options.ruled_out.lpn)?;
    let network = options.network.map(|it| (it.bits_per_second, it.round_trip.as_secs_f64()));
    dict.set_item("network", network)?;
    dict.set_item("online_rounds", estimate.online_rounds)?;
    dict.set_item("set_up_bytes", estimate.set_up_bytes)?;
    dict.set_item("peak_bytes", estimate.peak_bytes)?;
    dict.set_item("array_bytes", estimate.array_bytes)?;
    dict.set_item(
        "instructions",
        estimate.instructions.iter().map(cost).collect::<PyResult<Vec<_>>>()?,
    )?;
    Ok(dict)
}
