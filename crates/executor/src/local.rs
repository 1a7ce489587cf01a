//! The instructions that need no round.

use std::rc::Rc;

use algebra::PrimeField;
use ir::{Integers, Op, matmul_factors, positions};
use planner::Code;
use planner::placement::{Instruction, PlacedOp};

use super::backend::Cell;

/// Shared with the tasks that read it, and the instructions that pass it on.
#[derive(Clone)]
pub enum Array<F, C> {
    /// Or private, and then empty at every party but its holder.
    Public(Rc<Vec<F>>),
    Secret(Rc<Vec<C>>),
}

impl<F, C> Array<F, C> {
    pub fn values(&self) -> &[F] {
        let Self::Public(values) = self else { unreachable!("the code was checked") };
        values
    }
}

impl<F: PrimeField, C: Cell<F>> Array<F, C> {
    pub fn cells(&self) -> &Rc<Vec<C>> {
        let Self::Secret(cells) = self else { unreachable!("the code was checked") };
        cells
    }

    pub fn append_values(&mut self, mut more: Vec<F>) {
        match self {
            Self::Public(values) => Rc::make_mut(values).append(&mut more),
            Self::Secret(_) => *self = Self::Public(more.into()),
        }
    }

    pub fn cells_mut(&mut self) -> &mut Vec<C> {
        let Self::Secret(cells) = self else { unreachable!("the code was checked") };
        Rc::make_mut(cells)
    }

    fn shared(&self, one: C) -> Rc<Vec<C>> {
        match self {
            Self::Public(values) => Rc::new(values.iter().map(|&value| one * value).collect()),
            Self::Secret(cells) => Rc::clone(cells),
        }
    }

    fn gather(&self, len: usize, positions: impl Iterator<Item = usize>) -> Self {
        fn pick<T: Copy>(from: &[T], len: usize, positions: impl Iterator<Item = usize>) -> Vec<T> {
            let mut picked = Vec::with_capacity(len);
            positions.for_each(|position| picked.push(from[position]));
            picked
        }
        match self {
            Self::Public(values) => Self::Public(pick(values, len, positions).into()),
            Self::Secret(cells) => Self::Secret(pick(cells, len, positions).into()),
        }
    }
}

/// An array of length 1 stands for any number of copies.
#[inline(always)]
pub fn broadcast<T: Copy>(array: &[T], position: usize) -> T {
    array[if array.len() == 1 { 0 } else { position }]
}

pub fn compute<F: PrimeField, C: Cell<F>>(
    code: &Code,
    &Instruction { ref op, len, .. }: &Instruction,
    arrays: &[Array<F, C>],
    one: C,
) -> Array<F, C> {
    use Array::{Public, Secret};
    match *op {
        PlacedOp::Weights(bit_width) => {
            let mut weights = Vec::from_iter((0..len).map(F::power_of_two));
            weights[len - 1] = if bit_width.signed { -weights[len - 1] } else { weights[len - 1] };
            Public(weights.into())
        }
        PlacedOp::After { a, .. } => Secret(Rc::clone(arrays[a].cells())),
        PlacedOp::Listed(ref op) => listed(code, op, len, arrays, one),
        _ if len == 0 => Secret(Rc::default()),
        _ => unreachable!("the instruction takes rounds"),
    }
}

