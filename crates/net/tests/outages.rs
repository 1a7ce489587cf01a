//! Connections that are cut, peers that are busy, and peers that end. All through a loopback relay.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use algebra::{Field, P64};
use cotally_net::*;
use transport::tls::{Endpoint, KeyPair, Listener, TlsChannels};

const DATA: Step = Step::new("data");

/// At this limit the relay does not cut, but passes nothing more on.
const SWALLOWS: usize = 150_001;

/// Cuts its n-th connection once that has carried `limit(n)` bytes, and counts the connections.
fn relay(target: SocketAddr, limit: fn(usize) -> usize) -> (String, Arc<AtomicUsize>) {
    let (listener, count) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
    let (address, counted) = (listener.local_addr().unwrap().to_string(), Arc::clone(&count));
    thread::spawn(move || {
        for caller in listener.incoming().flatten() {
            let Ok(callee) = TcpStream::connect(target) else { continue };
            let limit = limit(counted.fetch_add(1, Relaxed));
            let left = Arc::new(AtomicUsize::new(limit));
            for (from, to) in [(&caller, &callee), (&callee, &caller)] {
                let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                let left = Arc::clone(&left);
                thread::spawn(move || pass(from, to, &left, limit == SWALLOWS));
            }
        }
    });
    (address, count)
}

fn pass(mut from: TcpStream, mut to: TcpStream, left: &AtomicUsize, swallows: bool) {
    let mut chunk = vec![0; 1 << 16];
    to.set_nodelay(true).unwrap();
    while let Ok(count @ 1..) = from.read(&mut chunk) {
        let room = left.update(Relaxed, Relaxed, |left| left.saturating_sub(count));
        if swallows && room <= count {
            continue;
        }
        if to.write_all(&chunk[..count.min(room)]).is_err() || room <= count {
            drop(from.shutdown(Shutdown::Both));
            break;
        }
    }
    drop(to.shutdown(Shutdown::Write));
}

