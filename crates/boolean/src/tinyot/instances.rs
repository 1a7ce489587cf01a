//! Material that other threads or machines make under this key's offset.
//!
//! Each parallel *instance* is a whole TinyOT with base OTs of its own. A peer with another offset
//! for each could tell from the MAC on a sum of their bits what its terms are, so it must show that
//! it has one.

use bytemuck::cast_slice;
use net::{Abort, Check, Mesh, Step};
use symmetric::{Digest, Prg};

use super::TinyOt;
use crate::{Bits, Plain};

const PROBE_SHARES: Step = Step::new("TinyOT: sum of the instances' bits");
pub const PROBE_MACS: Step = Step::new("TinyOT: hash of the MACs on the instances' bits");

pub const ONE_OFFSET: Check = Check("it used different keys in different threads or workers");

/// The random bits that each instance gives up for that check.
pub const PROBE: usize = 128;

impl TinyOt {
    /// Takes over the material of instances, each of which holds a probe's worth of random bits to
    /// spare.
    pub(crate) fn absorb(
        &mut self,
        mesh: &mut Mesh,
        mut instances: Vec<Self>,
    ) -> Result<(), Abort> {
        let probes =
            instances.iter_mut().chain([&mut *self]).map(|instance| instance.random(mesh, PROBE));
        let probes = probes.collect::<Result<_, _>>()?;
        self.guarded(|this| this.check_instances(mesh, probes))?;
        instances.into_iter().for_each(|instance| self.stock.absorb(instance.stock));
        Ok(())
    }

    pub(super) fn probe(&mut self, mesh: &mut Mesh) -> Result<Bits, Abort> {
        self.commit(mesh, &Plain::random(&mut Prg::from_entropy(), PROBE))
    }

    /// Each party shows its share of the probes' sum, and each peer must know the MACs on that.
    pub(super) fn check_instances(&self, mesh: &mut Mesh, probes: Vec<Bits>) -> Result<(), Abort> {
        let sum = probes.into_iter().reduce(|a, b| &a ^ &b).expect("this key has one");
        let call = mesh.fresh_hash("probe");
        let digest = |holder: usize, verifier: usize, macs: &[u128]| {
            call.clone().with_number(holder).with_number(verifier).with(cast_slice(macs)).digest()
        };
        let mine = vec![sum.plain.words().to_vec(); self.peers()];
        let (theirs, me) = (mesh.swap(PROBE_SHARES, &mine, PROBE / 64)?, mesh.me());
        let answer = |((peer, party), shares): ((usize, usize), Vec<u64>)| {
            let mut macs = sum.keys(peer).to_vec();
            algebra::blocks::add_one_where(&mut macs, self.offset, &shares);
            vec![digest(party, me, &macs)]
        };
        let answers = Vec::from_iter(mesh.peers().enumerate().zip(theirs).map(answer));
        let answers: Vec<Vec<Digest>> = mesh.swap(PROBE_MACS, &answers, 1)?;
        mesh.peers().enumerate().zip(answers).try_for_each(|((peer, party), answer)| {
            mesh.require_of(party, ONE_OFFSET, answer[0] == digest(me, party, sum.macs(peer)))
        })
    }
}
