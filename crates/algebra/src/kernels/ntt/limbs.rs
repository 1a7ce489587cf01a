//! Sums of limbs times public weights, from which integers of any size get their residues.

use crate::Modulus;

/// A limb is kept less this, so that products are smaller.
const MIDDLE: u64 = 1 << (Limb::BITS - 1);
/// A natural number below 2⁵² in the low bits of this double adds to its value.
const ALIGNER: f64 = (1_u64 << 52) as f64;

/// A natural number of at most [`Limb::BITS`] bits, in the form that the kernels take.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Limb(f64);

impl Limb {
    pub const BITS: usize = 50;

    #[inline(always)]
    pub fn new(word: u64) -> Self {
        Self(f64::from_bits(word | ALIGNER.to_bits()) - (ALIGNER + MIDDLE as f64))
    }

    #[inline(always)]
    pub(super) fn word(self) -> u64 {
        (self.0 + (ALIGNER + MIDDLE as f64)).to_bits() ^ ALIGNER.to_bits()
    }
}

/// The factor of each limb, and a constant, modulo one prime.
pub struct Weights {
    pub(super) factors: Vec<u64>,
    pub(super) constant: u64,
    /// The same as centred doubles, with the constant making up for [`MIDDLE`].
    #[cfg(target_arch = "x86_64")]
    pub(super) centred: (Vec<f64>, f64),
}

impl Weights {
    /// All are residues.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn new(q: Modulus, factors: Vec<u64>, constant: u64) -> Self {
        #[cfg(target_arch = "x86_64")]
        let centred = {
            let shifted =
                factors.iter().fold(constant, |sum, &each| q.add(sum, q.mul(each, MIDDLE)));
            (factors.iter().map(|&each| q.centre(each) as f64).collect(), q.centre(shifted) as f64)
        };
        Self {
            factors,
            constant,
            #[cfg(target_arch = "x86_64")]
            centred,
        }
    }
}
