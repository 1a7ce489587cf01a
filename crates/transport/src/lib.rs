//! Ordered, private and authenticated byte streams between parties: over TLS, where they outlive a
//! lost connection, or between threads. Nothing here knows what the bytes mean.

mod control;
mod error;
mod interface;
pub mod memory;
mod party_list;
pub mod relay;
pub mod shaped;
pub mod tls;

pub use control::Control;
pub use error::{Error, Fault};
pub use interface::{Channels, Fill, Transport};
pub use party_list::{DEFAULT_TIMEOUT, PartyList};
