//! Identities and cards, as made, mailed and damaged.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;

use cotally_store::{Card, Error, Identity, SealingKey};
use tempfile::{TempDir, tempdir};

const ADDRESS: &str = "north.example.org:7000";

fn north() -> (TempDir, Identity) {
    let folder = tempdir().unwrap();
    let identity = Identity::create(folder.path(), "north", ADDRESS).unwrap();
    (folder, identity)
}

fn files(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn edit(path: &Path, change: impl FnOnce(String) -> String) {
    fs::write(path, change(fs::read_to_string(path).unwrap())).unwrap();
}

#[test]
fn an_identity_is_read_back_and_only_its_card_is_public() {
    let root = tempdir().unwrap();
    let folder = root.path().join("keys/north");
    let made = Identity::create(&folder, "St. Åsa", ADDRESS).unwrap();
    assert_eq!(files(&folder), ["St. Åsa.card", "private.key"]);
    let mode = fs::metadata(folder.join("private.key")).unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);

    let loaded = Identity::load(&folder).unwrap();
    assert_eq!((loaded.card(), loaded.key_pair().pkcs8()), (made.card(), made.key_pair().pkcs8()));
    let card = Card::load(&folder.join("St. Åsa.card")).unwrap();
    assert_eq!((card.name(), card.address()), ("St. Åsa", ADDRESS));
    assert_eq!(card.endpoint().key, made.key_pair().public());
    assert_eq!(card.fingerprint(), made.card().fingerprint());
    assert_ne!(card.fingerprint(), north().1.card().fingerprint());
    assert!(!fs::read_to_string(folder.join("St. Åsa.card")).unwrap().contains("private"));
}

#[test]
fn nothing_is_overwritten() {
    let (folder, first) = north();
    for name in ["north", "south"] {
        assert!(matches!(Identity::create(folder.path(), name, ADDRESS), Err(Error::Exists(_))));
    }
    assert_eq!(Identity::load(folder.path()).unwrap().card(), first.card());
    fs::remove_file(folder.path().join("private.key")).unwrap();
    assert!(matches!(Identity::create(folder.path(), "north", ADDRESS), Err(Error::Exists(_))));
    assert_eq!(files(folder.path()), ["north.card"]);
}

#[test]
fn of_several_made_at_once_one_is_kept() {
    let folder = tempdir().unwrap();
    let create = || Identity::create(folder.path(), "north", ADDRESS).ok();
    let made = thread::scope(|s| [(); 4].map(|()| s.spawn(create)).map(|t| t.join().unwrap()));
    let cards: Vec<&Card> = made.iter().flatten().map(Identity::card).collect();
    assert_eq!(cards, [&Card::load(&folder.path().join("north.card")).unwrap()]);
    assert_eq!(cards, [Identity::load(folder.path()).unwrap().card()]);
    assert_eq!(files(folder.path()), ["north.card", "private.key"]);
}

#[test]
fn a_lost_card_comes_back_and_an_edited_address_counts() {
    let (folder, identity) = north();
    let path = folder.path().join("north.card");
    fs::remove_file(&path).unwrap();
    Identity::load(folder.path()).unwrap();
    assert_eq!(&Card::load(&path).unwrap(), identity.card());
    edit(&path, |text| text.replace(":7000", ":7001"));
    assert_eq!(Identity::load(folder.path()).unwrap().card().address(), "north.example.org:7001");
}

#[test]
fn bad_names_and_addresses_leave_nothing_behind() {
    let root = tempdir().unwrap();
    let create = |name, address| Identity::create(&root.path().join("keys"), name, address);
    let long = "n".repeat(65);
    for name in ["", "../n", "a/b", ".n", "-n", "n.", "n ", "a\nb", "a\x1b", "a\u{202e}b", &long] {
        assert!(matches!(create(name, ADDRESS), Err(Error::Name(_))), "{name:?}");
    }
    for address in ["n", "n:", ":1", "n:0", "n:+1", "n:65536", "::1:7", "tcp://n:1", "1.2.3.400:1"]
    {
        assert!(matches!(create("north", address), Err(Error::Address(_))), "{address}");
    }
    assert!(files(root.path()).is_empty());
    for address in ["127.0.0.1:1", "[::1]:65535", "localhost:7000", "a-b.example.:7000"] {
        assert_eq!(Identity::ephemeral("北_1", address).unwrap().card().address(), address);
    }
}

