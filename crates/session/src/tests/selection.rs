//! The key at a secret rank: in real runs, from a stock, and among cheaters.

use net::Step;
use net::sweep::sweep;
use tempfile::TempDir;

use super::*;
use crate::Keeping;

const TINYOT: Options = Options { nonlinear: Some(Nonlinear::TinyOt), ..MASCOT };
const OPENED_BITS: Step = Step::new("TinyOT: opened shares");
const ROWS: usize = 35;
const RANK: i64 = 19;

fn keys() -> Vec<i64> {
    (0..ROWS as i64).map(|row| row * row * row % 61).collect()
}

/// The first party has the keys, and the second the rank.
fn program(parties: usize) -> Code {
    let input = |len, owner| json!({"op": "input", "len": len, "owner": owner, "bounds": {"blob": owner, "words": 1}, "enforce": true});
    let select = json!({"op": "select", "key": 0, "a": 1, "batch": 1, "rows": ROWS, "bits": 6, "next": true});
    let names = Vec::from_iter((0..parties).map(|party| format!("party{party}")));
    let listing = json!({"field_bits": 64, "security": 40, "parties": names, "instructions": [input(ROWS, 0), input(1, 1), select], "outputs": [{"value": 2}]});
    Code::new(&listing.to_string(), vec![blob(&[0, 63]), blob(&[0, ROWS as i64 - 2])]).unwrap()
}

fn expected(rank: i64) -> Vec<i64> {
    let mut keys = keys();
    keys.sort_unstable();
    keys[rank as usize..][..2].to_vec()
}

fn take_part(session: Session, code: &Code) -> Result<Vec<i64>, Abort> {
    let mine = [integers(&keys()), integers(&[RANK])].into_iter().skip(session.mesh.me()).take(1);
    let outcome = split(session.run(code, &Vec::from_iter(mine)))?.unwrap();
    Ok(lowest_words(outcome.outputs[0].as_ref().unwrap()))
}

fn run(world: World) -> Run<Vec<i64>> {
    let code = program(world.parties());
    world.run_owning(|mesh, channels| take_part(Session::on(mesh, channels, TINYOT, None), &code))
}

#[test]
fn real_runs_find_the_keys_and_cost_what_was_estimated() {
    for (parties, threads, rank) in [(2, 2, 0), (3, 1, RANK)] {
        let (code, options) = (program(parties), Options { threads, ..TINYOT });
        let inputs = [integers(&keys()), integers(&[rank])];
        let outcomes = code.run_in_memory(&inputs, options, None, &Arc::default()).unwrap();
        let estimate = code.estimate(&options).unwrap();
        for outcome in &outcomes {
            assert_eq!(lowest_words(outcome.outputs[0].as_ref().unwrap()), expected(rank));
            assert_eq!(outcome.online.rounds, estimate.online_rounds);
        }
        let busiest = outcomes.iter().map(|outcome| outcome.bytes_sent).max().unwrap();
        assert!((0.9..1.1).contains(&(estimate.chosen.bytes_sent as f64 / busiest as f64)));
    }
}

#[test]
fn a_stock_holds_all_that_it_takes() {
    let (root, code) = (TempDir::new().unwrap(), program(2));
    let both_runs = |prepares: bool| {
        World::new(2).run_owning(|mesh, channels| {
            let keeping = Keeping::open(&root.path().join(mesh.me().to_string()), Vec::new());
            let session = Session::on(mesh, channels, TINYOT, Some(keeping.unwrap()));
            match prepares {
                true => split(session.prepare(&code, 1)).map(|done| done.map(|_| vec![]).unwrap()),
                false => take_part(session, &code),
            }
        })
    };
    both_runs(true).values();
    let run = both_runs(false);
    assert!(!run.sent_by(0).contains(&Step::new("TinyOT: cross terms of products")));
    assert_eq!(run.values(), [expected(RANK), expected(RANK)]);
}

#[test]
fn a_flipped_flag_stops_the_run() {
    let flip = |message: Message| message.bytes[0] ^= u8::from(message.number == 40);
    run(World::new(3).tamper(2, OPENED_BITS, flip)).assert_caught(boolean::MACS_MATCH);
}

#[test]
fn under_the_sweep() {
    let is_right = |cheater: usize, _: usize, found: &Vec<i64>| match cheater {
        0 => found.is_sorted() && found.iter().all(|key| (0..64).contains(key)),
        1 => (0..ROWS as i64 - 1).any(|rank| *found == expected(rank)),
        _ => *found == expected(RANK),
    };
    sweep("MASCOT, selection", &[3], 4, run, is_right);
}
