//! Parties on loopback: starting, strangers, wrong keys, bulk and closing. Of two parties, the one
//! with the lower number dials.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle, sleep};
use std::time::Duration;

use cotally_net::*;
use socket2::{Domain, Socket, Type};
use transport::tls::{Endpoint, KeyPair, Listener, TlsChannels};

const DATA: Step = Step::new("data");
const SHORT: Option<Duration> = Some(Duration::from_secs(1));
const MOMENT: Duration = Duration::from_millis(100);

/// Holds a port that refuses connections until a party listens on it.
fn reserve(address: &str) -> Option<(Arc<Socket>, SocketAddr)> {
    let address: SocketAddr = address.parse().unwrap();
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None).ok()?;
    socket.set_reuse_address(true).unwrap();
    socket.bind(&address.into()).ok()?;
    let bound = socket.local_addr().unwrap().as_socket().unwrap();
    Some((Arc::new(socket), bound))
}

#[derive(Clone)]
struct Party {
    port: (Arc<Socket>, SocketAddr),
    key: KeyPair,
    endpoints: Vec<Endpoint>,
    party_list: PartyList,
}

fn parties_on<const N: usize>(host: &str) -> [Party; N] {
    let own = [(); N].map(|()| (reserve(&format!("{host}:0")).unwrap(), KeyPair::generate()));
    let endpoints = own.clone().map(|(port, key)| Endpoint::direct(port.1, key.public()));
    std::array::from_fn(|me| {
        let names = (0..N).map(|party| format!("p{party}")).collect();
        let timeout = Some(Duration::from_secs(60));
        let party_list = PartyList { names, me, timeout, control: Arc::default() };
        let (port, key) = own[me].clone();
        Party { port, key, endpoints: endpoints.to_vec(), party_list }
    })
}

fn parties<const N: usize>() -> [Party; N] {
    parties_on("127.0.0.1")
}

impl Party {
    fn channels(&self) -> Result<TlsChannels, transport::Error> {
        let listener = Listener::bind(&self.port.1.to_string())?;
        TlsChannels::new(
            listener,
            self.key.clone(),
            self.endpoints.clone(),
            self.party_list.clone(),
        )
    }

    fn start<T: Send + 'static>(
        &self,
        work: impl FnOnce(Mesh, TlsChannels) -> Result<T, Abort> + Send + 'static,
    ) -> JoinHandle<Result<T, Abort>> {
        let (mut channels, party_list) = (self.channels().unwrap(), self.party_list.clone());
        thread::spawn(move || work(Mesh::new(channels.open()?, party_list), channels))
    }

    /// Agrees on a run, swaps a message with everyone, and gives the bytes sent.
    fn chat(&self) -> JoinHandle<Result<u64, Abort>> {
        self.start(|mut mesh, _| {
            mesh.agree(&[])?;
            swap(&mut mesh, 0, 10_000)?;
            mesh.finish().map(|()| mesh.bytes_sent())
        })
    }

    fn impatient(mut self) -> Self {
        self.party_list.timeout = SHORT;
        self
    }

    fn until_it_awaits(&self, names: &[&str]) {
        let seen = (0..6000).any(|_| {
            sleep(MOMENT / 10);
            self.party_list.control.awaited() == names
        });
        assert!(seen, "it awaits {:?}", self.party_list.control.awaited());
    }
}

fn swap(mesh: &mut Mesh, channel: usize, words: usize) -> Result<(), Abort> {
    let message = |from, to| (0..words).map(move |i| i << 24 | channel << 16 | from << 8 | to);
    for peer in mesh.peers() {
        mesh.send(peer, DATA, &Vec::from_iter(message(mesh.me(), peer)));
    }
    let mut received = vec![0_usize; words];
    for peer in mesh.peers() {
        mesh.receive(peer, DATA, &mut received)?;
        assert!(received.iter().copied().eq(message(peer, mesh.me())));
    }
    Ok(())
}

fn succeed<T, const N: usize>(threads: [JoinHandle<Result<T, Abort>>; N]) -> [T; N] {
    threads.map(|thread| thread.join().unwrap().unwrap())
}

fn fails_with<T>(thread: JoinHandle<Result<T, Abort>>, start: &str, cause: &str) {
    let message = thread.join().unwrap().err().expect("it should fail").to_string();
    assert!(message.starts_with(start) && message.contains(cause), "{message}");
}

