//! One party's run of a program, or its preparation for some, from connecting to the end.

mod ahead;
mod alignment;
mod error;
mod introduction;
mod inventory;
mod kits;
mod lease;
mod local;
mod maker;
mod negotiate;
mod offers;
mod overlap;
mod pool;
mod source;
mod supply;
#[cfg(test)]
mod tests;

use std::path::Path;

use boolean::Bridge;
use executor::Secure;
use ir::{Integers, in_field};
use net::{Abort, Channels, Effort, Mesh, PartyList};
use planner::job::Job;
use planner::workload::repeated;
use planner::{Code, Estimate, Nonlinear, Options, Price, ProgramField, Protocol};
use spdz::{Online, Stock};
use store::{Parcel, Stockroom, Warning};
use symmetric::Prg;
use transport::shaped::ShapedChannels;

pub use self::alignment::{Aligned, align_in_memory};
pub use self::error::Error;
use self::lease::Made;
pub use self::local::{PartyConfig, RunLocally, on_threads, party_lists};
use self::negotiate::Negotiated;
use self::pool::BriefedWorkers;
pub use self::pool::{link_party_list, serve};
pub use self::supply::FreshSupply;

pub struct Outcome {
    /// `None` where another party learns the output.
    pub outputs: Vec<Option<Integers>>,
    pub protocol: Protocol,
    pub nonlinear: Nonlinear,
    pub seconds: f64,
    pub preprocessing_rounds: u64,
    pub online: Effort,
    pub bytes_sent: u64,
}

/// Where a party keeps keys and material, and the cards that those are bound to.
pub struct Keeping {
    room: Stockroom,
    fingerprints: Vec<String>,
}

impl Keeping {
    /// Locks the folder.
    pub fn open(folder: &Path, fingerprints: Vec<String>) -> Result<Self, store::Error> {
        Ok(Self { room: Stockroom::open(folder)?, fingerprints })
    }

    pub fn warnings(&self) -> &[Warning] {
        self.room.warnings()
    }
}

pub struct Session {
    pub mesh: Mesh,
    channels: Box<dyn Channels>,
    pub options: Options,
    /// Whether `options.network` is to be what the negotiation measures.
    measures_links: bool,
    keeping: Option<Keeping>,
    negotiated: Option<Negotiated>,
    /// The links to them.
    workers: Vec<Mesh>,
}

impl Session {
    /// Connects to all peers. Unless `options.network` describes the links, they will be measured.
    pub fn open(
        mut channels: Box<dyn Channels>,
        party_list: PartyList,
        options: Options,
        keeping: Option<Keeping>,
    ) -> Result<Self, Error> {
        let session = Self::on(Mesh::new(channels.open()?, party_list), channels, options, keeping);
        Ok(Self { measures_links: options.network.is_none(), ..session })
    }

    /// For parties on one machine: as [`Session::open`], with the links slowed to `options.network`.
    pub fn open_shaped(
        mut channels: Box<dyn Channels>,
        party_list: PartyList,
        options: Options,
        keeping: Option<Keeping>,
    ) -> Result<Self, Error> {
        if let Some(network) = options.network {
            channels = Box::new(ShapedChannels::new(channels, network, party_list.names.len()));
        }
        Ok(Self::on(Mesh::new(channels.open()?, party_list), channels, options, keeping))
    }

    pub(crate) fn on(
        mut mesh: Mesh,
        channels: Box<dyn Channels>,
        options: Options,
        keeping: Option<Keeping>,
    ) -> Self {
        // Parties that could differ in these agree on them with the prices.
        (mesh.is_link_slow, mesh.is_link_far) = (options.is_link_slow(), options.is_link_far());
        let (measures_links, negotiated, workers) = Default::default();
        Self { mesh, channels, options, measures_links, keeping, negotiated, workers }
    }

    /// Has [`Session::prepare`] use these workers in the place of threads.
    pub fn employ(&mut self, mut workers: Vec<Mesh>) {
        workers.iter_mut().for_each(|link| link.obey(&self.mesh.party_list().control));
        (self.options.threads, self.options.cores) = (workers.len(), workers.len() as f64);
        self.workers = workers;
    }

    /// Swaps a public handshake message with everyone, and gives all messages by party.
    pub fn exchange(&mut self, message: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
        self.step(|session| Ok(session.mesh.swap_handshakes(message)?))
    }

    /// Agrees with the peers on the code and the protocol, so that a person can approve of both.
    /// Gives the cost, with what is in stock taken into account.
    pub fn negotiate(&mut self, code: &Code) -> Result<Estimate, Error> {
        let negotiated = self
            .step(|session| in_field!(of code, F => session.negotiate_in::<F>(code, Job::Run)))?;
        Ok(self.negotiated.insert(negotiated).estimate.clone())
    }

    pub fn decline(mut self) {
        self.mesh.decline();
    }

    /// Tells the peers that this party's own files or machine keep it from going on.
    pub fn withdraw(mut self, cause: &Error) {
        self.abandon(cause);
    }

    /// `inputs` holds one array for each of this party's `input` instructions.
    pub fn run(self, code: &Code, inputs: &[Integers]) -> Result<Outcome, Error> {
        self.conclude(|session| in_field!(of code, F => session.run_in::<F>(code, inputs)))
    }

    /// Adds the material for so many runs to the stock. The outcome has no outputs.
    pub fn prepare(self, code: &Code, runs: usize) -> Result<Outcome, Error> {
        self.conclude(|session| in_field!(of code, F => session.prepare_in::<F>(code, runs)))
    }

