//! Triples for all products of some bits with some others, and multiplication with them.

use net::{Abort, Mesh};

use super::TinyOt;
use crate::{Bits, Circuit, Plain};

/// Each of `left` bits is multiplied by each of `right` bits, of which there are at most 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    pub left: usize,
    pub right: usize,
}

impl Shape {
    pub const AND: Self = Self { left: 1, right: 1 };

    /// The secret bits in one triple.
    pub fn bits(self) -> usize {
        self.left + self.right + self.left * self.right
    }
}

/// Random xᵢ and yⱼ, and z = xᵢ·yⱼ at i·right + j. Each of those is a *plane*: a list with one bit
/// of every triple. They cannot be cloned, so that none is used twice.
pub struct Triples {
    pub(crate) x: Vec<Bits>,
    pub(crate) y: Vec<Bits>,
    pub(crate) z: Vec<Bits>,
}

impl Triples {
    pub(crate) fn from_planes(shape: Shape, planes: &mut impl Iterator<Item = Bits>) -> Self {
        let [x, y, z] = [shape.left, shape.right, shape.left * shape.right]
            .map(|count| planes.take(count).collect());
        Self { x, y, z }
    }

    /// x, y and z.
    pub fn into_planes(self) -> [Vec<Bits>; 3] {
        [self.x, self.y, self.z]
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape { left: self.x.len(), right: self.y.len() }
    }

    pub(crate) fn len(&self) -> usize {
        self.x[0].len()
    }

    pub(crate) fn planes_mut(&mut self) -> impl Iterator<Item = &mut Bits> {
        self.x.iter_mut().chain(&mut self.y).chain(&mut self.z)
    }

    /// Moves the last `count` to the end of `other`, and keeps the memory.
    pub(crate) fn move_to(&mut self, other: &mut Self, count: usize) {
        for (plane, other) in self.planes_mut().zip(other.planes_mut()) {
            plane.move_to(other, count);
        }
    }

    /// Beaver's method. Gives the masked factors, which must be opened.
    pub fn begin(self, mut left: Vec<Bits>, right: Vec<Bits>) -> (Vec<Bits>, Products) {
        assert_eq!(self.shape(), Shape { left: left.len(), right: right.len() });
        let Self { x, mut y, z } = self;
        left.iter_mut()
            .zip(&x)
            .chain(y.iter_mut().zip(&right))
            .for_each(|(sum, term)| *sum ^= term);
        left.append(&mut y);
        (left, Products { x, right, z })
    }
}

/// Products whose masked factors are on their way.
pub struct Products {
    x: Vec<Bits>,
    right: Vec<Bits>,
    z: Vec<Bits>,
}

impl Products {
    /// left·right = x·y ⊕ (left ⊕ x)·right ⊕ (right ⊕ y)·x.
    pub fn finish(self, opened: &[Plain]) -> Vec<Bits> {
        let Self { x, right, mut z } = self;
        let (masked_left, masked_right) = opened.split_at(x.len());
        for ((row, x), masked_left) in z.chunks_mut(right.len()).zip(&x).zip(masked_left) {
            for ((z, right), masked_right) in row.iter_mut().zip(&right).zip(masked_right) {
                z.add_scaled(right, masked_left);
                z.add_scaled(x, masked_right);
            }
        }
        z
    }
}

impl TinyOt {
    /// None yet, with room for so many.
    pub(crate) fn no_triples(&self, shape: Shape, room: usize) -> Triples {
        Triples::from_planes(shape, &mut std::iter::repeat_with(|| self.no_bits(room)))
    }

    /// Each plane of `left` times each of `right`, in one round.
    pub fn multiply(
        &mut self,
        mesh: &mut Mesh,
        left: Vec<Bits>,
        right: Vec<Bits>,
    ) -> Result<Vec<Bits>, Abort> {
        let shape = Shape { left: left.len(), right: right.len() };
        let (masked, products) = self.triples(mesh, shape, left[0].len())?.begin(left, right);
        Ok(products.finish(&self.open_unchecked(mesh, &masked)?))
    }

    pub fn and(&mut self, mesh: &mut Mesh, left: Bits, right: Bits) -> Result<Bits, Abort> {
        Ok(self.multiply(mesh, vec![left], vec![right])?.remove(0))
    }

    /// Takes a round for each layer of AND gates, however many instances there are. `input` is as
    /// for [`Circuit::walk`].
    pub fn evaluate(
        &mut self,
        mesh: &mut Mesh,
        circuit: &Circuit,
        instances: usize,
        input: impl FnMut(usize) -> Bits,
    ) -> Result<Vec<Bits>, Abort> {
        let one = self.constants(&Plain::filled(true, instances));
        circuit.walk(input, one).finish(|left, right| self.and(mesh, left, right))
    }
}