#[test]
fn parties_start_in_any_order_and_run_again_on_the_same_ports() {
    let all = parties::<4>();
    for order in [[0, 1, 2, 3], [3, 2, 1, 0], [2, 0, 3, 1]] {
        succeed(order.map(|party| {
            sleep(MOMENT / 4);
            all[party].chat()
        }));
    }
}

#[test]
fn twelve_parties_open_many_channels_that_stay_apart() {
    succeed(parties::<12>().map(|party| {
        party.start(|first, mut channels| {
            for channel in 1..20 {
                swap(&mut Mesh::new(channels.open()?, first.party_list().clone()), channel, 10)?;
            }
            Ok(())
        })
    }));
}

#[test]
fn a_connection_for_a_later_channel_is_kept() {
    let [mut a, b, c] = parties();
    // Without c on its list, a goes on to further channels while b is still waiting for c.
    a.party_list.names.pop();
    a.endpoints.pop();
    let mut a_channels = a.channels().unwrap();
    let (mut b_channels, mut c_only_b) = (b.channels().unwrap(), c.clone());
    let b = thread::spawn(move || (0..3).map(|_| b_channels.open()).collect::<Result<Vec<_>, _>>());
    let mut early = [0, 1, 2].map(|channel| {
        let mut transport = a_channels.open().unwrap();
        transport.write(1, &[&[channel]]);
        transport
    });
    early[2].close(Duration::ZERO);

    c_only_b.party_list.names.remove(0);
    c_only_b.endpoints.remove(0);
    c_only_b.party_list.me = 1;
    let c = c_only_b.start(|first, mut channels| Ok((first, channels.open()?, channels.open()?)));
    for (channel, transport) in b.join().unwrap().unwrap().iter_mut().enumerate() {
        let mut byte = [9];
        assert_eq!(transport.read(0, &mut byte, 100 * MOMENT), Ok(1));
        assert_eq!(byte, [channel as u8]);
    }
    succeed([c]);
}

#[test]
fn everyone_sends_tens_of_megabytes_at_once() {
    let sent = succeed(parties::<3>().map(|party| {
        party.start(|mut mesh, _| {
            for words in [3_000_000, 0, 1, 2047, 40_000] {
                swap(&mut mesh, 0, words)?;
            }
            mesh.finish().map(|()| mesh.bytes_sent())
        })
    }));
    assert!(sent.iter().all(|bytes| (48_600_000..49_000_000).contains(bytes)), "{sent:?}");
}

#[test]
fn what_a_peer_does_not_read_stays_with_the_sender() {
    let opened = parties::<2>().map(|party| thread::spawn(move || Ok(party.channels()?.open()?)));
    let [mut a, mut b] = succeed(opened);
    a.write(1, &[&vec![0; 64 << 20]]);
    for _ in 0..5 {
        assert_eq!(b.read(0, &mut [0], 100 * MOMENT), Ok(1));
        let (peer, queued) = a.flush(MOMENT / 10).unwrap();
        assert!(peer == 1 && queued > 16 << 20);
    }
    assert_eq!(a.read(1, &mut [0], MOMENT / 10), Ok(0));
    drop(b);
    assert_eq!(a.flush(100 * MOMENT), None);
    assert!(matches!(a.read(1, &mut [0], 100 * MOMENT), Err(Fault::Disconnected(_))));
}

#[test]
fn host_names_and_ipv6_work() {
    let [mut a, b] = parties();
    let port = b.port.1.port();
    let other_address = reserve(&format!("[::1]:{port}"));
    a.endpoints[1].address = format!("localhost:{port}");
    succeed([a.chat(), b.chat()]);
    if other_address.is_some() {
        succeed(parties_on::<2>("[::1]").map(|party| party.chat()));
    }
}

#[test]
fn a_relay_may_close_or_stay_mute_and_then_counts_what_the_parties_count() {
    let [mut a, b] = parties();
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    a.endpoints[1].address = relay.local_addr().unwrap().to_string();
    let threads = [a.chat(), b.chat()];
    relay.incoming().take(3).for_each(drop);
    let _mute = relay.accept().unwrap();
    let (caller, callee) = (relay.accept().unwrap().0, TcpStream::connect(b.port.1).unwrap());
    let passed = thread::scope(|scope| {
        let routes = [(&caller, &callee), (&callee, &caller)].map(|(mut from, mut to)| {
            scope.spawn(move || {
                let passed = std::io::copy(&mut from, &mut to).unwrap();
                let _ = to.shutdown(Shutdown::Write);
                passed
            })
        });
        routes.map(|route| route.join().unwrap())
    });
    assert_eq!(succeed(threads), passed);
}

