//! The values of binary polynomials at public points of GF(2¹²⁸).

use std::iter::{repeat_with, successors};

use algebra::{Field, Gf128};
use symmetric::Prg;

/// For each point α, its powers from 1 to α¹²⁸.
pub struct Points(Vec<Vec<Gf128>>);

impl Points {
    pub fn new(coin: &mut Prg, count: usize) -> Self {
        let generates_the_field = |point: &Gf128| point.pow(&[0, 1]) != *point;
        let points = repeat_with(|| coin.element()).filter(generates_the_field).take(count);
        let powers = |point| successors(Some(Gf128::ONE), move |&power| Some(power * point));
        Self(points.map(|point| powers(point).take(129).collect()).collect())
    }

    /// By Horner's rule, for 128 secret coefficients at a time.
    pub fn evaluate(&self, polynomial: &[u128]) -> Vec<Gf128> {
        let mut values = vec![Gf128::ZERO; self.0.len()];
        for word in polynomial.iter().rev() {
            let bits: [u128; 128] = std::array::from_fn(|i| word >> i & 1);
            for (value, powers) in values.iter_mut().zip(&self.0) {
                *value = *value * powers[128] + Gf128::dot(&bits, bytemuck::cast_slice(powers));
            }
        }
        values
    }
}
