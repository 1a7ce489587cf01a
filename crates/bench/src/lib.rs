//! Benchmarks of the building blocks: all parties on threads of this process, over TLS on loopback.

mod blocks;
mod circuit;
mod gates;
mod jobs;
mod rings;
mod samplers;
mod sparse_bits;

use std::sync::Arc;
use std::time::Instant;

use algebra::Gf128;
use ir::{check_parties, in_field};
use lowgear::binary::BinaryLowGear;
use mascot::Mascot;
use net::{Abort, Channels, Control, Mesh, PartyList};
use planner::{Options, Protocol, check_field};
use session::{Error, FreshSupply, Session, on_threads, party_lists};
use spdz::{MacKey, Party, Preprocessing, Security};
use transport::tls::{Endpoint, KeyPair, Listener, TlsChannels};

use self::blocks::Subject;
pub use self::circuit::{CircuitJob, CircuitOutcome, engine_named};
use self::jobs::{Job, transfers};

/// Each benchmark's name, default count, and one line of help.
pub const BENCHMARKS: &[(&str, usize, &str)] = &[
    ("ot", 20_000_000, "checked random oblivious transfers, each way between each pair"),
    ("masks", 200_000, "input masks, for each party"),
    ("triples", 50_000, "multiplication triples"),
    ("bits", 50_000, "shared random bits"),
    ("multiply", 200_000, "multiplications with their MAC check, online only"),
    (
        "range",
        50_000,
        "32-bit inputs with the range enforced, for each party, preprocessing included",
    ),
    ("compare", 1_000, "32-bit comparisons (16-bit in the 64-bit field), preprocessing included"),
    ("and-triples", 3_000_000, "TinyOT triples for AND gates"),
    ("garble", 1_000_000, "garbled AND gates, their triples included"),
    ("dabits", 50_000, "random bits shared both in the field and under TinyOT"),
    (rings::CONVERSION, 500, "64-bit numbers taken to shares modulo 2^64, squared, and taken back"),
    ("sample-ternary", 16_384, "shared coefficients of HighGear's key, preprocessing included"),
    ("sample-binomial", 16_384, "the same for its errors"),
    ("sample-expected-weight", 2_048, "the same for a sparse key, of about 64 signs"),
    (sparse_bits::NAME, 2_048, "the same from secret bits and daBits"),
    ("sample-fixed-weight", 2_048, "the same with exactly 64 signs"),
    ("lookup", 50_000, "secret bytes looked up in a public table, online only"),
    ("aes-lookup", 1_500, "AES-128 blocks by masked tables, online only"),
    ("aes-tinytable", 1_500, "the same with stored tags"),
    ("aes-bit-decomposition", 500, "the same by six products an S-box"),
    ("aes-rivain-prouff", 500, "the same by four"),
    ("des-lookup", 1_400, "3DES blocks by masked tables, online only"),
    ("des-raw", 50, "the same by interpolated polynomials"),
    ("des-pulkus-vivek", 500, "the same by three products an S-box"),
    ("lowmc-four-russians", 300, "LowMC blocks with tabulated sums, online only"),
    ("lowmc-vector", 300, "the same with packed columns"),
];

pub struct Benchmark {
    pub what: String,
    pub parties: usize,
    /// `None` for GF(2¹²⁸).
    pub field_bits: Option<usize>,
    pub security: Security,
    pub count: Option<usize>,
}

/// Times are the slowest party's, and bytes the busiest's.
#[derive(Clone, Copy, Default)]
pub struct Measurement {
    pub count: usize,
    pub setup: Reading,
    pub steady: Reading,
    /// For `multiply`: the time for one that needs the result of the last.
    pub dependent_seconds: Option<f64>,
    /// Where the steady state is an online phase with preprocessing of its own.
    pub phases: Option<Phases>,
}

