//! S-boxes as polynomials over GF(2⁸) (Rotaru's thesis, sections 5.4 and 5.5).
//!
//! An element is eight planes. So squares and multiples are free, and a product takes one triple.

mod formula;
mod powers;
mod pulkus_vivek;

use std::sync::LazyLock;

use boolean::{Bits, Plain, TinyOt};
use net::{Abort, Mesh};

use self::formula::{Formula, PRODUCT};
use crate::Needs;
use crate::design::{Chunk, Design};

/// For each peer, on the machine that `benchmarks/README.md` describes.
const SECONDS_A_PRODUCT: f64 = 1e-6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polynomial {
    BitDecomposition,
    RivainProuff,
    Raw,
    PulkusVivek,
}

static FORMULAS: [LazyLock<Formula>; 4] = [
    LazyLock::new(powers::bit_decomposition),
    LazyLock::new(powers::rivain_prouff),
    LazyLock::new(powers::raw),
    LazyLock::new(pulkus_vivek::formula),
];

impl Polynomial {
    fn formula(self) -> &'static Formula {
        &FORMULAS[self as usize]
    }

    pub fn encrypt(
        self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        design: Design,
        chunks: &[Chunk],
        keys: &[Bits],
        blocks: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        let (mut schedule, mut results) = (Vec::new(), vec![Bits::default(); blocks.len()]);
        for &chunk in chunks {
            if chunk.keys > 0 {
                schedule = chunk.part(keys, chunk.keys);
            }
            let one = party.constants(&Plain::filled(true, chunk.keys));
            let substitute = &mut |x| self.formula().evaluate(mesh, party, design.sboxes(), x);
            let part = chunk.part(blocks, chunk.blocks);
            let part = design.encrypt(&mut schedule, &one, part, substitute)?;
            results.iter_mut().zip(&part).for_each(|(all, part)| all.extend(part, 0..part.len()));
        }
        Ok(results)
    }

    pub fn needs(self, design: Design, chunks: &[Chunk], parties: usize) -> Needs {
        let (mut needs, steps) = (Needs::default(), &self.formula().steps);
        for sboxes in chunks.iter().flat_map(|&chunk| design.layers(chunk)) {
            let products = sboxes * steps.iter().map(Vec::len).sum::<usize>();
            needs.demand.add_triples(PRODUCT, products);
            needs.online_rounds += steps.len() as u64;
            needs.bytes += 2 * products as u64;
            needs.seconds += (products * (parties - 1)) as f64 * SECONDS_A_PRODUCT;
        }
        needs
    }

    /// For one S-box, with room to spare: the online phase is faster in small chunks.
    pub fn memory(self, peers: usize) -> usize {
        let widest = self.formula().steps.iter().map(Vec::len).max().unwrap_or(1);
        4 * widest * PRODUCT.bits() * 32 * peers
    }
}
