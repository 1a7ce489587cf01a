//! The Boolean domain: secret bits, circuits, three engines that evaluate them, and the bits that
//! lead to and from a prime field. `docs/spec/boolean.md` has the arguments.
//!
//! Many instances of a circuit run together. A wire, or *plane*, is a list with one bit of each.

mod alone;
mod bits;
mod bridge;
mod circuit;
mod exchange;
mod garbled;
pub mod gf256;
mod minimac;
mod plain;
mod sizes;
mod tables;
#[cfg(test)]
mod tests;
mod tinyot;
mod tinytable;

pub use alone::{Engine, Prepared};
pub use bits::Bits;
pub use bridge::{Bridge, Material, Numbers};
pub use circuit::words::Adder;
pub use circuit::{Circuit, Malformed, Netlist, Walk, Wire};
pub use garbled::{Garbled, Garbler, InputLabels};
pub use plain::Plain;
pub use sizes::Sizes;
pub use tinyot::opening::MACS_MATCH;
pub use tinyot::{Demand, InputMasks, Link, MacLog, Pads, Products, Shape, TinyOt, Triples};
pub use tinytable::{MacScheme, TinyTable};
