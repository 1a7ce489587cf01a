//! The levels of x86-64, and its AES kernels. One macro writes those for 128, 256 and 512 bits.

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

/// Written out, since the compiler would keep a call, or a loop over the rounds, and with it half as
/// many instructions again.
macro_rules! encrypt {
    ($keys:ident, $x:ident, $register:ident, $splat:expr, [$xor:ident, $round:ident, $last:ident]) => {
        encrypt!($keys, $x, $register, $splat, 0 $xor 1 $round 2 $round 3 $round 4 $round 5 $round
            6 $round 7 $round 8 $round 9 $round 10 $last)
    };
    ($keys:ident, $x:ident, $register:ident, $splat:expr, $($number:literal $round:ident)*) => {$(
        let key = $splat($keys[$number]);
        for x in $x.iter_mut() {
            *x = $round(*x, key);
            // SAFETY: it is empty. It keeps the ways interleaved, which the compiler would
            // otherwise run one after another, at each round's full latency.
            unsafe { asm!("/* {} */", inout($register) *x, options(nomem, nostack, preserves_flags)) };
        }
    )*};
}

macro_rules! kernels {
    ($name:ident, $features:literal, $vector:ty, $register:ident, $blocks:literal, $splat:expr,
     $xor:ident, $add:ident, $round:ident, $last_round:ident) => {
        mod $name {
            use super::*;

            type Blocks = [u128; $blocks];

            /// Gives one vector after another of the counter from `first` + `done`.
            #[inline]
            #[target_feature(enable = $features)]
            fn positions(first: u64, done: usize) -> impl FnMut() -> $vector {
                let step = $splat(cast($blocks as u128));
                let start = $splat(cast(u128::from(first.wrapping_add(done as u64))));
                let mut next = $add(start, cast::<Blocks, _>(array::from_fn(|i| i as u128)));
                move || {
                    let following = $add(next, step);
                    std::mem::replace(&mut next, following)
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
                let (mut position, zero) = (positions(first, done), cast([0_u128; $blocks]));
                let outputs = output[done..].as_chunks_mut::<$blocks>().0.as_chunks_mut::<WAYS>().0;
                if let Mode::Hash { offset, .. } = mode {
                    let inputs = input[done..].as_chunks::<$blocks>().0.as_chunks::<WAYS>().0;
                    for (output, input) in outputs.iter_mut().zip(inputs) {
                        let mut x = [zero; WAYS];
                        for i in 0..WAYS {
                            x[i] = $xor(cast(input[i]), $splat(cast(offset)));
                        }
                        encrypt!(keys, x, $register, $splat, [$xor, $round, $last_round]);
                        let inner = x;
                        for i in 0..WAYS {
                            x[i] = $xor(inner[i], position());
                        }
                        encrypt!(keys, x, $register, $splat, [$xor, $round, $last_round]);
                        for i in 0..WAYS {
                            output[i] = cast($xor(x[i], inner[i]));
                        }
                    }
                } else {
                    for output in outputs.iter_mut() {
                        let mut x = [zero; WAYS];
                        for i in 0..WAYS {
                            x[i] = position();
                        }
                        encrypt!(keys, x, $register, $splat, [$xor, $round, $last_round]);
                        for i in 0..WAYS {
                            output[i] = cast(x[i]);
                        }
                    }
                }
                done + outputs.len() * WAYS * $blocks
            }

            /// Likewise.
            #[inline]
            #[target_feature(enable = $features)]
            pub fn add_counter<const WAYS: usize>(
                keys: &RoundKeys,
                first: u64,
                [sums, totals]: [&mut [u128]; 2],
                done: usize,
            ) -> usize {
                let (mut position, zero) = (positions(first, done), cast([0_u128; $blocks]));
                let sums = sums[done..].as_chunks_mut::<$blocks>().0.as_chunks_mut::<WAYS>().0;
                let totals = totals[done..].as_chunks_mut::<$blocks>().0.as_chunks_mut::<WAYS>().0;
                for (sums, totals) in sums.iter_mut().zip(totals) {
                    let mut x = [zero; WAYS];
                    for i in 0..WAYS {
                        x[i] = position();
                    }
                    encrypt!(keys, x, $register, $splat, [$xor, $round, $last_round]);
                    for i in 0..WAYS {
                        let sum = $xor(x[i], cast(sums[i]));
                        (sums[i], totals[i]) = (cast(sum), cast($xor(sum, cast(totals[i]))));
                    }
                }
                done + sums.len() * WAYS * $blocks
            }
        }
    };
}

kernels! { xmm, "avx2,aes", __m128i, xmm_reg, 1, std::convert::identity::<__m128i>,
_mm_xor_si128, _mm_add_epi64, _mm_aesenc_si128, _mm_aesenclast_si128 }
kernels! { ymm, "avx2,vaes", __m256i, ymm_reg, 2, _mm256_broadcastsi128_si256,
_mm256_xor_si256, _mm256_add_epi64, _mm256_aesenc_epi128, _mm256_aesenclast_epi128 }
kernels! { zmm, "avx512f,avx512bw,vaes", __m512i, zmm_reg, 4, _mm512_broadcast_i32x4,
_mm512_xor_si512, _mm512_add_epi64, _mm512_aesenc_epi128, _mm512_aesenclast_epi128 }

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

/// # Safety
/// `level` was detected, and is not the portable one.
#[inline(always)]
pub unsafe fn add_counter(
    level: Level,
    keys: &RoundKeys,
    first: u64,
    sums: &mut [u128],
    totals: &mut [u128],
) {
    // SAFETY: each level includes the instructions of those below it.
    unsafe {
        let done = match level {
            Level::Avx512 => zmm::add_counter::<8>(keys, first, [sums, totals], 0),
            Level::Vaes => ymm::add_counter::<8>(keys, first, [sums, totals], 0),
            _ => xmm::add_counter::<8>(keys, first, [sums, totals], 0),
        };
        if done < sums.len() {
            let done = xmm::add_counter::<4>(keys, first, [sums, totals], done);
            xmm::add_counter::<1>(keys, first, [sums, totals], done);
        }
    }
}
