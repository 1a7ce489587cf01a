//! Random bits that are shared both under TinyOT and, packed into elements, in GF(2¹²⁸).
//!
//! Each party inputs its own TinyOT shares in the field. Both kinds of MAC are linear over the
//! field, so one random combination tests them all.

use algebra::{Field, Gf128};
use boolean::Bits;
use net::{Abort, Check, Step};
use spdz::Share;

use crate::{BinaryParty, Element, monomial, packed};

pub const MASKED_SHARES: Step = Step::new("binary field: masked shares of random bits");
pub const COMBINED_MACS: Step = Step::new("binary field: MAC on a combination of bits");

pub const SAME_BITS: Check = Check("its bits differ between the binary field and TinyOT");

impl BinaryParty<'_> {
    /// So many uniform elements of `width` bits, and their bits one element after another.
    pub(crate) fn dabits(
        &mut self,
        width: usize,
        count: usize,
    ) -> Result<(Bits, Vec<Element>), Abort> {
        // The last 128 bits are a spare element, which hides the combination.
        let mut bits = self.tinyot.random(self.party.mesh, width * count + Gf128::BITS)?;
        let parts = bits.plain().split([width * count, Gf128::BITS]);
        let by_owner =
            self.input([packed(&parts[0], width), packed(&parts[1], Gf128::BITS)].concat())?;

        let mut weights: Vec<Gf128> = self.party.mesh.toss_coin()?.elements(count);
        weights.push(Gf128::ONE);
        let combined = |shares: &Vec<Element>| {
            Share::weighted_sum(weights.iter().copied().zip(shares.iter().copied()))
        };
        let sums = self.party.reveal(self.log, by_owner.iter().map(combined))?;

        let of_bits = weights.iter().enumerate().flat_map(|(i, &weight)| {
            let width = if i < count { width } else { Gf128::BITS };
            (0..width).map(move |degree| (weight * monomial(degree)).0)
        });
        let (of_bits, mesh) = (Vec::from_iter(of_bits), &mut *self.party.mesh);
        let mac = |peer| vec![Gf128::dot(&of_bits, bits.macs(peer))];
        let macs =
            mesh.swap(COMBINED_MACS, &Vec::from_iter((0..self.tinyot.peers()).map(mac)), 1)?;
        for (peer, (owner, mac)) in mesh.peers().zip(macs).enumerate() {
            let key = Gf128::dot(&of_bits, bits.keys(peer));
            let expected = key + sums[owner] * Gf128(self.tinyot.offset());
            mesh.require_of(owner, SAME_BITS, mac[0] == expected)?;
        }

        bits.take(Gf128::BITS);
        Ok((bits, (0..count).map(|i| by_owner.iter().map(|shares| shares[i]).sum()).collect()))
    }

    /// MASCOT, Protocol 6, "Input", for equally many values of each party. Gives them by owner.
    fn input(&mut self, mut mine: Vec<Gf128>) -> Result<Vec<Vec<Element>>, Abort> {
        let (counts, one) = (vec![mine.len(); self.party.mesh.parties()], self.one());
        let mut masks = self.stock.masks(&mut self.party, &counts)?;
        mine.iter_mut().zip(masks.mine).for_each(|(x, r)| *x -= r);
        let masked = self.party.mesh.broadcast_elements(MASKED_SHARES, mine, &counts)?;
        for (share, &masked) in masks.shares.iter_mut().flatten().zip(masked.iter().flatten()) {
            *share += one * masked;
        }
        Ok(masks.shares)
    }
}
