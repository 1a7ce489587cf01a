//! The ring of the BGV encryption scheme, Z_q[X]/(Xᴺ + 1), with q a product of word-sized primes.
//!
//! Everything takes the same time for every value, except where a function says that its argument
//! is public. Big integers from `num_bigint` are always public.

mod bits;
mod crt;
mod integers;
mod lift;
mod limits;
mod poly;
mod ring;
pub mod sample;
mod slots;
mod switch;
mod wire;

pub use integers::Integers;
pub use lift::Summand;
pub use limits::most_modulus_bits;
pub use num_bigint::{BigInt, BigUint};
pub use poly::{Coefficients, Evaluations, Poly};
pub use ring::{Ring, Scalar};
pub use slots::{Slots, characteristic};
pub use switch::{Rounding, Switch};
