//! The tweakable correlation-robust hash that turns correlated OTs into random ones.

use algebra::kernels::Aes;

/// One guess tests all the hashes under a key at once, so q of them leave 2¹²⁸/q work (Guo, Katz,
/// Wang, Weng and Yu, ePrint 2019/1168).
pub const HASHES_A_KEY: u64 = 4096;

/// Hands out its own tweaks, so that none repeats. Both ends of an OT keep one in step.
pub struct OtHash {
    /// Its stream is the keys, one for each [`HASHES_A_KEY`] tweaks.
    keys: Aes,
    /// With the number of its key.
    permutation: (u64, Aes),
    next_tweak: u64,
}

fn permutation(keys: &Aes, number: u64) -> (u64, Aes) {
    let mut key = [0];
    keys.counter(number, &mut key);
    (number, Aes::new(key[0]))
}

impl OtHash {
    /// The seed is public, and particular to one run, pair and direction.
    pub fn new(seed: u128) -> Self {
        let keys = Aes::new(seed);
        Self { permutation: permutation(&keys, 0), keys, next_tweak: 0 }
    }

    /// Writes H(xᵢ ⊕ offset, tᵢ) for each offset and its output, under the same fresh tweaks tᵢ.
    #[inline]
    pub fn apply<const N: usize>(&mut self, input: &[u128], mut outputs: [(u128, &mut [u128]); N]) {
        assert!(outputs.iter().all(|(_, output)| output.len() == input.len()));
        let mut done = 0;
        while done < input.len() {
            let (tweak, number) = (self.next_tweak, self.next_tweak / HASHES_A_KEY);
            if self.permutation.0 != number {
                self.permutation = permutation(&self.keys, number);
            }
            let part = done..input.len().min(done + (HASHES_A_KEY - tweak % HASHES_A_KEY) as usize);
            for (offset, output) in &mut outputs {
                let (input, output) = (&input[part.clone()], &mut output[part.clone()]);
                self.permutation.1.tweaked_hash(tweak, *offset, input, output);
            }
            self.next_tweak += part.len() as u64;
            done = part.end;
        }
    }

    /// Makes the next hash the first under its key.
    pub fn rekey(&mut self) {
        self.next_tweak = self.next_tweak.next_multiple_of(HASHES_A_KEY);
    }

    /// For a caller that numbers its hashes itself, and so sees to it that no tweak repeats.
    pub fn at(&mut self, tweak: u64) -> &mut Self {
        self.next_tweak = tweak;
        self
    }

    /// The same hash, for another thread of such a caller.
    pub fn twin(&self) -> Self {
        Self { keys: self.keys.clone(), permutation: self.permutation.clone(), ..*self }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn hashes(hash: &mut OtHash, count: usize) -> Vec<u128> {
        let mut output = vec![0; count];
        hash.apply(&vec![5; count], [(0, &mut output)]);
        output
    }

    #[test]
    fn equal_inputs_never_hash_alike() {
        let (mut hash, mut seen) = (OtHash::new(7), HashSet::new());
        for length in 1..140 {
            assert!(hashes(&mut hash, length).into_iter().all(|block| seen.insert(block)));
        }
    }

    #[test]
    fn each_key_serves_4096_hashes_however_they_are_asked_for() {
        let (mut keys, mut want) = ([0; 3], vec![0; 3 * 4096]);
        Aes::new(7).counter(0, &mut keys);
        for ((first, key), part) in (0..).step_by(4096).zip(keys).zip(want.chunks_mut(4096)) {
            Aes::new(key).tweaked_hash(first, 0, &[5; 4096], part);
        }
        let hash = &mut OtHash::new(7);
        assert_eq!([1, 4094, 0, 8000, 193].map(|count| hashes(hash, count)).concat(), want);
        assert_eq!(hashes(hash.at(4090), 9), want[4090..4099]);
        hash.rekey();
        assert_eq!(hashes(hash, 2), want[8192..8194]);
    }
}
