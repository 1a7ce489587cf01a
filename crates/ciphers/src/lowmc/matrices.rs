//! A public matrix times secret bits (Rotaru's thesis, section 6.3.3.2).

use std::array::from_fn;

use algebra::Gf128;
use boolean::{Bits, Plain, TinyOt};
use bytemuck::cast_slice;
use net::{Abort, Mesh, Step};

use super::BLOCK;
use super::constants::{Matrix, Row};

pub const PACKED: Step = Step::new("LowMC: packed state");

/// Planes whose sums are tabulated together.
const GROUP: usize = 6;

pub fn by_four_russians(matrix: &Matrix, planes: &[Bits]) -> Vec<Bits> {
    let zero = planes[0].zeros(planes[0].len());
    let (mut product, mut sums) = (vec![zero.clone(); BLOCK], vec![zero]);
    for (group, planes) in planes.chunks(GROUP).enumerate() {
        sums.truncate(1);
        for plane in planes {
            (0..sums.len()).for_each(|lower| sums.push(&sums[lower] ^ plane));
        }
        for (plane, row) in product.iter_mut().zip(matrix) {
            let digits = (0..planes.len()).map(|at| usize::from(row.bit(GROUP * group + at)) << at);
            *plane ^= &sums[digits.sum::<usize>()];
        }
    }
    product
}

/// Each column is two elements of GF(2¹²⁸), which scale a bit's share, MACs and keys alike. The sum
/// comes apart into bits by being opened under random ones. It may be false until the next check.
pub fn by_vectors(
    mesh: &mut Mesh,
    party: &mut TinyOt,
    matrix: &Matrix,
    planes: &[Bits],
) -> Result<Vec<Bits>, Abort> {
    let count = planes[0].len();
    let mut masks = party.random(mesh, BLOCK * count)?.split(vec![count; BLOCK]);
    let columns = (0..BLOCK).map(|column| Row::of(BLOCK, |row| matrix[row].bit(column)));
    let weights =
        Vec::from_iter(columns.chain((0..BLOCK).map(|mask| Row::of(BLOCK, |at| at == mask))));
    let weights: [Vec<u128>; 2] = from_fn(|half| weights.iter().map(|row| row.0[half]).collect());
    let packed = |block: &dyn Fn(&Bits, usize) -> u128| {
        let instance = |at: usize| {
            let blocks = Vec::from_iter(planes.iter().chain(&masks).map(|plane| block(plane, at)));
            weights.each_ref().map(|weights| Gf128::dot(weights, &blocks))
        };
        Vec::from_iter((0..count).flat_map(instance))
    };

    let shares = mesh.pool(PACKED, packed(&|plane, at| plane.plain().get(at).into()))?;
    for (peer, theirs) in mesh.peers().map(|party| &shares[party]).enumerate() {
        let (mut expected, offset) =
            (packed(&|plane, at| plane.keys(peer)[at]), Gf128(party.offset()));
        expected.iter_mut().zip(theirs).for_each(|(key, &share)| *key += share * offset);
        let log = party.log(peer);
        log.sent.add(cast_slice(&packed(&|plane, at| plane.macs(peer)[at])));
        log.expected.add(cast_slice(&expected));
    }
    let sum = |at: usize| shares.iter().fold(0, |sum, shares| sum ^ shares[at].0);
    let opened = Vec::from_iter((0..count).map(|at| Row([sum(2 * at), sum(2 * at + 1)])));
    for (bit, mask) in masks.iter_mut().enumerate() {
        party.add_public(mask, &Plain::of(&opened, |row| row.bit(bit)));
    }
    Ok(masks)
}
