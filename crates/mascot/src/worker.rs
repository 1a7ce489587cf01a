//! What one thread holds towards each peer, and how that is set up.

use algebra::gadget::GadgetField;
use bytemuck::cast_slice_mut;
use net::{Abort, Mesh};
use ot::RandomOts;
use ot::extension::{self, Extension};
use symmetric::Prg;

use crate::cope::Cope;

/// Every list is by peer. No two workers have a seed in common.
pub struct Worker<F> {
    pub key: F,
    pub extensions: Vec<Extension>,
    pub copes: Vec<Cope>,
    seeds: Vec<ShareSeeds>,
}

/// Shares of masks come from these instead of being sent (Protocol 3, step 2).
struct ShareSeeds {
    peer: usize,
    of_my_masks: Prg,
    of_its_masks: Prg,
}

impl ShareSeeds {
    /// From OTs whose receiver always chooses 0, so that both ends know that pad.
    fn new(ots: &RandomOts) -> Self {
        Self {
            peer: ots.peer,
            of_my_masks: Prg::from_secret([ots.sent[0][0], ots.sent[1][0]]),
            of_its_masks: Prg::from_secret([ots.received[0], ots.received[1]]),
        }
    }
}

/// Only the first channel runs base OTs. Its extension gives each channel the OTs for COPEe, chosen
/// by the bits of the MAC key, the base OTs for an extension of its own, and the seeds of shares.
/// `key_towards` gives the key share for a peer and channel, which only a cheater varies.
pub fn set_up<F: GadgetField>(
    mesh: &mut Mesh,
    key_towards: impl Fn(usize, usize) -> F,
) -> Result<Vec<Worker<F>>, Abort> {
    const COLUMNS_A_CHANNEL: usize = 4;
    let (key, mut prg) = (key_towards(mesh.me(), 0), Prg::from_entropy());
    let base = ot::base::random_ots(mesh)?;
    let mut extensions = extension::set_up(mesh, base)?;

    let mut channel_choices = |key: F| {
        let mut columns = [0, 0, prg.random::<u128>(), 0];
        cast_slice_mut(&mut columns)[..key.words().len()].copy_from_slice(key.words());
        columns
    };
    let choices: Vec<Vec<u128>> = mesh
        .peers()
        .map(|peer| {
            (0..mesh.channel_count())
                .flat_map(|channel| channel_choices(key_towards(peer, channel)))
                .collect()
        })
        .collect();
    let tiles = extension::tiles(COLUMNS_A_CHANNEL * mesh.channel_count());
    let mut jobs: Vec<(Vec<Cope>, Vec<RandomOts>, Vec<ShareSeeds>)> =
        (0..mesh.channel_count()).map(|_| Default::default()).collect();
    let (me, nonces) = (mesh.me(), mesh.fresh_hash("nonces of COPEe"));
    for (mut ots, choices) in
        extension::extend(mesh, &mut extensions, &tiles, |i| &choices[i])?.into_iter().zip(&choices)
    {
        let mut columns = tiles.iter().flat_map(|tile| ots.by_column(tile, &choices[tile.clone()]));
        for (number, (copes, base, seeds)) in jobs.iter_mut().enumerate() {
            let mut channel: Vec<RandomOts> = columns.by_ref().take(COLUMNS_A_CHANNEL).collect();
            copes.push(Cope::new(&channel[..2], F::BITS, me, &nonces.clone().with_number(number)));
            seeds.push(ShareSeeds::new(&channel[3]));
            base.push(channel.swap_remove(2));
        }
    }

    let existing = std::iter::once(Some(extensions)).chain(std::iter::repeat_with(|| None));
    mesh.on_channels(jobs.into_iter().zip(existing), |mesh, ((copes, base, seeds), existing)| {
        let extensions = existing.map_or_else(|| extension::set_up(mesh, base), Ok)?;
        Ok(Worker { key, extensions, copes, seeds })
    })
}

impl<F: GadgetField> Worker<F> {
    /// This party's shares of `owner`'s next `count` masks, which are `mine` if it is the owner.
    pub fn value_shares(&mut self, owner: usize, count: usize, mine: &[F]) -> Vec<F> {
        if let Some(seeds) = self.seeds.iter_mut().find(|seeds| seeds.peer == owner) {
            return seeds.of_its_masks.elements(count);
        }
        let mut shares = mine.to_vec();
        for seeds in &mut self.seeds {
            let theirs = seeds.of_my_masks.elements::<F>(count);
            shares.iter_mut().zip(theirs).for_each(|(share, theirs)| *share -= theirs);
        }
        shares
    }
}
