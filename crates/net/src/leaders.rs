//! Openings, which among many parties go through leaders in turn.

use std::ops::Range;

use algebra::Field;
use bytemuck::{Pod, cast_slice};

use crate::{Abort, Mesh, Step};

/// Up to so many parties, one round of messages to all is quicker than two through a leader.
const MOST_WITHOUT_LEADER: usize = 4;
/// A longer answer is divided among several leaders, so that no link carries more than its share.
const BYTES_FOR_A_LEADER: usize = 1 << 16;

pub fn has_leaders(parties: usize) -> bool {
    parties > MOST_WITHOUT_LEADER
}

impl Mesh {
    /// Adds up everyone's vectors. The sums are compared with the broadcasts: a MAC that a cheater
    /// made for another value towards each party would pass if each saw that value.
    pub fn sum<F: Field>(&mut self, step: Step, mut sums: Vec<F>) -> Result<Vec<F>, Abort> {
        if has_leaders(self.parties()) {
            sums = self.sum_by_leaders(step, sums)?;
        } else {
            self.send_to_all(step, &mut sums);
            self.add_from_peers(step, &mut sums)?;
        }
        if self.parties() > 2 {
            self.transcripts[0].add(b"sums").add(cast_slice(&sums));
        }
        Ok(sums)
    }

    /// As [`Mesh::broadcast_many`], but a leader can alter what the others said. So it is only for
    /// shares whose MACs each party checks with their holder.
    pub fn pool<T: Pod>(&mut self, step: Step, mut mine: Vec<T>) -> Result<Vec<Vec<T>>, Abort> {
        let (me, parties) = (self.me(), self.parties());
        if !has_leaders(parties) {
            return self.broadcast_many(step, mine);
        }
        let mut all = vec![mine.clone(); parties];
        for (piece, leader) in self.send_to_leaders(step, &mut mine, parties * size_of::<T>()) {
            let mut table = mine[piece.clone()].repeat(parties);
            if leader == me {
                for peer in self.peers() {
                    self.receive(peer, step, &mut table[peer * piece.len()..][..piece.len()])?;
                }
                self.peers().for_each(|peer| self.send(peer, step, &table));
            } else {
                self.receive(leader, step, &mut table)?;
            }
            for (shares, row) in all.iter_mut().zip(table.chunks(piece.len())) {
                shares[piece.clone()].copy_from_slice(row);
            }
        }
        all[me] = mine;
        self.record(step, all.iter().map(Vec::as_slice));
        Ok(all)
    }

    fn sum_by_leaders<F: Field>(&mut self, step: Step, mut mine: Vec<F>) -> Result<Vec<F>, Abort> {
        for (piece, leader) in self.send_to_leaders(step, &mut mine, F::BYTES) {
            let piece = &mut mine[piece];
            if leader == self.me() {
                self.add_from_peers(step, piece)?;
                self.peers().for_each(|peer| self.send(peer, step, piece));
            } else {
                self.receive_elements(leader, step, piece)?;
            }
        }
        Ok(mine)
    }

    /// Leaders take turns, so a party sends under two messages on average for each piece. Gives the
    /// pieces with their leaders, this party's first. Each value takes `answer_bytes` in an answer.
    fn send_to_leaders<T: Pod>(
        &mut self,
        step: Step,
        mine: &mut [T],
        answer_bytes: usize,
    ) -> Vec<(Range<usize>, usize)> {
        #[cfg(feature = "tamper")]
        self.tamper_in_place(step, mine);
        let (me, parties) = (self.me(), self.parties());
        let length = mine.len().div_ceil(parties).max(BYTES_FOR_A_LEADER.div_ceil(answer_bytes));
        let pieces = (0..mine.len()).step_by(length).map(|at| at..mine.len().min(at + length));
        let mut pieces = Vec::from_iter(pieces.zip((self.next_leader..).map(|at| at % parties)));
        self.next_leader += pieces.len();
        self.rounds += 2;
        self.sequence.note_two_rounds(step);
        pieces.sort_by_key(|&(_, leader)| leader != me);
        for (piece, leader) in pieces.iter().filter(|&&(_, leader)| leader != me) {
            self.send(*leader, step, &mine[piece.clone()]);
        }
        pieces
    }

    fn add_from_peers<F: Field>(&mut self, step: Step, sums: &mut [F]) -> Result<(), Abort> {
        let mut theirs = vec![F::ZERO; sums.len()];
        for peer in self.peers() {
            self.receive_elements(peer, step, &mut theirs)?;
            sums.iter_mut().zip(&theirs).for_each(|(sum, &share)| *sum += share);
        }
        Ok(())
    }
}
