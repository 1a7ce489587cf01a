//! Rounds for protocols whose checks are between two parties at a time.

use bytemuck::Pod;

use crate::{Abort, Mesh, SAME_BROADCASTS, Step};

const TRANSCRIPT: Step = Step::new("hash of all broadcasts");

impl Mesh {
    /// Sends each peer its own message, and gets `length` values from each. Both lists are by peer.
    pub fn swap<T: Pod>(
        &mut self,
        step: Step,
        messages: &[Vec<T>],
        length: usize,
    ) -> Result<Vec<Vec<T>>, Abort> {
        self.sequence.end_round();
        for (peer, message) in self.peers().zip(messages) {
            self.send(peer, step, message);
        }
        self.rounds += 1;
        let mut received = vec![vec![T::zeroed(); length]; messages.len()];
        for (peer, message) in self.peers().zip(&mut received) {
            self.receive(peer, step, message)?;
        }
        Ok(received)
    }

    /// Makes sure that everyone has heard the same broadcasts. Two parties need no round for that.
    pub fn compare_broadcasts(&mut self) -> Result<(), Abort> {
        if self.parties() == 2 {
            return Ok(());
        }
        let mine = self.transcript();
        SAME_BROADCASTS.require(self.broadcast(TRANSCRIPT, mine)?.iter().all(|all| *all == mine))
    }
}
