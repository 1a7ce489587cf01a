//! The samplers by themselves, for benchmarks. A key is always ternary, since the lattice limits
//! cover no sparse one.

use algebra::{Field, P128};
use net::Abort;
use spdz::cost::Tally;
use spdz::{Demand, Party, Share, Stock};

use crate::keygen::{sample, sparse};

/// That of the paper's experiments (Rotaru et al., ePrint 2019/1300, section 7).
pub const WEIGHT: usize = 64;

#[derive(Clone, Copy, Debug)]
pub enum Sampler {
    Ternary,
    Binomial,
    ExpectedWeight,
    FixedWeight,
}

impl Sampler {
    /// For one polynomial. Its degree is a power of two, and above 64.
    pub fn draw(
        self,
        party: &mut Party<P128>,
        stock: &mut Stock<P128>,
        degree: usize,
    ) -> Result<Vec<Share<P128>>, Abort> {
        match self {
            Self::Ternary => sample::ternary(party, stock, degree),
            Self::Binomial => Ok(sample::binomial(party, stock, degree)?.0),
            Self::ExpectedWeight => sparse::expected_weight(party, stock, degree, WEIGHT),
            Self::FixedWeight => sparse::fixed_weight(party, stock, degree, WEIGHT),
        }
    }

    pub fn demand(self, parties: usize, degree: usize, polynomials: usize) -> Demand {
        let mut tally = Tally::new(parties, P128::BYTES);
        (0..polynomials).for_each(|_| match self {
            Self::Ternary => sample::tally_ternary(&mut tally, degree),
            Self::Binomial => sample::tally_binomial::<P128>(&mut tally, degree),
            Self::ExpectedWeight => sparse::tally_expected_weight(&mut tally, degree, WEIGHT),
            Self::FixedWeight => sparse::tally_fixed_weight::<P128>(&mut tally, degree, WEIGHT),
        });
        tally.demand
    }
}
