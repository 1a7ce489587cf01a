//! What the compiler asks before it has a listing.

use ir::Op;
use planner::security_level;
use pyo3::prelude::*;

use crate::convert::Raise;

#[pyclass(frozen, module = "cotally._engine")]
pub struct MaskBudget(planner::MaskBudget);

#[pymethods]
impl MaskBudget {
    #[new]
    fn new(
        instructions: &str,
        lengths: Vec<usize>,
        security: usize,
        parties: usize,
        may_use_bits: bool,
    ) -> PyResult<Self> {
        let (instructions, security) =
            (Op::parse_all(instructions).raise()?, security_level(security).raise()?);
        planner::MaskBudget::new(&instructions, &lengths, security, parties, may_use_bits)
            .map(Self)
            .raise()
    }

    fn too_wide(&self, field_bits: usize) -> Option<(usize, isize)> {
        self.0.too_wide(field_bits)
    }

    fn wrap_from(&self, field_bits: usize) -> Option<usize> {
        self.0.wrap_from(field_bits)
    }

    fn leakiest(&self, field_bits: usize) -> Option<usize> {
        self.0.leakiest(field_bits)
    }

    fn spare_bits(&self) -> usize {
        self.0.spare_bits()
    }

    fn suits(&self, field_bits: usize) -> bool {
        self.0.suits(field_bits)
    }
}

#[pyclass(frozen, module = "cotally._engine")]
pub struct RoughCosts(planner::RoughCosts);

#[pymethods]
impl RoughCosts {
    #[new]
    fn new(security: usize, parties: usize) -> PyResult<Self> {
        Ok(Self(planner::RoughCosts::new(security_level(security).raise()?, parties)))
    }

    fn comparison(&self, bits: usize) -> f64 {
        self.0.comparison(bits)
    }

    fn permute(&self, rows: usize, columns: usize) -> f64 {
        self.0.permute(rows, columns)
    }

    fn select(&self, rows: usize, key_bits: usize, ranks: usize) -> f64 {
        self.0.select(rows, key_bits, ranks)
    }

    fn sort(&self, rows: usize, columns: usize, key_bits: usize) -> f64 {
        self.0.sort(rows, columns, key_bits)
    }
}

#[pyfunction]
pub fn sort_comparisons(batch: usize, rows: usize) -> usize {
    planner::sort_comparisons(batch, rows)
}

/// Of a store for so many keys.
#[pyfunction]
pub fn store_segment(keys: usize) -> usize {
    okvs::segment_len(keys)
}
