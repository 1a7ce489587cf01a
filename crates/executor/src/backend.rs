//! What the executor needs from beneath it.

use std::ops::{Add, Mul, Sub};

use boolean::{Bits, Circuit, Plain};
use ciphers::Cipher;
use ir::BitWidth;
use planner::placement::BitSort;
use spdz::Tile;
use spdz::compare::Masking;
use spdz::input::Request;
use spdz::shuffle::Tables;

use crate::Error;
use crate::binary::BinaryBackend;
use crate::owners::Proofs;

/// Those in the field and those in bits; `None` where another party learns one.
pub type Outputs<F> = (Vec<Option<Vec<F>>>, Vec<Option<Plain>>);

/// One plane of an input in bits, and the number of its instruction.
#[derive(Clone)]
pub struct BitRequest {
    pub number: usize,
    pub owner: usize,
    pub count: usize,
}

/// One element of a secret array.
pub trait Cell<F>: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<F, Output = Self> {
    const ZERO: Self;

    fn weighted_sum(terms: impl Iterator<Item = (F, Self)>) -> Self;
}

/// The methods on cells are those of [`spdz::Online`].
#[expect(async_fn_in_trait, reason = "tasks stay on one thread")]
pub trait Backend<F>: Proofs<F, Self::Cell> + BinaryBackend {
    type Cell: Cell<F>;

    fn one(&self) -> Self::Cell;

    fn input(
        &self,
        requests: &[Request<F>],
        values: &[Vec<F>],
    ) -> Result<Vec<Vec<Self::Cell>>, Error>;

    /// The masks by request, and the values of those whose inputs are given here.
    #[expect(clippy::type_complexity, reason = "it is one pair")]
    fn input_masks(&self, requests: &[Request<F>])
    -> Result<(Vec<Vec<Self::Cell>>, Vec<F>), Error>;

    fn run_round_with_inputs(
        &self,
        requests: &[Request<F>],
        masked: Vec<F>,
    ) -> Result<Vec<Vec<F>>, Error>;

    async fn multiply(
        &self,
        count: usize,
        pair: impl FnMut(usize) -> (Self::Cell, Self::Cell),
    ) -> Result<Vec<Self::Cell>, Error>;

    async fn multiply_tiles(
        &self,
        tile: Tile,
        factors: Vec<Self::Cell>,
    ) -> Result<Vec<Self::Cell>, Error>;

    async fn multiples(&self, x: &[Self::Cell], count: usize) -> Result<Vec<Self::Cell>, Error>;

    async fn times_blinded(
        &self,
        shape: Tile,
        left: &[Self::Cell],
        blinded: &[Self::Cell],
    ) -> Vec<Self::Cell>;

    async fn shift_right(
        &self,
        x: &[Self::Cell],
        masking: Masking,
    ) -> Result<Vec<Self::Cell>, Error>;

    async fn is_zero(&self, x: &[Self::Cell], masking: Masking) -> Result<Vec<Self::Cell>, Error>;

    async fn decompose(&self, x: &[Self::Cell], masking: Masking)
    -> Result<Vec<Self::Cell>, Error>;

    async fn lookup(
        &self,
        indices: &[Self::Cell],
        table: &[F],
        columns: usize,
        masking: Masking,
    ) -> Result<Vec<Self::Cell>, Error>;

    fn sort(
        &self,
        keys: &[Self::Cell],
        cells: &[Self::Cell],
        tables: Tables,
        masking: Masking,
    ) -> Result<Vec<Self::Cell>, Error>;

    fn sort_in_bits(
        &self,
        keys: &[Self::Cell],
        cells: &[Self::Cell],
        sort: &BitSort,
        masking: Masking,
    ) -> Result<Vec<Self::Cell>, Error>;

    fn permute(
        &self,
        places: &[Self::Cell],
        cells: &[Self::Cell],
        tables: Tables,
    ) -> Result<Vec<Self::Cell>, Error>;

    fn random(&self, count: usize) -> Result<Vec<Self::Cell>, Error>;

    async fn mimc(
        &self,
        keys: &[Self::Cell],
        x: &[Self::Cell],
        constants: &[F],
    ) -> Result<Vec<Self::Cell>, Error>;

    async fn legendre(&self, x: &[Self::Cell]) -> Result<Vec<Self::Cell>, Error>;

    fn blinds(&self, count: usize) -> Result<Vec<Self::Cell>, Error>;

    async fn symbols(
        &self,
        blinded: &[Self::Cell],
        bits: &[Self::Cell],
        checks_first: bool,
    ) -> Vec<Self::Cell>;

    fn exponentiate(&self, exponents: &[Self::Cell]) -> Result<Vec<F>, Error>;

    async fn reveal(&self, cells: &[Self::Cell]) -> Vec<F>;

    fn constants(&self, values: &Plain) -> Bits;

    fn input_bits(&self, requests: &[BitRequest], mine: &[Plain]) -> Result<Vec<Bits>, Error>;

    async fn and(&self, left: Bits, right: Bits) -> Result<Bits, Error>;

    /// The planes of a [`MASK`](planner::placement::MASK), and unless it wraps the upper part of `x`.
    /// For a task, `place` is the number of its instruction and of its first element.
    async fn mask(
        &self,
        place: Option<[usize; 2]>,
        x: &[Self::Cell],
        masking: Masking,
    ) -> Result<(Vec<Bits>, Vec<Self::Cell>), Error>;

    async fn to_field(&self, bits: Bits) -> Result<Vec<Self::Cell>, Error>;

    /// Blames `owner` unless all the flags are 0, before anything is exposed.
    fn enforce(&self, flags: Bits, owner: usize) -> Result<(), Error>;

    /// `number` is the instruction's, here and in the next two.
    async fn garble(&self, number: usize, bits: Bits) -> Result<Bits, Error>;

    fn evaluate_garbled(
        &self,
        number: usize,
        circuit: &Circuit,
        count: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Error>;

    fn ungarble(&self, number: usize, wires: &[Bits]) -> Vec<Bits>;

    fn evaluate_tables(
        &self,
        circuit: &Circuit,
        count: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Error>;

    fn encrypt(&self, cipher: Cipher, keys: &[Bits], blocks: &[Bits]) -> Result<Vec<Bits>, Error>;

    fn run_round(&self) -> Result<(), Error>;

    fn output(
        &self,
        cells: &[(&[Self::Cell], Option<usize>)],
        bits: &[(Bits, Option<usize>)],
    ) -> Result<Outputs<F>, Error>;

    /// Sees every result that the listing has a bit width for.
    fn observe(&self, _cells: &[Self::Cell], _span: BitWidth) -> Result<(), Error> {
        Ok(())
    }
}
