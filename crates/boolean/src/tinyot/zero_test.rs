//! Whether the parties' residues sum to zero.
//!
//! A cheater can make the sum a multiple of an honest party's offset, which opens all that the key
//! guards. So only the tests at set-up show the sum; later ones compute the answer in secret.

use algebra::{Field, Gf128};
use net::{Abort, Mesh};
use spdz::Security;

use super::{Shape, TinyOt, Triples};
use crate::Plain;

/// A residue is weighted by a coin, so each tested bit halves the chance that a wrong one passes.
/// That adds to the 2⁻⁶⁴ with which an error leaves no residue.
pub(crate) fn tested_bits(security: Security) -> usize {
    if security.bits() < 64 { 64 } else { 128 }
}

pub(crate) fn test_triples(security: Security) -> usize {
    tested_bits(security) - 1
}

pub(super) fn sums_to_zero(mesh: &mut Mesh, mine: Gf128) -> Result<bool, Abort> {
    Ok(mesh.commit_and_open(mine)?.into_iter().fold(Gf128::ZERO, |a, b| a + b) == Gf128::ZERO)
}

impl TinyOt {
    pub(crate) fn secretly_sums_to_zero(
        &mut self,
        mesh: &mut Mesh,
        mine: Gf128,
        mut triples: Triples,
    ) -> Result<bool, Abort> {
        let bits = tested_bits(self.security);
        let words = (0..bits).step_by(64).map(|first| (mine.0 >> first) as u64).collect();
        let mut zeros = self.commit(mesh, &Plain::from_words(words, bits))?;
        self.add_public(&mut zeros, &Plain::filled(true, bits));
        while zeros.len() > 1 {
            let half = zeros.take(zeros.len() / 2);
            let mut some = self.no_triples(Shape::AND, half.len());
            triples.move_to(&mut some, half.len());
            let (masked, products) = some.begin(vec![zeros], vec![half]);
            zeros = products.finish(&self.open_unchecked(mesh, &masked)?).remove(0);
        }
        Ok(self.reveal(mesh, &zeros)?.any())
    }
}
