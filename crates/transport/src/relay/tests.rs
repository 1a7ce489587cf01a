//! What the relay does with requests that no honest party makes.

use std::io::{ErrorKind, Read, Write};
use std::net::{IpAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use mio::{Poll, Token, Waker};

use super::client::{self, Obstacle};
use super::slots::{Eviction, Slots};
use super::wire::{Deadline, HEARTBEAT, Item, Kind, Request};
use super::{MOST_UNPROVED, Registration, serve};
use crate::Control;
use crate::tls::{Endpoint, KeyPair, Listener, PublicKey};

const LONG: Duration = Duration::from_secs(60);

struct Relay {
    address: String,
    control: Arc<Control>,
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.control.interrupt();
    }
}

impl Relay {
    fn start(served: Vec<PublicKey>, capacity: usize) -> Self {
        let (listener, control) = (Listener::bind("127.0.0.1:0").unwrap(), Arc::default());
        let relay = Self { address: listener.address().to_string(), control: Arc::clone(&control) };
        thread::spawn(move || serve(listener, &served, capacity, &control));
        relay
    }

    fn ask(&self, own: &KeyPair, kind: Kind, items: &[Item]) -> Result<TcpStream, Obstacle> {
        let socket = TcpStream::connect(&self.address).unwrap();
        client::ask(&socket, &self.address, own, kind, items).map(|()| socket)
    }

    fn refusal(&self, own: &KeyPair) -> String {
        format!("{:?}", self.ask(own, Kind::Register, &[]).unwrap_err())
    }

    fn greeted(&self) -> (TcpStream, Item) {
        let socket = TcpStream::connect(&self.address).unwrap();
        let greeting = Deadline::new(&socket, LONG).array::<47>().unwrap();
        (socket, greeting[15..].try_into().unwrap())
    }

    /// Gives the registration, the call and the answer.
    fn join(&self, caller: &KeyPair, called: &KeyPair) -> [TcpStream; 3] {
        let place = self.ask(called, Kind::Register, &[key(caller)]).unwrap();
        thread::scope(|scope| {
            let call = scope.spawn(|| self.ask(caller, Kind::Call, &[key(called)]).unwrap());
            let mut tickets = std::iter::repeat_with(|| Deadline::new(&place, LONG).array());
            let ticket = tickets.find_map(|it| Some(it.unwrap()).filter(|it| *it != HEARTBEAT));
            let answer = |own| self.ask(own, Kind::Answer, ticket.as_slice());
            assert_eq!(answer(caller).unwrap_err(), Obstacle::Absent, "it is not its ticket");
            let answered = answer(called).unwrap();
            assert_eq!(answer(called).unwrap_err(), Obstacle::Absent, "the ticket is spent");
            [place, call.join().unwrap(), answered]
        })
    }
}

fn keys<const N: usize>() -> [KeyPair; N] {
    [(); N].map(|()| KeyPair::generate())
}

fn key(pair: &KeyPair) -> Item {
    *pair.public().as_bytes()
}

fn is_closed(socket: &TcpStream) -> bool {
    Deadline::new(socket, LONG).array::<1>().is_err_and(|it| it.kind() != ErrorKind::TimedOut)
}

#[test]
fn a_place_takes_the_private_key_and_a_fresh_signature() {
    let (relay, [party, stranger]) = (Relay::start(vec![], 8), keys());
    let request = Request::new(Kind::Register, &party, &[]);
    let (mut forged, challenge) = relay.greeted();
    forged.write_all(&request.signed(&stranger, &challenge)).unwrap();
    assert!(is_closed(&forged));
    let (mut replayed, _) = relay.greeted();
    replayed.write_all(&request.signed(&party, &challenge)).unwrap();
    assert!(is_closed(&replayed));

    let _place = relay.ask(&party, Kind::Register, &[]).unwrap();
    assert!(relay.refusal(&party).contains("another process"));
}

#[test]
fn malformed_requests_are_dropped() {
    let (relay, [party]) = (Relay::start(vec![], 8), keys());
    for (kind, count) in [(Kind::Register, 1001), (Kind::Call, 0), (Kind::Answer, 2)] {
        let (mut socket, challenge) = relay.greeted();
        let request = Request::new(kind, &party, &vec![[1; 32]; count]);
        let _ = socket.write_all(&request.signed(&party, &challenge));
        assert!(is_closed(&socket));
    }
    relay.ask(&party, Kind::Register, &vec![[1; 32]; 1000]).unwrap();
}

