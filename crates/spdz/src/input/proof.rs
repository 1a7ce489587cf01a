//! The owners' proofs of their claims. `docs/spec/spdz.md` gives the steps.

use std::iter::once;

use algebra::{Field, PrimeField, invert_all};
use net::{Abort, Check};
use symmetric::Prg;

use super::claims::{Claims, Sizes};
use super::folds::{Shape, Witness, powers};
use super::share_raw;
use crate::cost::{Round, Tally};
use crate::opening::{Exposure, Openings};
use crate::{Party, Share, ShareField, Stock};

pub const LIMBS_IN_TABLES: Check = Check("it gave an input outside its declared range");
pub const PRODUCTS_HOLD: Check =
    Check("its proof of an input's range, or of its own work, is false");

/// `claims` are by owner, and `mine` is this party's in the clear. `counts` says how often each
/// entry of each of an owner's tables occurs. The next check of `log` gives the verdict.
pub fn verify<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    log: &mut Openings<F>,
    claims: &[Claims<Share<F>>],
    counts: &[Vec<Share<F>>],
    mine: &Claims<F>,
) -> Result<(), Abort> {
    assert!(log.exposure().is_none(), "the proof opens all that is queued");
    let (me, one) = (party.mesh.me(), party.one());
    let (looked_up, shapes) = shapes(&Vec::from_iter(claims.iter().map(Claims::sizes)));
    if shapes.iter().all(|shape| shape.rows == 0) {
        return Ok(());
    }

    // 1: the owner inputs w = 1/(ξ − d) for each limb d that is looked up.
    let (mut xi, mut my_inverses, mut inverses) =
        (F::ZERO, Vec::new(), vec![Vec::new(); claims.len()]);
    if looked_up.iter().any(|&count| count > 0) {
        xi = outside_all_tables(party.mesh.toss_coin()?);
        my_inverses = mine.looked_up().map(|limb| xi - limb).collect();
        invert_all(&mut my_inverses);
        inverses = share_raw(party, stock, &looked_up, &my_inverses)?;
    }

    // 2: one random combination of all w·(ξ − d) = 1, all b·(b − 1) = 0, and all results.
    let mut coin = party.mesh.toss_coin()?;
    let combine = |(claims, &looked_up): (&Claims<Share<F>>, &usize)| {
        let mut weights: Vec<F> = coin.elements(looked_up + claims.bits.len());
        let of_results: Vec<F> = coin.elements(claims.results.len());
        let z = one * weights[..looked_up].iter().fold(F::ZERO, |sum, &r| sum + r)
            + Share::weighted_sum(of_results.iter().copied().zip(claims.results.iter().copied()));
        weights.extend(claims.spread(&of_results));
        (weights, z)
    };
    let (weights, mut sums): (Vec<_>, Vec<_>) = claims.iter().zip(&looked_up).map(combine).unzip();
    let my_pairs = mine.pairs(&my_inverses, xi, F::ONE).zip(&weights[me]);
    let mut witness = Witness::new(shapes[me], my_pairs.map(|((u, v), &r)| (u * r, v)));

    // 3: a long claim is folded a first time, and 4: every claim is folded with blinds.
    let blinds = stock.masks(party, &each(&shapes, Shape::blinds))?;
    let mut fold = |counts: Vec<usize>, ways: Vec<usize>, mine: Vec<F>| {
        let coefficients = share_raw(party, stock, &counts, &mine)?;
        let t = not_zero(party.mesh.toss_coin()?);
        for ((z, mut h), ways) in sums.iter_mut().zip(coefficients).zip(ways) {
            h.insert(ways - 1, *z);
            *z = Share::weighted_sum(powers(t).zip(h));
        }
        Ok::<F, Abort>(t)
    };
    let mut first = F::ONE;
    if shapes.iter().any(|shape| shape.first > 1) {
        let ways = each(&shapes, |shape| shape.first);
        first = fold(each(&shapes, Shape::first_inputs), ways, witness.first_coefficients())?;
        witness.fold(first);
    }
    let ways = each(&shapes, |shape| shape.last);
    let last =
        fold(each(&shapes, Shape::last_inputs), ways, witness.last_coefficients(&blinds.mine))?;

    // 5: u, v, z and the tables' sums are opened. An honest owner's blinds make u and v uniform,
    // and the rest follows from those, so no check comes first.
    let mut places = Vec::new();
    for (owner, &shape) in shapes.iter().enumerate().filter(|(_, shape)| shape.rows > 0) {
        let pairs = claims[owner].pairs(&inverses[owner], xi, one).zip(&weights[owner]);
        let vectors = folded(shape, [first, last], pairs, &blinds.shares[owner]);
        let tables = table_sums(&claims[owner], &counts[owner], &inverses[owner], xi);
        let shares = vectors.into_iter().chain(once(sums[owner])).chain(tables);
        places.push((owner, shape.rows, log.queue(Exposure::Uniform, shares)));
    }
    let opened = party.open(log)?;
    for (owner, rows, u) in places {
        let (v, z) = (u + rows, u + 2 * rows);
        for table in 0..claims[owner].limbs.len() {
            log.require_zero(owner, LIMBS_IN_TABLES, opened.get(z + 1 + table));
        }
        log.require_zero(owner, PRODUCTS_HOLD, opened.inner_product_less([u..v, v..z], z));
    }
    Ok(())
}

