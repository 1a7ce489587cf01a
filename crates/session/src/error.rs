//! Why a session gives no result.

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

impl From<ir::Refusal> for Error {
    fn from(refusal: ir::Refusal) -> Self {
        Self::Program(refusal.0)
    }
}

impl From<executor::Error> for Error {
    fn from(error: executor::Error) -> Self {
        match error {
            executor::Error::Input(problem) => Self::Input(problem.into()),
            executor::Error::OutOfRange => Self::Program(error.to_string()),
            executor::Error::Requirement(number, failed) => Self::Requirement(number, failed),
            executor::Error::Abort(abort) => Self::Abort(abort),
        }
    }
}

impl From<transport::Error> for Error {
    fn from(error: transport::Error) -> Self {
        Self::Abort(error.into())
    }
}

impl From<store::Error> for Error {
    fn from(error: store::Error) -> Self {
        net::Abort::Local(error.to_string()).into()
    }
}

impl Error {
    /// As [`net::Abort::rank`]. A party's own refusal is the cause of its peers' aborts.
    pub fn rank(&self) -> u8 {
        if let Self::Abort(abort) = self { abort.rank() } else { u8::MAX }
    }
}
