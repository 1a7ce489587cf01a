//! The Boolean instructions, over either back end.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;
use std::rc::Rc;

use algebra::PrimeField;
use boolean::{Bits, Circuit, Plain};
use ir::{Integers, Op, positions};
use planner::Code;
use planner::placement::PlacedOp::{self, Listed};
use planner::placement::{BitOp, Instruction, Plane};

use super::arrays::Arrays;
use super::backend::{Backend, Cell};
use super::local::strided;
use super::tasks::{Piece, Task};
use crate::Error;

/// By instruction.
pub type Planes = [Rc<Vec<Bits>>];

/// For an instruction that takes no round, or has the rounds to itself.
pub fn compute<F: PrimeField, B: Backend<F>>(
    code: &Code,
    (number, instruction): (usize, &Instruction),
    arrays: &mut Arrays<F, B::Cell>,
    unused: &[usize],
    backend: &B,
) -> Result<Vec<Bits>, Error> {
    let (len, planes) = (instruction.len, &arrays.planes[..]);
    let op = match &instruction.op {
        PlacedOp::Boolean(op) => op,
        _ => return Ok(rearrange(code, instruction, planes)),
    };
    match *op {
        BitOp::Public { a } => {
            let planes =
                of_integers(&Integers::centred(arrays.field[a].values()), instruction.planes);
            Ok(planes.iter().map(|plane| backend.constants(plane)).collect())
        }
        BitOp::Gates { ref circuit, ref inputs, .. } if instruction.garbled => {
            backend.evaluate_garbled(number, circuit, len, select(planes, inputs, 0..len))
        }
        BitOp::Gates { ref circuit, ref inputs, .. } => {
            let one = backend.constants(&Plain::filled(true, len));
            Ok(circuit.walk(mover(&mut arrays.planes, unused, inputs, len), one).outputs())
        }
        BitOp::Tables { ref circuit, ref inputs } => {
            backend.evaluate_tables(circuit, len, select(planes, inputs, 0..len))
        }
        BitOp::Cipher { cipher, ref keys, ref blocks } => {
            let key_count = planes[keys[0][0]][0].len();
            backend.encrypt(
                cipher,
                &select(planes, keys, 0..key_count),
                &select(planes, blocks, 0..len),
            )
        }
        BitOp::Enforce { flags, a, owner } => {
            backend.enforce(planes[flags][0].clone(), owner).map(|()| planes[a].to_vec())
        }
        BitOp::Ungarble { a } => Ok(backend.ungarble(number, &planes[a])),
        _ => unreachable!("the instruction is a task"),
    }
}

pub fn start<'a, F: PrimeField, B: Backend<F>>(
    (number, instruction): (usize, &'a Instruction),
    elements: Range<usize>,
    arrays: &Arrays<F, B::Cell>,
    backend: &'a B,
) -> Task<'a, F, B::Cell> {
    let PlacedOp::Boolean(op) = &instruction.op else {
        unreachable!("it is in the Boolean domain")
    };
    let (count, planes) = (elements.len(), &arrays.planes[..]);
    match *op {
        BitOp::Gates { ref circuit, ref inputs, masked } => {
            let cells = masked.map(|masked| Rc::clone(arrays.field[masked.a].cells()));
            let Some((cells, masking)) = cells.zip(instruction.masking) else {
                let input = reader(planes, inputs, elements);
                return Box::pin(async move {
                    Ok(Piece::planes(evaluate(backend, circuit, count, input).await?))
                });
            };
            Box::pin(async move {
                let place = Some([number, elements.start]);
                let (mask, upper) = backend.mask(place, &cells[elements], masking).await?;
                let planes = evaluate(backend, circuit, count, from_mask(mask, inputs)).await?;
                Ok(Piece { planes, ..Piece::cells(upper) })
            })
        }
        BitOp::ToField { a, width, signed } => {
            let mut bits = Bits::default();
            planes[a][..width].iter().for_each(|plane| bits.extend(plane, elements.clone()));
            Box::pin(async move {
                let bits = backend.to_field(bits).await?;
                let mut rows = bits.chunks(count).rev();
                let top = rows.next().expect("a word has a bit").iter();
                let mut cells =
                    Vec::from_iter(top.map(|&bit| if signed { B::Cell::ZERO - bit } else { bit }));
                rows.for_each(|row| {
                    cells.iter_mut().zip(row).for_each(|(cell, &bit)| *cell = *cell + *cell + bit)
                });
                Ok(Piece::cells(cells))
            })
        }
        BitOp::Garble { a, .. } => {
            let bits = Bits::concat(planes[a].iter());
            let lengths = std::iter::repeat_n(instruction.len, instruction.planes);
            Box::pin(async move {
                Ok(Piece::planes(backend.garble(number, bits).await?.split(lengths)))
            })
        }
        _ => unreachable!("the instruction has no task"),
    }
}

