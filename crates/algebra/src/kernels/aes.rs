//! AES-128 on many blocks under one key.

use aes::cipher::{Array, BlockCipherEncrypt, KeyInit};

#[cfg(target_arch = "x86_64")]
use super::x86;
use super::{Cpu, Level};

/// An expanded key. Blocks are little-endian integers.
#[derive(Clone)]
pub struct Aes(Schedule);

#[derive(Clone)]
enum Schedule {
    /// The `aes` crate, which also covers ARM's instructions.
    /// The number is the nonce.
    Portable(Box<aes::Aes128>, u128),
    #[cfg(target_arch = "x86_64")]
    X86(Level, x86::RoundKeys),
}

/// What a kernel does with each block x, at its position i.
#[derive(Clone, Copy)]
pub(super) enum Mode {
    /// π(first + i).
    Counter { first: u64 },
    /// π(π(x ⊕ offset) ⊕ (first + i)) ⊕ π(x ⊕ offset).
    Hash { first: u64, offset: u128 },
}

impl Aes {
    pub fn new(key: u128) -> Self {
        Self::on(Cpu::best(), key)
    }

    pub fn on(cpu: Cpu, key: u128) -> Self {
        Self(match cpu.0 {
            Level::Portable => {
                Schedule::Portable(aes::Aes128::new(&key.to_le_bytes().into()).into(), 0)
            }
            // SAFETY: every level above the portable one has AES-NI.
            #[cfg(target_arch = "x86_64")]
            level => Schedule::X86(level, unsafe { x86::expand_key(key) }),
        })
    }

    /// Turns π into x ↦ π(x ⊕ `nonce`). Every secret stream takes a nonce of its own, so that one
    /// guess of a key cannot be tried against many streams at once.
    #[must_use]
    pub fn with_nonce(mut self, nonce: u128) -> Self {
        let whitening = match &mut self.0 {
            Schedule::Portable(_, whitening) => whitening,
            // The first round key is added to the block before all else.
            #[cfg(target_arch = "x86_64")]
            Schedule::X86(_, keys) => bytemuck::cast_mut(&mut keys[0]),
        };
        *whitening ^= nonce;
        self
    }

    /// Fills `blocks` with the encryptions of `first`, `first` + 1, and so on.
    #[inline]
    pub fn counter(&self, first: u64, blocks: &mut [u128]) {
        self.run(Mode::Counter { first }, &[], blocks);
    }

    /// π(π(x) ⊕ t) ⊕ π(x) for each x in `input` ⊕ `offset`, with tweaks t from `first` upwards
    /// (Guo, Katz, Wang and Yu, ePrint 2019/074).
    #[inline]
    pub fn tweaked_hash(&self, first: u64, offset: u128, input: &[u128], output: &mut [u128]) {
        assert_eq!(input.len(), output.len());
        self.run(Mode::Hash { first, offset }, input, output);
    }

    /// Adds what [`Aes::counter`] gives to `sums`, and then those to `totals`.
    #[inline(always)]
    pub fn add_counter(&self, first: u64, sums: &mut [u128], totals: &mut [u128]) {
        assert_eq!(sums.len(), totals.len());
        match &self.0 {
            Schedule::Portable(..) => self.add_counter_in_steps(first, sums, totals),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            Schedule::X86(level, keys) => unsafe {
                x86::add_counter(*level, keys, first, sums, totals);
            },
        }
    }

    #[inline(never)]
    fn add_counter_in_steps(&self, first: u64, sums: &mut [u128], totals: &mut [u128]) {
        let mut stream = vec![0; sums.len()];
        self.counter(first, &mut stream);
        crate::blocks::add(sums, &stream);
        crate::blocks::add(totals, sums);
    }

    #[inline]
    fn run(&self, mode: Mode, input: &[u128], output: &mut [u128]) {
        match &self.0 {
            Schedule::Portable(cipher, nonce) => portable(cipher, *nonce, mode, input, output),
            // SAFETY: the level was detected.
            #[cfg(target_arch = "x86_64")]
            Schedule::X86(level, keys) => unsafe { x86::aes(*level, keys, mode, input, output) },
        }
    }
}

fn portable(cipher: &aes::Aes128, nonce: u128, mode: Mode, input: &[u128], output: &mut [u128]) {
    let encrypt = |blocks: &mut [u128]| {
        blocks.iter_mut().for_each(|block| *block ^= nonce);
        cipher.encrypt_blocks(Array::cast_slice_from_core_mut(bytemuck::cast_slice_mut(blocks)));
    };
    let position = |first: u64, i: usize| u128::from(first.wrapping_add(i as u64));
    match mode {
        Mode::Counter { first } => {
            output.iter_mut().enumerate().for_each(|(i, block)| *block = position(first, i));
            encrypt(output);
        }
        Mode::Hash { first, offset } => {
            let mut inner: Vec<u128> = input.iter().map(|x| x ^ offset).collect();
            encrypt(&mut inner);
            for (i, block) in output.iter_mut().enumerate() {
                *block = inner[i] ^ position(first, i);
            }
            encrypt(output);
            output.iter_mut().zip(inner).for_each(|(block, inner)| *block ^= inner);
        }
    }
}
