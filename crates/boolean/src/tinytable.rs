//! TinyTable for two parties (Damgård, Nielsen, Nielsen and Ranellucci, ePrint 2016/695).
//!
//! An AND gate costs each party one bit: its share of the row that the masked operands select.

use std::array::from_fn;

use algebra::blocks::{PIECE, spread};
use bytemuck::{Pod, cast_slice};
use net::{Abort, Mesh, Step};

use crate::minimac::Commitments;
use crate::tables::{Gates, ROWS, row};
use crate::{Bits, Circuit, MacLog, Pads, Plain, TinyOt, exchange};

pub const ENTRIES: Step = Step::new("TinyTable: entries");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MacScheme {
    /// A random 64-bit tag for each value of each entry (the paper's section 2).
    StoredTags,
    /// MAC = key ⊕ entry·Δ, opened in a batch (section 3).
    Linear,
    /// One MAC for each block of entries (section 6).
    MiniMac,
}

/// The tables for one evaluation, which consumes them.
pub struct TinyTable<'c> {
    circuit: &'c Circuit,
    instances: usize,
    /// Row by row, and in a row gate by gate.
    shares: Plain,
    macs: Macs,
}

enum Macs {
    /// This party's tag, and the peer's for either share. They lie gate by gate, so that an
    /// evaluation reads memory in order.
    Stored(Vec<[[u64; 3]; ROWS]>),
    Linear {
        mine: Vec<u128>,
        keys: Vec<u128>,
    },
    MiniMac(Commitments),
}

impl<'c> TinyTable<'c> {
    /// Takes the masks of the input wires, and gives those of the output wires too. Each AND gate
    /// takes a triple and a random bit.
    pub fn prepare(
        mesh: &mut Mesh,
        party: &mut TinyOt,
        scheme: MacScheme,
        circuit: &'c Circuit,
        instances: usize,
        masks: Vec<Bits>,
    ) -> Result<(Self, Vec<Bits>), Abort> {
        if mesh.parties() != 2 {
            return Err(Abort::Local("TinyTable is for two parties".into()));
        }
        party.making(mesh, |party, mesh| {
            let (mut gates, one) =
                (Gates::default(), party.constants(&Plain::filled(true, instances)));
            let output_masks = circuit.evaluate(masks, one, |left, right| {
                party.random(mesh, left.len()).inspect(|results| gates.push(&left, &right, results))
            })?;
            let entries = Bits::concat(&gates.rows(mesh, party)?);
            let macs = Macs::new(mesh, party, scheme, &entries)?;
            Ok((Self { circuit, instances, shares: entries.plain, macs }, output_masks))
        })
    }

    /// What this party holds for the gates.
    pub fn stored_bytes(&self) -> usize {
        self.shares.bytes().len()
            + match &self.macs {
                Macs::Stored(tags) => size_of_val(&tags[..]),
                Macs::Linear { mine, keys } => size_of_val(&mine[..]) + size_of_val(&keys[..]),
                Macs::MiniMac(commitments) => commitments.stored_bytes(),
            }
    }

    /// From masked inputs to masked outputs, in a round for each layer of AND gates. They may be
    /// false until the key's next check.
    pub fn evaluate(
        mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        masked: Vec<Plain>,
    ) -> Result<Vec<Plain>, Abort> {
        let (one, mut done) = (Bits::clear(Plain::filled(false, self.instances)), 0);
        let outputs = self.circuit.evaluate(
            masked.into_iter().map(Bits::clear).collect(),
            one,
            |left, right| {
                let (first, operands) = (done, [&left.plain, &right.plain]);
                done += left.len();
                party.guarded(|party| self.open(mesh, party, first, operands)).map(Bits::clear)
            },
        )?;
        if let Macs::MiniMac(commitments) = self.macs {
            party.guarded(|party| commitments.check(mesh, party.offset(), &self.shares))?;
        } else {
            // Wiping the tables is part of their cost.
            party.making(mesh, |_, _| {
                drop(self);
                Ok(())
            })?;
        }
        Ok(outputs.into_iter().map(|wire| wire.plain).collect())
    }

