//! Bristol Fashion circuits and block ciphers.

use bench::CircuitJob;
use boolean::{Bits, Plain};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use session::Error;

use crate::convert::{Options, Raise};
use crate::watch::watch;

#[pyclass(frozen, module = "cotally._engine")]
pub struct Circuit(boolean::Circuit);

#[pymethods]
impl Circuit {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        let circuit = boolean::Circuit::parse(text);
        circuit.map(Self).map_err(|malformed| Error::Program(malformed.to_string())).raise()
    }

    #[getter]
    fn input_widths(&self) -> Vec<usize> {
        self.0.input_widths().to_vec()
    }

    #[getter]
    fn output_widths(&self) -> Vec<usize> {
        self.0.output_widths().to_vec()
    }

    #[getter]
    fn and_gates(&self) -> usize {
        self.0.and_gates()
    }

    fn evaluate<'py>(&self, py: Python<'py>, planes: &[u8]) -> Bound<'py, PyBytes> {
        let count = self.0.input_bits();
        bytes_of(py, &self.0.evaluate_in_clear(planes_of(planes, count), planes.len() / count))
    }

    #[expect(clippy::too_many_arguments)]
    fn run<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<bool>,
        engine: &str,
        parties: usize,
        security: usize,
        copies: usize,
        options: Options,
    ) -> PyResult<(Vec<bool>, Bound<'py, PyDict>)> {
        let job = CircuitJob {
            circuit: &self.0,
            engine: bench::engine_named(engine, parties).raise()?,
            parties,
            security: planner::security_level(security).raise()?,
            copies,
        };
        let control = Default::default();
        let outcome = watch(py, &control, None, None, || job.run(&inputs, options.0, &control))?;

        let figures = PyDict::new(py);
        figures.set_item("seconds", outcome.seconds)?;
        figures.set_item("online_seconds", outcome.online_seconds)?;
        figures.set_item("online_rounds", outcome.online_rounds)?;
        figures.set_item("bytes_sent", outcome.bytes_sent)?;
        if let (Some(bytes), gates @ 1..) = (outcome.table_bytes, self.0.and_gates() * copies) {
            figures.set_item("stored_bits_each_gate", 8.0 * bytes as f64 / gates as f64)?;
        }
        Ok((outcome.outputs, figures))
    }
}

#[pyclass(frozen, module = "cotally._engine")]
pub struct Cipher(ciphers::Cipher);

#[pymethods]
impl Cipher {
    #[new]
    fn new(name: &str, method: &str, key_bytes: usize, parties: usize) -> PyResult<Self> {
        ciphers::Cipher::new(name, method, key_bytes, parties)
            .map(Self)
            .map_err(Error::Program)
            .raise()
    }

    #[getter]
    fn block_bytes(&self) -> usize {
        self.0.block_bytes()
    }

    fn encrypt<'py>(&self, py: Python<'py>, keys: &[u8], blocks: &[u8]) -> Bound<'py, PyBytes> {
        let (keys, blocks) =
            (planes_of(keys, 8 * self.0.key_bytes()), planes_of(blocks, 8 * self.0.block_bytes()));
        bytes_of(py, &self.0.encrypt_in_clear(&keys, &blocks))
    }
}

fn planes_of(bytes: &[u8], count: usize) -> Vec<Bits> {
    bytes
        .chunks(bytes.len() / count)
        .map(|plane| Bits::clear(Plain::of(plane, |&bit| bit == 1)))
        .collect()
}

fn bytes_of<'py>(py: Python<'py>, planes: &[Bits]) -> Bound<'py, PyBytes> {
    PyBytes::new(
        py,
        &Vec::from_iter(planes.iter().flat_map(|plane| plane.plain().iter().map(u8::from))),
    )
}
