//! The x86-64 kernels. One macro writes them for 128, 256 and 512 bits.

use std::arch::asm;
use std::arch::x86_64::*;
use std::array;

use bytemuck::cast;

use super::Level;
use super::aes::Mode;

pub type RoundKeys = [__m128i; 11];

pub fn levels() -> impl Iterator<Item = Level> {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    let detected = [
        (Level::Avx2, has!("avx2", "bmi2", "aes", "pclmulqdq")),
        (Level::Vaes, has!("vaes", "vpclmulqdq")),
        (Level::Avx512, has!("avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512ifma")),
    ];
    detected.into_iter().map_while(|(level, present)| present.then_some(level))
}

#[target_feature(enable = "avx2,bmi2")]
pub fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
    work()
}

#[target_feature(enable = "avx2,bmi2,avx512f,avx512bw,avx512dq,avx512vl")]
pub fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// FIPS 197, section 5.2.
#[target_feature(enable = "avx2,aes")]
pub fn expand_key(key: u128) -> RoundKeys {
    let mut keys: RoundKeys = [cast(key); 11];
    let rotated_last_word = _mm_set1_epi32(0x0c0f_0e0d);
    for (i, constant) in [1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36].into_iter().enumerate() {
        // With four equal columns ShiftRows does nothing, which leaves SubWord.
        let last = _mm_shuffle_epi8(keys[i], rotated_last_word);
        let substituted = _mm_aesenclast_si128(last, _mm_set1_epi32(constant));
        let pairs = _mm_xor_si128(keys[i], _mm_slli_si128::<4>(keys[i]));
        let prefixes = _mm_xor_si128(pairs, _mm_slli_si128::<8>(pairs));
        keys[i + 1] = _mm_xor_si128(prefixes, substituted);
    }
    keys
}

macro_rules! kernels {
    ($name:ident, $features:literal, $vector:ty, $register:ident, $blocks:literal, $splat:expr,
     $xor:ident, $add:ident, $round:ident, $last_round:ident, $clmul:ident, $shift:ident) => {
        mod $name {
            use super::*;

            type Blocks = [u128; $blocks];

            #[inline]
            #[target_feature(enable = $features)]
            fn encrypt<const WAYS: usize>(keys: &RoundKeys, x: &mut [$vector; WAYS]) {
                for round in 0..11 {
                    let key = $splat(keys[round]);
                    for x in x.iter_mut() {
                        *x = match round {
                            0 => $xor(*x, key),
                            10 => $last_round(*x, key),
                            _ => $round(*x, key),
                        };
                        // SAFETY: it is empty. It keeps the ways interleaved, which the compiler
                        // would otherwise run one after another, at each round's full latency.
                        unsafe {
                            asm!(
                                "/* {} */",
                                inout($register) * x,
                                options(nomem, nostack, preserves_flags)
                            )
                        };
                    }
                }
            }

            /// Runs `WAYS` vectors at a time from block `done`; returns how far it got.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn aes<const WAYS: usize>(
                keys: &RoundKeys,
                mode: Mode,
                input: &[u128],
                output: &mut [u128],
                done: usize,
            ) -> usize {
                let (Mode::Counter { first } | Mode::Hash { first, .. }) = mode;
                let step = $splat(cast($blocks as u128));
                let start = $splat(cast(u128::from(first.wrapping_add(done as u64))));
                let mut next = $add(start, cast::<Blocks, _>(array::from_fn(|i| i as u128)));
                let mut position = || {
                    let following = $add(next, step);
                    std::mem::replace(&mut next, following)
                };
                let outputs = output[done..].as_chunks_mut::<$blocks>().0.as_chunks_mut::<WAYS>().0;
                if let Mode::Hash { offset, .. } = mode {
                    let inputs = input[done..].as_chunks::<$blocks>().0.as_chunks::<WAYS>().0;
                    for (output, input) in outputs.iter_mut().zip(inputs) {
                        let mut x = [step; WAYS];
                        for i in 0..WAYS {
                            x[i] = $xor(cast(input[i]), $splat(cast(offset)));
                        }
                        encrypt(keys, &mut x);
                        let inner = x;
                        for i in 0..WAYS {
                            x[i] = $xor(inner[i], position());
                        }
                        encrypt(keys, &mut x);
                        for i in 0..WAYS {
                            output[i] = cast($xor(x[i], inner[i]));
                        }
                    }
                } else {
                    for output in outputs.iter_mut() {
                        let mut x = [step; WAYS];
                        for i in 0..WAYS {
                            x[i] = position();
                        }
                        encrypt(keys, &mut x);
                        for i in 0..WAYS {
                            output[i] = cast(x[i]);
                        }
                    }
                }
                done + outputs.len() * WAYS * $blocks
            }

            /// Adds the products of whole vectors to `sums`; returns how many blocks that took.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn carryless_dot(a: &[u128], b: &[u128], sums: &mut [u128; 3]) -> usize {
                let (a, b) = (a.as_chunks::<$blocks>().0, b.as_chunks::<$blocks>().0);
                let [mut low, mut middle, mut high]: [$vector; 3] = [cast([0_u128; $blocks]); 3];
                for (&a, &b) in a.iter().zip(b) {
                    let (a, b) = (cast(a), cast(b));
                    low = $xor(low, $clmul::<0x00>(a, b));
                    middle = $xor(middle, $xor($clmul::<0x01>(a, b), $clmul::<0x10>(a, b)));
                    high = $xor(high, $clmul::<0x11>(a, b));
                }
                for (sum, vector) in sums.iter_mut().zip([low, middle, high]) {
                    cast::<_, Blocks>(vector).into_iter().for_each(|block| *sum ^= block);
                }
                $blocks * a.len().min(b.len())
            }

            /// Multiplies whole vectors in GF(2¹²⁸); returns how many blocks that took.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn binary_products(a: &mut [u128], b: &[u128]) -> usize {
                let (a, b) = (a.as_chunks_mut::<$blocks>().0, b.as_chunks::<$blocks>().0);
                let tail: $vector = $splat(cast(0x87_u128));
                // low + x⁶⁴·high, where x¹²⁸ is the tail.
                let fold =
                    |low, high| $xor($xor(low, $shift::<8>(high)), $clmul::<0x01>(high, tail));
                for (product, &b) in a.iter_mut().zip(b) {
                    let (a, b) = (cast(*product), cast(b));
                    let middle = $xor($clmul::<0x01>(a, b), $clmul::<0x10>(a, b));
                    *product = cast(fold($clmul::<0x00>(a, b), fold(middle, $clmul::<0x11>(a, b))));
                }
                $blocks * a.len().min(b.len())
            }
        }
    };
}

