//! A compiled program.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use session::RunLocally;

use crate::convert::{self, Options, Packed, Raise};
use crate::stock;
use crate::watch::watch;

#[pyclass(frozen, module = "cotally._engine")]
pub struct Code(pub planner::Code);

#[pymethods]
impl Code {
    #[new]
    fn new(listing: &str, blobs: Vec<Bound<'_, PyBytes>>) -> PyResult<Self> {
        let blobs = blobs.iter().map(|blob| blob.as_bytes().to_vec()).collect();
        planner::Code::new(listing, blobs).map(Self).raise()
    }

    fn estimate<'py>(&self, py: Python<'py>, options: Options) -> PyResult<Bound<'py, PyDict>> {
        convert::estimate(py, &py.detach(|| self.0.estimate(&options.0)).raise()?, &options.0)
    }

    #[getter]
    fn digest(&self) -> &[u8] {
        &self.0.digest
    }

    #[getter]
    fn largest_bytes(&self) -> usize {
        self.0.largest_bytes()
    }

    fn masking_bits(&self, py: Python<'_>, options: Options) -> PyResult<usize> {
        py.detach(|| self.0.masking_bits(&options.0)).raise()
    }

    #[pyo3(signature = (inputs, options=None))]
    fn simulate<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<Packed>,
        options: Option<Options>,
    ) -> PyResult<Vec<Packed<'py>>> {
        let inputs = convert::unpack(&inputs)?;
        let options = options.map(|options| options.0).unwrap_or_default();
        let outputs = py.detach(|| self.0.simulate(&inputs, &options)).raise()?;
        Ok(outputs.iter().map(|output| convert::pack(py, output)).collect())
    }

    #[pyo3(signature = (inputs, options, state=None, on_progress=None))]
    fn run_in_memory<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<Packed>,
        options: Options,
        state: Option<PathBuf>,
        on_progress: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let (inputs, control) = (convert::unpack(&inputs)?, Default::default());
        // Opening a stock is what retires a copy, and only this thread can warn of that.
        for folder in state.iter().flat_map(|state| self.0.parties.iter().map(|it| state.join(it)))
        {
            stock::open(py, &folder, Vec::new())?.raise()?;
        }
        let outcomes = watch(py, &control, on_progress, None, || {
            self.0.run_in_memory(&inputs, options.0, state.as_deref(), &control)
        })?;
        outcomes.iter().map(|outcome| convert::outcome(py, outcome)).collect()
    }
}
