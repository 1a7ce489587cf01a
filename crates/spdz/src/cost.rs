//! What the online phase will consume and send, worked out without running it.

use algebra::PrimeField;
use symmetric::Digest;

use crate::input::{self, Request, Sizes};
use crate::mac_check::Method;
use crate::opening::{Exposure, MOST_UNCHECKED};
use crate::stock::tuples;
use crate::{Demand, Tile};

/// The headers of the mesh, the stream and a TLS record.
const MESSAGE_OVERHEAD: usize = 42;
const COIN_BYTES: usize = 96;
const COMMITMENT_BYTES: usize = 64;

/// What a preprocessing protocol takes to meet a [`Demand`].
#[derive(Clone, Debug)]
pub struct Cost {
    /// What each party sends to each peer.
    pub bytes: Vec<u64>,
    pub rounds: u64,
    /// One party's computing time on one thread.
    pub seconds: f64,
}

/// What a task takes for each element.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub rounds: Vec<Round>,
    pub bits: usize,
    pub cubes: usize,
    pub direct_cubes: usize,
    pub blinds: usize,
    pub tile: Option<Tile>,
    /// The width of its padding.
    pub padding: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Round {
    pub exposure: Exposure,
    pub products: usize,
    /// Openings besides the two for each product.
    pub others: usize,
}

impl Round {
    pub fn products(products: usize) -> Self {
        Self { products, ..Self::default() }
    }

    pub fn revealing(others: usize) -> Self {
        Self { exposure: Exposure::Revealed, products: 0, others }
    }

    /// Lets `count` elements' worth of `other` travel in this round.
    pub fn join(&mut self, other: Self, count: usize) {
        self.exposure = self.exposure.max(other.exposure);
        self.products += count * other.products;
        self.others += count * other.others;
    }

    pub fn openings(self) -> usize {
        2 * self.products + self.others
    }
}

/// Follows a job as [`crate::Party::open`] and [`input::share`] would.
#[derive(Clone)]
pub struct Tally {
    pub demand: Demand,
    pub rounds: u64,
    /// What each party sends to each peer.
    pub bytes: Vec<u64>,
    /// Elements input, by all owners together.
    pub inputs: usize,
    /// The most elements that have been input at once, and the most openings that have awaited a
    /// check.
    pub most_input: usize,
    pub most_unchecked: usize,
    /// The most products that one proof of owners' results has held.
    pub most_claims: usize,
    /// By owner, the claims that await that proof.
    pub(crate) waiting: Vec<Sizes>,
    element_bytes: usize,
    /// `None` just after a check.
    unchecked: Option<usize>,
    /// How many rounds came before the commitment for the next check, if that still serves.
    committed: Option<u64>,
}

impl Tally {
    pub fn new(parties: usize, element_bytes: usize) -> Self {
        Self {
            demand: Demand::none(parties),
            rounds: 0,
            bytes: vec![0; parties],
            inputs: 0,
            most_input: 0,
            most_unchecked: 0,
            most_claims: 0,
            waiting: vec![Sizes::default(); parties],
            element_bytes,
            unchecked: Some(0),
            committed: None,
        }
    }

    /// Counts the material that a task of `count` elements takes at its start.
    pub fn start(&mut self, script: &Script, count: usize) {
        self.demand.bits += count * script.bits;
        self.demand.cubes += count * script.cubes;
        self.demand.direct_cubes += count * script.direct_cubes;
        self.demand.blinds += count * script.blinds;
        if let Some(tile) = script.tile {
            *self.demand.tiles.entry(tile).or_default() += count;
        }
        if let Some(width) = script.padding {
            *self.demand.paddings.entry(width).or_default() += count;
        }
    }

    pub fn open(&mut self, round: Round) {
        if round.exposure > Exposure::Uniform || self.unchecked > Some(MOST_UNCHECKED) {
            self.check();
        }
        self.demand.triples += round.products;
        self.unchecked = Some(self.unchecked.unwrap_or(0) + round.openings());
        self.committed = None;
        self.most_unchecked = self.most_unchecked.max(self.unchecked.unwrap_or(0));
        let bytes = round.openings() * self.element_bytes;
        let parties = self.bytes.len();
        if net::has_leaders(parties) {
            self.rounds += 2;
            let mean = (2 * (bytes + MESSAGE_OVERHEAD)).div_ceil(parties);
            self.bytes.iter_mut().for_each(|total| *total += mean as u64);
        } else {
            self.send(|_| bytes);
        }
        if round.exposure == Exposure::Revealed {
            self.check();
        }
    }

