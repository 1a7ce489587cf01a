//! MASCOT preprocessing (Keller, Orsini and Scholl, ePrint 2016/505).
//!
//! Threads do the OTs and the VOLEs, each on its own channel. They leave every MAC check to the calling thread.

pub mod authenticate;
pub mod cope;
mod cost;
pub mod fresh_vole;
pub mod multiply;
#[cfg(test)]
mod tests;
pub mod vole;
mod worker;

use algebra::gadget::GadgetField;
use net::Abort;
use ot::code::Code;
use spdz::opening::Openings;
use spdz::{Candidate, Demand, Masks, Party, Preprocessing, Share, ShareField, Triple, sacrifice};
use symmetric::Prg;

use self::authenticate::Batch;
pub use self::cost::{cost, memory};
use self::vole::{Codes, Voles};
use self::worker::Worker;

/// How many products are computed side by side.
const LANES: usize = ot::extension::TILE;
/// The pads of one plane, in any field.
const MOST_PAD_BLOCKS: usize = 4 * LANES;
/// What one thread makes between two checks.
const TRIPLE_BATCH: usize = 1 << 13;
const MASK_BATCH: usize = 1 << 15;
/// The values that each party authenticates for a triple.
const VALUES: usize = 5;
const CODES: Codes = Codes::new(Code::START, Code::SMALL);

pub trait MascotField: GadgetField + ShareField {}
impl<F: GadgetField + ShareField> MascotField for F {}

pub struct Mascot<F> {
    workers: Vec<Worker<F>>,
    /// A secret that no party knows. It ties later set-ups to the MAC key of this one.
    witness: Share<F>,
    codes: Codes,
    /// Whether the job is large enough for them. They are set up when first needed.
    wants_voles: bool,
    /// One for each worker, or none.
    voles: Vec<Voles<F>>,
}

impl<F: MascotField> Mascot<F> {
    /// Runs the base OTs, for as many threads as the mesh has channels.
    pub fn set_up(party: &mut Party<F>) -> Result<Self, Abort> {
        Self::begin(party, None, |_, _, key| key)
    }

    /// What must be kept with a MAC key. The OTs are run afresh each time.
    pub fn save(&self) -> Vec<u8> {
        bytemuck::cast_slice(&[self.witness.value, self.witness.mac]).to_vec()
    }

    /// Sets up again under a MAC key that has made material before.
    pub fn restore(party: &mut Party<F>, saved: &[u8]) -> Result<Self, Abort> {
        let [value, mac] = bytemuck::try_pod_read_unaligned(saved)
            .map_err(|_| Abort::Local("the saved MASCOT key is damaged".into()))?;
        Self::begin(party, Some(Share { value, mac }), |_, _, key| key)
    }

    /// Protocol 3's check lets a cheater use another key share towards each owner, or in each
    /// set-up. A later MAC check on a sum would then fail, but show one honest party's term. So
    /// first open a sum of random values from all owners, and from the first set-up.
    fn begin(
        party: &mut Party<F>,
        earlier: Option<Share<F>>,
        key_towards: fn(usize, usize, F) -> F,
    ) -> Result<Self, Abort> {
        let workers = worker::set_up(party.mesh, |peer, channel| {
            key_towards(peer, channel, party.key.share())
        })?;
        let mut mascot = Self {
            workers,
            witness: Share::ZERO,
            codes: CODES,
            wants_voles: false,
            voles: Vec::new(),
        };
        let masks = mascot.masks(party, &vec![2; party.mesh.parties()])?;
        let [probe, witness] =
            [0, 1].map(|i| masks.shares.iter().map(|shares| shares[i]).sum::<Share<F>>());
        party.reveal(&mut Openings::default(), [probe + earlier.unwrap_or(Share::ZERO)])?;
        Ok(Self { witness: earlier.unwrap_or(witness), ..mascot })
    }

