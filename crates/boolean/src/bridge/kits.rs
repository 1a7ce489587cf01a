//! All the material of one job as bytes, made at once or in parts.

use algebra::PrimeField;
use net::{Abort, Mesh};
use spdz::{Party, Security, ShareField, Stock};

use super::{Bridge, Material, Shelf};
use crate::TinyOt;
use crate::tinyot::instances::PROBE;

impl Material {
    /// So many kits of this, under one offset, can be joined into one of `self`.
    pub fn part(&self, parts: usize) -> Self {
        let (mut tinyot, share) = (self.tinyot.clone(), |all: usize| all.div_ceil(parts));
        tinyot.random = share(tinyot.random) + PROBE;
        tinyot.triples.values_mut().for_each(|count| *count = share(*count));
        let [complete, private, bytes, elements] = self.numbers().map(share);
        Self { tinyot, private, complete, bytes, elements }
    }
}

impl<F: ShareField + PrimeField> Bridge<F> {
    /// Makes all of `material`, for one later job. `offset` must be fresh for that job.
    pub fn make_kit(
        party: &mut Party<F>,
        stock: &mut Stock<F>,
        material: &Material,
        offset: u128,
    ) -> Result<Vec<u8>, Abort> {
        let (security, demand) = (party.security(), material.tinyot.clone());
        let tinyot = TinyOt::set_up_with(party.mesh, security, demand, |_| offset)?;
        let mut bridge = Self::new(tinyot, material);
        let numbers = [
            bridge.complete(party, stock, material.complete)?,
            bridge.private(party, stock, material.private)?,
            bridge.bytes(party, stock, material.bytes)?,
            bridge.elements(party, stock, material.elements)?,
        ];
        let mut bytes = bridge.tinyot.save(party.mesh, &material.tinyot)?;
        numbers.into_iter().for_each(|kind| kind.write(&mut bytes));
        Ok(bytes)
    }

    /// One kit of `material`, from those of its [parts](Material::part).
    pub fn join_kits(
        mesh: &mut Mesh,
        security: Security,
        material: &Material,
        parts: Vec<Vec<u8>>,
    ) -> Result<Vec<u8>, Abort> {
        let part = material.part(parts.len());
        let open = |bytes: Vec<u8>| Self::from_kit(mesh, security, &part, &bytes);
        let mut parts = parts.into_iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let (mut whole, mut numbers) = (parts.remove(0), Vec::new());
        for (kind, count) in material.numbers().into_iter().enumerate() {
            let held = &mut whole.shelves()[kind].held;
            for part in parts.iter_mut().map(|part| &mut part.shelves()[kind].held) {
                held.append(part.take(part.len()));
            }
            numbers.push(held.take(count));
        }
        whole.tinyot.absorb(mesh, parts.into_iter().map(|part| part.tinyot).collect())?;
        let mut bytes = whole.tinyot.save(mesh, &material.tinyot)?;
        numbers.into_iter().for_each(|kind| kind.write(&mut bytes));
        Ok(bytes)
    }

    /// The caller must see that no kit is used twice.
    pub fn from_kit(
        mesh: &Mesh,
        security: Security,
        material: &Material,
        mut bytes: &[u8],
    ) -> Result<Self, Abort> {
        let mut open = || {
            let tinyot = TinyOt::restore(mesh, security, &material.tinyot, &mut bytes)?;
            let mut bridge = Self::new(tinyot, &Material::default());
            for (shelf, count) in bridge.shelves().into_iter().zip(material.numbers()) {
                shelf.held.read(&mut bytes, mesh.parties() - 1, count)?;
            }
            bytes.is_empty().then_some(bridge)
        };
        open().ok_or_else(|| Abort::Local("a Boolean kit is not what its name says".into()))
    }

    /// In the order of [`Material::numbers`].
    fn shelves(&mut self) -> [&mut Shelf<F>; 4] {
        [&mut self.complete, &mut self.private, &mut self.bytes, &mut self.elements]
    }
}
