//! The terms of an alignment, its cost, and what it finds.

use align::{Keys, Table, Terms};
use planner::{Protocol, RuledOut};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use session::{Aligned, Error};

use crate::convert::{Options, Packed, Raise};
use crate::watch::watch;

#[pyclass(frozen, module = "cotally._engine")]
pub struct Alignment(pub Terms);

#[pymethods]
impl Alignment {
    #[new]
    fn new(tables: [(usize, usize); 2], security: usize) -> PyResult<Self> {
        let tables = tables.map(|(owner, rows)| Table { owner, rows });
        let terms = Terms::new(tables, planner::security_level(security).raise()?);
        terms.map(Self).map_err(|cause| Error::Program(cause.into())).raise()
    }

    #[getter]
    fn guesses(&self) -> [(usize, usize); 2] {
        self.0.guesses()
    }

    fn cost<'py>(&self, py: Python<'py>, allows_lpn: bool) -> PyResult<Bound<'py, PyDict>> {
        let (cost, dict) = (self.0.cost(allows_lpn), PyDict::new(py));
        dict.set_item("bytes_sent", cost.bytes_sent)?;
        dict.set_item("rounds", cost.rounds)?;
        dict.set_item("seconds", cost.seconds)?;
        dict.set_item("peak_bytes", cost.peak_bytes)?;
        // Its VOLE is MASCOT's.
        let ruled_out = RuledOut { lpn: !allows_lpn, lattices: false };
        dict.set_item("assumptions", ruled_out.assumptions(Protocol::Mascot, false))?;
        Ok(dict)
    }

    fn run_in_memory<'py>(
        &self,
        py: Python<'py>,
        parties: Vec<String>,
        keys: Vec<Packed>,
        options: Options,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let keys = keys.iter().map(self::keys).collect::<PyResult<Vec<_>>>()?;
        let control = Default::default();
        let all = watch(py, &control, None, None, || {
            session::align_in_memory(&parties, &self.0, &keys, options.0, &control)
        })?;
        all.iter().map(|each| aligned(py, each)).collect()
    }
}

pub fn keys<'a>((bytes, words): &'a Packed) -> PyResult<Keys<'a>> {
    let keys = Keys { bytes: bytes.as_bytes(), width: 8 * words };
    let is_whole = keys.bytes.len().checked_rem(keys.width) == Some(0);
    is_whole.then_some(keys).ok_or_else(|| PyValueError::new_err("not whole keys"))
}

pub fn aligned<'py>(py: Python<'py>, aligned: &Aligned) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    dict.set_item("count", aligned.common.count)?;
    dict.set_item("places", PyBytes::new(py, bytemuck::cast_slice(&aligned.common.places)))?;
    dict.set_item("seconds", aligned.common.seconds)?;
    dict.set_item("bytes_sent", aligned.bytes_sent)?;
    Ok(dict)
}
