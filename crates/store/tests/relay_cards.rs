//! Cards that name a relay.

use std::fs;
use std::path::{Path, PathBuf};

use cotally_store::{Card, Contact, Error, Identity};
use tempfile::tempdir;

const RELAY: &str = "relay.example.org:443";

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored").join(name)
}

#[test]
fn the_samples_of_both_versions_open_and_are_written_alike() {
    for (sample, relay) in [("1/a", None), ("3/relayed", Some(RELAY))] {
        let folder = tempdir().unwrap();
        fs::copy(stored(sample).join("private.key"), folder.path().join("private.key")).unwrap();
        let card = Identity::load(folder.path()).unwrap().card().clone();
        assert_eq!((card.relay(), card.endpoint().is_relay), (relay, relay.is_some()));
        assert_eq!(card, Card::load(&stored(sample).join("a.card")).unwrap());
        let [written, kept] = [folder.path(), &stored(sample)].map(|x| fs::read(x.join("a.card")));
        assert_eq!(written.unwrap(), kept.unwrap());
    }
}

#[test]
fn a_relay_must_be_an_address() {
    let folder = tempdir().unwrap();
    let create = |relay: &str| Identity::create(folder.path(), "a", Contact::Relay(relay.into()));
    for relay in ["", "relay", "relay:443\r\nHost: x:1"] {
        assert!(matches!(create(relay), Err(Error::Address(_))), "{relay}");
    }
    create(RELAY).unwrap();
    let card = Identity::load(folder.path()).unwrap().card().clone();
    assert_eq!((card.address(), card.endpoint().address.as_str()), ("", RELAY));
}

#[test]
fn a_party_moves_to_a_relay_by_editing_its_card() {
    let folder = tempdir().unwrap();
    let before = Identity::create(folder.path(), "a", RELAY).unwrap().card().clone();
    let load = |text: &str| {
        fs::write(folder.path().join("a.card"), text).unwrap();
        Identity::load(folder.path()).map(|it| it.card().clone()).map_err(|it| it.to_string())
    };
    let newer = |text: &str| text.replace(": 1,", ": 2,");
    let renamed = before.text().replace("\"address\"", "\"relay\"");
    let after = load(&newer(&renamed)).unwrap();
    assert_eq!((after.relay(), after.fingerprint()), (Some(RELAY), before.fingerprint()));

    assert!(load(&renamed).unwrap_err().contains("line 3, a card with a relay needs version 2"));
    assert!(load(&newer(&renamed).replace(":443", "")).unwrap_err().contains("line 5"));
    let both = before.text().replace("\"name\"", "\"relay\": \"other:1\", \"name\"");
    assert!(load(&newer(&both)).unwrap_err().contains("cannot also have an address"));
    assert_eq!(load(&both), Ok(before.clone()));
    assert_eq!(load(&newer(&before.text())), Ok(before));
}
