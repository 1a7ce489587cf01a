//! Runs a placement in the order of its schedule, over either back end: in the clear, or in secret.

mod backend;
mod binary;
mod clear;
mod disclosed;
mod error;
mod inputs;
mod local;
mod owners;
mod plain;
mod planes;
mod secure;

use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use algebra::PrimeField;
use boolean::Bits;
use ir::{Integers, Op, matmul_factors};
use planner::Code;
use planner::placement::PlacedOp::{self, Listed};
use planner::placement::{BitOp, Instruction, Output, Placement};
use planner::schedule::{Action, Schedule, Slice};

use self::backend::{Backend, Cell};
pub use self::clear::Clear;
pub use self::error::Error;
use self::inputs::enter_inputs;
pub use self::inputs::offsets;
use self::local::{Array, broadcast};
pub use self::secure::{BITS_IN_RANGE, Secure};

type Task<'a, F, C> = Pin<Box<dyn Future<Output = Result<Piece<F, C>, Error>> + 'a>>;

/// What a slice adds to its instruction's result.
struct Piece<F, C> {
    values: Vec<F>,
    cells: Vec<C>,
    planes: Vec<Bits>,
}

impl<F, C> Piece<F, C> {
    fn cells(cells: Vec<C>) -> Self {
        Self { cells, ..Self::planes(Vec::new()) }
    }

    fn planes(planes: Vec<Bits>) -> Self {
        Self { values: Vec::new(), cells: Vec::new(), planes }
    }
}

/// Each instruction's result, in its domain. That of a skipped one is empty.
struct Arrays<F, C> {
    field: Vec<Array<F, C>>,
    planes: Vec<Rc<Vec<Bits>>>,
    binary: Vec<Vec<::binary::Element>>,
}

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
                compute(code, placement, number, &mut arrays, backend)?;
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
                    _ => start(code, instruction, &slice, &arrays.field, backend),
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

/// For an instruction that has no task.
fn compute<F: PrimeField, B: Backend<F>>(
    code: &Code,
    placement: &Placement,
    number: usize,
    arrays: &mut Arrays<F, B::Cell>,
    backend: &B,
) -> Result<(), Error> {
    let instruction = &placement.instructions[number];
    let cells = |operand: usize| &arrays.field[operand].cells()[..];
    let moved = match (&instruction.op, instruction.sorting(), instruction.masking) {
        (Listed(Op::Input { .. }) | PlacedOp::Own(_), ..) => return Ok(()),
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
                planes::compute(code, (number, instruction), arrays, backend)?.into();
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

fn start<'a, F: PrimeField, B: Backend<F>>(
    code: &'a Code,
    instruction: &'a Instruction,
    slice: &Slice,
    arrays: &[Array<F, B::Cell>],
    backend: &'a B,
) -> Task<'a, F, B::Cell> {
    let (elements, operands) = (slice.elements.clone(), instruction.op.operands().into_iter());
    let operands: Vec<Rc<Vec<B::Cell>>> =
        operands.map(|operand| Rc::clone(arrays[operand].cells())).collect();
    Box::pin(async move {
        let (a, b) = (&operands[0][..], &operands[operands.len() - 1][..]);
        let (first, count) = (elements.start, elements.len());
        let cells = match (&instruction.op, instruction.masking) {
            (Listed(Op::Mul { .. }), _) => {
                backend
                    .multiply(count, |i| (broadcast(a, first + i), broadcast(b, first + i)))
                    .await
            }
            (Listed(Op::Matmul { .. }), _) if let Some(tiling) = instruction.tiling() => {
                let factors = tiling.factors(elements, [a, b], B::Cell::ZERO);
                backend.multiply_tiles(tiling.tile, factors).await
            }
            (&Listed(Op::Matmul { rows, inner, columns, .. }), _) => {
                let factors = |i| matmul_factors(first + i, [rows, inner, columns]);
                backend.multiply(count, |i| (a[factors(i).0], b[factors(i).1])).await
            }
            (&PlacedOp::Multiples { count, .. }, _) => backend.multiples(&a[elements], count).await,
            (&PlacedOp::TimesBlinded { shape, .. }, _) => {
                let [left, right, _] = shape.sizes().map(|size| first * size..elements.end * size);
                Ok(backend.times_blinded(shape, &a[left], &b[right]).await)
            }
            (Listed(Op::Require { .. }), _) => {
                let flags = backend.reveal(a).await;
                let failed = Vec::from_iter((0..a.len()).filter(|&at| flags[at] != F::ONE));
                if failed.is_empty() {
                    Ok(b.to_vec())
                } else {
                    Err(Error::Requirement(instruction.origin, failed))
                }
            }
            (Listed(Op::Unless { .. }), _) => {
                Ok(if backend.reveal(a).await == [F::ZERO] { b.to_vec() } else { Vec::new() })
            }
            (&Listed(Op::Reveal { public, .. }), _) => {
                let (values, one) = (backend.reveal(&a[elements]).await, backend.one());
                if public {
                    return Ok(Piece { values, ..Piece::cells(Vec::new()) });
                }
                Ok(values.into_iter().map(|value| one * value).collect())
            }
            (&Listed(Op::Disclose { width, function, context, .. }), _) => {
                let rows = backend.reveal(&a[first * width..][..count * width]).await;
                let factors = disclosed::of_rows(function, &code.blobs[context], &rows, width);
                let each = instruction.len / (a.len() / width);
                let scaled = |at| broadcast(b, first * each + at) * factors[at / each];
                Ok((0..count * each).map(scaled).collect())
            }
            (&Listed(Op::Mimc { constants, .. }), _) => {
                let keys = if a.len() == 1 { a } else { &a[elements.clone()] };
                let constants = code.integers(constants).expect("checked").residues();
                backend.mimc(keys, &b[elements], &constants).await
            }
            (Listed(Op::Legendre { .. }), _) => backend.legendre(&a[elements]).await,
            (&Listed(Op::Symbols { checks_first, .. }), _) => {
                Ok(backend.symbols(&a[elements.clone()], &b[elements], checks_first).await)
            }
            (Listed(Op::IsZero { .. }), Some(masking)) => {
                backend.is_zero(&a[elements], masking).await
            }
            (Listed(Op::Decompose { .. }), Some(masking)) => {
                backend.decompose(&a[elements], masking).await
            }
            (&Listed(Op::Lookup { table, columns, .. }), Some(masking)) => {
                let table = code.integers(table).expect("checked").residues();
                backend.lookup(&a[elements], &table, columns, masking).await
            }
            (Listed(Op::ShiftRight { .. }), Some(masking)) => {
                backend.shift_right(&a[elements], masking).await
            }
            (Listed(Op::LessThanZero { .. }), Some(masking)) => {
                let signs = backend.shift_right(&a[elements], masking).await?;
                Ok(signs.into_iter().map(|sign| B::Cell::ZERO - sign).collect())
            }
            _ => unreachable!("the instruction has no task"),
        };
        cells.map(Piece::cells)
    })
}

