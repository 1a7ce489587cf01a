//! Pseudorandom generators and hashes.

mod hash;
mod ot_hash;
mod prg;

pub use hash::{Digest, Hash};
pub use ot_hash::{HASHES_A_KEY, OtHash};
pub use prg::{Prg, Seed};
