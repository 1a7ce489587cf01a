//! Lowers `select` to gates: a binary search for the key at a rank, from its top bit down.
//! `docs/spec/selection.md` has the derivation.
//!
//! The rows are cut into *lanes* of equal length, and one circuit works across all lanes. So the
//! keys' planes, which take most of the memory, are never copied.

use boolean::{Adder, Netlist, Wire};
use ir::{BitWidth, Op};
use spdz::sort::index_bits;

use super::lower::Lowering;
use super::words::{Word, extended, is_few};

/// So many bits add up to a word that has no value to spare.
const KEY_LANES: usize = 31;
const FOLD_LANES: usize = 32;

/// Instructions of the shape `batch` × `length`, which together hold each batch's rows.
struct Lanes {
    arrays: Vec<usize>,
    batch: usize,
    length: usize,
}

/// For each lane, whether its rows lie below either end of the range that is still searched. The
/// `newer` end is the lower one if the answer's last bit was 1.
struct Ends {
    /// With a plane for each lane. `None` before the first step, when no row is below the newer end
    /// and all are below the older.
    newer: Option<usize>,
    older: Option<usize>,
    last_bit: Option<usize>,
}

impl Ends {
    fn wires(&self, netlist: &mut Netlist, lane: usize) -> [Wire; 3] {
        [
            (self.newer, lane, Wire::ZERO),
            (self.older, lane, Wire::ONE),
            (self.last_bit, 0, Wire::ONE),
        ]
        .map(|(array, plane, first)| array.map_or(first, |array| netlist.input([array, plane])))
    }
}

