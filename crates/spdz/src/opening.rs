//! Opening shares. The order of MAC checks is decided here and nowhere else.
//!
//! An opened value is [`Unchecked`]: it can scale, shift or select shares, and nothing more. Only
//! [`Party::reveal`] and [`Exposure::Revealed`] give plain values, after a check on either side.

use std::ops::Range;

use algebra::{Field, PrimeField, Symbol, legendre};
use net::{Abort, Check, Commitment, Step};

use crate::mac_check::{Method, commit};
use crate::{Party, Share};

/// A round that opens only values under fresh uniform masks.
pub const UNIFORM: Step = Step::new("uniformly masked shares");
/// A round that opens some value under a statistical mask.
pub const STATISTICAL: Step = Step::new("statistically masked shares");
/// A round that opens some value for its own sake.
pub const REVEALED: Step = Step::new("revealed shares");

pub const MACS_MATCH: Check = Check("a MAC check failed");

/// Beyond this many unchecked openings a check comes early, to bound memory.
pub(crate) const MOST_UNCHECKED: usize = 1 << 22;

const SMALL_ARRAY: usize = 1 << 10;

/// What an opening could give away if an earlier one had been altered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// Nothing: a fresh, perfectly uniform mask that no party knows hides the value.
    #[default]
    Uniform,
    /// An inflated value could stand out above its mask, so a check comes first.
    Statistical,
    /// The value is released, so checks come both before and after.
    Revealed,
}

/// The shares queued for the next round, and the openings that await a MAC check.
pub struct Openings<F> {
    values: Vec<F>,
    macs: Vec<F>,
    exposure: Exposure,
    /// In one array for each large round, so that none is ever copied.
    residues: Vec<Vec<F>>,
    unchecked: usize,
    /// Nothing has been opened or broadcast since the last check.
    checked: bool,
    /// Whether each owner's proof holds, if the openings turn out to be right.
    verdicts: Vec<(usize, Check, bool)>,
    /// Some residues are of secrets that were not opened.
    has_secrets: bool,
    /// For the next check, and whether it still covers all.
    commitment: Option<Commitment>,
    is_committed: bool,
}

impl<F> Default for Openings<F> {
    fn default() -> Self {
        let exposure = Exposure::Uniform;
        Self {
            values: Vec::new(),
            macs: Vec::new(),
            exposure,
            residues: Vec::new(),
            unchecked: 0,
            checked: false,
            verdicts: Vec::new(),
            has_secrets: false,
            commitment: None,
            is_committed: false,
        }
    }
}

impl<F: Field> Openings<F> {
    /// Queues shares for the next [`Party::open`]; gives the position of the first in its result.
    #[inline]
    pub fn queue(
        &mut self,
        exposure: Exposure,
        shares: impl IntoIterator<Item = Share<F>>,
    ) -> usize {
        let first = self.values.len();
        self.exposure = self.exposure.max(exposure);
        let mut both = (std::mem::take(&mut self.values), std::mem::take(&mut self.macs));
        both.extend(shares.into_iter().map(|share| (share.value, share.mac)));
        (self.values, self.macs) = both;
        first
    }

    /// Has the next check also test that these secrets are zero, without opening them. Not for
    /// anything that depends on inputs: a failed check shows a multiple of their combination.
    pub fn expect_zeros(&mut self, macs: impl IntoIterator<Item = F>) {
        self.has_secrets = true;
        self.add_residues(macs.into_iter().collect());
    }

    /// Has the next check blame `owner` unless that value is zero. Nobody is blamed before the
    /// MACs have passed, since any party could have altered it.
    pub(crate) fn require_zero(&mut self, owner: usize, check: Check, value: Unchecked<F>) {
        self.verdicts.push((owner, check, value.0 == F::ZERO));
        self.checked = false;
    }

    pub(crate) fn has_verdicts(&self) -> bool {
        !self.verdicts.is_empty()
    }

    fn add_residues(&mut self, residues: Vec<F>) {
        self.unchecked += residues.len();
        self.note_broadcast();
        match self.residues.last_mut() {
            Some(last) if last.len() + residues.len() <= SMALL_ARRAY => last.extend(residues),
            _ => self.residues.push(residues),
        }
    }

    /// Of all that is queued, if anything is.
    pub(crate) fn exposure(&self) -> Option<Exposure> {
        (!self.values.is_empty()).then_some(self.exposure)
    }

    /// Broadcasts, too, must be compared before anything exposed is opened.
    pub(crate) fn note_broadcast(&mut self) {
        (self.checked, self.is_committed) = (false, false);
    }

    /// A failed check must show no more than one combination of secrets.
    fn method(&self, parties: usize) -> Method {
        if self.has_secrets { Method::Combined } else { Method::of(parties, self.unchecked) }
    }
}

/// The result of one round of openings.
pub struct Opened<F> {
    values: Vec<F>,
    checked: bool,
}

impl<F: Field> Opened<F> {
    pub(crate) const NONE: Self = Self { values: Vec::new(), checked: false };

    #[inline(always)]
    pub fn get(&self, position: usize) -> Unchecked<F> {
        Unchecked(self.values[position])
    }

