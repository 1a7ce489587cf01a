//! Input masks: random values that one party knows.

use algebra::PrimeField;
use net::{Abort, Mesh, Step};
use spdz::opening::{Exposure, Openings};
use spdz::{Masks, Party, Share};
use symmetric::{Prg, Seed};

use crate::decrypt::Partials;
use crate::engine::{Encrypted, Engine};
use crate::proof::Source;

pub const SEEDS: Step = Step::new("seeds for shares of masks");

/// One polynomial's worth of masks, whose MACs are not yet checked.
pub struct Block<F> {
    pub owner: usize,
    pub shares: Vec<Share<F>>,
    /// Empty except at the owner.
    pub values: Vec<F>,
}

impl<F: PrimeField> Engine<F> {
    /// `channels` says whose each block of each channel is.
    pub fn mask_blocks(
        &self,
        mesh: &mut Mesh,
        channels: &[Vec<usize>],
    ) -> Result<Vec<Block<F>>, Abort> {
        let sources =
            channels.iter().map(|owners| owners.iter().copied().map(Source::Only).collect());
        let jobs = channels.iter().zip(self.encrypt_random(mesh, sources)?);
        let made = mesh
            .on_channels(jobs, |mesh, (owners, proven)| self.authenticate(mesh, owners, proven))?;
        Ok(made.into_iter().flatten().collect())
    }

    fn authenticate(
        &self,
        mesh: &mut Mesh,
        owners: &[usize],
        proven: Vec<Encrypted<F>>,
    ) -> Result<Vec<Block<F>>, Abort> {
        let (me, degree) = (mesh.me(), self.scheme.parameters.degree);
        let (mut given, mut received) = swap_seeds(mesh)?;
        let (mut partials, mut plaintexts) = (Partials::default(), Vec::new());
        for encrypted in proven {
            self.begin_mac(&mut partials, &encrypted.ciphertext);
            plaintexts.push(encrypted.share);
        }
        let macs = self.decryptor.finish(mesh, partials)?;

        let block = |((&owner, plaintext), macs): ((&usize, Vec<F>), Vec<F>)| {
            let (values, shares) = if owner == me {
                let values = self.decode(plaintext);
                let mut rest = values.clone();
                for prg in &mut given {
                    let theirs: Vec<F> = prg.elements(degree);
                    rest.iter_mut().zip(theirs).for_each(|(rest, theirs)| *rest -= theirs);
                }
                (values, rest)
            } else {
                (Vec::new(), received[owner - usize::from(owner > me)].elements(degree))
            };
            let shares = shares.into_iter().zip(self.decode(macs));
            Block {
                owner,
                shares: shares.map(|(value, mac)| Share { value, mac }).collect(),
                values,
            }
        };
        Ok(owners.iter().zip(plaintexts).zip(macs).map(block).collect())
    }
}

/// By peer: the streams of its shares of this party's masks, and of this party's shares of its.
/// Shares of zero would do for the MACs, but an opened sum of two inputs would then show both.
fn swap_seeds(mesh: &mut Mesh) -> Result<(Vec<Prg>, Vec<Prg>), Abort> {
    let (mut prg, mut given, mut received) = (Prg::from_entropy(), Vec::new(), Vec::new());
    for peer in mesh.peers() {
        let seed: Seed = prg.random();
        mesh.send(peer, SEEDS, &[seed]);
        given.push(Prg::from_secret(seed));
    }
    for peer in mesh.peers() {
        let mut seed = [Seed::default()];
        mesh.receive(peer, SEEDS, &mut seed)?;
        received.push(Prg::from_secret(seed[0]));
    }
    Ok((given, received))
}

/// Opens a random combination of each owner's masks, hidden by the last of them, and checks its
/// MAC (Rotaru's thesis, Figure 4.7).
pub fn check<F: PrimeField>(
    party: &mut Party<F>,
    blocks: Vec<Block<F>>,
) -> Result<Masks<F>, Abort> {
    let mut masks = Masks { shares: vec![Vec::new(); party.mesh.parties()], mine: Vec::new() };
    for block in blocks {
        masks.shares[block.owner].extend(block.shares);
        masks.mine.extend(block.values);
    }
    masks.mine.pop();
    let (mut coin, mut log) = (party.mesh.toss_coin()?, Openings::default());
    let combinations = masks.shares.iter_mut().filter_map(|shares| {
        let dummy = shares.pop()?;
        Some(dummy + Share::weighted_sum(shares.iter().map(|&share| (coin.element(), share))))
    });
    log.queue(Exposure::Uniform, combinations);
    party.open(&mut log)?;
    party.check(&mut log)?;
    Ok(masks)
}
