//! The inputs' way into the field, or into bits.

use std::rc::Rc;

use algebra::PrimeField;
use boolean::Plain;
use ir::{Integers, Op};
use planner::placement::{Instruction, PlacedOp, Placement};
use planner::{Code, first_products};
use spdz::input::Request;

use super::arrays::Arrays;
use super::backend::{Backend, BitRequest};
use super::first_products::enter_and_multiply;
use super::local::Array;
use crate::Error;

/// Checks the inputs of one party, or of all. For each `input` instruction among those, gives
/// the distances from its lower bound.
pub fn offsets<F: PrimeField>(
    code: &Code,
    inputs: &[Integers],
    party: Option<usize>,
) -> Result<Vec<Option<Vec<F>>>, Error> {
    let is_given = |owner: usize| party.is_none_or(|party| party == owner);
    let counts = code
        .inputs::<F>()
        .filter(|(_, request, _)| is_given(request.owner))
        .map(|(_, request, _)| request.count);
    if !counts.eq(inputs.iter().map(Integers::len)) {
        return Err(Error::Input("the inputs do not have the sizes that were compiled"));
    }
    let mut inputs = inputs.iter();
    let offsets = code.inputs::<F>().map(|(_, request, bounds)| {
        let mut values: Option<Vec<F>> =
            is_given(request.owner).then(|| inputs.next()).flatten().map(Integers::residues);
        let Some([low, high]) = bounds else { return Ok(values) };
        values.iter_mut().flatten().for_each(|value| *value -= low);
        if values.iter().flatten().any(|&offset| (high - low).is_below(offset)) {
            return Err(Error::Input("an input is outside its declared range"));
        }
        Ok(values)
    });
    offsets.collect()
}

/// The inputs that are shared in the field.
pub(crate) struct FieldInputs<F> {
    pub requests: Vec<Request<F>>,
    /// The offsets of those that are given here.
    pub values: Vec<Vec<F>>,
    /// Each one's instruction and lower bound.
    pub places: Vec<(usize, F)>,
}

pub(crate) fn enter_inputs<F: PrimeField, B: Backend<F>>(
    code: &Code,
    placement: &Placement,
    backend: &B,
    offsets: Vec<Option<Vec<F>>>,
) -> Result<Arrays<F, B::Cell>, Error> {
    let field = own_copies(code, placement, &offsets);
    let (planes, binary) = field.iter().map(|_| Default::default()).unzip();
    let mut arrays = Arrays { field, planes, binary };
    let mut inputs = FieldInputs { requests: Vec::new(), values: Vec::new(), places: Vec::new() };
    let mut bits = Vec::new();
    for (((_, request, bounds), &number), offsets) in
        code.inputs::<F>().zip(&placement.inputs).zip(offsets)
    {
        let planes = placement.instructions[number].planes;
        if placement.instructions[number].enters_the_field() {
            inputs.requests.push(request);
            inputs.values.extend(offsets);
            inputs.places.push((number, bounds.map_or(F::ZERO, |[low, _]| low)));
        } else if let Some(offsets) = &offsets {
            bits.extend((0..planes).map(|bit| Plain::of(offsets, |x| x.bit(bit))));
        }
    }

    let products = first_products(placement);
    if products.is_empty() {
        let all = backend.input(&inputs.requests, &inputs.values)?;
        for (mut cells, (number, low)) in all.into_iter().zip(inputs.places) {
            let low = backend.one() * low;
            cells.iter_mut().for_each(|cell| *cell = *cell + low);
            arrays.field[number] = Array::Secret(cells.into());
        }
    } else {
        enter_and_multiply((code, placement), backend, &mut arrays, inputs, &products)?;
    }

    let requests = bit_requests(placement);
    if !requests.is_empty() {
        for (request, bits) in requests.iter().zip(backend.input_bits(&requests, &bits)?) {
            Rc::make_mut(&mut arrays.planes[request.number]).push(bits);
        }
    }
    Ok(arrays)
}

pub(crate) fn bit_requests(placement: &Placement) -> Vec<BitRequest> {
    let requests = |&number: &usize| match placement.instructions[number] {
        Instruction { op: PlacedOp::Listed(Op::Input { owner, .. }), len, planes, .. } => {
            vec![BitRequest { number, owner, count: len }; planes]
        }
        _ => Vec::new(),
    };
    placement.inputs.iter().flat_map(requests).collect()
}

/// An array for each instruction. All are empty but the private copies of this party's inputs.
fn own_copies<F: PrimeField, C>(
    code: &Code,
    placement: &Placement,
    offsets: &[Option<Vec<F>>],
) -> Vec<Array<F, C>> {
    let lows = Vec::from_iter(code.inputs().map(|(.., both)| both.map_or(F::ZERO, |[low, _]| low)));
    let arrays = placement.instructions.iter().map(|instruction| match instruction.op {
        PlacedOp::Own(at) => {
            Array::Public(Rc::new(offsets[at].iter().flatten().map(|&x| x + lows[at]).collect()))
        }
        _ => Array::Secret(Rc::default()),
    });
    arrays.collect()
}
