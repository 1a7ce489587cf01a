//! A protocol between two of the parties, over the link that they already have.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use transport::{Fill, memory};

use crate::{Abort, Channels, Fault, Mesh, PartyList, Transport};

type Shared = Arc<Mutex<Box<dyn Transport>>>;

/// A transport in which party i is the shared one's `parties[i]`.
struct Renumbered {
    shared: Shared,
    parties: [usize; 2],
}

impl Mesh {
    /// Runs `work` on a mesh of this party and `peer` alone, in their order, with coins and
    /// broadcasts of its own. The peer must do the same, and a pair may do so once in a run.
    pub fn with_peer<T>(
        &mut self,
        peer: usize,
        work: impl FnOnce(&mut Self) -> Result<T, Abort>,
    ) -> Result<T, Abort> {
        let (me, both) = (self.me(), [self.me().min(peer), self.me().max(peer)]);
        self.receive_first_coin()?;
        self.set_aside(peer)?;
        // A transport with no peers keeps the place of this mesh's own while that is lent.
        let shared: Shared = Arc::new(Mutex::new(memory::channels(1).remove(0).open()?));
        std::mem::swap(&mut self.transport, &mut lock(&shared));
        let names = both.map(|party| self.party_list.names[party].clone()).into();
        let mut pair = self.alike(
            Box::new(Renumbered { shared: Arc::clone(&shared), parties: both }),
            PartyList { names, me: usize::from(me > peer), ..self.party_list.clone() },
        );

        let run = self.hash("pair").with_number(both[0]).with_number(both[1]).digest();
        let result = pair.compare_and_begin(run).and_then(|()| work(&mut pair));
        std::mem::swap(&mut self.transport, &mut lock(&shared));
        // A farewell numbers the party that it blames as the whole mesh does.
        result.map_err(|cause| match cause {
            Abort::Peer { fault: Fault::Blames(_), .. } => self.fault(peer, Fault::Stopped),
            cause => cause,
        })
    }
}

fn lock(shared: &Shared) -> MutexGuard<'_, Box<dyn Transport>> {
    shared.lock().expect("one thread uses it")
}

impl Transport for Renumbered {
    fn write(&mut self, to: usize, parts: &[&[u8]]) {
        lock(&self.shared).write(self.parties[to], parts);
    }

    fn compose(&mut self, to: usize, head: &[&[u8]], length: usize, fill: Fill) {
        lock(&self.shared).compose(self.parties[to], head, length, fill);
    }

    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        lock(&self.shared).read(self.parties[from], buffer, wait)
    }

    fn is_busy(&mut self, peer: usize) -> bool {
        lock(&self.shared).is_busy(self.parties[peer])
    }

    fn flush(&mut self, wait: Duration) -> Option<(usize, usize)> {
        let (peer, queued) = lock(&self.shared).flush(wait)?;
        Some((self.parties.iter().position(|&party| party == peer)?, queued))
    }

    fn close(&mut self, wait: Duration) {
        lock(&self.shared).close(wait);
    }

    fn bytes_sent(&self) -> u64 {
        lock(&self.shared).bytes_sent()
    }
}
