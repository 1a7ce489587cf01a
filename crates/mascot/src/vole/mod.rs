//! In a large job, a few runs of COPEe are stretched into all the sharings of x·Δⱼ that it needs, by
//! learning parity with noise (Wolverine, ePrint 2020/925).

mod base;
mod stretch;

use algebra::gadget::GadgetField;
use net::{Abort, Mesh, Step};
use ot::code::Code;
use ot::extension::{CHECK_BYTES, COLUMN_BYTES};
use ot::noise::{self, Vole};
use spdz::Demand;
use symmetric::Prg;

pub(crate) use self::base::by_checked_cope;
pub use self::base::{BASE_CHALLENGE, BASE_IS_CONSISTENT, BASE_RESPONSE};
use self::stretch::{Base, Outputs, columns, stretch};
use crate::VALUES;
use crate::authenticate::Products;
use crate::worker::Worker;

pub const CHANGES: Step = Step::new("VOLE: change of values");

/// Of COPEe with its check.
pub(crate) const COPE_ROUNDS: usize = 3;
/// Of a stretch: three for the OTs, three for the noise, and the coin.
pub(crate) const STRETCH_ROUNDS: usize = 7;
/// Of a call of [`Voles::multiply`].
pub(crate) const ROUNDS: usize = STRETCH_ROUNDS + 1;

/// COPEe makes the base of `start`, all of whose outputs are the first base of `main`.
#[derive(Clone, Copy)]
pub(crate) struct Codes {
    pub start: Code,
    pub main: Code,
}

impl Codes {
    pub const fn new(start: Code, main: Code) -> Self {
        let codes = Self { start, main };
        assert!(start.trees * start.leaves() >= codes.base_len());
        codes
    }

    /// Whether a job takes half as many again as the runs of COPEe. The noise also needs a key share
    /// that is too long to search for, and a field in which seeds are elements.
    pub fn pay<F: GadgetField>(self, demand: &Demand) -> bool {
        let masks = demand.masks.iter().copied().max().unwrap_or(0);
        let values = VALUES * (demand.triples + demand.bits) + masks;
        F::BYTES == 16 * F::PAD_BLOCKS && 2 * values >= 3 * self.copes()
    }

    /// A secret, a value for each tree's noise, a blind, and the check's dummy.
    const fn copes(self) -> usize {
        self.start.secret + self.start.trees + 2
    }

    /// A secret, and for each tree its noise's value and a blind.
    pub const fn base_len(self) -> usize {
        self.main.secret + 2 * self.main.trees
    }

    /// The last trees under each secret give the next base.
    const fn useful_trees(self) -> usize {
        self.main.trees - self.base_len().div_ceil(self.main.leaves())
    }

    /// So many useful trees, and those that go to later bases.
    pub const fn trees_with_bases(self, useful: usize) -> usize {
        let secrets = useful.saturating_sub(1) / self.useful_trees();
        useful + secrets * (self.main.trees - self.useful_trees())
    }

    /// To each peer: the set-up, and so many trees of the main code in so many calls.
    pub fn bytes<F: GadgetField>(self, trees: usize, calls: usize) -> usize {
        let of_trees = |code: Code, trees: usize| {
            noise::bytes::<F>(trees, code.depth) + columns(code, trees) * COLUMN_BYTES
        };
        self.copes() * F::BITS * F::BYTES
            + of_trees(self.start, self.start.trees)
            + of_trees(self.main, trees)
            + (calls + 1) * CHECK_BYTES
    }
}

/// One thread's source of VOLEs.
pub(crate) struct Voles<F> {
    codes: Codes,
    /// By peer. They differ, since two peers that saw one secret under different noise could
    /// subtract it.
    bases: Vec<Base<F>>,
    /// Under these bases.
    used_trees: usize,
}

impl<F: GadgetField> Voles<F> {
    /// Each pair checks its runs of COPEe at once. An error in them could depend on a few bits of
    /// the key share, which the noise's check would then let the cheater search for.
    pub fn set_up(mesh: &mut Mesh, worker: &mut Worker<F>, codes: Codes) -> Result<Self, Abort> {
        let (len, mut prg) = (codes.copes(), Prg::from_entropy());
        let values = Vec::from_iter(mesh.peers().map(|_| prg.elements::<F>(len)));
        let products = by_checked_cope(mesh, worker, &values, &vec![len; mesh.parties()])?;
        let base = |(values, Products { mine, theirs }): (Vec<F>, Products<F>)| {
            let vole = |at: usize| Vole { value: values[at], mac: mine[at], key: -theirs[at] };
            // The dummy is spent.
            Base::new(codes.start, (0..len - 1).map(vole))
        };
        let mut bases = Vec::from_iter(values.into_iter().zip(products).map(base));
        let outputs = stretch(mesh, worker, codes.start, &mut bases, codes.start.trees)?;
        Ok(Self::from_outputs(codes, &outputs, 0))
    }

