//! A party's MAC key, which a check can retire.

use algebra::Field;
use net::{Abort, Mesh};
use symmetric::Prg;

use crate::{Security, Share};

/// This party's share Δᵢ of the MAC key.
///
/// A check borrows it mutably and it cannot be cloned, so checks under one key never overlap.
pub struct MacKey<F> {
    /// On the heap, which is wiped when freed.
    share: Box<F>,
    security: Security,
    /// A check that failed, or never ended, may have given Δ away.
    retired: bool,
    turns: Option<Box<dyn Turns>>,
}

/// Keeps checks serial where several workers hold one key.
pub trait Turns: Send + Sync {
    fn await_turn(&mut self) -> Result<(), Abort>;

    /// Without this, nobody gets another turn.
    fn passed(&mut self);
}

impl<F: Field> MacKey<F> {
    pub fn generate(security: Security) -> Self {
        Self::from_share(Prg::from_entropy().element(), security)
    }

    pub fn from_share(share: F, security: Security) -> Self {
        assert!(F::BITS >= security.smallest_field(), "the field is too small for this security");
        Self { share: share.into(), security, retired: false, turns: None }
    }

    pub fn taking_turns(self, turns: Box<dyn Turns>) -> Self {
        Self { turns: Some(turns), ..self }
    }

    pub fn share(&self) -> F {
        *self.share
    }
}

/// One party of a computation in the field `F`.
pub struct Party<'a, F> {
    pub mesh: &'a mut Mesh,
    pub key: &'a mut MacKey<F>,
}

impl<F: Field> Party<'_, F> {
    pub fn security(&self) -> Security {
        self.key.security
    }

    /// A sharing of 1. Only the first party holds the value, but all hold part of its MAC.
    pub fn one(&self) -> Share<F> {
        Share { value: if self.mesh.me() == 0 { F::ONE } else { F::ZERO }, mac: self.key.share() }
    }

    pub(crate) fn require_live_key(&self) -> Result<(), Abort> {
        if self.key.retired {
            return Err(Abort::Local(
                "the MAC key was retired by a check that did not pass".into(),
            ));
        }
        Ok(())
    }

    /// Runs a check that gives the key away unless it passes.
    pub fn checking(
        &mut self,
        check: impl FnOnce(&mut Self) -> Result<(), Abort>,
    ) -> Result<(), Abort> {
        self.require_live_key()?;
        self.key.retired = true;
        if let Some(turns) = &mut self.key.turns {
            self.mesh.flush()?;
            turns.await_turn()?;
        }
        check(self)?;
        self.key.turns.iter_mut().for_each(|turns| turns.passed());
        self.key.retired = false;
        Ok(())
    }
}
