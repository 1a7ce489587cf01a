//! Products that share a factor, under LowGear.

use std::collections::HashSet;

use algebra::PrimeField;
use bytemuck::pod_collect_to_vec;
use spdz::opening::UNIFORM;

use super::*;
use crate::Outcome;

/// It nearly fills a block of tiles.
const LEN: usize = 2 * 127 * 64;
const LOWGEAR: Options = Options { protocol: Some(Protocol::LowGear), ..MASCOT };

fn program(rest: Vec<Value>) -> Code {
    let input = |owner| json!({"op": "input", "len": LEN, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": false});
    let outputs = json!([{"value": 1 + rest.len()}]);
    let instructions = [vec![input(0), input(1)], rest].concat();
    let listing = json!({"field_bits": 64, "security": 40, "parties": ["party0", "party1"], "instructions": instructions, "outputs": outputs});
    Code::new(&listing.to_string(), vec![blob(&[-100, 100])]).unwrap()
}

/// y·x⁴, by Horner's rule.
fn powers() -> Code {
    let product = |at: usize| match at % 2 {
        0 => json!({"op": "mul", "a": 0, "b": at}),
        _ => json!({"op": "mul", "a": at, "b": 0}),
    };
    program((1..5).map(product).collect())
}

/// Two matrices of 127 by 64, times two columns each, three times from the left and then the right.
fn iteration() -> Code {
    let mut rest = vec![json!({"op": "view", "a": 1, "offset": 0, "shape": [256], "strides": [1]})];
    for _ in 0..3 {
        let last = 1 + rest.len();
        rest.extend([
            json!({"op": "matmul", "a": 0, "b": last, "batch": 2, "rows": 127, "inner": 64, "columns": 2}),
            json!({"op": "matmul", "a": last + 1, "b": 0, "batch": 2, "rows": 2, "inner": 127, "columns": 64}),
        ]);
    }
    program(rest)
}

fn inputs() -> [Integers; 2] {
    [7, 11].map(|step| (0..LEN as i64).map(|at| (at * at / step) % 5 - 2).collect())
}

fn take_part(world: World, code: &Code) -> Run<Outcome> {
    world.run_owning(|mesh, channels| {
        let mine = [inputs()[mesh.me()].clone()];
        split(Session::on(mesh, channels, LOWGEAR, None).run(code, &mine)).map(Result::unwrap)
    })
}

#[test]
fn a_shared_factor_is_opened_once_and_all_else_under_fresh_masks() {
    // Without sharing, 8 and 24 times LEN.
    for (code, most) in [(powers(), 5 * LEN), (iteration(), 14 * LEN)] {
        let world = World::new(2);
        let heard = [0, 1].map(|from| world.overhear(from, 1 - from, UNIFORM));
        let outcome = take_part(world, &code).values().remove(0);
        assert_eq!(outcome.outputs, [code.simulate(&inputs(), &MASCOT).unwrap().pop()]);
        assert_eq!(outcome.online.rounds, code.estimate(&LOWGEAR).unwrap().online_rounds);

        let [ours, theirs] = heard.map(|heard| {
            pod_collect_to_vec::<u8, P64>(&Vec::from_iter(heard.try_iter().flatten()))
        });
        let opened = Vec::from_iter(ours.into_iter().zip(theirs).map(|(x, y)| x + y));
        assert!(opened.len() < most + 10, "{} were opened", opened.len());
        assert_eq!(HashSet::<&[u64]>::from_iter(opened.iter().map(P64::words)).len(), opened.len());
        assert!(opened.iter().all(|&x| x.bit_length() > 20 && (-x).bit_length() > 20));
    }
}

#[test]
fn a_product_after_a_loop_does_not_wait_for_one_that_was_skipped() {
    let code = program(vec![
        json!({"op": "view", "a": 1, "offset": 0, "shape": [1], "strides": [1]}),
        json!({"op": "unless", "flag": 2, "a": 1, "reason": {"shows": "a flag"}}),
        json!({"op": "mul", "a": 0, "b": 3}),
        json!({"op": "mul", "a": 0, "b": 4}),
        json!({"op": "last", "parts": [1, 5]}),
        json!({"op": "mul", "a": 0, "b": 6}),
        json!({"op": "mul", "a": 0, "b": 7}),
    ]);
    let outcome = take_part(World::new(2), &code).values().remove(0);
    assert_eq!(outcome.outputs, [code.simulate(&inputs(), &MASCOT).unwrap().pop()]);
}

#[test]
fn a_long_chain_holds_few_multiples_at_once() {
    let chain = |steps| (1..=steps).map(|at| json!({"op": "mul", "a": 0, "b": at})).collect();
    let [short, long] = [64, 640].map(|steps| program(chain(steps)).estimate(&LOWGEAR).unwrap());
    assert!(long.chosen.strategy.tiled && long.array_bytes < 2 * short.array_bytes);
}

#[test]
fn a_false_opening_of_the_shared_factor_or_of_another() {
    for nth in [0, 2] {
        let mut long_ones = 0..;
        let alter = move |mut message: Message| {
            if message.bytes.len() > 8 && long_ones.next() == Some(nth) {
                message.shift(5, P64::ONE);
            }
        };
        take_part(World::new(2).tamper(1, UNIFORM, alter), &powers()).assert_caught(MACS_MATCH);
    }
}
