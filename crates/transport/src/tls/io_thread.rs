//! The thread that sends heartbeats, answers the port and reconnects while a party computes.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::channel::Channel;
use super::locked;
use super::manager::ConnectionManager;

const IDLE_PAUSE: Duration = Duration::from_millis(50);
const BUSY_PAUSE: Duration = Duration::from_millis(3);

pub struct IoThread {
    charges: Arc<Charges>,
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

struct Charges {
    manager: Mutex<ConnectionManager>,
    channels: Mutex<Vec<Weak<Mutex<Channel>>>>,
}

impl IoThread {
    pub fn start(manager: ConnectionManager) -> io::Result<Self> {
        let charges = Arc::new(Charges { manager: manager.into(), channels: Mutex::default() });
        let ((alive, ended), theirs) = (mpsc::channel(), Arc::clone(&charges));
        let thread = thread::Builder::new().spawn(move || {
            let mut pause = IDLE_PAUSE;
            while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = if theirs.tend() { BUSY_PAUSE } else { IDLE_PAUSE };
            }
        })?;
        Ok(Self { charges, thread: Some((alive, thread)) })
    }

    pub fn manager(&self) -> MutexGuard<'_, ConnectionManager> {
        locked(&self.charges.manager)
    }

    pub fn adopt(&self, channel: Channel) -> Arc<Mutex<Channel>> {
        let channel = Arc::new(Mutex::new(channel));
        locked(&self.charges.channels).push(Arc::downgrade(&channel));
        channel
    }
}

impl Charges {
    /// What another thread holds, that thread tends. Says whether handshakes are under way.
    fn tend(&self) -> bool {
        for channel in locked(&self.channels).iter().filter_map(Weak::upgrade) {
            if let Ok(mut channel) = channel.try_lock() {
                channel.tend();
            }
        }
        self.manager.try_lock().is_ok_and(|mut manager| manager.tend())
    }
}

/// The port is free once this returns.
impl Drop for IoThread {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.thread.take() {
            drop(alive);
            drop(thread.join());
        }
    }
}
