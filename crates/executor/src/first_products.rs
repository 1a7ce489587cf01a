//! Inputs that share their round with the products of their masks.
//!
//! For inputs x = r + d and y = s + e, of which d and e are public, x·y = r·s + r·e + d·y.

use std::task::{Context, Poll, Waker};

use algebra::PrimeField;
use planner::Code;
use planner::placement::PlacedOp::Listed;
use planner::placement::Placement;
use planner::schedule::Slice;

use crate::arrays::Arrays;
use crate::backend::Backend;
use crate::inputs::FieldInputs;
use crate::local::{self, Array};
use crate::{Error, tasks};

pub fn enter_and_multiply<F: PrimeField, B: Backend<F>>(
    (code, placement): (&Code, &Placement),
    backend: &B,
    arrays: &mut Arrays<F, B::Cell>,
    FieldInputs { requests, values, places }: FieldInputs<F>,
    products: &[usize],
) -> Result<(), Error> {
    let (masks, mine) = backend.input_masks(&requests)?;
    for (&(number, _), cells) in places.iter().zip(masks) {
        arrays.field[number] = Array::Secret(cells.into());
    }
    let (masks, context) = (arrays.field.clone(), &mut Context::from_waker(Waker::noop()));
    let mut running = Vec::new();
    for &number in products {
        let instruction = &placement.instructions[number];
        let count = instruction.task.as_ref().expect("it is a product of secrets").count;
        let slice = Slice { instruction: number, elements: 0..count };
        let mut task = tasks::start(code, instruction, &slice, &masks, backend);
        match task.as_mut().poll(context) {
            Poll::Ready(piece) => arrays.collect(instruction, &slice, piece?),
            Poll::Pending => running.push((instruction, slice, task)),
        }
    }

    let masked = values.iter().flatten().zip(mine).map(|(&x, r)| x - r).collect();
    let (mut public, one) = (masks.clone(), backend.one());
    for (&(number, low), mut d) in
        places.iter().zip(backend.run_round_with_inputs(&requests, masked)?)
    {
        d.iter_mut().for_each(|d| *d += low);
        let cells = masks[number].cells().iter().zip(&d).map(|(&r, &d)| r + one * d);
        arrays.field[number] = Array::Secret(Vec::from_iter(cells).into());
        public[number] = Array::Public(d.into());
    }
    for (instruction, slice, mut task) in running {
        let Poll::Ready(piece) = task.as_mut().poll(context) else {
            unreachable!("a product takes one round")
        };
        arrays.collect(instruction, &slice, piece?);
    }

    for &number in products {
        let instruction = &placement.instructions[number];
        let Listed(mut op) = instruction.op.clone() else { unreachable!("it is a product") };
        let [x, y] = op.operands()[..] else { unreachable!("it has two factors") };
        op.operands_mut().into_iter().zip(0..).for_each(|(operand, at)| *operand = at);
        for factors in [[&masks[x], &public[y]], [&public[x], &arrays.field[y].clone()]] {
            let terms = local::listed(code, &op, instruction.len, &factors.map(Array::clone), one);
            let sums = arrays.field[number].cells_mut().iter_mut();
            sums.zip(terms.cells().iter()).for_each(|(sum, &term)| *sum = *sum + term);
        }
    }
    Ok(())
}
