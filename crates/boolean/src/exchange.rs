//! Plain bits on their way between parties.

use net::{Abort, Mesh, Step};

use crate::{MACS_MATCH, Plain};

/// Everyone broadcasts equally many bits. Gives them by party.
pub fn broadcast(mesh: &mut Mesh, step: Step, mine: &Plain) -> Result<Vec<Plain>, Abort> {
    let all = mesh.broadcast_many(step, mine.bytes().to_vec())?;
    all.iter().enumerate().map(|(party, bytes)| parse(mesh, party, bytes, mine.len())).collect()
}

/// The same for shares that are being opened. They may have passed through a leader, so bits beyond
/// their end name no culprit.
pub fn pool(mesh: &mut Mesh, step: Step, mine: &Plain) -> Result<Vec<Plain>, Abort> {
    let parse = |bytes: Vec<u8>| {
        let bits = Plain::from_bytes(&bytes, mine.len());
        MACS_MATCH.require(bits.bytes() == bytes).map(|()| bits)
    };
    mesh.pool(step, mine.bytes().to_vec())?.into_iter().map(parse).collect()
}

pub fn parse(mesh: &Mesh, from: usize, bytes: &[u8], count: usize) -> Result<Plain, Abort> {
    let bits = Plain::from_bytes(bytes, count);
    if bits.bytes() == bytes { Ok(bits) } else { Err(mesh.malformed(from)) }
}

pub fn sum(lists: Vec<Plain>) -> Plain {
    let add = |mut sum: Plain, list: Plain| {
        sum ^= &list;
        sum
    };
    lists.into_iter().reduce(add).unwrap_or_default()
}
