//! An owner's results, which it shares during a run. Its claims about them wait, so that many
//! share one proof. `docs/spec/owners.md` says when they must have been proven.

use algebra::PrimeField;
use net::{Abort, Step};

use super::claims::{Claims, Sizes, occurrences};
use super::limbs::Cut;
use super::{proof, share_raw};
use crate::cost::Tally;
use crate::online::State;
use crate::opening::Openings;
use crate::{Online, Share, ShareField};

pub const PUBLISHED: Step = Step::new("published array");

/// Once all owners' claims hold this many products, they are proven. It bounds memory, and a
/// cheater's chance as `BATCH_BYTES` does.
const MOST_WAITING: usize = 1 << 20;
/// In one message, and in one addition to the claims.
const PORTION: usize = 1 << 18;

/// The claims that await their proof.
pub(crate) struct Waiting<F> {
    /// By owner.
    shares: Vec<Claims<Share<F>>>,
    mine: Claims<F>,
}

impl<F> Waiting<F> {
    pub(crate) fn none(parties: usize) -> Self {
        Self { shares: (0..parties).map(|_| Claims::default()).collect(), mine: Claims::default() }
    }
}

fn only(owner: usize, count: usize, parties: usize) -> Vec<usize> {
    (0..parties).map(|party| if party == owner { count } else { 0 }).collect()
}

/// The part of an owner's array that belongs to a portion. Other parties have none.
fn part<T>(mine: &[T], start: usize, count: usize) -> &[T] {
    mine.get(start..start + count).unwrap_or_default()
}

fn portions(count: usize, each: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).step_by(each).map(move |start| (start, each.min(count - start)))
}

fn waiting_length(sizes: impl Iterator<Item = Sizes>) -> usize {
    sizes.map(|sizes| sizes.length()).sum()
}

impl<F: ShareField + PrimeField> State<'_, F> {
    fn hint(&mut self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<Share<F>>, Abort> {
        let (parties, mut shares) = (self.party.mesh.parties(), Vec::with_capacity(count));
        for (start, count) in portions(count, PORTION) {
            self.log.note_broadcast();
            let (counts, mine) = (only(owner, count, parties), part(mine, start, count));
            shares.append(&mut share_raw(&mut self.party, self.stock, &counts, mine)?[owner]);
        }
        Ok(shares)
    }

    fn is_full(&self) -> bool {
        waiting_length(self.waiting.shares.iter().map(Claims::sizes)) >= MOST_WAITING
    }
}

