//! Protocol 3, "Input": MACs on values that one party knows.

use algebra::Field;
use algebra::gadget::GadgetField;
use net::{Abort, Mesh, Step, Turn};
use spdz::Party;
use spdz::opening::Openings;
use symmetric::Prg;

use crate::LANES;
use crate::cope::{COPE_CORRECTIONS, Cope};
use crate::vole::Voles;
use crate::worker::Worker;

pub const COMBINATION: Step = Step::new("combination of authenticated values");

/// Of the check, drawn at once. They stay in the cache.
const WEIGHTS: usize = 1 << 10;

/// This party's values, and its MAC shares of every party's.
pub(crate) struct Batch<F> {
    pub mine: Vec<F>,
    pub macs: Vec<Vec<F>>,
}

/// A batch whose owners are not yet bound to their values. Each list ends in a dummy.
pub(crate) struct Unbound<F> {
    batch: Batch<F>,
    /// By owner, the key share that these MACs are under.
    keys: Vec<F>,
}

/// With one peer: shares of this party's values times the peer's key share, and the other way round.
pub(crate) struct Products<F> {
    pub mine: Vec<F>,
    pub theirs: Vec<F>,
}

impl<F: GadgetField> Worker<F> {
    /// Steps 1 to 5, for all owners at once. `counts` is by owner.
    pub(crate) fn authenticate(
        &mut self,
        mesh: &mut Mesh,
        voles: Option<&mut Voles<F>>,
        mut mine: Vec<F>,
        counts: &[usize],
    ) -> Result<Unbound<F>, Abort> {
        mine.push(Prg::from_entropy().element());
        let counts = Vec::from_iter(counts.iter().map(|count| count + 1));
        let products = match voles {
            Some(voles) => voles.multiply(mesh, self, &mine, &counts)?,
            None => self.by_cope(mesh, |_| &mine, &counts)?,
        };
        let (shares, mut macs): (Vec<_>, Vec<_>) =
            products.into_iter().map(|Products { mine, theirs }| (mine, theirs)).unzip();
        let mut shares = shares.into_iter();
        let mut own = shares.next().expect("there is a peer");
        own.iter_mut().zip(&mine).for_each(|(sum, &x)| *sum += x * self.key);
        shares.for_each(|shares| own.iter_mut().zip(shares).for_each(|(sum, x)| *sum += x));
        let mut keys: Vec<F> = self.copes.iter().map(Cope::key).collect();
        macs.insert(mesh.me(), own);
        keys.insert(mesh.me(), self.key);
        Ok(Unbound { batch: Batch { mine, macs }, keys })
    }

    /// By peer. `mine` gives the values towards the i-th.
    pub(crate) fn by_cope<'v>(
        &mut self,
        mesh: &mut Mesh,
        mine: impl Fn(usize) -> &'v [F],
        counts: &[usize],
    ) -> Result<Vec<Products<F>>, Abort> {
        let zeros = |owner: usize| vec![F::ZERO; counts[owner]];
        let products = |peer| Products { mine: zeros(mesh.me()), theirs: zeros(peer) };
        let mut products = Vec::from_iter(mesh.peers().map(products));
        let words_each = F::BITS * F::BYTES / 8;
        let mut corrections = vec![0; LANES * words_each];
        let pieces = counts.iter().map(|count| count.div_ceil(LANES)).max().unwrap_or(0);
        for turn in mesh.pipeline(pieces, self.copes.len() * 8 * corrections.len()) {
            for (i, (cope, products)) in self.copes.iter_mut().zip(&mut products).enumerate() {
                let (shares, piece) = match turn {
                    Turn::Send(piece) => (&mut products.mine, piece),
                    Turn::Receive(piece) => (&mut products.theirs, piece),
                };
                let Some(shares) = shares.chunks_mut(LANES).nth(piece) else { continue };
                let corrections = &mut corrections[..shares.len() * words_each];
                if let Turn::Send(_) = turn {
                    let values = &mine(i)[piece * LANES..][..shares.len()];
                    mesh.compose(cope.peer, COPE_CORRECTIONS, corrections.len(), |corrections| {
                        cope.send(values, corrections, shares);
                    });
                } else {
                    mesh.receive(cope.peer, COPE_CORRECTIONS, corrections)?;
                    cope.receive(corrections, shares);
                }
            }
        }
        Ok(products)
    }
}

/// Steps 6 to 9: each owner opens a random combination of its values, hidden by the dummies, and
/// all check its MAC. One combination covers all channels, which holds them to one key.
pub(crate) fn check<F: Field>(
    party: &mut Party<F>,
    batches: Vec<Unbound<F>>,
) -> Result<Vec<Batch<F>>, Abort> {
    let keys = batches[0].keys.clone();
    let mut batches: Vec<Batch<F>> = batches.into_iter().map(|unbound| unbound.batch).collect();
    let (mut coin, mut combination) = (party.mesh.toss_coin()?, F::ZERO);
    let mut macs = vec![F::ZERO; party.mesh.parties()];
    for batch in &mut batches {
        for (owner, owners_macs) in batch.macs.iter_mut().enumerate() {
            for (piece, owners_macs) in owners_macs.chunks(WEIGHTS).enumerate() {
                let r: Vec<F> = coin.elements(owners_macs.len());
                macs[owner] += F::inner_product(&r, owners_macs);
                if owner == party.mesh.me() {
                    combination += F::inner_product(&r, &batch.mine[piece * WEIGHTS..]);
                }
            }
            owners_macs.pop();
        }
        batch.mine.pop();
    }
    let combinations =
        party.mesh.broadcast_elements(COMBINATION, vec![combination], &vec![1; macs.len()])?;
    let mut log = Openings::default();
    log.expect_zeros(
        macs.into_iter().zip(combinations).zip(keys).map(|((mac, y), key)| mac - y[0] * key),
    );
    party.check(&mut log)?;
    Ok(batches)
}
