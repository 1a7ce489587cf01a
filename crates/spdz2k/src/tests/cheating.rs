//! The second party cheats, and the first is its victim.

use algebra::{Gf128, PrimeField};
use net::{SAME_BROADCASTS, Step};
use spdz::input::{LIMBS_IN_TABLES, MASKED_INPUT, PRODUCTS_HOLD};

use super::*;
use crate::cope::{COLUMNS, COLUMNS_AGREE, COMBINATION};
use crate::masks::{SAME_NUMBERS, TESTS, matched};
use crate::ring::{RING_MACS_MATCH, SHARES};

/// Set-up sends so many messages of inputs, and one of shares.
const INPUTS_OF_SET_UP: usize = 2;

fn flipping(step: Step, number: usize, bit: usize) -> World {
    World::new(3).tamper(1, step, move |message| {
        if message.number == number {
            message.bytes[bit / 8] ^= 1 << (bit % 8);
        }
    })
}

/// It changes the value's top bit in all columns, but not in its sums. Modulo 2¹²⁸, an even weight
/// would hide that.
#[test]
fn inputs_that_differ_between_peers_in_the_top_bit_are_caught() {
    let world = World::new(3).tamper_towards(1, 0, COLUMNS, |message| {
        if message.number == INPUTS_OF_SET_UP {
            message.bytes.chunks_mut(48).for_each(|column| column[15] ^= 0x80);
        }
    });
    input_and_open(world, 7).assert_caught(COLUMNS_AGREE);
}

#[test]
fn a_false_combination_is_caught() {
    input_and_open(flipping(COMBINATION, INPUTS_OF_SET_UP, 0), 7).assert_caught(COLUMNS_AGREE);
}

#[test]
fn a_combination_that_differs_between_peers_is_caught() {
    let world = World::new(3).tamper_towards(1, 0, COMBINATION, |message| message.bytes[0] ^= 1);
    input_and_open(world, 7).assert_caught(SAME_BROADCASTS);
}

#[test]
fn another_key_towards_one_owner_is_caught_in_set_up() {
    let run = World::new(3).cheater(1).run(|mesh| {
        let me = mesh.me();
        Ring::set_up_with(mesh, |peer| 5 + (u64::from((me, peer) == (1, 0)) << 63)).map(drop)
    });
    run.assert_caught(RING_MACS_MATCH);
}

#[test]
fn an_altered_opening_is_caught_up_to_the_top_bit() {
    for bit in [0, 63, 128 + 63] {
        input_and_open(flipping(SHARES, 1, bit), 7).assert_caught(RING_MACS_MATCH);
    }
}

#[test]
fn errors_that_cancel_in_a_plain_sum_are_caught() {
    let world = World::new(2).tamper(1, SHARES, |mut message| {
        if message.number == 1 {
            let shares: [u128; 2] = bytemuck::pod_read_unaligned(message.bytes);
            for (i, by) in [1, u128::MAX].into_iter().enumerate() {
                message.shift(i, Gf128(shares[i] ^ shares[i].wrapping_add(by)));
            }
        }
    });
    input_and_open(world, 7).assert_caught(RING_MACS_MATCH);
}

#[test]
fn a_failed_check_ends_the_key() {
    let run = flipping(SHARES, 1, 0).run(|mesh| {
        let mut ring = Ring::set_up(mesh)?;
        let one = [ring.one()];
        assert!(ring.open(mesh, &one).is_err());
        Ok(matches!(ring.open(mesh, &one), Err(Abort::Local(why)) if why.contains("retired")))
    });
    assert_eq!(run.values(), [true; 3]);
}

/// The last is a spare.
#[test]
fn a_number_that_differs_between_the_domains_is_caught() {
    for (place, bit) in [(0, 0), (2, 63), (TESTS + 2, 63)] {
        let run = in_field(World::new(2).cheater(1), &[], |online, _| {
            let (me, ring) = online.lend(|party, _| (party.mesh.me(), Ring::set_up(party.mesh)));
            let for_field = [u128::from(u64::MAX); TESTS + 3];
            let mut for_ring = for_field;
            for_ring[place] ^= (me as u128) << bit;
            matched(online, &mut ring?, &for_field, &for_ring).map(drop)
        });
        run.assert_caught(SAME_NUMBERS);
    }
}

/// Any of these could make an opened value wrap round the prime.
#[test]
fn a_number_carry_padding_or_half_that_is_out_of_range_is_caught() {
    type Work = fn(&mut Bridge<P128>, &[Share<P128>]) -> Result<(), Abort>;
    let bit: Work = |bridge, x| bridge.to_ring(x, 1).map(drop);
    let number: Work = |bridge, x| bridge.to_ring(x, 64).map(drop);
    let product: Work = |bridge, _| bridge.multiply(&[Default::default()]).map(drop);
    let run = |world, work: Work| {
        in_field(world, &[1], |online, x| work(&mut Bridge::set_up(online)?, &x))
    };

    // The carries are the field's first inputs after the ring has taken the numbers.
    let steps = run(World::new(2), bit).sent_by(1);
    let from_the_numbers = steps.iter().skip_while(|&&step| step != MASKED_INPUT);
    let before = from_the_numbers.take_while(|&&step| step != COLUMNS);
    let carries = before.filter(|&&step| step == MASKED_INPUT).count();
    for (work, first) in [(bit, 0), (bit, carries), (number, 0), (product, 0)] {
        let world = World::new(2).tamper(1, MASKED_INPUT, move |mut message| {
            if message.number == first {
                message.shift(0, -P128::power_of_two(62));
            }
        });
        let abort = run(world, work).honest_aborts().remove(0);
        let (Abort::Cheating(check) | Abort::Culprit { check, .. }) = abort else {
            panic!("{abort}")
        };
        assert!([LIMBS_IN_TABLES, PRODUCTS_HOLD].contains(&check), "{check:?}");
    }
}
