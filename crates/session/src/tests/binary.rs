//! GF(2¹²⁸) beside the other two domains.

use algebra::Gf128;
use spdz::opening::UNIFORM;

use super::*;

/// The inputs' product becomes a binary element, which is inverted and multiplied by itself. Its
/// mask wraps, so that the way into bits has no check of its own.
fn program(_party: usize) -> Code {
    let input =
        |owner| json!({"op": "input", "len": 1, "owner": owner, "bounds": null, "enforce": false});
    let instructions = json!([
        input(0),
        input(1),
        {"op": "mul", "a": 0, "b": 1},
        {"op": "binary", "does": "from_bytes", "a": 2, "bytes": 1},
        {"op": "binary", "does": "inverse", "a": 3},
        {"op": "binary", "does": "mul", "a": 3, "b": 4},
        {"op": "binary", "does": "to_bytes", "a": 5},
    ]);
    let listing = json!({"field_bits": 64, "security": 40, "wrap_from": 0, "parties": ["party0", "party1", "party2"], "instructions": instructions, "outputs": [{"value": 6}, {"value": 2}]});
    Code::new(&listing.to_string(), Vec::new()).unwrap()
}

#[test]
fn it_gives_what_the_clear_back_end_does_in_the_rounds_estimated() {
    let (code, inputs) = (program(0), [integers(&[3]), integers(&[7])]);
    let outcome = code.run_in_memory(&inputs, MASCOT, None, &Arc::default()).unwrap().remove(0);
    let outputs = Vec::from_iter(outcome.outputs.into_iter().flatten());
    assert_eq!(outputs, code.simulate(&inputs, &MASCOT).unwrap());
    assert_eq!(lowest_words(&outputs[0]), [[1].as_slice(), &[0; 15]].concat());
    assert_eq!(outcome.online.rounds, code.estimate(&MASCOT).unwrap().online_rounds);
}

#[test]
fn no_other_instruction_reads_a_binary_array() {
    let element = json!({"op": "binary", "does": "from_bytes", "a": 0, "bytes": 1});
    for (other, outputs) in [
        (json!({"op": "add", "a": 2, "b": 0}), json!([])),
        (json!({"op": "binary", "does": "mul", "a": 2, "b": 0}), json!([])),
        (json!({"op": "binary", "does": "from_bytes", "a": 2, "bytes": 1}), json!([])),
        (json!({"op": "binary", "does": "to_bytes", "a": 2}), json!([{"value": 2}])),
    ] {
        assert!(code(1, false, json!([element, other]), outputs).is_err(), "{other}");
    }
}

/// How often party 0 has opened just one element of GF(2¹²⁸) for all to see.
fn revealed_singly(world: World, check: net::Check) -> usize {
    let heard = world.overhear(0, 1, REVEALED);
    run(world, program).assert_caught(check);
    heard.try_iter().filter(|message| message.len() == size_of::<Gf128>()).count()
}

#[test]
fn a_false_opening_of_bits_is_caught_before_a_blinded_element_is_opened() {
    // Only the online phase opens so few bits at a time.
    let flip = |message: Message| message.bytes[0] ^= u8::from(message.bytes.len() == 1);
    let world = World::new(3).tamper(2, net::Step::new("TinyOT: opened shares"), flip);
    // That one belongs to MASCOT's set-up.
    assert_eq!(revealed_singly(world, boolean::MACS_MATCH), 1);
}

#[test]
fn a_false_opening_in_the_prime_field_is_caught_before_it_too() {
    // The product's is the first opening of just two elements.
    let mut is_first = true;
    let flip = move |message: Message| {
        message.bytes[0] ^= u8::from(message.bytes.len() == 16 && std::mem::take(&mut is_first));
    };
    assert_eq!(revealed_singly(World::new(3).tamper(2, UNIFORM, flip), MACS_MATCH), 1);
}

/// A square that is worked out, but whose way back to bytes is skipped.
fn skipping(_party: usize) -> Code {
    let rest = json!([
        {"op": "binary", "does": "from_bytes", "a": 0, "bytes": 1},
        {"op": "binary", "does": "mul", "a": 2, "b": 2},
        {"op": "unless", "flag": 1, "a": 0, "reason": {"shows": "a flag"}},
        {"op": "binary", "does": "from_bytes", "a": 4, "bytes": 1},
        {"op": "binary", "does": "mul", "a": 3, "b": 5},
        {"op": "binary", "does": "to_bytes", "a": 6},
        {"op": "view", "a": 1, "offset": 0, "shape": [16], "strides": [0]},
        {"op": "last", "parts": [8, 7]},
    ]);
    code(1, false, rest, json!([{"value": 9}])).unwrap()
}

#[test]
fn a_false_product_of_binary_elements_stops_the_outputs_even_if_none_depends_on_it() {
    let world = World::new(3);
    let heard = world.overhear(2, 0, UNIFORM);
    run(world, skipping).values();
    let last = heard.try_iter().count() - 1;
    let alter = move |message: Message| message.bytes[0] ^= u8::from(message.number == last);
    run(World::new(3).tamper(2, UNIFORM, alter), skipping).assert_caught(MACS_MATCH);
}
