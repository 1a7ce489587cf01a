//! BMR garbling with free XOR, on TinyOT (Hazay, Scholl and Soria-Vazquez, ePrint 2017/214).
//!
//! Each party has two labels for each wire, which differ by its TinyOT offset. A row of a gate
//! holds every party's label for the masked result, encrypted under all labels of the operands.
//!
//! While garbling, a wire is its secret mask with one more column: this party's label for a masked
//! 0. While evaluating, it is its masked value with a column of labels for each party.

use algebra::Gf128;
use algebra::blocks::{add_one_where, spread};
use bytemuck::{cast_slice_mut, cast_vec};
use net::{Abort, Check, Mesh, Step};
use symmetric::{OtHash, Prg};

use crate::tables::{Gates, ROWS, row};
use crate::{Bits, Circuit, Plain, TinyOt};

pub const GARBLED_ROWS: Step = Step::new("garbling: shares of rows");
pub const INPUT_LABELS: Step = Step::new("garbling: input labels");

pub const LABEL_IS_MINE: Check = Check("a garbled gate gave a label that is not one of the two");

/// Collects the gates of any number of circuits, to garble them all in the same few rounds.
#[derive(Default)]
pub struct Garbler {
    gates: Gates,
}

/// The labels for some input wires. Sending them consumes them: a second one would give the offset away.
pub struct InputLabels(Vec<u128>);

impl Garbler {
    /// Wires under these masks.
    pub fn wires(mut masks: Bits) -> Bits {
        let mut labels = vec![0; masks.len()];
        Prg::from_entropy().fill_bytes(cast_slice_mut(&mut labels));
        masks.columns.push(labels);
        masks
    }

    /// Wires that carry these very bits, as their masks. Their masked values are 0, and everyone
    /// may know the labels for that, so those are 0 too.
    pub fn fixed_wires(mut bits: Bits) -> Bits {
        bits.columns.push(vec![0; bits.len()]);
        bits
    }

    /// Takes wires apart again.
    pub fn masks_and_labels(mut wires: Bits) -> (Bits, InputLabels) {
        let labels = wires.columns.pop().unwrap_or_default();
        (wires, InputLabels(labels))
    }

    /// The number of the next gate.
    pub fn gates(&self) -> usize {
        self.gates.results.len()
    }

    /// Gives the circuit's output wires. Each AND gate takes a triple and a random bit.
    pub fn add(
        &mut self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        circuit: &Circuit,
        instances: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Abort> {
        let mut one = party.constants(&Plain::filled(true, instances));
        one.columns.push(vec![0; instances]);
        circuit.evaluate(inputs, one, |left, right| {
            let results = Self::wires(party.random(mesh, left.len())?);
            self.gates.push(&left, &right, &results);
            Ok(results)
        })
    }

    pub fn finish(mut self, mesh: &mut Mesh, party: &mut TinyOt) -> Result<Garbled, Abort> {
        let (me, parties, offset) = (mesh.me(), mesh.parties(), party.offset());
        let Gates { left, right, results } = &mut self.gates;
        let [us, vs, labels] =
            [left, right, results].map(|wires| wires.columns.pop().unwrap_or_default());
        let entries = self.gates.rows(mesh, party)?;
        let mut cipher = RowCipher::new(mesh);
        let mut rows = vec![0; ROWS * labels.len() * parties];
        for (alpha, beta) in [(false, false), (false, true), (true, false), (true, true)] {
            let entries = &entries[row(alpha, beta)];
            for (gate, own_share) in party.times_own_offset(entries).into_iter().enumerate() {
                let index = ROWS * gate + row(alpha, beta);
                let shares = &mut rows[index * parties..][..parties];
                shares[me] = labels[gate] ^ own_share;
                mesh.peers().enumerate().for_each(|(i, peer)| shares[peer] = entries.macs(i)[gate]);
                let operands =
                    [us[gate] ^ offset & spread(alpha), vs[gate] ^ offset & spread(beta)];
                cipher.add_pads(me, index, operands, shares);
            }
        }
        let rows = cast_vec(mesh.sum::<Gf128>(GARBLED_ROWS, cast_vec(rows))?);
        Ok(Garbled { me, parties, offset, labels, cipher, rows })
    }
}

/// Garbled gates. Evaluating them takes no round.
pub struct Garbled {
    me: usize,
    parties: usize,
    offset: u128,
    /// This party's, for a masked 0 from each gate.
    labels: Vec<u128>,
    cipher: RowCipher,
    /// By gate, row and party.
    rows: Vec<u128>,
}

impl Garbled {
    /// Swaps the labels for these masked values, in one round, and gives the wires. Everyone must be
    /// known to have the same values.
    pub fn enter(
        &self,
        mesh: &mut Mesh,
        inputs: Vec<(InputLabels, Plain)>,
    ) -> Result<Vec<Bits>, Abort> {
        let plain = Plain::concat(inputs.iter().map(|(_, masked)| masked));
        let mut mine: Vec<u128> =
            inputs.iter().flat_map(|(labels, _)| &labels.0).copied().collect();
        assert_eq!(mine.len(), plain.len());
        add_one_where(&mut mine, self.offset, plain.words());
        let mut columns =
            mesh.swap(INPUT_LABELS, &vec![mine.clone(); self.parties - 1], mine.len())?;
        columns.insert(self.me, mine);
        Ok(Bits { plain, columns }.split(inputs.iter().map(|(_, masked)| masked.len())))
    }

