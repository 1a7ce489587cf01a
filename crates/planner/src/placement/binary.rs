//! The instructions of GF(2¹²⁸). They are reached through bits, so placement counts them as Boolean.

use binary::Work;
use ir::BinaryOp;

use super::lower::Lowering;
use super::{BitOp, Instruction, PlacedOp};

impl Lowering<'_> {
    pub fn binary(&mut self, mut op: BinaryOp, len: usize) -> usize {
        if let BinaryOp::FromBytes { a, .. } = &mut op {
            let planes = self.planes_of(*a, 8);
            *a = self.as_shares(planes);
        } else {
            let placed = |node: usize| self.words[node].expect("operands come first").array;
            op.operands_mut().into_iter().for_each(|operand| *operand = placed(*operand));
        }
        let planes = if matches!(op, BinaryOp::ToBytes { .. }) { 8 } else { 0 };
        self.emit(BitOp::Binary(op), len, planes, false)
    }
}

impl Instruction {
    /// Its work in GF(2¹²⁸), if that sends anything, and on how many elements.
    pub(crate) fn binary_work(&self, instructions: &[Self]) -> Option<(Work, usize)> {
        let PlacedOp::Boolean(BitOp::Binary(op)) = &self.op else { return None };
        Some(match *op {
            BinaryOp::FromBytes { bytes, .. } => (Work::Pack { width: 8 * bytes }, self.len),
            BinaryOp::ToBytes { a } => (Work::Unpack, instructions[a].len),
            BinaryOp::Linear { .. } => return None,
            BinaryOp::Mul { .. } => (Work::Multiply, self.len),
            BinaryOp::Inverse { .. } => (Work::Invert, self.len),
            BinaryOp::Lookup { a, bits, .. } => (Work::LookUp { bits }, instructions[a].len),
        })
    }
}
