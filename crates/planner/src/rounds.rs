//! Counts the rounds of both domains, as the secure back end will take them.

use algebra::{Field, Gf128, PrimeField};
use binary::Work;
use ir::{Op, OwnerOp};
use spdz::cost::{Round, Tally};
use spdz::input::Request;
use spdz::opening::Exposure;
use spdz::shuffle::Tables;
use spdz::sort::quicksort::{expected_comparisons, expected_levels};

use crate::placement::PlacedOp::{self, Listed};
use crate::placement::{BitOp, BitSort, Placement, Task, Tick};
use crate::{Code, first_products};

/// A frame, a TLS record, and perhaps a hash.
pub const BYTES_A_ROUND: u64 = 48;

pub struct Rounds {
    /// Its rounds include the Boolean ones.
    pub field: Tally,
    /// The openings in GF(2¹²⁸). Their rounds and bytes are moved to `field` at once.
    binary: Tally,
    /// Bits have been opened since their last check.
    unchecked: bool,
    /// The flags of inputs' ranges await that check.
    has_flags: bool,
}

/// What tasks have queued for one exchange.
#[derive(Default)]
pub struct Queued {
    field: Round,
    openings: bool,
    labels: bool,
    input_labels: bool,
}

impl Queued {
    /// Adds that step of a task, and says whether more follow.
    pub fn join(&mut self, task: &Task, step: usize, elements: usize) -> bool {
        match task.script.rounds.get(step) {
            Some(&round) => self.field.join(round, elements),
            None => match task.ticks[step - task.script.rounds.len()] {
                Tick::Open => self.openings = true,
                Tick::Labels => self.labels = true,
                Tick::InputLabels => self.input_labels = true,
            },
        }
        step + 1 < task.script.rounds.len() + task.ticks.len()
    }
}

impl Rounds {
    pub fn new<F: PrimeField>(parties: usize) -> Self {
        let [field, binary] = [F::BYTES, Gf128::BYTES].map(|bytes| Tally::new(parties, bytes));
        Self { field, binary, unchecked: false, has_flags: false }
    }

    /// For the inputs in the field.
    pub fn input<F: PrimeField>(&mut self, placement: &Placement, requests: &[Request<F>]) {
        let (products, mut queued) = (first_products(placement), Queued::default());
        if products.is_empty() {
            return self.field.input_unchecked(requests);
        }
        for task in products.iter().filter_map(|&at| placement.instructions[at].task.as_ref()) {
            self.field.start(&task.script, task.count);
            queued.join(task, 0, task.count);
        }
        self.field.input_beside(requests);
        self.exchange(queued);
    }

    pub fn exchange(&mut self, queued: Queued) {
        if queued.field.openings() > 0 {
            self.open(queued.field);
        }
        self.open_bits(queued.openings.into());
        if queued.labels || queued.input_labels {
            self.field.begin_check();
            if queued.labels { self.compared_broadcast() } else { self.take(1) }
        }
    }

    pub fn open(&mut self, round: Round) {
        if round.exposure > Exposure::Uniform {
            self.check_both();
        }
        self.field.open(round);
    }

    pub fn check_both(&mut self) {
        self.field.begin_check();
        self.check_bits();
        self.field.check();
    }

    pub fn compared_broadcast(&mut self) {
        self.take(1 + u64::from(self.field.bytes.len() > 2));
    }

    pub fn check_bits(&mut self) {
        let rounds = [&mut self.unchecked, &mut self.has_flags].map(std::mem::take);
        self.take(rounds.into_iter().map(u64::from).sum());
    }

    pub fn reveal_bits(&mut self) {
        self.check_bits();
        self.take(1);
    }

