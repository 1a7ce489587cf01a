//! Which masks can hide a program's comparisons and shifts in a given field.
//!
//! A statistical mask needs room above the value. One that wraps round the prime needs almost none,
//! but only the Boolean domain can remove it, and not from a shift.

use ir::{Op, Refusal, invalid, product};
use spdz::Security;
use spdz::compare::{widest, widest_wrapping};
use spdz::sort::index_bits;

use crate::placement::{claimed_bits, masked_bits};
use crate::rough::sort_comparisons;

/// What a smaller field saves pays for so many masks that wrap, and one more for so many products.
const FEW_WRAPS: usize = 2048;
const PRODUCTS_A_WRAP: usize = 20;
/// Each of them adds to every circuit that removes a mask.
const MOST_PARTIES: usize = 3;

/// The masked openings of instructions that have no field yet.
pub struct MaskBudget {
    security: Security,
    parties: usize,
    masked: Vec<Masked>,
    /// About how many triples the instructions take.
    products: usize,
}

struct Masked {
    instruction: usize,
    /// Of the values under the masks, and how many of those a sort adds to its keys.
    bits: usize,
    added_bits: usize,
    elements: usize,
    openings: usize,
    can_wrap: bool,
}

impl MaskBudget {
    /// `lengths` are those of the instructions' results.
    pub fn new(
        instructions: &[Op],
        lengths: &[usize],
        security: Security,
        parties: usize,
        may_use_bits: bool,
    ) -> Result<Self, Refusal> {
        let (mut masked, mut products) = (Vec::new(), 0_usize);
        for (instruction, op) in instructions.iter().enumerate() {
            let operands = op.operands();
            if instruction >= lengths.len()
                || operands.iter().any(|&operand| operand >= instruction)
            {
                return Err(invalid(format!("instruction {instruction}")));
            }
            let len = lengths[instruction];
            let has_public =
                || operands.iter().any(|&at| matches!(instructions[at], Op::Public { .. }));
            products = products.saturating_add(match *op {
                Op::Sort { rows, .. } | Op::Permute { rows, .. } => {
                    product(&[2, len, index_bits(rows)])
                }
                Op::Mul { .. } if !has_public() => len,
                Op::Matmul { inner, .. } if !has_public() => product(&[len, inner.max(1)]),
                _ => 0,
            });
            let Some(bits @ 1..) = masked_bits(op).map(|(bits, _)| bits).or(claimed_bits(op))
            else {
                continue;
            };
            let (elements, openings, added_bits) = match *op {
                Op::Sort { key, batch, rows, .. } => {
                    (lengths[key], sort_comparisons(batch, rows), index_bits(rows))
                }
                _ => {
                    let elements = total(operands.iter().map(|&operand| lengths[operand]));
                    (elements, elements, 0)
                }
            };
            let only_in_field =
                matches!(op, Op::ShiftRight { .. } | Op::Decompose { .. } | Op::Lookup { .. });
            let can_wrap = may_use_bits && len > 0 && !only_in_field;
            masked.push(Masked { instruction, bits, added_bits, elements, openings, can_wrap });
        }
        Ok(Self { security, parties, masked, products })
    }

    /// The first instruction that no mask of this field can hide, and the most bits that its operand
    /// could have.
    pub fn too_wide(&self, field_bits: usize) -> Option<(usize, isize)> {
        self.masked.iter().find_map(|each| {
            let room = if each.can_wrap {
                widest_wrapping(field_bits, self.parties)
            } else {
                self.room(field_bits)
            };
            (each.bits > room).then(|| (each.instruction, room as isize - each.added_bits as isize))
        })
    }

    /// The fewest bits whose masks should wrap, if statistical ones would leak too much.
    pub fn wrap_from(&self, field_bits: usize) -> Option<usize> {
        let least = (self.room(field_bits) + 1).saturating_sub(self.spare_bits());
        let helps = !self.hides(self.masked.iter(), field_bits)
            && self.masked.iter().any(|each| each.wraps(least));
        helps.then_some(least)
    }

    /// Whether all are hidden in this field, and a larger one would be no cheaper.
    pub fn suits(&self, field_bits: usize) -> bool {
        let Some(least) = self.wrap_from(field_bits) else {
            return self.hides(self.masked.iter(), field_bits);
        };
        let wrapping = || self.masked.iter().filter(|each| each.wraps(least));
        self.hides(self.masked.iter().filter(|each| !each.wraps(least)), field_bits)
            && wrapping().all(|each| each.bits <= widest_wrapping(field_bits, self.parties))
            && self.parties <= MOST_PARTIES
            && total(wrapping().map(|each| each.elements))
                <= FEW_WRAPS + self.products / PRODUCTS_A_WRAP
    }

    /// The instruction whose statistical masks hide least.
    pub fn leakiest(&self, field_bits: usize) -> Option<usize> {
        let least = self.wrap_from(field_bits);
        let statistical =
            self.masked.iter().filter(|each| !least.is_some_and(|least| each.wraps(least)));
        let leak = |each: &Masked| each.openings as f64 * 2_f64.powi(each.bits as i32);
        statistical.min_by(|a, b| leak(b).total_cmp(&leak(a))).map(|each| each.instruction)
    }

    /// With so many bits to spare above each value, the masks would hide enough.
    pub fn spare_bits(&self) -> usize {
        spare_bits(self.masked.iter())
    }

    fn room(&self, field_bits: usize) -> usize {
        widest(field_bits, self.security, self.parties)
    }

    /// Each statistical mask leaks up to 2^−security, and each spare bit halves that.
    fn hides<'a>(
        &self,
        masked: impl Iterator<Item = &'a Masked> + Clone,
        field_bits: usize,
    ) -> bool {
        let (room, enough) = (self.room(field_bits), spare_bits(masked.clone()));
        let leak = |each: &Masked| {
            let spare = room.checked_sub(each.bits)?.min(enough);
            Some(each.openings as f64 * 0.5_f64.powi(spare as i32))
        };
        masked.map(leak).sum::<Option<f64>>().is_some_and(|leak| leak <= 1.0)
    }
}

impl Masked {
    fn wraps(&self, least: usize) -> bool {
        self.can_wrap && self.bits >= least
    }
}

/// What a mask is widened for, of a program with so many openings. They are counted twice, which
/// leaves half of the leak to the few masks that have no room to widen.
pub fn budgeted(openings: usize) -> usize {
    openings.saturating_mul(2)
}

/// The most that a placement adds to a mask.
fn spare_bits<'a>(masked: impl Iterator<Item = &'a Masked>) -> usize {
    index_bits(budgeted(total(masked.map(|each| each.openings)).max(1)))
}

fn total(counts: impl Iterator<Item = usize>) -> usize {
    counts.fold(0, usize::saturating_add)
}
