//! What a preprocessing protocol provides.

use algebra::Field;
use net::Abort;

use crate::opening::{Exposure, Opened, Openings, Unchecked};
use crate::{Demand, Party, Share, Tile};

/// Sharings of uniform a and b, and of c = a·b. Not `Clone`: each is used once.
pub struct Triple<F> {
    pub a: Share<F>,
    pub b: Share<F>,
    pub c: Share<F>,
}

/// Sharings of a uniform value and of its square.
pub struct Square<F> {
    pub root: Share<F>,
    pub square: Share<F>,
}

/// Sharings of a uniform v, of 3v² and of v³.
pub struct Cube<F> {
    pub root: Share<F>,
    pub thrice_square: Share<F>,
    pub cube: Share<F>,
}

impl<F: Field> Cube<F> {
    pub fn new(root: Share<F>, square: Share<F>, cube: Share<F>) -> Self {
        Self { root, thrice_square: square + square + square, cube }
    }
}

/// Sharings of uniform values, each known to one owner.
pub struct Masks<F> {
    /// By owner.
    pub shares: Vec<Vec<Share<F>>>,
    /// The values of this party's own.
    pub mine: Vec<F>,
}

/// A source of material that has passed all its checks.
///
/// Each call is told how much the whole job still wants, and makes one batch: no more than fits
/// in memory, at least one of each thing wanted, and more than is wanted only if that is free.
pub trait Preprocessing<F: Field> {
    /// Tells what the job wants of all kinds together. All parties say the same.
    fn expect(&mut self, _: &Demand) {}

    fn triples(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort>;

    /// `wanted` is by owner.
    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort>;

    /// The shares of one matrix triple after another.
    fn tiles(&mut self, _: &mut Party<F>, _: Tile, _wanted: usize) -> Result<Vec<Share<F>>, Abort> {
        Err(Abort::Local("this protocol makes no matrix triples".into()))
    }

    /// For a demand's `direct_cubes`. The stock makes all others of triples.
    fn cubes(&mut self, _: &mut Party<F>, _wanted: usize) -> Result<Vec<Cube<F>>, Abort> {
        Err(Abort::Local("this protocol makes no cube tuples".into()))
    }

    /// Random bits that were made earlier, if there are any. The stock takes them first.
    fn stored_bits(&mut self) -> Result<Vec<Share<F>>, Abort> {
        Ok(Vec::new())
    }

    fn squares(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Square<F>>, Abort> {
        let (triples, mut log) = (self.triples(party, wanted)?, Openings::default());
        let squares = squares_of(party, &mut log, triples)?;
        party.check(&mut log).map(|()| squares)
    }
}

/// a² = c + (a − b)·a. They are unchecked until `log` is.
pub(crate) fn squares_of<F: Field>(
    party: &mut Party<F>,
    log: &mut Openings<F>,
    triples: Vec<Triple<F>>,
) -> Result<Vec<Square<F>>, Abort> {
    log.queue(Exposure::Uniform, triples.iter().map(|triple| triple.a - triple.b));
    let opened = party.open(log)?;
    let square = |(i, Triple { a, c, .. })| Square { root: a, square: c + opened.get(i).times(a) };
    Ok(triples.into_iter().enumerate().map(square).collect())
}

/// Products whose masked factors are queued to be opened (Beaver's method).
pub(crate) struct Products<F> {
    first: usize,
    /// With x in the place of a.
    triples: Vec<Triple<F>>,
}

impl<F: Field> Products<F> {
    /// Queues ε = x − a and δ = y − b for each pair (x, y).
    pub(crate) fn begin(
        log: &mut Openings<F>,
        mut triples: Vec<Triple<F>>,
        mut pair: impl FnMut(usize) -> (Share<F>, Share<F>),
    ) -> Self {
        let masked = triples.iter_mut().enumerate().flat_map(|(i, triple)| {
            let (x, y) = pair(i);
            [x - std::mem::replace(&mut triple.a, x), y - triple.b]
        });
        Self { first: log.queue(Exposure::Uniform, masked), triples }
    }

    /// x·y = c + ε·b + δ·x.
    pub(crate) fn finish(self, opened: &Opened<F>) -> Vec<Share<F>> {
        let product = |(i, &Triple { a: x, b, c }): (usize, &Triple<F>)| {
            let at = self.first + 2 * i;
            c + Unchecked::weigh([(opened.get(at), b), (opened.get(at + 1), x)])
        };
        self.triples.iter().enumerate().map(product).collect()
    }
}
