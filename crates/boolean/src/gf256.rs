//! The field of AES, GF(2⁸) modulo x⁸ + x⁴ + x³ + x + 1. A product has no branch or lookup.

/// x⁸.
pub const OVERFLOW: u8 = 0x1b;

#[inline]
pub fn times(a: u8, b: u8) -> u8 {
    let step = |sum: u8, bit: u32| (sum << 1) ^ ((sum >> 7) * OVERFLOW) ^ ((b >> bit & 1) * a);
    (0..8).rev().fold(0, step)
}

/// Eight products at once, byte by byte.
#[inline]
pub fn times_each(a: u64, b: u64) -> u64 {
    const LOWEST: u64 = u64::MAX / 0xff;
    let step = |sum: u64, bit: u32| {
        let doubled = ((sum << 1) & !LOWEST) ^ (((sum >> 7) & LOWEST) * u64::from(OVERFLOW));
        doubled ^ ((((b >> bit) & LOWEST) * 0xff) & a)
    };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_in_one_word_leave_their_neighbours_alone() {
        for [a, b] in (0..=u16::MAX).map(u16::to_le_bytes) {
            let (left, right) = ([a, b, !a, a, 0xff, b, 0, a], [b, a, b, !b, b, 0xff, a, b]);
            let products = times_each(u64::from_le_bytes(left), u64::from_le_bytes(right));
            assert_eq!(products.to_le_bytes(), std::array::from_fn(|i| times(left[i], right[i])));
        }
    }
}
