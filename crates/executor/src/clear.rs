//! The back end of `simulate`. It also checks what the secure one must take on trust: that each
//! value is as small as the compiler said.

mod proofs;

use algebra::{PrimeField, Symbol, dot, legendre};
use boolean::{Bits, Circuit, Plain};
use ciphers::Cipher;
use ir::{BitWidth, Integers};
use planner::placement::BitSort;
use spdz::Tile;
use spdz::compare::Masking;
use spdz::exponentiation::hashed_power;
use spdz::input::Request;
use spdz::shuffle::Tables;
use spdz::sort::{index_bits, invert};
use symmetric::Prg;

use super::backend::{Backend, BitRequest, Cell, Outputs};
use super::local::decomposed;
use super::plain::{mimc, sorted};
use super::planes::of_integers;
use crate::Error;

pub struct Clear {
    pub parties: usize,
}

impl<F: PrimeField> Cell<F> for F {
    const ZERO: Self = F::ZERO;

    fn weighted_sum(terms: impl Iterator<Item = (F, Self)>) -> Self {
        dot(terms)
    }
}

/// Applies `result` to each x + 2^bits, which must lie from `least` up to 2^(bits + 1).
fn within<F: PrimeField>(
    x: &[F],
    bits: usize,
    least: F,
    result: impl Fn(F) -> F,
) -> Result<Vec<F>, Error> {
    let offset = F::power_of_two(bits);
    let one = |&x: &F| {
        let shifted = x + offset;
        if shifted.is_below(least) || shifted.bit_length() > bits + 1 {
            return Err(Error::OutOfRange);
        }
        Ok(result(shifted))
    };
    x.iter().map(one).collect()
}

impl Clear {
    fn wrapping_mask<F: PrimeField>(&self, x: &[F], masking: Masking) -> Result<Vec<Bits>, Error> {
        within(x, masking.bits(), F::ZERO, |shifted| shifted)?;
        let mut terms = vec![x.to_vec()];
        for _ in 0..self.parties {
            let r: Vec<F> = self.random(x.len())?;
            terms[0].iter_mut().zip(&r).for_each(|(c, &r)| *c -= r);
            terms.push(r);
        }
        let positions = masking.positions::<F>(self.parties);
        let planes = terms.iter().flat_map(|term| {
            positions.clone().map(move |at| Bits::clear(Plain::of(term, |value| value.bit(at))))
        });
        Ok(planes.collect())
    }
}

impl<F: PrimeField> Backend<F> for Clear {
    type Cell = F;

    fn one(&self) -> F {
        F::ONE
    }

    fn input(&self, _requests: &[Request<F>], values: &[Vec<F>]) -> Result<Vec<Vec<F>>, Error> {
        Ok(values.to_vec())
    }

    fn input_masks(&self, requests: &[Request<F>]) -> Result<(Vec<Vec<F>>, Vec<F>), Error> {
        let masks = requests.iter().map(|request| self.random(request.count));
        let masks: Vec<Vec<F>> = masks.collect::<Result<_, _>>()?;
        let all = masks.concat();
        Ok((masks, all))
    }

    fn run_round_with_inputs(
        &self,
        requests: &[Request<F>],
        masked: Vec<F>,
    ) -> Result<Vec<Vec<F>>, Error> {
        let mut masked = masked.into_iter();
        Ok(requests.iter().map(|request| masked.by_ref().take(request.count).collect()).collect())
    }

    async fn multiply(
        &self,
        count: usize,
        pair: impl FnMut(usize) -> (F, F),
    ) -> Result<Vec<F>, Error> {
        Ok((0..count).map(pair).map(|(x, y)| x * y).collect())
    }

    async fn multiply_tiles(&self, tile: Tile, factors: Vec<F>) -> Result<Vec<F>, Error> {
        let [left, right, result] = tile.sizes();
        let element = |x: &[F], at| algebra::dot(tile.terms(at).map(|(i, j)| (x[i], x[j])));
        Ok(factors
            .chunks(left + right)
            .flat_map(|x| (0..result).map(|at| element(x, at)))
            .collect())
    }

