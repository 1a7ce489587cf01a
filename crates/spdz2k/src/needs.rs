//! The widths of masks, and what work in the ring takes from the field.

use std::marker::PhantomData;

use algebra::PrimeField;
use spdz::Demand;
use spdz::cost::Tally;

use crate::{BITS, SECURITY, masks};

fn log_above(parties: usize) -> usize {
    parties.next_power_of_two().ilog2() as usize
}

/// Of each party's padding, so that all masks add up to less than 2¹²⁷. A bit needs none.
pub fn padding(bits: usize, parties: usize) -> Option<usize> {
    (bits > 1).then(|| 127 - BITS - log_above(parties))
}

/// Of one masked value.
pub fn leak(bits: usize, parties: usize) -> f64 {
    (2_f64.powi(bits as i32) - 1.0)
        / 2_f64.powi((BITS + padding(bits, parties).unwrap_or(0)) as i32)
}

pub fn is_hidden(leak: f64) -> bool {
    leak <= 0.5_f64.powi(SECURITY.bits() as i32)
}

/// Of a₀b₁ + a₁b₀, the largest term of a triple.
pub fn term_bits(parties: usize) -> usize {
    BITS + 1 + 2 * log_above(parties)
}

/// Follows the calls of a [`crate::Bridge`], each with its count.
pub struct Needs<F> {
    tally: Tally,
    leak: f64,
    field: PhantomData<F>,
}

impl<F: PrimeField> Needs<F> {
    pub fn new(parties: usize) -> Self {
        Self { tally: Tally::new(parties, F::BYTES), leak: 0.0, field: PhantomData }
    }

    pub fn to_ring(&mut self, count: usize, bits: usize) {
        let parties = self.tally.bytes.len();
        self.leak += count as f64 * leak(bits, parties);
        if let Some(width) = padding(bits, parties) {
            *self.tally.demand.paddings.entry(width).or_default() += count;
        }
        masks::requests::<F>(parties, count).iter().for_each(|all| self.tally.input(all));
    }

    pub fn to_field(&mut self, count: usize) {
        self.tally.demand.bits += BITS * count;
        self.tally.demand.triples += (BITS - 1) * count;
        self.to_ring(BITS * count, 1);
    }

    pub fn multiply(&mut self, count: usize) {
        *self.tally.demand.paddings.entry(BITS / 2).or_default() += 4 * count;
        self.tally.demand.triples += 3 * count;
        self.to_ring(4 * count, term_bits(self.tally.bytes.len()));
    }

    /// How often all those calls can be made before the masks hide too little.
    pub fn most_times(&self) -> usize {
        (0.5_f64.powi(SECURITY.bits() as i32) / self.leak) as usize
    }

    pub fn demand(mut self) -> Demand {
        self.tally.provide_for_making::<F>();
        self.tally.demand
    }
}