kernels! { xmm, "avx2,aes,pclmulqdq", __m128i, xmm_reg, 1, std::convert::identity::<__m128i>,
_mm_xor_si128, _mm_add_epi64, _mm_aesenc_si128, _mm_aesenclast_si128, _mm_clmulepi64_si128,
_mm_bslli_si128 }
kernels! { ymm, "avx2,vaes,vpclmulqdq", __m256i, ymm_reg, 2, _mm256_broadcastsi128_si256,
_mm256_xor_si256, _mm256_add_epi64, _mm256_aesenc_epi128, _mm256_aesenclast_epi128,
_mm256_clmulepi64_epi128, _mm256_bslli_epi128 }
kernels! { zmm, "avx512f,avx512bw,vaes,vpclmulqdq", __m512i, zmm_reg, 4, _mm512_broadcast_i32x4,
_mm512_xor_si512, _mm512_add_epi64, _mm512_aesenc_epi128, _mm512_aesenclast_epi128,
_mm512_clmulepi64_epi128, _mm512_bslli_epi128 }

/// # Safety
/// `level` was detected, and is not the portable one.
#[inline]
pub unsafe fn aes(level: Level, keys: &RoundKeys, mode: Mode, input: &[u128], output: &mut [u128]) {
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 => zmm::aes::<8>(keys, mode, input, output, 0),
            Level::Vaes => ymm::aes::<8>(keys, mode, input, output, 0),
            _ => xmm::aes::<8>(keys, mode, input, output, 0),
        };
        if done < output.len() {
            let done = xmm::aes::<4>(keys, mode, input, output, done);
            xmm::aes::<1>(keys, mode, input, output, done);
        }
    }
}

/// The coefficients of 1, x⁶⁴ and x¹²⁸.
///
/// # Safety
/// `level` was detected, and is not the portable one.
#[inline]
pub unsafe fn carryless_dot(level: Level, a: &[u128], b: &[u128]) -> [u128; 3] {
    let mut sums = [0; 3];
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 if a.len() >= 8 => zmm::carryless_dot(a, b, &mut sums),
            Level::Vaes if a.len() >= 8 => ymm::carryless_dot(a, b, &mut sums),
            _ => 0,
        };
        xmm::carryless_dot(&a[done..], &b[done..], &mut sums);
    }
    sums
}

/// # Safety
/// `level` was detected, and is not the portable one.
pub unsafe fn binary_products(level: Level, a: &mut [u128], b: &[u128]) {
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 => zmm::binary_products(a, b),
            Level::Vaes => ymm::binary_products(a, b),
            _ => 0,
        };
        xmm::binary_products(&mut a[done..], &b[done..]);
    }
}
