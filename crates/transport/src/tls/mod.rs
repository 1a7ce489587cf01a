//! Channels over TCP and TLS 1.3, on which each party knows its peers by their public keys.
//!
//! There is one connection for each pair of parties and each channel. Sockets never block, and all
//! waiting is done on the caller's thread. From the bottom: a `link` is one connection, a `stream`
//! resends over successive links, a `line` watches a stream's health, and a `channel` has one for
//! each peer. The connection `manager` makes links, and the `io_thread` looks after all while the
//! party computes.

mod cause;
mod channel;
mod channels;
mod config;
mod dialler;
mod handshake;
#[cfg(any(test, feature = "tamper"))]
pub mod hostile;
mod io_thread;
mod kept;
mod keys;
mod line;
mod link;
mod listener;
mod manager;
mod reception;
mod spin;
mod stream;
mod transport;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use channels::{Absence, Endpoint, TlsChannels, connect_to_examine};
pub use keys::{KeyPair, PublicKey};
pub use listener::Listener;

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
