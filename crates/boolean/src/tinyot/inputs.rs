//! Bits that one party knows. They come in lists, each with its owner, and are never joined.

use net::{Abort, Mesh, Step};

use super::TinyOt;
use crate::{Bits, Plain, exchange};

pub const MASKED_INPUTS: Step = Step::new("masked input bits");

/// A secret bit for each input bit, known to its owner alone. Using them consumes them.
pub struct InputMasks {
    lists: Vec<Bits>,
    owners: Vec<usize>,
    /// The values of this party's lists, end to end.
    mine: Plain,
}

impl InputMasks {
    /// For wires that are to have the same masks.
    pub fn lists(&self) -> &[Bits] {
        &self.lists
    }

    /// Gives all inputs under their masks, once everyone is known to have heard the same.
    pub(crate) fn announce(self, mesh: &mut Mesh, inputs: &Plain) -> Result<Announced, Abort> {
        let (Self { lists, owners, mine: mut message }, mut ends) = (self, vec![0; mesh.parties()]);
        let places = Vec::from_iter(lists.iter().zip(owners).map(|(list, owner)| {
            ends[owner] += list.len();
            (owner, ends[owner] - list.len()..ends[owner])
        }));
        message ^= inputs;
        message.resize(ends.into_iter().max().unwrap_or(0));
        let all = exchange::broadcast(mesh, MASKED_INPUTS, &message)?;
        mesh.compare_broadcasts()?;
        let masked = places.into_iter().map(|(owner, range)| all[owner].slice(range)).collect();
        Ok(Announced { masks: lists, masked })
    }
}

pub(crate) struct Announced {
    pub masks: Vec<Bits>,
    pub masked: Vec<Plain>,
}

impl TinyOt {
    /// `wanted` has each list's owner and length.
    pub fn input_masks(
        &mut self,
        mesh: &mut Mesh,
        wanted: &[(usize, usize)],
    ) -> Result<InputMasks, Abort> {
        self.making(mesh, |this, mesh| {
            let (owners, lengths): (Vec<usize>, Vec<usize>) = wanted.iter().copied().unzip();
            let lists = this.random_lists(mesh, &lengths)?;
            let mine = this.hand_over(mesh, &Vec::from_iter(owners.iter().copied().zip(&lists)))?;
            Ok(InputMasks { lists, owners, mine })
        })
    }

    /// `mine` holds the lists that this party owns, end to end. Gives everyone's, and the same under
    /// their masks.
    pub fn input(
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
