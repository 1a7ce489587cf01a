//! The public code of learning parity with noise: a short secret times it, plus noise, looks uniform.

use net::{Abort, Mesh};

/// How many elements of the secret enter each output. It is odd, so that bits cannot all cancel.
pub const TERMS: usize = 11;

/// One secret gives at most `trees` runs of 2^`depth` outputs, with one noisy output in each.
#[derive(Clone, Copy)]
pub struct Code {
    pub trees: usize,
    pub depth: usize,
    /// The length of the secret, a power of two.
    pub secret: usize,
}

impl Code {
    /// Rows of so few terms need twice the noise that estimates for dense codes ask for. See
    /// `docs/spec/silent.md`.
    pub const SMALL: Self = Self { trees: 1700, depth: 9, secret: 1 << 16 };
    pub const LARGE: Self = Self { trees: 2340, depth: 10, secret: 1 << 17 };
    /// Gives the first base of `SMALL`. A secret this short needs shorter runs, against algebraic
    /// attacks.
    pub const START: Self = Self { trees: 2155, depth: 5, secret: 1 << 13 };

    pub const fn leaves(self) -> usize {
        1 << self.depth
    }

    /// Of the public randomness for the next outputs. It is a coin, so nobody can search for a weak code.
    pub fn seed(mesh: &mut Mesh) -> Result<u128, Abort> {
        Ok(mesh.toss_coin()?.random())
    }

    /// The place in the secret that a random word picks.
    #[inline(always)]
    pub const fn place(self, drawn: u32) -> usize {
        drawn as usize & (self.secret - 1)
    }
}
