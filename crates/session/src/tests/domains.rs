//! Programs that cross between the field and the Boolean domain: honest, cheated, and prepared.

use std::collections::HashSet;

use net::Step;
use tempfile::TempDir;

use super::*;
use crate::{Keeping, Outcome};
use executor::BITS_IN_RANGE;

const OPENED_BITS: Step = Step::new("TinyOT: opened shares");
const RELEASED_BITS: Step = Step::new("TinyOT: released shares");
const MASKED_BITS: Step = Step::new("masked input bits");
const LABELS: Step = Step::new("garbling: input labels");

const X: [i64; 4] = [-100, 0, 7, 100];
const Y: [i64; 4] = [1, 0, -3, 100];

fn options(domain: Nonlinear) -> Options {
    Options { nonlinear: Some(domain), ..MASCOT }
}

/// As [`code`], with bit widths: each instruction comes with the bits of its signed result.
fn with_widths(rest: &[(Value, usize)], outputs: Value) -> Code {
    wrapping_from(None, rest, outputs)
}

fn wrapping_from(wrap_from: Option<usize>, rest: &[(Value, usize)], outputs: Value) -> Code {
    let input = |owner| json!({"op": "input", "len": 4, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": true});
    let all = [&[(input(0), 7), (input(1), 7)], rest].concat();
    let (instructions, bit_widths): (Vec<Value>, Vec<Value>) =
        all.into_iter().map(|(op, bits)| (op, json!({"bits": bits, "signed": true}))).unzip();
    let parties = ["party0", "party1", "party2"];
    let listing = json!({"field_bits": 64, "security": 40, "wrap_from": wrap_from, "parties": parties, "instructions": instructions, "bit_widths": bit_widths, "outputs": outputs});
    Code::new(&listing.to_string(), vec![blob(&[-100, 100])]).unwrap()
}

/// x·y, its sign in bits, that sign times x back in the field, and then `last`.
fn there_and_back(last: &[(Value, usize)]) -> Code {
    let rest = [
        (json!({"op": "mul", "a": 0, "b": 1}), 14),
        (json!({"op": "less_than_zero", "a": 2, "bits": 14}), 1),
        (
            json!({"op": "matmul", "a": 3, "b": 0, "batch": 4, "rows": 1, "inner": 1, "columns": 1}),
            7,
        ),
    ];
    with_widths(&[&rest[..], last].concat(), json!([{"value": 4 + last.len(), "to": null}]))
}

fn xor_of_inputs() -> Code {
    with_widths(
        &[(json!({"op": "bitwise", "operator": "xor", "a": 0, "b": 1, "bits": 7}), 7)],
        json!([{"value": 2, "to": null}]),
    )
}

#[test]
fn every_domain_gives_the_same_in_the_rounds_that_were_estimated() {
    let rest = [
        (json!({"op": "mul", "a": 0, "b": 1}), 14),
        (json!({"op": "shift_right", "a": 2, "bits": 14, "by": 3}), 11),
        (json!({"op": "sum", "a": 3, "outer": 1, "axis": 4, "inner": 1}), 13),
        (json!({"op": "bitwise", "operator": "or", "a": 0, "b": 1, "bits": 7}), 7),
        (json!({"op": "sub", "a": 5, "b": 1}), 8),
        (json!({"op": "is_zero", "a": 6, "bits": 8}), 1),
        (json!({"op": "view", "a": 5, "offset": 3, "shape": [2], "strides": [-1]}), 7),
    ];
    let code = with_widths(
        &rest,
        json!([{"value": 4, "to": null}, {"value": 7, "to": 2}, {"value": 8, "to": null}]),
    );
    let expected = [&[1234][..], &[0, 1, 0, 1], &[100, -1]].map(|values| Some(integers(values)));
    for domain in [Nonlinear::Field, Nonlinear::TinyOt, Nonlinear::Garbled] {
        let outcomes = code
            .run_in_memory(&[integers(&X), integers(&Y)], options(domain), None, &Arc::default())
            .unwrap();
        assert_eq!(outcomes[2].outputs, expected, "{domain:?}");
        assert_eq!(outcomes[0].outputs[1], None);
        let (estimate, busiest) = (
            code.estimate(&options(domain)).unwrap(),
            outcomes.iter().map(|each| each.bytes_sent).max(),
        );
        assert_eq!(outcomes[0].online.rounds, estimate.online_rounds, "{domain:?}");
        assert!(
            (0.9..1.1).contains(&(estimate.chosen.bytes_sent as f64 / busiest.unwrap() as f64)),
            "{domain:?}"
        );
    }
}

/// Three parties with material in stock, so that all that they open belongs to the online phase.
struct Prepared {
    root: TempDir,
    code: Code,
    domain: Nonlinear,
}

impl Prepared {
    fn new(code: Code, domain: Nonlinear, runs: usize) -> Self {
        let this = Self { root: TempDir::new().unwrap(), code, domain };
        this.each(World::new(3), |session| session.prepare(&this.code, runs)).values();
        this
    }

    fn each(
        &self,
        world: World,
        job: impl Fn(Session) -> Result<Outcome, Error> + Sync,
    ) -> Run<Outcome> {
        world.run_owning(|mesh, channels| {
            let keeping =
                Keeping::open(&self.root.path().join(mesh.me().to_string()), Vec::new()).unwrap();
            split(job(Session::on(mesh, channels, options(self.domain), Some(keeping))))
                .map(Result::unwrap)
        })
    }

    fn run(&self, world: World) -> Run<Outcome> {
        self.each(world, |session| {
            let inputs =
                Vec::from_iter([X, Y].get(session.mesh.me()).map(|values| integers(values)));
            session.run(&self.code, &inputs)
        })
    }
}

fn flip(number: usize, byte: usize) -> impl FnMut(Message) + Send {
    move |message| {
        if message.number == number {
            message.bytes[byte] ^= 1;
        }
    }
}

/// How many of those messages party 0 sent after the first opening of bits.
fn sent_after_bits(run: &Run<Outcome>, step: Step) -> usize {
    run.sent_by(0)
        .into_iter()
        .skip_while(|&sent| sent != OPENED_BITS)
        .filter(|&sent| sent == step)
        .count()
}

#[test]
fn an_input_in_bits_must_stay_in_its_range() {
    // The last element is at the end of the range, 200 above its start. This makes that 201.
    for domain in [Nonlinear::TinyOt, Nonlinear::Garbled] {
        let beyond = |message: Message| message.bytes[0] ^= 1 << 3;
        let run = Prepared::new(xor_of_inputs(), domain, 1).run(World::new(3).tamper(
            1,
            MASKED_BITS,
            beyond,
        ));
        run.assert_caught(BITS_IN_RANGE);
        // To each peer went its inputs' masks and the flags, but no output.
        assert_eq!(run.sent_by(0).iter().filter(|&&step| step == RELEASED_BITS).count(), 2 * 2);
    }
}

#[test]
fn an_input_beyond_its_range_is_caught_before_a_sort_or_a_reveal_shows_anything() {
    let xor = (json!({"op": "bitwise", "operator": "xor", "a": 0, "b": 1, "bits": 7}), 7);
    for last in [
        json!({"op": "sort", "key": 2, "a": 2, "batch": 1, "rows": 4, "columns": 1, "bits": 7}),
        json!({"op": "reveal", "a": 2, "reason": {"shows": "a value"}}),
    ] {
        let code = wrapping_from(Some(0), &[xor.clone(), (last, 7)], json!([{"value": 3}]));
        let beyond = |message: Message| message.bytes[0] ^= 1 << 3;
        let run = Prepared::new(code, Nonlinear::TinyOt, 1).run(World::new(3).tamper(
            1,
            MASKED_BITS,
            beyond,
        ));
        run.assert_caught(BITS_IN_RANGE);
        assert_eq!(run.sent_by(0).iter().filter(|&&step| step == RELEASED_BITS).count(), 2 * 2);
        assert_eq!(sent_after_bits(&run, REVEALED), 0);
    }
}

#[test]
fn a_false_bit_is_caught_before_the_field_shows_anything() {
    let moved = |op: &str| json!({"op": op, "key": 3, "a": 4, "batch": 4, "rows": 1, "columns": 1});
    let endings: [(&[(Value, usize)], Step); 3] = [
        (&[], REVEALED),
        (&[(json!({"op": "is_zero", "a": 4, "bits": 7}), 1)], STATISTICAL),
        (&[(moved("permute"), 7)], REVEALED),
    ];
    for (last, step) in endings {
        let run = Prepared::new(there_and_back(last), Nonlinear::TinyOt, 1)
            .run(World::new(3).tamper(1, OPENED_BITS, flip(0, 0)));
        run.assert_caught(boolean::MACS_MATCH);
        assert_eq!(sent_after_bits(&run, step), 0);
    }
}

#[test]
fn a_false_element_is_caught_before_any_bit_is_shown() {
    let square = (json!({"op": "mul", "a": 0, "b": 0}), 14);
    let sign = (json!({"op": "is_zero", "a": 2, "bits": 14}), 1);
    let sort = (
        json!({"op": "sort", "key": 2, "a": 0, "batch": 1, "rows": 4, "columns": 1, "bits": 14}),
        7,
    );
    for last in [sign, sort] {
        let product = (json!({"op": "mul", "a": 0, "b": 1}), 14);
        let code = with_widths(&[square.clone(), last, product], json!([{"value": 3, "to": null}]));
        let world = World::new(3).tamper(1, STATISTICAL, |mut message| message.shift(0, P64::ONE));
        let run = Prepared::new(code, Nonlinear::TinyOt, 1).run(world);
        run.assert_caught(MACS_MATCH);
        let after_opening = run.sent_by(0).into_iter().skip_while(|&sent| sent != STATISTICAL);
        assert_eq!(after_opening.filter(|&sent| sent == RELEASED_BITS).count(), 0);
    }
}

#[test]
fn no_label_is_sent_for_masked_values_that_differ_by_party() {
    let world = World::new(3).tamper_towards(1, 2, STATISTICAL, flip(0, 0));
    let run = Prepared::new(there_and_back(&[]), Nonlinear::Garbled, 1).run(world);
    run.assert_caught(SAME_BROADCASTS);
    assert_eq!(sent_after_bits(&run, LABELS), 0);
}

#[test]
fn each_kit_serves_one_run_and_then_material_is_made_afresh() {
    let (prepared, mut seen) =
        (Prepared::new(there_and_back(&[]), Nonlinear::Garbled, 2), HashSet::new());
    for run in 0..3 {
        let world = World::new(3);
        let openings = world.overhear(0, 1, OPENED_BITS);
        let outcome = prepared.run(world).values().remove(0);
        assert_eq!(outcome.outputs, [Some(integers(&[-100, 0, 7, 0]))]);
        assert_eq!(outcome.bytes_sent < 200_000, run < 2);
        assert!(
            openings.try_iter().filter(|bytes| bytes.len() > 8).all(|bytes| seen.insert(bytes))
        );
    }
}

#[test]
fn a_kit_serves_any_job_that_it_covers() {
    let larger = there_and_back(&[(json!({"op": "is_zero", "a": 4, "bits": 7}), 1)]);
    let prepared =
        Prepared { code: there_and_back(&[]), ..Prepared::new(larger, Nonlinear::TinyOt, 1) };
    let base_transfers =
        |run: &Run<Outcome>| run.sent_by(0).contains(&Step::new("TinyOT: cross terms of products"));
    assert_eq!([(); 2].map(|()| base_transfers(&prepared.run(World::new(3)))), [false, true]);
}
