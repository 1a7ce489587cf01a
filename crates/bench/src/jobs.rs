//! What each benchmark times.

use std::time::Instant;

use algebra::PrimeField;
use net::{Abort, Mesh, Step};
use spdz::compare::Masking;
use spdz::cost::{Round, Tally};
use spdz::input::Request;
use spdz::{Demand, Online, Party, Preprocessing, Share, ShareField, Stock};
use symmetric::Prg;

use super::{Measurement, Reading};

const START: Step = Step::new("start of a measurement");
/// How many multiplications share a round, and how long the chain of dependent ones is.
const ROUND_WIDTH: usize = 1 << 13;
const CHAIN: usize = 5_000;

/// Started by all parties at once.
pub struct Stopwatch(pub Instant, pub u64);

impl Stopwatch {
    pub fn start(mesh: &mut Mesh) -> Result<Self, Abort> {
        mesh.broadcast(START, 0_u8)?;
        Ok(Self(Instant::now(), mesh.bytes_sent()))
    }

    pub fn stop(self, mesh: &mut Mesh) -> Result<Reading, Abort> {
        mesh.flush()?;
        Ok(Reading { seconds: self.0.elapsed().as_secs_f64(), bytes: mesh.bytes_sent() - self.1 })
    }
}

pub fn transfers(mesh: &mut Mesh, start: Instant, count: usize) -> Result<Measurement, Abort> {
    use ot::extension::{TILE, extend, set_up};
    let mut extensions = ot::base::random_ots(mesh).and_then(|base| set_up(mesh, base))?;
    let setup = Stopwatch(start, 0).stop(mesh)?;
    let tiles: Vec<_> = (0..32).map(|tile| tile * TILE..(tile + 1) * TILE).collect();
    let (batch, mut prg, watch) =
        (128 * TILE * tiles.len(), Prg::from_entropy(), Stopwatch::start(mesh)?);
    let [t0, t1] = &mut [[0; TILE]; 2];
    for _ in 0..count.div_ceil(batch) {
        let choices: Vec<u128> = (0..batch / 128).map(|_| prg.random()).collect();
        for mut ots in extend(mesh, &mut extensions, &tiles, |_| &choices)? {
            for (tile, bit) in tiles.iter().flat_map(|tile| (0..128).map(move |bit| (tile, bit))) {
                ots.sent(tile, bit, t0, t1);
                ots.received(tile, bit, t0);
            }
        }
    }
    Ok(Measurement {
        count: count.next_multiple_of(batch),
        setup,
        steady: watch.stop(mesh)?,
        ..Measurement::default()
    })
}

pub struct Job<'a, F> {
    party: Party<'a, F>,
    source: Box<dyn Preprocessing<F>>,
    setup: Reading,
    count: usize,
}

impl<'a, F: ShareField> Job<'a, F> {
    /// Ends the set-up that began at `start`.
    pub fn new(
        party: &'a mut Party<F>,
        source: Box<dyn Preprocessing<F>>,
        start: Instant,
        count: usize,
    ) -> Result<Self, Abort> {
        let setup = Stopwatch(start, 0).stop(party.mesh)?;
        Ok(Self { party: Party { mesh: party.mesh, key: party.key }, source, setup, count })
    }

    fn measure(
        mut self,
        demand: Demand,
        work: impl FnOnce(&mut Party<F>, &mut Stock<F>) -> Result<(Reading, Option<f64>), Abort>,
    ) -> Result<Measurement, Abort> {
        let (steady, dependent_seconds) =
            work(&mut self.party, &mut Stock::new(self.source, demand))?;
        Ok(Measurement {
            count: self.count,
            setup: self.setup,
            steady,
            dependent_seconds,
            phases: None,
        })
    }

