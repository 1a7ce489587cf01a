//! The secure back end: SPDZ and TinyOT side by side.
//!
//! A false opening in either domain can inflate a value in the other. So before anything is revealed
//! or opened under a statistical mask, both are checked.

mod binary;
mod checks;
mod conversions;
mod garbling;
mod outputs;
mod proofs;
mod reserved;
mod rounds;
mod sorting;

use std::cell::RefCell;

use algebra::PrimeField;
use boolean::{Bits, Bridge, Circuit, MacScheme, Plain, Shape, TinyOt, TinyTable};
use ciphers::Cipher;
use net::Mesh;
use planner::placement::BitSort;
use spdz::compare::Masking;
use spdz::input::Request;
use spdz::shuffle::Tables;
use spdz::{Online, Party, Share, ShareField, Stock, Tile};

pub use self::checks::BITS_IN_RANGE;
use self::garbling::Garbling;
use self::reserved::Reserved;
use self::rounds::Queues;
use super::backend::{Backend, BitRequest, Cell, Outputs};
use crate::Error;

/// About so many bits of Boolean material take as long to make as a triple in the field.
const BITS_FOR_A_TRIPLE: f64 = 50.0;

pub struct Secure<'a, F> {
    online: Online<'a, F>,
    /// For a placement that uses the Boolean domain.
    bridge: Option<RefCell<&'a mut Bridge<F>>>,
    /// For one that works in GF(2¹²⁸).
    binary: RefCell<Option<::binary::BinaryField>>,
    garbling: RefCell<Garbling>,
    reserved: RefCell<Reserved<F>>,
    queues: RefCell<Queues>,
    /// With their owners. The next check reveals them.
    flags: RefCell<Vec<(Bits, usize)>>,
}

impl<F: PrimeField> Cell<F> for Share<F> {
    const ZERO: Self = Self::ZERO;

    fn weighted_sum(terms: impl Iterator<Item = (F, Self)>) -> Self {
        Self::weighted_sum(terms)
    }
}

impl<'a, F: ShareField + PrimeField> Secure<'a, F> {
    pub fn new(online: Online<'a, F>, bridge: Option<&'a mut Bridge<F>>) -> Self {
        Self {
            online,
            bridge: bridge.map(RefCell::new),
            binary: RefCell::default(),
            garbling: RefCell::default(),
            reserved: RefCell::new(Reserved::none()),
            queues: RefCell::default(),
            flags: RefCell::default(),
        }
    }

    fn with_bridge<T>(
        &self,
        work: impl FnOnce(&mut Bridge<F>, &mut Party<F>, &mut Stock<F>) -> T,
    ) -> T {
        let bridge = self.bridge.as_ref().expect("the placement uses the Boolean domain");
        self.online.lend(|party, stock| {
            let bridge = &mut bridge.borrow_mut();
            stock.report_other_effort(
                party,
                bridge.tinyot.wanted().bits() as f64 / BITS_FOR_A_TRIPLE,
            );
            work(bridge, party, stock)
        })
    }

    fn with_tinyot<T>(&self, work: impl FnOnce(&mut TinyOt, &mut Mesh) -> T) -> T {
        self.with_bridge(|bridge, party, _| work(&mut bridge.tinyot, party.mesh))
    }
}