async fn evaluate<F, B: Backend<F>>(
    backend: &B,
    circuit: &Circuit,
    count: usize,
    input: impl FnMut(usize) -> Bits,
) -> Result<Vec<Bits>, Error> {
    let mut walk = circuit.walk(input, backend.constants(&Plain::filled(true, count)));
    while let Some([left, right]) = walk.operands() {
        walk.resume(backend.and(left, right).await?);
    }
    Ok(walk.outputs())
}

/// Gives the inputs of a circuit that reads nothing but a mask.
pub fn from_mask(mut mask: Vec<Bits>, inputs: &[Plane]) -> impl FnMut(usize) -> Bits {
    move |wire| take(&mut mask[inputs[wire][1]])
}

/// Gives those elements of a wanted plane.
fn reader(
    planes: &Planes,
    wanted: &[Plane],
    elements: Range<usize>,
) -> impl Fn(usize) -> Bits + use<> {
    let source = |&[array, plane]: &Plane| (Rc::clone(&planes[array]), plane);
    let sources = Vec::from_iter(wanted.iter().map(source));
    move |wire| part(&sources[wire].0[sources[wire].1], elements.clone())
}

/// As [`reader`], for whole planes. Those of `unused` arrays are moved, unless they are wanted again.
fn mover(
    planes: &mut Planes,
    unused: &[usize],
    wanted: &[Plane],
    len: usize,
) -> impl FnMut(usize) -> Bits {
    let mut uses = HashMap::<Plane, usize>::new();
    wanted.iter().for_each(|&plane| *uses.entry(plane).or_default() += 1);
    move |wire| {
        let [array, plane] = wanted[wire];
        let is_free = unused.contains(&array) && uses[&wanted[wire]] == 1;
        match Rc::get_mut(&mut planes[array]) {
            Some(own) if is_free && own[plane].len() == len => take(&mut own[plane]),
            _ => part(&planes[array][plane], 0..len),
        }
    }
}

/// A plane of length 1 stands for any number of copies.
fn part(plane: &Bits, elements: Range<usize>) -> Bits {
    if plane.len() == 1 { plane.gather(&vec![0; elements.len()]) } else { plane.slice(elements) }
}

/// All that [`reader`] gives.
pub fn select(planes: &Planes, wanted: &[Plane], elements: Range<usize>) -> Vec<Bits> {
    (0..wanted.len()).map(reader(planes, wanted, elements)).collect()
}

/// A `view`, `take` or `concat`, on any kind of bits.
pub fn rearrange(code: &Code, instruction: &Instruction, planes: &Planes) -> Vec<Bits> {
    let (len, sources) = (instruction.len, instruction.op.operands());
    let positions: Vec<usize> = match instruction.op {
        Listed(Op::View { offset, ref shape, ref strides, .. }) => {
            strided(offset, shape, strides, len).collect()
        }
        Listed(Op::Take { indices, .. }) => positions(&code.blobs[indices]).collect(),
        Listed(Op::Concat { outer, .. }) => {
            let lens = sources.iter().map(|&part| planes[part][0].len());
            let parts = Vec::from_iter(
                lens.scan(0, |end, len| Some((std::mem::replace(end, *end + len), len / outer))),
            );
            let row = |row: usize| {
                parts.iter().flat_map(move |&(start, width)| {
                    (0..width).map(move |i| start + row * width + i)
                })
            };
            (0..outer).flat_map(row).collect()
        }
        _ => unreachable!("the instruction moves nothing"),
    };
    let plane = |plane: usize| match sources[..] {
        [a] => planes[a][plane].gather(&positions),
        _ => Bits::concat(sources.iter().map(|&part| &planes[part][plane])).gather(&positions),
    };
    (0..instruction.planes).map(plane).collect()
}

pub fn of_integers(integers: &Integers, count: usize) -> Vec<Plain> {
    let indices = Vec::from_iter(0..integers.len());
    (0..count).map(|position| Plain::of(&indices, |&index| integers.bit(index, position))).collect()
}

pub fn to_integers(planes: &[Plain], signed: bool) -> Integers {
    let width = planes.len() / 64 + 1;
    let mut words = vec![0; planes[0].len() * width];
    for position in 0..if signed { 64 * width } else { planes.len() } {
        let plane = &planes[position.min(planes.len() - 1)];
        for (word, bit) in words.iter_mut().skip(position / 64).step_by(width).zip(plane.iter()) {
            *word |= u64::from(bit) << (position % 64);
        }
    }
    Integers::from_words(words, width)
}
