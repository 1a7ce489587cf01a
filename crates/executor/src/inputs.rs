//! The inputs' way into the field, or into bits.

use std::rc::Rc;

use algebra::PrimeField;
use boolean::Plain;
use ir::Integers;
use planner::Code;
use planner::placement::{PlacedOp, Placement};

use super::Arrays;
use super::backend::Backend;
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

pub(crate) fn enter_inputs<F: PrimeField, B: Backend<F>>(
    code: &Code,
    placement: &Placement,
    backend: &B,
    offsets: Vec<Option<Vec<F>>>,
) -> Result<Arrays<F, B::Cell>, Error> {
    let (mut requests, mut values, mut bit_requests, mut bits) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let field = own_copies(code, placement, &offsets);
    for (((_, request, _), &number), offsets) in
        code.inputs::<F>().zip(&placement.inputs).zip(offsets)
    {
        let planes = placement.instructions[number].planes;
        if placement.instructions[number].enters_the_field() {
            requests.push(request);
            values.extend(offsets);
        } else if planes > 0 {
            bit_requests.push((request.owner, request.count * planes));
            let planes_of = |offsets: Vec<F>| {
                Vec::from_iter((0..planes).map(|bit| Plain::of(&offsets, |x| x.bit(bit))))
            };
            bits.extend(offsets.map(|offsets| Plain::concat(&planes_of(offsets))));
        }
    }
    let mut cells = backend.input(&requests, &values)?.into_iter();
    let mut bits = if bit_requests.is_empty() {
        Vec::new()
    } else {
        backend.input_bits(&bit_requests, &bits)?
    }
    .into_iter();

    let (planes, binary) = field.iter().map(|_| Default::default()).unzip();
    let mut arrays = Arrays { field, planes, binary };
    for ((_, request, bounds), &number) in code.inputs::<F>().zip(&placement.inputs) {
        let planes = placement.instructions[number].planes;
        if placement.instructions[number].enters_the_field() {
            let (mut cells, low) = (
                cells.next().expect("it was requested"),
                backend.one() * bounds.map_or(F::ZERO, |[low, _]| low),
            );
            cells.iter_mut().for_each(|cell| *cell = *cell + low);
            arrays.field[number] = Array::Secret(cells.into());
        } else if planes > 0 {
            arrays.planes[number] = bits
                .next()
                .expect("it was requested")
                .split(std::iter::repeat_n(request.count, planes))
                .into();
        }
    }
    Ok(arrays)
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
