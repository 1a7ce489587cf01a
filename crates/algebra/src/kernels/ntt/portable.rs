//! The kernels on plain words, with Harvey's lazy butterflies (J. Symb. Comp. 60, 2014).

use super::{Job, Ntt};
use crate::modulus::fold;

pub fn run(ntt: &Ntt, job: Job, row: &mut [u64]) {
    let modulus = ntt.modulus;
    let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
    let mul_add = |a, b, c: u64| modulus.reduce_wide(product(a, b).wrapping_add(c.into()));
    match job {
        Job::Forward => forward(ntt, row),
        Job::Inverse => inverse(ntt, row),
        Job::Mul(other) => row.iter_mut().zip(other).for_each(|(a, &b)| *a = modulus.mul(*a, b)),
        Job::AddProduct(a, b) => {
            row.iter_mut().zip(a).zip(b).for_each(|((sum, &a), &b)| *sum = mul_add(a, b, *sum));
        }
        Job::Product(a, b) => {
            row.iter_mut().zip(a).zip(b).for_each(|((x, &a), &b)| *x = mul_add(a, b, 0));
        }
        Job::Combine { own, terms, constant } => {
            for (index, x) in row.iter_mut().enumerate() {
                let mut sum = product(*x, own.unwrap_or(0)).wrapping_add(constant.into());
                // Products have 124 bits, so eight more always fit.
                for (count, &(words, factor)) in terms.iter().enumerate() {
                    if count > 0 && count % 8 == 0 {
                        sum = modulus.reduce_wide(sum).into();
                    }
                    sum = sum.wrapping_add(product(words[index], factor));
                }
                *x = modulus.reduce_wide(sum);
            }
        }
        Job::Weigh { adds, limbs, weights } => {
            let length = row.len();
            for (index, x) in row.iter_mut().enumerate() {
                // Products have 112 bits, and no integer has 2¹⁶ limbs.
                let mut sum = u128::from(weights.constant + if adds { *x } else { 0 });
                for (limb, &factor) in weights.factors.iter().enumerate() {
                    sum = sum.wrapping_add(product(limbs[limb * length + index].word(), factor));
                }
                *x = modulus.reduce_wide(sum);
            }
        }
    }
}

/// Cooley–Tukey. Between levels, values are below 4q.
fn forward(ntt: &Ntt, row: &mut [u64]) {
    let (modulus, twice) = (ntt.modulus, 2 * ntt.modulus.value());
    for blocks in (0..row.len().ilog2()).map(|level| 1 << level) {
        let half = row.len() / blocks / 2;
        for (block, &root) in row.chunks_exact_mut(2 * half).zip(&ntt.roots[blocks..]) {
            let (left, right) = block.split_at_mut(half);
            for (x, y) in left.iter_mut().zip(right) {
                let (u, v) = (fold(*x, twice), modulus.mul_by_lazily(*y, root));
                (*x, *y) = (u.wrapping_add(v), u.wrapping_add(twice).wrapping_sub(v));
            }
        }
    }
    row.iter_mut().for_each(|x| *x = fold(fold(*x, twice), modulus.value()));
}

/// Gentleman–Sande. Between levels, values are below 2q.
///
/// A level's roots, read backwards, are the negated inverses of its roots.
fn inverse(ntt: &Ntt, row: &mut [u64]) {
    let (modulus, twice) = (ntt.modulus, 2 * ntt.modulus.value());
    for blocks in (0..row.len().ilog2()).rev().map(|level| 1 << level) {
        let (half, roots) = (row.len() / blocks / 2, ntt.roots[blocks..2 * blocks].iter().rev());
        for (block, &root) in row.chunks_exact_mut(2 * half).zip(roots) {
            let (left, right) = block.split_at_mut(half);
            for (x, y) in left.iter_mut().zip(right) {
                let difference = y.wrapping_add(twice).wrapping_sub(*x);
                (*x, *y) =
                    (fold(x.wrapping_add(*y), twice), modulus.mul_by_lazily(difference, root));
            }
        }
    }
    row.iter_mut().for_each(|x| *x = modulus.mul_by(*x, ntt.scale));
}
