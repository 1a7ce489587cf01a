//! Prepared material and kept keys: single use, retirement, recovery and damage.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use net::{Fault, Step};
use spdz::opening::UNIFORM;
use store::{Entry, Stockroom};
use tempfile::TempDir;

use super::*;
use crate::inventory::INVENTORY;
use crate::lease::MARKED_SPENT;
use crate::{Keeping, Outcome};

/// Three parties' folders, and a program that multiplies 3 by 3 and shows a party its sign.
struct Consortium {
    root: TempDir,
    code: Code,
}

impl Consortium {
    fn prepared(runs: usize) -> Self {
        let rest =
            json!([{"op": "mul", "a": 0, "b": 1}, {"op": "less_than_zero", "a": 2, "bits": 14}]);
        let code =
            code(1, false, rest, json!([{"value": 2, "to": null}, {"value": 3, "to": 2}])).unwrap();
        let consortium = Self { root: TempDir::new().unwrap(), code };
        consortium.prepare(runs);
        consortium
    }

    fn folder(&self, party: usize) -> PathBuf {
        self.root.path().join(party.to_string())
    }

    fn each(
        &self,
        world: World,
        job: impl Fn(Session) -> Result<Outcome, Error> + Sync,
    ) -> Run<Outcome> {
        world.run_owning(|mesh, channels| {
            let keeping = Keeping::open(&self.folder(mesh.me()), Vec::new()).unwrap();
            split(job(Session::on(mesh, channels, MASCOT, Some(keeping)))).map(Result::unwrap)
        })
    }

    fn prepare(&self, runs: usize) {
        self.each(World::new(3), |session| session.prepare(&self.code, runs)).values();
    }

    fn run(&self, world: World) -> Run<Outcome> {
        self.each(world, |session| {
            let inputs = vec![integers(&[3]); usize::from(session.mesh.me() < 2)];
            session.run(&self.code, &inputs)
        })
    }

    /// Runs honestly, and says whether all material came from the stock.
    fn run_uses_only_the_stock(&self) -> bool {
        let outcome = self.run(World::new(3)).values().remove(2);
        assert_eq!(outcome.outputs, [Some(integers(&[9])), Some(integers(&[0]))]);
        outcome.bytes_sent < 20_000
    }

    fn entries(&self, party: usize) -> Vec<Entry> {
        Stockroom::survey(&self.folder(party)).unwrap()
    }

    fn files(&self, party: usize) -> Vec<PathBuf> {
        fs::read_dir(self.folder(party).join("stock"))
            .unwrap()
            .map(|file| file.unwrap().path())
            .collect()
    }

    /// Gives a function that takes a party's entry back to what it is now, as a crash might.
    fn remember(&self, party: usize) -> impl Fn() + use<> {
        let (folder, entry) = (self.folder(party), self.entries(party).remove(0));
        move || Stockroom::open(&folder).unwrap().record(&entry).unwrap()
    }
}

#[test]
fn material_is_private_and_used_once_and_then_made_afresh_under_the_same_key() {
    let consortium = Consortium::prepared(2);
    consortium.prepare(1);
    assert!(
        consortium
            .files(0)
            .iter()
            .all(|path| path.metadata().unwrap().permissions().mode() & 0o77 == 0)
    );
    let id = consortium.entries(0)[0].id;
    let mut seen = HashSet::new();
    for run in 0..5 {
        let world = World::new(3);
        let heard = [MASKED_INPUT, UNIFORM, STATISTICAL].map(|step| world.overhear(0, 1, step));
        assert_eq!(consortium.run(world).values()[0].bytes_sent < 20_000, run < 3);
        let bytes: Vec<u8> =
            heard.iter().flat_map(|messages| messages.try_iter().flatten()).collect();
        assert!(
            bytes.chunks(8).all(|element| seen.insert(element.to_vec())),
            "a masked value came twice"
        );
    }
    assert_eq!(consortium.entries(1)[0].id, id);
    // The lock, the ledger, the stamp and the key.
    assert_eq!(consortium.files(1).len(), 4);
}

#[test]
fn a_party_that_is_behind_catches_up() {
    let consortium = Consortium::prepared(3);
    let restore = consortium.remember(1);
    assert!(consortium.run_uses_only_the_stock());
    restore();
    assert_eq!([(); 3].map(|()| consortium.run_uses_only_the_stock()), [true, true, false]);
}

