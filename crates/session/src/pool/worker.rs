//! A worker, whose way to the peers and to each MAC check is through its driver.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use algebra::Field;
use boolean::{Bridge, Link};
use bytemuck::{cast_slice, pod_collect_to_vec, pod_read_unaligned};
use ir::in_field;
use net::{Abort, Channels, Fault, Mesh, PartyList, Term, Transport};
use planner::{ProgramField, Protocol, security_level};
use serde::de::DeserializeOwned;
use spdz::{MacKey, Party, Square, Stock, Turns};
use transport::memory;

use super::link::{Arrival, Briefing, Order, Request, fetch, link_party_list, post};
use crate::maker::Maker;
use crate::source::{SharedSource, Source};
use crate::supply::{Supply, elements, mask_elements, triple_elements};
use crate::{Error, kits};

const LONGEST_READ: usize = 1 << 18;

/// Works until it fails or the driver leaves.
pub fn serve(mut link: Mesh) -> Result<(), Error> {
    // The driver is this party's own, and may have no order for a long time.
    link.longest_wait = Duration::MAX;
    let (briefing, _): (Briefing, _) = fetch(&mut link)?;
    let party_list = PartyList {
        names: briefing.names.clone(),
        me: briefing.me,
        timeout: briefing.timeout,
        control: Arc::clone(&link.party_list().control),
    };
    let driver = Driver { link: Arc::new(link.into()), is_peer_busy: false };
    let mesh = &mut Mesh::new(Box::new(driver.clone()), party_list);
    (mesh.is_link_slow, mesh.allows_lpn) = (briefing.is_link_slow, briefing.allows_lpn);
    (mesh.is_link_far, mesh.awaits_people) = (briefing.is_link_far, false);
    let cause = match in_field!(of briefing, F => work::<F>(mesh, &driver, &briefing)) {
        Err(Error::Abort(cause)) => cause,
        other => return other,
    };
    mesh.abandon(&cause);
    driver.tell(&Request::Failed { rank: cause.rank(), message: cause.to_string() }, &[]);
    Ok(driver.link().finish()?)
}

/// Starts a worker in this process, and gives the link to it.
pub fn on_a_thread(party: &PartyList) -> Result<Mesh, Abort> {
    let end = |(mut channels, is_driver): (memory::MemoryChannels, bool)| {
        let party_list =
            link_party_list("a worker", is_driver, Some(Duration::MAX), &party.control);
        Ok(Mesh::new(channels.open()?, party_list))
    };
    let mut ends = memory::channels(2).into_iter().zip([true, false]).map(end);
    let [ours, theirs]: [Result<Mesh, Abort>; 2] = [(); 2].map(|()| ends.next().expect("two"));
    thread::spawn(move || serve(theirs?));
    ours
}

fn work<F: ProgramField>(mesh: &mut Mesh, driver: &Driver, job: &Briefing) -> Result<(), Error> {
    let (_, keys): (Order, _) = fetch(&mut driver.link())?;
    let (share, saved) = keys.split_at(F::BYTES);
    let key = MacKey::<F>::from_share(pod_read_unaligned(share), security_level(job.security)?);
    let party = &mut Party { mesh, key: &mut key.taking_turns(Box::new(driver.clone())) };
    party.mesh.agree(&[Term { digest: job.job, otherwise: "has a worker in another job" }])?;
    let protocol = Protocol::parse(&job.protocol)?.expect("the driver has chosen");
    let source = &Source::new(protocol, saved.to_vec(), None);
    let life = |party: &mut Party<F>| source.borrow_mut().maker(party).map(|maker| maker.life());
    // So that all workers together stay within the keys' life.
    let others = life(party)? * (1.0 - 1.0 / job.workers as f64);
    source.borrow_mut().maker(party)?.wear(others);
    driver.tell(&Request::Done { wear: 0.0 }, &[]);
    loop {
        let Ok((order, details)) = fetch(&mut driver.link()) else { return Ok(()) };
        let before = life(party)?;
        let made = if let Order::Kit(kit) = order {
            make_kit(source, party, &kit, pod_read_unaligned(&details))?
        } else {
            let counts = pod_collect_to_vec(&details);
            cast_slice(&make(source.borrow_mut().maker(party)?, party, order, &counts)?).to_vec()
        };
        driver.tell(&Request::Done { wear: before - life(party)? }, &made);
    }
}