/// Counts what [`verify`] will do. Gives whether there is anything to prove.
pub fn tally(tally: &mut Tally, sizes: &[Sizes]) -> bool {
    let (looked_up, shapes) = shapes(sizes);
    let provers = shapes.iter().filter(|shape| shape.rows > 0).count();
    if provers == 0 {
        return false;
    }
    if looked_up.iter().any(|&count| count > 0) {
        tally.toss_coin();
        tally.share(&looked_up);
    }
    tally.toss_coin();
    let blinds = each(&shapes, Shape::blinds);
    tally.take_masks(&blinds);
    if shapes.iter().any(|shape| shape.first > 1) {
        tally.share(&each(&shapes, Shape::first_inputs));
        tally.toss_coin();
    }
    tally.share(&each(&shapes, Shape::last_inputs));
    tally.toss_coin();
    let tables: usize = sizes.iter().map(|sizes| sizes.limbs.len()).sum();
    let others = blinds.iter().sum::<usize>() + provers + tables;
    tally.open(Round { others, ..Round::default() });
    true
}

/// By owner: the limbs that are looked up, and the shape of its claim.
fn shapes(sizes: &[Sizes]) -> (Vec<usize>, Vec<Shape>) {
    sizes.iter().map(|sizes| (sizes.looked_up(), Shape::of(sizes.length()))).unzip()
}

fn each(shapes: &[Shape], count: impl Fn(Shape) -> usize) -> Vec<usize> {
    shapes.iter().copied().map(count).collect()
}

fn outside_all_tables<F: PrimeField>(mut coin: Prg) -> F {
    loop {
        let xi: F = coin.element();
        if xi.bit_length() > 32 {
            return xi;
        }
    }
}

/// At 0 the blinds would vanish.
fn not_zero<F: Field>(mut coin: Prg) -> F {
    loop {
        let t: F = coin.element();
        if t != F::ZERO {
            return t;
        }
    }
}

/// The last u and then the last v, in one pass over the pairs and their random weights.
fn folded<'a, F: Field>(
    shape: Shape,
    challenges: [F; 2],
    mut pairs: impl Iterator<Item = ((Share<F>, Share<F>), &'a F)>,
    blinds: &[Share<F>],
) -> Vec<Share<F>> {
    let (weights, of_blind) = (shape.weights(challenges), challenges[1].pow(&[shape.last as u64]));
    let mut vectors = Vec::from_iter(blinds.iter().map(|&blind| blind * of_blind));
    let (of_u, of_v) = vectors.split_at_mut(shape.rows);
    let mut row = Vec::with_capacity(shape.row());
    for (u, v) in of_u.iter_mut().zip(of_v) {
        row.clear();
        row.extend(pairs.by_ref().take(shape.row()));
        *u += Share::weighted_sum(weights.iter().zip(&row).map(|(&w, &((u, _), &r))| (w * r, u)));
        *v += Share::weighted_sum(weights.iter().rev().zip(&row).map(|(&w, &((_, v), _))| (w, v)));
    }
    vectors
}

/// For each table, Σ 1/(ξ − d) − Σ count/(ξ − entry): the LogUp identity.
fn table_sums<F: PrimeField>(
    claims: &Claims<Share<F>>,
    counts: &[Share<F>],
    inverses: &[Share<F>],
    xi: F,
) -> impl Iterator<Item = Share<F>> {
    let (mut inverses, mut counts) = (inverses.iter().copied(), counts.iter().copied());
    let entries = claims.limbs.keys().last().map_or(0, |&largest| largest as u64 + 1);
    let mut poles = Vec::from_iter((0..entries).map(|entry| xi - F::from_u64(entry)));
    invert_all(&mut poles);
    claims.limbs.iter().map(move |(&largest, limbs)| {
        let limbs: Share<F> = inverses.by_ref().take(limbs.len()).sum();
        limbs - Share::weighted_sum(poles[..=largest].iter().copied().zip(counts.by_ref()))
    })
}
