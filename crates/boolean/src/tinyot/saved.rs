//! A key and its material as bytes, for a later run.

use net::{Abort, Mesh};
use spdz::Security;

use super::stock::Stock;
use super::{Demand, TinyOt, Triples};
use crate::Bits;

impl TinyOt {
    /// Makes all of `demand`, and gives it with the key as bytes: the offset, and then each plane's
    /// shares and columns.
    pub fn save(mut self, mesh: &mut Mesh, demand: &Demand) -> Result<Vec<u8>, Abort> {
        let mut bytes = self.offset.to_le_bytes().to_vec();
        self.random(mesh, demand.random)?.write(&mut bytes);
        for (&shape, &count) in &demand.triples {
            let planes = self.triples(mesh, shape, count)?.into_planes();
            planes.iter().flatten().for_each(|plane| plane.write(&mut bytes));
        }
        Ok(bytes)
    }

    /// Takes what [`TinyOt::save`] gave for that demand off the front of `bytes`.
    pub fn restore(
        mesh: &Mesh,
        security: Security,
        demand: &Demand,
        bytes: &mut &[u8],
    ) -> Option<Self> {
        let offset = bytemuck::pod_read_unaligned(bytes.split_off(..16)?);
        let mut read = |len: usize| Bits::read(bytes, 2 * (mesh.parties() - 1), len);
        let mut stock = Stock::default();
        stock.random = read(demand.random)?;
        for (&shape, &count) in &demand.triples {
            let planes: Vec<Bits> =
                (0..shape.bits()).map(|_| read(count)).collect::<Option<_>>()?;
            stock.triples.insert(shape, Triples::from_planes(shape, &mut planes.into_iter()));
        }
        Some(Self::new(mesh, security, offset, stock))
    }
}
