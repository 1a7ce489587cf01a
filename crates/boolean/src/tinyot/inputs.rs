//! Bits that one party knows.

use net::{Abort, Mesh, Step};

use super::TinyOt;
use crate::{Bits, Plain, exchange};

pub const MASKED_INPUTS: Step = Step::new("masked input bits");

/// A secret bit for each input bit, known to its owner alone. Using them consumes them.
pub struct InputMasks {
    /// By owner.
    pub(crate) bits: Vec<Bits>,
    mine: Plain,
}

impl InputMasks {
    /// By owner, for garbled wires that are to have the same masks.
    pub fn bits(&self) -> &[Bits] {
        &self.bits
    }

    /// Gives all inputs under their masks, by owner, once everyone is known to have heard the same.
    pub(crate) fn announce(self, mesh: &mut Mesh, inputs: &Plain) -> Result<Announced, Abort> {
        let Self { bits, mine: mut message } = self;
        message ^= inputs;
        message.resize(bits.iter().map(Bits::len).max().unwrap_or(0));
        let mut masked = exchange::broadcast(mesh, MASKED_INPUTS, &message)?;
        mesh.compare_broadcasts()?;
        masked.iter_mut().zip(&bits).for_each(|(masked, bits)| masked.resize(bits.len()));
        Ok(Announced { masks: bits, masked })
    }
}

pub(crate) struct Announced {
    pub masks: Vec<Bits>,
    pub masked: Vec<Plain>,
}

impl TinyOt {
    /// `counts` is by owner.
    pub fn input_masks(&mut self, mesh: &mut Mesh, counts: &[usize]) -> Result<InputMasks, Abort> {
        self.making(mesh, |this, mesh| {
            let bits = this.random(mesh, counts.iter().sum())?.split(counts.iter().copied());
            let mine = this.hand_over(mesh, &Vec::from_iter(&bits))?;
            Ok(InputMasks { bits, mine })
        })
    }

    /// `mine` holds the bits that this party owns. Gives everyone's, by owner.
    pub fn input(
        &mut self,
        mesh: &mut Mesh,
        masks: InputMasks,
        mine: &Plain,
    ) -> Result<Vec<Bits>, Abort> {
        Ok(self.input_and_masked(mesh, masks, mine)?.0)
    }

    /// Also gives the inputs under their masks.
    pub fn input_and_masked(
        &mut self,
        mesh: &mut Mesh,
        masks: InputMasks,
        mine: &Plain,
    ) -> Result<(Vec<Bits>, Vec<Plain>), Abort> {
        let Announced { mut masks, masked } = self.guarded(|_| masks.announce(mesh, mine))?;
        masks.iter_mut().zip(&masked).for_each(|(bits, masked)| self.add_public(bits, masked));
        Ok((masks, masked))
    }

    /// One party's shares of `bits`, as secret bits of their own.
    pub fn shares_of(&self, owner: usize, bits: &Bits) -> Bits {
        let mut own = bits.zeros(bits.len());
        let mut keep = |column: usize| own.columns[column].copy_from_slice(&bits.columns[column]);
        if owner == self.me {
            (0..self.peers()).map(crate::bits::mac).for_each(&mut keep);
            own.plain = bits.plain.clone();
        } else {
            keep(crate::bits::key(owner - usize::from(owner > self.me)));
        }
        own
    }
}
