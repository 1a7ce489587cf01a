//! Products that share the inputs' round.
//!
//! If both factors are inputs, their masks are multiplied while the masked inputs travel, and the
//! rest of the product is local. That saves a round, for two local products.

use ir::{Op, product};

use crate::placement::PlacedOp::Listed;
use crate::placement::Placement;

/// Of the inputs, and of the products' terms. With more, the local work could outlast a round.
const MOST_ELEMENTS: usize = 1 << 16;

/// Their instructions. There are none if an input has a range to prove.
pub fn first_products(placement: &Placement) -> Vec<usize> {
    let instructions = &placement.instructions;
    let is_input = |number: usize| {
        let each = &instructions[number];
        matches!(each.op, Listed(Op::Input { .. })) && each.enters_the_field()
    };
    let mut inputs = 0_usize;
    for &number in placement.inputs.iter().filter(|&&number| is_input(number)) {
        inputs = inputs.saturating_add(match instructions[number].op {
            Listed(Op::Input { bounds: Some(_), enforce: true, .. }) => return Vec::new(),
            _ => instructions[number].len,
        });
    }
    let (mut products, mut terms) = (Vec::new(), 0_usize);
    for (number, instruction) in instructions.iter().enumerate() {
        let (a, b, inner) = match instruction.op {
            Listed(Op::Mul { a, b }) => (a, b, 1),
            Listed(Op::Matmul { a, b, inner, .. }) => (a, b, inner),
            _ => continue,
        };
        if is_input(a) && is_input(b) && instruction.len > 0 && inner > 0 {
            products.push(number);
            terms = terms.saturating_add(product(&[instruction.len, inner]));
        }
    }
    if inputs.max(terms) <= MOST_ELEMENTS { products } else { Vec::new() }
}
