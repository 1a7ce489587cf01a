//! What can be wrong with a stored file, and what to do about it.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0:?} cannot name a party: use up to 64 letters, digits and '_', \
         with '-', '.' or spaces between them"
    )]
    Name(String),
    #[error(
        "{0:?} is not an address: write HOST:PORT with a port from 1 to 65535, \
         such as north.example.org:7000 or [2001:db8::1]:7000"
    )]
    Address(String),
    #[error("cannot read {path}: {source}")]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write {path}: {source}")]
    Write { path: PathBuf, source: io::Error },
    #[error("{0} already exists, and an identity is never overwritten; choose another folder")]
    Exists(PathBuf),
    #[error("{0} does not exist; give the folder that `cotally init` made, or run that first")]
    NoIdentity(PathBuf),
    #[error("{0} was written by a newer version of cotally; upgrade to read it")]
    Newer(PathBuf),
    #[error(
        "{0} is a private key, not a card; give the file NAME.card. If the key has left \
         its owner's hands, its owner should make a new one with `cotally init`"
    )]
    KeyAsCard(PathBuf),
    #[error(
        "{path} is not a valid card: {problem}. Correct it, or ask its owner to send NAME.card again"
    )]
    DamagedCard { path: PathBuf, problem: String },
    #[error(
        "{path} is not a valid card: {problem}. Correct it, or delete it to have it written \
         again with the address or relay that `cotally init` was given"
    )]
    DamagedOwnCard { path: PathBuf, problem: String },
    #[error(
        "{path} is not a valid private key: {problem}; restore it from a backup, \
         or run `cotally init` with another folder and send out the new card"
    )]
    DamagedKey { path: PathBuf, problem: String },
    #[error("the card of {0} has no valid key for submissions; ask its owner to send it again")]
    EnvelopeKey(String),
    #[error(
        "the data was sealed under the key {0}, which does not exist; restore it from a backup, \
         unless the data is damaged or belongs to other parties"
    )]
    NoSealingKey(PathBuf),
    #[error("{path} is not a valid sealing key: {problem}; restore it from a backup")]
    DamagedSealingKey { path: PathBuf, problem: String },
    #[error("another run is using {0}; wait for it to end")]
    Busy(PathBuf),
    #[error(
        "{0} was restored during this run, or a copy of it is in use. Nothing was spent twice; \
         run again"
    )]
    Copied(PathBuf),
    #[error("{0} is damaged; delete the folder that holds it, and run or prepare again")]
    DamagedLedger(PathBuf),
    #[error("{0} is damaged or missing. It was not used, and has been given up; run again")]
    DamagedParcel(PathBuf),
}
