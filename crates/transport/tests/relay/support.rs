//! A relay, a real proxy, and parties that check what they receive.

use std::io::Write;
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use cotally_transport::relay::serve;
use cotally_transport::tls::{Endpoint, KeyPair, Listener, TlsChannels};
use cotally_transport::{Channels, Control, Error, PartyList, Transport};

pub const LONG: Duration = Duration::from_secs(60);

pub fn port() -> Listener {
    Listener::bind("127.0.0.1:0").unwrap()
}

pub struct Relay {
    pub address: String,
    control: Arc<Control>,
    thread: Option<JoinHandle<Result<(), Error>>>,
}

impl Relay {
    pub fn start(listener: Listener) -> Self {
        let (address, control) = (listener.address().to_string(), Arc::<Control>::default());
        let theirs = Arc::clone(&control);
        let thread = Some(thread::spawn(move || serve(listener, &[], 256, &theirs)));
        Self { address, control, thread }
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.control.interrupt();
        drop(self.thread.take().map(JoinHandle::join));
    }
}

pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Whether the command succeeds. With CI set it must.
pub fn is_available(words: &[&str]) -> bool {
    let output = Command::new(words[0]).args(&words[1..]).output();
    let works = output.as_ref().is_ok_and(|output| output.status.success());
    if !works {
        assert!(std::env::var_os("CI").is_none(), "{words:?}: {output:?}");
        eprintln!("skipped, since {words:?} fails");
    }
    works
}

pub fn tinyproxy(address: &str, settings: &str) -> Process {
    let (host, port) = address.split_once(':').unwrap();
    let path = format!("{}/proxy-{}-{port}.conf", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let mut file = std::fs::File::create(&path).unwrap();
    writeln!(file, "Listen {host}\nPort {port}\nTimeout 60\nMaxClients 100\n{settings}").unwrap();
    let mut command = Command::new("tinyproxy");
    let proxy = Process(command.args(["-d", "-c", &path]).stdout(Stdio::null()).spawn().unwrap());
    until(|| TcpStream::connect(address).is_ok());
    std::fs::remove_file(path).unwrap();
    proxy
}

pub fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < LONG);
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn party_list(me: usize, parties: usize, timeout: Duration) -> PartyList {
    let names = (0..parties).map(|party| format!("p{party}")).collect();
    PartyList { names, me, timeout: Some(timeout), control: Arc::default() }
}

pub fn party(
    me: usize,
    listener: Listener,
    key: &KeyPair,
    endpoints: &[Endpoint],
    timeout: Duration,
) -> TlsChannels {
    let list = party_list(me, endpoints.len(), timeout);
    TlsChannels::new(listener, key.clone(), endpoints.into(), list).unwrap()
}

/// This party, alone, cannot open a channel, and says why. On a busy machine it gets more time.
pub fn assert_fails(me: usize, key: &KeyPair, endpoints: &[Endpoint], expected: &str) {
    let mut message = String::new();
    let is_named = [200, 1000, 5000].map(Duration::from_millis).into_iter().any(|timeout| {
        message = party(me, port(), key, endpoints, timeout).open().err().unwrap().to_string();
        message.contains(expected)
    });
    assert!(is_named, "{message}");
}

/// Sends every peer bytes of its own, and checks theirs.
pub fn swap(transport: &mut dyn Transport, me: usize, parties: usize, round: usize) {
    let message = |from: usize, to: usize| {
        Vec::from_iter((0..400_000).map(|i| (i % 251 + 7 * from + 31 * to + round) as u8))
    };
    let peers = (0..parties).filter(|&peer| peer != me);
    peers.clone().for_each(|peer| transport.write(peer, &[&message(me, peer)]));
    for peer in peers {
        let (expected, start) = (message(peer, me), Instant::now());
        let (mut received, mut filled) = (vec![0; expected.len()], 0);
        while filled < received.len() {
            assert!(start.elapsed() < LONG);
            let wait = Duration::from_millis(20);
            filled += transport.read(peer, &mut received[filled..], wait).unwrap();
        }
        assert!(received == expected);
    }
}

/// Uses three channels at once, as a party with threads does.
pub fn converse(mut channels: TlsChannels, me: usize, parties: usize) {
    let transports = [(); 3].map(|()| channels.open().unwrap());
    thread::scope(|scope| {
        for (round, mut transport) in transports.into_iter().enumerate() {
            scope.spawn(move || {
                swap(&mut *transport, me, parties, round);
                transport.close(LONG);
            });
        }
    });
}

pub fn converse_all(parties: Vec<TlsChannels>) {
    let count = parties.len();
    thread::scope(|scope| {
        for (me, channels) in parties.into_iter().enumerate() {
            scope.spawn(move || converse(channels, me, count));
        }
    });
}

pub fn pair_at(relay: &str) -> ([KeyPair; 2], [Endpoint; 2]) {
    let keys = [(); 2].map(|()| KeyPair::generate());
    let endpoints = keys.each_ref().map(|key| Endpoint::relayed(relay, key.public()));
    (keys, endpoints)
}

/// Two parties swap bytes before and after `outage`.
pub fn survive(keys: &[KeyPair; 2], endpoints: &[Endpoint], outage: impl FnOnce()) {
    let barrier = &std::sync::Barrier::new(3);
    thread::scope(|scope| {
        for (me, key) in keys.iter().enumerate() {
            scope.spawn(move || {
                let mut transport = party(me, port(), key, endpoints, LONG).open().unwrap();
                swap(&mut *transport, me, 2, 0);
                barrier.wait();
                barrier.wait();
                swap(&mut *transport, me, 2, 1);
                transport.close(LONG);
            });
        }
        barrier.wait();
        outage();
        barrier.wait();
    });
}