impl<F: PrimeField, C: Cell<F>> Arrays<F, C> {
    fn collect(
        &mut self,
        instruction: &Instruction,
        slice: &Slice,
        Piece { values, cells, planes }: Piece<F, C>,
    ) {
        if instruction.public {
            return self.field[slice.instruction].append_values(values);
        }
        let (array, all_planes) = (
            self.field[slice.instruction].cells_mut(),
            Rc::make_mut(&mut self.planes[slice.instruction]),
        );
        if let Some(tiling) = instruction.tiling() {
            array.resize(instruction.len, C::ZERO);
            for (target, cell) in tiling.targets(slice.elements.clone()).zip(cells) {
                target.inspect(|&at| array[at] = array[at] + cell);
            }
        } else if let Listed(Op::Matmul { inner, .. }) = instruction.op {
            array.resize(instruction.len, C::ZERO);
            for (term, cell) in slice.elements.clone().zip(cells) {
                array[term / inner] = array[term / inner] + cell;
            }
        } else if cells.len() == instruction.len {
            *array = cells;
        } else if !cells.is_empty() {
            array.reserve_exact(instruction.len - array.len());
            array.extend(cells);
        }
        if all_planes.is_empty() {
            *all_planes = planes;
            all_planes.iter_mut().for_each(|plane| plane.reserve(instruction.len - plane.len()));
        } else {
            all_planes
                .iter_mut()
                .zip(&planes)
                .for_each(|(all, part)| all.extend(part, 0..part.len()));
        }
    }

    fn show<B: Backend<F, Cell = C>>(
        &self,
        placement: &Placement,
        number: usize,
        backend: &B,
    ) -> Result<(), Error> {
        match (placement.instructions[number].bit_width, &self.field[number]) {
            (Some(bit_width), Array::Secret(cells)) => backend.observe(cells, bit_width),
            _ => Ok(()),
        }
    }

    fn output<B: Backend<F, Cell = C>>(
        &self,
        placement: &Placement,
        backend: &B,
    ) -> Result<Vec<Option<Integers>>, Error> {
        let (mut cells, mut bits) = (Vec::new(), Vec::new());
        for output in &placement.outputs {
            self.show(placement, output.value, backend)?;
            match output.bit_width {
                Some(bit_width) => bits.push((
                    Bits::concat(&self.planes[output.value][..bit_width.total()]),
                    output.to,
                )),
                None => cells.push((&self.field[output.value].cells()[..], output.to)),
            }
        }
        let (cells, bits) = backend.output(&cells, &bits)?;
        let (mut cells, mut bits) = (cells.into_iter(), bits.into_iter());
        let integers = |output: &Output| match output.bit_width {
            Some(bit_width) => {
                let lengths = std::iter::repeat_n(
                    placement.instructions[output.value].len,
                    bit_width.total(),
                );
                Some(planes::to_integers(&bits.next()??.split(lengths), bit_width.signed))
            }
            None => Some(Integers::centred(&cells.next()??)),
        };
        Ok(placement.outputs.iter().map(integers).collect())
    }
}
