//! Instructions on clear arrays. A value beyond its promised range gives some result, and no error.

use std::collections::HashMap;
use std::rc::Rc;

use algebra::{PrimeField, invert_all};
use ir::{Integers, Op, Operator, OwnerOp};
use net::Abort;
use planner::Code;
use planner::placement::tables;
use spdz::shuffle::Tables;
use symmetric::Prg;

use crate::Error;
use crate::local::{self, Array, broadcast, decomposed};

/// The operands of `op` are among `arrays`, and clear.
pub fn evaluate<F: PrimeField, C>(
    code: &Code,
    op: &Op,
    len: usize,
    arrays: &[Array<F, C>],
) -> Result<Rc<Vec<F>>, Error> {
    let values = |operand: usize| arrays[operand].values();
    let each = |a: usize, f: &dyn Fn(F) -> F| Vec::from_iter(values(a).iter().map(|&x| f(x)));
    let bit = |holds: bool| F::from_u64(holds.into());
    let result = match *op {
        _ if len == 0 => Vec::new(),
        Op::LessThanZero { a, bits } => {
            let offset = F::power_of_two(bits);
            each(a, &|x| bit(!(x + offset).bit(bits)))
        }
        Op::IsZero { a, .. } => each(a, &|x| bit(x == F::ZERO)),
        Op::ShiftRight { a, bits, by } => {
            let (before, after) = (F::power_of_two(bits), F::power_of_two(bits - by));
            each(a, &|x| (x + before).shift_right(by) - after)
        }
        Op::Decompose { a, low, .. } => decomposed(values(a), low),
        Op::Bitwise { a, b, operator, .. } => bitwise(len, [a, b].map(values), operator),
        Op::Lookup { a, table, entries, .. } => {
            let table = code.integers(table).expect("checked").residues::<F>();
            let row = |&index| table[position(index, entries)..].iter().step_by(entries).copied();
            values(a).iter().flat_map(row).collect()
        }
        Op::Sort { key, a, .. } | Op::Permute { key, a, .. } => {
            sorted(values(key), values(a), tables(op).expect("it sorts"))
        }
        Op::Random { len } => Prg::from_entropy().elements(len),
        Op::Mimc { key, a, constants } => {
            mimc(values(key), values(a), &code.integers(constants).expect("checked").residues())
        }
        Op::Owner(OwnerOp::Inverse { a }) => inverses(values(a)),
        Op::Owner(OwnerOp::Quotient { a, by }) => each(a, &|x| okvs::divide(x, by).0),
        Op::Owner(OwnerOp::SumBy { a, b, groups }) => {
            let (mut sums, terms) = (vec![F::ZERO; groups], values(b));
            for (at, &group) in values(a).iter().enumerate() {
                sums[position(group, groups)] += broadcast(terms, at);
            }
            sums
        }
        Op::Owner(OwnerOp::Gather { a, b, columns }) => {
            let (entries, indices) = (values(a).len() / columns, values(b));
            let columns = values(a).chunks(entries);
            columns.flat_map(|all| indices.iter().map(|&at| all[position(at, entries)])).collect()
        }
        Op::Owner(OwnerOp::Occurrence { a }) => {
            let mut seen = HashMap::<&[u64], u64>::with_capacity(len);
            let counted = values(a).iter().map(|x| {
                F::from_u64(*seen.entry(x.words()).and_modify(|count| *count += 1).or_default())
            });
            counted.collect()
        }
        Op::Owner(OwnerOp::Encode { a, b, .. }) => {
            let (hashes, keys) = (values(a), values(a).len());
            let columns = Vec::from_iter(values(b).chunks(keys));
            // Trying again would show that the keys had not fitted the first time.
            let stores = okvs::encode(hashes, &columns, keys, &mut Prg::from_entropy());
            let unlucky = "the keys did not fit the encrypted table, by a very rare chance";
            stores.ok_or_else(|| Abort::Local(unlucky.into()))?
        }
        _ => return Ok(linear(code, op, len, arrays)),
    };
    Ok(result.into())
}

/// Clear values are their own shares, and a product is one by public factors.
fn linear<F: PrimeField, C>(
    code: &Code,
    op: &Op,
    len: usize,
    arrays: &[Array<F, C>],
) -> Rc<Vec<F>> {
    let (mut op, mut operands) = (op.clone(), Vec::<Array<F, F>>::new());
    let is_product = matches!(op, Op::Mul { .. } | Op::Matmul { .. });
    for (at, operand) in op.operands_mut().into_iter().enumerate() {
        let Array::Public(values) = &arrays[std::mem::replace(operand, at)] else {
            unreachable!("the code was checked")
        };
        let kind = if is_product && at > 0 { Array::Public } else { Array::Secret };
        operands.push(kind(Rc::clone(values)));
    }
    Rc::clone(local::listed(code, &op, len, &operands, F::ONE).cells())
}

fn position<F: PrimeField>(index: F, entries: usize) -> usize {
    (index.words()[0] as usize).min(entries - 1)
}

pub fn sorted<F: PrimeField>(
    keys: &[F],
    cells: &[F],
    Tables { columns, rows, .. }: Tables,
) -> Vec<F> {
    let mut sorted = Vec::with_capacity(cells.len());
    for (keys, table) in keys.chunks(rows).zip(cells.chunks(columns * rows)) {
        let mut order = Vec::from_iter(keys.iter().copied().zip(0..rows));
        order.sort_by(|&(x, _), &(y, _)| y.is_below(x).cmp(&x.is_below(y)));
        for column in table.chunks(rows) {
            sorted.extend(order.iter().map(|&(_, row)| column[row]));
        }
    }
    sorted
}

/// There is one key, or one for each element.
pub fn mimc<F: PrimeField>(keys: &[F], x: &[F], constants: &[F]) -> Vec<F> {
    // Round by round within a block, so that the products of different elements overlap.
    const BLOCK: usize = 64;
    let mut states = x.to_vec();
    for (first, block) in (0..).step_by(BLOCK).zip(states.chunks_mut(BLOCK)) {
        let keys = Vec::from_iter((0..block.len()).map(|at| broadcast(keys, first + at)));
        for &constant in constants {
            for (state, &key) in block.iter_mut().zip(&keys) {
                let y = *state + key + constant;
                *state = y * y * y;
            }
        }
        block.iter_mut().zip(keys).for_each(|(state, key)| *state += key);
    }
    states
}

fn inverses<F: PrimeField>(x: &[F]) -> Vec<F> {
    let mut inverses = Vec::from_iter(x.iter().map(|&x| F::select(x == F::ZERO, F::ONE, x)));
    inverses.chunks_mut(1 << 12).for_each(invert_all);
    inverses.iter_mut().zip(x).for_each(|(w, &x)| *w = F::select(x == F::ZERO, F::ZERO, *w));
    inverses
}

fn bitwise<F: PrimeField>(len: usize, operands: [&[F]; 2], operator: Operator) -> Vec<F> {
    let [a, b] = operands.map(|values| {
        let mut words = Vec::new();
        (0..len).for_each(|at| broadcast(values, at).push_signed(&mut words));
        words
    });
    let combine = |(a, b): (u64, u64)| match operator {
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
    };
    Integers::from_words(a.into_iter().zip(b).map(combine).collect(), F::BYTES / 8).residues()
}
