//! AES-128 in counter mode.

use algebra::Field;
use algebra::kernels::Aes;
use bytemuck::{Pod, bytes_of_mut, cast_slice, cast_slice_mut, try_cast_slice_mut};

const BUFFER_BLOCKS: usize = 64;

/// A secret stream's key and nonce.
pub type Seed = [u128; 2];

/// A stream of pseudorandom bytes. It is not `Clone`, so that no part is used twice.
pub struct Prg {
    cipher: Aes,
    counter: u64,
    buffer: Box<[u128; BUFFER_BLOCKS]>,
    used: usize,
}

impl Prg {
    pub fn from_entropy() -> Self {
        let mut seed = Seed::default();
        getrandom::fill(bytes_of_mut(&mut seed)).expect("the operating system gives no randomness");
        Self::from_secret(seed)
    }

    /// For coins and challenges, which hide nothing. Stored LowGear keys depend on this stream.
    pub fn from_seed(seed: u128) -> Self {
        Self::from_secret([seed, 0])
    }

    pub fn from_secret([key, nonce]: Seed) -> Self {
        let buffer = Box::new([0; BUFFER_BLOCKS]);
        Self {
            cipher: Aes::new(key).with_nonce(nonce),
            counter: 0,
            buffer,
            used: 16 * BUFFER_BLOCKS,
        }
    }

    #[inline]
    pub fn fill_bytes(&mut self, mut bytes: &mut [u8]) {
        loop {
            let ready = &cast_slice::<_, u8>(&self.buffer[..])[self.used..];
            if let Some(enough) = ready.get(..bytes.len()) {
                bytes.copy_from_slice(enough);
                self.used += bytes.len();
                return;
            }
            let (head, rest) = bytes.split_at_mut(ready.len());
            head.copy_from_slice(ready);
            bytes = rest;
            // Long requests skip the buffer, when they are aligned.
            let bulk = bytes.len() / size_of_val(&*self.buffer) * size_of_val(&*self.buffer);
            if let Ok(blocks) = try_cast_slice_mut(&mut bytes[..bulk]) {
                self.cipher.counter(self.counter, blocks);
                self.counter += blocks.len() as u64;
                bytes = &mut bytes[bulk..];
            }
            self.cipher.counter(self.counter, &mut self.buffer[..]);
            self.counter += BUFFER_BLOCKS as u64;
            self.used = 0;
        }
    }

    /// Uniform bytes. For a field element use [`Prg::element`].
    #[inline]
    pub fn random<T: Pod>(&mut self) -> T {
        let mut value = T::zeroed();
        self.fill_bytes(bytes_of_mut(&mut value));
        value
    }

    /// Exactly uniform, by rejection.
    #[inline]
    pub fn element<F: Field>(&mut self) -> F {
        loop {
            let candidate: F = self.random();
            if candidate.is_canonical() {
                return candidate;
            }
        }
    }

    pub fn elements<F: Field>(&mut self, count: usize) -> Vec<F> {
        let mut elements = vec![F::ZERO; count];
        self.fill_bytes(cast_slice_mut(&mut elements));
        for element in elements.iter_mut().filter(|element| !element.is_canonical()) {
            *element = self.element();
        }
        elements
    }
}

#[cfg(test)]
mod tests {
    use aes::cipher::{BlockCipherEncrypt, KeyInit};
    use algebra::kernels::Cpu;

    use super::*;

    #[test]
    fn the_stream_is_counter_mode_however_it_is_read() {
        let mut want = vec![0; 400];
        Aes::new(9).counter(0, &mut want);
        let (mut prg, mut got) = (Prg::from_seed(9), vec![0; 6400]);
        let mut rest = &mut got[..];
        for length in [0, 1, 15, 1008, 0, 3000, 7, 2369] {
            prg.fill_bytes(rest.split_off_mut(..length).unwrap());
        }
        assert_eq!(got, cast_slice::<u128, u8>(&want));
    }

    #[test]
    fn a_nonce_is_added_to_the_counter_on_every_processor() {
        const NONCE: u128 = 0x0123_4567_89ab_cdef << 64 | 0x40;
        let stream: [u128; 32] = Prg::from_secret([9, NONCE]).random();
        let reference = aes::Aes128::new(&9_u128.to_le_bytes().into());
        for (counter, block) in (0..).zip(stream) {
            let mut want = (counter ^ NONCE).to_le_bytes().into();
            reference.encrypt_block(&mut want);
            assert_eq!(block.to_le_bytes(), want[..]);
        }
        for cpu in Cpu::all() {
            let mut blocks = [0; 32];
            Aes::on(cpu, 9).with_nonce(NONCE).counter(0, &mut blocks);
            assert_eq!(blocks, stream);
        }
    }

    #[test]
    fn fresh_generators_differ() {
        assert_ne!(Prg::from_entropy().random::<u128>(), Prg::from_entropy().random());
    }
}
