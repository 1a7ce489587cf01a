//! What a driver and its worker say to each other. Both belong to one party, and trust each other.

use std::sync::Arc;
use std::time::Duration;

use net::{Abort, Control, Mesh, PartyList, Step};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use symmetric::Digest;

const LETTER: Step = Step::new("letter between a driver and its worker");

/// The driver is the first of the two.
pub fn link_party_list(
    worker: &str,
    is_driver: bool,
    timeout: Option<Duration>,
    control: &Arc<Control>,
) -> PartyList {
    let names = vec!["the driver".into(), worker.into()];
    PartyList { names, me: usize::from(!is_driver), timeout, control: Arc::clone(control) }
}

#[derive(Serialize, Deserialize)]
pub struct Briefing {
    pub names: Vec<String>,
    pub me: usize,
    pub timeout: Option<Duration>,
    /// Binds the worker to the run and to its number.
    pub job: Digest,
    pub workers: usize,
    pub field_bits: usize,
    pub curve: bool,
    pub security: usize,
    pub protocol: String,
    pub is_link_slow: bool,
    pub is_link_far: bool,
    pub allows_lpn: bool,
}

/// The first encloses the keys, the last an offset, and the others their counts.
#[derive(Clone, Serialize, Deserialize)]
pub enum Order {
    TakeKeys,
    Triples,
    Squares,
    Masks,
    Kit(store::Kit),
}

/// What a worker asks or reports while it carries out an order.
#[derive(Serialize, Deserialize)]
pub enum Request {
    Write {
        to: usize,
    },
    /// The answer is an [`Arrival`].
    Read {
        from: usize,
        most: usize,
        wait: Duration,
    },
    /// Answered when its check may begin.
    Turn,
    Passed,
    Done {
        wear: f64,
    },
    Failed {
        rank: u8,
        message: String,
    },
}

/// Whether the peer is at work, or how it was lost. It encloses what was read.
pub type Arrival = Result<bool, String>;

pub fn post(link: &mut Mesh, letter: &impl Serialize, enclosure: &[u8]) {
    let (to, text) = (1 - link.me(), serde_json::to_vec(letter).expect("it is plain data"));
    link.send(to, LETTER, &[text.len() as u64, enclosure.len() as u64]);
    link.send(to, LETTER, &text);
    link.send(to, LETTER, enclosure);
}

pub fn fetch<T: DeserializeOwned>(link: &mut Mesh) -> Result<(T, Vec<u8>), Abort> {
    let (from, mut lengths) = (1 - link.me(), [0_u64; 2]);
    link.receive(from, LETTER, &mut lengths)?;
    let [mut text, mut enclosure] = lengths.map(|length| vec![0_u8; length as usize]);
    link.receive(from, LETTER, &mut text)?;
    link.receive(from, LETTER, &mut enclosure)?;
    let other_version = |_| Abort::Local("a worker has another version of cotally".into());
    Ok((serde_json::from_slice(&text).map_err(other_version)?, enclosure))
}
