//! The vector IR as the compiler writes it, and its validation. It knows no protocol.
//! `docs/spec/ir.md` describes the instructions.

mod binary;
mod condition;
mod fields;
mod indexing;
mod integers;
mod listing;
mod op;
mod owners;
mod program;
mod reason;
#[cfg(test)]
mod tests;

pub use binary::BinaryOp;
pub use condition::Condition;
pub use fields::{check_field_bits, curve_order, modulus};
pub use indexing::{matmul_factors, pieces, positions};
pub use integers::Integers;
pub use listing::{BitWidth, Listing, Output};
pub use op::{Blob, Function, Op, Operator};
pub use owners::{Holder, OwnerOp};
pub use program::{BlockFunctions, Node, Program, digest, product};
pub use reason::Reason;

const MOST_PARTIES: usize = 1000;

/// Why a program or an option is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

/// For what the compiler should never have written.
pub fn invalid(what: impl std::fmt::Display) -> Refusal {
    Refusal(format!("the compiled program is invalid, which is a bug in cotally: {what}"))
}

pub fn check_parties(count: usize) -> Result<(), Refusal> {
    if (2..=MOST_PARTIES).contains(&count) {
        return Ok(());
    }
    Err(Refusal(format!("there must be 2 to {MOST_PARTIES} parties, not {count}")))
}
