//! The owners' search for their common keys, which comes before a run.

use std::sync::Arc;

use align::{Common, Keys, Terms};
use net::Control;
use planner::Options;
use transport::memory;

use crate::introduction::Measure;
use crate::{Error, Session, on_threads, party_lists};

pub struct Aligned {
    pub common: Common,
    /// Since the session began.
    pub bytes_sent: u64,
}

impl Session {
    /// Counts as this party's approval of what was negotiated. The code for the common rows must
    /// then be negotiated afresh.
    pub fn align(&mut self, terms: &Terms, keys: Keys) -> Result<Aligned, Error> {
        self.step(|session| {
            if keys.bytes.len() > keys.width * terms.rows_of(session.mesh.me()) {
                return Err(Error::Input("there are more keys than were announced".into()));
            }
            let job = match session.negotiated.take() {
                Some(negotiated) => negotiated.digest,
                None => {
                    session.introduce(&[], Measure::Nothing)?;
                    Default::default()
                }
            };
            let common = align::align(&mut session.mesh, terms, job, keys)?;
            session.mesh.party_list().control.set_progress(0.0);
            Ok(Aligned { common, bytes_sent: session.mesh.bytes_sent() })
        })
    }
}

/// Runs every party here, with the real protocol. `keys` and the result are by party.
pub fn align_in_memory(
    names: &[String],
    terms: &Terms,
    keys: &[Keys],
    options: Options,
    control: &Arc<Control>,
) -> Result<Vec<Aligned>, Error> {
    let parties = party_lists(names, &options, control).into_iter();
    let configs = parties
        .zip(memory::channels(names.len()))
        .map(|(party_list, channels)| (party_list, Box::new(channels) as _, None));
    on_threads(configs.collect(), options, |session| {
        session.conclude(|session| session.align(terms, keys[session.mesh.me()]))
    })
}
