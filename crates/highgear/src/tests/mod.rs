//! Tests on rings that are far too small to be secure, which only a test build can make.

mod cheating;
mod dealer;
mod hiding;
mod key_generation;
mod mask_check;
mod material;
mod noise;
mod order;
mod proof;
mod storage;
mod sweep;

use algebra::{P128, P256, PrimeField};
use bgv::characteristic;
use net::testing::{Run, World};
use net::{Abort, Mesh};
use spdz::{MacKey, Party, Security, ShareField};

use self::dealer::Dealer;
use crate::HighGear;
use crate::keygen;
use crate::keys::Keys;
use crate::parameters::{Decryptions, Parameters};
use crate::scheme::Scheme;

const DEGREE: usize = 64;

fn small_scheme<F: PrimeField>(security: Security, parties: usize) -> Scheme {
    Scheme::new(Parameters::insecure(F::BITS, security, parties, DEGREE), characteristic::<F>())
}

/// The real key generation, fed by a dealer.
fn generate<K: PrimeField + ShareField>(
    mesh: &mut Mesh,
    scheme: &Scheme,
    mac_key: &[u64],
) -> Result<Keys, Abort> {
    let (dealer, mut key) = Dealer::<K>::new(mesh, scheme.parameters.security);
    keygen::generate(&mut Party { mesh, key: &mut key }, Box::new(dealer), scheme, mac_key)
}

fn set_up<F: PrimeField>(party: &mut Party<F>) -> Result<HighGear<F>, Abort> {
    let scheme = small_scheme::<F>(party.security(), party.mesh.parties());
    let generate = if party.security().bits() > 64 { generate::<P256> } else { generate::<P128> };
    let keys = generate(party.mesh, &scheme, party.key.share().words())?;
    HighGear::with_keys(party, scheme, keys, Decryptions::default())
}

type Protocol<'a, F, T> = &'a (dyn Fn(&mut Party<F>, HighGear<F>) -> Result<T, Abort> + Sync);

/// Runs `protocol` as each party, after key generation.
fn run_on<F: PrimeField, T: Send>(
    world: World,
    security: usize,
    channels: usize,
    protocol: Protocol<F, T>,
) -> Run<T> {
    world.run_with_channels(|mesh, more| {
        mesh.agree(&[])?;
        for _ in 1..channels {
            mesh.add_channel(more.open()?)?;
        }
        let key = &mut MacKey::generate(Security::new(security).unwrap());
        let party = &mut Party { mesh, key };
        let gear = set_up(party)?;
        protocol(party, gear)
    })
}

/// The same with the default field and security, for protocols that assert what they need.
fn run(world: World, protocol: Protocol<P128, ()>) -> Run<()> {
    run_on(world, 40, 1, protocol)
}