    /// Sources for `count` further threads, whose bases are outputs of this one.
    pub fn branch(
        &mut self,
        mesh: &mut Mesh,
        worker: &mut Worker<F>,
        count: usize,
    ) -> Result<Vec<Self>, Abort> {
        let outputs = self.take(mesh, worker, count * self.codes.base_len())?;
        Ok((0..count).map(|number| Self::from_outputs(self.codes, &outputs, number)).collect())
    }

    /// Takes the base with that number from each peer's outputs.
    fn from_outputs(codes: Codes, outputs: &[Outputs<F>], number: usize) -> Self {
        let len = codes.base_len();
        let base =
            |all: &Outputs<F>| Base::new(codes.main, all.voles().skip(number * len).take(len));
        Self { codes, bases: outputs.iter().map(base).collect(), used_trees: 0 }
    }

    /// As [`Worker::by_cope`], with the same values towards all peers.
    pub fn multiply(
        &mut self,
        mesh: &mut Mesh,
        worker: &mut Worker<F>,
        mine: &[F],
        counts: &[usize],
    ) -> Result<Vec<Products<F>>, Abort> {
        let mut random = self.take(mesh, worker, counts.iter().copied().max().unwrap_or(0))?;
        for (peer, Outputs { values, .. }) in mesh.peers().zip(&mut random) {
            values.iter_mut().zip(mine).for_each(|(value, &x)| *value = x - *value);
            mesh.send(peer, CHANGES, &values[..mine.len()]);
        }
        let mut products = Vec::new();
        for (cope, Outputs { values: mut theirs, mut macs, keys }) in
            worker.copes.iter().zip(random)
        {
            theirs.truncate(counts[cope.peer]);
            mesh.receive_elements(cope.peer, CHANGES, &mut theirs)?;
            let offset = cope.key::<F>();
            theirs.iter_mut().zip(keys).for_each(|(x, key)| *x = *x * offset - key);
            macs.truncate(mine.len());
            products.push(Products { mine: macs, theirs });
        }
        Ok(products)
    }

    /// At least `count`, by peer.
    fn take(
        &mut self,
        mesh: &mut Mesh,
        worker: &mut Worker<F>,
        count: usize,
    ) -> Result<Vec<Outputs<F>>, Abort> {
        let (code, useful) = (self.codes.main, self.codes.useful_trees());
        let (mut missing, mut taken) = (count.div_ceil(code.leaves()), Vec::<Outputs<F>>::new());
        while missing > 0 {
            if self.used_trees == useful {
                let next = stretch(mesh, worker, code, &mut self.bases, code.trees - useful)?;
                *self = Self::from_outputs(self.codes, &next, 0);
            }
            let trees = missing.min(useful - self.used_trees);
            (missing, self.used_trees) = (missing - trees, self.used_trees + trees);
            let more = stretch(mesh, worker, code, &mut self.bases, trees)?;
            if taken.is_empty() {
                taken = more;
            } else {
                taken.iter_mut().zip(more).for_each(|(taken, more)| taken.append(more));
            }
        }
        Ok(taken)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use algebra::{Field, P128};
    use net::testing::World;

    use super::*;
    use crate::tests::TOY;
    use crate::worker;

    #[test]
    fn no_output_is_in_two_bases() {
        let run = World::new(3).run(|mesh| {
            let worker = &mut worker::set_up(mesh, |_, _| P128::ONE)?.remove(0);
            let mut first = Voles::set_up(mesh, worker, TOY)?;
            let values = |voles: &Voles<P128>| {
                let all = voles.bases.iter().flat_map(|base| base.secret.iter().chain(&base.spare));
                Vec::from_iter(all.map(|vole| vole.value.words()[0]))
            };
            let own = values(&first);
            let others = first.branch(mesh, worker, 2)?;
            Ok(HashSet::<u64>::from_iter(others.iter().flat_map(values).chain(own)).len())
        });
        assert_eq!(run.values(), [3 * 2 * TOY.base_len(); 3]);
    }
}
