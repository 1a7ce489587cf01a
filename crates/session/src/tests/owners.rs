//! Work at an owner: what a listing may do with private arrays, and when claims are proven.

use net::sweep::sweep;
use spdz::input::PRODUCTS_HOLD;
use spdz::opening::UNIFORM;

use super::*;

/// The first party squares its input, and publishes a random element. `root` is what it squares.
fn squaring(root: usize, outputs: Value) -> Code {
    let clear = |of: Value| json!({"op": "owner", "does": "clear", "holder": 0, "of": of});
    let rest = json!([
        {"op": "owner", "does": "own", "a": 0},
        clear(json!({"op": "random", "len": 1})),
        clear(json!({"op": "mul", "a": root, "b": root})),
        {"op": "owner", "does": "hint", "a": 4},
        {"op": "owner", "does": "products", "parts": [5, 0, 0, 2, 2], "terms": 1},
        {"op": "owner", "does": "ranged", "a": 0, "b": 2, "bounds": {"blob": 0, "words": 1}},
        {"op": "owner", "does": "publish", "a": 3},
        {"op": "owner", "does": "coin", "parts": [8], "len": 1},
        {"op": "owner", "does": "after", "parts": [5, 6, 7, 9]},
        {"op": "mul", "a": 10, "b": 1},
    ]);
    code(1, true, rest, outputs).unwrap()
}

fn take_part(world: World, code: &Code) -> Run<Vec<Option<Integers>>> {
    world.run_owning(|mesh, channels| {
        let mine = Vec::from_iter([3, -10].get(mesh.me()).map(|&x| integers(&[x])));
        let outcome = split(Session::on(mesh, channels, MASCOT, None).run(code, &mine))?;
        Ok(outcome.unwrap().outputs)
    })
}

#[test]
fn a_false_hint_is_caught_before_it_is_opened_or_used() {
    for output in [10, 11] {
        let honest = take_part(World::new(3), &squaring(2, json!([{"value": output}])));
        let false_one =
            take_part(World::new(3).cheater(0), &squaring(3, json!([{"value": output}])));
        false_one.assert_caught(PRODUCTS_HOLD);
        let count = |run: &Run<_>, step| run.sent_by(1).iter().filter(|&&x| x == step).count();
        assert_eq!(count(&honest, REVEALED) - count(&false_one, REVEALED), 2);
        // The product, and before it the sacrifice for its triple.
        assert_eq!(count(&honest, UNIFORM) - count(&false_one, UNIFORM), 2 * 2 * (output - 10));
        assert_eq!(honest.values()[2], [Some(integers(&[[9, -90][output - 10]]))]);
    }
}

#[test]
fn a_private_array_leaves_its_holder_only_as_a_hint_or_when_published() {
    let is_refused = |last: Value| {
        code(1, true, json!([{"op": "owner", "does": "own", "a": 0}, {"op": "owner", "does": "own", "a": 1}, last]), json!([]))
            .is_err()
    };
    let clear = |holder: Value, b| json!({"op": "owner", "does": "clear", "holder": holder, "of": {"op": "add", "a": 2, "b": b}});
    assert!(!is_refused(clear(json!(0), 2)));
    for instruction in [
        clear(json!(0), 3),
        clear(json!(0), 1),
        clear(json!(1), 2),
        clear(Value::Null, 2),
        json!({"op": "add", "a": 1, "b": 2}),
        json!({"op": "concat", "parts": [2], "outer": 1}),
        json!({"op": "owner", "does": "hint", "a": 0}),
        json!({"op": "owner", "does": "inverse", "a": 2}),
        json!({"op": "owner", "does": "products", "parts": [0, 0, 1, 2, 3], "terms": 1}),
    ] {
        assert!(is_refused(instruction.clone()), "{instruction}");
    }
    assert!(
        code(1, true, json!([{"op": "owner", "does": "own", "a": 0}]), json!([{"value": 2}]))
            .is_err()
    );
}

#[test]
fn the_sweep_of_owners_work() {
    let code = squaring(2, json!([{"value": 11}]));
    let is_right = |cheater: usize, _, outputs: &Vec<Option<Integers>>| {
        let got = lowest_words(outputs[0].as_ref().unwrap())[0];
        (-100..=100).any(|x: i64| got == [-10 * x * x, 9 * x, -90][cheater])
    };
    sweep("work at an owner", &[3], 8, |world| take_part(world, &code), is_right);
}
