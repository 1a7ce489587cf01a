//! One Boolean circuit, with all parties on threads of this process, over TLS on loopback.

use std::sync::Arc;
use std::time::Instant;

use boolean::{Circuit, Engine, MacScheme, Plain, Prepared};
use ir::{Refusal, check_parties};
use net::{Abort, Control, Mesh, Term};
use planner::Options;
use session::{Error, on_threads, party_lists};
use spdz::Security;
use symmetric::{Digest, Hash};

use crate::jobs::Stopwatch;
use crate::loopback;

/// For all parties together.
const MOST_GIGABYTES: u64 = 8;

/// The engines that a program can name, and TinyTable's other variants.
pub fn engine_named(name: &str, parties: usize) -> Result<Engine, Refusal> {
    let scheme = match name {
        "tinytable-linear" => MacScheme::Linear,
        "tinytable-minimac" => MacScheme::MiniMac,
        _ => return planner::parse_engine_for(name, parties),
    };
    planner::parse_engine_for("tinytable", parties).map(|_| Engine::TinyTable(scheme))
}

/// The parties own the circuit's inputs in turn, and all learn its outputs.
pub struct CircuitJob<'a> {
    pub circuit: &'a Circuit,
    pub engine: Engine,
    pub parties: usize,
    pub security: Security,
    /// So many evaluations share the rounds. They have the same inputs, and each its own material.
    pub copies: usize,
}

/// Times are the slowest party's, and bytes the busiest's.
pub struct CircuitOutcome {
    pub outputs: Vec<bool>,
    pub seconds: f64,
    pub online_seconds: f64,
    pub online_rounds: u64,
    pub bytes_sent: u64,
    /// What a party holds for TinyTable's gates.
    pub table_bytes: Option<usize>,
}

impl CircuitJob<'_> {
    /// `inputs` holds a bit for each input wire.
    pub fn run(
        &self,
        inputs: &[bool],
        options: Options,
        control: &Arc<Control>,
    ) -> Result<CircuitOutcome, Error> {
        check_parties(self.parties)?;
        if inputs.len() != self.circuit.input_bits() || self.copies == 0 {
            return Err(Error::Input("the inputs do not fit the circuit".into()));
        }
        self.check_memory()?;
        let digest = self.digest();
        let widths = self.circuit.input_widths().iter().enumerate();
        let owners: Vec<usize> =
            widths.flat_map(|(input, &width)| vec![input % self.parties; width]).collect();

        let names: Vec<String> = (1..=self.parties).map(|i| format!("party{i}")).collect();
        let party_lists = party_lists(&names, &options, control);
        let configs = loopback(&party_lists)?.into_iter().zip(party_lists);
        let configs = configs.map(|(channels, party_list)| (party_list, channels, None)).collect();
        let outcomes = on_threads(configs, options, |session| {
            let me = session.mesh.me();
            let mine = inputs.iter().zip(&owners).filter(|&(_, &owner)| owner == me);
            let mine: Plain = mine.flat_map(|(&bit, _)| vec![bit; self.copies]).collect();
            session.conclude(|session| {
                Ok(self.run_party(&mut session.mesh, digest, &owners, &mine)?)
            })
        })?;
        let worst = |all: CircuitOutcome, one: CircuitOutcome| CircuitOutcome {
            seconds: all.seconds.max(one.seconds),
            online_seconds: all.online_seconds.max(one.online_seconds),
            bytes_sent: all.bytes_sent.max(one.bytes_sent),
            ..all
        };
        Ok(outcomes.into_iter().reduce(worst).expect("there are parties"))
    }

    fn check_memory(&self) -> Result<(), Error> {
        let parties = self.parties;
        let each = self.circuit.memory_estimate(parties) * parties as u64;
        let gigabytes = each.saturating_mul(self.copies as u64).div_ceil(1_000_000_000);
        if gigabytes > MOST_GIGABYTES {
            return Err(Error::Program(format!(
                "this circuit needs about {gigabytes} GB of memory with {parties} parties, and the \
                 limit is {MOST_GIGABYTES} GB; use fewer input bits, AND gates, copies or parties"
            )));
        }
        Ok(())
    }

    fn digest(&self) -> Digest {
        let hash = Hash::new("circuit job").with(&self.circuit.digest());
        hash.with(format!("{:?}", (self.engine, self.security, self.copies)).as_bytes()).digest()
    }

    fn run_party(
        &self,
        mesh: &mut Mesh,
        digest: Digest,
        owners: &[usize],
        mine: &Plain,
    ) -> Result<CircuitOutcome, Abort> {
        let (&Self { circuit, security, copies, .. }, start) = (self, Instant::now());
        mesh.agree(&[Term { digest, otherwise: "runs another circuit, engine or security" }])?;
        let prepared = Prepared::new(mesh, security, self.engine, circuit, copies, owners)?;
        let table_bytes = prepared.table_bytes();
        // Or the quicker party's online time would include the other's preprocessing.
        Stopwatch::start(mesh)?.stop(mesh)?;
        let (outputs, online) = prepared.evaluate(mesh, mine)?;
        mesh.flush()?;
        Ok(CircuitOutcome {
            outputs: outputs.iter().step_by(copies).collect(),
            seconds: start.elapsed().as_secs_f64(),
            online_seconds: online.time.as_secs_f64(),
            online_rounds: online.rounds,
            bytes_sent: mesh.bytes_sent(),
            table_bytes,
        })
    }
}
