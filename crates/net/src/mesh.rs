//! Framed messages between one party and its peers.
//!
//! A frame is a step's tag, a length and a payload. The receiver already knows the first two, and
//! supplies the buffer, so a peer decides nothing about what is allocated.

use std::sync::Arc;
use std::time::{Duration, Instant};

use algebra::Field;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use symmetric::{Digest, Hash};
use transport::DEFAULT_TIMEOUT;

use crate::commit::Commitments;
use crate::ending::FAREWELL;
use crate::helpers::Helpers;
use crate::posted::Postings;
use crate::sequence::Sequence;
use crate::wait::{LONGEST_WAIT, Wait};
use crate::{Abort, Check, Control, Effort, Fault, PartyList, Transport};

/// How often a wait looks at the clock and for an interruption.
pub(crate) const TICK: Duration = Duration::from_millis(50);
const STALLED: Duration = Duration::from_millis(200);

/// Names a kind of message, for framing and for tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    name: &'static str,
    tag: u32,
}

impl Step {
    pub const fn new(name: &'static str) -> Self {
        // FNV-1a. The tag only tells messages apart; TLS authenticates them.
        let (mut tag, mut i) = (0x811c_9dc5_u32, 0);
        while i < name.len() {
            tag = (tag ^ name.as_bytes()[i] as u32).wrapping_mul(0x0100_0193);
            i += 1;
        }
        Self { name, tag }
    }

    pub fn name(self) -> &'static str {
        self.name
    }
}

pub struct Mesh {
    pub(crate) transport: Box<dyn Transport>,
    pub(crate) party_list: PartyList,
    /// Set once the parties have agreed on a run.
    pub(crate) run: Option<Digest>,
    /// What each party has broadcast.
    pub(crate) transcripts: Vec<Hash>,
    pub(crate) commitments: Commitments,
    pub(crate) postings: Postings,
    pub(crate) rounds: u64,
    pub(crate) sequence: Sequence,
    pub(crate) next_leader: usize,
    pub(crate) fresh_hashes: usize,
    since: Instant,
    /// While a person may be reading the plan, there is no time-out but the user's own.
    pub(crate) patient: bool,
    /// Whether a handshake message may have to wait for a person.
    pub awaits_people: bool,
    /// For one message, from a peer that says that it is at work.
    pub longest_wait: Duration,
    /// While a commitment is being opened, nobody has reason to be busy.
    pub(crate) strict: bool,
    /// Whether the first rounds of the run were slow, if they were timed.
    pub(crate) began_slowly: bool,
    /// Whether to spend memory and bytes on saving rounds. All parties must set it alike.
    pub is_link_far: bool,
    /// Whether to spend computing on sending less. All parties must set it alike.
    pub is_link_slow: bool,
    /// Whether a protocol may rest on learning parity with noise. All must set that alike too.
    pub allows_lpn: bool,
    /// The meshes of the other threads.
    pub(crate) channels: Vec<Mesh>,
    pub(crate) helpers: Helpers,
    #[cfg(feature = "tamper")]
    pub(crate) tamperer: Option<crate::testing::Tamperer>,
}

fn values<T: Pod>(count: usize, mut fill: impl FnMut(&mut [T])) -> Vec<T> {
    let mut values = vec![T::zeroed(); count];
    fill(&mut values);
    values
}

impl Mesh {
    pub fn new(transport: Box<dyn Transport>, party_list: PartyList) -> Self {
        Self {
            transport,
            transcripts: vec![Hash::new("broadcasts"); party_list.names.len()],
            party_list,
            run: None,
            commitments: Commitments::default(),
            postings: Postings::default(),
            rounds: 0,
            sequence: Sequence::default(),
            next_leader: 0,
            fresh_hashes: 0,
            since: Instant::now(),
            patient: false,
            awaits_people: true,
            longest_wait: LONGEST_WAIT,
            strict: false,
            began_slowly: false,
            is_link_far: false,
            is_link_slow: false,
            allows_lpn: true,
            channels: Vec::new(),
            helpers: Helpers::default(),
            #[cfg(feature = "tamper")]
            tamperer: None,
        }
    }

    /// A mesh with this one's settings, for another part of its run.
    pub(crate) fn alike(&self, transport: Box<dyn Transport>, party_list: PartyList) -> Self {
        let Self { began_slowly, is_link_far, is_link_slow, allows_lpn, longest_wait, .. } = *self;
        Self {
            began_slowly,
            is_link_far,
            is_link_slow,
            allows_lpn,
            longest_wait,
            #[cfg(feature = "tamper")]
            tamperer: self.tamperer.clone(),
            ..Self::new(transport, party_list)
        }
    }

    pub fn me(&self) -> usize {
        self.party_list.me
    }

    pub fn parties(&self) -> usize {
        self.party_list.names.len()
    }

    /// The other parties, in order.
    pub fn peers(&self) -> impl Iterator<Item = usize> + use<> {
        let me = self.me();
        (0..self.parties()).filter(move |&party| party != me)
    }

    pub fn party_list(&self) -> &PartyList {
        &self.party_list
    }

    /// Lets another control interrupt it.
    pub fn obey(&mut self, control: &Arc<Control>) {
        self.party_list.control = Arc::clone(control);
    }

    pub fn bytes_sent(&self) -> u64 {
        let channels = self.channels.iter().map(Self::bytes_sent).sum::<u64>();
        self.transport.bytes_sent() + channels + self.helpers.bytes_sent
    }

    /// How many exchanges among all parties there have been.
    pub fn rounds(&self) -> u64 {
        self.rounds
    }

    /// How many rounds of any kind this party has had to wait for, one after another.
    pub fn rounds_in_sequence(&self) -> u64 {
        self.sequence.count.get()
    }

