//! A peer that sends any frames at all.

#![no_main]

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use algebra::{Field, P128};
use net::{Abort, Fault, Mesh, PartyList, Step, Transport};

const SHARES: Step = Step::new("shares");

/// The peer sends back what it gets, each byte XOR the next of the input. So a run gets far.
struct Mirror {
    changes: std::vec::IntoIter<u8>,
    queued: VecDeque<u8>,
}

impl Transport for Mirror {
    fn write(&mut self, _to: usize, parts: &[&[u8]]) {
        let bytes = parts.iter().copied().flatten();
        self.queued.extend(bytes.map(|byte| byte ^ self.changes.next().unwrap_or(0)));
    }

    fn read(&mut self, _from: usize, buffer: &mut [u8], _: Duration) -> Result<usize, Fault> {
        let count = std::io::Read::read(&mut self.queued, buffer).unwrap_or(0);
        if count == 0 { Err(Fault::Stopped) } else { Ok(count) }
    }

    fn flush(&mut self, _wait: Duration) -> Option<(usize, usize)> {
        None
    }

    fn close(&mut self, _wait: Duration) {}

    fn bytes_sent(&self) -> u64 {
        0
    }
}

fn run(mesh: &mut Mesh) -> Result<(), Abort> {
    assert!(mesh.swap_handshakes(b"sizes")?[1].len() <= net::MAX_HANDSHAKE_BYTES);
    assert!(mesh.sum(SHARES, vec![P128::ONE; 2])?.iter().all(|sum| sum.is_canonical()));
    mesh.agree(&[])?;
    mesh.broadcast_elements(SHARES, vec![P128::ONE], &[1, 1])?;
    mesh.commit_and_open(P128::ONE)?;
    panic!("a copied commitment was accepted");
}

libfuzzer_sys::fuzz_target!(|changes: Vec<u8>| {
    let mirror = Mirror { changes: changes.into_iter(), queued: VecDeque::new() };
    let names = vec!["a".into(), "b".into()];
    let party_list = PartyList { names, me: 0, timeout: None, control: Arc::default() };
    drop(run(&mut Mesh::new(Box::new(mirror), party_list)));
});
