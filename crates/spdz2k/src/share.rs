//! One party's part of a secret modulo 2⁶⁴.

use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

/// Additive shares modulo 2¹²⁸ of a number whose lower half is the secret, and of its MAC.
#[derive(Clone, Copy, Default)]
pub struct RingShare {
    pub(crate) value: u128,
    pub(crate) mac: u128,
}

impl Add for RingShare {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value.wrapping_add(other.value), mac: self.mac.wrapping_add(other.mac) }
    }
}

impl Sub for RingShare {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { value: self.value.wrapping_sub(other.value), mac: self.mac.wrapping_sub(other.mac) }
    }
}

impl<Factor: Into<u128>> Mul<Factor> for RingShare {
    type Output = Self;

    fn mul(self, factor: Factor) -> Self {
        let factor = factor.into();
        Self { value: self.value.wrapping_mul(factor), mac: self.mac.wrapping_mul(factor) }
    }
}

impl Sum for RingShare {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), Add::add)
    }
}