    /// Since the mesh was made.
    pub fn effort(&self) -> Effort {
        Effort { time: self.since.elapsed(), rounds: self.rounds, bytes: self.bytes_sent() }
    }

    /// Queues a message, and never waits.
    pub fn send<T: Pod>(&mut self, to: usize, step: Step, payload: &[T]) {
        let payload: &[u8] = cast_slice(payload);
        #[cfg(feature = "tamper")]
        let payload = &self.tampered(step, Some(to), payload, size_of::<T>())[..];
        self.sequence.note_sent(step);
        self.write_frame(to, step, payload.len() as u64, payload);
    }

    /// Sends `count` values, all of which `fill` must write. It does so where the transport keeps
    /// them.
    pub fn compose<T: Pod>(
        &mut self,
        to: usize,
        step: Step,
        count: usize,
        mut fill: impl FnMut(&mut [T]),
    ) {
        #[cfg(feature = "tamper")]
        if self.tamperer.is_some() {
            return self.send(to, step, &values(count, fill));
        }
        self.sequence.note_sent(step);
        let length = count * size_of::<T>();
        let head = [&step.tag.to_le_bytes()[..], &(length as u64).to_le_bytes()];
        self.transport.compose(to, &head, length, &mut |bytes| fill(cast_slice_mut(bytes)));
    }

    /// The same for all peers. It is no checked broadcast.
    pub fn compose_for_all<T: Pod>(
        &mut self,
        step: Step,
        count: usize,
        fill: impl FnMut(&mut [T]),
    ) {
        if self.parties() == 2 {
            return self.compose(1 - self.me(), step, count, fill);
        }
        let message = values(count, fill);
        self.peers().for_each(|peer| self.send(peer, step, &message));
    }

    /// Receives a message that fills `buffer`, in which any bytes are valid.
    pub fn receive<T: Pod>(
        &mut self,
        from: usize,
        step: Step,
        buffer: &mut [T],
    ) -> Result<(), Abort> {
        if self.read_header(from, step)? != size_of_val(buffer) as u64 {
            return Err(self.malformed(from));
        }
        self.read_exactly(from, cast_slice_mut(buffer))
    }

    pub fn receive_elements<F: Field>(
        &mut self,
        from: usize,
        step: Step,
        buffer: &mut [F],
    ) -> Result<(), Abort> {
        self.receive(from, step, buffer)?;
        let canonical = buffer.iter().fold(true, |all, element| all & element.is_canonical());
        if canonical { Ok(()) } else { Err(self.malformed(from)) }
    }

    /// Sends what is queued, for as long as the peers take it. Call it before leaving this mesh
    /// alone for long, since what is left goes out more slowly.
    pub fn flush(&mut self) -> Result<(), Abort> {
        let (mut last, mut since) = (None, Instant::now());
        while let Some(queued) = self.transport.flush(TICK) {
            self.go_on()?;
            if last.replace(queued) != Some(queued) {
                since = Instant::now();
            } else if since.elapsed() >= STALLED {
                break;
            }
        }
        Ok(())
    }

    /// For a check that only `party` can make fail.
    pub fn require_of(&self, party: usize, check: Check, held: bool) -> Result<(), Abort> {
        if check.require(held).is_ok() {
            Ok(())
        } else {
            Err(Abort::Culprit { peer: self.party_list.names[party].clone(), check })
        }
    }

    pub fn malformed(&self, peer: usize) -> Abort {
        Abort::Malformed { peer: self.party_list.names[peer].clone() }
    }

    pub(crate) fn fault(&self, peer: usize, fault: Fault) -> Abort {
        Abort::Peer { peer: self.party_list.names[peer].clone(), fault }
    }

    pub(crate) fn write_frame(&mut self, to: usize, step: Step, length: u64, payload: &[u8]) {
        self.transport.write(to, &[&step.tag.to_le_bytes(), &length.to_le_bytes(), payload]);
    }

    /// Gives the length that the peer claims.
    pub(crate) fn read_header(&mut self, from: usize, step: Step) -> Result<u64, Abort> {
        self.receive_first_coin()?;
        self.set_aside(from)?;
        self.sequence.has_waited = true;
        self.next_header(from, step)
    }

    pub(crate) fn next_header(&mut self, from: usize, step: Step) -> Result<u64, Abort> {
        let mut header = [0_u32; 3];
        self.read_exactly(from, cast_slice_mut(&mut header))?;
        let length = u64::from(header[2]) << 32 | u64::from(header[1]);
        match header[0] {
            tag if tag == step.tag => Ok(length),
            tag if tag == FAREWELL.tag => Err(self.farewell_from(from, length)),
            _ => Err(self.malformed(from)),
        }
    }

    pub(crate) fn read_exactly(&mut self, from: usize, mut buffer: &mut [u8]) -> Result<(), Abort> {
        self.go_on()?;
        let mut wait = Wait::default();
        while !buffer.is_empty() {
            match self
                .transport
                .read(from, buffer, TICK)
                .map_err(|fault| self.fault(from, fault))?
            {
                0 => self.keep_waiting(from, &mut wait)?,
                count => {
                    buffer = &mut buffer[count..];
                    wait.heard(count);
                }
            }
        }
        Ok(())
    }

    /// A peer that is at work is not silent, unless the run has yet to begin.
    pub(crate) fn keep_waiting(&mut self, peer: usize, wait: &mut Wait) -> Result<(), Abort> {
        self.go_on()?;
        if self.transport.is_busy(peer) && !self.patient && !self.strict {
            wait.heard(0);
        }
        let default = if self.patient { Duration::MAX } else { DEFAULT_TIMEOUT };
        let timeout = self.party_list.timeout.unwrap_or(default);
        wait.go_on(timeout, self.longest_wait).map_err(|fault| self.fault(peer, fault))
    }
}
