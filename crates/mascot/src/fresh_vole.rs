//! A checked VOLE between two parties: shares of one's values times the other's offset Δ.
//!
//! Δ is drawn for the one call, and is no MAC key.

use algebra::gadget::GadgetField;
use net::{Abort, Mesh};
use spdz::Demand;
use spdz::cost::Cost;
use symmetric::Prg;

use crate::authenticate::Products;
use crate::cost::{SECONDS_A_BLOCK, SECONDS_A_VOLE, SET_UP_BYTES, SET_UP_SECONDS, THREAD_BYTES};
use crate::vole::{self, Codes, Voles, by_checked_cope};
use crate::{CODES, worker};

/// This party's shares of its `values` times Δ. The mesh has two parties and one channel.
pub fn for_values<F: GadgetField>(mesh: &mut Mesh, values: &[F]) -> Result<Vec<F>, Abort> {
    Ok(multiply(mesh, mesh.me(), values, values.len(), CODES)?.1)
}

/// Δ, and this party's shares of the peer's `len` values times it.
pub fn for_offset<F: GadgetField>(mesh: &mut Mesh, len: usize) -> Result<(F, Vec<F>), Abort> {
    multiply(mesh, 1 - mesh.me(), &[], len, CODES)
}

/// Whether so many values are worth learning parity with noise, where that is allowed.
pub fn is_stretched<F: GadgetField>(len: usize) -> bool {
    pays::<F>(CODES, len)
}

/// The bytes are of the party with the values, and then of the one with the offset.
pub fn cost<F: GadgetField>(len: usize, allows_lpn: bool) -> Cost {
    let (product, set_up) = (F::BITS * F::BYTES, SET_UP_BYTES + THREAD_BYTES);
    let (mut bytes, mut rounds, mut voles) =
        ([set_up + len * product, set_up], 5 + vole::COPE_ROUNDS, 0);
    if allows_lpn && is_stretched::<F>(len) {
        let (code, calls) = (CODES.main, len.div_ceil(batch(CODES)));
        let trees = CODES.trees_with_bases(len.div_ceil(code.leaves()));
        let each = set_up + CODES.bytes::<F>(trees, calls);
        (bytes, voles) = ([each + len * F::BYTES, each], CODES.base_len() + trees * code.leaves());
        rounds += vole::STRETCH_ROUNDS + vole::ROUNDS * calls;
    }
    let blocks = (bytes[0] + bytes[1]) as f64 / 32.0;
    let seconds = SET_UP_SECONDS + blocks * SECONDS_A_BLOCK + voles as f64 * SECONDS_A_VOLE;
    Cost { bytes: bytes.map(|bytes| bytes as u64).into(), rounds: rounds as u64, seconds }
}

fn pays<F: GadgetField>(codes: Codes, len: usize) -> bool {
    codes.pay::<F>(&Demand { masks: vec![len], ..Demand::default() })
}

/// Whole trees, so that none of their leaves is wasted.
const fn batch(codes: Codes) -> usize {
    4 * codes.main.secret
}

fn multiply<F: GadgetField>(
    mesh: &mut Mesh,
    owner: usize,
    values: &[F],
    len: usize,
    codes: Codes,
) -> Result<(F, Vec<F>), Abort> {
    assert!(mesh.parties() == 2 && mesh.channel_count() == 1);
    let (mut prg, is_owner) = (Prg::from_entropy(), mesh.me() == owner);
    let offset = prg.element::<F>();
    let worker = &mut worker::set_up(mesh, |_, _| offset)?.remove(0);
    let counts = |count: usize| [0, 1].map(|party| if party == owner { count } else { 0 });
    let own = |Products { mine, theirs }| if is_owner { mine } else { theirs };

    if !(mesh.allows_lpn && pays::<F>(codes, len)) {
        let (values, counts) = ([values, &[prg.element()]].concat(), counts(len).map(|n| n + 1));
        let mut shares = own(by_checked_cope(mesh, worker, &[values], &counts)?.remove(0));
        shares.truncate(len);
        return Ok((offset, shares));
    }
    let (mut voles, mut shares) = (Voles::set_up(mesh, worker, codes)?, Vec::with_capacity(len));
    while let count @ 1.. = batch(codes).min(len - shares.len()) {
        let mine = if is_owner { &values[shares.len()..][..count] } else { &[] };
        shares.extend(own(voles.multiply(mesh, worker, mine, &counts(count))?.remove(0)));
    }
    Ok((offset, shares))
}

#[cfg(test)]
mod tests {
    use algebra::{Field, P128};
    use net::testing::{Message, Run, World};
    use ot::noise::{LEVEL_SUMS, ONE_POINT_A_TREE, TOTALS};

    use super::*;
    use crate::tests::TOY;

    const LEN: usize = 300;

    /// Party 1 has the values, which are 0, 1, 2 and so on.
    fn on_toy_code(world: World, allows_lpn: bool) -> Run<(P128, Vec<P128>)> {
        world.run(|mesh| {
            mesh.allows_lpn = allows_lpn;
            let values = Vec::from_iter((0..(LEN * mesh.me()) as u64).map(P128::from_u64));
            multiply(mesh, 1, &values, LEN, TOY)
        })
    }

    #[test]
    fn shares_are_right_under_a_fresh_offset_and_need_no_lpn() {
        let offsets = [true, false].map(|allows_lpn| {
            let run = on_toy_code(World::new(2), allows_lpn);
            assert_eq!(run.sent_by(0).contains(&LEVEL_SUMS), allows_lpn);
            let [(offset, theirs), (_, mine)] = run.values().try_into().unwrap();
            let sums = mine.iter().zip(&theirs).map(|(&a, &b)| a + b);
            assert!(sums.eq((0..LEN as u64).map(|x| P128::from_u64(x) * offset)));
            offset
        });
        assert_ne!(offsets[0], offsets[1]);
    }

    #[test]
    fn a_false_tree_is_caught_before_any_value_is_sent() {
        let shift = |mut message: Message| message.shift(0, P128::ONE);
        let run = on_toy_code(World::new(2).tamper_towards(0, 1, TOTALS, shift), true);
        run.assert_caught(ONE_POINT_A_TREE);
        assert!(!run.sent_by(1).contains(&vole::CHANGES));
    }
}
