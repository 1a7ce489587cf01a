//! A bounded set of connections, shared fairly among the addresses that they come from.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr, Shutdown, TcpStream};
use std::sync::{Arc, Mutex};

use crate::tls::locked;

/// Who makes way when all slots are taken. It is always one from the source that has the most.
#[derive(Clone, Copy)]
pub enum Eviction {
    /// So a newcomer is always heard.
    Oldest,
    /// But only for a source that has at least two fewer, so that equals do not displace each other.
    Newest,
}

pub struct Slots {
    capacity: usize,
    eviction: Eviction,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    next: u64,
    /// In the order of their arrival.
    entries: BTreeMap<u64, (IpAddr, Vec<Arc<TcpStream>>)>,
}

/// Is given back when dropped. If it is taken away earlier, its sockets are shut down.
pub struct Slot<'a> {
    slots: &'a Slots,
    number: u64,
}

/// One subscriber has a whole IPv6 network, often of 56 bits.
fn source(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 72 << 72).into(),
        address => address,
    }
}

fn close(sockets: &[Arc<TcpStream>]) {
    for socket in sockets {
        let _ = socket.shutdown(Shutdown::Both);
    }
}

impl Slots {
    pub fn new(capacity: usize, eviction: Eviction) -> Self {
        Self { capacity, eviction, table: Mutex::default() }
    }

    pub fn take(&self, from: IpAddr, socket: &Arc<TcpStream>) -> Option<Slot<'_>> {
        let (mut table, from) = (locked(&self.table), source(from));
        if table.next == u64::MAX {
            return None;
        }
        if table.entries.len() >= self.capacity {
            let evicted = self.choose(&table, from)?;
            close(&table.entries.remove(&evicted)?.1);
        }
        let number = table.next;
        table.next += 1;
        table.entries.insert(number, (from, vec![Arc::clone(socket)]));
        Some(Slot { slots: self, number })
    }

    /// Takes all slots away, and gives out no more.
    pub fn close(&self) {
        let mut table = locked(&self.table);
        table.next = u64::MAX;
        std::mem::take(&mut table.entries).values().for_each(|(_, sockets)| close(sockets));
    }

    fn choose(&self, table: &Table, newcomer: IpAddr) -> Option<u64> {
        let mut counts = HashMap::from([(newcomer, 0)]);
        table.entries.values().for_each(|(from, _)| *counts.entry(*from).or_default() += 1);
        let most: usize = *counts.values().max()?;
        let heaviest = table.entries.iter().filter(|(_, (from, _))| counts[from] == most);
        let mut numbers = heaviest.map(|(&number, _)| number);
        match self.eviction {
            Eviction::Oldest => numbers.next(),
            Eviction::Newest => numbers.next_back().filter(|_| most >= counts[&newcomer] + 2),
        }
    }
}

impl Slot<'_> {
    pub fn is_held(&self) -> bool {
        locked(&self.slots.table).entries.contains_key(&self.number)
    }

    /// Makes another socket share this slot's fate. Gives `None` if the slot is gone.
    pub fn add(&self, socket: &Arc<TcpStream>) -> Option<()> {
        locked(&self.slots.table).entries.get_mut(&self.number)?.1.push(Arc::clone(socket));
        Some(())
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        locked(&self.slots.table).entries.remove(&self.number);
    }
}