fn make_kit<F: ProgramField>(
    source: &SharedSource<F>,
    party: &mut Party<F>,
    kit: &store::Kit,
    offset: u128,
) -> Result<Vec<u8>, Abort> {
    let material = kits::material(kit);
    let (demand, _) = material.making::<F>(party.security(), party.mesh.parties(), Link::Near);
    let mut stock = Stock::new(Box::new(Supply::new(source, Vec::new())), demand);
    Bridge::make_kit(party, &mut stock, &material, offset)
}

/// Laid out as in parcels. Each owner's masks come after the number of their elements.
fn make<F: ProgramField>(
    maker: &mut dyn Maker<F>,
    party: &mut Party<F>,
    order: Order,
    counts: &[u64],
) -> Result<Vec<F>, Abort> {
    let counts = Vec::from_iter(counts.iter().map(|&count| count as usize));
    Ok(match order {
        Order::TakeKeys | Order::Kit(_) => unreachable!("it is no order of the field's material"),
        Order::Triples => triple_elements(maker.triples(party, counts[0])?),
        Order::Squares => {
            let shares = |Square { root, square }| [root, square];
            maker
                .squares(party, counts[0])?
                .into_iter()
                .flat_map(shares)
                .flat_map(elements)
                .collect()
        }
        Order::Masks => {
            let (masks, mut all) = (maker.masks(party, &counts)?, Vec::new());
            for owner in 0..counts.len() {
                let items = mask_elements(&masks, owner, party.mesh.me());
                all.push(<F as Field>::from_u64(items.len() as u64));
                all.extend(items);
            }
            all
        }
    })
}

#[derive(Clone)]
struct Driver {
    link: Arc<Mutex<Mesh>>,
    /// The peer of the last read.
    is_peer_busy: bool,
}

impl Driver {
    fn link(&self) -> MutexGuard<'_, Mesh> {
        self.link.lock().expect("one thread uses it")
    }

    fn tell(&self, request: &Request, enclosure: &[u8]) {
        post(&mut self.link(), request, enclosure);
    }

    fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<(T, Vec<u8>), Abort> {
        self.tell(request, &[]);
        fetch(&mut self.link())
    }
}

impl Turns for Driver {
    fn await_turn(&mut self) -> Result<(), Abort> {
        self.ask::<()>(&Request::Turn).map(drop)
    }

    fn passed(&mut self) {
        self.tell(&Request::Passed, &[]);
    }
}

impl Transport for Driver {
    fn write(&mut self, to: usize, parts: &[&[u8]]) {
        self.tell(&Request::Write { to }, &parts.concat());
    }

    fn read(&mut self, from: usize, buffer: &mut [u8], wait: Duration) -> Result<usize, Fault> {
        let request = Request::Read { from, most: buffer.len().min(LONGEST_READ), wait };
        let (arrival, bytes): (Arrival, _) =
            self.ask(&request).map_err(|lost| Fault::Disconnected(lost.to_string()))?;
        self.is_peer_busy = arrival.map_err(Fault::Disconnected)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        Ok(bytes.len())
    }

    fn is_busy(&mut self, _peer: usize) -> bool {
        self.is_peer_busy
    }

    fn flush(&mut self, _wait: Duration) -> Option<(usize, usize)> {
        // A failure shows at the next read.
        drop(self.link().flush());
        None
    }

    fn close(&mut self, _wait: Duration) {}

    /// The driver counts them.
    fn bytes_sent(&self) -> u64 {
        0
    }
}
