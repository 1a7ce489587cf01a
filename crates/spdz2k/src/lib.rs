//! As much of SPDZ2k (ePrint 2018/482) as conversion to and from the prime field needs (Rotaru's
//! thesis, section 8.6). `docs/spec/spdz2k.md` has the steps and their arguments.

// The name by which the tests' dealer knows that crate.
#[cfg(test)]
extern crate spdz as cotally_spdz;

mod bridge;
mod cope;
mod masks;
mod needs;
mod ring;
mod share;
#[cfg(test)]
mod tests;

pub use bridge::{Bridge, DaBit};
pub use masks::TESTS;
pub use needs::Needs;
pub use ring::Ring;
pub use share::RingShare;

/// The only level on offer.
pub const SECURITY: spdz::Security = spdz::Security::DEFAULT;
/// k, the bits of a secret. A key share, a coin's weight and COPEe's extra word have as many.
pub const BITS: usize = 64;
