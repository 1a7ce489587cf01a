//! A circuit of XOR and AND gates, in layers by AND depth.

mod bristol;
mod layout;
mod netlist;
mod walk;
pub mod words;

use bytemuck::cast_slice;
use symmetric::{Digest, Hash};

pub use self::bristol::Malformed;
pub use self::netlist::{Netlist, Wire};
pub use self::walk::Walk;

/// Two operands and the result.
type Gate = [u32; 3];

/// The constants come before the inputs. With them NOT is an XOR, and a copy is no gate at all.
const ZERO: u32 = 0;
const ONE: u32 = 1;
const CONSTANTS: usize = 2;

/// Gates name *slots*, each of which holds a wire only until its last use.
#[derive(Debug, PartialEq, Eq)]
pub struct Circuit {
    input_widths: Vec<usize>,
    output_widths: Vec<usize>,
    /// Only the first has no AND gates.
    layers: Vec<Layer>,
    outputs: Vec<u32>,
    /// For each operand of each gate in turn, and then for each output: whether it is read no more.
    last_uses: Vec<bool>,
    slots: usize,
}

/// AND gates that are independent of each other, and then the XOR gates that wait for them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Layer {
    ands: Vec<Gate>,
    xors: Vec<Gate>,
}

impl Circuit {
    pub fn input_widths(&self) -> &[usize] {
        &self.input_widths
    }

    pub fn output_widths(&self) -> &[usize] {
        &self.output_widths
    }

    pub fn input_bits(&self) -> usize {
        self.input_widths.iter().sum()
    }

    pub fn and_gates(&self) -> usize {
        self.layers.iter().map(|layer| layer.ands.len()).sum()
    }

    pub fn and_depth(&self) -> usize {
        self.layers.len() - 1
    }

    pub fn digest(&self) -> Digest {
        let mut hash = Hash::new("Boolean circuit");
        for widths in [&self.input_widths, &self.output_widths] {
            hash.add_number(widths.len());
            for &width in widths {
                hash.add_number(width);
            }
        }
        for gates in self.layers.iter().flat_map(|layer| [&layer.ands, &layer.xors]) {
            hash.add_number(gates.len()).add(cast_slice(gates));
        }
        hash.with(cast_slice(&self.outputs)).digest()
    }

    pub fn xor_gates(&self) -> usize {
        self.layers.iter().map(|layer| layer.xors.len()).sum()
    }

    /// The AND gates of each layer that has any.
    pub fn and_layers(&self) -> impl Iterator<Item = usize> {
        self.layers[1..].iter().map(|layer| layer.ands.len())
    }

    /// The most wires that an evaluation holds at once.
    pub fn live_wires(&self) -> usize {
        self.slots
    }

    /// Roughly the bytes that each party needs for one instance, on the hungriest engine.
    pub fn memory_estimate(&self, parties: usize) -> u64 {
        // How many secret bits are held at once for each of these, copies included.
        let held = [
            (4, self.input_bits()),
            (2, self.slots),
            (3, self.outputs.len()),
            (20, self.and_gates()),
        ];
        let bits: u64 = held.iter().map(|&(each, count)| each * count as u64).sum();
        bits * 16 * (2 * parties as u64 - 1)
    }
}