    fn run_in<F: ProgramField>(
        &mut self,
        code: &Code,
        inputs: &[Integers],
    ) -> Result<Outcome, Error> {
        let inputs = executor::offsets::<F>(code, inputs, Some(self.mesh.me()))?;
        let negotiated = match self.negotiated.take() {
            Some(negotiated) if negotiated.code == code.digest => negotiated,
            Some(_) => {
                return Err(Error::Program("this is not the code that was negotiated".into()));
            }
            None => self.negotiate_in::<F>(code, Job::Run)?,
        };
        let placement = code.placement(negotiated.workload.strategy)?;
        let material = negotiated.workload.boolean.as_ref().map(|work| work.usage.material.clone());
        let binary = negotiated.workload.boolean.as_ref().map(|work| work.usage.binary);
        let Price { helpers, overlaps, .. } = negotiated.estimate.chosen;
        self.with_material::<F>(code, negotiated, |party, stock, kit, _, _| {
            let mut bridge = match (kit, material) {
                (Some((material, bytes)), _) => {
                    Some(Bridge::from_kit(party.mesh, code.security, &material, &bytes)?)
                }
                (None, Some(material)) if overlaps => {
                    Some(overlap::begin_both(party, stock, material)?)
                }
                (None, Some(material)) => {
                    Some(Bridge::set_up(party.mesh, code.security, &material, helpers)?)
                }
                (None, None) => None,
            };
            let making = |stock: &Stock<F>, bridge: &Option<Bridge<F>>| {
                stock.spent() + bridge.as_ref().map(Bridge::spent).unwrap_or_default()
            };
            let (start, made) = (party.mesh.effort(), making(stock, &bridge));
            let secure = Secure::new(Online::new(party, stock), bridge.as_mut());
            secure.garble_ahead(code, placement)?;
            secure.set_up_binary_field(&binary.unwrap_or_default())?;
            let outputs = executor::execute(code, placement, &secure, inputs)?;
            drop(secure);
            Ok((outputs, party.mesh.effort() - start - (making(stock, &bridge) - made)))
        })
    }

    fn prepare_in<F: ProgramField>(&mut self, code: &Code, runs: usize) -> Result<Outcome, Error> {
        let folder = self.keeping.as_ref().map(|keeping| keeping.room.folder().to_owned());
        let folder =
            folder.ok_or_else(|| Error::Program("there is no folder to prepare in".into()))?;
        let negotiated = self.negotiate_in::<F>(code, Job::Prepare { runs })?;
        let demand = repeated(&negotiated.workload.demand, runs);
        let kit = negotiated.workload.boolean.as_ref().map(|work| work.usage.kit());
        let has_workers = negotiated.workers.is_some();
        self.with_material::<F>(code, negotiated, |party, stock, _, source, made| {
            while let Some(material) = kit.as_ref().filter(|_| made.len() < runs) {
                let kits = if has_workers {
                    let mut source = source.borrow_mut();
                    let pool = source.maker(party)?.pool().expect("there are workers");
                    pool.kits(party, material, runs - made.len())?
                } else {
                    vec![Bridge::make_kit(party, stock, material, Prg::from_entropy().random())?]
                };
                for bytes in kits {
                    let (kit, parcel) = (kits::describe(material), Parcel::write(&folder, &bytes)?);
                    made.push(Made {
                        kind: kits::shelf_name(&kit),
                        count: 1,
                        parcel,
                        kit: Some(kit),
                        tile: None,
                    });
                }
            }
            supply::make_parcels(party, stock, &demand, &folder, made)?;
            Ok(Default::default())
        })
    }

    /// Does work after which the peers may have to wait, and tells them if it fails.
    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let result = work(self).and_then(|value| Ok(self.mesh.flush().map(|()| value)?));
        result.inspect_err(|error| self.abandon(error))
    }

    /// Does the session's last work, and closes it in the way that fits the result.
    pub fn conclude<T>(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let result = work(&mut self);
        match &result {
            // The peers reach the same verdict, once they have all that was sent.
            Ok(_) | Err(Error::Requirement(..)) => drop(self.mesh.finish()),
            Err(error) => self.abandon(error),
        }
        result
    }

    fn abandon(&mut self, error: &Error) {
        match error {
            Error::Abort(cause) => self.mesh.abandon(cause),
            refusal => self.mesh.abandon(&Abort::Local(refusal.to_string())),
        }
    }

    /// Briefs workers, at most so many, or else opens the channels for threads.
    fn add_help(
        &mut self,
        code: &Code,
        job: Job,
        price: Price,
        most_workers: Option<usize>,
    ) -> Result<Option<BriefedWorkers>, Abort> {
        let Some(most) = most_workers else {
            let channels = job.channels_ahead(price).max(price.threads - 1)
                + price.helpers
                + usize::from(price.overlaps);
            return self.add_channels(channels).map(|()| None);
        };
        let (workers, count) = (std::mem::take(&mut self.workers), price.threads.min(most));
        BriefedWorkers::brief(&self.mesh, &mut *self.channels, workers, count, code, price.protocol)
            .map(Some)
    }

    /// All parties must ask for the same number.
    pub fn add_channels(&mut self, count: usize) -> Result<(), Abort> {
        self.mesh.flush()?;
        (0..count).try_for_each(|_| self.mesh.add_channel(self.channels.open()?))
    }
}
