//! The checks that come before anything is exposed.

use algebra::PrimeField;
use boolean::Bits;
use net::{Abort, Check};
use spdz::ShareField;

use super::Secure;

pub const BITS_IN_RANGE: Check = Check("it gave an input outside its declared range");

impl<F: ShareField + PrimeField> Secure<'_, F> {
    /// The field's check sends its commitment beside the other's message.
    pub(super) fn check_both(&self) -> Result<(), Abort> {
        self.online.begin_check()?;
        self.check_bits()?;
        self.online.check()
    }

    pub(super) fn check_bits(&self) -> Result<(), Abort> {
        self.reveal_flags()?;
        self.bridge.as_ref().map_or(Ok(()), |_| self.with_tinyot(|tinyot, mesh| tinyot.check(mesh)))
    }

    /// Of inputs in bits that are beyond their ranges. They depend on nothing in the field, which is
    /// not checked first.
    pub(super) fn reveal_flags(&self) -> Result<(), Abort> {
        let (lists, owners): (Vec<Bits>, Vec<usize>) = self.flags.take().into_iter().unzip();
        if lists.is_empty() {
            return Ok(());
        }
        self.with_tinyot(|tinyot, mesh| {
            let flags = tinyot.reveal(mesh, &Bits::concat(&lists))?;
            let mut each = flags.split(lists.iter().map(Bits::len)).into_iter().zip(owners);
            each.try_for_each(|(flags, owner)| mesh.require_of(owner, BITS_IN_RANGE, !flags.any()))
        })
    }
}
