//! Runs a placement in the order of its schedule, over either back end: in the clear, or in secret.

mod arrays;
mod backend;
mod binary;
mod clear;
mod disclosed;
mod error;
mod first_products;
mod inputs;
mod local;
mod owners;
mod plain;
mod planes;
mod secure;
mod tasks;

use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use algebra::PrimeField;
use ir::{Integers, Op};
use planner::Code;
use planner::placement::PlacedOp::{self, Listed};
use planner::placement::{BitOp, Placement};
use planner::schedule::{Action, Schedule, Slice};

use self::arrays::Arrays;
use self::backend::Backend;
pub use self::clear::Clear;
pub use self::error::Error;
use self::inputs::enter_inputs;
pub use self::inputs::offsets;
use self::local::Array;
pub use self::secure::{BITS_IN_RANGE, Secure};
use self::tasks::Task;

/// `inputs` come from [`offsets`]. Gives the outputs that this party learns.
pub fn execute<F: PrimeField, B: Backend<F>>(
    code: &Code,
    placement: &Placement,
    backend: &B,
    inputs: Vec<Option<Vec<F>>>,
) -> Result<Vec<Option<Integers>>, Error> {
    let mut arrays = enter_inputs(code, placement, backend, inputs)?;
    let mut schedule = Schedule::new(placement);
    let mut running: Vec<(Slice, Task<F, B::Cell>)> = Vec::new();
    let context = &mut Context::from_waker(Waker::noop());
    loop {
        let action = schedule.next_action();
        // No hint may be used in anything that is opened, until its claims have been proven.
        if matches!(action, Some(Action::Start(_) | Action::Alone(_))) {
            backend.prove_claims()?;
        }
        let arrivals = match action {
            Some(Action::Local(number) | Action::Alone(number)) => {
                compute(code, placement, number, &mut arrays, schedule.unused(), backend)?;
                continue;
            }
            Some(Action::Free(number)) => {
                arrays.show(placement, number, backend)?;
                arrays.field[number] = Array::Public(Rc::default());
                (arrays.planes[number], arrays.binary[number]) = Default::default();
                continue;
            }
            Some(Action::Start(slice)) => {
                let instruction = &placement.instructions[slice.instruction];
                let task = match instruction.op {
                    PlacedOp::Boolean(_) => planes::start(
                        (slice.instruction, instruction),
                        slice.elements.clone(),
                        &arrays,
                        backend,
                    ),
                    _ => tasks::start(code, instruction, &slice, &arrays.field, backend),
                };
                vec![(slice, task)]
            }
            None if running.is_empty() => break,
            None => {
                backend.run_round()?;
                std::mem::take(&mut running)
            }
        };
        for (slice, mut task) in arrivals {
            match task.as_mut().poll(context) {
                Poll::Pending => running.push((slice, task)),
                Poll::Ready(piece) => {
                    let (instruction, piece) = (&placement.instructions[slice.instruction], piece?);
                    if matches!(instruction.op, Listed(Op::Unless { .. })) && piece.cells.is_empty()
                    {
                        schedule.skip(slice.instruction);
                    }
                    arrays.collect(instruction, &slice, piece);
                    schedule.end(&slice);
                }
            }
        }
    }
    backend.prove_claims()?;
    arrays.output(placement, backend)
}

/// For an instruction that has no task. It may take from the `unused` arrays.
fn compute<F: PrimeField, B: Backend<F>>(
    code: &Code,
    placement: &Placement,
    number: usize,
    arrays: &mut Arrays<F, B::Cell>,
    unused: &[usize],
    backend: &B,
) -> Result<(), Error> {
    let instruction = &placement.instructions[number];
    let cells = |operand: usize| &arrays.field[operand].cells()[..];
    let moved = match (&instruction.op, instruction.sorting(), instruction.masking) {
        (Listed(Op::Input { .. }) | PlacedOp::Own(_), ..) => return Ok(()),
        // These came with the inputs.
        _ if instruction.task.as_ref().is_some_and(|task| task.count > 0) => return Ok(()),
        (Listed(Op::Owner(op)), ..) => {
            arrays.field[number] =
                owners::compute((code, placement), (op, instruction), &arrays.field, backend)?;
            return Ok(());
        }
        (PlacedOp::Boolean(BitOp::Sort(sort)), _, Some(masking)) => {
            backend.sort_in_bits(cells(sort.keys.a), cells(sort.a), sort, masking)
        }
        (&Listed(Op::Sort { key, a, .. }), Some(tables), Some(masking)) => {
            backend.sort(cells(key), cells(a), tables, masking)
        }
        (&Listed(Op::Permute { key, a, .. }), Some(tables), _) => {
            backend.permute(cells(key), cells(a), tables)
        }
        (&Listed(Op::Random { len }), ..) => backend.random(len),
        (&Listed(Op::Blinds { len }), ..) => backend.blinds(len),
        (PlacedOp::Boolean(BitOp::Binary(op)), ..) => {
            let Arrays { planes, binary, .. } = arrays;
            return binary::compute(code, (number, op), planes, binary, backend);
        }
        (&Listed(Op::Exponentiate { a, .. }), ..) => {
            let as_cell = |power| backend.one() * power;
            Ok(backend.exponentiate(cells(a))?.into_iter().map(as_cell).collect())
        }
        _ if instruction.is_boolean() => {
            arrays.planes[number] =
                planes::compute(code, (number, instruction), arrays, unused, backend)?.into();
            return Ok(());
        }
        _ => {
            arrays.field[number] = local::compute(code, instruction, &arrays.field, backend.one());
            return Ok(());
        }
    };
    arrays.field[number] = Array::Secret(moved?.into());
    Ok(())
}
