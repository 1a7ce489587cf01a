//! Sorts gates into layers, and wires into slots.

use super::{CONSTANTS, Circuit, Layer};

/// Numbers wires in the order in which they are made.
pub(super) struct Builder {
    input_widths: Vec<usize>,
    layers: Vec<Layer>,
    depths: Vec<u32>,
    uses: Vec<u32>,
}

impl Builder {
    pub fn new(input_widths: Vec<usize>) -> Self {
        let wires = CONSTANTS + input_widths.iter().sum::<usize>();
        let (depths, uses) = (vec![0; wires], vec![0; wires]);
        Self { input_widths, layers: vec![Layer::default()], depths, uses }
    }

    pub fn xor(&mut self, x: u32, y: u32) -> u32 {
        let (z, layer) = self.place(x, y, 0);
        layer.xors.push([x, y, z]);
        z
    }

    pub fn and(&mut self, x: u32, y: u32) -> u32 {
        let (z, layer) = self.place(x, y, 1);
        layer.ands.push([x, y, z]);
        z
    }

    fn place(&mut self, x: u32, y: u32, deeper: u32) -> (u32, &mut Layer) {
        let depth = self.depths[x as usize].max(self.depths[y as usize]) + deeper;
        self.uses[x as usize] += 1;
        self.uses[y as usize] += 1;
        self.uses.push(0);
        self.depths.push(depth);
        if self.layers.len() == depth as usize {
            self.layers.push(Layer::default());
        }
        (self.depths.len() as u32 - 1, &mut self.layers[depth as usize])
    }

    pub fn finish(self, output_widths: Vec<usize>, outputs: &[u32]) -> Circuit {
        let Self { input_widths, mut layers, mut uses, .. } = self;
        outputs.iter().for_each(|&wire| uses[wire as usize] += 1);
        let mut slots = CONSTANTS + input_widths.iter().sum::<usize>();
        let mut slot_of: Vec<u32> = (0..uses.len() as u32).collect();
        let (mut free, mut last_uses) = (Vec::new(), Vec::new());
        for gate in layers.iter_mut().flat_map(|layer| layer.ands.iter_mut().chain(&mut layer.xors))
        {
            let [x, y, z] = gate.map(|wire| wire as usize);
            for operand in [x, y] {
                uses[operand] -= 1;
                last_uses.push(uses[operand] == 0);
                if uses[operand] == 0 {
                    free.push(slot_of[operand]);
                }
            }
            slot_of[z] = free.pop().unwrap_or_else(|| {
                slots += 1;
                slots as u32 - 1
            });
            *gate = [x, y, z].map(|wire| slot_of[wire]);
        }
        for &wire in outputs {
            uses[wire as usize] -= 1;
            last_uses.push(uses[wire as usize] == 0);
        }
        let outputs = outputs.iter().map(|&wire| slot_of[wire as usize]).collect();
        Circuit { input_widths, output_widths, layers, outputs, last_uses, slots }
    }
}
