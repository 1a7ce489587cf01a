//! In a large job, a few runs of COPEe are stretched into all the sharings of x·Δⱼ that it needs, by
//! learning parity with noise (Wolverine, ePrint 2020/925).

use algebra::Field;
use algebra::gadget::GadgetField;
use bytemuck::cast_slice_mut;
use net::{Abort, Check, Mesh, Step};
use ot::code::{Code, TERMS};
use ot::extension::{extend, tiles};
use ot::noise::{self, Forest, Vole};
use spdz::Demand;
use symmetric::Prg;

use crate::VALUES;
use crate::authenticate::Products;
use crate::worker::Worker;

pub const BASE_CHALLENGE: Step = Step::new("VOLE: challenge on its base");
pub const BASE_RESPONSE: Step = Step::new("VOLE: combination of its base");
pub const CHANGES: Step = Step::new("VOLE: change of values");
pub const BASE_IS_CONSISTENT: Check = Check("its base for authenticating values is inconsistent");

/// Whether a job takes half as many again as the base. The noise also needs a key share that is too
/// long to search for, and a field in which seeds are elements.
pub(crate) fn pays<F: GadgetField>(code: Code, demand: &Demand) -> bool {
    let masks = demand.masks.iter().copied().max().unwrap_or(0);
    let values = VALUES * (demand.triples + demand.bits) + masks;
    F::BYTES == 16 * F::PAD_BLOCKS && 2 * values >= 3 * base_len(code)
}

/// A secret, and for each tree its noise's value and a blind.
pub(crate) const fn base_len(code: Code) -> usize {
    code.secret + 2 * code.trees
}

/// The last trees under each secret give the next base.
pub(crate) const fn useful_trees(code: Code) -> usize {
    code.trees - base_len(code).div_ceil(code.leaves())
}

pub(crate) struct Voles<F> {
    code: Code,
    /// By peer. They differ, since two peers that saw one secret under different noise could
    /// subtract it.
    bases: Vec<Base<F>>,
    /// Under these bases.
    used_trees: usize,
}

struct Base<F> {
    secret: Vec<Vole<F>>,
    /// For the noise's values and the blinds. Each is taken away as it is used.
    spare: Vec<Vole<F>>,
}

impl<F> Base<F> {
    fn new(code: Code, mut secret: Vec<Vole<F>>) -> Self {
        Self { spare: secret.split_off(code.secret), secret }
    }
}

impl<F: GadgetField> Voles<F> {
    /// Each pair checks its base at once. An error in it could depend on a few bits of the key
    /// share, which the noise's check would then let the cheater search for.
    pub fn set_up(mesh: &mut Mesh, worker: &mut Worker<F>, code: Code) -> Result<Self, Abort> {
        let (len, mut prg) = (base_len(code) + 1, Prg::from_entropy());
        let values = Vec::from_iter(mesh.peers().map(|_| prg.elements::<F>(len)));
        let products = by_checked_cope(mesh, worker, &values, &vec![len; mesh.parties()])?;

        let base = |(values, Products { mine, theirs }): (Vec<F>, Products<F>)| {
            let vole = |at: usize| Vole { value: values[at], mac: mine[at], key: -theirs[at] };
            Base::new(code, (0..len - 1).map(vole).collect())
        };
        let bases = values.into_iter().zip(products).map(base).collect();
        Ok(Self { code, bases, used_trees: 0 })
    }

    /// As [`Worker::by_cope`], with the same values towards all peers.
    pub fn multiply(
        &mut self,
        mesh: &mut Mesh,
        worker: &mut Worker<F>,
        mine: &[F],
        counts: &[usize],
    ) -> Result<Vec<Products<F>>, Abort> {
        let random = self.take(mesh, worker, counts.iter().copied().max().unwrap_or(0))?;
        for (peer, random) in mesh.peers().zip(&random) {
            let changes = mine.iter().zip(random).map(|(&x, vole)| x - vole.value);
            mesh.send(peer, CHANGES, &Vec::from_iter(changes));
        }
        let mut products = Vec::new();
        for (cope, random) in worker.copes.iter().zip(random) {
            let (mut theirs, key) = (vec![F::ZERO; counts[cope.peer]], cope.key::<F>());
            mesh.receive_elements(cope.peer, CHANGES, &mut theirs)?;
            theirs.iter_mut().zip(&random).for_each(|(x, vole)| *x = *x * key - vole.key);
            let mine = random[..mine.len()].iter().map(|vole| vole.mac).collect();
            products.push(Products { mine, theirs });
        }
        Ok(products)
    }