#[test]
fn material_that_a_party_lacks_is_given_up() {
    let consortium = Consortium::prepared(1);
    let restore = consortium.remember(2);
    consortium.prepare(1);
    restore();
    consortium.prepare(1);
    assert_eq!([(); 2].map(|()| consortium.run_uses_only_the_stock()), [true, false]);
}

#[test]
fn a_failed_check_retires_the_key_with_its_material() {
    let consortium = Consortium::prepared(3);
    let world = World::new(3).tamper(0, STATISTICAL, |mut message| message.shift(0, P64::ONE));
    consortium.run(world).assert_caught(MACS_MATCH);
    assert!(consortium.entries(1).is_empty() && consortium.files(1).len() == 3);
    assert!(!consortium.run_uses_only_the_stock());
}

#[test]
fn the_key_is_marked_in_use_and_its_material_spent_before_any_is_sent() {
    let consortium = Arc::new(Consortium::prepared(3));
    let (sender, snapshots) = std::sync::mpsc::channel();
    let (watched, before) = (Arc::clone(&consortium), consortium.entries(0).remove(0));
    // As the first masked input leaves, take what a crash would leave on disk.
    let crash = move |mut message: Message| {
        sender.send(watched.entries(0).remove(0)).unwrap();
        message.shift(0, P64::ONE);
    };
    let first_only = {
        let mut crash = Some(crash);
        move |message: Message| crash.take().map_or((), |crash| crash(message))
    };
    let run = consortium.run(World::new(3).tamper(0, MASKED_INPUT, first_only));
    assert!(run.results[1].is_ok());
    let entry = snapshots.recv().unwrap();
    assert!(entry.in_use && !before.in_use);
    assert!(
        entry
            .shelves
            .iter()
            .all(|(kind, shelf)| 3 * shelf.spent == before.shelves[kind].unspent().end)
    );
}

#[test]
fn a_peer_that_leaves_in_mid_run_retires_the_key_but_not_one_that_leaves_before() {
    let cut_at =
        |step: Step| World::new(3).tamper_towards(0, 1, step, |message| message.bytes.push(0));
    let consortium = Consortium::prepared(3);
    for step in [INVENTORY, MARKED_SPENT] {
        assert!(consortium.run(cut_at(step)).results[1].is_err());
        assert_eq!(consortium.entries(1).len(), 1);
    }
    let consortium = Consortium::prepared(2);
    let run = consortium.each(World::new(3).cheater(0), |mut session| {
        session.negotiate(&consortium.code)?;
        if session.mesh.me() == 0 {
            session.decline();
            return Err(Abort::Interrupted.into());
        }
        let inputs = vec![integers(&[3]); usize::from(session.mesh.me() < 2)];
        session.run(&consortium.code, &inputs)
    });
    assert_eq!(
        run.honest_aborts()[0],
        Abort::Peer { peer: "party0".into(), fault: Fault::Declined }
    );
    assert!(consortium.run_uses_only_the_stock());
    assert!(consortium.run(cut_at(UNIFORM)).results[1].is_err());
    assert!(consortium.entries(1).is_empty());
}

#[test]
fn a_different_position_for_each_peer_is_caught_before_the_key_is_used() {
    let consortium = Consortium::prepared(2);
    let run = consortium
        .run(World::new(3).tamper_towards(0, 1, INVENTORY, |message| message.bytes[32] += 1));
    run.assert_caught(SAME_BROADCASTS);
    assert!(!run.sent_by(1).contains(&MASKED_INPUT));
    assert_eq!([(); 2].map(|()| consortium.run_uses_only_the_stock()), [true; 2]);
}

#[test]
fn a_position_in_the_past_is_ignored_and_an_absurd_one_costs_only_the_key() {
    let consortium = Consortium::prepared(2);
    assert!(consortium.run_uses_only_the_stock());
    let spent = || consortium.entries(1)[0].shelves["triples"].spent;
    let once = spent();
    let claim = |position: u64| {
        World::new(3).tamper(0, INVENTORY, move |message| {
            message.bytes[32..40].copy_from_slice(&position.to_le_bytes())
        })
    };
    consortium.run(claim(0)).values();
    assert_eq!(spent(), 2 * once);

    for end in [u64::MAX, 1 << 60] {
        let lie = World::new(3).tamper(0, INVENTORY, move |message| {
            message.bytes[40..48].copy_from_slice(&end.to_le_bytes())
        });
        consortium.each(lie, |session| session.prepare(&consortium.code, 1)).values();
        consortium.prepare(1);
        assert!(consortium.run_uses_only_the_stock());
    }
}

