//! A public table at a secret element (Rotaru's thesis, section 5.6).

use algebra::{Field, Gf128};
use net::Abort;
use spdz::Share;
use spdz::opening::Exposure;

use crate::{BinaryParty, Element, monomial};

/// What one index uses up: a uniform element, and the one-hot vector of its lowest bits s.
struct Mask {
    whole: Element,
    one_hot: Vec<Element>,
}

impl BinaryParty<'_> {
    /// Figure 5.7. `table` holds 2^`bits` rows, and each index gets the row at its lowest bits.
    pub fn look_up(
        &mut self,
        x: &[Element],
        table: &[Gf128],
        bits: usize,
    ) -> Result<Vec<Element>, Abort> {
        let masks = self.making(|this| this.masks(bits, x.len()))?; // 1
        self.log.queue(Exposure::Uniform, x.iter().zip(&masks).map(|(&x, mask)| x + mask.whole));
        let (opened, columns) = (self.party.open(self.log)?, table.len() >> bits); // 2
        // 3. Of the masked table, only the row at h is worked out.
        let row = |(i, mask): (usize, Mask)| {
            let h = opened.get(i).low_bits(bits);
            (0..columns).map(move |column| {
                let terms = mask.one_hot.iter().enumerate();
                Share::weighted_sum(terms.map(|(s, &hot)| (table[(h ^ s) * columns + column], hot)))
            })
        };
        Ok(masks.into_iter().enumerate().flat_map(row).collect())
    }

    /// Figure 5.9, with the Demux of section 5.6.3. The bits above s are random too, since a false
    /// opening can make an index of any size.
    fn masks(&mut self, bits: usize, count: usize) -> Result<Vec<Mask>, Abort> {
        let (_, upper) = self.dabits(Gf128::BITS - bits, count)?;
        let (_, mut s) = self.dabits(1, count * (bits + (1 << bits)))?;
        let (mut r, one) = (s.split_off(count * bits), self.one());

        // X^s, cut into words. Each word is a row with an element for each index.
        let mut p = Vec::from_iter(s[..count].iter().map(|&s| one - s + s * monomial(1)));
        for (j, s) in s.chunks(count).enumerate().skip(1) {
            let t = self.multiply(&s.repeat(p.len() / count), &p)?;
            p.iter_mut().zip(&t).for_each(|(p, &t)| *p = *p - t);
            if 1 << j < Gf128::BITS {
                p.iter_mut().zip(t).for_each(|(p, t)| *p += t * monomial(1 << j));
            } else {
                p.extend(t);
            }
        }

        // BitDec: each word is opened under random bits, which then become its own.
        let width = r.len() / p.len();
        let masked = p.iter().zip(r.chunks(width)).map(|(&p, r)| p + joined(r.iter().copied()));
        for (word, r) in self.party.reveal(self.log, masked)?.into_iter().zip(r.chunks_mut(width)) {
            r.iter_mut().enumerate().filter(|(at, _)| word.bit(*at)).for_each(|(_, r)| *r += one);
        }
        let mask = |i: usize| Mask {
            whole: joined(s[i..].iter().step_by(count).copied()) + upper[i] * monomial(bits),
            one_hot: r.chunks(width).skip(i).step_by(count).flatten().copied().collect(),
        };
        Ok((0..count).map(mask).collect())
    }
}

/// The element that has these bits, the lowest first.
fn joined(bits: impl Iterator<Item = Element>) -> Element {
    Share::weighted_sum(bits.enumerate().map(|(degree, bit)| (monomial(degree), bit)))
}