    /// At least `count` on uniform values, by peer.
    fn take(
        &mut self,
        mesh: &mut Mesh,
        worker: &mut Worker<F>,
        count: usize,
    ) -> Result<Vec<Vec<Vole<F>>>, Abort> {
        let (code, mut taken) = (self.code, vec![Vec::new(); self.bases.len()]);
        while let missing @ 1.. = count.saturating_sub(taken[0].len()) {
            if self.used_trees == useful_trees(code) {
                let next = self.stretch(mesh, worker, code.trees - self.used_trees)?;
                self.bases = next.into_iter().map(|voles| Base::new(code, voles)).collect();
                self.used_trees = 0;
            }
            let trees = missing.div_ceil(code.leaves()).min(useful_trees(code) - self.used_trees);
            let more = self.stretch(mesh, worker, trees)?;
            taken.iter_mut().zip(more).for_each(|(taken, more)| taken.extend(more));
        }
        Ok(taken)
    }

    fn stretch(
        &mut self,
        mesh: &mut Mesh,
        worker: &mut Worker<F>,
        trees: usize,
    ) -> Result<Vec<Vec<Vole<F>>>, Abort> {
        let (code, len) = (self.code, trees * self.code.leaves());
        self.used_trees += trees;
        let (columns, mut prg) = (columns(code, trees), Prg::from_entropy());
        let choices: Vec<Vec<u128>> =
            mesh.peers().map(|_| (0..columns).map(|_| prg.random()).collect()).collect();
        let tiles = tiles(columns);
        let mut extended = extend(mesh, &mut worker.extensions, &tiles, |i| &choices[i])?;

        let mut noise = vec![[vec![F::ZERO; len], vec![F::ZERO; len]]; self.bases.len()];
        let mut forests = Vec::new();
        for (i, [macs, keys]) in noise.iter_mut().enumerate() {
            let spare = &mut self.bases[i].spare;
            let ots =
                tiles.iter().map(|tile| extended[i].by_column(tile, &choices[i][tile.clone()]));
            forests.push(Forest {
                peer: worker.copes[i].peer,
                offset: worker.copes[i].key(),
                ots: ots.flatten().collect(),
                values: spare.split_off(spare.len() - trees),
                blind: spare.pop().expect("there are two for each tree"),
                macs,
                keys,
            });
        }
        let positions = noise::plant(mesh, code.depth, &mut forests)?;
        let points = Vec::from_iter(forests.into_iter().map(|forest| forest.values));
        let seed = Code::seed(mesh)?;

        let encode = |i: usize| {
            let (base, [macs, keys], mut values) =
                (&self.bases[i].secret, &noise[i], vec![F::ZERO; len]);
            let points = positions[i].iter().zip(&points[i]);
            for (values, (&position, vole)) in values.chunks_mut(code.leaves()).zip(points) {
                noise::add_at(values, position, vole.value);
            }
            let (mut stream, mut voles) = (Prg::from_seed(seed), Vec::with_capacity(len));
            let mut places = vec![[0; TERMS]; code.leaves()];
            for first in (0..len).step_by(code.leaves()) {
                stream.fill_bytes(cast_slice_mut(&mut places));
                let weights = stream.elements::<F>(TERMS * code.leaves());
                let rows = (first..).zip(&places).zip(weights.as_chunks().0);
                voles.extend(rows.map(|((at, places), weights)| {
                    let noise = Vole { value: values[at], mac: macs[at], key: keys[at] };
                    with_code(noise, places.map(|drawn| &base[code.place(drawn)]), weights)
                }));
            }
            voles
        };
        Ok((0..self.bases.len()).map(encode).collect())
    }
}

