//! Opens the outputs of both domains, after the checks of all.

use algebra::PrimeField;
use boolean::{Bits, Plain};
use net::Abort;
use spdz::{Share, ShareField};

use super::Secure;
use crate::backend::Outputs;

impl<F: ShareField + PrimeField> Secure<'_, F> {
    pub(super) fn release(
        &self,
        cells: &[(&[Share<F>], Option<usize>)],
        bits: &[(Bits, Option<usize>)],
    ) -> Result<Outputs<F>, Abort> {
        self.check_binary_field()?;
        self.check_both()?;
        if bits.is_empty() {
            return Ok((self.online.output(cells)?, Vec::new()));
        }
        let values = if cells.is_empty() { Vec::new() } else { self.online.output(cells)? };
        self.with_tinyot(|tinyot, mesh| {
            let learns = |party: usize, to: Option<usize>| to.is_none_or(|owner| owner == party);
            let none = tinyot.constants(&Plain::default());
            let meant_for = |party: usize| {
                bits.iter()
                    .map(|(bits, to)| if learns(party, *to) { bits } else { &none })
                    .collect()
            };
            let lists: Vec<Vec<&Bits>> = (0..mesh.parties()).map(meant_for).collect();
            let joined =
                Vec::from_iter(lists.iter().map(|lists| Bits::concat(lists.iter().copied())));
            let mine = tinyot
                .reveal_each(mesh, &Vec::from_iter(&joined))?
                .split(lists[mesh.me()].iter().map(|bits| bits.len()));
            Ok((
                values,
                mine.into_iter()
                    .zip(bits)
                    .map(|(plain, (_, to))| learns(mesh.me(), *to).then_some(plain))
                    .collect(),
            ))
        })
    }
}