/// The first party dials the second through the relay. Gives their results and its connections.
fn through_relay<T: Send>(
    limit: fn(usize) -> usize,
    timeout: Duration,
    work: impl Fn(&mut Mesh, &mut TlsChannels) -> Result<T, Abort> + Sync,
) -> (Vec<Result<T, Abort>>, usize) {
    let own = [(); 2].map(|()| (Listener::bind("127.0.0.1:0").unwrap(), KeyPair::generate()));
    let (relayed, connections) = relay(own[1].0.address(), limit);
    let addresses = [own[0].0.address().to_string(), relayed].into_iter().zip(&own);
    let endpoints =
        Vec::from_iter(addresses.map(|(address, own)| Endpoint::direct(address, own.1.public())));
    let party = |(me, (listener, key)): (usize, (Listener, KeyPair))| {
        let (names, timeout) = (vec!["a".into(), "b".into()], Some(timeout));
        let party_list = PartyList { names, me, timeout, control: Arc::default() };
        let mut channels = TlsChannels::new(listener, key, endpoints.clone(), party_list.clone())?;
        let mut mesh = Mesh::new(channels.open()?, party_list);
        work(&mut mesh, &mut channels).and_then(|value| mesh.finish().map(|()| value))
    };
    let results = thread::scope(|scope| {
        let threads = own.into_iter().enumerate().map(|own| scope.spawn(|| party(own)));
        Vec::from_iter(threads).into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    (results, connections.load(Relaxed))
}

const LONG: Duration = Duration::from_secs(60);

fn counted(mesh: &mut Mesh, words: u32) -> Result<(), Abort> {
    let numbers = |party: usize| Vec::from_iter((0..words).map(|i| i * 2 + party as u32));
    let all = mesh.broadcast_many(DATA, numbers(mesh.me()))?;
    assert!(all == [numbers(0), numbers(1)]);
    Ok(())
}

#[test]
fn cuts_at_all_kinds_of_places_change_nothing() {
    // The first few fall within the handshake.
    let (results, connections) = through_relay(
        |n| 900 + 331 * n,
        LONG,
        |mesh, _| {
            mesh.agree(&[])?;
            let coin = |_| counted(mesh, 9).and_then(|()| Ok(mesh.toss_coin()?.random::<u64>()));
            (0..40).map(coin).collect::<Result<Vec<_>, _>>()
        },
    );
    assert!(results[0].is_ok() && results[0] == results[1], "{results:?}");
    assert!(connections > 10);
}

#[test]
fn long_messages_on_two_channels_survive_cuts() {
    let (results, connections) = through_relay(
        |n| (5 << 20) + 4099 * n,
        LONG,
        |mesh, channels| {
            mesh.agree(&[])?;
            mesh.add_channel(channels.open()?)?;
            mesh.on_channels([2 << 20, 1 << 20], counted).map(drop)
        },
    );
    assert_eq!(results, [Ok(()), Ok(())]);
    assert!(connections > 4);
}

#[test]
fn a_busy_peer_is_not_silent_but_one_that_waits_for_us_is() {
    let second = Duration::from_secs(1);
    let (results, _) = through_relay(
        |_| usize::MAX,
        second,
        |mesh, _| {
            sleep(3 * second * mesh.me() as u32);
            counted(mesh, 4 << 20)?;
            Ok(mesh.receive(1 - mesh.me(), DATA, &mut [0_u8]).unwrap_err())
        },
    );
    let is_silent = |result| matches!(result, Ok(Abort::Peer { fault: Fault::Silent(_), .. }));
    assert!(results.iter().all(Result::is_ok) && results.into_iter().any(is_silent));
}

/// The second party sends nothing but heartbeats, until the first gives up or a minute has passed.
fn stalled(
    victim: impl Fn(&mut Mesh) -> Result<(), Abort> + Sync,
    before: impl Fn(&mut Mesh) -> Result<(), Abort> + Sync,
) -> Option<Fault> {
    let (has_given_up, start) = (AtomicBool::new(false), Instant::now());
    let work = |mesh: &mut Mesh, _: &mut TlsChannels| {
        mesh.agree(&[])?;
        if mesh.me() == 0 {
            mesh.longest_wait = Duration::from_secs(3);
            return victim(mesh).inspect_err(|_| has_given_up.store(true, Relaxed));
        }
        before(mesh)?;
        while !has_given_up.load(Relaxed) && start.elapsed() < LONG {
            sleep(Duration::from_millis(20));
        }
        Err(Abort::Interrupted)
    };
    match through_relay(|_| usize::MAX, Duration::from_secs(2), work).0.remove(0) {
        Err(Abort::Peer { fault, .. }) => Some(fault),
        _ => None,
    }
}

#[test]
fn heartbeats_alone_do_not_hold_a_run_open() {
    let fault = stalled(|mesh| mesh.toss_coin().map(drop), |_| Ok(()));
    assert_eq!(fault, Some(Fault::Stalls(Duration::from_secs(3))));
}

#[test]
fn heartbeats_win_no_time_for_a_peer_that_has_seen_the_openings() {
    let commit_only = |mesh: &mut Mesh| {
        let mut theirs = [[0_u8; 32]; 2];
        mesh.receive(0, COMMITMENT, &mut theirs)?;
        mesh.send(0, COMMITMENT, &theirs);
        mesh.flush()
    };
    let fault = stalled(|mesh| mesh.commit_and_open(P64::ONE).map(drop), commit_only);
    assert_eq!(fault, Some(Fault::Silent(Duration::from_secs(2))));
}

#[test]
fn an_outage_ends_the_run_at_the_time_out() {
    let once = |n| if n == 0 { 100_000 } else { 0 };
    let (results, _) =
        through_relay(once, Duration::from_secs(1), |mesh, _| counted(mesh, 1 << 20));
    for (result, other) in results.into_iter().zip(["b", "a"]) {
        assert!(matches!(result, Err(Abort::Peer { peer, .. }) if peer == other));
    }
}

#[test]
fn a_connection_that_goes_dead_unnoticed_is_replaced_though_its_dialler_has_data_to_read() {
    let (results, connections) = through_relay(
        |n| if n == 0 { SWALLOWS } else { usize::MAX },
        LONG,
        |mesh, _| {
            if mesh.me() == 0 {
                mesh.send(1, DATA, &vec![7_u8; 200_000]);
                sleep(Duration::from_secs(12));
                return mesh.receive(1, DATA, &mut [0_u8]);
            }
            mesh.send(0, DATA, &[1_u8]);
            mesh.receive(0, DATA, &mut vec![0_u8; 200_000])
        },
    );
    assert_eq!((results, connections), (vec![Ok(()), Ok(())], 2));
}