#[derive(Clone, Copy)]
pub struct Phases {
    pub preprocessing: Reading,
    /// For as many as are done together, before the MAC check.
    pub online_rounds: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Reading {
    pub seconds: f64,
    pub bytes: u64,
}

impl Benchmark {
    pub fn run(&self, options: Options, control: &Arc<Control>) -> Result<Measurement, Error> {
        let known = BENCHMARKS.iter().find(|(name, ..)| *name == self.what);
        let default = known
            .ok_or_else(|| Error::Program(format!("there is no benchmark called {}", self.what)))?
            .1;
        let count = self.count.unwrap_or(default).max(1);
        check_parties(self.parties)?;
        check_field(self.field_bits.unwrap_or(128), self.security)?;
        if self.field_bits.is_none() && ["range", "compare", "dabits"].contains(&self.what.as_str())
        {
            return Err(Error::Program(format!("{} needs a prime field", self.what)));
        }
        if self.what.starts_with("sample-") && self.field_bits != Some(128) {
            return Err(Error::Program(format!("{} needs the 128-bit prime field", self.what)));
        }

        let subject = Subject::named(&self.what, self.parties).map_err(Error::Program)?;
        let names: Vec<String> = (1..=self.parties).map(|i| format!("party{i}")).collect();
        let protocol = options.protocol.unwrap_or(Protocol::Mascot);
        rings::check(self, protocol, count).map_err(Error::Program)?;
        match self.field_bits {
            Some(bits) => {
                in_field!(bits, F => protocol.supports::<F>(self.security, self.parties))?
            }
            None if matches!(protocol, Protocol::Mascot | Protocol::LowGear) => {}
            None => return Err(Error::Program(format!("{} needs a prime field", protocol.name()))),
        }
        let party_lists = party_lists(&names, &options, control);
        let configs = loopback(&party_lists)?
            .into_iter()
            .zip(party_lists)
            .map(|(channels, party_list)| (party_list, channels, None));
        let all = on_threads(configs.collect(), options, |session| {
            session.conclude(|session| Ok(self.run_party(session, subject.as_ref(), count)?))
        })?;
        let worst = |reading: fn(&Measurement) -> Reading| Reading {
            seconds: all.iter().map(|one| reading(one).seconds).fold(0.0, f64::max),
            bytes: all.iter().map(|one| reading(one).bytes).max().unwrap_or(0),
        };
        Ok(Measurement { setup: worst(|one| one.setup), steady: worst(|one| one.steady), ..all[0] })
    }

    fn run_party(
        &self,
        session: &mut Session,
        subject: Option<&Subject>,
        count: usize,
    ) -> Result<Measurement, Abort> {
        let start = Instant::now();
        session.mesh.agree(&[])?;
        if let Some(subject) = subject {
            return subject.measure(&mut session.mesh, self.security, start, count);
        }
        if self.what == "ot" {
            return transfers(&mut session.mesh, start, count);
        }
        if ["and-triples", "garble"].contains(&self.what.as_str()) {
            return gates::gates(&mut session.mesh, self.security, &self.what, start, count);
        }
        session.add_channels(session.options.threads - 1)?;
        let protocol = session.options.protocol.unwrap_or(Protocol::Mascot);
        let mesh = &mut session.mesh;
        if let Some(sampler) = samplers::named(&self.what) {
            return samplers::measure(mesh, self.security, protocol, sampler, start, count);
        }
        if self.what == sparse_bits::NAME {
            return sparse_bits::measure(mesh, self.security, protocol, start, count);
        }
        let Some(bits) = self.field_bits else {
            let mut key = MacKey::<Gf128>::generate(self.security);
            let party = &mut Party { mesh, key: &mut key };
            let source: Box<dyn Preprocessing<Gf128>> = match protocol {
                Protocol::LowGear => Box::new(BinaryLowGear::set_up(party)?),
                _ => Box::new(Mascot::set_up(party)?),
            };
            return Job::new(party, source, start, count)?.material(&self.what);
        };
        if self.what == rings::CONVERSION {
            return rings::conversion(mesh, protocol, start, count);
        }
        in_field!(bits, F => self.run_in::<F>(mesh, protocol, start, count))
    }

    fn run_in<F: FreshSupply>(
        &self,
        mesh: &mut Mesh,
        protocol: Protocol,
        start: Instant,
        count: usize,
    ) -> Result<Measurement, Abort> {
        let mut key = MacKey::<F>::generate(self.security);
        let party = &mut Party { mesh, key: &mut key };
        let source = F::fresh_supply(protocol, party)?;
        if self.what == "dabits" {
            return gates::dabits(party, source, start, count);
        }
        let job = Job::new(party, source, start, count)?;
        match self.what.as_str() {
            "range" => job.range(),
            "compare" => job.compare(),
            what => job.material(what),
        }
    }
}

fn loopback(party_lists: &[PartyList]) -> Result<Vec<Box<dyn Channels>>, Abort> {
    let listeners =
        party_lists.iter().map(|_| Listener::bind("127.0.0.1:0")).collect::<Result<Vec<_>, _>>()?;
    let keys: Vec<KeyPair> = party_lists.iter().map(|_| KeyPair::generate()).collect();
    let endpoint =
        |(listener, key): (&Listener, &KeyPair)| Endpoint::direct(listener.address(), key.public());
    let endpoints: Vec<Endpoint> = listeners.iter().zip(&keys).map(endpoint).collect();
    let channels = |((listener, key), party_list): ((Listener, KeyPair), &PartyList)| {
        Ok(Box::new(TlsChannels::new(listener, key, endpoints.clone(), party_list.clone())?) as _)
    };
    listeners.into_iter().zip(keys).zip(party_lists).map(channels).collect()
}
