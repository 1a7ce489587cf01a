//! Authenticated shares and the SPDZ online phase (MASCOT, ePrint 2016/505, Protocol 6).

mod bits;
pub mod compare;
pub mod cost;
pub mod digits;
pub mod exponentiation;
pub mod input;
pub mod lookup;
mod mac_check;
mod online;
pub mod opening;
mod party;
mod preprocessing;
pub mod prf;
mod sacrifice;
mod security;
mod share;
pub mod shuffle;
pub mod sort;
mod stock;
#[cfg(feature = "testing")]
pub mod testing;
mod tiles;

pub use bits::{ARE_BITS, IS_SQUARE, ShareField};
pub use online::{Online, a_round};
pub use party::{MacKey, Party, Turns};
pub use preprocessing::{Cube, Masks, Preprocessing, Square, Triple};
pub use sacrifice::{Candidate, sacrifice};
pub use security::Security;
pub use share::Share;
pub use stock::{Demand, Stock};
pub use tiles::Tile;