    /// Protocol 3, for each thread's values. `counts` is by owner, for one thread.
    fn authenticate(
        &mut self,
        party: &mut Party<F>,
        lists: Vec<Vec<F>>,
        counts: &[usize],
    ) -> Result<Vec<Batch<F>>, Abort> {
        if self.wants_voles && party.mesh.allows_lpn && self.voles.is_empty() {
            let (worker, others) = self.workers.split_first_mut().expect("a mesh is a channel");
            let mut first = Voles::set_up(party.mesh, worker, self.codes)?;
            self.voles = first.branch(party.mesh, worker, others.len())?;
            self.voles.insert(0, first);
        }
        let voles = self.voles.iter_mut().map(Some).chain(std::iter::repeat_with(|| None));
        let jobs = self.workers.iter_mut().zip(voles).zip(lists);
        let batches = party.mesh.on_channels(jobs, |mesh, ((worker, voles), mine)| {
            worker.authenticate(mesh, voles, mine, counts)
        })?;
        authenticate::check(party, batches)
    }

    /// How many threads are worth using for so many things, and how many each makes.
    fn divide(&self, wanted: usize, batch: usize) -> (usize, usize) {
        let threads = self.workers.len().min(wanted.div_ceil(LANES)).max(1);
        (threads, wanted.div_ceil(threads).min(batch))
    }
}

impl<F: MascotField> Preprocessing<F> for Mascot<F> {
    fn expect(&mut self, demand: &Demand) {
        self.wants_voles |= self.codes.pay::<F>(demand);
    }

    /// Protocol 4.
    fn triples(&mut self, party: &mut Party<F>, wanted: usize) -> Result<Vec<Triple<F>>, Abort> {
        self.expect(&Demand { triples: wanted, ..Demand::default() });
        let (threads, each) = self.divide(wanted, TRIPLE_BATCH);
        let lists = party.mesh.on_channels(&mut self.workers[..threads], |mesh, worker| {
            multiply::combined_products(mesh, &mut worker.extensions, each)
        })?;
        let (counts, mut candidates) = (vec![lists[0].len(); party.mesh.parties()], Vec::new());
        for batch in self.authenticate(party, lists, &counts)? {
            // Each party's input is its share of the sum.
            let share = |i: usize| Share {
                value: batch.mine[i],
                mac: batch.macs.iter().fold(F::ZERO, |sum, macs| sum + macs[i]),
            };
            candidates.extend((0..batch.mine.len()).step_by(VALUES).map(|first| {
                let [a, b, c, a_hat, c_hat] = std::array::from_fn(|i| share(first + i));
                Candidate { a, b, c, a_hat, c_hat }
            }));
        }
        sacrifice(party, candidates)
    }

    /// Protocol 5.
    fn masks(&mut self, party: &mut Party<F>, wanted: &[usize]) -> Result<Masks<F>, Abort> {
        self.expect(&Demand { masks: wanted.to_vec(), ..Demand::default() });
        let (threads, _) = self.divide(wanted.iter().copied().max().unwrap_or(0), MASK_BATCH);
        let counts: Vec<usize> =
            wanted.iter().map(|wanted| wanted.div_ceil(threads).min(MASK_BATCH)).collect();
        let lists = (0..threads).map(|_| Prg::from_entropy().elements(counts[party.mesh.me()]));
        let batches = self.authenticate(party, lists.collect(), &counts)?;
        let mut masks = Masks { shares: vec![Vec::new(); wanted.len()], mine: Vec::new() };
        for (batch, worker) in batches.into_iter().zip(&mut self.workers) {
            for (owner, (shares, macs)) in masks.shares.iter_mut().zip(batch.macs).enumerate() {
                let values = worker.value_shares(owner, macs.len(), &batch.mine);
                shares
                    .extend(values.into_iter().zip(macs).map(|(value, mac)| Share { value, mac }));
            }
            masks.mine.extend(batch.mine);
        }
        Ok(masks)
    }
}
