//! How a program is run.

use std::time::Duration;

use transport::shaped::Network;

use crate::{Nonlinear, Protocol, RuledOut};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// `None` picks the cheaper of MASCOT and LowGear.
    pub protocol: Option<Protocol>,
    pub ruled_out: RuledOut,
    /// `None` puts each comparison where it is cheapest.
    pub nonlinear: Option<Nonlinear>,
    /// The parties use the least that any of them allows.
    pub threads: usize,
    /// This party's share of the machine's cores, for estimates.
    pub cores: f64,
    pub timeout: Option<Duration>,
    /// As given, or as measured. `None` is as good as loopback.
    pub network: Option<Network>,
}

impl Options {
    /// HighGear assumes the most, so it must be asked for: a peer's prices could otherwise force it
    /// on this party.
    pub fn may_choose(&self, protocol: Protocol) -> bool {
        self.protocol.map_or(protocol != Protocol::HighGear, |it| it == protocol)
    }

    pub fn is_link_far(&self) -> bool {
        self.network.is_some_and(|it| it.round_trip >= net::FAR_ROUND_TRIP)
    }

    /// Whether silent OT is allowed, and pays.
    pub fn is_link_slow(&self) -> bool {
        !self.ruled_out.lpn
            && self.network.is_some_and(|it| it.bits_per_second < ot::silent::FASTEST_BITS_A_SECOND)
    }

    pub fn link(&self) -> boolean::Link {
        boolean::Link::new(self.is_link_slow(), self.is_link_far())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            protocol: None,
            ruled_out: RuledOut::default(),
            nonlinear: None,
            threads: 1,
            cores: 1.0,
            timeout: None,
            network: None,
        }
    }
}
