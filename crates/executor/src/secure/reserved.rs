//! The masks of inputs and conversions. Where garbled wires are built on them, they are taken
//! before the garbling, and wait here for their instructions.

use std::collections::HashMap;

use algebra::PrimeField;
use boolean::{Bits, InputMasks, Numbers, Plain};
use net::Abort;
use planner::placement::{BitOp, Entrance, Instruction, PlacedOp, Placement};
use spdz::ShareField;
use spdz::compare::Masking;

use super::Secure;
use crate::backend::BitRequest;
use crate::inputs::bit_requests;

pub struct Reserved<F> {
    inputs: Option<InputMasks>,
    /// By instruction.
    numbers: HashMap<usize, Numbers<F>>,
    /// By instruction, the planes of the masked values, once they are known.
    masked: HashMap<usize, Vec<Plain>>,
}

impl<F: PrimeField> Reserved<F> {
    pub fn none() -> Self {
        Self { inputs: None, numbers: HashMap::new(), masked: HashMap::new() }
    }

    /// Adds the planes of one slice, if wires are waiting for them.
    pub fn note_masked(&mut self, number: usize, planes: &[Plain]) {
        if let Some(all) = self.masked.get_mut(&number) {
            all.resize(planes.len(), Plain::default());
            all.iter_mut().zip(planes).for_each(|(all, more)| all.append(more));
        }
    }

    pub fn take_masked(&mut self, number: usize) -> Plain {
        self.numbers.remove(&number);
        Plain::concat(&self.masked.remove(&number).expect("it was reserved"))
    }
}

impl<F: ShareField + PrimeField> Secure<'_, F> {
    /// Gives, by instruction, the secret bits that wires will take for their masks.
    pub(super) fn reserve(&self, placement: &Placement) -> Result<HashMap<usize, Bits>, Abort> {
        let (requests, mut bits) = (bit_requests(placement), HashMap::new());
        let reserved = &mut *self.reserved.borrow_mut();
        for instruction in &placement.instructions {
            let PlacedOp::Boolean(BitOp::Garble { a, entrance }) = instruction.op else { continue };
            if entrance != Entrance::Opened {
                reserved.masked.insert(a, Vec::new());
            }
            if let (Entrance::Mask, &Instruction { masking: Some(masking), len, .. }) =
                (entrance, &placement.instructions[a])
            {
                let numbers = self.fresh_numbers(masking, len)?;
                bits.insert(a, Bits::concat(&self.planes_of(&numbers, masking)));
                reserved.numbers.insert(a, numbers);
            }
        }
        if !requests.is_empty() {
            let masks = reserved.inputs.insert(self.fresh_input_masks(&requests)?).lists();
            for (request, plane) in requests.iter().zip(masks) {
                if reserved.masked.contains_key(&request.number) {
                    bits.entry(request.number).or_default().extend(plane, 0..plane.len());
                }
            }
        }
        Ok(bits)
    }

    /// For so many elements of a conversion, from that place on.
    pub(super) fn numbers(
        &self,
        place: Option<[usize; 2]>,
        masking: Masking,
        count: usize,
    ) -> Result<Numbers<F>, Abort> {
        let reserved = self.reserved.borrow();
        let held = place.and_then(|[number, first]| Some((reserved.numbers.get(&number)?, first)));
        let Some((Numbers { planes, field }, first)) = held else {
            return self.fresh_numbers(masking, count);
        };
        Ok(Numbers {
            planes: planes.iter().map(|plane| plane.slice(first..first + count)).collect(),
            field: field.iter().map(|list| list[first..first + count].to_vec()).collect(),
        })
    }

    /// The bits that a circuit reads of each party's numbers in turn.
    pub(super) fn planes_of(&self, numbers: &Numbers<F>, masking: Masking) -> Vec<Bits> {
        let parties = numbers.field.len();
        let places = (0..parties)
            .flat_map(|owner| masking.positions::<F>(parties).map(move |at| (owner, at)));
        self.with_tinyot(|tinyot, _| {
            places.map(|(owner, at)| tinyot.shares_of(owner, &numbers.planes[at])).collect()
        })
    }

    pub(super) fn share_bits(
        &self,
        requests: &[BitRequest],
        mine: &[Plain],
    ) -> Result<Vec<Bits>, Abort> {
        let reserved = &mut *self.reserved.borrow_mut();
        let masks = reserved.inputs.take().map_or_else(|| self.fresh_input_masks(requests), Ok)?;
        let (planes, masked) =
            self.with_tinyot(|tinyot, mesh| tinyot.input(mesh, masks, &Plain::concat(mine)))?;
        for (request, plane) in requests.iter().zip(masked) {
            reserved.masked.entry(request.number).and_modify(|planes| planes.push(plane));
        }
        Ok(planes)
    }

    fn fresh_numbers(&self, masking: Masking, count: usize) -> Result<Numbers<F>, Abort> {
        self.with_bridge(|bridge, party, stock| match masking.wraps() {
            true => bridge.elements(party, stock, count),
            false => bridge.numbers(party, stock, masking.low(), count),
        })
    }

    fn fresh_input_masks(&self, requests: &[BitRequest]) -> Result<InputMasks, Abort> {
        let wanted = Vec::from_iter(requests.iter().map(|request| (request.owner, request.count)));
        self.with_tinyot(|tinyot, mesh| tinyot.input_masks(mesh, &wanted))
    }
}
