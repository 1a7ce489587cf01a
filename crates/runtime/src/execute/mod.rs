//! The executor, over either back end.

mod backend;
mod clear;
mod disclosed;
mod inputs;
mod local;
mod planes;
pub(crate) mod secure;
pub(crate) mod tiling;

use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use algebra::PrimeField;
use boolean::Bits;

use self::backend::{Backend, Cell};
use self::local::{Array, broadcast};
use crate::listing::{Op, matmul_factors};
use crate::placement::{BitOp, Instruction, Placement};
use crate::schedule::{Action, Schedule, Slice};
use crate::{Code, Error, Integers, Options, in_field};

type Task<'a, C> = Pin<Box<dyn Future<Output = Result<Piece<C>, Error>> + 'a>>;

/// What a slice adds to its instruction's result.
struct Piece<C> {
    cells: Vec<C>,
    planes: Vec<Bits>,
}

impl<C> Piece<C> {
    fn cells(cells: Vec<C>) -> Self {
        Self { cells, planes: Vec::new() }
    }

    fn planes(planes: Vec<Bits>) -> Self {
        Self { cells: Vec::new(), planes }
    }
}

/// Each instruction's result, in either world.
struct Arrays<F, C> {
    field: Vec<Array<F, C>>,
    planes: Vec<Rc<Vec<Bits>>>,
}

impl Code {
    /// Runs in the clear on every party's inputs, and gives every output. The plainest placement is
    /// quickest, so it takes that of a real run only if `nonlinear` or `network` is given.
    pub fn simulate(&self, inputs: &[Integers], options: &Options) -> Result<Vec<Integers>, Error> {
        let placement = match (options.nonlinear, options.network) {
            (Some(_), _) => self.placements(options)?[0],
            (None, Some(_)) => {
                let world = self.estimate(options)?.chosen.nonlinear;
                self.placements(options)?
                    .into_iter()
                    .find(|each| each.strategy.world == world)
                    .expect("it was priced")
            }
            (None, None) => self.placement(self.plainest_strategy())?,
        };
        in_field!(of self, F => {
            let (inputs, clear) = (self.offsets::<F>(inputs, None)?, clear::Clear { parties: self.parties.len() });
            Ok(self.execute(placement, &clear, inputs)?.into_iter().flatten().collect())
        })
    }

    /// `inputs` come from [`Code::offsets`]. Gives the outputs that this party learns.
    pub(crate) fn execute<F: PrimeField, B: Backend<F>>(
        &self,
        placement: &Placement,
        backend: &B,
        inputs: Vec<Option<Vec<F>>>,
    ) -> Result<Vec<Option<Integers>>, Error> {
        let mut arrays = self.enter_inputs(placement, backend, inputs)?;
        let mut schedule = Schedule::new(placement);
        let mut running: Vec<(Slice, Task<B::Cell>)> = Vec::new();
        let context = &mut Context::from_waker(Waker::noop());
        loop {
            let arrivals = match schedule.next_action() {
                Some(Action::Local(number) | Action::Alone(number)) => {
                    self.compute((number, &placement.instructions[number]), &mut arrays, backend)?;
                    continue;
                }
                Some(Action::Free(number)) => {
                    arrays.show(placement, number, backend)?;
                    (arrays.field[number], arrays.planes[number]) =
                        (Array::Public(Vec::new()), Rc::default());
                    continue;
                }
                Some(Action::Start(slice)) => {
                    let instruction = &placement.instructions[slice.instruction];
                    let task = match instruction.op {
                        Op::Boolean(_) => planes::start(
                            (slice.instruction, instruction),
                            slice.elements.clone(),
                            &arrays,
                            backend,
                        ),
                        _ => self.start(instruction, &slice, &arrays.field, backend),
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
                        arrays.collect(&placement.instructions[slice.instruction], &slice, piece?);
                        schedule.end(&slice);
                    }
                }
            }
        }
        arrays.output(placement, backend)
    }

    /// For an instruction that has no task.
    fn compute<F: PrimeField, B: Backend<F>>(
        &self,
        (number, instruction): (usize, &Instruction),
        arrays: &mut Arrays<F, B::Cell>,
        backend: &B,
    ) -> Result<(), Error> {
        let cells = |operand: usize| &arrays.field[operand].cells()[..];
        let moved = match (&instruction.op, instruction.sorting(), instruction.masking) {
            (Op::Input { .. }, ..) => return Ok(()),
            (Op::Boolean(BitOp::Sort(sort)), _, Some(masking)) => {
                backend.sort_in_bits(cells(sort.keys.a), cells(sort.a), sort, masking)
            }
            (&Op::Sort { key, a, .. }, Some(tables), Some(masking)) => {
                backend.sort(cells(key), cells(a), tables, masking)
            }
            (&Op::Permute { key, a, .. }, Some(tables), _) => {
                backend.permute(cells(key), cells(a), tables)
            }
            (&Op::Random { len }, ..) => backend.random(len),
            (&Op::Exponentiate { a }, ..) => {
                let as_cell = |power| backend.one() * power;
                Ok(backend.exponentiate(cells(a))?.into_iter().map(as_cell).collect())
            }
            _ if instruction.is_boolean() => {
                arrays.planes[number] =
                    planes::compute(self, (number, instruction), arrays, backend)?.into();
                return Ok(());
            }
            _ => {
                arrays.field[number] =
                    local::compute(self, instruction, &arrays.field, backend.one());
                return Ok(());
            }
        };
        arrays.field[number] = Array::Secret(moved?.into());
        Ok(())
    }

