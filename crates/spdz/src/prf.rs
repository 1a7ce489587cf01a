//! MiMC and the Legendre symbol on secrets (Rotaru's thesis, chapter 6).

use algebra::kernels::Cpu;
use algebra::{PrimeField, Symbol};
use net::Abort;

use crate::cost::{Round, Script};
use crate::opening::Exposure;
use crate::{Online, Share, ShareField};

/// With `is_direct`, the protocol makes the cube tuples itself.
pub fn mimc_script(rounds: usize, is_direct: bool) -> Script {
    let round = Round { others: 1, ..Round::default() };
    let (direct_cubes, cubes) = if is_direct { (rounds, 0) } else { (0, rounds) };
    Script { rounds: vec![round; rounds], cubes, direct_cubes, ..Script::default() }
}

pub fn legendre_script() -> Script {
    Script { rounds: vec![Round::products(1), symbols_round(true)], blinds: 1, ..Script::default() }
}

pub fn symbols_round(checks_first: bool) -> Round {
    let exposure = if checks_first { Exposure::Statistical } else { Exposure::Uniform };
    Round { exposure, products: 0, others: 1 }
}

impl<F: ShareField + PrimeField> Online<'_, F> {
    /// Section 6.6.2, with cube tuples. There is one key, or one for each element.
    pub async fn mimc(
        &self,
        keys: &[Share<F>],
        x: &[Share<F>],
        constants: &[F],
    ) -> Result<Vec<Share<F>>, Abort> {
        let mut state = x.to_vec();
        for &constant in constants {
            let constant = self.one() * constant;
            let round_keys = Vec::from_iter(keys.iter().map(|&key| key + constant));
            let (cubes, first) = self.with(|online| {
                let cubes = online.stock.cubes(&mut online.party, x.len())?;
                let masked = state.iter_mut().zip(&cubes).enumerate().map(|(i, (state, tuple))| {
                    let y = *state + round_keys[i.min(keys.len() - 1)];
                    *state = y + tuple.root + tuple.root;
                    y - tuple.root
                });
                let first = online.log.queue(Exposure::Uniform, masked);
                Ok::<_, Abort>((cubes, first))
            })?;
            // For z = y − v, y³ = z·(z·(y + 2v) + 3v²) + v³.
            let opened = self.next_round().await;
            Cpu::best().vectorized(
                #[inline(always)]
                || {
                    for (i, (state, tuple)) in state.iter_mut().zip(&cubes).enumerate() {
                        *state = opened.get(first + i).times(*state) + tuple.thrice_square;
                    }
                    for (i, (state, tuple)) in state.iter_mut().zip(&cubes).enumerate() {
                        *state = opened.get(first + i).times(*state) + tuple.cube;
                    }
                },
            );
        }
        state.iter_mut().zip(keys.iter().cycle()).for_each(|(state, &key)| *state += key);
        Ok(state)
    }

    /// Figure 6.6: 1 for each square but 0, and else 0. Everyone sees which are 0, so a check comes
    /// first: with a false opening a cheater could test another secret for that.
    pub async fn legendre(&self, x: &[Share<F>]) -> Result<Vec<Share<F>>, Abort> {
        let blinds = self.with(|online| online.stock.blinds(&mut online.party, x.len()))?;
        let blinded = self.multiply(x.len(), |i| (x[i], blinds[i].value)).await?;
        let bits = Vec::from_iter(blinds.iter().map(|blind| blind.is_square));
        Ok(self.symbols(&blinded, &bits, true).await)
    }

    /// So many uniform elements, and then for each the bit that says whether it is a square.
    pub fn blinds(&self, count: usize) -> Result<Vec<Share<F>>, Abort> {
        let blinds = self.with(|online| online.stock.blinds(&mut online.party, count))?;
        let bits = blinds.iter().map(|blind| blind.is_square);
        Ok(blinds.iter().map(|blind| blind.value).chain(bits).collect())
    }

    /// Opens values that have been multiplied by blinds with these bits, and gives their own bits.
    pub async fn symbols(
        &self,
        blinded: &[Share<F>],
        bits: &[Share<F>],
        checks_first: bool,
    ) -> Vec<Share<F>> {
        let exposure = symbols_round(checks_first).exposure;
        let first = self.with(|online| online.log.queue(exposure, blinded.iter().copied()));
        let opened = self.next_round().await;
        let bit = |(i, &is_square)| match opened.get(first + i).symbol() {
            Symbol::Zero => Share::ZERO,
            Symbol::Square => is_square,
            Symbol::NonSquare => self.one() - is_square,
        };
        bits.iter().enumerate().map(bit).collect()
    }
}
