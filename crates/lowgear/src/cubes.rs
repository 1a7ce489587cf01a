//! Cube tuples (v, v², v³), for which nothing is opened. `docs/spec/lowgear.md` has the argument.
//!
//! Each party encrypts its share of v, and all else is v times a sharing that the parties hold.

use algebra::PrimeField;
use net::{Abort, Mesh};
use spdz::{Party, Share, Tile};
use symmetric::Prg;

use crate::batch::Sizes;
use crate::binding::bind;
use crate::encrypted::Encrypted;
use crate::masks::authenticate;
use crate::parameters::PRODUCT_WEIGHT;
use crate::products::{Set, authenticated, by_key, unchecked};
use crate::worker::{Column, Worker};

/// A batch is as large as one of triples, which has as many ciphertexts and shares.
pub const LIKE: Tile = Tile::TRIPLE;
/// By weight, for one block and a batch's masks.
pub const REPLIES: u64 = 5 * PRODUCT_WEIGHT + 1;

/// Gives sets of v, v² and v³, with at least `count` tuples besides those of the last slots.
pub fn make<F: PrimeField>(
    party: &mut Party<F>,
    worker: &Worker<F>,
    sizes: &Sizes,
    count: usize,
) -> Result<Vec<Set<F>>, Abort> {
    let sets = unchecked(party.mesh, worker, sizes, LIKE, count, |mesh, v, factors| {
        powers(mesh, worker, v, factors)
    })?;
    // A cubic in a dummy is not uniform, and no reply so far involves the encrypted MAC keys. Masks
    // hide the combination, and tie the batch to those keys.
    let blocks = vec![1; party.mesh.parties()];
    let masks = authenticate(party.mesh, worker, &blocks, 0..1)?.shares;
    bind(party, sets.iter().flatten().chain(&masks).map(Vec::as_slice))?;
    Ok(sets)
}

/// From this party's encrypted shares of v, by coefficient.
fn powers<F: PrimeField>(
    mesh: &mut Mesh,
    worker: &Worker<F>,
    v: Vec<Vec<F>>,
    factors: &[Encrypted],
) -> Result<Vec<Set<F>>, Abort> {
    let parts = |v: Vec<Share<F>>| v.into_iter().map(|v| (v.value, v.mac)).unzip();
    let mut column = [by_key(worker, factors)];
    worker.exchange(mesh, &mut column)?;
    let [column] = column;
    let (mut v, mut v_macs): (Vec<Vec<F>>, Vec<Vec<F>>) =
        authenticated(worker, v, column).map(parts).unzip();
    let root = Root { worker, factors, mine: v.clone() };
    let mut squares = root.times(mesh, &mut v)?;
    let mut square_macs = root.times(mesh, &mut v_macs)?;
    let cubes = root.times(mesh, &mut squares)?;
    let cube_macs = root.times(mesh, &mut square_macs)?;

    let shares = |(values, macs): (Vec<F>, Vec<F>)| {
        values.into_iter().zip(macs).map(|(value, mac)| Share { value, mac }).collect()
    };
    let mut powers = [(v, v_macs), (squares, square_macs), (cubes, cube_macs)]
        .map(|(values, macs)| values.into_iter().zip(macs).map(shares));
    Ok(factors.iter().map(|_| powers.iter_mut().filter_map(Iterator::next).collect()).collect())
}

/// Blocks of v.
pub struct Root<'a, F> {
    pub worker: &'a Worker<F>,
    pub factors: &'a [Encrypted],
    /// The shares that this party encrypted, by slot.
    pub mine: Vec<Vec<F>>,
}

impl<F: PrimeField> Root<'_, F> {
    /// Shares of v·x, by slot. Those of x are made uniform first, as the drowning needs.
    pub fn times(&self, mesh: &mut Mesh, x: &mut [Vec<F>]) -> Result<Vec<Vec<F>>, Abort> {
        add_shares_of_zero(mesh, x)?;
        let column = |(x, factor): (&Vec<F>, _)| {
            let mut multiplier = x.clone();
            self.worker.context.slots.encode(&mut multiplier);
            Column::new(vec![multiplier], factor)
        };
        let mut columns = Vec::from_iter(x.iter().zip(self.factors.chunks(1)).map(column));
        self.worker.exchange(mesh, &mut columns)?;
        let product = |(mut column, (v, x)): (Column<F>, (&Vec<F>, &Vec<F>))| {
            let mut sum = self.worker.decoded(column.sums.remove(0));
            sum.iter_mut().zip(v.iter().zip(x)).for_each(|(sum, (&v, &x))| *sum += v * x);
            sum
        };
        Ok(columns.into_iter().zip(self.mine.iter().zip(&*x)).map(product).collect())
    }
}

/// They come from a coin: they need not be secret, only later than all that a peer has sent.
fn add_shares_of_zero<F: PrimeField>(mesh: &mut Mesh, blocks: &mut [Vec<F>]) -> Result<(), Abort> {
    let (mut coin, me, parties) = (mesh.toss_coin()?, mesh.me(), mesh.parties());
    let seeds = Vec::from_iter((0..parties).map(|_| coin.random()));
    let [mut own, mut next] = [me, (me + 1) % parties].map(|party| Prg::from_seed(seeds[party]));
    for block in blocks {
        let terms = own.elements::<F>(block.len()).into_iter().zip(next.elements::<F>(block.len()));
        block.iter_mut().zip(terms).for_each(|(share, (own, next))| *share += own - next);
    }
    Ok(())
}
