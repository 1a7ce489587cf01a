//! The instructions of owners' work. Each runs to its end at once, so they keep the program's order
//! and hold few arrays at a time.

use std::rc::Rc;

use algebra::PrimeField;
use ir::{Holder, OwnerOp};
use planner::Code;
use planner::placement::{Instruction, Placement};

use crate::backend::Backend;
use crate::local::Array;
use crate::{Error, plain};

/// What a back end does for owners. The methods are those of [`spdz::Online`].
pub trait Proofs<F, C> {
    /// Whether this party sees that one's private arrays. Elsewhere they are empty.
    fn holds(&self, owner: usize) -> bool;

    fn hint(&self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<C>, Error>;

    fn publish(&self, owner: usize, count: usize, mine: &[F]) -> Result<Vec<F>, Error>;

    fn coin(&self, count: usize) -> Result<Vec<F>, Error>;

    fn claim_range(&self, owner: usize, x: (&[C], &[F]), bounds: [F; 2]) -> Result<(), Error>;

    fn claim_products(
        &self,
        owner: usize,
        cells: [&[C]; 3],
        mine: [&[F]; 2],
        terms: usize,
    ) -> Result<(), Error>;

    /// It must come before anything is opened.
    fn prove_claims(&self) -> Result<(), Error>;
}

pub fn compute<F: PrimeField, B: Backend<F>>(
    (code, placement): (&Code, &Placement),
    (op, instruction): (&OwnerOp, &Instruction),
    arrays: &[Array<F, B::Cell>],
    backend: &B,
) -> Result<Array<F, B::Cell>, Error> {
    let (len, owner) = (instruction.len, |operand| placement.owner_of(operand));
    let (cells, values) = (|at: usize| &arrays[at].cells()[..], |at: usize| arrays[at].values());
    Ok(match *op {
        OwnerOp::Clear { ref of, .. } => Array::Public(match instruction.holder {
            Holder::Party(owner) if !backend.holds(owner) => Rc::default(),
            _ => plain::evaluate(code, of, len, arrays)?,
        }),
        OwnerOp::Hint { a } => Array::Secret(backend.hint(owner(a), len, values(a))?.into()),
        OwnerOp::Publish { a } => Array::Public(backend.publish(owner(a), len, values(a))?.into()),
        OwnerOp::Coin { .. } => Array::Public(backend.coin(len)?.into()),
        OwnerOp::Ranged { a, b, bounds } => {
            backend.claim_range(owner(b), (cells(a), values(b)), code.bounds(bounds))?;
            Array::Secret(Rc::default())
        }
        OwnerOp::Products { parts: [z, x, y, own_x, own_y], terms } => {
            let mine = [own_x, own_y].map(values);
            backend.claim_products(owner(own_x), [z, x, y].map(cells), mine, terms)?;
            Array::Secret(Rc::default())
        }
        OwnerOp::After { ref parts } => arrays[parts[0]].clone(),
        _ => unreachable!("the code was checked"),
    })
}
