//! On loopback, with no proxy.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use cotally_transport::Channels;
use cotally_transport::tls::{Endpoint, KeyPair, Listener, connect_to_examine};

use crate::support::*;

#[test]
fn parties_at_two_relays_mix_with_one_that_listens_and_one_that_only_dials() {
    let relays = [(); 2].map(|()| Relay::start(port()));
    let (keys, ports) = ([(); 5].map(|()| KeyPair::generate()), [(); 5].map(|()| port()));
    let endpoints = [
        Endpoint::direct(ports[0].address(), keys[0].public()),
        Endpoint::relayed(&relays[0].address, keys[1].public()),
        Endpoint::relayed(&relays[1].address, keys[2].public()),
        Endpoint::relayed(relays[0].address.replace("127.0.0.1", "localhost"), keys[3].public()),
        Endpoint::direct("", keys[4].public()),
    ];
    let parties = ports.into_iter().enumerate();
    converse_all(parties.map(|(me, port)| party(me, port, &keys[me], &endpoints, LONG)).collect());
}

#[test]
fn one_run_follows_another_as_in_a_service() {
    let relay = Relay::start(port());
    let (keys, endpoints) = &pair_at(&relay.address);
    thread::scope(|scope| {
        for (me, key) in keys.iter().enumerate() {
            scope.spawn(move || {
                (0..5).for_each(|_| converse(party(me, port(), key, endpoints, LONG), me, 2));
            });
        }
    });
}

#[test]
fn doctors_find_each_other() {
    let relay = Relay::start(port());
    let (keys, endpoints) = &pair_at(&relay.address);
    thread::scope(|scope| {
        for (me, key) in keys.iter().enumerate() {
            scope.spawn(move || {
                let list = party_list(me, 2, LONG);
                let (mut transport, absences) =
                    connect_to_examine(port(), key.clone(), endpoints.into(), list, LONG).unwrap();
                assert!(absences.is_empty());
                swap(&mut *transport, me, 2, 0);
                transport.close(LONG);
            });
        }
    });
}

#[test]
fn a_run_outlives_its_relay() {
    let mut relay = Some(Relay::start(port()));
    let address = relay.as_ref().unwrap().address.clone();
    let (keys, endpoints) = pair_at(&address);
    survive(&keys, &endpoints, || {
        drop(relay.take());
        // Longer than a peer's own port may refuse.
        thread::sleep(Duration::from_secs(6));
        relay = Some(Relay::start(Listener::bind(&address).unwrap()));
    });
}

#[test]
fn a_relay_that_alters_bytes_only_delays() {
    static ALTERED: AtomicUsize = AtomicUsize::new(0);
    let pass = |mut from: TcpStream, mut to: TcpStream| {
        let (mut buffer, mut passed) = ([0; 4096], 0);
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            passed += count;
            if passed > 100_000 && ALTERED.load(Relaxed) < 4 {
                ALTERED.fetch_add(1, Relaxed);
                (buffer[count / 2], passed) = (!buffer[count / 2], 0);
            }
            if to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        let _ = to.shutdown(Shutdown::Both);
    };
    let (relay, front) = (Relay::start(port()), TcpListener::bind("127.0.0.1:0").unwrap());
    let (keys, endpoints) = pair_at(&front.local_addr().unwrap().to_string());
    let behind = relay.address.clone();
    thread::spawn(move || {
        for near in front.incoming().flatten() {
            let Ok(far) = TcpStream::connect(&behind) else { return };
            let back = (far.try_clone().unwrap(), near.try_clone().unwrap());
            thread::spawn(move || pass(near, far));
            thread::spawn(move || pass(back.0, back.1));
        }
    });
    converse_all((0..2).map(|me| party(me, port(), &keys[me], &endpoints, LONG)).collect());
    assert!(ALTERED.load(Relaxed) >= 4);
}

#[test]
fn a_restarted_peer_ends_the_run() {
    let relay = Relay::start(port());
    let address = relay.address.clone();
    let (keys, endpoints) = pair_at(&address);
    let open = |me: usize| party(me, port(), &keys[me], &endpoints, LONG).open().unwrap();
    let (mut first, second) = thread::scope(|scope| {
        let second = scope.spawn(|| open(1));
        (open(0), second.join().unwrap())
    });
    // Its farewell is lost, as in a crash.
    drop((relay, second));
    let _relay = Relay::start(Listener::bind(&address).unwrap());
    let _restarted = party(1, port(), &keys[1], &endpoints, LONG);
    let mut fault = None;
    until(|| {
        fault = first.read(1, &mut [0], Duration::from_millis(20)).err();
        fault.is_some()
    });
    assert!(fault.unwrap().to_string().contains("its process has ended"));
}

#[test]
fn each_obstacle_is_named() {
    let relay = Relay::start(port());
    let (keys, mut endpoints) = pair_at(&relay.address);
    assert_fails(0, &keys[0], &endpoints, "not waiting at the relay");

    let _waiting = party(1, port(), &keys[1], &endpoints, LONG);
    let replaced = KeyPair::generate();
    endpoints[0].key = replaced.public();
    assert_fails(0, &replaced, &endpoints, "rejected our key");
    assert_fails(1, &keys[1], &endpoints, "another process with this party's key");

    let (keys, endpoints) = pair_at(&port().address().to_string());
    assert_fails(0, &keys[0], &endpoints, "refused the connection; is it running?");
    assert_fails(1, &keys[1], &endpoints, "cannot call this party, since the relay");
}
