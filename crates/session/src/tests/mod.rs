//! Whole programs on the real protocols: against the clear back end, the estimate, and cheaters.

use std::sync::Arc;

use algebra::{Field, P64};
use ir::Integers;
use net::testing::{Message, Run, World};
use net::{Abort, SAME_BROADCASTS};
use planner::{Code, Nonlinear, Options, Protocol, RuledOut};
use serde_json::{Value, json};
use spdz::input::MASKED_INPUT;
use spdz::opening::{MACS_MATCH, REVEALED, STATISTICAL};

use crate::{Error, RunLocally, Session};

mod ahead;
mod assumptions;
mod binary;
mod domains;
mod keeping;
mod lifetime;
mod links;
mod loops;
mod ordering;
mod owners;
mod pool;
mod privacy;
mod reuse;
mod selection;
mod sweep;
mod wrapping;

const MASCOT: Options = Options {
    protocol: Some(Protocol::Mascot),
    ruled_out: RuledOut { lpn: false, lattices: false },
    nonlinear: Some(Nonlinear::Field),
    threads: 1,
    cores: 1.0,
    timeout: None,
    network: None,
};

fn blob(values: &[i64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Instructions 0 and 1 are the inputs of the first two of three parties, from −100 to 100.
fn code(len: usize, enforce: bool, rest: Value, outputs: Value) -> Result<Code, Error> {
    let input = |owner| json!({"op": "input", "len": len, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": enforce});
    let instructions = [vec![input(0), input(1)], rest.as_array().unwrap().clone()].concat();
    let parties = ["party0", "party1", "party2"];
    let listing = json!({"field_bits": 64, "security": 40, "parties": parties, "instructions": instructions, "outputs": outputs});
    Ok(Code::new(
        &listing.to_string(),
        vec![blob(&[-100, 100]), blob(&[2, -1, 0]), blob(&[5, 0, 5])],
    )?)
}

fn integers(values: &[i64]) -> Integers {
    values.iter().copied().collect()
}

fn lowest_words(integers: &Integers) -> Vec<i64> {
    bytemuck::cast_slice::<_, i64>(integers.bytes())
        .iter()
        .step_by(integers.width())
        .copied()
        .collect()
}

#[test]
fn every_instruction_gives_the_same_in_secret_as_in_the_clear_and_as_estimated() {
    let cases: [(Value, &[i64]); 14] = [
        (json!({"op": "mul", "a": 0, "b": 1}), &[-100, 0, 21, -100, -10000, 25]),
        (json!({"op": "sub", "a": 0, "b": 1}), &[-101, -9, 4, 25, 200, 0]),
        (json!({"op": "less_than_zero", "a": 3, "bits": 8}), &[1, 1, 0, 0, 0, 0]),
        (json!({"op": "is_zero", "a": 3, "bits": 8}), &[0, 0, 0, 0, 0, 1]),
        (json!({"op": "shift_right", "a": 2, "bits": 14, "by": 3}), &[-13, 0, 2, -13, -1250, 3]),
        (
            json!({"op": "matmul", "a": 0, "b": 1, "batch": 1, "rows": 2, "inner": 3, "columns": 2}),
            &[-800, -865, -180, -295],
        ),
        (
            json!({"op": "view", "a": 0, "offset": 2, "shape": [3, 2], "strides": [-1, 3]}),
            &[7, 5, 0, 100, -100, 20],
        ),
        (json!({"op": "take", "a": 1, "indices": 2}), &[5, 1, 5]),
        (json!({"op": "sum", "a": 0, "outer": 1, "axis": 2, "inner": 3}), &[-80, 100, 12]),
        (
            json!({"op": "cumsum", "a": 0, "outer": 2, "axis": 3, "inner": 1}),
            &[-100, -100, -93, 20, 120, 125],
        ),
        (json!({"op": "public", "values": {"blob": 1, "words": 1}}), &[]),
        (json!({"op": "concat", "parts": [12, 1], "outer": 3}), &[2, 1, 9, -1, 3, -5, 0, -100, 5]),
        (
            json!({"op": "matmul", "a": 0, "b": 12, "batch": 1, "rows": 2, "inner": 3, "columns": 1}),
            &[-200, -60],
        ),
        (json!({"op": "add", "a": 12, "b": 9}), &[7, 0, 5]),
    ];
    let shown: Vec<usize> = (0..cases.len()).filter(|&case| !cases[case].1.is_empty()).collect();
    let outputs: Value = shown
        .iter()
        .map(|case| json!({"value": case + 2, "to": (case % 3 == 0).then_some(2)}))
        .collect();
    let inputs = [integers(&[-100, 0, 7, 20, 100, 5]), integers(&[1, 9, 3, -5, -100, 5])];
    for threads in [1, 2] {
        let code =
            code(6, true, cases.iter().map(|case| case.0.clone()).collect(), outputs.clone())
                .unwrap();
        let clear = code.simulate(&inputs, &MASCOT).unwrap();
        assert_eq!(
            clear.iter().map(lowest_words).collect::<Vec<_>>(),
            shown.iter().map(|&case| cases[case].1).collect::<Vec<_>>()
        );

        let options = Options { threads, ..MASCOT };
        let (outcomes, estimate) = (
            code.run_in_memory(&inputs, options, None, &Arc::default()).unwrap(),
            code.estimate(&options).unwrap(),
        );
        for (party, outcome) in outcomes.iter().enumerate() {
            let learnt = shown
                .iter()
                .zip(&clear)
                .map(|(case, values)| (case % 3 != 0 || party == 2).then(|| values.clone()));
            assert_eq!(outcome.outputs, learnt.collect::<Vec<_>>());
            assert_eq!(outcome.online.rounds, estimate.online_rounds);
        }
        let itemised: u64 = estimate.instructions.iter().map(|cost| cost.bytes_sent).sum();
        assert_eq!(itemised + estimate.set_up_bytes, estimate.chosen.bytes_sent);
        assert!(estimate.set_up_bytes < estimate.chosen.bytes_sent / 50);
        let busiest = outcomes.iter().map(|outcome| outcome.bytes_sent).max().unwrap();
        assert!((0.95..1.05).contains(&(estimate.chosen.bytes_sent as f64 / busiest as f64)));
    }
}

#[test]
fn arrays_longer_than_a_slice_come_out_in_order() {
    let rest = json!([{"op": "mul", "a": 0, "b": 1}, {"op": "matmul", "a": 0, "b": 1, "batch": 3, "rows": 1, "inner": 3000, "columns": 1}]);
    let code = code(9000, false, rest, json!([{"value": 2, "to": null}, {"value": 3, "to": null}]))
        .unwrap();
    let (x, y): (Vec<i64>, Vec<i64>) = (0..9000).map(|i| (i % 101, i % 97 - 50)).unzip();
    let outcome = code
        .run_in_memory(&[integers(&x), integers(&y)], MASCOT, None, &Arc::default())
        .unwrap()
        .remove(0);
    let products: Vec<i64> = x.iter().zip(&y).map(|(x, y)| x * y).collect();
    let sums: Vec<i64> = products.chunks(3000).map(|terms| terms.iter().sum()).collect();
    assert_eq!(outcome.outputs, [Some(integers(&products)), Some(integers(&sums))]);
    // The input with both products, and the output between two checks.
    assert_eq!(outcome.online.rounds, 1 + 7);
}

#[test]
fn a_comparison_that_the_field_cannot_mask_is_refused() {
    let compare = |bits: usize| {
        code(
            1,
            true,
            json!([{"op": "less_than_zero", "a": 0, "bits": bits}]),
            json!([{"value": 2, "to": null}]),
        )
        .err()
    };
    assert_eq!(compare(19), None);
    assert!(
        matches!(compare(20), Some(Error::Program(message)) if message.contains("cannot mask"))
    );
}

#[test]
fn instructions_that_do_not_fit_their_operands_are_refused() {
    for instruction in [
        json!({"op": "add", "a": 0, "b": 2}),
        json!({"op": "view", "a": 0, "offset": 1, "shape": [3], "strides": [-1]}),
        json!({"op": "take", "a": 0, "indices": 2}),
        json!({"op": "sum", "a": 0, "outer": 2, "axis": 2, "inner": 1}),
        json!({"op": "legendre", "reason": "masked", "a": 0}),
        json!({"op": "mimc", "key": 0, "a": 1, "constants": {"blob": 0, "words": 1}}),
    ] {
        assert!(
            matches!(code(3, true, json!([instruction]), json!([])), Err(Error::Program(_))),
            "{instruction}"
        );
    }
}

#[test]
fn the_clear_back_end_checks_inputs_and_the_compilers_promises() {
    let code = code(
        1,
        true,
        json!([{"op": "less_than_zero", "a": 0, "bits": 3}]),
        json!([{"value": 2, "to": null}]),
    )
    .unwrap();
    let simulate = |x| code.simulate(&[integers(&[x]), integers(&[0])], &MASCOT).err();
    assert_eq!([-8, 7].map(simulate), [None, None]);
    assert!(matches!(
        [-9, 8, 101].map(simulate),
        [Some(Error::Program(_)), Some(Error::Program(_)), Some(Error::Input(_))]
    ));
}

/// Each party runs its own code on the input 3.
fn run(world: World, code: impl Fn(usize) -> Code + Sync) -> Run<Result<(), Error>> {
    world.run_owning(|mesh, channels| {
        let (code, inputs) = (code(mesh.me()), vec![integers(&[3]); usize::from(mesh.me() < 2)]);
        split(Session::on(mesh, channels, MASCOT, None).run(&code, &inputs).map(drop))
    })
}

/// Aborts outside, where `World` looks for them.
fn split<T>(result: Result<T, Error>) -> Result<Result<T, Error>, Abort> {
    match result {
        Err(Error::Abort(abort)) => Err(abort),
        other => Ok(other),
    }
}

#[test]
fn another_protocol_is_refused() {
    let run = World::new(3).cheater(0).run_owning(|mesh, channels| {
        let options = if mesh.me() == 0 { Options::default() } else { MASCOT };
        split(
            Session::on(mesh, channels, options, None).negotiate(&failing_requirement(0)).map(drop),
        )
    });
    assert_eq!(run.honest_aborts()[0].to_string(), "party0 asks for another protocol");
}

#[test]
fn another_program_is_refused_before_anything_else_is_sent() {
    let code = |party| {
        code(1, true, json!([]), json!([{"value": usize::from(party == 1), "to": null}])).unwrap()
    };
    let run = run(World::new(3).cheater(1), code);
    assert!(
        run.honest_aborts()
            .iter()
            .map(Abort::to_string)
            .all(|message| message == "party1 runs another program")
    );
    assert_eq!(run.sent_by(0).len(), 2);
}

/// Requires the first input to be negative, which it is not, and then compares it.
fn failing_requirement(_party: usize) -> Code {
    let compare = |a| json!({"op": "less_than_zero", "a": a, "bits": 7});
    let rest =
        json!([compare(0), {"op": "require", "reason": "check", "flag": 2, "a": 0}, compare(3)]);
    code(1, false, rest, json!([{"value": 1, "to": null}])).unwrap()
}

#[test]
fn nothing_is_opened_after_a_requirement_fails() {
    let run = run(World::new(3), failing_requirement);
    assert_eq!(run.sent_by(0).iter().filter(|&&step| step == STATISTICAL).count(), 2);
    assert_eq!(run.values(), vec![Err(Error::Requirement(3, vec![0])); 3]);
}

#[test]
fn a_cheater_cannot_decide_a_requirement() {
    let world =
        World::new(3).tamper(2, STATISTICAL, |mut message| message.shift(0, -P64::from_u64(128)));
    run(world, failing_requirement).assert_caught(MACS_MATCH);
}

#[test]
fn an_unenforced_input_that_differs_by_peer_is_caught() {
    let world = World::new(3)
        .tamper_towards(0, 1, MASKED_INPUT, |mut message: Message| message.shift(0, P64::ONE));
    run(world, |_| code(1, false, json!([]), json!([{"value": 1, "to": null}])).unwrap())
        .assert_caught(SAME_BROADCASTS);

    // The same for one that travels beside a product.
    let world = World::new(3)
        .tamper_towards(0, 1, MASKED_INPUT, |mut message: Message| message.shift(0, P64::ONE));
    let product = json!([{"op": "mul", "a": 0, "b": 1}]);
    run(world, |_| code(1, false, product.clone(), json!([{"value": 2, "to": null}])).unwrap())
        .assert_caught(SAME_BROADCASTS);
}

#[test]
fn random_values_are_fresh_and_disclosed_rows_are_combined_in_the_rounds_estimated() {
    let disclose = |a, b, width, function| json!({"op": "disclose", "reason": "masked", "a": a, "b": b, "width": width, "function": function, "context": 0});
    let rest = json!([
        {"op": "random", "len": 2},
        {"op": "mul", "a": 0, "b": 2},
        disclose(3, 2, 1, "inverse_product"),
        {"op": "mul", "a": 0, "b": 4},
        {"op": "view", "a": 5, "offset": 1, "shape": [1], "strides": [1]},
        disclose(1, 6, 2, "product"),
        disclose(1, 6, 2, "hash"),
    ]);
    let code =
        code(2, false, rest, [5, 7, 8, 2].map(|value| json!({"value": value, "to": null})).into())
            .unwrap();
    let inputs = [integers(&[0, -7]), integers(&[5, 6])];
    let clear = code.simulate(&inputs, &MASCOT).unwrap();
    assert_eq!(clear[..2], [integers(&[0, 1]), integers(&[30])]);
    let [first, second] = [(); 2]
        .map(|()| code.run_in_memory(&inputs, MASCOT, None, &Arc::default()).unwrap().remove(0));
    assert!(first.outputs.iter().flatten().take(3).eq(&clear[..3]));
    assert_ne!(first.outputs[3], second.outputs[3]);
    assert_eq!(first.online.rounds, code.estimate(&MASCOT).unwrap().online_rounds);
}

#[test]
fn a_false_row_is_never_hashed_and_a_requirement_names_its_first_failure() {
    let hashed = |_| {
        let rest = json!([{"op": "disclose", "reason": "masked", "a": 0, "b": 1, "width": 1, "function": "hash", "context": 0}]);
        code(1, false, rest, json!([{"value": 2, "to": null}])).unwrap()
    };
    // The first message of that step belongs to MASCOT's set-up.
    let alter =
        |mut message: Message| message.shift(0, P64::from_u64((message.number == 1).into()));
    let cheated = run(World::new(3).tamper(2, REVEALED, alter), hashed);
    cheated.assert_caught(MACS_MATCH);
    assert_eq!(cheated.sent_by(0).iter().filter(|&&step| step == REVEALED).count(), 2 * 2);

    let code =
        code(3, false, json!([{"op": "require", "reason": "check", "flag": 0, "a": 1}]), json!([]))
            .unwrap();
    let flags = integers(&[1, 0, 2]);
    let failed = Error::Requirement(2, vec![1, 2]);
    assert_eq!(code.simulate(&[flags.clone(), flags], &MASCOT), Err(failed));
}
