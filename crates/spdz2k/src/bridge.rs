//! "Conversions" and "Products".

use algebra::PrimeField;
use net::Abort;
use spdz::{Online, Share, ShareField};

use crate::needs::{is_hidden, leak, padding, term_bits};
use crate::{BITS, Ring, RingShare, SECURITY, masks};

/// A uniform bit in both domains. Not `Clone`: each is used once.
pub struct DaBit<F> {
    pub field: Share<F>,
    pub ring: RingShare,
}

/// The ring beside a field of 128 bits or more. Memory grows by about 5 kB for each peer and each
/// value that a call takes to the ring, and a value that comes back takes 64.
pub struct Bridge<'o, 'a, F> {
    online: &'o Online<'a, F>,
    ring: Ring,
    parties: usize,
    /// Of all statistical masks so far.
    leak: f64,
}

impl<'o, 'a, F: ShareField + PrimeField> Bridge<'o, 'a, F> {
    pub fn set_up(online: &'o Online<'a, F>) -> Result<Self, Abort> {
        online.lend(|party, _| {
            assert!(F::BITS >= 128 && party.security() == SECURITY, "nothing else is on offer");
            let (ring, parties) = (Ring::set_up(party.mesh)?, party.mesh.parties());
            Ok(Self { online, ring, parties, leak: 0.0 })
        })
    }

    /// Releases secrets of the ring once their MACs have been checked.
    pub fn open(&mut self, x: &[RingShare]) -> Result<Vec<u64>, Abort> {
        self.online.lend(|party, _| self.ring.open(party.mesh, x))
    }

    /// Modulo 2⁶⁴, for secrets that are known to lie from 0 to 2^`bits` − 1.
    pub fn to_ring(&mut self, x: &[Share<F>], bits: usize) -> Result<Vec<RingShare>, Abort> {
        self.leak += x.len() as f64 * leak(bits, self.parties);
        if !is_hidden(self.leak) {
            return Err(Abort::Local("the masks would hide too little of so many values".into()));
        }
        let (online, radix) = (self.online, F::power_of_two(BITS));
        let paddings = match padding(bits, self.parties) {
            Some(width) => online.lend(|party, stock| stock.paddings(party, width, x.len()))?,
            None => vec![Share::ZERO; x.len()],
        };
        let r = masks::make(online, &mut self.ring, x.len())?;
        let masked = Vec::from_iter((0..x.len()).map(|i| x[i] + r[i].0 + paddings[i] * radix));
        let c = online.run_alone(async { Ok(online.reveal(&masked).await) })?;
        Ok(c.iter().zip(r).map(|(c, (_, r))| self.ring.one() * c.words()[0] - r).collect())
    }

    pub fn dabits(&mut self, count: usize) -> Result<Vec<DaBit<F>>, Abort> {
        let in_field = self.online.lend(|party, stock| stock.bits(party, count))?;
        let in_ring = self.to_ring(&in_field, 1)?;
        Ok(in_field.into_iter().zip(in_ring).map(|(field, ring)| DaBit { field, ring }).collect())
    }

    /// Gives each secret as a number from 0 to 2⁶⁴ − 1.
    pub fn to_field(&mut self, x: &[RingShare]) -> Result<Vec<Share<F>>, Abort> {
        let (online, dabits) = (self.online, self.dabits(BITS * x.len())?);
        let r = Vec::from_iter(dabits.chunks(BITS));
        let in_ring = |i: usize| (0..BITS).map(|j| r[i][j].ring * (1_u64 << j)).sum();
        let c = self.open(&Vec::from_iter((0..x.len()).map(|i| x[i] + in_ring(i))))?;

        // From the lowest bit up: r is greater so far if its bit is, or if that is equal and it was.
        let lowest = |i: usize| if c[i] & 1 == 1 { Share::ZERO } else { r[i][0].field };
        let mut greater = Vec::from_iter((0..x.len()).map(lowest));
        for j in 1..BITS {
            let bits = Vec::from_iter(r.iter().map(|r| r[j].field));
            let both = online.run_alone(online.multiply(x.len(), |i| (bits[i], greater[i])))?;
            for (i, (greater, both)) in greater.iter_mut().zip(both).enumerate() {
                *greater = if c[i] >> j & 1 == 1 { both } else { bits[i] + *greater - both };
            }
        }
        // With the carry on top, this is r − 2⁶⁴·[r > c].
        let wrapped = |i: usize| r[i].iter().rfold(-greater[i], |sum, bit| sum + sum + bit.field);
        Ok((0..x.len()).map(|i| online.one() * F::from_u64(c[i]) - wrapped(i)).collect())
    }

    /// By Beaver's method.
    pub fn multiply(&mut self, pairs: &[(RingShare, RingShare)]) -> Result<Vec<RingShare>, Abort> {
        let triples = self.triples(pairs.len())?;
        let masked = pairs.iter().zip(&triples).flat_map(|(&(x, y), &[a, b, _])| [x - a, y - b]);
        let opened = self.open(&Vec::from_iter(masked))?;
        let product = |(i, [_, b, c]): (usize, [RingShare; 3])| {
            c + b * opened[2 * i] + pairs[i].0 * opened[2 * i + 1]
        };
        Ok(triples.into_iter().enumerate().map(product).collect())
    }

    fn triples(&mut self, count: usize) -> Result<Vec<[RingShare; 3]>, Abort> {
        let (online, radix) = (self.online, F::power_of_two(BITS / 2));
        let halves = online.lend(|party, stock| stock.paddings(party, BITS / 2, 4 * count))?;
        let (halves, _) = halves.as_chunks::<4>();
        let factors = |i: usize| {
            let [a0, a1, b0, b1] = halves[i / 3];
            [(a0, b0), (a0, b1), (a1, b0)][i % 3]
        };
        let products = online.run_alone(online.multiply(3 * count, factors))?;
        let terms = halves.iter().zip(products.chunks(3)).flat_map(|(&[a0, a1, b0, b1], c)| {
            [a0 + a1 * radix, b0 + b1 * radix, c[0], c[1] + c[2]]
        });
        let terms = self.to_ring(&Vec::from_iter(terms), term_bits(self.parties))?;
        Ok(terms.chunks(4).map(|x| [x[0], x[1], x[2] + x[3] * (1_u64 << (BITS / 2))]).collect())
    }
}
