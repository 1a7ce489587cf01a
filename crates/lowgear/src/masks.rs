//! Input masks (Rotaru's thesis, Figure 4.7, for random values).
//!
//! The MAC key is a constant polynomial, so coefficients serve as masks, and no slots are needed.

use std::ops::Range;

use algebra::PrimeField;
use net::{Abort, Mesh, Step, Turn};
use spdz::{Masks, Party, Share};
use symmetric::{Prg, Seed};

use crate::batch::{Sizes, divide};
use crate::binding::bind;
use crate::worker::{Column, Worker};

pub const SHARE_SEED: Step = Step::new("seed for shares of LowGear masks");

/// Makes `counts` masks, by owner. The last of each block is a dummy.
pub fn make<F: PrimeField>(
    party: &mut Party<F>,
    worker: &Worker<F>,
    sizes: &Sizes,
    counts: &[usize],
) -> Result<Masks<F>, Abort> {
    let blocks: Vec<usize> = counts.iter().map(|&count| sizes.blocks(count)).collect();
    let shares = divide(blocks.iter().copied().max().unwrap_or(0), sizes.channels);
    let made =
        party.mesh.on_channels(shares, |mesh, range| authenticate(mesh, worker, &blocks, range))?;
    bind(party, made.iter().flat_map(|channel| &channel.shares).map(Vec::as_slice))?;

    let (degree, mut made) = (worker.degree(), made.into_iter());
    let mut all =
        made.next().unwrap_or(Masks { shares: vec![Vec::new(); counts.len()], mine: Vec::new() });
    for Masks { shares, mine } in made {
        all.shares.iter_mut().zip(shares).for_each(|(all, more)| all.extend(more));
        all.mine.extend(mine);
    }
    all.shares.iter_mut().zip(counts).for_each(|(all, &count)| drop_dummies(all, degree, count));
    drop_dummies(&mut all.mine, degree, counts[party.mesh.me()]);
    Ok(all)
}

/// In place, since fresh memory is slow to come by.
fn drop_dummies<T: Copy>(blocks: &mut Vec<T>, degree: usize, count: usize) {
    for block in 1..blocks.len() / degree {
        blocks.copy_within(block * degree..(block + 1) * degree - 1, block * (degree - 1));
    }
    blocks.truncate(count);
}

/// Steps 1 to 5 for those of each owner's `blocks` that are in `range`.
pub fn authenticate<F: PrimeField>(
    mesh: &mut Mesh,
    worker: &Worker<F>,
    blocks: &[usize],
    range: Range<usize>,
) -> Result<Masks<F>, Abort> {
    let (me, degree, mut prg) = (mesh.me(), worker.degree(), Prg::from_entropy());
    let room = |&blocks: &usize| degree * (blocks.clamp(range.start, range.end) - range.start);
    let shares = blocks.iter().map(|blocks| Vec::with_capacity(room(blocks))).collect();
    let mut made = Masks { shares, mine: Vec::with_capacity(room(&blocks[me])) };
    let mut keep = |owner: usize, values: Vec<F>, mac: Vec<F>| {
        let shares = values.into_iter().zip(mac);
        made.shares[owner].extend(shares.map(|(value, mac)| Share { value, mac }));
    };
    for turn in mesh.pipeline(range.len(), worker.reply_bytes(1)) {
        match turn {
            Turn::Send(block) if range.start + block < blocks[me] => {
                let mut column = Column::new(vec![prg.elements(degree)], &[]).with_macs(worker.key);
                worker.send(mesh, &mut column);
                let mut values = column.multipliers.remove(0);
                made.mine.extend_from_slice(&values);
                for peer in mesh.peers() {
                    let seed: Seed = prg.random();
                    mesh.send(peer, SHARE_SEED, &[seed]);
                    let theirs = Prg::from_secret(seed).elements::<F>(degree);
                    values.iter_mut().zip(theirs).for_each(|(value, theirs)| *value -= theirs);
                }
                keep(me, values, column.macs.remove(0));
            }
            Turn::Send(_) => {}
            Turn::Receive(block) => {
                for owner in mesh.peers().filter(|&owner| range.start + block < blocks[owner]) {
                    let (mut seed, macs) = ([Seed::default()], vec![vec![F::ZERO; degree]]);
                    let mut column = Column { macs, ..Column::new(vec![Vec::new()], &[]) };
                    worker.receive(mesh, &[owner], &mut column)?;
                    mesh.receive(owner, SHARE_SEED, &mut seed)?;
                    keep(owner, Prg::from_secret(seed[0]).elements(degree), column.macs.remove(0));
                }
            }
        }
    }
    Ok(made)
}
