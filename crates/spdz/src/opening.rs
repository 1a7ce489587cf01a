//! Opening shares. The order of MAC checks is decided here and nowhere else.
//!
//! An opened value is [`Unchecked`]: it can scale, shift or select shares, and nothing more. Only
//! [`Party::reveal`] and [`Exposure::Revealed`] give plain values, after a check on either side.

use algebra::{Field, PrimeField, Symbol, legendre};
use net::{Abort, Check, Step};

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
        self.add_residues(macs.into_iter().collect());
    }

    fn add_residues(&mut self, residues: Vec<F>) {
        self.unchecked += residues.len();
        self.checked = false;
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
        self.checked = false;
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

    /// Checks the MACs of all openings in `log`, and that all broadcasts so far agree.
    pub fn check(&mut self, log: &mut Openings<F>) -> Result<(), Abort> {
        if !log.checked {
            self.check_residues(&log.residues)?;
            log.residues.clear();
            (log.unchecked, log.checked) = (0, true);
        }
        Ok(())
    }
}
