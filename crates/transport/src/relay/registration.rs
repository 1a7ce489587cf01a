//! Keeps a party's place at its relay, and answers the calls that arrive there.

use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, Weak};
use std::thread;
use std::time::{Duration, Instant};

use mio::Waker;

use super::client::{self, Obstacle};
use super::wire::{Deadline, HEARTBEAT, Item, Kind, PATIENCE};
use crate::tls::{Endpoint, KeyPair, PublicKey, locked};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// Bounds the threads, and again the waiting sockets, that a relay can make a party hold.
const MOST_ANSWERS: usize = 128;

pub struct Registration {
    shared: Arc<Shared>,
    answered: Receiver<TcpStream>,
}

struct Shared {
    own: Endpoint,
    key_pair: KeyPair,
    callers: Vec<Item>,
    answered: SyncSender<TcpStream>,
    waker: Arc<Waker>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    has_ended: bool,
    socket: Weak<TcpStream>,
    problem: Option<String>,
}

impl Registration {
    /// `waker` announces each answered call.
    pub fn start(
        own: &Endpoint,
        key_pair: &KeyPair,
        callers: impl Iterator<Item = PublicKey>,
        waker: &Arc<Waker>,
    ) -> io::Result<Self> {
        let (sender, answered) = mpsc::sync_channel(MOST_ANSWERS);
        let shared = Arc::new(Shared {
            own: own.clone(),
            key_pair: key_pair.clone(),
            callers: callers.map(|key| *key.as_bytes()).collect(),
            answered: sender,
            waker: Arc::clone(waker),
            state: Mutex::default(),
        });
        let theirs = Arc::clone(&shared);
        thread::Builder::new().spawn(move || theirs.keep_up())?;
        Ok(Self { shared, answered })
    }

    /// A caller's connection, as a port would give it.
    pub fn accept(&self) -> Option<TcpStream> {
        self.answered.try_recv().ok()
    }

    /// Why the last attempt to register failed.
    pub fn problem(&self) -> Option<String> {
        locked(&self.shared.state).problem.clone()
    }
}

/// Frees the place. The threads are not awaited, since a resolver cannot be interrupted.
impl Drop for Registration {
    fn drop(&mut self) {
        let mut state = locked(&self.shared.state);
        state.has_ended = true;
        if let Some(socket) = state.socket.upgrade() {
            let _ = socket.shutdown(Shutdown::Both);
        }
    }
}

impl Shared {
    fn keep_up(self: Arc<Self>) {
        let mut pause = FIRST_PAUSE;
        while !locked(&self.state).has_ended {
            match self.register() {
                Ok(socket) => {
                    let start = Instant::now();
                    locked(&self.state).problem = None;
                    while self.take_call(&socket).is_ok() {}
                    if start.elapsed() > LONGEST_PAUSE {
                        pause = FIRST_PAUSE;
                    }
                }
                Err(Obstacle::Blocked(problem)) => locked(&self.state).problem = Some(problem),
                Err(_) => {}
            }
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    fn register(&self) -> Result<Arc<TcpStream>, Obstacle> {
        let socket = Arc::new(client::connect(&self.own)?);
        {
            let mut state = locked(&self.state);
            if state.has_ended {
                return Err(Obstacle::Absent);
            }
            state.socket = Arc::downgrade(&socket);
        }
        client::ask(&socket, &self.own.address, &self.key_pair, Kind::Register, &self.callers)?;
        Ok(socket)
    }

    fn take_call(self: &Arc<Self>, mut socket: &TcpStream) -> io::Result<()> {
        let ticket = Deadline::new(socket, PATIENCE).array()?;
        if ticket != HEARTBEAT && Arc::strong_count(self) < MOST_ANSWERS {
            // If this fails in any way, the caller tries again.
            let shared = Arc::clone(self);
            let _ = thread::Builder::new().spawn(move || shared.answer(ticket));
        }
        socket.write_all(&[0])
    }

    fn answer(&self, ticket: Item) -> Option<()> {
        let socket = client::connect(&self.own).ok()?;
        client::ask(&socket, &self.own.address, &self.key_pair, Kind::Answer, &[ticket]).ok()?;
        self.answered.try_send(socket).ok()?;
        self.waker.wake().ok()
    }
}
