//! The owners' proofs of their claims. `docs/spec/spdz.md` gives the steps.

use algebra::{Field, PrimeField, dot, invert_all};
use net::{Abort, Check};
use symmetric::Prg;

use super::claims::{Claims, Sizes};
use super::share_raw;
use crate::cost::{Round, Tally};
use crate::opening::Openings;
use crate::preprocessing::Products;
use crate::{Party, Share, ShareField, Stock};

pub const LIMBS_IN_TABLES: Check = Check("it gave an input outside its declared range");
pub const PRODUCTS_HOLD: Check =
    Check("its proof of an input's range, or of its own work, is false");

/// The claim that ⟨u, v⟩ = z, as the verifiers hold it. They need only the last u and v, and
/// work those out in one pass.
struct InnerProduct<F> {
    z: Share<F>,
    /// The length before each fold, and its t.
    folds: Vec<(usize, F)>,
}

/// The owner's u and v.
struct Witness<F>([Vec<F>; 2]);

/// `claims` are by owner, and `mine` is this party's in the clear. `counts` says how often each
/// entry of each of an owner's tables occurs.
pub fn verify<F: ShareField + PrimeField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    claims: &[Claims<Share<F>>],
    counts: &[Vec<Share<F>>],
    mine: &Claims<F>,
) -> Result<(), Abort> {
    let (me, one) = (party.mesh.me(), party.one());
    let (looked_up, mut lengths) = lengths(&Vec::from_iter(claims.iter().map(Claims::sizes)));
    let provers: Vec<usize> = (0..claims.len()).filter(|&owner| lengths[owner] > 0).collect();
    if provers.is_empty() {
        return Ok(());
    }

    // Invert: the owner inputs w = 1/(ξ − d) for each limb d that is looked up.
    let (mut xi, mut my_inverses, mut inverses) =
        (F::ZERO, Vec::new(), vec![Vec::new(); claims.len()]);
    if looked_up.iter().any(|&count| count > 0) {
        xi = outside_all_tables(party.mesh.toss_coin()?);
        my_inverses = mine.looked_up().map(|limb| xi - limb).collect();
        invert_all(&mut my_inverses);
        inverses = share_raw(party, stock, &looked_up, &my_inverses)?;
    }

    // Products: one random combination of all w·(ξ − d) = 1, all b·(b − 1) = 0, and all results.
    let mut coin = party.mesh.toss_coin()?;
    let combine = |(claims, &looked_up): (&Claims<Share<F>>, &usize)| {
        let mut weights: Vec<F> = coin.elements(looked_up + claims.bits.len());
        let of_results: Vec<F> = coin.elements(claims.results.len());
        let z = one * weights[..looked_up].iter().fold(F::ZERO, |sum, &r| sum + r)
            + Share::weighted_sum(of_results.iter().copied().zip(claims.results.iter().copied()));
        weights.extend(claims.spread(&of_results));
        (weights, InnerProduct { z, folds: Vec::new() })
    };
    let (weights, mut sums): (Vec<_>, Vec<_>) = claims.iter().zip(&looked_up).map(combine).unzip();
    let my_pairs = mine.pairs(&my_inverses, xi, F::ONE).zip(&weights[me]);
    let (u, v) = my_pairs.map(|((u, v), &r)| (u * r, v)).unzip();
    let mut witness = Witness([u, v]);

    // Fold each claim to one of half its length, until single products remain.
    while let (before, Some(counts)) = (lengths.clone(), next_fold(&mut lengths)) {
        let my_points = witness.points_at_0_and_2()[..counts[me]].to_vec();
        let points = share_raw(party, stock, &counts, &my_points)?;
        let t = party.mesh.toss_coin()?.element();
        witness.fold(t);
        for ((sum, points), length) in sums.iter_mut().zip(points).zip(before) {
            sum.fold(&points, length, t);
        }
    }

    // Finish: u·v − z, and each table's sum, must be zero.
    let mut log = Openings::default();
    let triples = stock.triples(party, provers.len())?;
    let last_pair = |owner: usize| {
        let pairs = || claims[owner].pairs(&inverses[owner], xi, one);
        let parts = sums[owner].parts_in_the_last();
        let in_u = parts.iter().zip(&weights[owner]).map(|(&part, &r)| part * r);
        let u = Share::weighted_sum(in_u.zip(pairs().map(|(u, _)| u)));
        (u, Share::weighted_sum(parts.into_iter().zip(pairs().map(|(_, v)| v))))
    };
    let products = Products::begin(&mut log, triples, |i| last_pair(provers[i]));
    let products = products.finish(&party.open(&mut log)?);
    let mut tests = Vec::new();
    for (&owner, product) in provers.iter().zip(products) {
        let tables = table_sums(&claims[owner], &counts[owner], &inverses[owner], xi);
        tests.extend(tables.map(|sum| (owner, LIMBS_IN_TABLES, sum)));
        tests.push((owner, PRODUCTS_HOLD, product - sums[owner].z));
    }
    let results = party.reveal(&mut log, tests.iter().map(|&(_, _, share)| share))?;
    let mut verdicts = tests.into_iter().zip(results);
    verdicts.try_for_each(|((owner, check, _), result)| {
        party.mesh.require_of(owner, check, result == F::ZERO)
    })
}

