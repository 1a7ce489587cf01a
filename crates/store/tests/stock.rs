//! Stock that is copied, restored or moved, as people and backup programs do it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use cotally_store::{Entry, Error, Kit, Label, Marks, Parcel, Shelf, Stockroom, Warning};
use tempfile::{TempDir, tempdir};

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/stored");

/// A machine with a party's folder `dir`, and perhaps a place for marks.
struct Machine {
    root: TempDir,
    marks: Option<PathBuf>,
}

impl Machine {
    /// With ten items in stock.
    fn new(has_marks: bool) -> Self {
        let machine = Self::empty(has_marks);
        let room = machine.open("dir");
        let (mut shelf, parcel) = (Shelf::default(), |text| Parcel::write(room.folder(), text));
        shelf.add(10, parcel(b"material").unwrap());
        let entry = Entry {
            label: label(),
            id: [1, 2],
            in_use: false,
            life: 1.0,
            keys: parcel(b"keys").unwrap(),
            shelves: [("triples".into(), shelf)].into(),
            changes: 0,
            is_copy: false,
        };
        room.record(&entry).unwrap();
        machine
    }

    /// With stock that the first release made.
    fn upgraded(has_marks: bool) -> Self {
        let machine = Self::empty(has_marks);
        machine.shell(&format!("cp -R '{STORED}/1/a' dir"));
        machine
    }

    fn empty(has_marks: bool) -> Self {
        let root = tempdir().unwrap();
        Self { marks: has_marks.then(|| root.path().join("marks")), root }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn shell(&self, line: &str) {
        let status = Command::new("sh").args(["-ec", line]).current_dir(&self.root).status();
        assert!(status.unwrap().success(), "{line}");
    }

    fn open(&self, folder: &str) -> Stockroom {
        Stockroom::open_with(&self.path(folder), Marks(self.marks.clone())).unwrap()
    }

    /// Gives the number of the item that it spends, or `None` if the stock is said to be retired.
    fn spend(&self, folder: &str) -> Option<u64> {
        let room = self.open(folder);
        let is_retired = room.warnings().contains(&Warning::Retired(room.folder().into()));
        let entry = Stockroom::survey(&self.path(folder)).unwrap().pop();
        assert_eq!(entry.is_none(), is_retired);
        assert_eq!(count(room.folder(), "parcel") == 0, is_retired);
        assert_eq!(count(room.folder(), "stamp"), 1);
        Some(spend(&room, entry?).unwrap())
    }
}

fn label() -> Label {
    let (parties, protocol) = (vec!["a".into(), "b".into()], "lowgear".into());
    Label { parties, fingerprints: Vec::new(), me: 0, protocol, field_bits: 128, security: 40 }
}

fn spend(room: &Stockroom, mut entry: Entry) -> Result<u64, Error> {
    let item = entry.shelves["triples"].spent;
    entry.shelves.get_mut("triples").unwrap().spent += 1;
    room.record(&entry).map(|()| item)
}

fn count(folder: &Path, suffix: &str) -> usize {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|end| end == suffix)).count()
}

const OVER_THE_FILES: [&str; 4] = [
    "cp -a backup/. dir",
    "cp -a backup/stock/ledger.sqlite dir/stock/",
    "cp -a backup/stock/ledger.sqlite new; mv new dir/stock/ledger.sqlite",
    "tar -C backup -cf - . | tar -C dir -xpf -",
];
const IN_THEIR_PLACE: [&str; 3] = [
    "rm -r dir; cp -a backup dir",
    "rm -r dir/stock; cp -a backup/stock dir/",
    "rm -r dir; mv backup dir",
];

fn assert_retired_after(restore: &str, machine: &Machine) {
    machine.shell("cp -a dir backup");
    assert_eq!(machine.spend("dir"), Some(0));
    machine.shell(restore);
    assert_eq!(machine.spend("dir"), None, "{restore}");
}

#[test]
fn restored_stock_is_retired_without_any_mark() {
    for restore in OVER_THE_FILES.into_iter().chain(IN_THEIR_PLACE) {
        assert_retired_after(restore, &Machine::new(false));
    }
}

#[test]
fn the_first_releases_stock_is_spent_once() {
    for restore in OVER_THE_FILES {
        assert_retired_after(restore, &Machine::upgraded(false));
    }
    for restore in IN_THEIR_PLACE {
        assert_retired_after(restore, &Machine::upgraded(true));
    }
}

#[test]
fn a_copy_is_retired_and_the_original_lives_on() {
    let machine = Machine::new(true);
    machine.shell("cp -a dir copy");
    assert!(Stockroom::survey(&machine.path("copy")).unwrap()[0].is_copy);
    assert_eq!((machine.spend("copy"), machine.spend("dir")), (None, Some(0)));
    assert_eq!(machine.open("copy").warnings(), []);
}

