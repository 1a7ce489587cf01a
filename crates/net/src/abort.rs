//! Why a run stops.

use crate::Fault;

/// A protocol check, named by what it found when it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check(pub &'static str);

impl Check {
    pub fn require(self, held: bool) -> Result<(), Abort> {
        #[cfg(feature = "tamper")]
        let held = held || crate::testing::is_removed(self);
        if held { Ok(()) } else { Err(Abort::Cheating(self)) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Abort {
    #[error("a party cheated, or its software or machine is faulty: {}", .0.0)]
    Cheating(Check),
    #[error("{peer} cheated, or its software or machine is faulty: {}", .check.0)]
    Culprit { peer: String, check: Check },
    #[error("{peer} sent a message that the protocol does not allow")]
    Malformed { peer: String },
    #[error("{peer} reports that a check against cheating failed")]
    Reported { peer: String },
    #[error("{peer} {fault}")]
    Peer { peer: String, fault: Fault },
    /// This party's own machine or files are at fault.
    #[error("{0}")]
    Local(String),
    /// What one of this party's own workers stopped with, and its rank.
    #[error("{1}")]
    AtWorker(u8, String),
    #[error("interrupted")]
    Interrupted,
}

impl From<transport::Error> for Abort {
    fn from(error: transport::Error) -> Self {
        match error {
            transport::Error::Peer { peer, fault } => Self::Peer { peer, fault },
            transport::Error::Local(problem) => Self::Local(problem),
            transport::Error::Interrupted => Self::Interrupted,
        }
    }
}

impl Abort {
    /// Whether a check failed, here or at a peer.
    pub fn is_cheating(&self) -> bool {
        matches!(self.rank(), 3 | 5)
    }

    /// One failure brings others in its wake. The highest rank is nearest the cause.
    pub fn rank(&self) -> u8 {
        match self {
            Self::Cheating(_) | Self::Culprit { .. } | Self::Malformed { .. } => 5,
            Self::Local(_) => 4,
            Self::Reported { .. } => 3,
            Self::Peer { fault: Fault::Disconnected(_) | Fault::Stopped, .. } => 1,
            Self::Peer { fault: Fault::Interrupted | Fault::OwnTrouble, .. } => 1,
            Self::Peer { .. } => 2,
            Self::AtWorker(rank, _) => *rank,
            Self::Interrupted => 0,
        }
    }

    /// All the values, or the failure that is nearest the cause.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut values, mut failures) = (Vec::new(), Vec::new());
        for result in results {
            match result {
                Ok(value) => values.push(value),
                Err(failure) => failures.push(failure),
            }
        }
        failures.into_iter().max_by_key(Self::rank).map_or(Ok(values), Err)
    }
}