impl Lowering<'_> {
    /// Its operands and its result are in the field.
    pub fn selection(&mut self, op: &Op) -> usize {
        let Op::Select { key, a, batch, rows, bits, next } = *op else {
            unreachable!("it is a selection")
        };
        let keys = self.lanes(key, [batch, rows], KEY_LANES, Wire::ONE, |this, view, len| {
            let cells = this.emit(view, len, 0, false);
            this.unmask_as_shares(cells, bits)
        });
        let mut parts = Vec::new();
        for offset in (0..self.instructions[a].len).step_by(batch) {
            let view = Op::View { a, offset, shape: vec![batch], strides: vec![1] };
            let cells = self.emit(view, batch, 0, false);
            let rank = self.unmask_as_shares(cells, index_bits(rows).max(1));
            let (found, ends) = self.search(&keys, rank, bits, next);
            parts.push(found);
            parts.extend(next.then(|| self.following(&keys, rank, found, &ends)));
        }
        let len = parts.len() * batch;
        let array = self.rearrange(Op::Concat { parts, outer: 1 }, len, bits);
        self.word_to_field(Word { array, bit_width: BitWidth::unsigned(bits) })
    }

    /// The key at `rank`. Each bit takes three AND gates a row: one for each end, and one to count.
    /// The ends are brought up to date after the last bit only if the `next` key is wanted.
    fn search(&mut self, keys: &Lanes, rank: usize, bits: usize, next: bool) -> (usize, Ends) {
        let (mut ends, mut answer) =
            (Ends { newer: None, older: None, last_bit: None }, Vec::new());
        for position in (0..bits).rev() {
            let (middle, count) = self.counted(keys, |netlist, lane| {
                let [newer, older, last_bit] = ends.wires(netlist, lane);
                let bit = netlist.input([keys.arrays[lane], position]);
                let differs = netlist.xor(bit, last_bit);
                netlist.select(differs, older, newer)
            });
            let netlist = &mut Netlist::default();
            let [rank, count] = [rank, count].map(|array| self.all_wires(netlist, array));
            let is_one = !less(netlist, adder_for(keys.batch), rank, count);
            let bit = self.shared_gates(netlist, &[is_one], keys.batch);
            answer.push(bit);
            if position == 0 && !next {
                break;
            }

            let (netlist, bit) = (&mut Netlist::default(), self.for_each_row(bit, keys));
            let kept = Vec::from_iter((0..keys.arrays.len()).map(|lane| {
                let ([newer, older, last_bit], bit) =
                    (ends.wires(netlist, lane), netlist.input([bit, 0]));
                let differs = netlist.xor(bit, last_bit);
                netlist.select(differs, newer, older)
            }));
            let older = self.shared_gates(netlist, &kept, keys.batch * keys.length);
            ends = Ends { newer: Some(middle), older: Some(older), last_bit: Some(bit) };
        }
        let netlist = &mut Netlist::default();
        let wires = Vec::from_iter(answer.iter().rev().map(|&bit| netlist.input([bit, 0])));
        (self.shared_gates(netlist, &wires, keys.batch), ends)
    }

    /// The key after the one that was `found`: the same again if it has more rows, or else the
    /// least of the greater ones. That takes two AND gates for each bit of a row.
    fn following(&mut self, keys: &Lanes, rank: usize, found: usize, ends: &Ends) -> usize {
        let (passed, count) = self.counted(keys, |netlist, lane| {
            let [newer, older, last_bit] = ends.wires(netlist, lane);
            netlist.select(last_bit, older, newer)
        });
        let (netlist, len) = (&mut Netlist::default(), keys.batch * keys.length);
        let flagged = Vec::from_iter(keys.arrays.iter().enumerate().map(|(lane, &array)| {
            [self.all_wires(netlist, array), vec![netlist.input([passed, lane])]].concat()
        }));
        let wires = least(netlist, adder_for(len), flagged);
        let across = self.shared_gates(netlist, &wires, len);
        let greater = self.folded(across, [keys.batch, keys.length], Wire::ONE, least);

        let (netlist, adder) = (&mut Netlist::default(), adder_for(keys.batch));
        let [rank, count, found, mut greater] =
            [rank, count, found, greater].map(|array| self.all_wires(netlist, array));
        let is_last = greater.pop().expect("the flag is its top bit");
        let width = rank.len() + 1;
        let (rank, zero) = (extended(rank, false, width), vec![Wire::ZERO; width]);
        let next_rank = netlist.sum(adder, &rank, &zero, Wire::ONE);
        let repeats = less(netlist, adder, next_rank, count);
        let stays = netlist.or(repeats, is_last);
        let wires = chosen(netlist, stays, &found, &greater);
        self.shared_gates(netlist, &wires, keys.batch)
    }

    /// A flag for each row, with a plane for each lane, and how many are set in each batch.
    fn counted(
        &mut self,
        keys: &Lanes,
        flag: impl Fn(&mut Netlist, usize) -> Wire,
    ) -> (usize, usize) {
        let (netlist, len) = (&mut Netlist::default(), keys.batch * keys.length);
        let flags = Vec::from_iter((0..keys.arrays.len()).map(|lane| flag(netlist, lane)));
        let (flags, netlist) = (self.shared_gates(netlist, &flags, len), &mut Netlist::default());
        let words = self.all_wires(netlist, flags).into_iter().map(|flag| vec![flag]).collect();
        let wires = total(netlist, Adder::Ripple, words);
        let across = self.shared_gates(netlist, &wires, len);
        (flags, self.folded(across, [keys.batch, keys.length], Wire::ZERO, total))
    }

    /// Combines the words of each batch into one. Those of `filler` bits must change nothing.
    fn folded(
        &mut self,
        mut array: usize,
        [batch, mut rows]: [usize; 2],
        filler: Wire,
        combine: fn(&mut Netlist, Adder, Vec<Vec<Wire>>) -> Vec<Wire>,
    ) -> usize {
        while rows > 1 {
            let (netlist, planes) = (&mut Netlist::default(), self.instructions[array].planes);
            let lanes = self.lanes(array, [batch, rows], FOLD_LANES, filler, |this, view, len| {
                this.rearrange(view, len, planes)
            });
            let words = lanes.arrays.iter().map(|&lane| self.all_wires(netlist, lane)).collect();
            let wires = combine(netlist, adder_for(batch * lanes.length), words);
            (array, rows) =
                (self.shared_gates(netlist, &wires, batch * lanes.length), lanes.length);
        }
        array
    }

    /// `planes_of` gets a view of `a` and its length. The last lane is filled up with `filler`.
    fn lanes(
        &mut self,
        a: usize,
        [batch, rows]: [usize; 2],
        most: usize,
        filler: Wire,
        planes_of: impl Fn(&mut Self, Op, usize) -> usize,
    ) -> Lanes {
        let length = rows.div_ceil(most);
        let lane = |offset: usize| {
            let count = length.min(rows - offset);
            let (shape, strides) = (vec![batch, count], vec![rows as isize, 1]);
            let array = planes_of(self, Op::View { a, offset, shape, strides }, batch * count);
            if count == length {
                return array;
            }
            let (planes, spare) = (self.instructions[array].planes, batch * (length - count));
            let rest = self.shared_gates(&Netlist::default(), &vec![filler; planes], spare);
            let filled = Op::Concat { parts: vec![array, rest], outer: batch };
            self.rearrange(filled, batch * length, planes)
        };
        Lanes { arrays: (0..rows).step_by(length).map(lane).collect(), batch, length }
    }

    fn for_each_row(&mut self, a: usize, &Lanes { batch, length, .. }: &Lanes) -> usize {
        let view = Op::View { a, offset: 0, shape: vec![batch, length], strides: vec![1, 0] };
        if batch == 1 { a } else { self.rearrange(view, batch * length, 1) }
    }

    fn all_wires(&self, netlist: &mut Netlist, array: usize) -> Vec<Wire> {
        (0..self.instructions[array].planes).map(|plane| netlist.input([array, plane])).collect()
    }

    /// Never garbled, since so many garbled gates would not fit in memory.
    fn shared_gates(&mut self, netlist: &Netlist, outputs: &[Wire], len: usize) -> usize {
        let (circuit, inputs) = netlist.compile(outputs);
        self.gates(circuit.into(), inputs, len, false)
    }
}

