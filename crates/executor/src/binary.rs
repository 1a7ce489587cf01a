//! The instructions of GF(2¹²⁸), over either back end.

use std::rc::Rc;

use algebra::{Field, Gf128, invert_all};
use binary::{Element, packed, unpacked};
use boolean::Bits;
use bytemuck::pod_collect_to_vec;
use ir::{BinaryOp, positions};
use planner::Code;

use crate::{Clear, Error};

/// The methods are those of [`binary::BinaryParty`].
pub trait BinaryBackend {
    fn binary_one(&self) -> Element;

    fn pack(&self, bits: Bits, width: usize) -> Result<Vec<Element>, Error>;

    fn unpack(&self, x: &[Element]) -> Result<Bits, Error>;

    fn multiply_binary(&self, x: &[Element], y: &[Element]) -> Result<Vec<Element>, Error>;

    fn invert(&self, x: &[Element]) -> Result<Vec<Element>, Error>;

    fn look_up(&self, x: &[Element], table: &[Gf128], bits: usize) -> Result<Vec<Element>, Error>;
}

/// Puts the result of the instruction with that number among the planes, or the binary arrays.
pub fn compute(
    code: &Code,
    (number, op): (usize, &BinaryOp),
    planes: &mut [Rc<Vec<Bits>>],
    arrays: &mut [Vec<Element>],
    backend: &dyn BinaryBackend,
) -> Result<(), Error> {
    let elements = |blob: usize| pod_collect_to_vec::<u8, Gf128>(&code.blobs[blob]);
    arrays[number] = match *op {
        BinaryOp::FromBytes { a, bytes } => {
            let len = planes[a][0].len();
            let byte_by_byte = Vec::from_iter((0..8 * len).map(|at| at % 8 * len + at / 8));
            backend.pack(Bits::concat(&planes[a][..8]).gather(&byte_by_byte), 8 * bytes)?
        }
        BinaryOp::ToBytes { a } => {
            let bits = backend.unpack(&arrays[a])?;
            let plane = |first| bits.gather(&Vec::from_iter((first..bits.len()).step_by(8)));
            planes[number] = Rc::new((0..8).map(plane).collect());
            Vec::new()
        }
        BinaryOp::Linear { ref parts, indices, weights, terms } => {
            let all = parts.iter().flat_map(|&part| &arrays[part]).copied();
            let all = Vec::from_iter(all.chain([backend.binary_one()]));
            let mut found = positions(&code.blobs[indices]).map(|at| all[at]);
            let sum = |row: &[Gf128]| Element::weighted_sum(row.iter().copied().zip(&mut found));
            elements(weights).chunks(terms).map(sum).collect()
        }
        BinaryOp::Mul { a, b } => backend.multiply_binary(&arrays[a], &arrays[b])?,
        BinaryOp::Inverse { a } => backend.invert(&arrays[a])?,
        BinaryOp::Lookup { a, table, bits } => {
            backend.look_up(&arrays[a], &elements(table), bits)?
        }
    };
    Ok(())
}

/// In the clear, an element is the only share of itself.
fn whole(values: impl IntoIterator<Item = Gf128>) -> Vec<Element> {
    values.into_iter().map(|value| Element { value, mac: Gf128::ZERO }).collect()
}

fn values(x: &[Element]) -> Vec<Gf128> {
    x.iter().map(|x| x.value).collect()
}

impl BinaryBackend for Clear {
    fn binary_one(&self) -> Element {
        whole([Gf128::ONE])[0]
    }

    fn pack(&self, bits: Bits, width: usize) -> Result<Vec<Element>, Error> {
        Ok(whole(packed(bits.plain(), width)))
    }

    fn unpack(&self, x: &[Element]) -> Result<Bits, Error> {
        Ok(Bits::clear(unpacked(&values(x))))
    }

    fn multiply_binary(&self, x: &[Element], y: &[Element]) -> Result<Vec<Element>, Error> {
        Ok(whole(x.iter().zip(y).map(|(x, y)| x.value * y.value)))
    }

    fn invert(&self, x: &[Element]) -> Result<Vec<Element>, Error> {
        let mut values = values(x);
        if values.contains(&Gf128::ZERO) {
            return Err(Error::OutOfRange);
        }
        invert_all(&mut values);
        Ok(whole(values))
    }

    fn look_up(&self, x: &[Element], table: &[Gf128], bits: usize) -> Result<Vec<Element>, Error> {
        if x.iter().any(|x| x.value.0 >> bits > 0) {
            return Err(Error::OutOfRange);
        }
        let columns = table.len() >> bits;
        let row = |x: &Element| &table[x.value.0 as usize * columns..][..columns];
        Ok(whole(x.iter().flat_map(row).copied()))
    }
}