#[test]
fn only_served_parties_register_and_only_their_peers_call() {
    let [party, peer, stranger] = keys();
    let relay = Relay::start(vec![party.public()], 8);
    assert!(relay.refusal(&stranger).contains("--peer"));
    let call = |own| relay.ask(own, Kind::Call, &[key(&party)]).unwrap_err();
    assert_eq!(call(&peer), Obstacle::Absent);
    let _joined = relay.join(&peer, &party);
    assert_eq!(call(&stranger), Obstacle::NotAPeer);
}

#[test]
fn a_crowd_neither_grows_nor_keeps_parties_out() {
    let (relay, [a, b, c]) = (Relay::start(vec![], 3), keys());
    let [_place, mut call, answer] = relay.join(&a, &b);
    let crowd = Vec::from_iter((0..MOST_UNPROVED + 20).map(|_| relay.greeted().0));
    for socket in &crowd[..20] {
        // Sooner than the relay would tire of them.
        assert_eq!(Deadline::new(socket, Duration::from_secs(5)).read(&mut [0]).unwrap(), 0);
    }
    let _last = relay.ask(&c, Kind::Register, &[]).unwrap();
    assert!(relay.refusal(&a).contains("is full"));
    call.write_all(b"still").unwrap();
    assert_eq!(&Deadline::new(&answer, LONG).array().unwrap(), b"still");
}

#[test]
fn a_side_that_does_not_read_stops_the_other_and_loses_nothing() {
    let (relay, [a, b]) = (Relay::start(vec![], 8), keys());
    let [_place, mut call, mut answer] = relay.join(&a, &b);
    call.set_write_timeout(Some(Duration::from_millis(200))).unwrap();
    let (block, mut sent) = (vec![7; 1 << 20], 0);
    while let Ok(count) = call.write(&block) {
        sent += count as u64;
        assert!(sent < 256 << 20, "only the sockets' buffers may fill");
    }
    drop(call);
    assert_eq!(std::io::copy(&mut answer, &mut std::io::sink()).unwrap(), sent);
}

#[test]
fn the_silent_and_the_slow_are_dropped_and_the_living_stay() {
    let (relay, [living, silent]) = (Relay::start(vec![], 8), keys());
    let poll = Poll::new().unwrap();
    let waker = Arc::new(Waker::new(poll.registry(), Token(0)).unwrap());
    let own = Endpoint::relayed(&relay.address, living.public());
    let registration = Registration::start(&own, &living, [silent.public()].into_iter(), &waker);
    let place = relay.ask(&silent, Kind::Register, &[]).unwrap();
    let (mut slow, _) = relay.greeted();
    slow.write_all(&[0, 255, 0]).unwrap();
    let mut trickle = (0..600).inspect(|_| thread::sleep(Duration::from_millis(100)));
    assert!(trickle.any(|_| slow.write_all(&[0]).is_err()));

    Deadline::new(&place, LONG).read_to_end(&mut Vec::new()).unwrap();
    relay.ask(&silent, Kind::Register, &[]).unwrap();
    relay.ask(&silent, Kind::Call, &[key(&living)]).unwrap();
    assert_eq!(registration.unwrap().problem(), None);
}

#[test]
fn the_source_with_the_most_makes_way() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = || Arc::new(TcpStream::connect(listener.local_addr().unwrap()).unwrap());
    // The addresses are only labels here.
    let from = |text: &str| text.parse::<IpAddr>().unwrap();
    let crowd = ["2001:db8:0:1::1", "2001:db8:0:2::2", "2001:db8::3"];
    for (eviction, loser) in [(Eviction::Oldest, 0), (Eviction::Newest, 2)] {
        let (slots, sockets) = (Slots::new(4, eviction), crowd.map(|_| connect()));
        let early = slots.take(from("192.0.2.1"), &connect()).unwrap();
        let held = [0, 1, 2].map(|n| slots.take(from(crowd[n]), &sockets[n]).unwrap());
        let late = slots.take(from("192.0.2.2"), &connect()).unwrap();
        assert_eq!(held.each_ref().map(|slot| slot.is_held()), [0, 1, 2].map(|n| n != loser));
        assert!(is_closed(&sockets[loser]) && early.is_held() && late.is_held());
        for source in [crowd[0], "::ffff:192.0.2.1"] {
            let is_taken = slots.take(from(source), &connect()).is_some();
            assert_eq!(is_taken, loser == 0);
        }
    }
}
