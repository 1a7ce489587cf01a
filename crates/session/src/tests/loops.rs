//! Values that are revealed during a run, and steps that are skipped.

use tempfile::TempDir;

use super::*;
use crate::Keeping;

const STEPS: usize = 5;
/// Instructions in a step.
const BODY: usize = 5;

/// Adds the second input to the first until the sum is negative, and reveals each sum.
fn countdown(len: usize) -> Code {
    let (reason, mut rest) = (json!({"shows": "each step"}), Vec::new());
    for step in 0..STEPS {
        let at = 2 + BODY * step;
        rest.extend([
            json!({"op": "add", "a": if step == 0 { 0 } else { at - 1 }, "b": 1}),
            json!({"op": "reveal", "a": at, "reason": reason}),
            json!({"op": "less_than_zero", "a": at + 1, "bits": 10}),
            json!({"op": "view", "a": at + 2, "offset": 0, "shape": [1], "strides": [1]}),
            json!({"op": "unless", "flag": at + 3, "a": at + 1, "reason": reason}),
        ]);
    }
    let mut last = |offset: usize| {
        let parts = Vec::from_iter((0..STEPS).map(|step| 2 + BODY * step + offset));
        rest.push(json!({"op": "last", "parts": parts}));
        json!({"value": 1 + rest.len()})
    };
    let outputs = json!([last(1), last(2)]);
    code(len, false, rest.into(), outputs).unwrap()
}

#[test]
fn a_loop_stops_at_its_flag_in_every_domain() {
    let code = countdown(1);
    for nonlinear in [Nonlinear::Field, Nonlinear::TinyOt, Nonlinear::Garbled] {
        let options = Options { nonlinear: Some(nonlinear), ..MASCOT };
        let rounds = [(3, [-7, 1]), (25, [-5, 1]), (99, [49, 0])].map(|(start, expected)| {
            let (inputs, expected) =
                ([start, -10].map(|x| integers(&[x])), expected.map(|x| integers(&[x])));
            assert_eq!(code.simulate(&inputs, &options).unwrap(), expected);
            let outcome =
                code.run_in_memory(&inputs, options, None, &Arc::default()).unwrap().remove(2);
            assert_eq!(outcome.outputs, expected.map(Some));
            outcome.online.rounds
        });
        assert!(rounds[0] < rounds[1] && rounds[1] < rounds[2]);
        assert_eq!(rounds[2], code.estimate(&options).unwrap().online_rounds);
    }
}

#[test]
fn other_threads_may_have_made_material_that_is_never_needed() {
    let (len, options) =
        (1500, Options { nonlinear: Some(Nonlinear::TinyOt), threads: 4, cores: 12.0, ..MASCOT });
    let (code, inputs) = (countdown(len), [3, -10].map(|x| integers(&vec![x; len])));
    let outcome = code.run_in_memory(&inputs, options, None, &Arc::default()).unwrap().remove(0);
    assert_eq!(outcome.outputs[0], Some(integers(&vec![-7; len])));
}

#[test]
fn a_run_that_stops_early_leaves_the_stock_fit_for_the_next() {
    let (root, code) = (TempDir::new().unwrap(), countdown(1));
    let options = Options { nonlinear: Some(Nonlinear::TinyOt), ..MASCOT };
    let each = |start: Option<i64>| {
        let run = World::new(3).run_owning(|mesh, channels| {
            let (me, folder) = (mesh.me(), root.path().join(mesh.me().to_string()));
            let keeping = Keeping::open(&folder, Vec::new()).unwrap();
            let session = Session::on(mesh, channels, options, Some(keeping));
            let Some(start) = start else { return split(session.prepare(&code, 2)) };
            split(
                session.run(&code, &Vec::from_iter([start, -10].get(me).map(|&x| integers(&[x])))),
            )
        });
        run.values().remove(0).unwrap()
    };
    let prepared = each(None).bytes_sent;
    for (start, end) in [(3, -7), (99, 49)] {
        let outcome = each(Some(start));
        assert_eq!(outcome.outputs[0], Some(integers(&[end])));
        assert!(outcome.bytes_sent < prepared / 10);
    }
}

#[test]
fn a_shifted_value_or_flag_stops_the_run_before_it_is_used() {
    let revealed = |run: &Run<_>| run.sent_by(0).iter().filter(|&&step| step == REVEALED).count();
    let all = revealed(&run(World::new(3), |_| countdown(1))) / 2;
    // The last is the output, and before it come a value and a flag for each step.
    for number in [all - 2 * STEPS, all - 2 * STEPS + 1] {
        let alter = move |mut message: Message| {
            message.shift(0, P64::from_u64((message.number == number).into()))
        };
        let cheated = run(World::new(3).tamper(2, REVEALED, alter), |_| countdown(1));
        cheated.assert_caught(MACS_MATCH);
        assert_eq!(revealed(&cheated), 2 * (number + 1));
    }
}

#[test]
fn an_output_that_could_be_skipped_or_an_opening_that_is_not_listed_is_refused() {
    let unless = |reason| json!({"op": "unless", "flag": 0, "a": 1, "reason": reason});
    let (listed, last) =
        (unless(json!({"shows": "it"})), |parts| json!({"op": "last", "parts": parts}));
    let is_refused = |rest: Value| code(1, false, rest, json!([{"value": 3}])).is_err();
    assert!(!is_refused(json!([listed, last([1, 2])])));
    assert!(is_refused(json!([listed, last([2, 1])])));
    assert!(is_refused(json!([listed, {"op": "add", "a": 0, "b": 2}])));
    assert!(is_refused(json!([unless(json!("guard")), last([1, 2])])));
    assert!(is_refused(json!([{"op": "reveal", "a": 0, "reason": "masked"}, last([1, 2])])));
}
