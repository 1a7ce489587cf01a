//! The module `cotally._engine`. `python/cotally/_engine.pyi` documents it.

mod alignment;
mod circuit;
mod code;
mod convert;
mod identity;
mod party;
mod planning;
mod stock;
mod watch;
mod workers;

use mimalloc::MiMalloc;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyInt};
use zeroizing_alloc::ZeroAlloc;

use self::convert::{Options, Raise, RequirementFailed};

/// Wipes all memory as it is freed, so that no dropped or outgrown buffer keeps a secret. The
/// system's allocator would give each batch's memory back, and fault it in again page by page.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<MiMalloc> = ZeroAlloc(MiMalloc);

#[pyfunction]
#[pyo3(signature = (field_bits, curve=false))]
fn modulus(py: Python<'_>, field_bits: usize, curve: bool) -> PyResult<Bound<'_, PyAny>> {
    let words = if curve { ir::curve_order() } else { ir::modulus(field_bits).raise()? };
    let bytes = PyBytes::new(py, bytemuck::cast_slice(words));
    py.get_type::<PyInt>().call_method1("from_bytes", (bytes, "little"))
}

#[pyfunction]
fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[pyfunction]
fn smallest_field(security: usize) -> PyResult<usize> {
    Ok(planner::security_level(security).raise()?.smallest_field())
}

#[pyfunction]
fn widest_masked(field_bits: usize, security: usize, parties: usize) -> PyResult<usize> {
    planner::widest_masked(field_bits, security, parties).raise()
}

#[pyfunction]
fn parameters(settings: Vec<(usize, usize, usize)>) -> PyResult<String> {
    planner::parameters(&settings).raise()
}

#[pyfunction]
#[pyo3(name = "bench", signature = (what, parties, field, security, count, options, on_progress=None))]
#[expect(clippy::too_many_arguments)]
fn measure<'py>(
    py: Python<'py>,
    what: String,
    parties: usize,
    field: &str,
    security: usize,
    count: Option<usize>,
    options: Options,
    on_progress: Option<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let field_bits = if field == "gf2" { None } else { Some(field.parse()?) };
    let security = planner::security_level(security).raise()?;
    let benchmark = bench::Benchmark { what, parties, field_bits, security, count };
    let control = Default::default();
    let measured =
        watch::watch(py, &control, on_progress, None, || benchmark.run(options.0, &control))?;

    let (figures, count) = (PyDict::new(py), measured.count as f64);
    figures.set_item("count", measured.count)?;
    figures.set_item("per_second", count / measured.steady.seconds)?;
    figures.set_item("kbit_each", measured.steady.bytes as f64 * 8e-3 / count)?;
    figures.set_item("setup_seconds", measured.setup.seconds)?;
    figures.set_item("setup_bytes", measured.setup.bytes)?;
    if let Some(seconds) = measured.dependent_seconds {
        figures.set_item("dependent_microseconds", seconds * 1e6)?;
    }
    if let Some(phases) = measured.phases {
        figures.set_item("online_rounds", phases.online_rounds)?;
        figures.set_item("preprocessing_seconds_each", phases.preprocessing.seconds / count)?;
        figures.set_item("preprocessing_bytes_each", phases.preprocessing.bytes as f64 / count)?;
    }
    Ok(figures)
}

#[pymodule]
fn _engine(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let benchmarks = PyDict::new(module.py());
    bench::BENCHMARKS.iter().try_for_each(|(name, _, help)| benchmarks.set_item(name, help))?;
    module.add("BENCHMARKS", benchmarks)?;
    module.add("RELAY_UNPROVED", transport::relay::MOST_UNPROVED)?;
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("RequirementFailed", module.py().get_type::<RequirementFailed>())?;
    module.add_function(wrap_pyfunction!(modulus, module)?)?;
    module.add_function(wrap_pyfunction!(cores, module)?)?;
    module.add_function(wrap_pyfunction!(smallest_field, module)?)?;
    module.add_function(wrap_pyfunction!(widest_masked, module)?)?;
    module.add_function(wrap_pyfunction!(parameters, module)?)?;
    module.add_function(wrap_pyfunction!(measure, module)?)?;
    module.add_function(wrap_pyfunction!(stock::survey, module)?)?;
    module.add_function(wrap_pyfunction!(identity::has_signed, module)?)?;
    module.add_function(wrap_pyfunction!(party::examine, module)?)?;
    module.add_function(wrap_pyfunction!(party::relay, module)?)?;
    module.add_function(wrap_pyfunction!(workers::serve, module)?)?;
    module.add_class::<workers::Workers>()?;
    module.add_function(wrap_pyfunction!(planning::sort_comparisons, module)?)?;
    module.add_function(wrap_pyfunction!(planning::store_segment, module)?)?;
    module.add_class::<planning::MaskBudget>()?;
    module.add_class::<planning::RoughCosts>()?;
    module.add_class::<Options>()?;
    module.add_class::<alignment::Alignment>()?;
    module.add_class::<circuit::Cipher>()?;
    module.add_class::<circuit::Circuit>()?;
    module.add_class::<code::Code>()?;
    module.add_class::<identity::Card>()?;
    module.add_class::<identity::Identity>()?;
    module.add_class::<identity::SealingKey>()?;
    module.add_class::<party::Listener>()?;
    module.add_class::<party::Session>()
}
