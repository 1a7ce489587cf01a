//! The part of making [edaBits](super::edabits) that lies under TinyOT: the bytes are dealt into
//! groups, and each party proves its groups' sums.

use std::mem::take;

use net::{Abort, Mesh};

use super::edabits::{GROUPS, WIDTH, deals};
use crate::tinyot::own_gates::OwnGates;
use crate::{Bits, Plain, TinyOt};

pub struct Dealt {
    pub planes: Vec<Bits>,
    pub parities: Bits,
    /// For each deal: each byte's group, and the planes of the groups' sums.
    pub deals: Vec<Vec<u8>>,
    pub sums: Vec<Vec<Bits>>,
}

impl Dealt {
    /// `parities` are only committed to, for the daBits that follow.
    pub fn new(
        mesh: &mut Mesh,
        tinyot: &mut TinyOt,
        bytes: &[u8],
        parities: Plain,
    ) -> Result<Self, Abort> {
        let planes = (0..WIDTH).map(|bit| Plain::of(bytes, |byte| byte >> bit & 1 == 1));
        let mut committed = tinyot
            .commit(mesh, &Plain::concat(Vec::from_iter(planes).iter().chain([&parities])))?;
        let (parities, planes) =
            (committed.take(parities.len()), committed.split([bytes.len(); WIDTH]));

        let (mut coin, mut gates) = (mesh.toss_coin()?, OwnGates::new(mesh, tinyot)?);
        let deal = |_| Vec::from_iter(bytes.iter().map(|_| coin.random::<u8>()));
        let deals = Vec::from_iter((0..deals(tinyot.security())).map(deal));
        let mut sums = Vec::new();
        for groups in &deals {
            sums.push(proven_sums(mesh, tinyot, &mut gates, &planes, groups, &mut committed)?);
        }
        gates.verify(mesh, tinyot)?;
        Ok(Self { planes, parities, deals, sums })
    }
}

/// Each party works its sums out in the clear, and then commits to their carries. Those
/// replace the last deal's in `committed`.
fn proven_sums(
    mesh: &mut Mesh,
    tinyot: &mut TinyOt,
    gates: &mut OwnGates,
    planes: &[Bits],
    groups: &[u8],
    committed: &mut Bits,
) -> Result<Vec<Bits>, Abort> {
    let (levels, mut products) = (levels(groups), Plain::default());
    let clear = Vec::from_iter(planes.iter().map(|plane| Bits::clear(plane.plain().clone())));
    add_up(&clear, &levels, |left, right| {
        let product = left.plain() & right.plain();
        products.append(&product);
        Bits::clear(product)
    });
    *committed = tinyot.commit_over(mesh, products, take(committed))?;
    let (mut coin, mut used) = (mesh.toss_coin()?, 0);
    Ok(add_up(planes, &levels, |left, right| {
        used += left.len();
        let product = committed.slice(used - left.len()..used);
        gates.claim(&mut coin, [left, right, &product]);
        product
    }))
}

/// The left and right terms of each sum in a level.
type Level = [Vec<u32>; 2];
/// The term of an odd one out, or of an empty group.
const ZERO: u32 = u32::MAX;

/// Halves every group, until each is one number.
fn levels(groups: &[u8]) -> Vec<Level> {
    let (mut members, mut levels) = (vec![Vec::new(); GROUPS], Vec::new());
    groups.iter().zip(0..).for_each(|(&group, at)| members[usize::from(group)].push(at));
    while levels.is_empty() || members.iter().any(|group| group.len() > 1) {
        let mut level = Level::default();
        for group in &mut members {
            let (first, pairs) = (level[0].len(), group.len().div_ceil(2).max(1));
            for (side, terms) in level.iter_mut().enumerate() {
                terms.extend((0..pairs).map(|pair| *group.get(2 * pair + side).unwrap_or(&ZERO)));
            }
            *group = (first as u32..).take(pairs).collect();
        }
        levels.push(level);
    }
    levels
}

fn add_up(
    planes: &[Bits],
    levels: &[Level],
    mut and: impl FnMut(&Bits, &Bits) -> Bits,
) -> Vec<Bits> {
    let mut halve = |planes: &[Bits], level: &Level| {
        let (mut sums, mut carry) = (Vec::new(), planes[0].zeros(level[0].len()));
        for plane in planes {
            let [mut a, mut b] = level.each_ref().map(|terms| plane.gather_or_zero(terms));
            a ^= &carry;
            sums.push(&a ^ &b);
            b ^= &carry;
            carry ^= &and(&a, &b);
        }
        sums.push(carry);
        sums
    };
    let first = halve(planes, &levels[0]);
    levels[1..].iter().fold(first, |planes, level| halve(&planes, level))
}