    async fn multiples(&self, x: &[F], count: usize) -> Result<Vec<F>, Error> {
        let r = self.random(count * x.len())?;
        let both = x.iter().zip(r.chunks(count));
        Ok(both
            .flat_map(|(&x, r)| r.iter().copied().chain(r.iter().map(move |&r| x * r)))
            .collect())
    }

    async fn times_blinded(&self, shape: Tile, left: &[F], blinded: &[F]) -> Vec<F> {
        shape.each_sum(left.len(), |terms| dot(terms.map(|(i, j)| (left[i], blinded[j]))))
    }

    async fn shift_right(&self, x: &[F], masking: Masking) -> Result<Vec<F>, Error> {
        let offset = F::power_of_two(masking.bits() - masking.low());
        within(x, masking.bits(), F::ZERO, |shifted| shifted.shift_right(masking.low()) - offset)
    }

    async fn is_zero(&self, x: &[F], masking: Masking) -> Result<Vec<F>, Error> {
        let zero = F::power_of_two(masking.bits());
        within(x, masking.bits(), F::ONE, |shifted| F::from_u64((shifted == zero).into()))
    }

    async fn decompose(&self, x: &[F], masking: Masking) -> Result<Vec<F>, Error> {
        within(x, masking.bits(), F::ZERO, |shifted| shifted)?;
        Ok(decomposed(x, masking.low()))
    }

    async fn lookup(
        &self,
        indices: &[F],
        table: &[F],
        columns: usize,
        _masking: Masking,
    ) -> Result<Vec<F>, Error> {
        let entries = table.len() / columns;
        if !indices.iter().all(|index| index.is_below(F::from_u64(entries as u64))) {
            return Err(Error::OutOfRange);
        }
        let row = |index: &F| table[index.words()[0] as usize..].iter().step_by(entries).copied();
        Ok(indices.iter().flat_map(row).collect())
    }

    fn sort(
        &self,
        keys: &[F],
        cells: &[F],
        tables: Tables,
        masking: Masking,
    ) -> Result<Vec<F>, Error> {
        if keys.iter().any(|key| key.bit_length() + index_bits(tables.rows) > masking.bits()) {
            return Err(Error::OutOfRange);
        }
        Ok(sorted(keys, cells, tables))
    }

    fn sort_in_bits(
        &self,
        keys: &[F],
        cells: &[F],
        sort: &BitSort,
        masking: Masking,
    ) -> Result<Vec<F>, Error> {
        self.sort(keys, cells, sort.tables, masking)
    }

    fn permute(&self, places: &[F], cells: &[F], tables: Tables) -> Result<Vec<F>, Error> {
        invert(places, tables.rows).ok_or(Error::OutOfRange)?;
        Ok(sorted(places, cells, tables))
    }

    fn random(&self, count: usize) -> Result<Vec<F>, Error> {
        Ok(Prg::from_entropy().elements(count))
    }

    async fn mimc(&self, keys: &[F], x: &[F], constants: &[F]) -> Result<Vec<F>, Error> {
        Ok(mimc(keys, x, constants))
    }

    async fn legendre(&self, x: &[F]) -> Result<Vec<F>, Error> {
        Ok(x.iter().map(|&x| F::from_u64((legendre(x) == Symbol::Square).into())).collect())
    }

    /// Every other one is no square, so that their bits are put to the test.
    fn blinds(&self, count: usize) -> Result<Vec<F>, Error> {
        let other = (2..).map(F::from_u64).find(|&x| legendre(x) == Symbol::NonSquare);
        let halves = [[F::ONE, other.expect("half are")], [F::ONE, F::ZERO]];
        Ok(halves.iter().flat_map(|pair| pair.iter().cycle().take(count)).copied().collect())
    }

    async fn symbols(&self, blinded: &[F], bits: &[F], _checks_first: bool) -> Vec<F> {
        let bit = |(&x, &is_square)| match legendre(x) {
            Symbol::Zero => F::ZERO,
            Symbol::Square => is_square,
            Symbol::NonSquare => F::ONE - is_square,
        };
        blinded.iter().zip(bits).map(bit).collect()
    }

