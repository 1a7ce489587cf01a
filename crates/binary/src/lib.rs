//! SPDZ over GF(2¹²⁸), on MASCOT's triples. `docs/spec/binary-field.md` has the arguments.
//!
//! Elements come from TinyOT's bits and return to them. Their MAC key is fresh for each run, and
//! nothing returns before all openings under it have been checked.

mod cost;
mod dabits;
mod lookup;
#[cfg(test)]
mod tests;

use algebra::{Field, Gf128, invert_all};
use boolean::{Bits, Plain, TinyOt};
use mascot::Mascot;
use net::{Abort, Mesh};
use spdz::opening::{Exposure, Openings, Unchecked};
use spdz::{MacKey, Party, Share, Stock, Triple};

pub use self::cost::{Needs, Work};

pub type Element = Share<Gf128>;

/// What a party keeps from one instruction to the next.
pub struct BinaryField {
    key: MacKey<Gf128>,
    stock: Stock<Gf128>,
    log: Openings<Gf128>,
}

/// A party at work in that field. Each method has the rounds to itself.
pub struct BinaryParty<'a> {
    party: Party<'a, Gf128>,
    stock: &'a mut Stock<Gf128>,
    log: &'a mut Openings<Gf128>,
    tinyot: &'a mut TinyOt,
}

impl BinaryField {
    /// `needs` is the whole job's, and sizes the batches.
    pub fn set_up(mesh: &mut Mesh, tinyot: &mut TinyOt, needs: &Needs) -> Result<Self, Abort> {
        let mut key = MacKey::generate(tinyot.security());
        let mascot =
            tinyot.making(mesh, |_, mesh| Mascot::set_up(&mut Party { mesh, key: &mut key }))?;
        let stock = Stock::new(Box::new(mascot), needs.demand(mesh.parties()));
        Ok(Self { key, stock, log: Openings::default() })
    }

    /// Checks what has been opened since the last check, if anything has.
    pub fn check(&mut self, mesh: &mut Mesh) -> Result<(), Abort> {
        Party { mesh, key: &mut self.key }.check(&mut self.log)
    }

    pub fn party<'a>(&'a mut self, mesh: &'a mut Mesh, tinyot: &'a mut TinyOt) -> BinaryParty<'a> {
        let Self { key, stock, log } = self;
        BinaryParty { party: Party { mesh, key }, stock, log, tinyot }
    }
}

impl BinaryParty<'_> {
    /// A sharing of 1.
    pub fn one(&self) -> Element {
        self.party.one()
    }

    /// An element for each `width` bits, the lowest first.
    pub fn pack(&mut self, mut bits: Bits, width: usize) -> Result<Vec<Element>, Abort> {
        let (mask, r) = self.making(|this| this.dabits(width, bits.len() / width))?;
        bits ^= &mask;
        let masked = self.tinyot.open_unchecked(self.party.mesh, &[bits])?.remove(0);
        let one = self.one();
        Ok(r.into_iter().zip(packed(&masked, width)).map(|(r, c)| r + one * c).collect())
    }

    /// All 128 bits of each element, with a MAC check on either side.
    pub fn unpack(&mut self, x: &[Element]) -> Result<Bits, Abort> {
        let (mut bits, r) = self.making(|this| this.dabits(Gf128::BITS, x.len()))?;
        let masked = self.party.reveal(self.log, x.iter().zip(r).map(|(&x, r)| x + r))?;
        self.tinyot.add_public(&mut bits, &unpacked(&masked));
        Ok(bits)
    }

    /// Beaver's method: x·y = c + ε·b + δ·x, for ε = x − a and δ = y − b.
    pub fn multiply(&mut self, x: &[Element], y: &[Element]) -> Result<Vec<Element>, Abort> {
        let triples = self.triples(x.len())?;
        let masked = triples.iter().enumerate().flat_map(|(i, t)| [x[i] - t.a, y[i] - t.b]);
        self.log.queue(Exposure::Uniform, masked);
        let opened = self.party.open(self.log)?;
        let product = |(i, t): (usize, &Triple<Gf128>)| {
            t.c + Unchecked::weigh([(opened.get(2 * i), t.b), (opened.get(2 * i + 1), x[i])])
        };
        Ok(triples.iter().enumerate().map(product).collect())
    }

    /// 1/x = b/(x·b), for a triple's b. No x may be 0, which would show. A cheater must not be able
    /// to make it so, and therefore the caller checks the other domains first.
    pub fn invert(&mut self, x: &[Element]) -> Result<Vec<Element>, Abort> {
        let triples = self.triples(x.len())?;
        self.log.queue(Exposure::Uniform, x.iter().zip(&triples).map(|(&x, t)| x - t.a));
        let opened = self.party.open(self.log)?;
        let blinded = |(i, t): (usize, &Triple<_>)| t.c + Unchecked::weigh([(opened.get(i), t.b)]);
        let mut factors = self.party.reveal(self.log, triples.iter().enumerate().map(blinded))?;
        invert_all(&mut factors);
        Ok(triples.iter().zip(factors).map(|(t, factor)| t.b * factor).collect())
    }

    fn triples(&mut self, count: usize) -> Result<Vec<Triple<Gf128>>, Abort> {
        self.making(|this| this.stock.triples(&mut this.party, count))
    }

    /// Does work that depends on no input, and books it as such. It checks its own openings.
    fn making<T>(
        &mut self,
        work: impl FnOnce(&mut BinaryParty) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let Self { party: Party { mesh, key }, stock, tinyot, .. } = self;
        tinyot.making(mesh, |tinyot, mesh| {
            let (party, log) = (Party { mesh, key }, &mut Openings::default());
            work(&mut BinaryParty { party, stock, log, tinyot })
        })
    }
}

/// An element for each `width` bits, the lowest first.
pub fn packed(bits: &Plain, width: usize) -> Vec<Gf128> {
    let element =
        |first| (first..first + width).rfold(0, |x, at| x << 1 | u128::from(bits.get(at)));
    (0..bits.len()).step_by(width).map(element).map(Gf128).collect()
}

/// All 128 bits of each element in turn.
pub fn unpacked(elements: &[Gf128]) -> Plain {
    let words = elements.iter().flat_map(Gf128::words).copied().collect();
    Plain::from_words(words, Gf128::BITS * elements.len())
}

/// X to that power, which is below 128.
fn monomial(degree: usize) -> Gf128 {
    Gf128(1 << degree)
}
