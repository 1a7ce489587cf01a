//! Whole runs on MASCOT in each domain, and a preparation with its run, under the cheating sweep.

use net::sweep::sweep;
use tempfile::TempDir;

use super::*;
use crate::Keeping;

const LOW: i64 = -2;
const HIGH: i64 = 4;
const HONEST: [i64; 3] = [3, -2, 1];

/// Each party has one input. They are multiplied, compared, sorted, looked up and revealed.
fn program(parties: usize, wrap_from: Option<usize>) -> Code {
    let input = |owner| json!({"op": "input", "len": 1, "owner": owner % parties, "bounds": {"blob": 0, "words": 1}, "enforce": true});
    let steps = [
        (input(0), 3),
        (input(1), 3),
        (input(2), 3),
        (json!({"op": "mul", "a": 0, "b": 1}), 5),
        (json!({"op": "less_than_zero", "a": 3, "bits": 5}), 1),
        (json!({"op": "mul", "a": 4, "b": 2}), 3),
        (json!({"op": "concat", "parts": [0, 1, 2], "outer": 1}), 3),
        (json!({"op": "mul", "a": 6, "b": 6}), 5),
        (
            json!({"op": "sort", "key": 7, "a": 6, "batch": 1, "rows": 3, "columns": 1, "bits": 5}),
            3,
        ),
        (
            json!({"op": "lookup", "a": 4, "table": {"blob": 0, "words": 1}, "entries": 2, "columns": 1}),
            3,
        ),
        (json!({"op": "bitwise", "operator": "and", "a": 0, "b": 1, "bits": 3}), 3),
        (json!({"op": "reveal", "a": 5, "reason": {"shows": "a product"}}), 3),
        (json!({"op": "unless", "flag": 4, "a": 3, "reason": {"shows": "a sign"}}), 5),
        (json!({"op": "last", "parts": [11, 12]}), 5),
    ];
    let (instructions, bit_widths): (Vec<Value>, Vec<Value>) =
        steps.into_iter().map(|(op, bits)| (op, json!({"bits": bits, "signed": true}))).unzip();
    let outputs = json!([{"value": 5, "to": 1}, {"value": 8}, {"value": 9}, {"value": 10, "to": 0}, {"value": 13}]);
    let names = Vec::from_iter((0..parties).map(|party| format!("party{party}")));
    let listing = json!({"field_bits": 64, "security": 40, "wrap_from": wrap_from, "parties": names, "instructions": instructions, "bit_widths": bit_widths, "outputs": outputs});
    Code::new(&listing.to_string(), vec![blob(&[LOW, HIGH])]).unwrap()
}

type Learnt = (usize, Vec<Option<Integers>>);

fn take_part(session: Session, code: &Code) -> Result<Learnt, Abort> {
    let (me, parties) = (session.mesh.me(), session.mesh.parties());
    let mine = HONEST.iter().skip(me).step_by(parties).map(|&x| integers(&[x]));
    Ok((parties, aborting(session.run(code, &Vec::from_iter(mine)))?.outputs))
}

fn aborting<T>(result: Result<T, Error>) -> Result<T, Abort> {
    split(result).map(Result::unwrap)
}

/// Whether some inputs of the cheater, within their range, give these outputs.
fn is_right(cheater: usize, _party: usize, (parties, outputs): &Learnt) -> bool {
    let code = program(*parties, None);
    let choices =
        |at: usize| if at % parties == cheater { LOW..=HIGH } else { HONEST[at]..=HONEST[at] };
    let gives = |inputs: [i64; 3]| {
        let clear = code.simulate(&inputs.map(|x| integers(&[x])), &MASCOT).unwrap();
        let mut pairs = outputs.iter().zip(&clear);
        pairs.all(|(got, want)| got.iter().all(|got| lowest_words(got) == lowest_words(want)))
    };
    choices(0).any(|x| choices(1).any(|y| choices(2).any(|z| gives([x, y, z]))))
}

fn sweep_domain(domain: Nonlinear, wrap_from: Option<usize>) {
    let options = Options { nonlinear: Some(domain), ..MASCOT };
    let run = |parties: World| {
        let code = program(parties.parties(), wrap_from);
        parties.run_owning(|mesh, channels| {
            take_part(Session::on(mesh, channels, options, None), &code)
        })
    };
    let masks = wrap_from.map_or("statistical", |_| "wrapping");
    sweep(
        &format!("MASCOT, nonlinear {}, {masks} masks", domain.name()),
        &[2, 3],
        8,
        run,
        is_right,
    );
}

#[test]
fn in_the_field() {
    sweep_domain(Nonlinear::Field, None);
}

#[test]
fn on_tinyot() {
    sweep_domain(Nonlinear::TinyOt, None);
}

#[test]
fn under_masks_that_wrap() {
    sweep_domain(Nonlinear::TinyOt, Some(0));
}

#[test]
fn garbled() {
    sweep_domain(Nonlinear::Garbled, None);
}

#[test]
fn garbled_under_masks_that_wrap() {
    sweep_domain(Nonlinear::Garbled, Some(0));
}

#[test]
fn inputs_that_travel_beside_their_product() {
    let run = |world: World| {
        let input = |owner| json!({"op": "input", "len": 1, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": false});
        let instructions = json!([input(0), input(1), {"op": "mul", "a": 0, "b": 1}]);
        let names = Vec::from_iter((0..world.parties()).map(|party| format!("party{party}")));
        let outputs = [0, 1, 2].map(|value| json!({"value": value}));
        let listing = json!({"field_bits": 64, "security": 40, "parties": names, "instructions": instructions, "outputs": outputs});
        let code = Code::new(&listing.to_string(), vec![blob(&[LOW, HIGH])]).unwrap();
        world.run_owning(|mesh, channels| {
            let mine = Vec::from_iter(HONEST[..2].get(mesh.me()).map(|&x| integers(&[x])));
            Ok(aborting(Session::on(mesh, channels, MASCOT, None).run(&code, &mine))?.outputs)
        })
    };
    // The cheater's own input may be any element.
    let is_right = |cheater: usize, _party: usize, outputs: &Vec<Option<Integers>>| {
        let words = Vec::from_iter(outputs.iter().flatten().flat_map(lowest_words));
        let element = |at: usize| <P64 as algebra::PrimeField>::from_signed(&[words[at] as u64]);
        (0..2).all(|at| at == cheater || words[at] == HONEST[at])
            && element(0) * element(1) == element(2)
    };
    sweep("inputs beside their product", &[2, 3], 8, run, is_right);
}

#[test]
fn prepared_and_then_run() {
    let options = Options { nonlinear: Some(Nonlinear::TinyOt), ..MASCOT };
    let run = |world: World| {
        let (root, code) = (TempDir::new().unwrap(), program(world.parties(), None));
        world.run_owning(|mesh, mut channels| {
            let folder = root.path().join(mesh.me().to_string());
            let session = |mesh, channels| {
                let keeping = Keeping::open(&folder, Vec::new()).unwrap();
                Session::on(mesh, channels, options, Some(keeping))
            };
            let later = mesh.beside(channels.open()?);
            aborting(session(mesh, channels).prepare(&code, 1))?;
            // A run on one thread opens no channel.
            take_part(session(later, Box::new(transport::memory::channels(1).remove(0))), &code)
        })
    };
    sweep("prepare, and a run from the stock", &[2, 3], 6, run, is_right);
}
