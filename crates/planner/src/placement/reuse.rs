//! A secret that is a factor of several products is opened once for all of them.
//!
//! It is first multiplied by a uniform r for each. Then x·y = x·r + x·(y − r), which opens y alone.

use std::collections::HashMap;
use std::ops::Range;

use ir::{Condition, Node, Op};
use spdz::Tile;

use super::PlacedOp;
use super::graph::{Select, Selects};
use super::lower::Lowering;

/// A shorter factor fills too little of a block of tiles.
const SHORTEST: usize = 1 << 12;
/// The products x·r of one factor that are held at once. It bounds memory.
const MOST_HELD: usize = 1 << 19;
/// How much larger than the other a matrix must be, since r is opened as well.
const LOPSIDED: usize = 4;

/// A factor's node, and how it takes part in products of one shape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Factor {
    node: usize,
    /// With the factor on the left. If it is on the right, all matrices are transposed.
    shape: Tile,
    is_right: bool,
    /// The products' own. They all wait for the first, so they must be skipped together.
    condition: Condition,
}

/// The products to come, and the instructions with r and x·r that are ready for some of them.
#[derive(Default)]
pub struct Reuse {
    pub by_product: HashMap<usize, Factor>,
    ready: HashMap<Factor, Vec<[usize; 2]>>,
    transposes: HashMap<[usize; 3], usize>,
}

/// For each product in the field that shares a factor with another, the one that most do.
pub fn shared_factors(
    nodes: &[Node],
    selects: &Selects,
    in_field: impl Fn(usize) -> bool,
) -> HashMap<usize, Factor> {
    let products = (0..nodes.len()).filter(|&number| in_field(number));
    let choices = Vec::from_iter(products.map(|number| (number, factors(nodes, selects, number))));
    let count = |all: &mut dyn Iterator<Item = &Factor>| {
        let mut uses = HashMap::<Factor, usize>::new();
        all.for_each(|&factor| *uses.entry(factor).or_default() += 1);
        uses
    };
    let uses = count(&mut choices.iter().flat_map(|(_, factors)| factors));
    let best = |(number, factors): (usize, Vec<Factor>)| {
        Some((number, factors.into_iter().max_by_key(|factor| uses[factor])?))
    };
    let mut chosen = HashMap::from_iter(choices.into_iter().filter_map(best));
    let uses = count(&mut chosen.values());
    chosen.retain(|_, factor| uses[factor] > 1);
    chosen
}

fn factors(nodes: &[Node], selects: &Selects, number: usize) -> Vec<Factor> {
    let (Node { op, len, .. }, is_secret) = (&nodes[number], |&at: &usize| !nodes[at].public);
    let condition = nodes[number].condition;
    let by_element = |node| Factor { node, shape: Tile::TRIPLE, is_right: false, condition };
    let is_whole = |at: usize| is_secret(&at) && nodes[at].len == *len;
    let mut factors = match *op {
        Op::Mul { a, b } if is_whole(a) && is_whole(b) => vec![by_element(a), by_element(b)],
        Op::Add { .. }
            if let Some(&Select { condition, if_one, if_zero }) = selects.get(&number)
                && is_whole(condition)
                && (is_whole(if_one) || is_whole(if_zero)) =>
        {
            vec![by_element(condition)]
        }
        Op::Matmul { a, b, rows, inner, columns, .. } if [a, b].iter().all(is_secret) => {
            let side = |node, rows, columns: usize, is_right| {
                let shape = Tile { rows, inner, columns };
                (columns > 0 && rows >= LOPSIDED * columns).then_some(Factor {
                    node,
                    shape,
                    is_right,
                    condition,
                })
            };
            side(a, rows, columns, false).into_iter().chain(side(b, columns, rows, true)).collect()
        }
        _ => Vec::new(),
    };
    factors.retain(|factor| nodes[factor.node].len >= SHORTEST);
    factors.dedup();
    factors
}

impl Reuse {
    pub fn of(by_product: HashMap<usize, Factor>) -> Self {
        Self { by_product, ..Self::default() }
    }
}

