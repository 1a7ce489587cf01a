//! The relay: it knows who is registered, and joins each call to its answer.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Shutdown, TcpStream};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Token};
use symmetric::Prg;

use super::forwarding::forward;
use super::slots::{Eviction, Slot, Slots};
use super::wire::{
    self, Deadline, HEARTBEAT, Item, Kind, MAGIC, PATIENCE, Reply, Request, VERSION,
};
use crate::tls::{Listener, PublicKey, locked};
use crate::{Control, Error};

/// Connections that have yet to prove a key. They never displace one that has.
pub const MOST_UNPROVED: usize = 256;
const PULSE: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(100);

struct Relay<'a> {
    served: &'a [PublicKey],
    unproved: Slots,
    proved: Slots,
    places: Mutex<HashMap<Item, Place>>,
    /// Also counts those that have lost their slot, and have yet to notice.
    threads: AtomicUsize,
    most_threads: usize,
}

/// A registered party.
struct Place {
    socket: Arc<TcpStream>,
    callers: Vec<Item>,
    /// Those that await an answer, by ticket.
    calls: HashMap<Item, Sender<Arc<TcpStream>>>,
}

/// Relays until it is interrupted. Only the `served` keys may register, or any if there are none.
/// It holds `capacity` registrations and calls together.
pub fn serve(
    listener: Listener,
    served: &[PublicKey],
    capacity: usize,
    control: &Control,
) -> Result<(), Error> {
    let local = |error| Error::Local(format!("cannot wait for connections: {error}"));
    let mut listener = mio::net::TcpListener::from_std(listener.socket);
    let (mut poll, mut events) = (Poll::new().map_err(local)?, Events::with_capacity(1));
    poll.registry().register(&mut listener, Token(0), Interest::READABLE).map_err(local)?;
    let relay = Relay {
        served,
        unproved: Slots::new(MOST_UNPROVED, Eviction::Oldest),
        proved: Slots::new(capacity, Eviction::Newest),
        places: Mutex::default(),
        threads: AtomicUsize::new(0),
        most_threads: capacity + 2 * MOST_UNPROVED,
    };
    thread::scope(|scope| {
        while control.go_on().is_ok() {
            match listener.accept() {
                Ok((socket, from)) => relay.admit(scope, socket.into(), from.ip()),
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => {}
                // A lack of descriptors passes too.
                Err(_) => drop(poll.poll(&mut events, Some(TICK))),
            }
        }
        relay.unproved.close();
        relay.proved.close();
    });
    control.go_on()
}

fn random() -> Item {
    bytemuck::cast(Prg::from_entropy().random::<[u128; 2]>())
}

fn reply(mut socket: &TcpStream, reply: Reply) -> io::Result<()> {
    socket.write_all(&[reply as u8])
}

impl Relay<'_> {
    fn admit<'s>(&'s self, scope: &'s Scope<'s, '_>, socket: TcpStream, from: IpAddr) {
        let socket = Arc::new(socket);
        if self.threads.load(Relaxed) < self.most_threads
            && let Some(slot) = self.unproved.take(from, &socket)
        {
            self.threads.fetch_add(1, Relaxed);
            let attend = move || {
                // A failure concerns this connection alone, whose owner tries again.
                let _ = self.attend(socket, from, slot);
                self.threads.fetch_sub(1, Relaxed);
            };
            if thread::Builder::new().spawn_scoped(scope, attend).is_err() {
                self.threads.fetch_sub(1, Relaxed);
            }
        }
    }

    fn attend(&self, socket: Arc<TcpStream>, from: IpAddr, unproved: Slot) -> io::Result<()> {
        let challenge = random();
        wire::configure(&socket)?;
        (&*socket).write_all(&[&MAGIC[..], &[VERSION], &challenge].concat())?;
        let request = Request::read(&mut Deadline::new(&socket, PATIENCE), &challenge)?;
        if let Some(refusal) = self.refusal(&request) {
            return reply(&socket, refusal);
        }
        if request.kind == Kind::Answer {
            return self.answer(socket, &request);
        }
        let Some(slot) = self.proved.take(from, &socket) else {
            return reply(&socket, Reply::Full);
        };
        drop(unproved);
        match request.kind {
            Kind::Register => self.register(&socket, request),
            _ => self.call(&socket, &request.items[0], &slot),
        }
    }

    /// Comes before a slot is taken, so that a request which must fail displaces nobody.
    fn refusal(&self, Request { kind, key, items }: &Request) -> Option<Reply> {
        let places = locked(&self.places);
        let is_served = self.served.is_empty() || self.served.contains(&PublicKey::from(*key));
        match kind {
            Kind::Register if !is_served => Some(Reply::NotServed),
            Kind::Register => places.contains_key(key).then_some(Reply::Taken),
            Kind::Call => match places.get(&items[0]) {
                Some(place) => (!place.callers.contains(key)).then_some(Reply::NotAPeer),
                None => Some(Reply::Absent),
            },
            Kind::Answer => None,
        }
    }

    fn register(&self, socket: &Arc<TcpStream>, request: Request) -> io::Result<()> {
        let Request { key, items: callers, .. } = request;
        {
            let mut places = locked(&self.places);
            if places.contains_key(&key) {
                return reply(socket, Reply::Taken);
            }
            // Under the lock, so that no ticket gets ahead. A new socket has room for one byte.
            reply(socket, Reply::Granted)?;
            places.insert(key, Place { socket: socket.clone(), callers, calls: HashMap::new() });
        }
        let ended = keep_watch(socket);
        locked(&self.places).remove(&key);
        ended
    }

    fn call(&self, socket: &TcpStream, called: &Item, slot: &Slot) -> io::Result<()> {
        let (ticket, (sender, answers)) = (random(), mpsc::channel());
        let registration = locked(&self.places).get_mut(called).map(|place| {
            place.calls.insert(ticket, sender);
            Arc::clone(&place.socket)
        });
        if let Some(registration) = registration
            && (&*registration).write_all(&ticket).is_err()
        {
            let _ = registration.shutdown(Shutdown::Both);
        }
        let start = Instant::now();
        let answer = loop {
            match answers.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) if slot.is_held() && start.elapsed() < PATIENCE => {}
                other => break other.ok(),
            }
        };
        self.withdraw(called, &ticket);
        match answer.filter(|answer| slot.add(answer).is_some()) {
            Some(answer) => {
                reply(&answer, Reply::Granted)?;
                reply(socket, Reply::Granted)?;
                forward(socket, &answer)
            }
            None => reply(socket, Reply::Absent),
        }
    }

    /// Hands the connection to the caller's thread.
    fn answer(&self, socket: Arc<TcpStream>, request: &Request) -> io::Result<()> {
        match self.withdraw(&request.key, &request.items[0]) {
            Some(caller) => caller.send(socket).or_else(|unsent| reply(&unsent.0, Reply::Absent)),
            None => reply(&socket, Reply::Absent),
        }
    }

    fn withdraw(&self, called: &Item, ticket: &Item) -> Option<Sender<Arc<TcpStream>>> {
        locked(&self.places).get_mut(called)?.calls.remove(ticket)
    }
}

/// Returns when a registered party has left, or has stopped answering.
fn keep_watch(mut socket: &TcpStream) -> io::Result<()> {
    let mut heard = Instant::now();
    while heard.elapsed() < PATIENCE {
        match Deadline::new(socket, PULSE).read(&mut [0; 256]) {
            Ok(0) => break,
            Ok(_) => heard = Instant::now(),
            Err(error) if error.kind() == ErrorKind::TimedOut => socket.write_all(&HEARTBEAT)?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