    fn exponentiate(&self, exponents: &[F]) -> Result<Vec<F>, Error> {
        Ok(exponents.iter().copied().map(hashed_power).collect())
    }

    async fn reveal(&self, cells: &[F]) -> Vec<F> {
        cells.to_vec()
    }

    fn constants(&self, values: &Plain) -> Bits {
        Bits::clear(values.clone())
    }

    fn input_bits(&self, _requests: &[BitRequest], all: &[Plain]) -> Result<Vec<Bits>, Error> {
        Ok(all.iter().cloned().map(Bits::clear).collect())
    }

    async fn and(&self, left: Bits, right: Bits) -> Result<Bits, Error> {
        Ok(Bits::clear(left.plain() & right.plain()))
    }

    /// With random numbers, so that the circuits which remove them are put to the test.
    async fn mask(
        &self,
        _place: Option<[usize; 2]>,
        x: &[F],
        masking: Masking,
    ) -> Result<(Vec<Bits>, Vec<F>), Error> {
        let (low, mut prg) = (masking.low(), Prg::from_entropy());
        if masking.wraps() {
            return self.wrapping_mask(x, masking).map(|planes| (planes, Vec::new()));
        }
        let offset = F::power_of_two(masking.bits() + 1 - low) + F::from_u64(self.parties as u64);
        let shift = offset * F::power_of_two(low) - F::power_of_two(masking.bits());
        let mut terms = vec![within(x, masking.bits(), F::ZERO, |shifted| shifted + shift)?];
        for _ in 0..self.parties {
            let r = Vec::from_iter(x.iter().map(|_| prg.random::<F>().shift_right(F::BITS - low)));
            terms[0].iter_mut().zip(&r).for_each(|(c, &r)| *c -= r);
            terms.push(r);
        }
        let planes = terms
            .iter()
            .flat_map(|term| of_integers(&Integers::centred(term), low))
            .map(Bits::clear);
        Ok((planes.collect(), terms[0].iter().map(|c| c.shift_right(low) - offset).collect()))
    }

    async fn to_field(&self, bits: Bits) -> Result<Vec<F>, Error> {
        Ok(bits.plain().iter().map(|bit| F::from_u64(bit.into())).collect())
    }

    fn enforce(&self, flags: Bits, _owner: usize) -> Result<(), Error> {
        if flags.plain().any() { Err(Error::OutOfRange) } else { Ok(()) }
    }

    async fn garble(&self, _number: usize, bits: Bits) -> Result<Bits, Error> {
        Ok(bits)
    }

    fn evaluate_garbled(
        &self,
        _number: usize,
        circuit: &Circuit,
        count: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Error> {
        Ok(circuit.evaluate_in_clear(inputs, count))
    }

    fn ungarble(&self, _number: usize, wires: &[Bits]) -> Vec<Bits> {
        wires.to_vec()
    }

    fn evaluate_tables(
        &self,
        circuit: &Circuit,
        count: usize,
        inputs: Vec<Bits>,
    ) -> Result<Vec<Bits>, Error> {
        Ok(circuit.evaluate_in_clear(inputs, count))
    }

    fn encrypt(&self, cipher: Cipher, keys: &[Bits], blocks: &[Bits]) -> Result<Vec<Bits>, Error> {
        Ok(cipher.encrypt_in_clear(keys, blocks))
    }

    fn run_round(&self) -> Result<(), Error> {
        Ok(())
    }

    fn output(
        &self,
        cells: &[(&[F], Option<usize>)],
        bits: &[(Bits, Option<usize>)],
    ) -> Result<Outputs<F>, Error> {
        let cells = cells.iter().map(|(values, _)| Some(values.to_vec()));
        Ok((cells.collect(), bits.iter().map(|(bits, _)| Some(bits.plain().clone())).collect()))
    }

    fn observe(&self, cells: &[F], bit_width: BitWidth) -> Result<(), Error> {
        let offset = if bit_width.signed { F::power_of_two(bit_width.bits) } else { F::ZERO };
        let fits = |&cell: &F| (cell + offset).bit_length() <= bit_width.total();
        if cells.iter().all(fits) { Ok(()) } else { Err(Error::OutOfRange) }
    }
}
