//! The inner loops of Gilboa's product sharing (MASCOT, ePrint 2016/505, Figure 2), which both
//! COPEe and triple generation run.
//!
//! Products are computed side by side in *lanes*. A *plane* holds one OT for each lane, all for
//! the same bit of the receiver's factor. Planes arrive from the top bit down.
//!
//! The sender's pads are t₀ and t₁. Where the paper sends t₀ − t₁ + x, we send t₀ + x encrypted
//! by XOR with t₁. The receiver learns the same, and any bytes are a valid message.

use bytemuck::cast_slice;

use crate::Field;
use crate::kernels::{Cpu, mask};

/// Sums of this many doubled 32-bit pieces fill a word.
const PLANES_PER_CARRY: usize = 32;

/// A field in which Σ gⁱ·bitᵢ is the element with those bits, for g = 2 or g = x.
pub trait GadgetField: Field {
    /// How many random 128-bit blocks make one element: within 2⁻⁸⁰, 2⁻¹⁰⁴ and 2⁻²²⁸ of uniform
    /// for the three primes.
    const PAD_BLOCKS: usize;

    /// Only for a field whose pads are wider than its elements.
    fn reduce_pad(blocks: &[u128]) -> Self;

    /// Writes words that stand for each aᵢ + xᵢ, where `a` may hold any words. They need not be
    /// canonical, and are as near to uniform as `a` is.
    fn add_lazily(a: &[u64], x: &[Self], sums: &mut [u64]);

    /// g·`piece` + `next`, unreduced.
    fn horner_step(piece: u64, next: u32) -> u64;

    /// g³²·`self` + Σ g^(64·i)·(`lows[i]` + g³²·`highs[i]`).
    fn absorb_pieces(self, lows: &[u64], highs: &[u64]) -> Self;
}

/// The inner product of each lane's OT outputs with the gadget vector.
pub struct GadgetSums<F> {
    totals: Vec<F>,
    /// The latest planes, summed in 32-bit pieces so that carries need no attention. The low halves
    /// of all words are apart from the high ones, so that no vector has to be shuffled.
    pieces: [Vec<u64>; 2],
    planes: usize,
    /// For a field narrower than its pads.
    reduced: Vec<u64>,
}

impl<F: GadgetField> GadgetSums<F> {
    const WORDS: usize = F::BYTES / 8;
    /// Words of pad for each word of an element: 1 or 2.
    const STRIDE: usize = 2 * F::PAD_BLOCKS / Self::WORDS;

    pub fn new(lanes: usize) -> Self {
        let pieces = [(); 2].map(|()| vec![0; lanes * Self::WORDS]);
        let reduced = vec![0; lanes * Self::WORDS * (Self::STRIDE - 1)];
        Self { totals: vec![F::ZERO; lanes], pieces, planes: 0, reduced }
    }

    /// The sender's step: adds t₀ to the sums and writes the corrections.
    pub fn send_plane(&mut self, t0: &[u128], t1: &[u128], x: &[F], corrections: &mut [u64]) {
        Cpu::best().vectorized(
            #[inline(always)]
            || {
                let t0 = Self::representatives(t0, &mut self.reduced);
                F::add_lazily(t0, x, corrections);
                let t1: &[u64] = cast_slice(t1);
                for (word, t1) in corrections.iter_mut().zip(t1.chunks_exact(Self::STRIDE)) {
                    *word ^= t1[0];
                }
                Self::add_plane(&mut self.pieces, t0.iter().copied());
                self.end_plane();
            },
        );
    }

    /// The receiver's step: adds t₀ + bit·x. For each word of `corrections`, `bits` has one that
    /// holds its lane's bit at `position`.
    pub fn receive_plane(
        &mut self,
        t: &[u128],
        bits: &[u64],
        position: usize,
        corrections: &[u64],
    ) {
        // The optimiser cannot see that this is 1, so it finds no condition to branch on.
        let one = mask(true).wrapping_neg();
        let masks = || bits.iter().map(|word| (word >> position & one).wrapping_neg());
        Cpu::best().vectorized(
            #[inline(always)]
            || {
                let mut pads: &[u64] = cast_slice(t);
                if Self::STRIDE > 1 {
                    // A pad of side 1 is not reduced: its even words encrypt the correction.
                    Self::representatives(t, &mut self.reduced);
                    for ((word, t), mask) in
                        self.reduced.iter_mut().zip(pads.chunks_exact(2)).zip(masks())
                    {
                        *word ^= (*word ^ t[0]) & mask;
                    }
                    pads = &self.reduced;
                }
                let terms = pads.iter().zip(corrections).zip(masks());
                let terms = terms.map(|((t, correction), mask)| t ^ correction & mask);
                Self::add_plane(&mut self.pieces, terms);
                self.end_plane();
            },
        );
    }

    /// The sums over the last `F::BITS` planes. The next plane starts new ones.
    pub fn take(&mut self) -> impl Iterator<Item = F> {
        assert_eq!(std::mem::take(&mut self.planes), F::BITS, "a product is incomplete");
        self.totals.iter_mut().map(|total| std::mem::replace(total, F::ZERO))
    }

    /// The words of the pads' elements. A pad as wide as an element stands for itself, unreduced.
    #[inline(always)]
    fn representatives<'a>(pads: &'a [u128], reduced: &'a mut [u64]) -> &'a [u64] {
        if Self::STRIDE == 1 {
            return cast_slice(pads);
        }
        let pads = pads.chunks_exact(F::PAD_BLOCKS);
        for (words, pad) in reduced.chunks_exact_mut(Self::WORDS).zip(pads) {
            words.copy_from_slice(F::reduce_pad(pad).words());
        }
        reduced
    }

    #[inline(always)]
    fn add_plane([lows, highs]: &mut [Vec<u64>; 2], words: impl Iterator<Item = u64>) {
        for ((low, high), word) in lows.iter_mut().zip(highs).zip(words) {
            *low = F::horner_step(*low, word as u32);
            *high = F::horner_step(*high, (word >> 32) as u32);
        }
    }

    #[inline(always)]
    fn end_plane(&mut self) {
        self.planes += 1;
        if self.planes.is_multiple_of(PLANES_PER_CARRY) {
            let [lows, highs] = self.pieces.each_ref().map(|x| x.chunks_exact(Self::WORDS));
            for ((total, lows), highs) in self.totals.iter_mut().zip(lows).zip(highs) {
                *total = total.absorb_pieces(lows, highs);
            }
            self.pieces.iter_mut().for_each(|pieces| pieces.fill(0));
        }
    }
}
