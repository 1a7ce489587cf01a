//! Channels between threads of one process.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::{Channels, Error, Fault, Transport};

/// For each party, the channels that another has made and that it has yet to open.
type Unopened = Arc<Mutex<Vec<VecDeque<MemoryTransport>>>>;

pub struct MemoryChannels {
    me: usize,
    unopened: Unopened,
}

/// One source of channels for each party.
pub fn channels(parties: usize) -> Vec<MemoryChannels> {
    let unopened = Arc::new(Mutex::new((0..parties).map(|_| VecDeque::new()).collect()));
    (0..parties).map(|me| MemoryChannels { me, unopened: Arc::clone(&unopened) }).collect()
}

impl Channels for MemoryChannels {
    fn open(&mut self) -> Result<Box<dyn Transport>, Error> {
        let mut unopened = self.unopened.lock().map_err(|_| Error::Interrupted)?;
        if unopened[self.me].is_empty() {
            let transports = connect(unopened.len());
            unopened.iter_mut().zip(transports).for_each(|(queue, new)| queue.push_back(new));
        }
        Ok(Box::new(unopened[self.me].pop_front().ok_or(Error::Interrupted)?))
    }
}

#[derive(Default)]
struct MemoryTransport {
    outgoing: Vec<Sender<Vec<u8>>>,
    incoming: Vec<Incoming>,
    bytes_sent: u64,
}

struct Incoming {
    receiver: Receiver<Vec<u8>>,
    message: Vec<u8>,
    read: usize,
}

fn connect(parties: usize) -> Vec<MemoryTransport> {
    let mut transports: Vec<MemoryTransport> = (0..parties).map(|_| Default::default()).collect();
    for from in 0..parties {
        for to in 0..parties {
            let (sender, receiver) = mpsc::channel();
            transports[from].outgoing.push(sender);
            transports[to].incoming.push(Incoming { receiver, message: Vec::new(), read: 0 });
        }
    }
    transports
}

impl Transport for MemoryTransport {
    fn write(&mut self, to: usize, parts: &[&[u8]]) {
        let message = parts.concat();
        self.bytes_sent += message.len() as u64;
        if let Some(link) = self.outgoing.get(to) {
            // A peer that has left is noticed when reading.
            let _ = link.send(message);
        }
    }

    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        let link = &mut self.incoming[from];
        if link.read == link.message.len() {
            match link.receiver.recv_timeout(wait) {
                Ok(message) => (link.message, link.read) = (message, 0),
                Err(RecvTimeoutError::Timeout) => return Ok(0),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Fault::Disconnected("its thread ended".into()));
                }
            }
        }
        let count = buffer.len().min(link.message.len() - link.read);
        buffer[..count].copy_from_slice(&link.message[link.read..][..count]);
        link.read += count;
        Ok(count)
    }

    fn flush(&mut self, _wait: Duration) -> Option<(usize, usize)> {
        None
    }

    fn close(&mut self, _wait: Duration) {
        self.outgoing.clear();
    }

    fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }
}