#[test]
fn a_mailed_card_loads() {
    let (folder, identity) = north();
    let card = identity.card().text();
    for text in [
        format!("\u{feff}{} \r\n", card.replace('\n', " \r\n")),
        format!("\n\n{}", card.replace('\n', "\t\n\n")),
        card.replace('\n', "\r"),
        card.replace('\n', ""),
        card.replace("  ", "\u{a0}\u{a0}"),
        card.replace(ADDRESS, &format!(" {ADDRESS} ")),
        card.replace(r#""name""#, r#""note": "moved in May", "name""#),
    ] {
        fs::write(folder.path().join("north.card"), &text).unwrap();
        assert_eq!(Identity::load(folder.path()).unwrap().card(), identity.card(), "{text}");
    }
}

#[test]
fn a_faulty_card_is_named_with_its_line_and_its_fault() {
    let (folder, _) = north();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let (card, path) = (read("north.card"), folder.path().join("given.card"));
    assert!(Card::load(&path).unwrap_err().to_string().contains("given.card"));
    let (quoted, address) = (format!("\"{ADDRESS}\""), format!("\"address\": \"{ADDRESS}\","));
    let refusal = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        Card::load(&path).unwrap_err().to_string()
    };
    for (text, fault) in [
        (read("private.key"), "is a private key"),
        (r#"{"format": "cotally card", "version": 3}"#.into(), "newer version"),
        (card.clone() + &" ".repeat(1 << 20), "too large"),
        (card[..card.len() / 2].into(), "cut short on line 6"),
        (String::new(), "is empty"),
        (format!("Here it is:\n{card}"), "line 1 has text before"),
        (format!("{card}\nRegards"), "line 10 has text after"),
        (card.replace("cotally card", "card"), "line 2, \"format\""),
        (card.replace(": 1,", ": \"1\","), "line 3, \"version\" must be 1"),
        (card.replace(r#""north""#, r#""\u001b[2J""#), r#"line 4, "\u{1b}[2J" cannot name"#),
        (card.replace(":7000", ""), "line 5, \"north.example.org\" is not an address"),
        (card.replace(":7000\",", ":7000\""), "line 5 lacks a comma"),
        (card.replace(":7000\",", ":7000,"), "line 5 lacks a closing quote"),
        (card.replace(&quoted, ADDRESS), "line 5 has wrong quotes"),
        (card.replace(&quoted, "7000"), "line 5, \"address\" must be text"),
        (card.replace(&quoted, "“north:1”"), "line 5 has “"),
        (card.replace(&quoted, "'north:1'"), "line 5 has '"),
        (card.replace(&quoted, "\u{200b}\"n:1\""), "line 5 has a stray character, U+200B"),
        (card.replace(&address, &format!("{address}\n{address}")), "line 6 gives \"address\""),
        (card.replace("address", "adress"), "no line for \"address\""),
        (card.replace(r#""key": ""#, r#""key": "00"#), "line 6, \"key\" must have 64"),
        (card.replace(r#"_key": ""#, r#"_key": "0O"#), "its character 2 is none"),
        (card.replace("\"\n}", "\",\n}"), "line 7 has a comma too many"),
    ] {
        let message = refusal(text.as_bytes());
        assert!(message.contains("given.card") && message.contains(fault), "{fault}: {message}");
        assert!(!message.contains('\x1b'));
    }
    assert!(refusal(b"{\n\"name\": \"\xc5sa\"}").contains("line 2 is not UTF-8"));
}

#[test]
fn no_slip_in_a_card_goes_unnoticed_and_none_in_a_key_is_quoted() {
    let (folder, identity) = north();
    let key = fs::read_to_string(folder.path().join("private.key")).unwrap();
    let secret = hex::encode(identity.key_pair().pkcs8());
    for (at, slip) in (0..key.len()).flat_map(|at| ["", "\"", "\n", "é"].map(|slip| (at, slip))) {
        let message = Card::parse(&[&key[..at], slip, &key[at + 1..]].concat()).unwrap_err();
        assert!(!message.to_string().contains(&secret[40..48]), "{message}");
    }
    let card = identity.card().text();
    for at in 0..card.len() {
        match Card::parse(&[&card[..at], &card[at + 1..]].concat()) {
            Ok(card) => assert_eq!(card.fingerprint(), identity.card().fingerprint()),
            Err(error) => assert!(error.to_string().contains("line"), "{error}"),
        }
    }
}

#[test]
fn a_bad_edit_of_ones_own_card_is_refused() {
    for (old, new, fault) in [(":7000\"", ":7001", "line 5"), ("\"north\"", "\"n\"", "its name")] {
        let (folder, _) = north();
        edit(&folder.path().join("north.card"), |text| text.replace(old, new));
        let message = Identity::load(folder.path()).err().unwrap().to_string();
        assert!(message.contains("north.card") && message.contains(fault), "{message}");
    }
}

#[test]
fn a_missing_or_damaged_key_is_named() {
    let (folder, identity) = north();
    let refusal = |folder: &Path| Identity::load(folder).err().unwrap().to_string();
    assert!(refusal(&folder.path().join("nowhere")).contains("cotally init"));
    let mut altered = identity.key_pair().pkcs8().to_vec();
    altered[20] ^= 1;
    let (old, new) = (hex::encode(identity.key_pair().pkcs8()), hex::encode(altered));
    edit(&folder.path().join("private.key"), |text| text.replace(&old, &new));
    assert!(refusal(folder.path()).contains("private.key is not a valid private key"));
}

#[test]
fn an_envelope_opens_only_for_its_owner_whole_and_in_its_context() {
    let (folder, identity) = north();
    let card = Card::parse(&identity.card().text()).unwrap();
    let mut envelope = card.envelope(b"context", b"message").unwrap();
    let owner = Identity::load(folder.path()).unwrap();
    assert_eq!(owner.open_envelope(b"context", &envelope).unwrap(), b"message");
    assert_eq!(owner.open_envelope(b"other", &envelope), None);
    assert_eq!(owner.open_envelope(b"context", &envelope[..20]), None);
    assert_eq!(north().1.open_envelope(b"context", &envelope), None);
    envelope[35] ^= 1;
    assert_eq!(owner.open_envelope(b"context", &envelope), None);
}

#[test]
fn the_newest_sealing_key_is_current_and_a_damaged_one_is_named() {
    let folder = tempdir().unwrap();
    let folder = folder.path();
    assert!(SealingKey::current(folder).unwrap().is_none());
    let [old, new] = [(); 2].map(|()| SealingKey::create(folder).unwrap());
    assert_eq!(SealingKey::current(folder).unwrap().unwrap().id(), new.id());
    assert_eq!(SealingKey::find(folder, &old.id()).unwrap().seed(), old.seed());
    let path = SealingKey::path(folder, &old.id());
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0);
    edit(&path, |text| text.replace(&hex::encode(old.seed()), &hex::encode(new.seed())));
    let refusal = SealingKey::find(folder, &old.id()).err().unwrap().to_string();
    assert!(refusal.contains(&hex::encode(old.id())), "{refusal}");
}