    /// `first_gate` is the number that the circuit's first gate got from the [`Garbler`].
    pub fn evaluate(
        &mut self,
        first_gate: usize,
        circuit: &Circuit,
        instances: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Abort> {
        let (mut gates, mut labels) = (first_gate.., vec![0; self.parties]);
        let one = Bits {
            plain: Plain::filled(false, instances),
            columns: vec![vec![0; instances]; self.parties],
        };
        circuit.evaluate(inputs, one, |u, v| {
            let (mut columns, mut masked) = (u.zeros(0).columns, Vec::new());
            for (i, gate) in (0..u.len()).zip(&mut gates) {
                let index = ROWS * gate + row(u.plain.get(i), v.plain.get(i));
                labels.copy_from_slice(&self.rows[index * self.parties..][..self.parties]);
                for (party, (u, v)) in u.columns.iter().zip(&v.columns).enumerate() {
                    self.cipher.add_pads(party, index, [u[i], v[i]], &mut labels);
                }
                let difference = labels[self.me] ^ self.labels[gate];
                LABEL_IS_MINE.require((difference == 0) | (difference == self.offset))?;
                masked.push(difference != 0);
                columns.iter_mut().zip(&labels).for_each(|(column, &label)| column.push(label));
            }
            Ok(Bits { plain: Plain::from_iter(masked), columns })
        })
    }
}

/// Hashes labels under public keys for each party. The tweak numbers the gate, the row, the side
/// and the party whose label is hidden.
struct RowCipher {
    hashes: Vec<OtHash>,
    labels: Vec<u128>,
    pads: Vec<u128>,
}

impl RowCipher {
    fn new(mesh: &mut Mesh) -> Self {
        let parties = mesh.parties();
        let hashes = (0..parties).map(|_| OtHash::new(mesh.fresh_hash("rows").block())).collect();
        Self { hashes, labels: vec![0; 2 * parties], pads: vec![0; 2 * parties] }
    }

    fn add_pads(&mut self, party: usize, index: usize, [u, v]: [u128; 2], row: &mut [u128]) {
        let parties = row.len();
        self.labels[..parties].fill(u);
        self.labels[parties..].fill(v);
        let first_tweak = (2 * parties * index) as u64;
        self.hashes[party].at(first_tweak).apply(&self.labels, [(0, &mut self.pads)]);
        let (of_u, of_v) = self.pads.split_at(parties);
        row.iter_mut().zip(of_u).zip(of_v).for_each(|((block, u), v)| *block ^= u ^ v);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use net::testing::World;

    use super::{ROWS, RowCipher};

    #[test]
    fn equal_labels_get_other_pads_for_each_gate_row_side_and_recipient() {
        const PARTIES: usize = 3;
        const GATES: usize = 5;
        let run = World::new(PARTIES).run(|mesh| {
            let (mut cipher, mut pads) = (RowCipher::new(mesh), HashSet::new());
            for index in 0..GATES * ROWS {
                // The pads of label 9 cancel, which leaves those of one side.
                for side in [[[1, 9], [2, 9]], [[9, 1], [9, 2]]] {
                    let mut row = [0; PARTIES];
                    for labels in side {
                        cipher.add_pads(0, index, labels, &mut row);
                    }
                    pads.extend(row);
                }
            }
            Ok(pads.len())
        });
        assert_eq!(run.values(), [GATES * ROWS * 2 * PARTIES; PARTIES]);
    }
}
