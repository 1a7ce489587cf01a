//! GF(2¹²⁸) beside the other two domains. It checks itself before anything leaves it.

use algebra::{Gf128, PrimeField};
use binary::{BinaryField, BinaryParty, Element, Needs};
use boolean::Bits;
use net::Abort;
use spdz::ShareField;

use super::Secure;
use crate::Error;
use crate::binary::BinaryBackend;

impl<F: ShareField + PrimeField> Secure<'_, F> {
    /// Does nothing for a job that has no work there.
    pub fn set_up_binary_field(&self, needs: &Needs) -> Result<(), Abort> {
        if !needs.is_empty() {
            let field =
                self.with_tinyot(|tinyot, mesh| BinaryField::set_up(mesh, tinyot, needs))?;
            self.binary.replace(Some(field));
        }
        Ok(())
    }

    /// It has work to do only after a loop that ended early, whose skipped steps would have checked.
    pub(super) fn check_binary_field(&self) -> Result<(), Abort> {
        let mut field = self.binary.borrow_mut();
        field.as_mut().map_or(Ok(()), |field| self.with_tinyot(|_, mesh| field.check(mesh)))
    }

    fn in_binary_field<T>(&self, work: impl FnOnce(&mut BinaryParty) -> T) -> T {
        let mut field = self.binary.borrow_mut();
        let field = field.as_mut().expect("it was set up");
        self.with_tinyot(|tinyot, mesh| work(&mut field.party(mesh, tinyot)))
    }
}

impl<F: ShareField + PrimeField> BinaryBackend for Secure<'_, F> {
    fn binary_one(&self) -> Element {
        self.in_binary_field(|party| party.one())
    }

    fn pack(&self, bits: Bits, width: usize) -> Result<Vec<Element>, Error> {
        Ok(self.in_binary_field(|party| party.pack(bits, width))?)
    }

    fn unpack(&self, x: &[Element]) -> Result<Bits, Error> {
        Ok(self.in_binary_field(|party| party.unpack(x))?)
    }

    fn multiply_binary(&self, x: &[Element], y: &[Element]) -> Result<Vec<Element>, Error> {
        Ok(self.in_binary_field(|party| party.multiply(x, y))?)
    }

    fn invert(&self, x: &[Element]) -> Result<Vec<Element>, Error> {
        // A false opening in any domain could make an element 0 if some secret has a guessed value.
        self.check_bits()?;
        self.online.check()?;
        Ok(self.in_binary_field(|party| party.invert(x))?)
    }

    fn look_up(&self, x: &[Element], table: &[Gf128], bits: usize) -> Result<Vec<Element>, Error> {
        Ok(self.in_binary_field(|party| party.look_up(x, table, bits))?)
    }
}
