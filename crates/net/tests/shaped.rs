//! Shaped links are no faster than their network. Nothing here bounds a time from above.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use cotally_net::*;
use transport::memory;
use transport::shaped::{Network, ShapedChannels};
use transport::tls::{Endpoint, KeyPair, Listener, TlsChannels};

const DATA: Step = Step::new("data");

fn party_list(me: usize) -> PartyList {
    let (names, timeout) = (vec!["a".into(), "b".into()], Some(Duration::from_secs(60)));
    PartyList { names, me, timeout, control: Arc::default() }
}

fn in_memory() -> Vec<Box<dyn Channels>> {
    memory::channels(2).into_iter().map(|channels| Box::new(channels) as _).collect()
}

fn over_tls() -> Vec<Box<dyn Channels>> {
    let own = [(); 2].map(|()| (Listener::bind("127.0.0.1:0").unwrap(), KeyPair::generate()));
    let endpoints =
        own.each_ref().map(|(listener, key)| Endpoint::direct(listener.address(), key.public()));
    let channels = own.into_iter().enumerate().map(|(me, (listener, key))| {
        Box::new(TlsChannels::new(listener, key, endpoints.to_vec(), party_list(me)).unwrap()) as _
    });
    channels.collect()
}

/// Gives the time that two parties take, each with two channels.
fn time(channels: Vec<Box<dyn Channels>>, network: Network, work: fn([Mesh; 2])) -> Duration {
    let start = Instant::now();
    thread::scope(|scope| {
        for (me, inner) in channels.into_iter().enumerate() {
            let mut channels = ShapedChannels::new(inner, network, 2);
            scope.spawn(move || {
                work([(); 2].map(|()| Mesh::new(channels.open().unwrap(), party_list(me))))
            });
        }
    });
    start.elapsed()
}

#[test]
fn each_reply_takes_a_round_trip() {
    let network = Network { bits_per_second: 1e9, round_trip: Duration::from_millis(120) };
    for channels in [in_memory(), over_tls()] {
        let taken = time(channels, network, |[mut mesh, _]| {
            let (peer, mut got) = (1 - mesh.me(), [0]);
            for turn in 0..4 {
                if turn % 2 == peer {
                    mesh.receive(peer, DATA, &mut got).unwrap();
                    assert_eq!(got, [turn]);
                } else {
                    mesh.send(peer, DATA, &[turn]);
                }
            }
            mesh.finish().unwrap();
        });
        assert!(taken >= 2 * network.round_trip, "{taken:?}");
    }
}

#[test]
fn channels_share_the_rate_of_their_link() {
    let network = Network { bits_per_second: 400e6, round_trip: Duration::ZERO };
    for channels in [in_memory(), over_tls()] {
        let taken = time(channels, network, |meshes| {
            let swap = |mut mesh: Mesh| {
                let (peer, sent) = (1 - mesh.me(), Vec::from_iter(0..2_000_000_u32));
                let mut got = vec![0; sent.len()];
                mesh.send(peer, DATA, &sent);
                mesh.receive(peer, DATA, &mut got).unwrap();
                assert!(got == sent);
                mesh.finish().unwrap();
            };
            for channel in meshes.map(|mesh| thread::spawn(move || swap(mesh))) {
                channel.join().unwrap();
            }
        });
        assert!(taken >= Duration::from_millis(320), "{taken:?}");
    }
}

#[test]
fn a_short_wait_gives_nothing_and_stamps_are_not_counted() {
    let network = Network { bits_per_second: 1e6, round_trip: Duration::from_secs(3600) };
    let open = |inner| ShapedChannels::new(inner, network, 2).open().unwrap();
    let mut ends: Vec<_> = in_memory().into_iter().map(open).collect();
    ends[0].write(1, &[b"head", b"", b"body"]);
    assert_eq!(ends[0].bytes_sent(), 8);
    assert_eq!(ends[1].read(0, &mut [0; 8], Duration::from_millis(5)), Ok(0));
}