    /// Opens the rows that the masked operands select, of the gates from `first` on.
    fn open(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        first: usize,
        [alpha, beta]: [&Plain; 2],
    ) -> Result<Plain, Abort> {
        let (gates, count) = (self.shares.len() / ROWS, alpha.len());
        let start = |row: usize| row * gates + first;
        let [a, b, c, d] = from_fn(|row| self.shares.slice(start(row)..start(row) + count));
        let shares = select(alpha, select(beta, a, b), select(beta, c, d));
        let all = exchange::broadcast(mesh, ENTRIES, &shares)?;
        let claimed = &all[1 - mesh.me()];
        let claim = |i: usize| (start(row(alpha.get(i), beta.get(i))) + i, claimed.get(i));
        match &mut self.macs {
            Macs::Stored(tags) => log(party.log(0), count, |i| {
                let tags = &tags[first + i][row(alpha.get(i), beta.get(i))];
                (tags[0], tags[1 + usize::from(claimed.get(i))])
            }),
            Macs::Linear { mine, keys } => {
                let offset = party.offset();
                log(party.log(0), count, |i| {
                    let (at, bit) = claim(i);
                    (mine[at], keys[at] ^ offset & spread(bit))
                });
            }
            Macs::MiniMac(commitments) => commitments.opened.extend((0..count).map(claim)),
        }
        Ok(exchange::sum(all))
    }
}

fn select(condition: &Plain, mut if_zero: Plain, mut if_one: Plain) -> Plain {
    if_one ^= &if_zero;
    if_zero ^= &(&if_one & condition);
    if_zero
}

/// Adds this party's MAC on each entry, and the one that it expects. They are hashed in pieces that
/// stay in the cache, and that get BLAKE3's full speed.
fn log<T: Pod>(log: &mut MacLog, count: usize, macs: impl Fn(usize) -> (T, T)) {
    let [sent, expected] = &mut [(); 2].map(|()| vec![T::zeroed(); PIECE.min(count)]);
    for first in (0..count).step_by(PIECE) {
        let len = PIECE.min(count - first);
        for (i, (sent, expected)) in sent[..len].iter_mut().zip(&mut *expected).enumerate() {
            (*sent, *expected) = macs(first + i);
        }
        log.sent.add(blake3::hash(cast_slice(&sent[..len])).as_bytes());
        log.expected.add(blake3::hash(cast_slice(&expected[..len])).as_bytes());
    }
}

impl Macs {
    fn new(
        mesh: &mut Mesh,
        party: &mut TinyOt,
        scheme: MacScheme,
        entries: &Bits,
    ) -> Result<Self, Abort> {
        let (mine, keys, offset) = (entries.macs(0), entries.keys(0), party.offset());
        match scheme {
            MacScheme::Linear => {
                return Ok(Self::Linear { mine: mine.to_vec(), keys: keys.to_vec() });
            }
            MacScheme::MiniMac => return Commitments::new(mesh, party, entries).map(Self::MiniMac),
            MacScheme::StoredTags => {}
        }
        // Figure 8, with each entry's index as the hash's tweak.
        let coin = mesh.toss_coin()?.random();
        let mut hashes = Pads::new(mesh, coin, 1 - mesh.me());
        let [mut tags, mut if_zero, mut if_one] = [(); 3].map(|()| vec![0; entries.len()]);
        hashes.of_macs.apply(mine, [(0, &mut tags)]);
        hashes.of_keys.apply(keys, [(0, &mut if_zero), (offset, &mut if_one)]);
        let (gates, entry) =
            (entries.len() / ROWS, |at: usize| [tags[at], if_zero[at], if_one[at]]);
        let rows = |gate| from_fn(|row| entry(row * gates + gate).map(|tag| tag as u64));
        Ok(Self::Stored((0..gates).map(rows).collect()))
    }
}
