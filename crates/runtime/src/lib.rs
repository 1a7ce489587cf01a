//! The vector IR, its costs and its executor. `docs/ir.md` describes the instructions.

mod assumptions;
mod bench;
mod calibrate;
mod circuit;
mod code;
mod crew;
mod error;
mod estimate;
mod execute;
mod integers;
mod itemise;
mod listing;
mod options;
mod parameters;
mod placement;
mod protocol;
mod rounds;
mod schedule;
mod session;
#[cfg(test)]
mod tests;
mod usage;
mod workload;

pub use assumptions::RuledOut;
pub use bench::{BENCHMARKS, Benchmark};
pub use circuit::{CircuitJob, CircuitOutcome, parse_engine_for};
pub use code::{Code, curve_order, modulus, security_level, widest_masked};
pub use crew::{link_roster, serve};
pub use error::Error;
pub use estimate::{Estimate, Price};
pub use integers::Integers;
pub use itemise::InstructionCost;
pub use options::Options;
pub use parameters::parameters;
pub use placement::Nonlinear;
pub use protocol::Protocol;
pub use session::{Keeping, Outcome, Session};
pub use spdz::compare::widest_wrapping;

/// Evaluates `$body` with `$field` as the prime field of `$bits` bits, which has been checked; or
/// as the field of that code.
#[cfg(not(test))]
macro_rules! in_field {
    (of $code:expr, $field:ident => $body:expr) => {
        if $code.curve {
            type $field = algebra::CurveOrder;
            $body
        } else {
            in_field!($code.field_bits, $field => $body)
        }
    };
    ($bits:expr, $field:ident => $body:expr) => {
        match $bits {
            64 => {
                type $field = algebra::P64;
                $body
            }
            128 => {
                type $field = algebra::P128;
                $body
            }
            _ => {
                type $field = algebra::P256;
                $body
            }
        }
    };
}

/// Each field takes a minute to compile, so the others are left to the Python tests.
#[cfg(test)]
macro_rules! in_field {
    (of $code:expr, $field:ident => $body:expr) => {
        in_field!($code.field_bits, $field => $body)
    };
    ($bits:expr, $field:ident => $body:expr) => {{
        assert_eq!($bits, 64);
        type $field = algebra::P64;
        $body
    }};
}
use in_field;