#[test]
fn strangers_neither_end_the_wait_nor_pile_up() {
    let [a, b] = parties();
    let waiting = b.chat();
    let words: [&[u8]; 3] = [b"", b"\x16\x03\x01\x02\x00\x01", b"GET / HTTP/1.1\r\n\r\n"];
    let strangers = (0..150).map(|number| {
        let mut stranger = TcpStream::connect(b.port.1).unwrap();
        stranger.write_all(words[number % 3]).unwrap();
        stranger
    });
    let strangers: Vec<TcpStream> = strangers.collect();
    strangers[0].set_read_timeout(Some(100 * MOMENT)).unwrap();
    let dismissed = (&strangers[0]).read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(dismissed, Ok(0) | Err(ErrorKind::ConnectionReset)), "{dismissed:?}");

    fails_with(with_another_key(&a).chat(), "p1", "rejected our key");
    succeed([a.chat(), waiting]);
}

fn with_another_key(party: &Party) -> Party {
    let mut other = Party { key: KeyPair::generate(), ..party.clone() }.impatient();
    other.endpoints[other.party_list.me].key = other.key.public();
    other
}

#[test]
fn a_wrong_key_is_kept_out_in_both_directions() {
    let [a, b] = parties().map(Party::impatient);
    let [dialler, impostor] = [a.chat(), with_another_key(&b).chat()];
    fails_with(dialler, "p1 could not be reached", "not the one on its card");
    fails_with(impostor, "p0 could not be reached", "rejected our key");
    let [impostor, answerer] = [with_another_key(&a).chat(), b.chat()];
    fails_with(answerer, "p0 could not be reached", "not the one on its card");
    fails_with(impostor, "p1 could not be reached", "rejected our key");
}

#[test]
fn a_time_out_names_the_absent_peer() {
    let [a, _absent, c] = parties().map(Party::impatient);
    let first = a.chat();
    sleep(3 * MOMENT);
    let last = c.chat();
    fails_with(first, "p1 could not be reached", "refused");
    fails_with(last, "p1 could not be reached", "never dialled us");
}

#[test]
fn a_waiting_party_says_for_whom_and_may_be_stopped_and_started_again() {
    let [a, mut b, c, d] = parties();
    b.party_list.timeout = None;
    let stopped = b.chat();
    b.until_it_awaits(&["p0", "p2", "p3"]);
    let [first, third] = [a.chat(), c.chat()];
    b.until_it_awaits(&["p3"]);
    b.party_list.control.interrupt();
    assert_eq!(stopped.join().unwrap(), Err(Abort::Interrupted));
    a.until_it_awaits(&["p1", "p3"]);
    c.until_it_awaits(&["p1", "p3"]);
    b.party_list.control = Arc::default();
    succeed([first, b.chat(), third, d.chat()]);
    assert!(b.party_list.control.awaited().is_empty());
}

#[test]
fn parties_listed_in_another_order_get_as_far_as_disagreeing() {
    let [a, mut b] = parties();
    b.party_list.names.reverse();
    b.endpoints.reverse();
    b.party_list.me = 0;
    let [a, b] = [a.chat(), b.chat()];
    fails_with(a, "p1", "other parties");
    fails_with(b, "p0", "other parties");
}

#[test]
fn the_farewell_arrives_despite_unread_data() {
    let [a, b] = parties();
    let leaver = a.start(|mut mesh, _| {
        sleep(MOMENT);
        mesh.send(1, DATA, &vec![1_u8; 8 << 20]);
        mesh.decline();
        Ok(())
    });
    let stayer = b.start(|mut mesh, _| {
        mesh.send(0, DATA, &vec![2_u8; 8 << 20]);
        sleep(2 * MOMENT);
        mesh.receive(0, DATA, &mut vec![0_u8; 8 << 20])?;
        mesh.receive(0, DATA, &mut [0_u8])
    });
    fails_with(stayer, "p0", "declined");
    succeed([leaver]);
}

#[test]
fn a_taken_port_and_a_shared_key_are_local_errors() {
    let [mut a, _] = parties();
    let refusal = |party: &Party| party.channels().err().unwrap();
    let holder = a.channels().unwrap();
    assert!(matches!(refusal(&a), transport::Error::Local(why) if why.contains("taken")));
    drop(holder);
    a.endpoints[1].key = a.key.public();
    assert!(
        matches!(refusal(&a), transport::Error::Local(why) if why.contains("same name or key"))
    );
}
