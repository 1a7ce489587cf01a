//! The first round of a negotiation: the terms that all must share, and what each party brings.

use std::time::{Duration, Instant};

use bytemuck::cast;
use net::{Abort, SAME_BROADCASTS, Term};
use planner::job::Job;
use planner::workload::Workload;
use planner::{Code, Nonlinear, Options, ProgramField, Protocol};
use symmetric::Hash;
use transport::shaped::Network;

use crate::inventory::Whose;
use crate::offers::offers;
use crate::pool::MOST_STAND_INS;
use crate::{Error, Session};

/// A job that sends each peer less takes about as long at any likely rate.
const BULKY_BYTES: u64 = 1 << 18;
/// The choices for these stand for those for all others.
const ROUND_TRIPS: [Duration; 2] = [Duration::ZERO, Duration::from_millis(200)];

/// What a party wants to know of the links. All measure as much as any wants.
#[derive(Clone, Copy)]
pub enum Measure {
    Nothing,
    RoundTrip,
    AlsoRate,
}

pub struct Company {
    /// The most that a party may use, if any party has workers. Threads stand in for those that
    /// have none.
    pub workers: Option<usize>,
    pub all_keep_stock: bool,
}

impl Session {
    pub(crate) fn terms(&self, code: &Code, job: Job) -> Vec<Term> {
        let term = |value: &str, otherwise| Term {
            digest: Hash::new("term").with(value.as_bytes()).digest(),
            otherwise,
        };
        let (other_job, other_code) = match job {
            Job::Run => ("wants to prepare, not to run", "runs another program"),
            Job::Prepare { .. } => (
                "does not prepare for this number of runs",
                "prepares for another program, or for other sizes or parameters",
            ),
        };
        vec![
            term(env!("CARGO_PKG_VERSION"), "runs another version of cotally"),
            term(&format!("{job:?}"), other_job),
            term(&code.security.bits().to_string(), "asks for another security level"),
            term(self.options.protocol.map_or("auto", Protocol::name), "asks for another protocol"),
            term(
                self.options.nonlinear.map_or("auto", Nonlinear::name),
                "asks for another setting of nonlinear",
            ),
            // Last, since the code can depend on the options.
            Term { digest: code.digest, otherwise: other_code },
        ]
    }

    /// The rate is of no interest if what is best at an unlimited one, near or far, sends little.
    pub(crate) fn wish_to_measure<F: ProgramField>(
        &mut self,
        code: &Code,
        job: Job,
        workloads: &[Workload],
    ) -> Result<Measure, Error> {
        if !self.measures_links {
            return Ok(Measure::Nothing);
        }
        let mut protocols = code.protocols::<F>(&self.options)?;
        protocols.retain(|&protocol| self.options.may_choose(protocol));
        let stocks = self.compare_stock::<F>(code, &protocols, workloads, Whose::Own)?;
        let is_bulky = ROUND_TRIPS.into_iter().any(|round_trip| {
            let network = Some(Network { bits_per_second: f64::INFINITY, round_trip });
            let options = Options { network, ..self.options };
            let all = offers::<F>((code, job), workloads, (&protocols, &stocks), None, &options);
            let best =
                all.into_iter().map(|offer| offer.0).min_by(|a, b| a.rank.total_cmp(&b.rank));
            best.is_some_and(|best| best.bytes_sent > BULKY_BYTES * (code.parties.len() as u64 - 1))
        });
        Ok(if is_bulky { Measure::AlsoRate } else { Measure::RoundTrip })
    }

    /// Until the approval, a third party can put two honest ones out of step, by telling them
    /// different things. So an unexpected message does not show who is at fault.
    pub(crate) fn without_blame(&self, cause: Abort) -> Abort {
        match cause {
            Abort::Malformed { .. } if self.mesh.parties() > 2 => Abort::Cheating(SAME_BROADCASTS),
            cause => cause,
        }
    }

    /// Agrees on a run, and measures the links. What any party rules out, all do without.
    ///
    /// The parties' approvals, which come before any secret, confirm the run's identifier.
    pub(crate) fn introduce(&mut self, terms: &[Term], measure: Measure) -> Result<Company, Abort> {
        let (own, asked) = (self.options.ruled_out, Instant::now());
        let remarks: [u64; 4] = [
            own.to_byte().into(),
            self.workers.len() as u64,
            self.keeping.is_some().into(),
            measure as u64,
        ];
        let all = self.mesh.agree_unconfirmed(terms, cast(remarks))?;
        let [ruled_out, workers, keeping, measures] =
            [0, 1, 2, 3].map(|at| all.iter().map(move |&each| cast::<_, [u64; 4]>(each)[at]));

        self.options.ruled_out = own.with_peers(&Vec::from_iter(ruled_out.map(|byte| byte as u8)));
        self.mesh.allows_lpn = !self.options.ruled_out.lpn;
        if let Some(most @ 1..) = measures.max() {
            let link = self.mesh.measure_links(asked, most >= Measure::AlsoRate as u64);
            let link = link.map_err(|cause| self.without_blame(cause))?;
            if self.measures_links {
                self.options.network = link;
            }
        }
        let counts = workers.clone().map(|n| if n == 0 { MOST_STAND_INS } else { n as usize });
        Ok(Company {
            workers: counts.min().filter(|_| workers.max() > Some(0)),
            all_keep_stock: keeping.min() > Some(0),
        })
    }
}
