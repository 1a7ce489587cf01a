//! Puts each instruction in the prime field or in the Boolean domain, with conversions between.
//!
//! A placement depends on the code and a strategy alone, so all parties get the same.

mod binary;
mod bit_op;
mod blocks;
mod broadcasts;
mod choose;
mod columns;
mod cut;
mod forms;
mod graph;
mod lower;
mod placed_op;
mod reuse;
mod selection;
mod sums;
mod tasks;
mod unmasking;
mod words;

use boolean::Material;
use ir::{BinaryOp, BitWidth, Holder, Op, Refusal, in_field};
use spdz::Tile;
use spdz::compare::Masking;
use spdz::shuffle::Tables;

use self::PlacedOp::Listed;
pub use self::bit_op::{BitOp, BitSort, Entrance, MASK, Masked, Plane};
pub(crate) use self::choose::Choice;
use self::graph::Graph;
pub(crate) use self::graph::claimed_bits;
pub(crate) use self::placed_op::masked_bits;
pub use self::placed_op::{PlacedOp, tables};
pub use self::tasks::{Task, Tick};
use crate::job::kit_parts;
use crate::security::allow_boolean;
use crate::stored::Shapes;
use crate::tiling::Tiling;
use crate::usage::Usage;
use crate::{Code, Options};

/// A level is rounded down after adding this, so that masks which just meet it are not failed by the
/// far smaller leak of their own daBits.
const SLACK_BITS: f64 = 0.01;

/// Where comparisons and bit work run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nonlinear {
    Field,
    TinyOt,
    Garbled,
}

impl Nonlinear {
    const ALL: [Self; 3] = [Self::Field, Self::TinyOt, Self::Garbled];

