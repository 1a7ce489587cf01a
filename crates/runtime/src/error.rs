//! Why the runtime gives no result.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The code or an option is refused.
    #[error("{0}")]
    Program(String),
    #[error("{0}")]
    Input(String),
    /// The instruction, and the positions of its flags that were not 1.
    #[error("the requirement of instruction {0} did not hold")]
    Requirement(usize, Vec<usize>),
    #[error(transparent)]
    Abort(#[from] net::Abort),
}

impl Error {
    /// As [`net::Abort::rank`]. A party's own refusal is the cause of its peers' aborts.
    pub fn rank(&self) -> u8 {
        if let Self::Abort(abort) = self { abort.rank() } else { u8::MAX }
    }
}
