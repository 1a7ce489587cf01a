//! What `cotally doctor` finds out about each peer.

use std::time::{Duration, Instant};

use transport::shaped::Network;
use transport::tls::{Endpoint, KeyPair, Listener, connect_to_examine};

use crate::measurement::PROBE;
use crate::{Abort, Mesh, PartyList};

const PINGS: usize = 5;
/// Loads grow until one takes long enough to tell the rate.
const LOADS: [usize; 6] = [1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 24, 1 << 26];
const LONG_ENOUGH: Duration = Duration::from_millis(300);
/// Beyond the wait: a peer may have others to measure first.
const MEASURING: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub enum Finding {
    /// The rate is that of sending.
    Healthy(Network),
    /// It has the right key and version, but waits for a run, or is in one.
    Occupied,
    Faulty(Abort),
}

/// By peer. All parties must be listed in the same order, and do this within `wait` of each other.
pub fn examine(
    listener: Listener,
    key_pair: KeyPair,
    endpoints: Vec<Endpoint>,
    party_list: PartyList,
    wait: Duration,
) -> Result<Vec<Finding>, Abort> {
    let party_list = PartyList { timeout: Some(wait.saturating_add(MEASURING)), ..party_list };
    let (transport, absences) =
        connect_to_examine(listener, key_pair, endpoints, party_list.clone(), wait)?;
    let mut mesh = Mesh::new(transport, party_list);
    let findings = Vec::from_iter(mesh.peers().map(|peer| {
        match absences.iter().find(|absence| absence.peer == peer) {
            Some(absence) if absence.is_occupied() => Finding::Occupied,
            Some(absence) => Finding::Faulty(mesh.fault(peer, absence.fault.clone())),
            None => measure(&mut mesh, peer).map_or_else(Finding::Faulty, Finding::Healthy),
        }
    }));
    drop(mesh.finish());
    Ok(findings)
}

fn measure(mesh: &mut Mesh, peer: usize) -> Result<Network, Abort> {
    if mesh.me() < peer {
        let network = probe(mesh, peer)?;
        echo(mesh, peer).map(|()| network)
    } else {
        echo(mesh, peer).and_then(|()| probe(mesh, peer))
    }
}

/// A doctor has time for loads that fill the connection's window, so waits for that count too.
fn probe(mesh: &mut Mesh, peer: usize) -> Result<Network, Abort> {
    let mut network = Network { bits_per_second: 0.0, round_trip: Duration::MAX };
    for _ in 0..PINGS {
        let start = Instant::now();
        mesh.send(peer, PROBE, &[0_u8]);
        mesh.receive(peer, PROBE, &mut [0_u8])?;
        network.round_trip = network.round_trip.min(start.elapsed());
    }
    for bytes in LOADS {
        let start = Instant::now();
        mesh.send_load(peer, bytes);
        mesh.receive(peer, PROBE, &mut [0_u8])?;
        let sending = start.elapsed().saturating_sub(network.round_trip);
        network.bits_per_second = 8.0 * bytes as f64 / sending.as_secs_f64().max(1e-6);
        let goes_on = sending < LONG_ENOUGH.max(4 * network.round_trip);
        mesh.send(peer, PROBE, &[u8::from(goes_on)]);
        if !goes_on {
            break;
        }
    }
    Ok(network)
}

fn echo(mesh: &mut Mesh, peer: usize) -> Result<(), Abort> {
    for _ in 0..PINGS {
        mesh.receive(peer, PROBE, &mut [0_u8])?;
        mesh.send(peer, PROBE, &[0_u8]);
    }
    for bytes in LOADS {
        mesh.receive_load(peer, bytes)?;
        mesh.send(peer, PROBE, &[0_u8]);
        let mut goes_on = [0_u8];
        mesh.receive(peer, PROBE, &mut goes_on)?;
        if goes_on == [0] {
            break;
        }
    }
    Ok(())
}
