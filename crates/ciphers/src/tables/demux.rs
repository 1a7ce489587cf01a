//! All products of a mask's bits. They span the same as the thesis's one-hot vector (5.6.3), and
//! are the products of those of the mask's two halves.

use boolean::{Bits, Demand, Link, Plain, Shape, TinyOt};
use net::{Abort, Mesh};
use spdz::Security;

use crate::Needs;
use crate::planes::{cut, join};

/// More make no difference to the choice of triples.
const MANY_TABLES: usize = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demux {
    pub bits: usize,
    /// The longest side of a triple. Large ones are cheaper, once there are enough for a batch.
    pub side: usize,
}

impl Demux {
    /// The one that sends least for a job with that many tables.
    pub fn cheapest(bits: usize, tables: usize, parties: usize) -> Self {
        let bytes = |demux: &Self| {
            let mut needs = Needs::default();
            demux.count(tables.min(MANY_TABLES), &mut needs);
            Demand::cost(&needs.demand, Security::DEFAULT, parties, Link::Far).bytes[0]
                + needs.bytes
        };
        let all = [1, 3, 5, 15].map(|side| Self { bits, side });
        all.into_iter().min_by_key(bytes).expect("there are some")
    }

    /// Adds what one call of [`Demux::monomials`] needs.
    pub fn count(self, tables: usize, needs: &mut Needs) {
        if self.bits > 1 {
            let (low, high) = (self.low_bits(), self.bits - self.low_bits());
            Self { bits: low, ..self }.count(if low == high { 2 * tables } else { tables }, needs);
            let (rows, columns) = ((1 << high) - 1, (1 << low) - 1);
            let tile = self.tile(rows, columns);
            let triples = tables * (rows / tile.left) * (columns / tile.right);
            needs.demand.add_triples(tile, triples);
            needs.making_rounds += 1;
            needs.bytes += (triples * (tile.left + tile.right)).div_ceil(8) as u64;
        }
    }

    /// Plane w is the product of the mask's planes at the ones of w.
    pub fn monomials(
        self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        mask: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        let len = mask[0].len();
        let one = party.constants(&Plain::filled(true, len));
        if self.bits == 1 {
            return Ok(vec![one, mask[0].clone()]);
        }
        let half = Self { bits: self.low_bits(), ..self };
        let (low, high) = mask.split_at(half.bits);
        let (mut all, high) = if low.len() == high.len() {
            let mut low = cut(&half.monomials(mesh, party, &join(&[low, high]))?, [len, len]);
            let high = low.split_off(1 << half.bits);
            (low, high)
        } else {
            (half.monomials(mesh, party, low)?, vec![one, high[0].clone()])
        };
        let mut products = self.multiply(mesh, party, &high[1..], &all[1..])?.into_iter();
        for high in high.into_iter().skip(1) {
            all.push(high);
            all.extend(products.by_ref().take((1 << half.bits) - 1));
        }
        Ok(all)
    }

    /// Equal halves are done together. An odd mask has only its last bit apart.
    fn low_bits(self) -> usize {
        if self.bits.is_multiple_of(2) { self.bits / 2 } else { self.bits - 1 }
    }

    fn tile(self, rows: usize, columns: usize) -> Shape {
        let side = |whole: usize| (1..=self.side).rfind(|&side| whole.is_multiple_of(side));
        Shape { left: side(rows).unwrap_or(1), right: side(columns).unwrap_or(1) }
    }

    /// As [`TinyOt::multiply`], in tiles.
    fn multiply(
        self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        rows: &[Bits],
        columns: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        let Shape { left, right } = self.tile(rows.len(), columns.len());
        let pairs = |rows| columns.chunks(right).map(move |columns| (rows, columns));
        let (lefts, rights): (Vec<_>, Vec<_>) = rows.chunks(left).flat_map(pairs).unzip();
        let products = party.multiply(mesh, join(&lefts), join(&rights))?;
        if lefts.len() == 1 {
            return Ok(products);
        }
        let product = |at: usize| {
            let (row, column, len) = (at / columns.len(), at % columns.len(), rows[0].len());
            let tile = row / left * (columns.len() / right) + column / right;
            products[row % left * right + column % right].slice(tile * len..(tile + 1) * len)
        };
        Ok((0..rows.len() * columns.len()).map(product).collect())
    }
}
