//! The field of AES, GF(2⁸) modulo x⁸ + x⁴ + x³ + x + 1. A product has no branch or lookup.

/// x⁸.
pub const OVERFLOW: u8 = 0x1b;

#[inline]
pub fn times(a: u8, b: u8) -> u8 {
    let step = |sum: u8, bit: u32| (sum << 1) ^ ((sum >> 7) * OVERFLOW) ^ ((b >> bit & 1) * a);
    (0..8).rev().fold(0, step)
}

pub fn power(base: u8, exponent: u8) -> u8 {
    let step =
        |power, bit: u32| times(times(power, power), [1, base][usize::from(exponent >> bit & 1)]);
    (0..8).rev().fold(1, step)
}

/// Zero for zero.
pub fn inverse(a: u8) -> u8 {
    power(a, 254)
}
