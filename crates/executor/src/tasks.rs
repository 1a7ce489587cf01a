//! The field's instructions that take rounds, as tasks that share them.

use std::pin::Pin;
use std::rc::Rc;

use algebra::PrimeField;
use boolean::Bits;
use ir::{Op, matmul_factors};
use planner::Code;
use planner::placement::Instruction;
use planner::placement::PlacedOp::{self, Listed};
use planner::schedule::Slice;

use crate::backend::{Backend, Cell};
use crate::local::{Array, broadcast};
use crate::{Error, disclosed};

pub type Task<'a, F, C> = Pin<Box<dyn Future<Output = Result<Piece<F, C>, Error>> + 'a>>;

/// What a slice adds to its instruction's result.
pub struct Piece<F, C> {
    pub values: Vec<F>,
    pub cells: Vec<C>,
    pub planes: Vec<Bits>,
}

impl<F, C> Piece<F, C> {
    pub fn cells(cells: Vec<C>) -> Self {
        Self { cells, ..Self::planes(Vec::new()) }
    }

    pub fn planes(planes: Vec<Bits>) -> Self {
        Self { values: Vec::new(), cells: Vec::new(), planes }
    }
}

pub fn start<'a, F: PrimeField, B: Backend<F>>(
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
