//! Protocol 1, COPEe: sharings of x·Δⱼ, for our values x and a peer's key share Δⱼ.

use algebra::gadget::{GadgetField, GadgetSums};
use algebra::kernels::Aes;
use net::Step;
use ot::RandomOts;
use symmetric::Hash;

use crate::MOST_PAD_BLOCKS;

pub const COPE_CORRECTIONS: Step = Step::new("COPEe corrections");

/// Both directions with one peer.
pub struct Cope {
    pub(crate) peer: usize,
    /// For each bit of the peer's key share, both seeds; for each of ours, the one that it chose.
    pairs: Vec<[Aes; 2]>,
    chosen: Vec<Aes>,
    choices: Vec<u128>,
    /// The PRF's counters, which never go back.
    sent: u64,
    received: u64,
}

impl Cope {
    /// The first `bits` choices of `ots` are the bits of our key share.
    /// `nonces` is particular to the run and the channel.
    pub(crate) fn new(ots: &[RandomOts], bits: usize, me: usize, nonces: &Hash) -> Self {
        let peer = ots[0].peer;
        let stream = |seed: u128, sender: usize, receiver: usize, bit: usize| {
            let nonce = nonces.clone().with_number(sender).with_number(receiver).with_number(bit);
            Aes::new(seed).with_nonce(nonce.block())
        };
        let pairs = (0..bits).zip(ots.iter().flat_map(|ots| &ots.sent));
        let chosen = (0..bits).zip(ots.iter().flat_map(|ots| &ots.received));
        Self {
            peer,
            pairs: pairs.map(|(bit, pair)| pair.map(|seed| stream(seed, me, peer, bit))).collect(),
            chosen: chosen.map(|(bit, &seed)| stream(seed, peer, me, bit)).collect(),
            choices: ots.iter().map(|ots| ots.choices).collect(),
            sent: 0,
            received: 0,
        }
    }

    /// Our key share, as the OTs fixed it.
    pub(crate) fn key<F: GadgetField>(&self) -> F {
        bytemuck::pod_read_unaligned(&bytemuck::cast_slice(&self.choices)[..F::BYTES])
    }

    /// Writes the corrections for up to [`crate::LANES`] values, and adds our shares to `macs`.
    pub(crate) fn send<F: GadgetField>(
        &mut self,
        x: &[F],
        corrections: &mut [u64],
        macs: &mut [F],
    ) {
        let (blocks, mut sums) = (x.len() * F::PAD_BLOCKS, GadgetSums::new(x.len()));
        let (t0, t1) = (&mut [0; MOST_PAD_BLOCKS][..blocks], &mut [0; MOST_PAD_BLOCKS][..blocks]);
        let planes = corrections.chunks_exact_mut(x.len() * F::BYTES / 8);
        for ([k0, k1], plane) in self.pairs.iter().rev().zip(planes) {
            k0.counter(self.sent, t0);
            k1.counter(self.sent, t1);
            sums.send_plane(t0, t1, x, plane);
        }
        self.sent += blocks as u64;
        macs.iter_mut().zip(sums.take()).for_each(|(mac, t)| *mac -= t);
    }

    /// Sets `macs` to our shares for the peer's values.
    pub(crate) fn receive<F: GadgetField>(&mut self, corrections: &[u64], macs: &mut [F]) {
        let (blocks, mut sums) = (macs.len() * F::PAD_BLOCKS, GadgetSums::<F>::new(macs.len()));
        let (t, mut bits) =
            (&mut [0; MOST_PAD_BLOCKS][..blocks], vec![0; macs.len() * F::BYTES / 8]);
        let planes = corrections.chunks_exact(macs.len() * F::BYTES / 8);
        for (bit, plane) in (0..F::BITS).rev().zip(planes) {
            self.chosen[bit].counter(self.received, t);
            if bit % 64 == 63 {
                bits.fill((self.choices[bit / 128] >> (bit % 128 - 63)) as u64);
            }
            sums.receive_plane(t, &bits, bit % 64, plane);
        }
        self.received += blocks as u64;
        macs.iter_mut().zip(sums.take()).for_each(|(mac, q)| *mac = q);
    }
}

#[cfg(test)]
mod tests {
    use algebra::{Field, P128};

    use super::*;

    #[test]
    fn equal_values_never_give_equal_corrections() {
        // With equal seeds, only the nonces tell the bits' streams apart.
        let ots = RandomOts { peer: 1, sent: vec![[1, 2]; 128], choices: 0, received: Vec::new() };
        let mut cope = Cope::new(&[ots], 128, 0, &Hash::new("test"));
        let mut words = vec![0; 2 * 3 * 256];
        for corrections in words.chunks_mut(3 * 256) {
            cope.send(&[P128::ONE; 3], corrections, &mut [P128::ZERO; 3]);
        }
        assert_eq!(words.iter().collect::<std::collections::HashSet<_>>().len(), words.len());
    }
}