/// `mine` is the owner's clear copy, and empty at the other parties. `check` checks what has been
/// opened outside the field: a claim may be about its results, and a false proof shows its error.
impl<F: ShareField + PrimeField> Online<'_, F> {
    /// Shares an owner's array.
    pub fn hint(&self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<Share<F>>, Abort> {
        self.with(|state| state.hint(owner, count, mine))
    }

    /// Gives everyone an owner's array, and makes sure that all have the same.
    pub fn publish(&self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<F>, Abort> {
        self.lend(|party, _| {
            let (parties, mut all) = (party.mesh.parties(), Vec::with_capacity(count));
            for (start, count) in portions(count, PORTION) {
                let (counts, mine) = (only(owner, count, parties), part(mine, start, count));
                all.append(
                    &mut party.mesh.broadcast_elements(PUBLISHED, mine.to_vec(), &counts)?[owner],
                );
            }
            party.mesh.compare_broadcasts().map(|()| all)
        })
    }

    /// The owner claims that each x lies from `low` to `high`. It shares all limbs but the last.
    pub fn claim_range(
        &self,
        owner: usize,
        (x, mine): (&[Share<F>], &[F]),
        [low, high]: [F; 2],
        check: impl Fn() -> Result<(), Abort>,
    ) -> Result<(), Abort> {
        let (cut, shared_low) = (Cut::cheapest(high - low, x.len()), self.one() * low);
        for (start, count) in portions(x.len(), PORTION.div_ceil(cut.len())) {
            let mut rests = Vec::from_iter(part(x, start, count).iter().map(|&x| x - shared_low));
            let mut my_rests = Vec::from_iter(part(mine, start, count).iter().map(|&x| x - low));
            let my_limbs = cut.take_upper(&mut my_rests);
            let is_full = self.with(|state| {
                let limbs = state.hint(owner, count * cut.upper().count(), &my_limbs)?;
                let Waiting { shares, mine } = &mut state.waiting;
                for (at, (weight, largest)) in cut.upper().enumerate() {
                    let limbs = part(&limbs, at * count, count);
                    rests.iter_mut().zip(limbs).for_each(|(rest, &x)| *rest = *rest - x * weight);
                    shares[owner].add_limbs(largest, limbs);
                    if !my_rests.is_empty() {
                        mine.add_limbs(largest, part(&my_limbs, at * count, count));
                    }
                }
                shares[owner].add_limbs(cut.last(), &rests);
                if !my_rests.is_empty() {
                    mine.add_limbs(cut.last(), &my_rests);
                }
                Ok::<_, Abort>(state.is_full())
            })?;
            if is_full {
                self.prove_claims(&check)?;
            }
        }
        Ok(())
    }

    /// The owner claims that each z is the sum of the next `terms` products x·y.
    pub fn claim_products(
        &self,
        owner: usize,
        [z, x, y]: [&[Share<F>]; 3],
        mine: [&[F]; 2],
        terms: usize,
        check: impl Fn() -> Result<(), Abort>,
    ) -> Result<(), Abort> {
        for (start, count) in portions(z.len(), PORTION.div_ceil(terms)) {
            fn pairs<'a, T: Copy>(
                factors: [&'a [T]; 2],
                start: usize,
                count: usize,
            ) -> impl Iterator<Item = (T, T)> + use<'a, T> {
                let [x, y] = factors.map(|factor| part(factor, start, count).iter().copied());
                x.zip(y)
            }
            let is_full = self.with(|state| {
                let claims = &mut state.waiting.shares[owner];
                claims.factors.extend(pairs([x, y], start * terms, count * terms));
                claims.results.extend(part(z, start, count));
                claims.runs.push((count, terms));
                state.waiting.mine.factors.extend(pairs(mine, start * terms, count * terms));
                state.is_full()
            });
            if is_full {
                self.prove_claims(&check)?;
            }
        }
        Ok(())
    }

    /// Has each owner prove the claims that are waiting.
    pub fn prove_claims(&self, check: impl Fn() -> Result<(), Abort>) -> Result<(), Abort> {
        if self.with(|state| waiting_length(state.waiting.shares.iter().map(Claims::sizes))) == 0 {
            return Ok(());
        }
        check()?;
        self.with(|State { party, stock, log, waiting, .. }| {
            party.check(log)?;
            let Waiting { shares, mine } =
                std::mem::replace(waiting, Waiting::none(party.mesh.parties()));
            let entries = Vec::from_iter(shares.iter().map(|claims| claims.sizes().entries()));
            let tables = mine.limbs.iter();
            let my_counts = tables.flat_map(|(&last, all)| occurrences(last, all.iter().copied()));
            let counts = match entries.iter().any(|&count| count > 0) {
                true => share_raw(party, stock, &entries, &Vec::from_iter(my_counts))?,
                false => vec![Vec::new(); entries.len()],
            };
            // `log` may hold the queue of tasks that are under way.
            let own = &mut Openings::default();
            proof::verify(party, stock, own, &shares, &counts, &mine)?;
            party.check(own)
        })
    }
}

/// Each counts what the method of [`Online`] with its name will do.
impl Tally {
    pub fn hint(&mut self, owner: usize, count: usize) {
        for (_, count) in portions(count, PORTION) {
            self.note_broadcast();
            self.share(&only(owner, count, self.bytes.len()));
        }
    }

    pub fn publish<F: PrimeField>(&mut self, owner: usize, count: usize) {
        for (_, count) in portions(count, PORTION) {
            self.send(|party| if party == owner { count * F::BYTES } else { 0 });
        }
        if self.bytes.len() > 2 {
            self.send(|_| 32);
        }
    }

    pub fn claim_range<F: PrimeField>(&mut self, owner: usize, count: usize, maximum: F) {
        let cut = Cut::cheapest(maximum, count);
        for (_, count) in portions(count, PORTION.div_ceil(cut.len())) {
            self.hint(owner, count * cut.upper().count());
            for largest in cut.upper().map(|(_, largest)| largest).chain([cut.last()]) {
                self.waiting[owner].add_limbs(largest, count);
            }
            self.prove_if_full();
        }
    }

    pub fn claim_products(&mut self, owner: usize, count: usize, terms: usize) {
        for (_, count) in portions(count, PORTION.div_ceil(terms)) {
            self.waiting[owner].products += count * terms;
            self.prove_if_full();
        }
    }

    pub fn has_claims(&self) -> bool {
        self.waiting.iter().any(|sizes| sizes.length() > 0)
    }

    pub fn prove_claims(&mut self) {
        let length = self.waiting.iter().map(Sizes::length).sum();
        if length == 0 {
            return;
        }
        self.check();
        self.most_claims = self.most_claims.max(length);
        let sizes = std::mem::replace(&mut self.waiting, vec![Sizes::default(); self.bytes.len()]);
        let entries = Vec::from_iter(sizes.iter().map(Sizes::entries));
        if entries.iter().any(|&count| count > 0) {
            self.share(&entries);
        }
        proof::tally(self, &sizes);
        self.check();
    }

    fn prove_if_full(&mut self) {
        if waiting_length(self.waiting.iter().cloned()) >= MOST_WAITING {
            self.prove_claims();
        }
    }
}