pub fn listed<F: PrimeField, C: Cell<F>>(
    code: &Code,
    op: &Op,
    len: usize,
    arrays: &[Array<F, C>],
    one: C,
) -> Array<F, C> {
    use Array::{Public, Secret};
    let cells = match *op {
        Op::Decompose { a, low, .. } => return Public(decomposed(arrays[a].values(), low).into()),
        Op::Public { values } => {
            return Public(code.integers(values).expect("checked").residues().into());
        }
        Op::View { a, offset, ref shape, ref strides } => {
            return arrays[a].gather(len, strided(offset, shape, strides, len));
        }
        Op::Take { a, indices } => return arrays[a].gather(len, positions(&code.blobs[indices])),
        Op::Last { ref parts } => {
            let mut parts = parts.iter().map(|&part| arrays[part].cells());
            return Secret(Rc::clone(parts.rfind(|part| !part.is_empty()).expect("the first ran")));
        }
        Op::Reveal { public: true, .. } => return Public(Rc::default()),
        _ if len == 0 => Vec::new(),
        Op::Add { a, b } => zip(len, &arrays[a].shared(one), &arrays[b].shared(one), C::add),
        Op::Sub { a, b } => zip(len, &arrays[a].shared(one), &arrays[b].shared(one), C::sub),
        Op::Mul { a, b } => match (&arrays[a], &arrays[b]) {
            (Public(factors), secret) | (secret, Public(factors)) => {
                zip(len, secret.cells(), factors, C::mul)
            }
            _ => unreachable!("a product of secrets is a task"),
        },
        Op::Matmul { a, b, rows, inner, columns, .. } => {
            let sum = |cell: usize| {
                let (i, j) = matmul_factors(cell * inner, [rows, inner.max(1), columns]);
                let terms = (0..inner).map(|k| (i + k, j + k * columns));
                match (&arrays[a], &arrays[b]) {
                    (Public(a), Secret(b)) => C::weighted_sum(terms.map(|(i, j)| (a[i], b[j]))),
                    (Secret(a), Public(b)) => C::weighted_sum(terms.map(|(i, j)| (b[j], a[i]))),
                    // Secrets get here only when there are no terms.
                    _ => C::ZERO,
                }
            };
            (0..len).map(sum).collect()
        }
        Op::Concat { ref parts, outer } => {
            let parts: Vec<Rc<Vec<C>>> =
                parts.iter().map(|&part| arrays[part].shared(one)).collect();
            let mut cells = Vec::with_capacity(len);
            for row in 0..outer {
                parts.iter().for_each(|part| {
                    cells.extend(&part[row * (part.len() / outer)..][..part.len() / outer])
                });
            }
            cells
        }
        Op::Sum { a, axis, inner, .. } => {
            let mut sums = vec![C::ZERO; len];
            for (row, terms) in arrays[a].cells().chunks_exact(inner).enumerate() {
                let sums = sums[row / axis * inner..].iter_mut();
                sums.zip(terms).for_each(|(sum, &term)| *sum = *sum + term);
            }
            sums
        }
        Op::Cumsum { a, axis, inner, .. } => {
            let mut sums = arrays[a].cells().to_vec();
            for block in sums.chunks_exact_mut(axis * inner) {
                (inner..block.len()).for_each(|i| block[i] = block[i] + block[i - inner]);
            }
            sums
        }
        _ => unreachable!("the instruction takes rounds"),
    };
    Secret(cells.into())
}

/// The `low` lowest bits of each value in turn.
pub fn decomposed<F: PrimeField>(values: &[F], low: usize) -> Vec<F> {
    let integers = Integers::centred(values);
    (0..values.len() * low).map(|at| F::from_u64(integers.bit(at / low, at % low).into())).collect()
}

fn zip<A: Copy, B: Copy>(len: usize, a: &[A], b: &[B], combine: impl Fn(A, B) -> A) -> Vec<A> {
    (0..len).map(|i| combine(broadcast(a, i), broadcast(b, i))).collect()
}

/// The `len` positions of a view, in row-major order.
pub fn strided(
    offset: usize,
    shape: &[usize],
    strides: &[isize],
    len: usize,
) -> impl Iterator<Item = usize> {
    let (mut index, mut position) = (vec![0; shape.len()], offset);
    (0..len).map(move |_| {
        let current = position;
        for axis in (0..shape.len()).rev() {
            if index[axis] + 1 < shape[axis] {
                index[axis] += 1;
                position = position.wrapping_add_signed(strides[axis]);
                break;
            }
            position = position
                .wrapping_add_signed(-strides[axis] * std::mem::take(&mut index[axis]) as isize);
        }
        current
    })
}
