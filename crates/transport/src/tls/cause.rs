//! Why a peer is not connected.

use std::io::ErrorKind;

use rustls::{AlertDescription, Error};

use super::handshake::Purpose;
use super::link::Broken;
use crate::relay::Obstacle;

/// Ordered from the least telling to the most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// It may only have tired of waiting for the same party as we do.
    Left,
    Nothing,
    Socket(ErrorKind),
    Unresolved,
    Refused,
    Mute,
    HungUp,
    NotAtRelay,
    /// By a relay or a proxy.
    Blocked(String),
    NotCotally,
    NeverCalls,
    OtherRun,
    OtherPurpose(Purpose),
    RejectedOurKey,
    WrongKey,
    OtherVersion,
    Gone,
}

impl From<Broken> for Cause {
    fn from(broken: Broken) -> Self {
        match broken {
            Broken::Socket(ErrorKind::ConnectionRefused) => Self::Refused,
            Broken::Closed | Broken::Lost | Broken::Socket(ErrorKind::ConnectionReset) => {
                Self::HungUp
            }
            Broken::Socket(kind) => Self::Socket(kind),
            Broken::Tls(Error::InvalidCertificate(_)) => Self::WrongKey,
            Broken::Tls(Error::AlertReceived(AlertDescription::AccessDenied)) => {
                Self::RejectedOurKey
            }
            Broken::Tls(_) | Broken::Garbled => Self::NotCotally,
        }
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        Broken::Socket(error.kind()).into()
    }
}

impl From<Obstacle> for Cause {
    fn from(obstacle: Obstacle) -> Self {
        match obstacle {
            Obstacle::Absent => Self::NotAtRelay,
            Obstacle::NotAPeer => Self::RejectedOurKey,
            Obstacle::Blocked(problem) => Self::Blocked(problem),
        }
    }
}

impl Cause {
    /// Keeps the more telling of the two. News of a relay or a proxy outdates what they said before.
    pub fn note(&mut self, other: Self) {
        if matches!(self, Self::Blocked(_)) && other > Self::Nothing {
            *self = other;
        } else if *self != Self::Left || other > Self::NotAtRelay {
            *self = other.max(self.clone());
        }
    }

    /// Whether someone has to act, since waiting will not fix it.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::OtherPurpose(_)) || *self >= Self::RejectedOurKey
    }

    pub fn of_dialled(&self, address: &str) -> String {
        match self {
            Self::Nothing => format!("nothing answered at {address}"),
            Self::Socket(kind) => format!("dialling {address} failed: {kind}"),
            Self::Unresolved => format!("the host of {address} was not found"),
            Self::Refused => format!("{address} refused the connection; has it started?"),
            Self::Mute => format!("{address} took the connection and stayed silent"),
            Self::HungUp => format!("{address} took the connection and closed it; has it started?"),
            Self::NotAtRelay => format!(
                "it is not waiting at the relay {address}; has it started, and is this its \
                 current card?"
            ),
            Self::Blocked(problem) => problem.clone(),
            Self::NotCotally => format!("what answers at {address} is not cotally"),
            Self::OtherRun => format!("it is in the middle of another run at {address}"),
            Self::RejectedOurKey => "it rejected our key: it has a card of ours that has been \
                replaced, or other parties; send it the current one"
                .into(),
            Self::WrongKey => format!(
                "the key at {address} is not the one on its card: if it has replaced its card, get \
                 the new one and confirm its fingerprint"
            ),
            _ => self.of_caller(),
        }
    }

    /// A caller that fails has not proved who it is, so it may or may not have been the peer.
    pub fn of_caller(&self) -> String {
        match self {
            Self::Left => "it connected, and left before all parties had",
            Self::OtherPurpose(Purpose::Examine) => "it is running `cotally doctor`",
            Self::OtherPurpose(Purpose::Run) => "it is running a job",
            Self::OtherVersion => "it runs another version of cotally",
            Self::Gone => "its process has ended",
            Self::RejectedOurKey => {
                "a caller rejected our key: if our card has been replaced, send it the current one"
            }
            Self::WrongKey => {
                "a caller's key is not the one on its card: if it has replaced its card, get the \
                 new one and confirm its fingerprint"
            }
            Self::NeverCalls => {
                "it answers, but does not dial us; can it reach our card's address?"
            }
            _ => "it never dialled us; has it started, and can it reach the address on our card?",
        }
        .into()
    }
}
