//! Connections for parties that can only dial out. `docs/spec/relay.md` has the protocol.
//!
//! A relay stands in for a party's port. The party keeps a `registration` there, and answers each
//! call with a connection of its own, which the `server` joins to the caller's. The result is a plain
//! TCP stream, on which the two parties speak TLS as on any other. Either may pass a `proxy`.
//!
//! Unlike `tls`, this code blocks, on threads of its own.

mod client;
mod forwarding;
mod proxy;
mod registration;
mod server;
mod slots;
mod tunnel;
mod wire;

pub(crate) use client::Obstacle;
pub use proxy::Proxy;
pub(crate) use registration::Registration;
pub use server::{MOST_UNPROVED, serve};
pub(crate) use tunnel::Tunnel;

#[cfg(test)]
mod tests;