impl<F: ShareField + PrimeField> Backend<F> for Secure<'_, F> {
    type Cell = Share<F>;

    fn one(&self) -> Share<F> {
        self.online.one()
    }

    fn input(
        &self,
        requests: &[Request<F>],
        values: &[Vec<F>],
    ) -> Result<Vec<Vec<Share<F>>>, Error> {
        Ok(self.online.input_unchecked(requests, values)?)
    }

    fn input_masks(&self, requests: &[Request<F>]) -> Result<(Vec<Vec<Share<F>>>, Vec<F>), Error> {
        Ok(self.online.input_masks(requests).map(|masks| (masks.shares, masks.mine))?)
    }

    fn run_round_with_inputs(
        &self,
        requests: &[Request<F>],
        masked: Vec<F>,
    ) -> Result<Vec<Vec<F>>, Error> {
        Ok(self.online.run_round_with_inputs(requests, masked)?)
    }

    async fn multiply(
        &self,
        count: usize,
        pair: impl FnMut(usize) -> (Share<F>, Share<F>),
    ) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.multiply(count, pair).await?)
    }

    async fn multiply_tiles(
        &self,
        tile: Tile,
        factors: Vec<Share<F>>,
    ) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.multiply_tiles(tile, factors).await?)
    }

    async fn multiples(&self, x: &[Share<F>], count: usize) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.multiples(x, count).await?)
    }

    async fn times_blinded(
        &self,
        shape: Tile,
        left: &[Share<F>],
        blinded: &[Share<F>],
    ) -> Vec<Share<F>> {
        self.online.times_blinded(shape, left, blinded).await
    }

    async fn shift_right(&self, x: &[Share<F>], masking: Masking) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.shift_right(x, masking).await?)
    }

    async fn is_zero(&self, x: &[Share<F>], masking: Masking) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.is_zero(x, masking).await?)
    }

    async fn decompose(&self, x: &[Share<F>], masking: Masking) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.decompose(x, masking).await?)
    }

    async fn lookup(
        &self,
        indices: &[Share<F>],
        table: &[F],
        columns: usize,
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.lookup(indices, table, columns, masking).await?)
    }

    fn sort(
        &self,
        keys: &[Share<F>],
        cells: &[Share<F>],
        tables: Tables,
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Error> {
        self.check_bits()?;
        Ok(self.online.sort(keys, cells, tables, masking)?)
    }

    fn sort_in_bits(
        &self,
        keys: &[Share<F>],
        cells: &[Share<F>],
        sort: &BitSort,
        masking: Masking,
    ) -> Result<Vec<Share<F>>, Error> {
        Ok(self.sort_by_circuit(keys, cells, sort, masking)?)
    }

    fn permute(
        &self,
        places: &[Share<F>],
        cells: &[Share<F>],
        tables: Tables,
    ) -> Result<Vec<Share<F>>, Error> {
        self.check_bits()?;
        Ok(self.online.permute(places, cells, tables)?)
    }

    fn random(&self, count: usize) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.lend(|party, stock| stock.random(party, count))?)
    }

    async fn mimc(
        &self,
        keys: &[Share<F>],
        x: &[Share<F>],
        constants: &[F],
    ) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.mimc(keys, x, constants).await?)
    }

    async fn legendre(&self, x: &[Share<F>]) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.legendre(x).await?)
    }

    fn blinds(&self, count: usize) -> Result<Vec<Share<F>>, Error> {
        Ok(self.online.blinds(count)?)
    }

    async fn symbols(
        &self,
        blinded: &[Share<F>],
        bits: &[Share<F>],
        checks_first: bool,
    ) -> Vec<Share<F>> {
        self.online.symbols(blinded, bits, checks_first).await
    }

    fn exponentiate(&self, exponents: &[Share<F>]) -> Result<Vec<F>, Error> {
        self.check_bits()?;
        Ok(self.online.exponentiate(exponents)?)
    }

    async fn reveal(&self, cells: &[Share<F>]) -> Vec<F> {
        self.online.reveal(cells).await
    }

    fn constants(&self, values: &Plain) -> Bits {
        self.with_tinyot(|tinyot, _| tinyot.constants(values))
    }

    fn input_bits(&self, requests: &[BitRequest], mine: &[Plain]) -> Result<Vec<Bits>, Error> {
        Ok(self.share_bits(requests, mine)?)
    }

    async fn and(&self, left: Bits, right: Bits) -> Result<Bits, Error> {
        let triples =
            self.with_tinyot(|tinyot, mesh| tinyot.triples(mesh, Shape::AND, left.len()))?;
        let (masked, products) = triples.begin(vec![left], vec![right]);
        Ok(products.finish(&self.open(masked).await).remove(0))
    }

    async fn mask(
        &self,
        place: Option<[usize; 2]>,
        x: &[Share<F>],
        masking: Masking,
    ) -> Result<(Vec<Bits>, Vec<Share<F>>), Error> {
        Ok(self.open_into_bits(place, x, masking).await?)
    }

    async fn to_field(&self, bits: Bits) -> Result<Vec<Share<F>>, Error> {
        Ok(self.open_into_field(bits).await?)
    }

    fn enforce(&self, flags: Bits, owner: usize) -> Result<(), Error> {
        self.flags.borrow_mut().push((flags, owner));
        Ok(())
    }

    async fn garble(&self, number: usize, bits: Bits) -> Result<Bits, Error> {
        Ok(self.enter_wires(number, bits).await)
    }

    fn evaluate_garbled(
        &self,
        number: usize,
        circuit: &Circuit,
        count: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Error> {
        Ok(self.garbling.borrow_mut().evaluate(number, circuit, count, inputs)?)
    }

    fn ungarble(&self, number: usize, wires: &[Bits]) -> Vec<Bits> {
        let masks = self.garbling.borrow_mut().exit(number);
        self.with_tinyot(|tinyot, _| unmask(tinyot, masks, wires.iter().map(Bits::plain)))
    }

    fn evaluate_tables(
        &self,
        circuit: &Circuit,
        count: usize,
        mut inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Error> {
        self.with_tinyot(|tinyot, mesh| {
            let masks =
                tinyot.random(mesh, count * inputs.len())?.split(inputs.iter().map(Bits::len));
            inputs.iter_mut().zip(&masks).for_each(|(input, mask)| *input ^= mask);
            let (tables, masks) =
                TinyTable::prepare(mesh, tinyot, MacScheme::StoredTags, circuit, count, masks)?;
            let masked = tinyot.open_unchecked(mesh, &inputs)?;
            let masked = tables.evaluate(mesh, tinyot, masked)?;
            Ok(unmask(tinyot, masks, masked.iter()))
        })
    }

    fn encrypt(&self, cipher: Cipher, keys: &[Bits], blocks: &[Bits]) -> Result<Vec<Bits>, Error> {
        Ok(self.with_tinyot(|tinyot, mesh| cipher.encrypt(mesh, tinyot, keys, blocks))?)
    }

    fn run_round(&self) -> Result<(), Error> {
        Ok(self.exchange()?)
    }

    fn output(
        &self,
        cells: &[(&[Share<F>], Option<usize>)],
        bits: &[(Bits, Option<usize>)],
    ) -> Result<Outputs<F>, Error> {
        Ok(self.release(cells, bits)?)
    }
}

fn unmask<'p>(
    tinyot: &TinyOt,
    mut masks: Vec<Bits>,
    masked: impl Iterator<Item = &'p Plain>,
) -> Vec<Bits> {
    masks.iter_mut().zip(masked).for_each(|(mask, masked)| tinyot.add_public(mask, masked));
    masks
}