impl Lowering<'_> {
    /// The product of two instructions that the node being lowered calls for, if it shares a factor.
    pub fn with_shared_factor(&mut self, cells: [usize; 2]) -> Option<usize> {
        let factor = self.reuse.by_product.remove(&self.origin)?;
        let (Factor { shape, is_right, .. }, shared) = (factor, self.cells_of(factor.node));
        let (mut x, mut y) = (shared, cells[usize::from(cells[0] == shared && !is_right)]);
        let batch = self.instructions[x].len / shape.sizes()[0];
        if is_right {
            x = self.transposed(x, [batch, shape.inner, shape.rows]);
            y = self.transposed(y, [batch, shape.columns, shape.inner]);
        }
        if self.reuse.ready.get(&factor).is_none_or(Vec::is_empty) {
            let uses = 1 + self.reuse.by_product.values().filter(|&&each| each == factor).count();
            let multiples = self.multiples([x, y], batch, shape, uses)?;
            self.reuse.ready.insert(factor, multiples);
        }
        let [r, times_r] = self.reuse.ready.get_mut(&factor)?.pop()?;
        let b = self.elementwise(Op::Sub { a: y, b: r });
        let b = self.emit(
            PlacedOp::TimesBlinded { a: x, b, shape },
            batch * shape.sizes()[2],
            0,
            false,
        );
        let product = self.elementwise(Op::Add { a: times_r, b });
        Some(if is_right {
            self.transposed(product, [batch, shape.rows, shape.columns])
        } else {
            product
        })
    }

    /// An r and x·r for some of so many `uses`, if tiles make that cheaper. They take memory, so they
    /// wait for the first y.
    fn multiples(
        &mut self,
        [x, y]: [usize; 2],
        batch: usize,
        shape: Tile,
        uses: usize,
    ) -> Option<Vec<[usize; 2]>> {
        let Tile { rows, inner, columns } = shape;
        let most = MOST_HELD / (batch * rows * columns);
        let count = Some(uses.div_ceil(uses.div_ceil(most.max(1)))).filter(|&count| count > 1)?;
        let product = |a, b| Op::Matmul { a, b, batch, rows, inner, columns: count * columns };
        let tile = self.code.tiling_from(&product(x, y), self.strategy.stocked)?.tile;
        let a = self.emit(PlacedOp::After { a: x, b: y }, batch * rows * inner, 0, false);
        if shape == Tile::TRIPLE {
            let count = tile.columns;
            let all = self.emit(PlacedOp::Multiples { a, count }, 2 * count * batch, 0, false);
            let both = |at: usize| [at, count + at].map(|at| self.columns(all, batch, at..at + 1));
            return Some((0..count).map(both).collect());
        }
        let len = batch * inner * count * columns;
        let r = self.emit(Op::Random { len }, len, 0, false);
        let times_r = self.emit(product(a, r), batch * rows * count * columns, 0, false);
        let both = |at: usize| {
            [(r, inner), (times_r, rows)].map(|(all, rows)| {
                self.columns(all, batch * rows, at * columns..(at + 1) * columns)
            })
        };
        Some((0..count).map(both).collect())
    }

    fn columns(&mut self, a: usize, rows: usize, columns: Range<usize>) -> usize {
        let strides = vec![(self.instructions[a].len / rows) as isize, 1];
        let view = Op::View { a, offset: columns.start, shape: vec![rows, columns.len()], strides };
        self.emit(view, rows * columns.len(), 0, false)
    }

    /// Each is made once, since it may be large.
    fn transposed(&mut self, a: usize, [batch, rows, columns]: [usize; 3]) -> usize {
        if rows == 1 || columns == 1 {
            return a;
        }
        if !self.reuse.transposes.contains_key(&[a, rows, columns]) {
            let strides = [rows * columns, 1, columns].map(|stride| stride as isize).into();
            let view = Op::View { a, offset: 0, shape: vec![batch, columns, rows], strides };
            let transpose = self.emit(view, batch * rows * columns, 0, false);
            self.reuse.transposes.insert([a, rows, columns], transpose);
        }
        self.reuse.transposes[&[a, rows, columns]]
    }
}
