//! A product in which a secret factor repeats, written as outer products, so that it can take tiles.

use std::ops::Range;

use ir::Op;

use super::lower::Lowering;
use crate::Code;

/// Fewer products gain less than they lose by leaving the batches of plain triples.
const FEWEST: usize = 1 << 16;

/// The axes along which a factor repeats, each from its own stride to that of the axis before.
type Repeats = Vec<Range<usize>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Batch,
    /// The right factor repeats along it.
    Rows,
    /// The left factor repeats along it.
    Columns,
}

#[derive(Clone, Copy)]
struct Axis {
    role: Role,
    length: usize,
    stride: usize,
}

/// The axes of a product, in its own order.
pub struct Broadcast {
    axes: Vec<Axis>,
    /// A tile's left factor is the dearer, so that is the one that repeats most.
    swapped: bool,
}

impl Broadcast {
    fn new(mut repeats: [Repeats; 2], len: usize) -> Option<Self> {
        let copies = |axes: &Repeats| axes.iter().map(|at| at.end / at.start).product::<usize>();
        let swapped = copies(&repeats[0]) < copies(&repeats[1]);
        repeats.rotate_left(swapped.into());
        let ends = repeats.iter().flatten().flat_map(|at| [at.start, at.end]);
        let mut strides = Vec::from_iter(ends.chain([1, len]));
        strides.sort_unstable();
        strides.dedup();
        let axis = |&[stride, end]: &[usize; 2]| {
            let role = match repeats.each_ref().map(|x| x.iter().any(|at| at.contains(&stride))) {
                [true, _] => Role::Columns,
                [false, true] => Role::Rows,
                [false, false] => Role::Batch,
            };
            end.is_multiple_of(stride).then_some(Axis { role, length: end / stride, stride })
        };
        let axes = strides.array_windows().rev().map(axis).collect::<Option<_>>()?;
        Some(Self { axes, swapped })
    }

    fn of(&self, role: Role) -> impl Iterator<Item = Axis> {
        self.axes.iter().copied().filter(move |axis| axis.role == role)
    }

    fn matmul(&self, [a, b]: [usize; 2]) -> Op {
        let [batch, rows, columns] = [Role::Batch, Role::Rows, Role::Columns]
            .map(|role| self.of(role).map(|axis| axis.length).product());
        Op::Matmul { a, b, batch, rows, inner: 1, columns }
    }

    /// The product's axes, with the strides that they have in the result of `matmul`.
    fn in_result(&self) -> Vec<Axis> {
        let stride = |at: usize| {
            let is_later =
                |other: &usize| (self.axes[*other].role, *other) > (self.axes[at].role, at);
            (0..self.axes.len()).filter(is_later).map(|other| self.axes[other].length).product()
        };
        self.axes
            .iter()
            .enumerate()
            .map(|(at, &axis)| Axis { stride: stride(at), ..axis })
            .collect()
    }
}

impl Code {
    /// For a product of these nodes that gains by tiles. `None` stands for an unlisted secret array.
    pub fn broadcast(&self, factors: [Option<usize>; 2], len: usize) -> Option<Broadcast> {
        if len < FEWEST || factors.iter().flatten().any(|&factor| self.nodes[factor].public) {
            return None;
        }
        let repeats = factors.map(|factor| factor.map_or(Vec::new(), |x| self.repeats(x, len)));
        if repeats.iter().all(Vec::is_empty) {
            return None;
        }
        Broadcast::new(repeats, len).filter(|each| self.tiling(&each.matmul([0, 0])).is_some())
    }

    fn repeats(&self, factor: usize, len: usize) -> Repeats {
        let (shape, strides) = match &self.nodes[factor].op {
            _ if self.nodes[factor].len == 1 => (&[len][..], &[0][..]),
            Op::View { shape, strides, .. } => (&shape[..], &strides[..]),
            _ => return Vec::new(),
        };
        let size = |from: usize| shape[from..].iter().product();
        (0..shape.len()).filter(|&at| strides[at] == 0).map(|at| size(at + 1)..size(at)).collect()
    }
}

impl Lowering<'_> {
    /// Multiplies two instructions in the field, which hold the nodes `factors`.
    pub fn product(&mut self, mut cells: [usize; 2], factors: [Option<usize>; 2]) -> usize {
        let len = self.instructions[cells[0]].len.max(self.instructions[cells[1]].len);
        let broadcast = self.strategy.tiled.then(|| self.code.broadcast(factors, len));
        let Some(broadcast) = broadcast.flatten() else {
            let shared = self.with_shared_factor(cells);
            return shared
                .unwrap_or_else(|| self.elementwise(Op::Mul { a: cells[0], b: cells[1] }));
        };
        self.reuse.by_product.remove(&self.origin);
        cells.rotate_left(broadcast.swapped.into());
        let distinct = |role| Vec::from_iter(broadcast.of(Role::Batch).chain(broadcast.of(role)));
        let left = self.along(cells[0], &distinct(Role::Rows));
        let right = self.along(cells[1], &distinct(Role::Columns));
        let products = self.emit(broadcast.matmul([left, right]), len, 0, false);
        self.along(products, &broadcast.in_result())
    }

    fn along(&mut self, a: usize, axes: &[Axis]) -> usize {
        let (held, len) = (self.instructions[a].len, axes.iter().map(|axis| axis.length).product());
        if len == held && axes.is_sorted_by(|outer, inner| outer.stride > inner.stride) {
            return a;
        }
        let stride = |axis: &Axis| if held == 1 { 0 } else { axis.stride as isize };
        let (shape, strides) = axes.iter().map(|axis| (axis.length, stride(axis))).unzip();
        self.emit(Op::View { a, offset: 0, shape, strides }, len, 0, false)
    }
}