#[test]
fn stock_outlives_a_move_a_backup_and_new_permissions() {
    let machine = Machine::new(true);
    assert_eq!(machine.spend("dir"), Some(0));
    machine.shell("mv dir moved; ln -s moved link; cp -a moved backup");
    assert_eq!(machine.spend("link"), Some(1));
    if fs::metadata(&machine.root).unwrap().created().is_ok() {
        machine.shell("chmod -R go= moved; touch moved/stock/*");
    }
    assert_eq!(machine.spend("moved"), Some(2));
}

#[test]
fn a_snapshot_that_keeps_the_files_identity_is_noticed_by_the_mark() {
    for has_marks in [true, false] {
        let machine = Machine::new(has_marks);
        if fs::metadata(&machine.root).unwrap().created().is_err() {
            return;
        }
        // A second link keeps the stamp's inode, as a snapshot would.
        machine.shell("cp -a dir snapshot; ln -f dir/stock/*.stamp snapshot/stock/");
        assert_eq!(machine.spend("dir"), Some(0));
        assert_eq!(machine.spend("snapshot"), (!has_marks).then_some(0));
    }
}

#[test]
fn of_two_copies_that_are_open_at_once_one_is_spent() {
    let machine = Machine::upgraded(true);
    machine.shell("cp -a dir copy");
    let rooms = ["dir", "copy"].map(|folder| machine.open(folder));
    let entry = Stockroom::survey(&machine.path("dir")).unwrap().remove(0);
    assert_eq!(spend(&rooms[0], entry.clone()).unwrap(), 0);
    assert!(matches!(spend(&rooms[1], entry.clone()), Err(Error::Copied(_))));
    assert_eq!(rooms[1].find(&entry.label).unwrap(), None);
}

#[test]
fn a_restore_during_a_run_stops_it() {
    let machine = Machine::new(false);
    machine.shell("cp -a dir backup");
    machine.spend("dir");
    let room = machine.open("dir");
    machine.shell("cp -a backup/. dir");
    let entry = room.find(&label()).unwrap().unwrap();
    assert!(matches!(spend(&room, entry), Err(Error::Copied(_))));
}

#[test]
fn without_a_place_for_marks_the_stock_works_and_its_owner_is_told() {
    let mut machine = Machine::new(true);
    assert_eq!(machine.open("dir").warnings(), []);
    machine.shell("touch file");
    for (item, marks) in [(0, None), (1, Some(machine.path("file/marks")))] {
        machine.marks = marks;
        assert!(matches!(machine.open("dir").warnings(), [Warning::Unmarked { .. }]));
        assert_eq!(machine.spend("dir"), Some(item));
    }
    // A mark that has fallen behind does no harm, and a damaged one is not trusted.
    machine.marks = Some(machine.path("marks"));
    assert_eq!(machine.spend("dir"), Some(2));
    machine.shell("for mark in marks/*; do : > $mark; done");
    assert_eq!(machine.spend("dir"), None);
}

#[test]
fn a_crash_leaves_nothing_behind_and_costs_only_a_key_in_use() {
    let machine = Machine::upgraded(true);
    machine.shell("touch dir/stock/first.stamp dir/stock/.half.draft");
    assert_eq!(machine.spend("dir"), Some(0));
    machine.shell("touch dir/stock/unrecorded.stamp");
    assert_eq!(machine.spend("dir"), Some(1));
    assert_eq!(count(&machine.path("dir/stock"), "draft"), 0);

    let entry = Stockroom::survey(&machine.path("dir")).unwrap().remove(0);
    machine.open("dir").record(&Entry { in_use: true, ..entry.clone() }).unwrap();
    assert_eq!(machine.open("dir").find(&entry.label).unwrap(), None);
}

#[test]
fn the_first_releases_kits_are_described_before_and_after_the_upgrade() {
    let machine = Machine::empty(true);
    machine.shell(&format!("cp -R '{STORED}/1/prepared/a' dir"));
    let kits = || {
        let entries = Stockroom::survey(&machine.path("dir")).unwrap().into_iter();
        Vec::from_iter(entries.flat_map(|entry| entry.shelves).filter_map(|(_, shelf)| shelf.kit))
    };
    let kit = |[random, private, complete, bytes, elements, ands]: [usize; 6]| {
        let triples = vec![([1, 1], ands)];
        Kit { random, private, complete, bytes, elements, triples }
    };
    let held = [kit([1132, 0, 102, 0, 1, 517]), kit([0, 5, 1, 2, 0, 71])];
    assert_eq!(kits(), held);
    machine.open("dir");
    assert_eq!(kits(), held);
}