    /// `None` for `auto`.
    pub fn parse(name: &str) -> Result<Option<Self>, Refusal> {
        let known = Self::ALL.into_iter().find(|domain| domain.name() == name);
        if known.is_none() && name != "auto" {
            return Err(Refusal(format!(
                "nonlinear must be auto, field, tinyot or garbled, not {name}"
            )));
        }
        Ok(known)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Field => "field",
            Self::TinyOt => "tinyot",
            Self::Garbled => "garbled",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strategy {
    pub domain: Nonlinear,
    /// Otherwise a comparison stays in the field where that is cheaper.
    pub forced: bool,
    /// Whether every secret stays in bits, sums too, which spares the field's whole set-up.
    pub only_bits: bool,
    /// Whether large matrix products and broadcasts take matrix triples, and MiMC takes direct cube
    /// tuples. Only LowGear makes those.
    pub tiled: bool,
    /// The tiles that products take where they fit, since they are in stock.
    pub stocked: Shapes,
}

impl Strategy {
    pub const FIELD: Self = Self::of(Nonlinear::Field, true);
    pub const ALL: [Self; 7] = [
        Self::FIELD,
        Self::of(Nonlinear::TinyOt, false),
        Self::of(Nonlinear::Garbled, false),
        Self::of(Nonlinear::TinyOt, true),
        Self::of(Nonlinear::Garbled, true),
        Self { only_bits: true, ..Self::of(Nonlinear::TinyOt, false) },
        Self { only_bits: true, ..Self::of(Nonlinear::Garbled, false) },
    ];

    const fn of(domain: Nonlinear, forced: bool) -> Self {
        Self { domain, forced, only_bits: false, tiled: false, stocked: Shapes::NONE }
    }
}

pub struct Placement {
    pub strategy: Strategy,
    pub instructions: Vec<Instruction>,
    /// The instruction for each of the code's inputs.
    pub inputs: Vec<usize>,
    pub outputs: Vec<Output>,
}

pub struct Instruction {
    pub op: PlacedOp,
    pub len: usize,
    /// Whether it is held in the clear: by everyone, or by its holder alone.
    pub public: bool,
    pub holder: Holder,
    /// The lists of bits in its result, each of length `len`. None in the field.
    pub planes: usize,
    /// Whether those are garbled wires, and not shares.
    pub garbled: bool,
    /// The instruction of the listing that it serves.
    pub origin: usize,
    /// What the listing says of its cells, if they are that instruction's result.
    pub bit_width: Option<BitWidth>,
    pub masking: Option<Masking>,
    /// For an instruction that shares rounds with others.
    pub task: Option<Task>,
}

#[derive(Clone, Copy)]
pub struct Output {
    pub value: usize,
    pub to: Option<usize>,
    /// For one that is opened from its planes.
    pub bit_width: Option<BitWidth>,
}

impl Instruction {
    /// For a `sort` or `permute` in the field that has work to do.
    pub fn sorting(&self) -> Option<Tables> {
        self.op.tables().filter(|_| self.len > 0)
    }

    pub fn tiling(&self) -> Option<Tiling> {
        let Listed(Op::Matmul { rows, inner, columns, .. }) = self.op else { return None };
        Some(Tiling {
            whole: Tile { rows, inner, columns },
            tile: self.task.as_ref()?.script.tile?,
        })
    }

    /// It has no task, but the rounds to itself.
    pub(crate) fn runs_alone(&self) -> bool {
        let boolean = match &self.op {
            PlacedOp::Boolean(BitOp::Binary(op)) => !matches!(op, BinaryOp::Linear { .. }),
            PlacedOp::Boolean(BitOp::Sort(_) | BitOp::Cipher { .. } | BitOp::Tables { .. }) => true,
            _ => false,
        };
        boolean || self.sorting().is_some() || matches!(self.op, Listed(Op::Exponentiate { .. }))
    }

    /// For an input: whether it is shared in the field.
    pub fn enters_the_field(&self) -> bool {
        self.planes == 0 && !self.public
    }

    pub fn is_boolean(&self) -> bool {
        self.planes > 0 || matches!(self.op, PlacedOp::Boolean(_))
    }
}

impl Placement {
    /// Of a private array.
    pub fn owner_of(&self, number: usize) -> usize {
        let Holder::Party(owner) = self.instructions[number].holder else {
            unreachable!("the code was checked")
        };
        owner
    }

    pub(crate) fn uses_boolean_domain(&self) -> bool {
        self.instructions.iter().any(Instruction::is_boolean)
    }

    /// All its statistical masks together hide as well as one of this many bits. Those over the sums
    /// that test daBits count too, however many workers make them.
    fn masking_bits(&self, code: &Code) -> usize {
        let (parties, mut material) = (code.parties.len(), Material::default());
        for instruction in self.instructions.iter().filter(|each| each.is_boolean()) {
            material.add(&Usage::of(instruction, &self.instructions, parties).kit());
        }
        let parts = kit_parts(&material, code.field_bits, usize::MAX);
        let leak = |each: &Instruction| {
            Some(each.masking?.leak() * each.op.masked_openings(each.len) as f64)
        };
        let total: f64 = self.instructions.iter().filter_map(leak).sum();
        let total = total + material.leak(code.field_bits, code.security, parties, parts);
        code.security.bits().min((SLACK_BITS - total.log2()) as usize)
    }
}

impl Code {
    pub fn placement(&self, strategy: Strategy) -> Result<&Placement, Refusal> {
        let plain = Strategy { tiled: false, stocked: Shapes::NONE, ..strategy };
        let index = Strategy::ALL.iter().position(|&each| each == plain).expect("all are listed");
        let place = || {
            let graph = Graph::new(self);
            let choice = self.choices[index].get_or_init(|| choose::choose(&graph, plain));
            let mut placement = lower::lower(self, &graph, strategy, choice);
            in_field!(of self, F => placement.choose_masks::<F>(self))?;
            placement.assign_tasks(self)?;
            Ok(placement)
        };
        let slot = match strategy.stocked {
            Shapes::NONE => &self.placements[index][usize::from(strategy.tiled)],
            _ => self.adapted.slot(strategy),
        };
        slot.get_or_init(place).as_ref().map_err(Refusal::clone)
    }

    /// All in the field, unless some masks wrap.
    pub fn plainest_strategy(&self) -> Strategy {
        Strategy::ALL[usize::from(self.wrap_from.is_some())]
    }

    /// The one that the options ask for, or else the plainest.
    fn first_placement(&self, options: &Options) -> Result<&Placement, Refusal> {
        let Some(domain) = options.nonlinear else {
            return self.placement(self.plainest_strategy());
        };
        if domain != Nonlinear::Field {
            allow_boolean(self.security, &format!("nonlinear {}", domain.name()))?;
        }
        self.placement(Strategy::of(domain, true))
    }

    /// Those that the options allow. All that are cheapest in the field count as one.
    pub fn placements(&self, options: &Options) -> Result<Vec<&Placement>, Refusal> {
        let mut placements = vec![self.first_placement(options)?];
        if options.nonlinear.is_none()
            && allow_boolean(self.security, "").is_ok()
            && self.nodes.iter().any(|node| graph::is_nonlinear(&node.op))
        {
            let least = placements[0].masking_bits(self);
            let is_other = |each: &Strategy| !each.forced && *each != self.plainest_strategy();
            for strategy in Strategy::ALL.into_iter().filter(is_other) {
                if strategy.only_bits && !self.could_leave_the_field(strategy.domain) {
                    continue;
                }
                let is_new = |placement: &&Placement| match strategy.domain {
                    // A sort is never garbled, but gets shallow circuits.
                    Nonlinear::Garbled => placement.instructions.iter().any(|each| {
                        each.garbled || matches!(each.op, PlacedOp::Boolean(BitOp::Sort(_)))
                    }),
                    _ => placement.uses_boolean_domain(),
                };
                let hides_as_well = |each: &&Placement| each.masking_bits(self) >= least;
                placements
                    .extend(self.placement(strategy).ok().filter(is_new).filter(hides_as_well));
            }
        }
        Ok(placements)
    }

    /// Whether the cheapest cut for that domain keeps secrets in the field, which need not be there.
    fn could_leave_the_field(&self, domain: Nonlinear) -> bool {
        let in_field = |each: &Instruction| !each.public && each.planes == 0;
        let cut = self.placement(Strategy::of(domain, false));
        cut.is_ok_and(|placement| placement.instructions.iter().any(in_field))
            && *self.fits_in_bits.get_or_init(|| choose::fits_in_bits(&Graph::new(self)))
    }

    /// All the statistical masks together hide as well as one of this many bits, which is less than
    /// the security level only if the field has no room to widen them. No placement hides less.
    pub fn masking_bits(&self, options: &Options) -> Result<usize, Refusal> {
        Ok(self.first_placement(options)?.masking_bits(self))
    }
}
