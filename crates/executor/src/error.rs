//! Why a program stops before its outputs.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Input(&'static str),
    /// Only the clear back end can tell.
    #[error("a value left the range that the compiler derived, which is a bug in cotally")]
    OutOfRange,
    /// The instruction, and the positions of its flags that were not 1.
    #[error("the requirement of instruction {0} did not hold")]
    Requirement(usize, Vec<usize>),
    #[error(transparent)]
    Abort(#[from] net::Abort),
}
