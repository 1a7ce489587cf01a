//! What the benchmarks of ciphers and byte tables time. The steady state is the online phase.

use std::time::Instant;

use boolean::{Bits, TinyOt};
use ciphers::{Cipher, Needs, Table};
use net::{Abort, Mesh};
use spdz::Security;

use super::jobs::Stopwatch;
use super::{Measurement, Phases, Reading};

pub enum Subject {
    Cipher(Cipher),
    Table(Table),
}

impl Subject {
    /// `None` for any other benchmark.
    pub fn named(what: &str, parties: usize) -> Result<Option<Self>, String> {
        let cipher = match what.split_once('-') {
            Some(("aes", method)) => Cipher::new("aes", method, 16, parties)?,
            Some(("des", method)) => Cipher::new("triple_des", method, 24, parties)?,
            Some(("lowmc", method)) => Cipher::new("lowmc", method, 16, parties)?,
            _ => {
                let squares = Vec::from_iter((0..=u8::MAX).map(|x| x.wrapping_mul(x)));
                return Ok((what == "lookup").then(|| Self::Table(Table::new(&squares))));
            }
        };
        Ok(Some(Self::Cipher(cipher)))
    }

    /// The planes of the key and of the blocks, or of the indices.
    fn planes(&self) -> [usize; 2] {
        match self {
            Self::Cipher(cipher) => [8 * cipher.key_bytes(), 8 * cipher.block_bytes()],
            Self::Table(_) => [0, 8],
        }
    }

    fn needs(&self, count: usize, parties: usize) -> Needs {
        match self {
            Self::Cipher(cipher) => cipher.needs(1, count, parties),
            Self::Table(table) => table.needs(count, parties),
        }
    }

    fn run(
        &self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        key: &[Bits],
        inputs: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        match self {
            Self::Cipher(cipher) => cipher.encrypt(mesh, party, key, inputs),
            Self::Table(table) => table.look_up(mesh, party, inputs),
        }
    }

    /// On secret inputs under one key, to secret results that have been checked.
    pub fn measure(
        &self,
        mesh: &mut Mesh,
        security: Security,
        start: Instant,
        count: usize,
    ) -> Result<Measurement, Abort> {
        // A key comes with its first batch, so one without a demand shows the set-up.
        TinyOt::set_up(mesh, security, Default::default())?;
        let setup = Stopwatch(start, 0).stop(mesh)?;
        let ([key_planes, planes], parties) = (self.planes(), mesh.parties());
        let mut demand = self.needs(count, parties).demand;
        demand.random += key_planes + planes * count;
        let party = &mut TinyOt::set_up(mesh, security, demand)?;
        let key = party.random(mesh, key_planes)?.split(vec![1; key_planes]);
        let inputs = party.random(mesh, planes * count)?.split(vec![count; planes]);

        let made = |party: &TinyOt| Reading {
            seconds: party.spent().time.as_secs_f64(),
            bytes: party.spent().bytes,
        };
        let (before, watch) = (made(party), Stopwatch::start(mesh)?);
        let _results = self.run(mesh, party, &key, &inputs)?;
        // Or the quicker party's time would include its wait while the other wipes its tables.
        party.making(mesh, |_, mesh| Stopwatch::start(mesh))?;
        party.check(mesh)?;
        let (all, preprocessing) = (watch.stop(mesh)?, made(party));
        let steady = Reading {
            seconds: all.seconds - (preprocessing.seconds - before.seconds),
            bytes: all.bytes - (preprocessing.bytes - before.bytes),
        };
        let phases = Phases { preprocessing, online_rounds: self.needs(1, parties).online_rounds };
        Ok(Measurement { count, setup, steady, phases: Some(phases), ..Measurement::default() })
    }
}