/// [`Worker::by_cope`] with Wolverine's check. `values` is by peer, and each list ends in a dummy.
pub(crate) fn by_checked_cope<F: GadgetField>(
    mesh: &mut Mesh,
    worker: &mut Worker<F>,
    values: &[Vec<F>],
    counts: &[usize],
) -> Result<Vec<Products<F>>, Abort> {
    let (products, mut prg) = (worker.by_cope(mesh, |i| &values[i], counts)?, Prg::from_entropy());
    let challenges = Vec::from_iter(mesh.peers().map(|_| vec![prg.random::<u128>()]));
    let weights = |challenge: &[u128], owner: usize| base_weights::<F>(challenge[0], counts[owner]);
    let theirs = mesh.swap(BASE_CHALLENGE, &challenges, 1)?;
    for (i, peer) in mesh.peers().enumerate() {
        let weights = weights(&theirs[i], mesh.me());
        let sums = [&values[i], &products[i].mine].map(|x| F::inner_product(&weights, x));
        mesh.send(peer, BASE_RESPONSE, &sums);
    }
    for (i, peer) in mesh.peers().enumerate() {
        let mut sums = [F::ZERO; 2];
        mesh.receive_elements(peer, BASE_RESPONSE, &mut sums)?;
        let share = F::inner_product(&weights(&challenges[i], peer), &products[i].theirs);
        let holds = share + sums[1] == sums[0] * worker.copes[i].key();
        mesh.require_of(peer, BASE_IS_CONSISTENT, holds)?;
    }
    Ok(products)
}

/// The last value hides the others, so no challenge decides its weight.
fn base_weights<F: Field>(challenge: u128, len: usize) -> Vec<F> {
    [Prg::from_seed(challenge).elements(len - 1), vec![F::ONE]].concat()
}

/// Of the OTs for so many trees.
pub(crate) fn columns(code: Code, trees: usize) -> usize {
    (trees * code.depth).div_ceil(128).next_multiple_of(2)
}

/// Adds a few elements of the secret, each times a uniform weight.
#[inline(always)]
fn with_code<F: Field>(noise: Vole<F>, terms: [&Vole<F>; TERMS], weights: &[F; TERMS]) -> Vole<F> {
    let mut sums = [F::WIDE_ZERO; 3];
    for (&weight, &Vole { value, mac, key }) in weights.iter().zip(terms) {
        F::add_product(&mut sums[0], weight, value);
        F::add_product(&mut sums[1], weight, mac);
        F::add_product(&mut sums[2], weight, key);
    }
    let [value, mac, key] = [F::reduce(sums[0]), F::reduce(sums[1]), F::reduce(sums[2])];
    Vole { value: noise.value + value, mac: noise.mac + mac, key: noise.key + key }
}

#[cfg(test)]
mod tests {
    use algebra::P128;
    use bytemuck::pod_read_unaligned;
    use net::testing::World;

    use super::*;
    use crate::tests::TOY;
    use crate::worker;

    #[test]
    fn a_chosen_challenge_cannot_take_the_dummy_out_of_the_response() {
        for challenge in [0, 1, u128::MAX] {
            let world = World::new(2).tamper_towards(1, 0, BASE_CHALLENGE, move |message| {
                *message.bytes = challenge.to_le_bytes().into();
            });
            let heard = world.overhear(0, 1, BASE_RESPONSE);
            let mut run = world.run(|mesh| {
                let worker = &mut worker::set_up(mesh, |_, _| P128::ONE)?.remove(0);
                let Base { secret, spare } = Voles::set_up(mesh, worker, TOY)?.bases.remove(0);
                Ok(Vec::from_iter(secret.iter().chain(&spare).map(|vole| vole.value)))
            });
            let values = run.results.remove(0).unwrap();
            let mut weights = base_weights::<P128>(challenge, values.len() + 1);
            assert_eq!(weights.pop(), Some(P128::ONE));
            let response: P128 = pod_read_unaligned(&heard.recv().unwrap()[..16]);
            assert_ne!(response, P128::inner_product(&weights, &values));
        }
    }
}
