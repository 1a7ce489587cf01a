//! Party 1 cheats, and nobody checks anything but what a caller would: the MACs, at the end.

use boolean::{Bits, Demand, MACS_MATCH, TinyOt};
use net::testing::{Message, Run, World};
use net::{Abort, Mesh, Step};

use super::{hide, made_up, set_up, to_planes};
use crate::lowmc::matrices::PACKED;
use crate::tables::demux::Demux;
use crate::tables::masked::{ENTRIES, MASKED_INPUTS};
use crate::{Cipher, Table};

const OPENED_SHARES: Step = Step::new("TinyOT: opened shares");

/// Flips those bits in these bytes of that message.
fn flip(number: usize, places: &'static [usize], bits: u8) -> impl FnMut(Message) + Send {
    move |message| {
        if message.number == number {
            places.iter().for_each(|&at| message.bytes[at] ^= bits);
        }
    }
}

/// Messages for making triples are of the same step, but of other lengths.
fn flip_if_of_length(len: usize) -> impl FnMut(Message) + Send {
    move |message| {
        if message.bytes.len() == len {
            message.bytes[0] ^= 1;
        }
    }
}

fn run(
    world: World,
    demand: &Demand,
    inputs: &[Bits],
    work: impl Fn(&mut Mesh, &mut TinyOt, &[Bits]) -> Result<Vec<Bits>, Abort> + Sync,
) -> Run<()> {
    world.run(|mesh| {
        let party = &mut set_up(mesh, demand)?;
        let inputs = hide(mesh, party, inputs)?;
        work(mesh, party, &inputs)?;
        party.check(mesh)
    })
}

/// One block, which starts as the key does.
fn encrypt(world: World, name: &str, method: &str) -> Run<()> {
    let cipher = Cipher::new(name, method, 16, 2).unwrap();
    let (demand, key) = (cipher.needs(1, 1, 2).demand, to_planes(&made_up(1, 32), 32));
    run(world, &demand, &key, |mesh, party, key| {
        cipher.encrypt(mesh, party, &key[..128], &key[..8 * cipher.block_bytes()])
    })
}

// An error in an earlier round would also show in what the cheater's own tags become later.
const LAST_OF_AES: usize = 9;
const LAST_OF_DES: usize = 45;

#[test]
fn a_wrong_entry() {
    for (method, bits) in [("lookup", 1), ("tinytable", 1), ("tinytable", 0xc0)] {
        let world = World::new(2).tamper_towards(1, 0, ENTRIES, flip(LAST_OF_AES, &[3], bits));
        encrypt(world, "aes", method).assert_caught(MACS_MATCH);
    }
    let world = World::new(2).tamper_towards(1, 0, ENTRIES, flip(LAST_OF_DES, &[3], 0x80));
    encrypt(world, "triple_des", "lookup").assert_caught(MACS_MATCH);
}

/// They would cancel in a plain sum of linear tags, or of merged ones.
#[test]
fn the_same_error_in_two_entries() {
    for method in ["lookup", "tinytable"] {
        for places in [&[0, 1], &[0, 8]] {
            let world =
                World::new(2).tamper_towards(1, 0, ENTRIES, flip(LAST_OF_AES, places, 0xff));
            encrypt(world, "aes", method).assert_caught(MACS_MATCH);
        }
    }
}

#[test]
fn a_wrong_entry_for_one_of_two_peers() {
    let world = World::new(3).tamper_towards(1, 2, ENTRIES, flip(LAST_OF_DES, &[0], 1));
    let run = encrypt(world, "triple_des", "lookup");
    assert_eq!(run.results[2], Err(Abort::Cheating(MACS_MATCH)));
}

#[test]
fn a_wrong_masked_block_or_key() {
    for (method, places) in [("lookup", &[0]), ("tinytable", &[31])] {
        let world = World::new(2).tamper_towards(1, 0, MASKED_INPUTS, flip(0, places, 4));
        encrypt(world, "aes", method).assert_caught(MACS_MATCH);
    }
}

/// Among three the cheater goes on as if it had meant it, so all later entries are right for it.
#[test]
fn a_wrong_block_key_or_early_entry_that_only_its_own_tag_shows() {
    for (step, places) in [(MASKED_INPUTS, &[0]), (MASKED_INPUTS, &[23]), (ENTRIES, &[1])] {
        let world = World::new(3).tamper(1, step, flip(0, places, 4));
        encrypt(world, "triple_des", "lookup").assert_caught(MACS_MATCH);
    }
}

#[test]
fn a_wrong_index() {
    let (table, indices) = (Table::new(&made_up(1, 256)), to_planes(&made_up(2, 37), 1));
    let world = World::new(2).tamper(1, OPENED_SHARES, flip_if_of_length(37));
    let look_up = |mesh: &mut Mesh, party: &mut TinyOt, x: &[Bits]| table.look_up(mesh, party, x);
    run(world, &table.needs(37, 2).demand, &indices, look_up).assert_caught(MACS_MATCH);
}

#[test]
fn a_wrong_factor_of_a_monomial_stops_the_run_before_inputs_are_used() {
    // In the last products for 200 tables, after which no batch of triples brings a check.
    let side = Demux::cheapest(8, 200, 2).side;
    let bytes = 200 * (15 / side).pow(2) * 2 * side / 8;
    let world = World::new(2).tamper(1, OPENED_SHARES, flip_if_of_length(bytes));
    let run = encrypt(world, "aes", "lookup");
    run.assert_caught(MACS_MATCH);
    assert!(!run.sent_by(0).contains(&MASKED_INPUTS));
}

#[test]
fn a_wrong_factor_in_a_polynomial() {
    // Two products for each of 20 S-boxes.
    let world = World::new(2).tamper(1, OPENED_SHARES, flip_if_of_length(80));
    encrypt(world, "aes", "rivain-prouff").assert_caught(MACS_MATCH);
}

#[test]
fn a_wrong_masked_block_for_one_of_two_peers() {
    let world = World::new(3).tamper_towards(1, 2, MASKED_INPUTS, flip(0, &[0], 1));
    assert_eq!(encrypt(world, "triple_des", "lookup").results[2], Err(Abort::Cheating(MACS_MATCH)));
}

#[test]
fn a_wrong_packed_state_of_lowmc() {
    for places in [&[0][..], &[31], &[0, 16]] {
        encrypt(World::new(2).tamper(1, PACKED, flip(12, places, 1)), "lowmc", "vector")
            .assert_caught(MACS_MATCH);
    }
}
