//! Inputs, with their declared ranges enforced against a cheating owner.
//!
//! The owner splits each value into small limbs whose weighted sums cover exactly its range, and
//! inputs those. [`proof`] then shows that each limb lies in its table, or is a bit.

mod beside;
mod claims;
mod folds;
mod hints;
mod limbs;
mod proof;

use algebra::{Field, PrimeField};
use net::{Abort, Step};

pub(crate) use self::claims::Sizes;
pub use self::hints::PUBLISHED;
pub(crate) use self::hints::Waiting;
use self::limbs::Layout;
pub use self::proof::{LIMBS_IN_TABLES, PRODUCTS_HOLD};
use crate::cost::Tally;
use crate::opening::Openings;
use crate::{Masks, Party, Share, ShareField, Stock};

pub const MASKED_INPUT: Step = Step::new("masked inputs");

/// Bytes of range that all owners input in one batch. It bounds memory, and keeps one owner's
/// limbs and tables below 2²², which a cheater's chance of (limbs + tables)/p needs at 64 bits.
pub const BATCH_BYTES: usize = 1 << 20;

/// An array that one party inputs.
#[derive(Clone, Copy)]
pub struct Request<F> {
    pub owner: usize,
    pub count: usize,
    /// Values must lie from 0 to this. `None` accepts any element.
    pub maximum: Option<F>,
}

/// The part of a request that one batch handles.
struct Piece<F> {
    request: usize,
    start: usize,
    count: usize,
    maximum: Option<F>,
}

/// Shares every requested array. `mine` holds this party's, in order. No share is returned until
/// its range is proven.
pub fn share<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    requests: &[Request<F>],
    mine: &[Vec<F>],
) -> Result<Vec<Vec<Share<F>>>, Abort> {
    let mut log = Openings::default();
    let arrays = share_unchecked(party, stock, &mut log, requests, mine)?;
    if log.has_verdicts() {
        party.check(&mut log)?;
    }
    Ok(arrays)
}

/// As [`share`], but the ranges hold only once `log` has been checked. Until then the shares are
/// like those that follow from an unchecked opening: they may be anything.
pub fn share_unchecked<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    log: &mut Openings<F>,
    requests: &[Request<F>],
    mine: &[Vec<F>],
) -> Result<Vec<Vec<Share<F>>>, Abort> {
    log.note_broadcast();
    let me = party.mesh.me();
    let mut mine = mine.iter();
    let values: Vec<&[F]> = requests
        .iter()
        .map(
            |request| {
                if request.owner == me { mine.next().map_or(&[][..], Vec::as_slice) } else { &[] }
            },
        )
        .collect();
    let mut arrays: Vec<Vec<Share<F>>> =
        requests.iter().map(|request| Vec::with_capacity(request.count)).collect();
    for batch in batches(requests, party.mesh.parties()) {
        let layouts: Vec<Layout<F>> = batch.iter().map(|pieces| Layout::cheapest(pieces)).collect();
        let pieces =
            batch[me].iter().map(|piece| &values[piece.request][piece.start..][..piece.count]);
        let limbs = layouts[me].split(pieces);
        let counts: Vec<usize> = layouts.iter().map(Layout::first_inputs).collect();
        let shares = share_raw(party, stock, &counts, &limbs)?;
        let each = layouts.iter().zip(&shares);
        let (claims, counts): (Vec<_>, Vec<_>) =
            each.map(|(layout, shares)| (layout.claims(shares), layout.counts(shares))).unzip();
        proof::verify(party, stock, log, &claims, &counts, &layouts[me].claims(&limbs))?;
        for ((pieces, layout), shares) in batch.iter().zip(&layouts).zip(&shares) {
            for (piece, group) in pieces.iter().zip(&layout.groups) {
                arrays[piece.request].extend(group.recombine(shares));
            }
        }
    }
    Ok(arrays)
}

/// Counts what [`share_unchecked`] will do. Gives whether it proves anything.
pub(crate) fn tally<F: PrimeField>(tally: &mut Tally, requests: &[Request<F>]) -> bool {
    tally.note_broadcast();
    let mut proves = false;
    for batch in batches(requests, tally.bytes.len()) {
        let layouts: Vec<Layout<F>> = batch.iter().map(|pieces| Layout::cheapest(pieces)).collect();
        tally.share(&layouts.iter().map(Layout::first_inputs).collect::<Vec<_>>());
        proves |= proof::tally(tally, &Vec::from_iter(layouts.iter().map(Layout::sizes)));
    }
    proves
}

/// Each batch holds pieces by owner, so that all owners work at once.
fn batches<F: PrimeField>(
    requests: &[Request<F>],
    parties: usize,
) -> impl Iterator<Item = Vec<Vec<Piece<F>>>> {
    let mut done = vec![0; requests.len()];
    std::iter::from_fn(move || {
        let mut batch: Vec<Vec<Piece<F>>> = (0..parties).map(|_| Vec::new()).collect();
        let mut room = vec![BATCH_BYTES / parties; parties];
        for (request, (&Request { owner, count, maximum }, done)) in
            requests.iter().zip(&mut done).enumerate()
        {
            let bytes = maximum.map_or(1, |maximum| maximum.bit_length().div_ceil(8).max(1));
            let count = (count - *done).min(room[owner] / bytes);
            if count > 0 {
                batch[owner].push(Piece { request, start: *done, count, maximum });
                *done += count;
                room[owner] -= count * bytes;
            }
        }
        batch.iter().any(|pieces| !pieces.is_empty()).then_some(batch)
    })
}

fn share_raw<F: ShareField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    counts: &[usize],
    mine: &[F],
) -> Result<Vec<Vec<Share<F>>>, Abort> {
    let masks = stock.masks(party, counts)?;
    share_under(party, masks, mine)
}

/// MASCOT, Protocol 6, "Input": each owner broadcasts x − r. Gives the shares by owner.
pub(crate) fn share_under<F: Field>(
    party: &mut Party<F>,
    masks: Masks<F>,
    mine: &[F],
) -> Result<Vec<Vec<Share<F>>>, Abort> {
    party.require_live_key()?;
    let Masks { mut shares, mine: r } = masks;
    let counts: Vec<usize> = shares.iter().map(Vec::len).collect();
    let masked = mine.iter().zip(r).map(|(&x, r)| x - r).collect();
    let differences = party.mesh.broadcast_elements(MASKED_INPUT, masked, &counts)?;
    let one = party.one();
    for (share, &difference) in shares.iter_mut().flatten().zip(differences.iter().flatten()) {
        *share += one * difference;
    }
    Ok(shares)
}
