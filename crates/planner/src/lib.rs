//! How a program will run, worked out without data: where each instruction is placed, under which
//! masks, in which order, and at what cost under each protocol.

mod assumptions;
mod block_functions;
mod calibrate;
mod code;
mod estimate;
mod first_products;
mod itemise;
pub mod job;
mod mask_budget;
mod memory;
mod options;
mod parameters;
pub mod placement;
mod price;
mod protocol;
mod rough;
mod rounds;
pub mod schedule;
mod security;
pub mod stored;
mod tiling;
mod usage;
pub mod workload;

pub use assumptions::RuledOut;
pub use block_functions::parse_engine_for;
pub use code::Code;
pub use estimate::Estimate;
pub use first_products::first_products;
pub use itemise::InstructionCost;
pub use mask_budget::MaskBudget;
pub use options::Options;
pub use parameters::parameters;
pub use placement::Nonlinear;
pub use price::{Part, Price};
pub use protocol::{ProgramField, Protocol};
pub use rough::{RoughCosts, sort_comparisons};
pub use security::{check_field, security_level, widest_masked};
