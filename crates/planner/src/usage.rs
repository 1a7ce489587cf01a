//! What an instruction consumes in the Boolean domain, and sends there besides its share of rounds.

use boolean::{Circuit, Material, Shape};
use ir::Op;
use spdz::sort::quicksort::ample_comparisons;

use crate::placement::PlacedOp::{self, Listed};
use crate::placement::{BitOp, Entrance, Instruction, Masked};

/// Computing for each peer, on the machine that `benchmarks/README.md` describes.
const SECONDS_AN_AND: f64 = 60e-9;
const SECONDS_AN_XOR: f64 = 8e-9;
const SECONDS_A_GARBLED_AND: f64 = 900e-9;

#[derive(Clone, Default)]
pub struct Usage {
    pub material: Material,
    /// In GF(2¹²⁸). It is made during the run, and never stored.
    pub binary: binary::Needs,
    /// AND triples that an unlucky sort may need beyond those.
    pub spare_triples: usize,
    /// To each peer, beyond what making the material sends.
    pub bytes: u64,
    /// Of work that depends on no input but is not stored.
    pub making_rounds: u64,
    pub seconds: f64,
    /// Held from before the inputs to the end.
    pub garbled_bytes: u64,
}

impl Usage {
    pub fn of(instruction: &Instruction, instructions: &[Instruction], parties: usize) -> Self {
        let (len, peers, mut usage) = (instruction.len, parties - 1, Self::default());
        let bits = len * instruction.planes;
        match &instruction.op {
            Listed(Op::Input { .. }) => usage.masked_openings(bits),
            &PlacedOp::Boolean(BitOp::Garble { entrance, .. }) => {
                usage.masked_openings(if entrance == Entrance::Opened { bits } else { 0 });
                let labels = if entrance == Entrance::Mask { bits / (parties + 1) } else { bits };
                usage.bytes += 16 * labels as u64;
            }
            PlacedOp::Boolean(BitOp::Gates { circuit, masked, .. }) => {
                usage.gates(circuit, len);
                masked.inspect(|masked| usage.conversions(masked, len));
                if instruction.garbled {
                    let gates = circuit.and_gates() * len;
                    usage.material.tinyot.random = gates;
                    usage.bytes += (64 * parties * gates) as u64;
                    usage.seconds += gates as f64 * SECONDS_A_GARBLED_AND * parties as f64 / 2.0;
                    usage.garbled_bytes = (400 * parties * gates) as u64;
                }
            }
            PlacedOp::Boolean(BitOp::Tables { circuit, inputs }) => {
                usage.gates(circuit, len);
                usage.masked_openings((circuit.and_gates() + inputs.len()) * len);
                usage.making_rounds = 3;
            }
            PlacedOp::Boolean(BitOp::Cipher { cipher, keys, .. }) => {
                let needs = cipher.needs(instructions[keys[0][0]].len, len, parties);
                usage.material.tinyot = needs.demand;
                (usage.bytes, usage.making_rounds) = (needs.bytes, needs.making_rounds);
                usage.seconds = needs.seconds / peers as f64;
            }
            PlacedOp::Boolean(BitOp::Sort(sort)) => {
                let (rows, ample) = (
                    sort.tables.batch * sort.tables.rows,
                    ample_comparisons(sort.tables.batch, sort.tables.rows),
                );
                usage.conversions(&sort.keys, rows);
                usage.gates(&sort.unmask.0, rows);
                usage.gates(&sort.less.0, ample);
                usage.spare_triples = sort.less.0.and_gates() * (ample / 2 + 64);
            }
            PlacedOp::Boolean(BitOp::ToField { width, .. }) => {
                usage.material.complete = width * len
            }
            _ => {}
        }
        if let Some((work, count)) = instruction.binary_work(instructions) {
            usage.binary = work.needs(count);
            usage.material.tinyot.random = usage.binary.random_bits;
        }
        usage.seconds *= peers as f64;
        usage
    }

    pub fn add(&mut self, other: &Self) {
        self.material.add(&other.material);
        self.binary.add(&other.binary);
        self.spare_triples += other.spare_triples;
        self.bytes += other.bytes;
        self.making_rounds += other.making_rounds;
        self.seconds += other.seconds;
        self.garbled_bytes += other.garbled_bytes;
    }

    /// What must be stored for one run, since a key from disk makes no more.
    pub fn kit(&self) -> Material {
        let mut material = self.material.clone();
        material.tinyot.add_triples(Shape::AND, self.spare_triples);
        material
    }

    fn conversions(&mut self, masked: &Masked, count: usize) {
        self.material.add(&match masked.wraps {
            true => Material { elements: count, ..Material::default() },
            false => Material::of_numbers(masked.low, count),
        });
    }

    fn masked_openings(&mut self, bits: usize) {
        self.material.tinyot.random += bits;
        self.bytes += bits as u64 / 8;
    }

    fn gates(&mut self, circuit: &Circuit, count: usize) {
        self.material.tinyot.add_triples(Shape::AND, circuit.and_gates() * count);
        self.bytes += (circuit.and_gates() * count / 4) as u64;
        self.seconds += count as f64
            * (circuit.and_gates() as f64 * SECONDS_AN_AND
                + circuit.xor_gates() as f64 * SECONDS_AN_XOR);
    }
}