    pub fn material(self, what: &str) -> Result<Measurement, Abort> {
        let (count, parties) = (self.count, self.party.mesh.parties());
        let mut demand = Demand::none(parties);
        match what {
            "masks" => demand.masks.fill(count),
            "bits" => demand.bits = count,
            "triples" => demand.triples = count,
            _ => return self.multiply(),
        }
        self.measure(demand, |party, stock| {
            let watch = Stopwatch::start(party.mesh)?;
            for width in widths(count, ROUND_WIDTH) {
                match what {
                    "masks" => drop(stock.masks(party, &vec![width; parties])?),
                    "bits" => drop(stock.bits(party, width)?),
                    _ => drop(stock.triples(party, width)?),
                }
            }
            Ok((watch.stop(party.mesh)?, None))
        })
    }

    fn multiply(self) -> Result<Measurement, Abort> {
        let (count, chain) = (self.count, CHAIN.min(self.count));
        let triples = ROUND_WIDTH.min(count) + count + chain;
        let demand = Demand { triples, ..Demand::none(self.party.mesh.parties()) };
        self.measure(demand, |party, stock| {
            stock.reserve_triples(party, triples)?;
            let operands = stock.triples(party, ROUND_WIDTH.min(count))?;
            let (mut x, y): (Vec<Share<F>>, Vec<Share<F>>) =
                operands.iter().map(|triple| (triple.a, triple.b)).unzip();
            let mut rounds = |count: usize, width: usize| {
                let watch = Stopwatch::start(party.mesh)?;
                let online = Online::new(party, stock);
                for width in widths(count, width) {
                    x = online.run_alone(online.multiply(width, |i| (x[i], y[i])))?;
                }
                online.output(&[(&x[..1], None)])?;
                drop(online);
                watch.stop(party.mesh)
            };
            Ok((rounds(count, ROUND_WIDTH)?, Some(rounds(chain, 1)?.seconds / chain as f64)))
        })
    }
}

impl<F: ShareField + PrimeField> Job<'_, F> {
    pub fn range(self) -> Result<Measurement, Abort> {
        let (count, parties, mut prg) =
            (self.count, self.party.mesh.parties(), Prg::from_entropy());
        let maximum = Some(F::from_u64(u32::MAX.into()));
        let requests: Vec<Request<F>> =
            (0..parties).map(|owner| Request { owner, count, maximum }).collect();
        let values = (0..count).map(|_| F::from_u64(prg.random::<u32>().into())).collect();
        let mut tally = Tally::new(parties, F::BYTES);
        tally.input(&requests);
        self.measure(tally.demand, |party, stock| {
            let watch = Stopwatch::start(party.mesh)?;
            spdz::input::share(party, stock, &requests, &[values])?;
            Ok((watch.stop(party.mesh)?, None))
        })
    }

    pub fn compare(self) -> Result<Measurement, Abort> {
        let (count, parties, bits) = (self.count, self.party.mesh.parties(), 32.min(F::BITS / 4));
        let masking = Masking::new::<F>(bits, bits, self.party.security(), parties, count);
        let masking =
            masking.ok_or_else(|| Abort::Local("the field is too small to compare in".into()))?;
        let (script, mut tally, mut all) =
            (masking.shift_script(), Tally::new(parties, F::BYTES), Round::default());
        script.rounds.iter().for_each(|&round| all.join(round, count));
        tally.start(&script, count);
        tally.open(all);
        tally.provide_for_making::<F>();
        self.measure(tally.demand, |party, stock| {
            let (watch, x) = (Stopwatch::start(party.mesh)?, vec![party.one(); ROUND_WIDTH]);
            let (online, mut total) = (Online::new(party, stock), Share::ZERO);
            for width in widths(count, ROUND_WIDTH) {
                total +=
                    online.run_alone(online.shift_right(&x[..width], masking))?.into_iter().sum();
            }
            online.output(&[(&[total], None)])?;
            drop(online);
            Ok((watch.stop(party.mesh)?, None))
        })
    }
}

/// `count` in parts of at most `width`.
pub fn widths(count: usize, width: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(width).map(move |start| width.min(count - start))
}