fn adder_for(len: usize) -> Adder {
    if is_few(len) { Adder::Prefix } else { Adder::Ripple }
}

/// Of two words without signs.
fn less(netlist: &mut Netlist, adder: Adder, a: Vec<Wire>, b: Vec<Wire>) -> Wire {
    let width = a.len().max(b.len());
    let [a, b] = [a, b].map(|word| extended(word, false, width + 1));
    netlist.difference(adder, &a, &b)[width]
}

fn chosen(netlist: &mut Netlist, condition: Wire, if_one: &[Wire], if_zero: &[Wire]) -> Vec<Wire> {
    if_one.iter().zip(if_zero).map(|(&x, &y)| netlist.select(condition, x, y)).collect()
}

fn least(netlist: &mut Netlist, adder: Adder, mut words: Vec<Vec<Wire>>) -> Vec<Wire> {
    if words.len() == 1 {
        return words.remove(0);
    }
    let halves = [words.split_off(words.len() / 2), words];
    let [a, b] = halves.map(|half| least(netlist, adder, half));
    let is_less = less(netlist, adder, a.clone(), b.clone());
    chosen(netlist, is_less, &a, &b)
}

/// Column by column, in full adders. Their sums are XORs, so a whole column takes one round.
fn total(netlist: &mut Netlist, _: Adder, words: Vec<Vec<Wire>>) -> Vec<Wire> {
    let (mut sums, mut column) = (Vec::new(), Vec::new());
    loop {
        column.extend(words.iter().filter_map(|word| word.get(sums.len())));
        let Some(mut sum) = column.pop() else { return sums };
        let add = |pair: &[Wire]| {
            let [a, b] = [0, 1].map(|at| [*pair.get(at).unwrap_or(&Wire::ZERO), Wire::ZERO]);
            let both = netlist.sum(Adder::Ripple, &a, &b, sum);
            sum = both[0];
            both[1]
        };
        column = column.chunks(2).map(add).collect();
        sums.push(sum);
    }
}
