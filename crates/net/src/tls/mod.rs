//! Channels over TCP and TLS 1.3, on which each party knows its peers by their public keys.
//!
//! There is one connection for each pair of parties and each lane. Sockets never block, and all
//! waiting is done on the caller's thread. From the bottom: a `link` is one connection, a `stream`
//! resends over successive links, a `line` watches a stream's health, and a `lane` has one for each
//! peer. The `switchboard` makes links, and the `keeper` looks after all while the party computes.

mod cause;
mod config;
mod dialler;
mod examination;
mod handshake;
#[cfg(feature = "tamper")]
pub mod hostile;
mod keeper;
mod kept;
mod keys;
mod lane;
mod lanes;
mod line;
mod link;
mod listener;
mod reception;
mod spin;
mod stream;
mod switchboard;
mod transport;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use examination::{Finding, examine};
pub use keys::{KeyPair, PublicKey};
pub use lanes::{Endpoint, TlsLanes};
pub use listener::Listener;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests;
