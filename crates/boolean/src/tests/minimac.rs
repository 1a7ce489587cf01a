//! MiniMac's commitments: the code, what an opening shows, and party 1 cheating.

use std::collections::HashSet;

use net::testing::{Message, Run, World};
use spdz::Security;
use symmetric::Prg;

use super::{SECURITY, every_gate, flip, random_circuit, run, times_sent};
use crate::minimac::code::{Code, LENGTH, schur};
use crate::minimac::{Commitments, ENTRIES_ARE_COMMITTED, SUMS, SUMS_HAVE_MACS, dimension, tests};
use crate::tinyot::opening::RELEASED_SHARES;
use crate::tinytable::ENTRIES;
use crate::{Demand, Engine, MacScheme, Plain, Prepared, TinyOt};

const ENGINE: Engine = Engine::TinyTable(MacScheme::MiniMac);
/// At the default security: the bytes of a sum, and those with its MAC.
const SUM: usize = 11;
const OPENING: usize = SUM + LENGTH;

fn levels() -> [Security; 2] {
    [40, 64].map(|bits| Security::new(bits).unwrap())
}

#[test]
fn products_lie_in_a_code_of_enough_distance_and_selectors_pick_bits() {
    let mut prg = Prg::from_seed(3);
    for security in levels() {
        let code = Code::new(dimension(security));
        let (squared, bytes) = (code.squared(), prg.random::<[u8; LENGTH]>());
        let word = code.encode(&bytes);
        for (place, selector) in code.selectors().into_iter().enumerate() {
            let product = schur(selector, word).to_le_bytes();
            assert_eq!(squared.encode(&product).to_le_bytes(), product);
            assert_eq!(code.parity(&product), bytes[place / 8] >> (place % 8) & 1 == 1);
        }
        // No codeword of a Reed-Solomon code has more zeros than this one.
        let lightest = squared.encode(&[1]).to_le_bytes();
        assert!(8 * lightest.iter().filter(|&&byte| byte != 0).count() > security.bits());
    }
}

fn assert_stops_before_the_outputs(world: World, check: net::Check) {
    let run = world.run(|mesh| run(mesh, ENGINE, &every_gate(), &[true, false, true]));
    run.assert_caught(check);
    assert_eq!(times_sent(&run, RELEASED_SHARES), 1, "more than the input masks");
}

#[test]
fn one_wrong_entry_or_two_are_caught() {
    for (layer, errors) in [(0, 1), (0, 0b11), (1, 1)] {
        let world = World::new(2).tamper(1, ENTRIES, flip(layer, errors));
        assert_stops_before_the_outputs(world, ENTRIES_ARE_COMMITTED);
    }
}

#[test]
fn a_sum_that_is_altered_in_any_test_is_caught() {
    let last = (tests(SECURITY) - 1) * OPENING;
    // A parity, a bit that only the MAC covers, and the MAC itself.
    for (byte, bits) in [(0, 1), (last + SUM - 1, 0x80), (last + OPENING - 1, 1)] {
        let world = World::new(2).tamper(1, SUMS, move |sent: Message| sent.bytes[byte] ^= bits);
        assert_stops_before_the_outputs(world, SUMS_HAVE_MACS);
    }
}

/// Both commit to 100 zeros, and open one. Party 0 hears `claim` for party 1's.
fn open_a_zero(world: World, security: Security, index: usize, claim: bool) -> Run<()> {
    world.run(|mesh| {
        let party = &mut TinyOt::set_up(mesh, security, Demand::default())?;
        let zeros = party.commit(mesh, &Plain::filled(false, 100))?;
        let mut commitments = Commitments::new(mesh, party, &zeros)?;
        commitments.opened.push((index, claim && mesh.me() == 0));
        commitments.check(mesh, party.offset(), zeros.plain())
    })
}

#[test]
fn the_last_entry_of_a_short_block_is_bound_at_each_level() {
    for security in levels() {
        open_a_zero(World::new(2), security, 99, false).values();
        open_a_zero(World::new(2).cheater(1), security, 99, true)
            .assert_caught(ENTRIES_ARE_COMMITTED);
    }
}

#[test]
fn sums_that_fit_a_false_entry_have_wrong_macs() {
    let run = World::new(2).cheater(1).run(|mesh| {
        let party = &mut TinyOt::set_up(mesh, SECURITY, Demand::default())?;
        let (zero, me) = (party.commit(mesh, &Plain::filled(false, 1))?, mesh.me());
        let mut commitments = Commitments::new(mesh, party, &zero)?;
        commitments.opened.push((0, me == 0));
        commitments.check(mesh, party.offset(), &Plain::filled(me == 1, 1))
    });
    run.assert_caught(SUMS_HAVE_MACS);
}

#[test]
fn masks_of_odd_parity_hide_no_false_entry() {
    let run = World::new(2).cheater(1).run(|mesh| {
        let party = &mut TinyOt::set_up(mesh, SECURITY, Demand::default())?;
        let (zero, me) = (party.commit(mesh, &Plain::filled(false, 1))?, mesh.me());
        let masks = (0..tests(SECURITY) * SUM).map(|at| u8::from(me == 1 && at % SUM == 0));
        let mut commitments = Commitments::with_masks(mesh, party, &zero, masks.collect())?;
        commitments.opened.push((0, me == 0));
        commitments.check(mesh, party.offset(), zero.plain())
    });
    run.assert_caught(ENTRIES_ARE_COMMITTED);
}

#[test]
fn the_coin_follows_the_last_entry() {
    let run = World::new(2).run(|mesh| run(mesh, ENGINE, &every_gate(), &[true; 3]));
    let steps = Vec::from_iter(run.sent_by(0).into_iter().map(|step| step.name()));
    assert!(steps.ends_with(&[ENTRIES.name(), "coin", SUMS.name(), RELEASED_SHARES.name()]));
}

#[test]
fn every_bit_of_every_sum_is_masked() {
    let world = World::new(2);
    let heard = world.overhear(0, 1, SUMS);
    open_a_zero(world, SECURITY, 0, false).values();
    let message = heard.try_iter().last().unwrap();
    let sums: HashSet<&[u8]> = message.chunks(OPENING).map(|opening| &opening[..SUM]).collect();
    assert_eq!(sums.len(), tests(SECURITY));
    assert!((0..SUM).all(|at| sums.iter().fold(0, |any, sum| any | sum[at]) == u8::MAX));
}

#[test]
fn each_variant_stores_what_the_specification_says() {
    let (circuit, owners) = (random_circuit(1, 100), [0; 9]);
    let gates = 12 * circuit.and_gates();
    for (scheme, bits) in [
        (MacScheme::StoredTags, 772 * gates),
        (MacScheme::Linear, 1028 * gates),
        (MacScheme::MiniMac, 4 * gates + 128 * gates / 6 + 8 * 41 * 43),
    ] {
        let run = World::new(2).run(|mesh| {
            let engine = Engine::TinyTable(scheme);
            Ok(Prepared::new(mesh, SECURITY, engine, &circuit, 12, &owners)?.table_bytes())
        });
        assert_eq!(run.values(), [Some(bits / 8); 2]);
    }
}
