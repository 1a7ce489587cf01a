//! Whether the parties' residues sum to zero.
//!
//! A cheater can make the sum a multiple of an honest party's offset, which opens all that the key
//! guards. So only the tests at set-up show the sum; later ones compute the answer in secret.

use algebra::{Field, Gf128};
use net::{Abort, Mesh, Step};
use spdz::Security;

use super::{Shape, TinyOt, Triples};
use crate::{Bits, Plain, exchange};

pub const MASKED_RESIDUE: Step = Step::new("TinyOT: masked residue");

/// A residue is weighted by a coin, so each tested bit halves the chance that a wrong one passes.
/// That adds to the 2⁻⁶⁴ with which an error leaves no residue.
pub(crate) fn tested_bits(security: Security) -> usize {
    if security.bits() < 64 { 64 } else { 128 }
}

pub(crate) fn test_triples(security: Security) -> usize {
    tested_bits(security) - 1
}

/// Those of [`TinyOt::secretly_sums_to_zero`]: the residues, the gates, their check and the verdict.
pub(super) fn secret_rounds(security: Security, parties: usize) -> u64 {
    let layer = if net::has_leaders(parties) { 2 } else { 1 };
    3 + u64::from(parties > 2) + layer * u64::from(tested_bits(security).ilog2())
}

pub(super) fn sums_to_zero(mesh: &mut Mesh, mine: Gf128) -> Result<bool, Abort> {
    Ok(mesh.commit_and_open(mine)?.into_iter().fold(Gf128::ZERO, |a, b| a + b) == Gf128::ZERO)
}

impl TinyOt {
    /// `masks` are fresh random bits, and enough of them.
    pub(crate) fn secretly_sums_to_zero(
        &mut self,
        mesh: &mut Mesh,
        mine: Gf128,
        masks: Bits,
        mut triples: Triples,
    ) -> Result<bool, Abort> {
        let mut zeros = masks.slice(0..tested_bits(self.security));
        let mut masked = Plain::from_bytes(bytemuck::bytes_of(&mine), zeros.len());
        masked ^= zeros.plain();
        let mut correction = exchange::sum(exchange::broadcast(mesh, MASKED_RESIDUE, &masked)?);
        mesh.compare_broadcasts()?;
        correction ^= &Plain::filled(true, zeros.len());
        self.add_public(&mut zeros, &correction);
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
