//! The instructions' results, from the pieces that tasks give to the outputs.

use std::rc::Rc;

use algebra::PrimeField;
use boolean::Bits;
use ir::{Integers, Op};
use planner::placement::PlacedOp::Listed;
use planner::placement::{Instruction, Output, Placement};
use planner::schedule::Slice;

use crate::backend::{Backend, Cell};
use crate::local::Array;
use crate::tasks::Piece;
use crate::{Error, planes};

/// Each instruction's result, in its domain. That of a skipped one is empty.
pub struct Arrays<F, C> {
    pub field: Vec<Array<F, C>>,
    pub planes: Vec<Rc<Vec<Bits>>>,
    pub binary: Vec<Vec<::binary::Element>>,
}

impl<F: PrimeField, C: Cell<F>> Arrays<F, C> {
    pub fn collect(
        &mut self,
        instruction: &Instruction,
        slice: &Slice,
        Piece { values, cells, planes }: Piece<F, C>,
    ) {
        if instruction.public {
            return self.field[slice.instruction].append_values(values);
        }
        let (array, all_planes) = (
            self.field[slice.instruction].cells_mut(),
            Rc::make_mut(&mut self.planes[slice.instruction]),
        );
        if let Some(tiling) = instruction.tiling() {
            array.resize(instruction.len, C::ZERO);
            for (target, cell) in tiling.targets(slice.elements.clone()).zip(cells) {
                target.inspect(|&at| array[at] = array[at] + cell);
            }
        } else if let Listed(Op::Matmul { inner, .. }) = instruction.op {
            array.resize(instruction.len, C::ZERO);
            for (term, cell) in slice.elements.clone().zip(cells) {
                array[term / inner] = array[term / inner] + cell;
            }
        } else if cells.len() == instruction.len {
            *array = cells;
        } else if !cells.is_empty() {
            array.reserve_exact(instruction.len - array.len());
            array.extend(cells);
        }
        if all_planes.is_empty() {
            *all_planes = planes;
            all_planes.iter_mut().for_each(|plane| plane.reserve(instruction.len - plane.len()));
        } else {
            all_planes
                .iter_mut()
                .zip(&planes)
                .for_each(|(all, part)| all.extend(part, 0..part.len()));
        }
    }

    pub fn show<B: Backend<F, Cell = C>>(
        &self,
        placement: &Placement,
        number: usize,
        backend: &B,
    ) -> Result<(), Error> {
        match (placement.instructions[number].bit_width, &self.field[number]) {
            (Some(bit_width), Array::Secret(cells)) => backend.observe(cells, bit_width),
            _ => Ok(()),
        }
    }

    pub fn output<B: Backend<F, Cell = C>>(
        &self,
        placement: &Placement,
        backend: &B,
    ) -> Result<Vec<Option<Integers>>, Error> {
        let (mut cells, mut bits) = (Vec::new(), Vec::new());
        for output in &placement.outputs {
            self.show(placement, output.value, backend)?;
            match output.bit_width {
                Some(bit_width) => bits.push((
                    Bits::concat(&self.planes[output.value][..bit_width.total()]),
                    output.to,
                )),
                None => cells.push((&self.field[output.value].cells()[..], output.to)),
            }
        }
        let (cells, bits) = backend.output(&cells, &bits)?;
        let (mut cells, mut bits) = (cells.into_iter(), bits.into_iter());
        let integers = |output: &Output| match output.bit_width {
            Some(bit_width) => {
                let lengths = std::iter::repeat_n(
                    placement.instructions[output.value].len,
                    bit_width.total(),
                );
                Some(planes::to_integers(&bits.next()??.split(lengths), bit_width.signed))
            }
            None => Some(Integers::centred(&cells.next()??)),
        };
        Ok(placement.outputs.iter().map(integers).collect())
    }
}
