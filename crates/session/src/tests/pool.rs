//! Preprocessing by workers.

use net::{COMMITMENT, Step};
use tempfile::TempDir;

use super::*;
use crate::pool::on_a_thread;
use crate::{Keeping, Outcome};

fn product_and_sign() -> Code {
    let rest = json!([{"op": "mul", "a": 0, "b": 1}, {"op": "less_than_zero", "a": 2, "bits": 14}]);
    code(20, true, rest, json!([{"value": 2}, {"value": 3}])).unwrap()
}

fn each(
    root: &TempDir,
    (world, nonlinear): (World, Nonlinear),
    job: impl Fn(Session) -> Result<Outcome, Error> + Sync,
) -> Run<Outcome> {
    world.run_owning(|mesh, channels| {
        let keeping = Keeping::open(&root.path().join(mesh.me().to_string()), Vec::new()).unwrap();
        let options = Options { threads: 2, nonlinear: Some(nonlinear), ..MASCOT };
        split(job(Session::on(mesh, channels, options, Some(keeping)))).map(Result::unwrap)
    })
}

#[test]
fn one_party_has_workers_and_the_material_serves_all() {
    let (root, code) = (TempDir::new().unwrap(), product_and_sign());
    let prepared = each(&root, (World::new(3), Nonlinear::Field), |mut session| {
        if session.mesh.me() == 1 {
            let worker = |_| on_a_thread(session.mesh.party_list()).unwrap();
            session.employ((0..3).map(worker).collect());
        }
        session.prepare(&code, 4)
    });
    let by_drivers = prepared.sent_by(0).iter().filter(|&&step| step == COMMITMENT).count();
    assert!(by_drivers > 0 && prepared.values()[0].bytes_sent > 10_000_000);
    let run = each(&root, (World::new(3), Nonlinear::Field), |session| {
        let inputs =
            Vec::from_iter([[-3; 20], [5; 20]].get(session.mesh.me()).map(|x| integers(x)));
        session.run(&code, &inputs)
    });
    let outcome = run.values().remove(0);
    assert_eq!(outcome.outputs, [Some(integers(&[-15; 20])), Some(integers(&[1; 20]))]);
    assert!(outcome.bytes_sent < 100_000);
}

#[test]
fn workers_make_small_kits_side_by_side_and_a_large_one_in_parts() {
    for (len, runs) in [(20, 3), (18_000, 1)] {
        let rest =
            json!([{"op": "mul", "a": 0, "b": 1}, {"op": "less_than_zero", "a": 2, "bits": 14}]);
        let (root, code) =
            (TempDir::new().unwrap(), code(len, false, rest, json!([{"value": 3}])).unwrap());
        let prepared = each(&root, (World::new(3), Nonlinear::TinyOt), |mut session| {
            let worker = |_| on_a_thread(session.mesh.party_list()).unwrap();
            session.employ((0..2).map(worker).collect());
            session.prepare(&code, runs)
        });
        let by_driver = |step| prepared.sent_by(0).contains(&Step::new(step));
        assert!(
            by_driver("TinyOT: sum of the instances' bits")
                && !by_driver("TinyOT: masked products")
        );
        let made = prepared.values()[0].bytes_sent;
        for _ in 0..runs {
            let run = each(&root, (World::new(3), Nonlinear::TinyOt), |session| {
                let x = (0..len as i64).map(|at| at % 7 - 3).collect();
                let inputs =
                    Vec::from_iter([x, integers(&vec![5; len])].into_iter().nth(session.mesh.me()));
                session.run(&code, &inputs)
            });
            let outcome = run.values().remove(0);
            assert_eq!(outcome.outputs, [Some((0..len).map(|at| i64::from(at % 7 < 3)).collect())]);
            assert!(outcome.bytes_sent < made / 50);
        }
    }
}
