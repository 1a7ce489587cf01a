//! All parties on threads of this process.

use std::cmp::Reverse;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use executor::Clear;
use ir::{Integers, Op, in_field};
use net::{Channels, Control, PartyList};
use planner::placement::Strategy;
use planner::{Code, Options};
use transport::memory;

use super::{Keeping, Outcome, Session};
use crate::Error;

/// What a party needs to open its session.
pub type PartyConfig = (PartyList, Box<dyn Channels>, Option<Keeping>);

/// One `control` watches and stops them all.
pub fn party_lists(names: &[String], options: &Options, control: &Arc<Control>) -> Vec<PartyList> {
    let party_list = |me| PartyList {
        names: names.to_vec(),
        me,
        timeout: options.timeout,
        control: Arc::clone(control),
    };
    (0..names.len()).map(party_list).collect()
}

/// Runs `work` as each party. Gives all results, or the failure that is nearest the cause.
pub fn on_threads<T: Send>(
    configs: Vec<PartyConfig>,
    options: Options,
    work: impl Fn(Session) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let party = |(party_list, channels, keeping)| {
        work(Session::open_shaped(channels, party_list, options, keeping)?)
    };
    let mut results: Vec<Result<T, Error>> = thread::scope(|scope| {
        let threads: Vec<_> =
            configs.into_iter().map(|config| scope.spawn(|| party(config))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    results.sort_by_key(|result| result.as_ref().err().map(|error| Reverse(error.rank())));
    results.into_iter().collect()
}

pub trait RunLocally {
    /// Runs in the clear on every party's inputs, and gives every output. The plainest placement is
    /// quickest, so it takes that of a real run only if `nonlinear` or `network` is given.
    fn simulate(&self, inputs: &[Integers], options: &Options) -> Result<Vec<Integers>, Error>;

    /// Runs every party here, with the real protocols. `inputs` holds one array for each `input`
    /// instruction. `state` has a folder for each party, by its name.
    fn run_in_memory(
        &self,
        inputs: &[Integers],
        options: Options,
        state: Option<&Path>,
        control: &Arc<Control>,
    ) -> Result<Vec<Outcome>, Error>;
}

impl RunLocally for Code {
    fn simulate(&self, inputs: &[Integers], options: &Options) -> Result<Vec<Integers>, Error> {
        let placement = match (options.nonlinear, options.network) {
            (Some(_), _) => self.placements(options)?[0],
            (None, Some(_)) => self
                .placement(Strategy { tiled: false, ..self.estimate(options)?.chosen.strategy })?,
            (None, None) => self.placement(self.plainest_strategy())?,
        };
        in_field!(of self, F => {
            let inputs = executor::offsets::<F>(self, inputs, None)?;
            let clear = Clear { parties: self.parties.len() };
            Ok(executor::execute(self, placement, &clear, inputs)?.into_iter().flatten().collect())
        })
    }

    fn run_in_memory(
        &self,
        inputs: &[Integers],
        options: Options,
        state: Option<&Path>,
        control: &Arc<Control>,
    ) -> Result<Vec<Outcome>, Error> {
        on_threads(configs(self, &options, state, control)?, options, |session| {
            let owners = self.nodes.iter().filter_map(|node| match node.op {
                Op::Input { owner, .. } => Some(owner),
                _ => None,
            });
            let mine = owners.zip(inputs).filter(|&(owner, _)| owner == session.mesh.me());
            let mine: Vec<Integers> = mine.map(|(_, input)| input.clone()).collect();
            session.run(self, &mine)
        })
    }
}

fn configs(
    code: &Code,
    options: &Options,
    state: Option<&Path>,
    control: &Arc<Control>,
) -> Result<Vec<PartyConfig>, Error> {
    let config = |(party_list, channels): (PartyList, memory::MemoryChannels)| {
        let keeping = state
            .map(|state| Keeping::open(&state.join(&party_list.names[party_list.me]), Vec::new()));
        Ok((party_list, Box::new(channels) as _, keeping.transpose()?))
    };
    party_lists(&code.parties, options, control)
        .into_iter()
        .zip(memory::channels(code.parties.len()))
        .map(config)
        .collect()
}
