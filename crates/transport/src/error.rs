//! Why a channel could not be opened or used.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{peer} {fault}")]
    Peer { peer: String, fault: Fault },
    /// This party's own machine or cards are at fault.
    #[error("{0}")]
    Local(String),
    #[error("interrupted")]
    Interrupted,
}

/// What is wrong with a peer, worded to follow its name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("could not be reached: {0}")]
    Unreachable(String),
    #[error("sent nothing for {} seconds", .0.as_secs_f64())]
    Silent(Duration),
    #[error("kept this party waiting for {} seconds; if it is just slow, raise the timeout", .0.as_secs_f64())]
    Stalls(Duration),
    #[error("disconnected: {0}")]
    Disconnected(String),
    #[error("{0}")]
    Disagrees(&'static str),
    #[error("declined to run the program")]
    Declined,
    #[error("stopped the run")]
    Stopped,
    #[error("stopped the run: it was interrupted")]
    Interrupted,
    #[error("stopped the run because of its own files or machine, such as a full disk")]
    OwnTrouble,
    #[error("stopped the run because of a problem with {0}")]
    Blames(String),
}
