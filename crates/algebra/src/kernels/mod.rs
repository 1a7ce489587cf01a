//! Batch kernels, chosen at run time. Each has a portable fallback that gives the same result.
//!
//! This module holds the workspace's only `unsafe` code. A [`Cpu`] can only come from detection,
//! so holding one proves that its instructions exist.

mod aes;
mod carryless;
mod lazy_add;
mod mask;
mod ntt;
mod prefetch;
mod transpose;
#[cfg(target_arch = "x86_64")]
mod wide_ntt;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod x86_carryless;

use std::sync::LazyLock;

pub use self::aes::Aes;
pub use self::mask::mask;
pub use self::ntt::{Limb, Ntt, Weights, powers_in_reversed_order};
pub use self::prefetch::prefetch;
#[cfg(target_arch = "x86_64")]
pub use self::wide_ntt::WideNtt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Portable,
    /// With AES-NI, PCLMULQDQ and BMI2.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// AES and carry-less products on 256 bits.
    #[cfg(target_arch = "x86_64")]
    Vaes,
    /// The same on 512 bits, with IFMA.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// A set of instructions that this machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu(Level);

static BEST: LazyLock<Cpu> = LazyLock::new(|| Cpu::all().pop().unwrap_or(Cpu::PORTABLE));

impl Cpu {
    pub const PORTABLE: Self = Self(Level::Portable);

    #[inline]
    pub fn best() -> Self {
        *BEST
    }

    /// Every set that this machine can run, the fastest last.
    pub fn all() -> Vec<Self> {
        let levels = std::iter::once(Level::Portable);
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(x86::levels());
        levels.map(Self).collect()
    }

    /// Runs plain loops compiled for this set's vectors. Mark `work` `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorized<T>(self, work: impl FnOnce() -> T) -> T {
        match self.0 {
            Level::Portable => work(),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 | Level::Vaes => unsafe { x86::with_avx2(work) },
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => unsafe { x86::with_avx512(work) },
        }
    }
}
