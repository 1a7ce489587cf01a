//! The ways between the field and the Boolean domain.

use algebra::PrimeField;
use boolean::{Bits, Plain};
use net::Abort;
use spdz::compare::Masking;
use spdz::digits::Opening;
use spdz::{Share, ShareField};

use super::Secure;

impl<F: ShareField + PrimeField> Secure<'_, F> {
    /// See [`Backend::mask`](crate::backend::Backend::mask).
    pub(super) async fn open_into_bits(
        &self,
        place: Option<[usize; 2]>,
        x: &[Share<F>],
        masking: Masking,
    ) -> Result<(Vec<Bits>, Vec<Share<F>>), Abort> {
        let r = self.numbers(place, masking, x.len())?;
        let (parties, sums) = (r.field.len(), r.sums());
        let positions = masking.positions::<F>(parties);
        let Opening { planes, upper } = if masking.wraps() {
            let planes = self.online.open_wrapping(x, &sums, positions).await;
            Opening { planes, upper: Vec::new() }
        } else {
            self.online.open_under(x, &sums, parties, masking).await?
        };
        let opened =
            Vec::from_iter(planes.into_iter().map(|words| Plain::from_words(words, x.len())));
        if let Some([number, _]) = place {
            self.reserved.borrow_mut().note_masked(number, &opened);
        }
        let mut planes: Vec<Bits> = self
            .with_tinyot(|tinyot, _| opened.iter().map(|plane| tinyot.constants(plane)).collect());
        planes.extend(self.planes_of(&r, masking));
        Ok((planes, upper))
    }

    pub(super) async fn open_into_field(&self, mut bits: Bits) -> Result<Vec<Share<F>>, Abort> {
        let mut dabits =
            self.with_bridge(|bridge, party, stock| bridge.complete(party, stock, bits.len()))?;
        bits ^= &dabits.planes[0];
        let (flips, one) = (self.open(vec![bits]).await.remove(0), self.online.one());
        let cells = dabits.field.remove(0).into_iter().zip(flips.iter());
        Ok(cells.map(|(bit, flip)| if flip { one - bit } else { bit }).collect())
    }
}