    /// Σ opened·share, for the values at those positions.
    #[inline(always)]
    pub(crate) fn weigh(&self, terms: impl Iterator<Item = (usize, Share<F>)>) -> Share<F> {
        Share::weighted_sum(terms.map(|(position, share)| (self.values[position], share)))
    }

    /// ⟨u, v⟩ − z, for the values at those positions.
    pub(crate) fn inner_product_less(&self, [u, v]: [Range<usize>; 2], z: usize) -> Unchecked<F> {
        Unchecked(F::inner_product(&self.values[u], &self.values[v]) - self.values[z])
    }

    pub(crate) fn released(&self) -> &[F] {
        assert!(self.checked, "only a round of exposure `Revealed` is checked");
        &self.values
    }
}

/// An opened value that a cheater may have altered.
#[derive(Clone, Copy)]
pub struct Unchecked<F>(F);

impl<F: Field> Unchecked<F> {
    #[inline(always)]
    pub(crate) fn times(self, share: Share<F>) -> Share<F> {
        share * self.0
    }

    /// Σ opened·share.
    #[inline(always)]
    pub fn weigh<const N: usize>(terms: [(Self, Share<F>); N]) -> Share<F> {
        Share::weighted_sum(terms.map(|(opened, share)| (opened.0, share)))
    }

    /// Only to choose public weights for shares.
    pub fn low_bits(self, count: usize) -> usize {
        self.0.words()[0] as usize & ((1 << count) - 1)
    }
}

impl<F: PrimeField> Unchecked<F> {
    /// Only to choose between shares.
    pub(crate) fn symbol(self) -> Symbol {
        legendre(self.0)
    }

    pub(crate) fn shift_right(self, by: usize) -> Self {
        Self(self.0.shift_right(by))
    }

    /// Only to add to a secret bit, or to choose between shares.
    pub(crate) fn bit(self, position: usize) -> bool {
        self.0.bit(position)
    }

    /// The share that `width` bits from `position` pick out.
    #[inline(always)]
    pub(crate) fn select(self, position: usize, width: usize, options: [Share<F>; 4]) -> Share<F> {
        options[(0..width).map(|i| usize::from(self.0.bit(position + i)) << i).sum::<usize>()]
    }
}

impl<F: Field> Party<'_, F> {
    /// Opens all that is queued in one round, with the checks that its exposure calls for.
    pub fn open(&mut self, log: &mut Openings<F>) -> Result<Opened<F>, Abort> {
        self.require_live_key()?;
        let exposure = std::mem::take(&mut log.exposure);
        if exposure > Exposure::Uniform || log.unchecked > MOST_UNCHECKED {
            self.check(log)?;
        }
        let step = [UNIFORM, STATISTICAL, REVEALED][exposure as usize];
        let values = self.mesh.sum(step, std::mem::take(&mut log.values))?;
        let (key, mut residues) = (self.key.share(), std::mem::take(&mut log.macs));
        residues.iter_mut().zip(&values).for_each(|(mac, &value)| *mac -= value * key);
        log.add_residues(residues);
        if exposure == Exposure::Revealed {
            self.check(log)?;
        }
        Ok(Opened { values, checked: log.checked })
    }

    /// Checks, opens, checks again, and releases the values.
    pub fn reveal(
        &mut self,
        log: &mut Openings<F>,
        shares: impl IntoIterator<Item = Share<F>>,
    ) -> Result<Vec<F>, Abort> {
        let first = log.queue(Exposure::Revealed, shares);
        Ok(self.open(log)?.released()[first..].to_vec())
    }

    /// Checks the MACs of all openings in `log`, that all broadcasts so far agree, and that the
    /// proofs which were opened hold.
    pub fn check(&mut self, log: &mut Openings<F>) -> Result<(), Abort> {
        if !log.checked {
            let early = self.early_commitment(log)?;
            self.check_residues(log.method(self.mesh.parties()), &log.residues, early)?;
            for &(owner, check, holds) in &log.verdicts {
                self.mesh.require_of(owner, check, holds)?;
            }
            log.residues.clear();
            log.verdicts.clear();
            (log.unchecked, log.has_secrets, log.checked) = (0, false, true);
        }
        Ok(())
    }

    /// Has the first message of the next check travel with the next round of another protocol. It
    /// serves unless more is opened before that check.
    pub fn begin_check(&mut self, log: &mut Openings<F>) -> Result<(), Abort> {
        let parties = self.mesh.parties();
        let method = log.method(parties);
        if !log.checked && method.commits_first(parties) {
            let early = self.early_commitment(log)?;
            log.commitment = early.or_else(|| Some(commit(self.mesh, method, &log.residues)));
            log.is_committed = true;
        }
        Ok(())
    }

    fn early_commitment(&mut self, log: &mut Openings<F>) -> Result<Option<Commitment>, Abort> {
        match log.commitment.take() {
            Some(stale) if !log.is_committed => self.mesh.leave_unopened(stale).map(|()| None),
            commitment => Ok(commitment),
        }
    }
}
