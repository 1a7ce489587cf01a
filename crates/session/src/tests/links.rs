//! Far links: both domains begin at once, and what a peer says of the links weakens nothing.

use std::time::Duration;

use boolean::Material;
use net::sweep::sweep;
use net::{COIN, SAME_BROADCASTS, Step};
use spdz::{Demand, MacKey, Party, Stock};
use transport::shaped::Network;

use super::*;
use crate::Outcome;
use crate::negotiate::PRICES;
use crate::overlap::begin_both;
use crate::source::Source;
use crate::supply::Supply;

/// Nothing shapes the links of a `World`, so runs take no longer for it.
const FAR: Options = Options {
    nonlinear: Some(Nonlinear::TinyOt),
    network: Some(Network { bits_per_second: 5e7, round_trip: Duration::from_millis(100) }),
    ..MASCOT
};

/// Whether x·y is negative, for x = 3 and y = −2.
fn sign_of_product(world: World, options: Options) -> Run<Outcome> {
    let input = |owner| json!({"op": "input", "len": 1, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": true});
    let (product, sign) =
        (json!({"op": "mul", "a": 0, "b": 1}), json!({"op": "less_than_zero", "a": 2, "bits": 5}));
    let bit_widths = [3, 3, 5, 1].map(|bits| json!({"bits": bits, "signed": true}));
    let names = Vec::from_iter((0..world.parties()).map(|party| format!("party{party}")));
    let listing = json!({"field_bits": 64, "security": 40, "parties": names, "instructions": [input(0), input(1), product, sign], "bit_widths": bit_widths, "outputs": [{"value": 3}]});
    let code = Code::new(&listing.to_string(), vec![blob(&[-2, 4])]).unwrap();
    world.run_owning(|mesh, channels| {
        let mine = Vec::from_iter([3, -2].get(mesh.me()).map(|&value| integers(&[value])));
        split(Session::on(mesh, channels, options, None).run(&code, &mine)).map(Result::unwrap)
    })
}

#[test]
fn beginning_both_domains_at_once_saves_rounds_and_changes_no_result() {
    let [near, far] = [Options { network: None, ..FAR }, FAR]
        .map(|options| sign_of_product(World::new(3), options).values().remove(0));
    assert_eq!([&near.outputs, &far.outputs], [&[Some(integers(&[1]))]; 2]);
    assert_eq!(far.online.rounds, near.online.rounds);
    assert!(far.preprocessing_rounds + 8 <= near.preprocessing_rounds);
}

#[test]
fn sweep_of_both_domains_at_once() {
    // A party with an input can choose the sign.
    let is_right = |cheater: usize, _, outcome: &Outcome| {
        let is = |sign| outcome.outputs == [Some(integers(&[sign]))];
        is(1) || cheater < 2 && is(0)
    };
    sweep("both domains at once", &[3], 5, |world| sign_of_product(world, FAR), is_right);
}

#[test]
fn broadcasts_on_the_second_channel_are_compared() {
    let begin = |world: World| {
        world.run_with_channels(|mesh, channels| {
            mesh.agree(&[])?;
            mesh.add_channel(channels.open()?)?;
            let source = Source::new(Protocol::Mascot, Vec::new(), None);
            let stock =
                &mut Stock::new(Box::new(Supply::new(&source, Vec::new())), Demand::none(3));
            let key = &mut MacKey::<P64>::generate(planner::security_level(40).unwrap());
            begin_both(&mut Party { mesh, key }, stock, Material::default()).map(drop)
        })
    };
    let sent = begin(World::new(3)).sent_by(1);
    let last = sent.iter().filter(|&&step| step == COIN).count() / 2 - 1;
    // It alters only the commitment to a coin that is never tossed.
    let alter = move |message: Message| message.bytes[64] ^= u8::from(message.number == last);
    begin(World::new(3).tamper_towards(1, 0, COIN, alter)).assert_caught(SAME_BROADCASTS);
}

#[test]
fn a_claim_of_a_slow_link_brings_back_no_assumption() {
    for lpn in [false, true] {
        let claim = |message: Message| message.bytes[3 * 8] = 1;
        let run = World::new(2).tamper(1, PRICES, claim).run_owning(|mesh, channels| {
            let ruled_out = RuledOut { lpn: lpn && mesh.me() == 0, lattices: false };
            let mut session = Session::on(mesh, channels, Options { ruled_out, ..MASCOT }, None);
            let code = code(1, true, json!([]), json!([{"value": 0}])).unwrap();
            split(session.negotiate(&code)).map(|_| session.mesh.is_link_slow)
        });
        assert_eq!(run.values(), [!lpn; 2]);
    }
}

/// Party 1 alters its first message to party 0 alone, so many bytes from the end.
fn with_another_note(from_end: usize) -> Run<Outcome> {
    let alter = move |message: Message| {
        let at = message.bytes.len().wrapping_sub(from_end);
        if message.number == 0 {
            message.bytes[at] ^= 1;
        }
    };
    sign_of_product(World::new(3).tamper_towards(1, 0, Step::new("note"), alter), FAR)
}

#[test]
fn a_nonce_that_differs_by_peer_is_caught_at_the_approval() {
    let run = with_another_note(1);
    run.assert_caught(SAME_BROADCASTS);
    for party in [0, 2] {
        let mut after_prices = run.sent_by(party).into_iter().skip_while(|&step| step != PRICES);
        assert!(after_prices.all(|step| step == PRICES || step == Step::new("note")));
    }
}

#[test]
fn parties_that_a_third_puts_out_of_step_do_not_blame_each_other() {
    // The last of its remarks, before the nonce, asks for a measurement.
    with_another_note(32 + 8).assert_caught(SAME_BROADCASTS);
}

#[test]
fn a_last_broadcast_on_the_other_domains_channel_must_be_the_same_for_all() {
    const LAST: Step = Step::new("the end of a set-up");
    let world = World::new(3).tamper_towards(1, 0, LAST, |message: Message| message.bytes[0] ^= 1);
    let run = world.run_with_channels(|mesh, channels| {
        mesh.agree(&[])?;
        mesh.add_channel(channels.open()?)?;
        crate::overlap::on_own_channel(mesh, |channel| channel.broadcast(LAST, 7_u8)).take()
    });
    run.assert_caught(SAME_BROADCASTS);
}
