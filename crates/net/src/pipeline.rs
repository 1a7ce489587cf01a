//! The order of sending and receiving in a long exchange of pieces.

use crate::Mesh;

/// How far sending runs ahead. Among near peers little is best, since it stays in the cache; far
/// ones need enough to hide the link's latency.
const NEAR_WINDOW_BYTES: usize = 1 << 18;
const WINDOW_BYTES: usize = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    Send(usize),
    Receive(usize),
}

impl Mesh {
    /// Both turns for each of `pieces`, where sending one to all peers takes about `piece_bytes`.
    pub fn pipeline(
        &mut self,
        pieces: usize,
        piece_bytes: usize,
    ) -> impl Iterator<Item = Turn> + use<> {
        self.sequence.end_round();
        let window =
            if self.is_link_far || self.began_slowly { WINDOW_BYTES } else { NEAR_WINDOW_BYTES };
        let lead = (window / piece_bytes.max(1)).clamp(1, pieces.max(1));
        (0..pieces + lead).flat_map(move |step| {
            let send = (step < pieces).then_some(Turn::Send(step));
            send.into_iter().chain(step.checked_sub(lead).map(Turn::Receive))
        })
    }
}
