//! Material that other threads or machines make under this key's offset.
//!
//! Each parallel *instance* is a whole TinyOT with base OTs of its own. A peer with another offset
//! for each could tell from the MAC on a sum of their bits what its terms are, so it must show that
//! it has one.

use std::collections::VecDeque;

use bytemuck::cast_slice;
use net::{Abort, Check, Hatch, Mesh, Step};
use spdz::Security;
use symmetric::{Digest, Prg};

use super::sizing::Sizing;
use super::zero_test::test_triples;
use super::{Demand, Link, Shape, TinyOt, Triples};
use crate::{Bits, Plain};

const PROBE_SHARES: Step = Step::new("TinyOT: sum of the instances' bits");
pub const PROBE_MACS: Step = Step::new("TinyOT: hash of the MACs on the instances' bits");

pub const ONE_OFFSET: Check = Check("it used different keys in different threads or workers");

/// The random bits that each instance gives up for that check.
pub const PROBE: usize = 128;

/// Parallel instances on other threads that have AND triples still to give, in turn.
#[derive(Default)]
pub(super) struct Helpers(VecDeque<Hatch<(), Report>>);

enum Report {
    Probe(Bits),
    /// With whether more follow.
    Batch(Triples, bool),
}

impl TinyOt {
    /// As [`TinyOt::set_up`], but so many threads, each with one of the mesh's last channels, make
    /// the AND triples, one batch ahead of their use.
    pub fn set_up_with_helpers(
        mesh: &mut Mesh,
        security: Security,
        mut demand: Demand,
        helpers: usize,
    ) -> Result<Self, Abort> {
        let offset = Prg::from_entropy().random();
        if helpers == 0 {
            return Self::set_up_with(mesh, security, demand, |_| offset);
        }
        let sizing = Sizing::new(security, mesh.parties() - 1, Link::of(mesh), &demand);
        let all = demand.triples.remove(&Shape::AND).unwrap_or(0);
        let mut each = Demand::default();
        each.add_triples(Shape::AND, all.div_ceil(helpers) + test_triples(security));
        let start = |_| {
            let each = each.clone();
            mesh.start_helper(1, move |channel, hatch| help(channel, hatch, sizing, offset, each))
        };
        let hatches = VecDeque::from_iter((0..helpers).map(start));
        let mut party = Self::set_up_with(mesh, security, demand, |_| offset)?;
        // Each has passed its one open test by then, so no such test runs while there are secrets.
        party.making(mesh, |party, mesh| {
            mesh.flush()?;
            let probe = |hatch: &Hatch<(), Report>| match hatch.take()? {
                Report::Probe(bits) => Ok(bits),
                Report::Batch(..) => unreachable!("the probe comes first"),
            };
            let mut probes = hatches.iter().map(probe).collect::<Result<Vec<_>, Abort>>()?;
            probes.push(party.probe(mesh)?);
            party.check_instances(mesh, probes)
        })?;
        party.stock.wanted.add_triples(Shape::AND, all);
        party.stock.helpers = Helpers(hatches);
        Ok(party)
    }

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

    fn probe(&mut self, mesh: &mut Mesh) -> Result<Bits, Abort> {
        self.commit(mesh, &Plain::random(&mut Prg::from_entropy(), PROBE))
    }

    /// Each party shows its share of the probes' sum, and each peer must know the MACs on that.
    fn check_instances(&self, mesh: &mut Mesh, probes: Vec<Bits>) -> Result<(), Abort> {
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

impl Helpers {
    /// `None` once all have made their share.
    pub fn next_batch(&mut self, mesh: &mut Mesh) -> Result<Option<Triples>, Abort> {
        let Some(hatch) = self.0.pop_front() else { return Ok(None) };
        mesh.flush()?;
        let Report::Batch(triples, has_more) = hatch.take()? else { unreachable!("one probe") };
        if has_more {
            hatch.put(());
            self.0.push_back(hatch);
        }
        Ok(Some(triples))
    }
}

fn help(
    channel: &mut Mesh,
    hatch: &Hatch<Report, ()>,
    sizing: Sizing,
    offset: u128,
    demand: Demand,
) -> Result<(), Abort> {
    let mut instance =
        TinyOt::set_up_with(channel, sizing.security, Demand::default(), |_| offset)?;
    hatch.put(Report::Probe(instance.probe(channel)?));
    // Its batches are of the kind that the whole job's would be, as the plan assumes.
    (instance.sizing, instance.stock.wanted) = (sizing, demand.with_tests(sizing));
    loop {
        let batch = instance.whole_batch(channel)?;
        let has_more = !instance.stock.wanted.triples.is_empty();
        channel.flush()?;
        hatch.put(Report::Batch(batch, has_more));
        if !has_more {
            return Ok(());
        }
        hatch.take()?;
    }
}
