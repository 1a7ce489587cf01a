//! Blocking calls over the lines of one channel.

use std::io::{self, ErrorKind};
use std::thread;
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll};

use super::line::Line;
use super::spin::Spin;
use crate::Fault;
use crate::interface::{Fill, filled};

/// While closing, a busy socket may not have been emptied, and then it raises no new event.
const CLOSING_TICK: Duration = Duration::from_millis(10);
const TENDING: Duration = Duration::from_millis(25);

pub struct Channel {
    /// By party. There is none to oneself, and none once closed.
    lines: Vec<Option<Line>>,
    poll: Poll,
    events: Events,
    spin: Spin,
    sent_on_closed_lines: u64,
    /// The peer of a read that has found nothing so far.
    awaited: Option<usize>,
    tended: Instant,
    patience: Duration,
}

impl Channel {
    /// An outage may last for `patience`.
    pub fn new(lines: Vec<Option<Line>>, patience: Duration) -> io::Result<Self> {
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(lines.len()),
            lines,
            spin: Spin::default(),
            sent_on_closed_lines: 0,
            awaited: None,
            tended: Instant::now(),
            patience,
        })
    }

    /// Done by whoever holds the channel: its own thread, or the I/O thread while that one computes.
    pub fn tend(&mut self) {
        if self.tended.elapsed() >= TENDING {
            for (peer, line) in self.lines.iter_mut().enumerate() {
                let Some(line) = line else { continue };
                line.tend(self.awaited == Some(peer), self.patience);
            }
            self.tended = Instant::now();
        }
    }

    pub fn write(&mut self, to: usize, parts: &[&[u8]]) {
        if let Some(line) = self.lines[to].as_mut().filter(|line| !line.is_dead()) {
            line.stream.write(parts);
        }
    }

    pub fn compose(&mut self, to: usize, head: &[&[u8]], length: usize, fill: Fill) {
        match self.lines[to].as_mut().filter(|line| !line.is_dead()) {
            Some(line) => line.stream.compose(head, length, fill),
            None => drop(filled(length, fill)),
        }
    }

    pub fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        self.tend();
        let mut count = self.exchange(from, buffer)?;
        if count == 0 && !buffer.is_empty() && !wait.is_zero() {
            let (start, allowance) = (Instant::now(), self.spin.allowance());
            let mut waited = Duration::ZERO;
            while count == 0 && waited < wait {
                if waited < allowance {
                    std::hint::spin_loop();
                } else {
                    self.sleep(|peer| peer == from, wait - waited);
                }
                count = self.exchange(from, buffer)?;
                waited = start.elapsed();
            }
            self.spin.learn(allowance, waited);
        }
        self.awaited = (count == 0).then_some(from);
        Ok(count)
    }

    pub fn is_busy(&mut self, peer: usize) -> bool {
        self.lines[peer].as_mut().is_some_and(|line| std::mem::take(&mut line.stream.peer_is_busy))
    }

    pub fn flush(&mut self, wait: Duration) -> Option<(usize, usize)> {
        let start = Instant::now();
        loop {
            self.tend();
            self.send();
            let queued = |line: &Line| if line.is_dead() { 0 } else { line.stream.queued() };
            let queues = self.lines.iter().map(|line| line.as_ref().map_or(0, queued));
            let behind = queues.enumerate().find(|&(_, queued)| queued > 0)?;
            match wait.checked_sub(start.elapsed()) {
                Some(left) => self.sleep(|_| false, left),
                None => return Some(behind),
            }
        }
    }

    pub fn drain(&mut self, wait: Duration) -> Option<usize> {
        let start = Instant::now();
        loop {
            self.tend();
            self.send();
            self.lines.iter_mut().flatten().for_each(Line::discard);
            let is_behind = |line: &Line| !line.is_dead() && !line.stream.is_confirmed();
            let behind = self.lines.iter().position(|line| line.as_ref().is_some_and(is_behind))?;
            match wait.checked_sub(start.elapsed()) {
                Some(left) => self.sleep(|_| true, left.min(CLOSING_TICK)),
                None => return Some(behind),
            }
        }
    }

    pub fn close(&mut self, wait: Duration) {
        let start = Instant::now();
        self.drain(wait);
        loop {
            self.drop_lines(|line| line.stream.link.wind_down() || line.is_dead());
            match wait.checked_sub(start.elapsed()) {
                Some(left) if self.lines.iter().any(Option::is_some) => {
                    self.sleep(|_| true, left.min(CLOSING_TICK));
                }
                _ => return self.drop_lines(|_| true),
            }
        }
    }

    pub fn bytes_sent(&self) -> u64 {
        let open = self.lines.iter().flatten().map(|line| line.stream.bytes_sent());
        self.sent_on_closed_lines + open.sum::<u64>()
    }

    fn send(&mut self) {
        self.lines.iter_mut().flatten().for_each(|line| line.stream.send());
    }

    fn exchange(&mut self, from: usize, buffer: &mut [u8]) -> Result<usize, Fault> {
        self.send();
        let line = self.lines[from].as_mut();
        line.ok_or_else(|| Fault::Disconnected("this party closed the link".into()))?.read(buffer)
    }

    /// Sleeps until an awaited peer sends, or a backlog can move. Others' data wakes nobody.
    fn sleep(&mut self, awaited: impl Fn(usize) -> bool, wait: Duration) {
        let mut poll = || {
            for (peer, line) in self.lines.iter_mut().enumerate() {
                let Some(link) = line.as_mut().map(|line| &mut line.stream.link) else { continue };
                let reading = awaited(peer).then_some(Interest::READABLE);
                let writing = (link.queued() > 0).then_some(Interest::WRITABLE);
                let interest = reading.into_iter().chain(writing).reduce(Interest::add);
                link.watch(self.poll.registry(), interest)?;
            }
            self.poll.poll(&mut self.events, Some(wait))
        };
        // Callers try every socket again, so a poll that fails costs only time.
        if poll().is_err_and(|error| error.kind() != ErrorKind::Interrupted) {
            thread::sleep(wait.min(Duration::from_millis(1)));
        }
    }

    fn drop_lines(&mut self, mut done: impl FnMut(&mut Line) -> bool) {
        let dropped = self.lines.iter_mut().filter_map(|line| line.take_if(&mut done));
        self.sent_on_closed_lines += dropped.map(|line| line.stream.bytes_sent()).sum::<u64>();
    }
}
