//! Opening a folder's stock, and what it holds.

use std::ffi::CString;
use std::path::{Path, PathBuf};

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use session::Keeping;
use store::{Entry, Stockroom};

use crate::convert::Raise;

/// Locks the stock, and passes what its owner should know on to Python's `warnings`.
pub fn open(
    py: Python<'_>,
    folder: &Path,
    fingerprints: Vec<String>,
) -> PyResult<Result<Keeping, store::Error>> {
    let opened = py.detach(|| Keeping::open(folder, fingerprints));
    opened.iter().flat_map(Keeping::warnings).try_for_each(|it| warn(py, it.to_string()))?;
    Ok(opened)
}

pub fn warn(py: Python<'_>, message: String) -> PyResult<()> {
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(message)?, 1)
}

#[pyfunction]
pub fn survey(py: Python<'_>, folder: PathBuf) -> PyResult<Vec<Bound<'_, PyDict>>> {
    let describe = |entry: &Entry| {
        let (dict, label) = (PyDict::new(py), &entry.label);
        let unspent =
            entry.shelves.iter().map(|(kind, shelf)| (kind, shelf.unspent().end - shelf.spent));
        dict.set_item("party", &label.parties[label.me])?;
        dict.set_item("parties", &label.parties)?;
        dict.set_item("protocol", &label.protocol)?;
        dict.set_item("field_bits", label.field_bits)?;
        dict.set_item("security", label.security)?;
        dict.set_item("in_use", entry.in_use)?;
        dict.set_item("copied", entry.is_copy)?;
        dict.set_item("life", entry.life)?;
        dict.set_item("material", unspent.into_py_dict(py)?)?;
        dict.set_item("bytes", entry.parcels().map(|parcel| parcel.bytes).sum::<u64>())?;
        Ok(dict)
    };
    Stockroom::survey(&folder).raise()?.iter().map(describe).collect()
}