#[test]
fn a_key_is_not_used_if_a_peer_has_another_or_the_cards_have_changed() {
    let edit = |change: fn(&mut Entry)| {
        let consortium = Consortium::prepared(1);
        let (room, mut entry) =
            (Stockroom::open(&consortium.folder(1)).unwrap(), consortium.entries(1).remove(0));
        change(&mut entry);
        room.record(&entry).unwrap();
        consortium
    };
    assert!(!edit(|entry| entry.id[0] ^= 1).run_uses_only_the_stock());

    let old = edit(|_| {});
    let run = World::new(3).run_owning(|mesh, channels| {
        let keeping = Keeping::open(&old.folder(mesh.me()), vec!["another card".into()]).unwrap();
        split(Session::on(mesh, channels, MASCOT, Some(keeping)).negotiate(&old.code))
    });
    assert!(run.values().remove(0).unwrap().chosen.bytes_sent > 100_000);
}

#[test]
fn a_failed_preparation_retires_the_key_and_a_failed_requirement_does_not() {
    let mut consortium = Consortium::prepared(3);
    consortium.code = failing_requirement(0);
    let run = World::new(3).run_owning(|mesh, channels| {
        let (me, keeping) =
            (mesh.me(), Keeping::open(&consortium.folder(mesh.me()), Vec::new()).ok());
        split(
            Session::on(mesh, channels, MASCOT, keeping)
                .run(&consortium.code, &vec![integers(&[3]); usize::from(me < 2)])
                .map(drop),
        )
    });
    assert_eq!(run.values()[1], Err(Error::Requirement(3, vec![0])));
    assert!(!consortium.entries(1)[0].in_use);

    let world = World::new(3).tamper(0, UNIFORM, |mut message| message.shift(0, P64::ONE));
    consortium
        .each(world, |session| session.prepare(&consortium.code, 1))
        .assert_caught(MACS_MATCH);
    assert!(consortium.entries(1).is_empty());
}

#[test]
fn each_damaged_file_is_named_before_use_and_the_next_run_works() {
    for (number, truncate) in (0..6).zip([true, false].into_iter().cycle()) {
        let consortium = Consortium::prepared(1);
        let mut parcels: Vec<PathBuf> = consortium
            .files(1)
            .into_iter()
            .filter(|path| path.extension().is_some_and(|end| end == "parcel"))
            .collect();
        parcels.sort_by_key(|path| path.metadata().unwrap().len());
        let mut bytes = fs::read(&parcels[number]).unwrap();
        if truncate {
            bytes.truncate(bytes.len() - 8)
        } else {
            bytes[20] ^= 1
        }
        fs::write(&parcels[number], bytes).unwrap();

        let run = consortium.run(World::new(3));
        assert!(!run.sent_by(1).contains(&MASKED_INPUT));
        assert!(run.honest_aborts()[1].to_string().contains(parcels[number].to_str().unwrap()));
        assert!(!consortium.run_uses_only_the_stock());
    }
}

#[test]
fn a_damaged_ledger_is_named_and_a_folder_serves_one_run_at_a_time() {
    let consortium = Consortium::prepared(1);
    let open = || Keeping::open(&consortium.folder(0), Vec::new());
    let held = open().unwrap();
    assert!(open().err().unwrap().to_string().contains("another run"));
    drop(held);

    let ledger = consortium.folder(0).join("stock/ledger.sqlite");
    let whole = fs::read(&ledger).unwrap();
    // A position, and the row's label. Old copies of the row may lie in the file too.
    let replace = |old: &[u8], new: &[u8]| {
        let mut bytes = whole.clone();
        for start in (0..whole.len()).filter(|&start| whole[start..].starts_with(old)) {
            bytes[start..][..new.len()].copy_from_slice(new);
        }
        bytes
    };
    let flips = [replace(b"\"spent\":0", b"\"spent\":1"), replace(b":40}{", b":41}{")];
    for damaged in [&flips[0][..], &flips[1], &whole[..5000], &[]] {
        fs::write(&ledger, damaged).unwrap();
        assert!(open().err().unwrap().to_string().contains("ledger.sqlite is damaged"));
    }
    // SQLite's header keeps `user_version` in bytes 60 to 63.
    fs::write(&ledger, [&whole[..63], &[4], &whole[64..]].concat()).unwrap();
    assert!(open().err().unwrap().to_string().contains("newer version"));
}
