//! The kinds of the field's material that can be stored, and runs that adapt to the tiles in stock.

use std::sync::OnceLock;

use ir::Refusal;
use spdz::{Demand, Tile};

use crate::placement::{Placement, Strategy};
use crate::workload::Workload;
use crate::{Code, ProgramField};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Triples,
    Bits,
    /// Of that owner.
    Masks(usize),
    Tiles(Tile),
    /// Those that the protocol makes itself.
    Cubes,
}

impl Kind {
    /// Triples, bits and each party's masks, and any other kind that the demand names.
    pub fn all(demand: &Demand) -> impl Iterator<Item = Self> {
        let masks = (0..demand.masks.len()).map(Self::Masks);
        let tiles = demand.tiles.keys().copied().map(Self::Tiles);
        let cubes = (demand.direct_cubes > 0).then_some(Self::Cubes);
        [Self::Triples, Self::Bits].into_iter().chain(masks).chain(tiles).chain(cubes)
    }

    /// Of its shelf in the ledger, so it must never change.
    pub fn name(self, parties: &[String]) -> String {
        match self {
            Self::Triples => "triples".into(),
            Self::Bits => "bits".into(),
            Self::Masks(owner) => format!("masks of {}", parties[owner]),
            Self::Tiles(Tile { rows, inner, columns }) => {
                format!("matrix triples of {rows} by {inner} by {columns}")
            }
            Self::Cubes => "cube tuples".into(),
        }
    }

    pub fn amount(self, demand: &Demand) -> usize {
        match self {
            Self::Triples => demand.triples,
            Self::Bits => demand.bits,
            Self::Masks(owner) => demand.masks[owner],
            Self::Tiles(tile) => demand.tiles.get(&tile).copied().unwrap_or(0),
            Self::Cubes => demand.direct_cubes,
        }
    }
}

/// The part of a demand that can be stored, with each kind's amount changed.
pub fn with_amounts(demand: &Demand, change: impl Fn(Kind, usize) -> usize) -> Demand {
    let mut changed = Demand::none(demand.masks.len());
    for kind in Kind::all(demand) {
        match (kind, change(kind, kind.amount(demand))) {
            (_, 0) => {}
            (Kind::Triples, amount) => changed.triples = amount,
            (Kind::Bits, amount) => changed.bits = amount,
            (Kind::Masks(owner), amount) => changed.masks[owner] = amount,
            (Kind::Tiles(tile), amount) => changed.tiles.extend([(tile, amount)]),
            (Kind::Cubes, amount) => changed.direct_cubes = amount,
        }
    }
    changed
}

/// Some shapes of tiles, and then zeros. The best shape depends on a product's size, so a run of
/// another size than was prepared for would not take the stock's tiles unless it is told of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shapes(pub [[u8; 3]; 16]);

impl Shapes {
    pub const NONE: Self = Self([[0; 3]; 16]);

    /// The first that there is room for.
    pub fn new(shapes: impl Iterator<Item = [usize; 3]>) -> Self {
        let (mut all, narrow) = (Self::NONE, |size: usize| u8::try_from(size).unwrap_or(0));
        all.0.iter_mut().zip(shapes).for_each(|(place, shape)| *place = shape.map(narrow));
        all
    }

    pub(crate) fn tiles(self) -> impl Iterator<Item = Tile> {
        let shapes = self.0.into_iter().filter(|shape| !shape.contains(&0));
        let tile = |[rows, inner, columns]: [usize; 3]| Tile { rows, inner, columns };
        shapes.map(move |shape| tile(shape.map(usize::from)))
    }
}

type Slot = OnceLock<Result<Placement, Refusal>>;

/// The placements for strategies that have shapes, in a list that only grows.
#[derive(Default)]
pub(crate) struct Adapted(OnceLock<Box<(Strategy, Slot, Adapted)>>);

impl Adapted {
    pub fn slot(&self, strategy: Strategy) -> &Slot {
        let new = || Box::new((strategy, Slot::new(), Self::default()));
        let (first, slot, rest) = &**self.0.get_or_init(new);
        if *first == strategy { slot } else { rest.slot(strategy) }
    }
}

impl Code {
    /// For each of the workloads that takes tiles, one that takes those in stock, if that differs.
    pub fn adapted<F: ProgramField>(
        &self,
        workloads: &[Workload],
        stocked: Shapes,
    ) -> Result<Vec<Workload>, Refusal> {
        let mut adapted = Vec::new();
        for fitted in workloads.iter().filter(|each| each.strategy.tiled && stocked != Shapes::NONE)
        {
            let placement = self.placement(Strategy { stocked, ..fitted.strategy })?;
            let workload = Workload::of_run::<F>(self, placement);
            adapted.extend((workload.demand != fitted.demand).then_some(workload));
        }
        Ok(adapted)
    }
}
