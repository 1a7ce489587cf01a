//! The order of the workers' MAC checks. It is the same at every party, or they would deadlock.

use std::sync::{Condvar, Mutex};

use net::Abort;

pub struct Rota {
    state: Mutex<State>,
    changed: Condvar,
}

/// Workers go round in order, passing over those that have finished.
struct State {
    next: usize,
    finished: Vec<bool>,
    has_failed: bool,
}

/// One worker's place. Dropping it unfinished ends all turns.
pub struct Place<'a> {
    rota: &'a Rota,
    number: usize,
}

impl Rota {
    pub fn new(workers: usize) -> Self {
        let state = State { next: 0, finished: vec![false; workers], has_failed: false };
        Self { state: state.into(), changed: Condvar::new() }
    }

    pub fn place(&self, number: usize) -> Place<'_> {
        Place { rota: self, number }
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock().expect("no change panics");
        change(&mut state);
        let count = state.finished.len();
        let mut round = (state.next..state.next + count).map(|turn| turn % count);
        state.next = round.find(|&number| !state.finished[number]).unwrap_or(0);
        self.changed.notify_all();
    }
}

impl Place<'_> {
    pub fn go_on(&self) -> Result<(), Abort> {
        self.wait_until(|_| true)
    }

    pub fn await_turn(&self) -> Result<(), Abort> {
        self.wait_until(|state| state.next == self.number)
    }

    pub fn pass(&self) {
        self.rota.change(|state| state.next += 1);
    }

    pub fn finish(self) {
        self.rota.change(|state| state.finished[self.number] = true);
    }

    fn wait_until(&self, is_met: impl Fn(&State) -> bool) -> Result<(), Abort> {
        let state = self.rota.state.lock().expect("no change panics");
        let state = self.rota.changed.wait_while(state, |it| !it.has_failed && !is_met(it));
        if state.is_ok_and(|state| !state.has_failed) { Ok(()) } else { Err(Abort::Interrupted) }
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.rota.change(|state| state.has_failed |= !state.finished[self.number]);
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    /// Each worker makes so many checks, the last of which fails if it is negative.
    fn checks(counts: [i32; 3]) -> Vec<usize> {
        let (rota, order) = (&Rota::new(3), &Mutex::new(Vec::new()));
        thread::scope(|scope| {
            for (number, count) in counts.into_iter().enumerate().rev() {
                scope.spawn(move || {
                    let place = rota.place(number);
                    for done in 1..=count.abs() {
                        place.await_turn().ok()?;
                        order.lock().unwrap().push(number);
                        (done != -count).then(|| place.pass())?;
                    }
                    place.finish();
                    Some(())
                });
            }
        });
        order.lock().unwrap().clone()
    }

    #[test]
    fn checks_go_round_one_at_a_time_and_none_follows_a_failure() {
        assert_eq!(checks([3, 1, 2]), [0, 1, 2, 0, 2, 0]);
        assert_eq!(checks([3, -2, 3]), [0, 1, 2, 0, 1]);
    }
}
