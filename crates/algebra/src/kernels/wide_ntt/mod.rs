//! The forward transform modulo p = 2¹²⁸ − c. Its portable fallback is the plain loop of
//! `bgv::Slots`.

mod avx2;
mod ifma;

use self::avx2::Avx2;
use self::ifma::Ifma;
use super::{Cpu, Level};

pub struct WideNtt(Kernel);

enum Kernel {
    Avx2(Avx2),
    Ifma(Ifma),
}

impl WideNtt {
    /// `roots` is in bit-reversed order. `None` if this machine or these sizes have no kernel.
    pub fn new(cpu: Cpu, c: u64, roots: &[[u64; 2]]) -> Option<Self> {
        match cpu.0 {
            _ if c >= 1 << 24 || !(16..=1 << 16).contains(&roots.len()) => None,
            Level::Portable => None,
            Level::Avx2 | Level::Vaes => Some(Self(Kernel::Avx2(Avx2::new(c, roots)))),
            Level::Avx512 => Some(Self(Kernel::Ifma(Ifma::new(c, roots)))),
        }
    }

    pub fn forward(&self, values: &mut [[u64; 2]]) {
        // SAFETY: a kernel exists only if its level was detected.
        unsafe {
            match &self.0 {
                Kernel::Avx2(kernel) => kernel.forward(values),
                Kernel::Ifma(kernel) => kernel.forward(values),
            }
        }
    }
}
