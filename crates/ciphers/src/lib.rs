//! Masked lookup tables, and AES, 3DES and LowMC under secret keys. See `docs/spec/ciphers.md`.
//!
//! AES and 3DES are each described once, over a function that evaluates its S-boxes.
//! A method is a way to do the latter.

mod aes;
mod bytes;
mod cipher;
mod des;
mod design;
mod lowmc;
mod needs;
mod planes;
mod polynomial;
mod sboxes;
mod tables;
#[cfg(test)]
mod tests;

use boolean::gf256;
pub use cipher::Cipher;
pub use needs::Needs;
pub use tables::independent::Table;
