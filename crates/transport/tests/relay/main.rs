//! Parties that meet at a relay.

#[cfg(target_os = "linux")]
mod firewalls;
mod meeting;
mod proxied;
mod support;
