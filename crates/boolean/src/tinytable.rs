//! TinyTable for two parties (Damgård, Nielsen, Nielsen and Ranellucci, ePrint 2016/695).
//!
//! An AND gate costs each party one bit: its share of the row that the masked operands select.

use algebra::blocks::spread;
use bytemuck::cast_slice;
use net::{Abort, Mesh, Step};

use crate::minimac::Commitments;
use crate::tables::{Gates, row};
use crate::{Bits, Circuit, Pads, Plain, TinyOt, exchange};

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
    Stored { mine: Vec<u64>, theirs: Vec<[u64; 2]> },
    Linear { mine: Vec<u128>, keys: Vec<u128> },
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
                Macs::Stored { mine, theirs } => size_of_val(&mine[..]) + size_of_val(&theirs[..]),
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
        let (gates, mut done) = (self.circuit.and_gates() * self.instances, 0);
        let one = Bits::clear(Plain::filled(false, self.instances));
        let outputs = self.circuit.evaluate(
            masked.into_iter().map(Bits::clear).collect(),
            one,
            |left, right| {
                let rows =
                    left.plain.iter().zip(right.plain.iter()).map(|(alpha, beta)| row(alpha, beta));
                let indices: Vec<usize> =
                    rows.zip(done..).map(|(row, gate)| row * gates + gate).collect();
                done += indices.len();
                party.guarded(|party| self.open(mesh, party, &indices)).map(Bits::clear)
            },
        )?;
        if let Macs::MiniMac(commitments) = self.macs {
            party.guarded(|party| commitments.check(mesh, party.offset(), &self.shares))?;
        }
        Ok(outputs.into_iter().map(|wire| wire.plain).collect())
    }

    fn open(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        indices: &[usize],
    ) -> Result<Plain, Abort> {
        let all =
            exchange::broadcast(mesh, ENTRIES, &Plain::of(indices, |&at| self.shares.get(at)))?;
        let claims = indices.iter().copied().zip(all[1 - mesh.me()].iter());
        match &mut self.macs {
            Macs::Stored { mine, theirs } => {
                let log = party.log(0);
                let pairs = claims.map(|(i, bit)| (mine[i], theirs[i][usize::from(bit)]));
                let (mine, theirs): (Vec<u64>, Vec<u64>) = pairs.unzip();
                log.sent.add(cast_slice(&mine));
                log.expected.add(cast_slice(&theirs));
            }
            Macs::Linear { mine, keys } => {
                let (offset, log) = (party.offset(), party.log(0));
                let pairs = claims.map(|(i, bit)| (mine[i], keys[i] ^ offset & spread(bit)));
                let (mine, theirs): (Vec<u128>, Vec<u128>) = pairs.unzip();
                log.sent.add(cast_slice(&mine));
                log.expected.add(cast_slice(&theirs));
            }
            Macs::MiniMac(commitments) => commitments.opened.extend(claims),
        }
        Ok(exchange::sum(all))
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
        let both = |(zero, one): (u128, u128)| [zero as u64, one as u64];
        Ok(Self::Stored {
            mine: tags.into_iter().map(|tag| tag as u64).collect(),
            theirs: if_zero.into_iter().zip(if_one).map(both).collect(),
        })
    }
}