/// Counts what [`verify`] will do.
pub fn tally(tally: &mut Tally, sizes: &[Sizes]) {
    let (looked_up, mut lengths) = lengths(sizes);
    let provers = lengths.iter().filter(|&&length| length > 0).count();
    if provers == 0 {
        return;
    }
    if looked_up.iter().any(|&count| count > 0) {
        tally.toss_coin();
        tally.share(&looked_up);
    }
    tally.toss_coin();
    while let Some(counts) = next_fold(&mut lengths) {
        tally.share(&counts);
        tally.toss_coin();
    }
    tally.open(Round::products(provers));
    tally.open(Round::revealing(
        provers + sizes.iter().map(|sizes| sizes.limbs.len()).sum::<usize>(),
    ));
}

/// By owner: the limbs that are looked up, and the length of its claim.
fn lengths(sizes: &[Sizes]) -> (Vec<usize>, Vec<usize>) {
    sizes.iter().map(|sizes| (sizes.looked_up(), sizes.length())).unzip()
}

/// Halves the lengths, and gives how many points each owner inputs for that.
fn next_fold(lengths: &mut [usize]) -> Option<Vec<usize>> {
    let counts: Vec<usize> = lengths.iter().map(|&length| if length > 1 { 2 } else { 0 }).collect();
    lengths.iter_mut().for_each(|length| *length = length.div_ceil(2));
    counts.contains(&2).then_some(counts)
}

fn outside_all_tables<F: PrimeField>(mut coin: Prg) -> F {
    loop {
        let xi: F = coin.element();
        if xi.bit_length() > 32 {
            return xi;
        }
    }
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

impl<F: Field> InnerProduct<F> {
    /// With u(t) = left + t·(right − left), likewise v(t), and h(t) = ⟨u(t), v(t)⟩, the claim was
    /// h(0) + h(1) = z. It becomes one about h(t). `points` holds h(0) and h(2), or nothing to skip.
    fn fold(&mut self, points: &[Share<F>], length: usize, t: F) {
        let &[h0, h2] = points else { return };
        let (h1, half) = (self.z - h0, F::from_u64(2).inverse());
        self.z = h0 + (h1 - h0) * t + (h2 - h1 - h1 + h0) * (t * (t - F::ONE) * half);
        self.folds.push((length, t));
    }

    /// The weight that the folds have given each element.
    fn parts_in_the_last(&self) -> Vec<F> {
        let mut parts = Vec::with_capacity(self.folds.first().map_or(1, |fold| fold.0 + 1));
        parts.push(F::ONE);
        for &(length, t) in self.folds.iter().rev() {
            for at in 0..parts.len() {
                let right = parts[at] * t;
                parts[at] -= right;
                parts.push(right);
            }
            parts.truncate(length);
        }
        parts
    }
}

impl<F: Field> Witness<F> {
    fn fold(&mut self, t: F) {
        for vector in self.0.iter_mut().filter(|vector| vector.len() > 1) {
            *vector = halves(vector).map(|(left, right)| left + (right - left) * t).collect();
        }
    }

    fn points_at_0_and_2(&self) -> [F; 2] {
        let pairs = || halves(&self.0[0]).zip(halves(&self.0[1]));
        [
            dot(pairs().map(|((u, _), (v, _))| (u, v))),
            dot(pairs().map(|((u0, u1), (v0, v1))| (u1 + u1 - u0, v1 + v1 - v0))),
        ]
    }
}

/// The left and right halves side by side, with a zero to fill an odd length.
fn halves<F: Field>(vector: &[F]) -> impl Iterator<Item = (F, F)> {
    let (left, right) = vector.split_at(vector.len().div_ceil(2));
    left.iter().copied().zip(right.iter().copied().chain([F::ZERO]))
}