    /// For an instruction that has no task.
    pub fn alone<F: PrimeField>(&mut self, code: &Code, placement: &Placement, number: usize) {
        let (instructions, instruction) =
            (&placement.instructions, &placement.instructions[number]);
        match (&instruction.op, instruction.sorting(), instruction.masking) {
            (Listed(Op::Owner(op)), ..) => self.at_owner::<F>(code, placement, op, instruction.len),
            (PlacedOp::Boolean(BitOp::Enforce { .. }), ..) => self.has_flags = true,
            (PlacedOp::Boolean(BitOp::Tables { circuit, .. }), ..) => {
                self.open_bits(1 + circuit.and_depth() as u64)
            }
            (PlacedOp::Boolean(BitOp::Cipher { cipher, keys, .. }), ..) => {
                self.open_bits(
                    cipher
                        .needs(
                            instructions[keys[0][0]].len,
                            instruction.len,
                            self.field.bytes.len(),
                        )
                        .online_rounds,
                );
            }
            (PlacedOp::Boolean(BitOp::Sort(sort)), _, Some(masking)) => {
                self.sort::<F>(sort, &masking.opening_script())
            }
            (Listed(Op::Random { .. }), ..) => {
                self.field.demand.masks.iter_mut().for_each(|masks| *masks += instruction.len)
            }
            (&Listed(Op::Blinds { len }), ..) => self.field.demand.blinds += len,
            _ if let Some((work, count)) = instruction.binary_work(instructions) => {
                self.in_binary_field(work, count)
            }
            (Listed(Op::Exponentiate { .. }), ..) => {
                self.check_bits();
                spdz::exponentiation::tally(&mut self.field, instruction.len);
            }
            (_, Some(tables), masking) => {
                self.check_bits();
                match masking {
                    Some(masking) => self.field.sort::<F>(tables, masking),
                    None => self.field.permute::<F>(tables),
                }
            }
            _ => {}
        }
    }

    pub fn prove_claims(&mut self) {
        if self.field.has_claims() {
            self.check_bits();
            self.field.prove_claims();
        }
    }

    fn at_owner<F: PrimeField>(
        &mut self,
        code: &Code,
        placement: &Placement,
        op: &OwnerOp,
        len: usize,
    ) {
        let owner = |operand| placement.owner_of(operand);
        match *op {
            OwnerOp::Hint { a } => self.field.hint(owner(a), len),
            OwnerOp::Publish { a } => self.field.publish::<F>(owner(a), len),
            OwnerOp::Coin { .. } => self.field.toss_coin(),
            OwnerOp::Ranged { b, bounds, .. } => {
                let [low, high] = code.bounds::<F>(bounds);
                self.field.claim_range(owner(b), placement.instructions[b].len, high - low);
            }
            OwnerOp::Products { parts: [z, .., own], terms } => {
                self.field.claim_products(owner(own), placement.instructions[z].len, terms);
            }
            _ => {}
        }
    }

    fn in_binary_field(&mut self, work: Work, count: usize) {
        match work {
            Work::Pack { width } => {
                self.open_bits(1);
                self.field.bytes.iter_mut().for_each(|bytes| *bytes += (width * count / 8) as u64);
            }
            Work::Invert => {
                self.check_bits();
                self.field.check();
            }
            _ => {}
        }
        work.rounds(count).into_iter().for_each(|round| self.binary.open(round));
        self.field.rounds += std::mem::take(&mut self.binary.rounds);
        for (all, more) in self.field.bytes.iter_mut().zip(&mut self.binary.bytes) {
            *all += std::mem::take(more);
        }
    }

    /// Takes the mean number of levels.
    fn sort<F: PrimeField>(&mut self, sort: &BitSort, opening: &spdz::cost::Script) {
        let Tables { batch, columns, rows } = sort.tables;
        self.field.shuffle::<F>(Tables { batch, columns: columns + 1, rows });
        for done in (0..batch * rows).step_by(sort.portion()) {
            let (mut round, count) = (Round::default(), sort.portion().min(batch * rows - done));
            round.join(opening.rounds[0], count);
            self.field.start(opening, count);
            self.open(round);
            self.open_bits(sort.unmask.0.and_depth() as u64);
        }
        self.field.check();
        if self.has_flags {
            self.check_bits();
        }
        for _ in 0..expected_levels(batch, rows)
            + expected_comparisons(batch, rows) as usize / sort.portion()
        {
            self.open_bits(sort.less.0.and_depth() as u64);
            self.reveal_bits();
        }
    }

    fn open_bits(&mut self, rounds: u64) {
        self.unchecked |= rounds > 0;
        let parties = self.field.bytes.len();
        if net::has_leaders(parties) {
            self.field.rounds += 2 * rounds;
            let mean = (2 * rounds * BYTES_A_ROUND).div_ceil(parties as u64);
            self.field.bytes.iter_mut().for_each(|bytes| *bytes += mean);
        } else {
            self.take(rounds);
        }
    }

    fn take(&mut self, rounds: u64) {
        self.field.rounds += rounds;
        self.field.bytes.iter_mut().for_each(|bytes| *bytes += rounds * BYTES_A_ROUND);
    }
}
