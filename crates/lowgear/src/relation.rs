//! What a proof shows, and its masks, challenges and responses.

use bgv::{BigUint, Integers, sample};
use symmetric::Prg;

use crate::scheme::Witness;

/// One polynomial of a proof's witness, or its lowest coefficients.
#[derive(Clone)]
pub struct Part {
    pub count: usize,
    /// No honest coefficient is larger.
    pub bound: BigUint,
    /// Masks and responses are in [−2^exponent, 2^exponent).
    pub exponent: usize,
}

#[derive(Clone)]
pub struct Relation {
    /// s and x; in characteristic two s, e and m.
    pub parts: Vec<Part>,
    /// V: how many masks there are.
    pub rows: usize,
    /// A challenge is 0 or one of so many powers of X, evenly spaced among all 2N.
    pub powers: usize,
}

/// A row of W: for each ciphertext a power of X, or `None` for zero.
pub type Challenge = Vec<Option<usize>>;

/// What a zero challenge is answered with: the key and nonce of the mask's stream.
pub type Seed = [u64; 4];

pub fn is_zero(challenge: &Challenge) -> bool {
    challenge.iter().all(Option::is_none)
}

impl Relation {
    pub fn response_words(&self) -> usize {
        self.parts.iter().map(|part| Integers::packed_words(part.count, part.exponent + 1)).sum()
    }

    pub(crate) fn mask(&self, seed: Seed) -> Witness {
        let mut prg = Prg::from_secret(bytemuck::cast(seed));
        self.parts.iter().map(|part| sample::wide(&mut prg, part.count, part.exponent)).collect()
    }

    pub(crate) fn unpack(&self, mut words: &[u64]) -> Option<Witness> {
        let parts = self.parts.iter().map(|part| {
            let own = words.split_off(..Integers::packed_words(part.count, part.exponent + 1))?;
            Integers::unpack(own, part.count, part.exponent + 1)
        });
        parts.collect()
    }

    /// Exactly uniform, by rejection.
    pub(crate) fn challenge(&self, coin: &mut Prg) -> Option<usize> {
        let spacing = 2 * self.parts[0].count / self.powers;
        loop {
            let choice = coin.random::<u32>() as usize % (2 * self.powers);
            if choice <= self.powers {
                return choice.checked_sub(1).map(|choice| choice * spacing);
            }
        }
    }

    /// mask + Σ challenge·witness, unless that is so near the edge that it could tell on a witness.
    pub(crate) fn respond(
        &self,
        seed: Seed,
        challenge: &Challenge,
        witnesses: &[Witness],
    ) -> Option<Vec<u64>> {
        if is_zero(challenge) {
            return Some(seed.to_vec());
        }
        let (mut words, mut hides) = (Vec::with_capacity(self.response_words()), true);
        for (index, (mut z, part)) in self.mask(seed).into_iter().zip(&self.parts).enumerate() {
            // A sum that wraps around lands as near the other edge, and is rejected too.
            for (witness, power) in witnesses.iter().zip(challenge) {
                power.inspect(|&power| z.add_rotated(&witness[index], power));
            }
            let edge = BigUint::from(1_u8) << part.exponent;
            hides &= z.is_within(&(edge - &part.bound * witnesses.len()));
            z.pack(&mut words);
        }
        hides.then_some(words)
    }
}
