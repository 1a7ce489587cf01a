//! Lookups that need no knowledge of the computation round them (the thesis's Figure 5.7).
//!
//! The parties open h = x ⊕ s. Then T(x) is the public function T(h ⊕ ·) of s, and each of its bits
//! is a sum of the monomials of s.

use boolean::{Bits, TinyOt};
use net::{Abort, Mesh};

use super::demux::Demux;
use super::normal_form;
use crate::{Needs, planes};

/// Monomials that are made ahead of one round, times peers.
const MOST_MONOMIALS: usize = 1 << 22;
/// For each peer, on the machine that `benchmarks/README.md` describes.
const SECONDS_A_MONOMIAL: f64 = 30e-9;

/// A public table of bytes, to be read at secret places.
pub struct Table {
    index_bits: usize,
    entry_bits: usize,
    /// For each monomial of s, its coefficient for every h.
    coefficients: Vec<Vec<u8>>,
    pub(crate) most_monomials: usize,
}

impl Table {
    /// Of 2, 4, 8 and so on up to 256 entries.
    pub fn new(entries: &[u8]) -> Self {
        let size = entries.len();
        assert!(size.is_power_of_two() && (2..=256).contains(&size));
        let shifted = |h: usize| normal_form((0..size).map(|s| entries[h ^ s]));
        let forms = Vec::from_iter((0..size).map(shifted));
        Self {
            index_bits: size.ilog2() as usize,
            entry_bits: 1 + entries.iter().fold(1, |all, entry| all | entry).ilog2() as usize,
            coefficients: (0..size).map(|w| forms.iter().map(|form| form[w]).collect()).collect(),
            most_monomials: MOST_MONOMIALS,
        }
    }

    /// From the planes of indices to those of their entries, as many as the largest entry needs.
    /// They may be false until the next check of `party`.
    pub fn look_up(
        &self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        indices: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        assert_eq!(indices.len(), self.index_bits);
        let count = indices[0].len();
        let demux = Demux::cheapest(self.index_bits, count, mesh.parties());
        let mut results = vec![indices[0].zeros(0); self.entry_bits];
        for len in self.chunks(count, mesh.parties()) {
            let (mut masked, monomials) = party.making(mesh, |party, mesh| {
                let masks = party.random(mesh, self.index_bits * len)?;
                let masks = masks.split(vec![len; self.index_bits]);
                demux.monomials(mesh, party, &masks).map(|monomials| (masks, monomials))
            })?;
            let done = results[0].len();
            masked
                .iter_mut()
                .zip(indices)
                .for_each(|(mask, x)| *mask ^= &x.slice(done..done + len));
            let opened = planes::to_bytes(&party.open_unchecked(mesh, &masked)?);
            for (all, part) in results.iter_mut().zip(self.entries(&monomials, &opened)) {
                all.extend(&part, 0..len);
            }
        }
        Ok(results)
    }

    /// For that many lookups.
    pub fn needs(&self, count: usize, parties: usize) -> Needs {
        let (mut needs, demux) =
            (Needs::default(), Demux::cheapest(self.index_bits, count, parties));
        for len in self.chunks(count, parties) {
            demux.count(len, &mut needs);
            needs.demand.random += self.index_bits * len;
            needs.online_rounds += 1;
            needs.bytes += (self.index_bits * len).div_ceil(8) as u64;
        }
        needs.seconds = ((count * (parties - 1)) << self.index_bits) as f64 * SECONDS_A_MONOMIAL;
        needs
    }

    fn chunks(&self, count: usize, parties: usize) -> impl Iterator<Item = usize> {
        let most = (self.most_monomials >> self.index_bits).div_ceil(parties - 1);
        (0..count).step_by(most).map(move |done| most.min(count - done))
    }

    fn entries(&self, monomials: &[Bits], opened: &[u8]) -> Vec<Bits> {
        let mut sums = vec![monomials[0].zeros(opened.len()); self.entry_bits];
        for (monomial, coefficients) in monomials.iter().zip(&self.coefficients) {
            let factors = Vec::from_iter(opened.iter().map(|&h| coefficients[usize::from(h)]));
            for (sum, factors) in sums.iter_mut().zip(planes::from_bytes(&factors, self.entry_bits))
            {
                sum.add_scaled(monomial, factors.plain());
            }
        }
        sums
    }
}
