//! Lattice keys that are worn, or of another version, never stop a job midway.

use store::{Entry, Parcel, Stockroom};
use tempfile::TempDir;

use super::*;
use crate::{Keeping, Outcome};
use planner::job::Job;

const LOWGEAR: Options = Options { protocol: Some(Protocol::LowGear), ..MASCOT };

fn product() -> Code {
    code(1, false, json!([{"op": "mul", "a": 0, "b": 1}]), json!([{"value": 2}])).unwrap()
}

/// Party 1's keys are changed after a preparation for one run.
fn assert_spent_and_then_renewed(change: fn(&Stockroom, &mut Entry)) {
    let (root, code) = (TempDir::new().unwrap(), product());
    let folder = |party: usize| root.path().join(party.to_string());
    let entry = || Stockroom::survey(&folder(1)).unwrap().remove(0);
    let each = |job: &(dyn Fn(Session) -> Result<Outcome, Error> + Sync)| {
        let run = World::new(3).run_owning(|mesh, channels| {
            let keeping = Keeping::open(&folder(mesh.me()), Vec::new()).unwrap();
            split(job(Session::on(mesh, channels, LOWGEAR, Some(keeping)))).map(Result::unwrap)
        });
        run.values().remove(0)
    };
    each(&|session| session.prepare(&code, 1));
    let (room, mut changed) = (Stockroom::open(&folder(1)).unwrap(), entry());
    change(&room, &mut changed);
    room.record(&changed).unwrap();
    drop(room);

    for is_in_stock in [true, false] {
        let outcome = each(&|session| {
            let inputs = vec![integers(&[3]); usize::from(session.mesh.me() < 2)];
            session.run(&code, &inputs)
        });
        assert_eq!(outcome.outputs, [Some(integers(&[9]))]);
        assert_eq!([outcome.bytes_sent < 20_000, entry().id == changed.id], [is_in_stock; 2]);
    }
}

#[test]
fn keys_that_would_not_last_are_renewed_before_the_job() {
    assert_spent_and_then_renewed(|_, entry| entry.life = 1e-12);
}

#[test]
fn keys_of_another_version_cost_no_material() {
    assert_spent_and_then_renewed(|room, entry| {
        let mut keys = entry.keys.read(room.folder()).unwrap();
        keys[P64::BYTES] += 1;
        entry.keys = Parcel::write(room.folder(), &keys).unwrap();
    });
}

#[test]
fn a_job_that_outlasts_new_keys_takes_mascot_or_is_refused() {
    let chosen = |protocol, runs| {
        let run = World::new(3).run_owning(|mesh, channels| {
            let mut session = Session::on(mesh, channels, Options { protocol, ..MASCOT }, None);
            let negotiated = session.negotiate_in::<P64>(&product(), Job::Prepare { runs });
            session.mesh.flush()?;
            split(negotiated.map(|negotiated| negotiated.estimate.chosen.protocol))
        });
        run.values().remove(0)
    };
    assert_eq!(chosen(None, 1 << 24), Ok(Protocol::LowGear));
    assert_eq!(chosen(None, 1 << 39), Ok(Protocol::Mascot));
    let refusal = chosen(Some(Protocol::LowGear), 1 << 39).unwrap_err();
    assert!(refusal.to_string().contains("outlast one set of lowgear keys"));
}
