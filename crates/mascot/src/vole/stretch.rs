//! From a secret to further VOLEs: checked noise, plus the secret times a public code.

use algebra::Field;
use algebra::gadget::GadgetField;
use algebra::kernels::{Cpu, prefetch};
use bytemuck::cast_slice_mut;
use net::{Abort, Mesh};
use ot::code::{Code, TERMS};
use ot::extension::{extend, tiles};
use ot::noise::{self, Forest, Vole};
use symmetric::Prg;

use crate::worker::Worker;

/// Outputs whose places and weights are drawn together.
const PIECE: usize = 128;
/// The secret is larger than the cache, so an output's terms are fetched this many outputs early.
const AHEAD: usize = 3;

/// With one peer.
pub(super) struct Base<F> {
    pub secret: Vec<Vole<F>>,
    /// For the noise's values and the blinds. Each is taken away as it is used.
    pub spare: Vec<Vole<F>>,
}

impl<F> Base<F> {
    pub fn new(code: Code, voles: impl Iterator<Item = Vole<F>>) -> Self {
        let mut secret = Vec::from_iter(voles);
        Self { spare: secret.split_off(code.secret), secret }
    }
}

/// VOLEs on uniform values with one peer, in a list for each part.
pub(super) struct Outputs<F> {
    pub values: Vec<F>,
    pub macs: Vec<F>,
    pub keys: Vec<F>,
}

impl<F: Field> Outputs<F> {
    pub fn append(&mut self, more: Self) {
        self.values.extend(more.values);
        self.macs.extend(more.macs);
        self.keys.extend(more.keys);
    }

    pub fn voles(&self) -> impl Iterator<Item = Vole<F>> {
        let parts = self.values.iter().zip(&self.macs).zip(&self.keys);
        parts.map(|((&value, &mac), &key)| Vole { value, mac, key })
    }

    /// Adds a few elements of the secret to each output, each times a uniform weight.
    fn add_code(&mut self, code: Code, secret: &[Vole<F>], mut stream: Prg) {
        let mut places = vec![[0; TERMS]; PIECE];
        // On the heap, which is wiped when freed.
        let mut terms = Box::new([[F::ZERO; TERMS]; 3]);
        let fetch = |places: &[u32; TERMS]| {
            for &drawn in places {
                // One VOLE can lie in two lines of the cache.
                let Vole { value, key, .. } = &secret[code.place(drawn)];
                [value, key].into_iter().for_each(|x| prefetch(std::slice::from_ref(x)));
            }
        };
        let mut outputs = self.values.iter_mut().zip(&mut self.macs).zip(&mut self.keys);
        while outputs.len() > 0 {
            stream.fill_bytes(cast_slice_mut(&mut places));
            places[..AHEAD].iter().for_each(fetch);
            let weights = stream.elements::<F>(TERMS * PIECE);
            let rows = weights.as_chunks::<TERMS>().0.iter().zip(&mut outputs).enumerate();
            Cpu::best().vectorized(
                #[inline(always)]
                || {
                    for (row, (weights, ((value, mac), key))) in rows {
                        places.get(row + AHEAD).into_iter().for_each(fetch);
                        for (term, &drawn) in places[row].iter().enumerate() {
                            let Vole { value, mac, key } = secret[code.place(drawn)];
                            (terms[0][term], terms[1][term], terms[2][term]) = (value, mac, key);
                        }
                        for (sum, terms) in [value, mac, key].into_iter().zip(&*terms) {
                            *sum += F::inner_product(weights, terms);
                        }
                    }
                },
            );
        }
    }
}

/// The outputs of so many further trees under these bases. Both lists are by peer.
pub(super) fn stretch<F: GadgetField>(
    mesh: &mut Mesh,
    worker: &mut Worker<F>,
    code: Code,
    bases: &mut [Base<F>],
    trees: usize,
) -> Result<Vec<Outputs<F>>, Abort> {
    let (columns, mut prg) = (columns(code, trees), Prg::from_entropy());
    let choices: Vec<Vec<u128>> =
        mesh.peers().map(|_| (0..columns).map(|_| prg.random()).collect()).collect();
    let tiles = tiles(columns);
    let mut extended = extend(mesh, &mut worker.extensions, &tiles, |i| &choices[i])?;

    let zeros = || vec![F::ZERO; trees * code.leaves()];
    let empty = |_| Outputs { values: zeros(), macs: zeros(), keys: zeros() };
    let (mut outputs, mut forests) = (Vec::from_iter(mesh.peers().map(empty)), Vec::new());
    for (i, Outputs { macs, keys, .. }) in outputs.iter_mut().enumerate() {
        let spare = &mut bases[i].spare;
        let ots = tiles.iter().map(|tile| extended[i].by_column(tile, &choices[i][tile.clone()]));
        forests.push(Forest {
            peer: worker.copes[i].peer,
            offset: worker.copes[i].key(),
            ots: ots.flatten().collect(),
            values: spare.split_off(spare.len() - trees),
            blind: spare.pop().expect("a base has one for each call"),
            macs,
            keys,
        });
    }
    let positions = noise::plant(mesh, code.depth, &mut forests)?;
    let points = Vec::from_iter(forests.into_iter().map(|forest| forest.values));
    let seed = Code::seed(mesh)?;

    for (i, outputs) in outputs.iter_mut().enumerate() {
        let points = positions[i].iter().zip(&points[i]);
        for (values, (&position, vole)) in outputs.values.chunks_mut(code.leaves()).zip(points) {
            noise::add_at(values, position, vole.value);
        }
        outputs.add_code(code, &bases[i].secret, Prg::from_seed(seed));
    }
    Ok(outputs)
}

/// Of the OTs for so many trees.
pub(super) fn columns(code: Code, trees: usize) -> usize {
    (trees * code.depth).div_ceil(128).next_multiple_of(2)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use algebra::P128;

    use super::*;

    #[test]
    fn every_output_takes_eleven_terms_of_its_own() {
        // Under the same code, a secret with a single 1 shows the weights of that place.
        let (code, len) = (Code { trees: 1, depth: 0, secret: 1 << 9 }, PIECE + 19);
        let (mut counts, mut weights) = (vec![0; len], HashSet::new());
        for place in 0..code.secret {
            let unit = |at| P128::from_u64((at == place).into());
            let vole = |x: P128| Vole { value: x, mac: x + x, key: -x };
            let secret = Vec::from_iter((0..code.secret).map(unit).map(vole));
            let zeros = || vec![P128::ZERO; len];
            let mut outputs = Outputs { values: zeros(), macs: zeros(), keys: zeros() };
            outputs.add_code(code, &secret, Prg::from_seed(1));
            for (count, Vole { value, mac, key }) in counts.iter_mut().zip(outputs.voles()) {
                assert_eq!((mac, key), (value + value, -value));
                *count += usize::from(value != P128::ZERO && weights.insert(value.words()[0]));
            }
        }
        // A row draws some place twice about one time in ten.
        assert!(counts.iter().all(|count| (TERMS - 2..=TERMS).contains(count)));
        assert!(weights.len() > TERMS * len - len / 4);
    }
}