    pub fn input<F: PrimeField>(&mut self, requests: &[Request<F>]) {
        let unchecked = self.unchecked.take().or(Some(0));
        if input::tally(self, requests) {
            self.check();
        }
        self.unchecked = unchecked;
    }

    pub fn input_unchecked<F: PrimeField>(&mut self, requests: &[Request<F>]) {
        input::tally(self, requests);
    }

    /// Adds to the demand what making its paddings, cubes and blinds takes. Gives the rounds and
    /// bytes of that.
    pub fn provide_for_making<F: PrimeField>(&mut self) -> Self {
        let mut making =
            Self { demand: self.demand.clone(), ..Self::new(self.bytes.len(), F::BYTES) };
        while making.demand.paddings.values().any(|&count| count > 0) {
            let (requests, times) = making.demand.equal_paddings::<F>();
            let mut batch = Self::new(self.bytes.len(), F::BYTES);
            batch.input(&requests);
            making.add_inputs(&batch, times);
        }
        tuples::tally(&mut making);
        (self.demand.triples, self.demand.bits) = (making.demand.triples, making.demand.bits);
        self.demand.masks.clone_from(&making.demand.masks);
        making
    }

    /// Counts so many times what another tally has counted of inputs alone.
    fn add_inputs(&mut self, inputs: &Self, times: usize) {
        let masks = self.demand.masks.iter_mut().zip(&inputs.demand.masks);
        masks.for_each(|(masks, more)| *masks += times * more);
        self.rounds += times as u64 * inputs.rounds;
        self.bytes
            .iter_mut()
            .zip(&inputs.bytes)
            .for_each(|(bytes, more)| *bytes += times as u64 * more);
        self.inputs += times * inputs.inputs;
        self.most_input = self.most_input.max(inputs.most_input);
    }

    pub(crate) fn take_masks(&mut self, counts: &[usize]) {
        self.demand.masks.iter_mut().zip(counts).for_each(|(masks, count)| *masks += count);
        self.inputs += counts.iter().sum::<usize>();
        self.most_input = self.most_input.max(counts.iter().sum());
    }

    pub(crate) fn share(&mut self, counts: &[usize]) {
        self.take_masks(counts);
        let element_bytes = self.element_bytes;
        self.send(|owner| counts[owner] * element_bytes);
    }

    pub(crate) fn note_broadcast(&mut self) {
        (self.unchecked, self.committed) = (self.unchecked.or(Some(0)), None);
    }

    pub fn toss_coin(&mut self) {
        self.send(|_| COIN_BYTES);
    }

    pub fn begin_check(&mut self) {
        let parties = self.bytes.len();
        let commits =
            self.unchecked.is_some_and(|count| Method::of(parties, count).commits_first(parties));
        if commits && self.committed.is_none() {
            self.send(|_| COMMITMENT_BYTES);
            self.rounds -= 1;
            self.committed = Some(self.rounds);
        }
    }

    pub fn check(&mut self) {
        self.begin_check();
        if let Some(rounds) = self.committed.take() {
            self.rounds = self.rounds.max(rounds + 1);
        }
        let Some(count) = self.unchecked.take() else { return };
        let opened = match Method::of(self.bytes.len(), count) {
            Method::Empty => return,
            Method::Hashed => size_of::<Digest>(),
            Method::Listed => count * self.element_bytes,
            Method::Combined => {
                self.toss_coin();
                self.send(|_| COMMITMENT_BYTES);
                self.element_bytes
            }
        };
        self.send(|_| opened.next_multiple_of(32) + 32);
    }

    pub(crate) fn send(&mut self, bytes: impl Fn(usize) -> usize) {
        self.rounds += 1;
        for (party, total) in self.bytes.iter_mut().enumerate() {
            *total += (bytes(party) + MESSAGE_OVERHEAD) as u64;
        }
    }
}