    fn start<'a, F: PrimeField, B: Backend<F>>(
        &'a self,
        instruction: &'a Instruction,
        slice: &Slice,
        arrays: &[Array<F, B::Cell>],
        backend: &'a B,
    ) -> Task<'a, B::Cell> {
        let (elements, operands) = (slice.elements.clone(), instruction.op.operands().into_iter());
        let operands: Vec<Rc<Vec<B::Cell>>> =
            operands.map(|operand| Rc::clone(arrays[operand].cells())).collect();
        Box::pin(async move {
            let (a, b) = (&operands[0][..], &operands[operands.len() - 1][..]);
            let (first, count) = (elements.start, elements.len());
            let cells = match (&instruction.op, instruction.masking) {
                (Op::Mul { .. }, _) => {
                    backend
                        .multiply(count, |i| (broadcast(a, first + i), broadcast(b, first + i)))
                        .await
                }
                (Op::Matmul { .. }, _) if let Some(tiling) = instruction.tiling() => {
                    let factors = tiling.factors(elements, [a, b], B::Cell::ZERO);
                    backend.multiply_tiles(tiling.tile, factors).await
                }
                (&Op::Matmul { rows, inner, columns, .. }, _) => {
                    let factors = |i| matmul_factors(first + i, [rows, inner, columns]);
                    backend.multiply(count, |i| (a[factors(i).0], b[factors(i).1])).await
                }
                (&Op::Multiples { count, .. }, _) => backend.multiples(&a[elements], count).await,
                (&Op::TimesBlinded { shape, .. }, _) => {
                    let [left, right, _] =
                        shape.sizes().map(|size| first * size..elements.end * size);
                    Ok(backend.times_blinded(shape, &a[left], &b[right]).await)
                }
                (Op::Require { .. }, _) => {
                    let flags = backend.reveal(a).await;
                    let failed = Vec::from_iter((0..a.len()).filter(|&at| flags[at] != F::ONE));
                    if failed.is_empty() {
                        Ok(b.to_vec())
                    } else {
                        Err(Error::Requirement(instruction.origin, failed))
                    }
                }
                (&Op::Disclose { width, function, context, .. }, _) => {
                    let rows = backend.reveal(&a[first * width..][..count * width]).await;
                    let factors = disclosed::of_rows(function, &self.blobs[context], &rows, width);
                    Ok(elements
                        .zip(factors)
                        .map(|(at, factor)| broadcast(b, at) * factor)
                        .collect())
                }
                (&Op::Mimc { constants, .. }, _) => {
                    let keys = if a.len() == 1 { a } else { &a[elements.clone()] };
                    let constants = self.integers(constants).expect("checked").residues();
                    backend.mimc(keys, &b[elements], &constants).await
                }
                (Op::Legendre { .. }, _) => backend.legendre(&a[elements]).await,
                (Op::IsZero { .. }, Some(masking)) => backend.is_zero(&a[elements], masking).await,
                (Op::Decompose { .. }, Some(masking)) => {
                    backend.decompose(&a[elements], masking).await
                }
                (&Op::Lookup { table, columns, .. }, Some(masking)) => {
                    let table = self.integers(table).expect("checked").residues();
                    backend.lookup(&a[elements], &table, columns, masking).await
                }
                (Op::ShiftRight { .. }, Some(masking)) => {
                    backend.shift_right(&a[elements], masking).await
                }
                (Op::LessThanZero { .. }, Some(masking)) => {
                    let signs = backend.shift_right(&a[elements], masking).await?;
                    Ok(signs.into_iter().map(|sign| B::Cell::ZERO - sign).collect())
                }
                _ => unreachable!("the instruction has no task"),
            };
            cells.map(Piece::cells)
        })
    }
}

impl<F: PrimeField, C: Cell<F>> Arrays<F, C> {
    fn collect(
        &mut self,
        instruction: &Instruction,
        slice: &Slice,
        Piece { cells, planes }: Piece<C>,
    ) {
        let (array, all_planes) = (
            self.field[slice.instruction].cells_mut(),
            Rc::make_mut(&mut self.planes[slice.instruction]),
        );
        if let Some(tiling) = instruction.tiling() {
            array.resize(instruction.len, C::ZERO);
            for (target, cell) in tiling.targets(slice.elements.clone()).zip(cells) {
                target.inspect(|&at| array[at] = array[at] + cell);
            }
        } else if let Op::Matmul { inner, .. } = instruction.op {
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
        match (placement.instructions[number].span, &self.field[number]) {
            (Some(span), Array::Secret(cells)) => backend.observe(cells, span),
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
            match output.span {
                Some(span) => {
                    bits.push((Bits::concat(&self.planes[output.value][..span.width()]), output.to))
                }
                None => cells.push((&self.field[output.value].cells()[..], output.to)),
            }
        }
        let (cells, bits) = backend.output(&cells, &bits)?;
        let (mut cells, mut bits) = (cells.into_iter(), bits.into_iter());
        let integers = |output: &crate::placement::Output| match output.span {
            Some(span) => {
                let lengths =
                    std::iter::repeat_n(placement.instructions[output.value].len, span.width());
                Some(Integers::from_planes(&bits.next()??.split(lengths), span.signed))
            }
            None => Some(Integers::centred(&cells.next()??)),
        };
        Ok(placement.outputs.iter().map(integers).collect())
    }
}
