//! Most tests run in a small ring, which only this crate's test build can make.

mod binary;
mod cheating;
mod cubes;
mod dummies;
mod honest;
mod keys;
mod noise;
mod proofs;
mod sweep;

use algebra::PrimeField;
use net::Abort;
use net::testing::{Run, World};
use spdz::{MacKey, Party, Security, Share};

use crate::LowGear;
use crate::parameters::Parameters;

fn level(bits: usize) -> Security {
    Security::new(bits).unwrap()
}

/// Runs `protocol` as each party, under a fresh MAC key.
fn run<F: PrimeField, T: Send>(
    world: World,
    security: usize,
    channels: usize,
    protocol: impl Fn(&mut Party<F>) -> Result<T, Abort> + Sync,
) -> Run<T> {
    world.run_with_channels(|mesh, source| {
        mesh.agree(&[])?;
        (1..channels).try_for_each(|_| mesh.add_channel(source.open()?))?;
        protocol(&mut Party { mesh, key: &mut MacKey::generate(level(security)) })
    })
}

fn small_parameters<F: PrimeField>(party: &Party<F>) -> Parameters {
    Parameters::insecure::<F>(party.security(), party.mesh.parties())
}

fn small<F: PrimeField>(party: &mut Party<F>) -> Result<LowGear<F>, Abort> {
    LowGear::set_up_with(party, small_parameters(party))
}

/// The secrets behind each party's key and shares, whose MACs must be right.
fn secrets<F: PrimeField>(parties: &[(F, Vec<Share<F>>)]) -> Vec<F> {
    let key = parties.iter().fold(F::ZERO, |sum, (key, _)| sum + *key);
    let secret = |index: usize| {
        let sum: Share<F> = parties.iter().map(|(_, shares)| shares[index]).sum();
        assert_eq!(sum.mac, sum.value * key);
        sum.value
    };
    (0..parties[0].1.len()).map(secret).collect()
}

/// Every honest party stopped, and one found the cheater's message malformed.
#[track_caller]
fn assert_malformed<T>(run: &Run<T>, cheater: usize) {
    let aborts = run.honest_aborts();
    assert!(aborts.contains(&Abort::Malformed { peer: format!("party{cheater}") }), "{aborts:?}");
}

fn times_sent<T>(run: &Run<T>, party: usize, step: net::Step) -> usize {
    run.sent_by(party).into_iter().filter(|&sent| sent == step).count()
}
