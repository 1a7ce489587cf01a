//! Keys between runs.
//!
//! The format is little-endian 64-bit words: a mark, the version, a digest of all that the keys
//! depend on, two counts of decryptions, and the packed samples and share of the secret key.

use bytemuck::{cast, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use net::{Abort, Fault, Mesh, Step};
use spdz::Security;
use symmetric::{Digest, Hash};

use crate::RETIRED;
use crate::keys::{Keys, sample_count};
use crate::parameters::{Decryptions, Parameters};
use crate::scheme::Scheme;

const MARK: u64 = u64::from_le_bytes(*b"highgear");
const VERSION: u64 = 1;
const DAMAGED: &str = "are damaged";

type Header = [u64; 8];

pub const KEYS_HELD: Step = Step::new("fingerprint and wear of the joint key");

/// Ties keys to one party's place, MAC key and parameters.
pub fn binding(parameters: &Parameters, me: usize, mac_key: &[u64]) -> Digest {
    let Parameters { field_bits, security, parties, degree, primes } = parameters;
    let numbers = [*field_bits, Security::bits(*security), *parties, *degree, me];
    let hash = numbers.into_iter().fold(Hash::new("stored joint key"), Hash::with_number);
    hash.with(cast_slice(primes)).with(cast_slice(mac_key)).digest()
}

pub fn write(scheme: &Scheme, binding: Digest, keys: &Keys, done: Decryptions) -> Vec<u8> {
    let mut words = vec![MARK, VERSION];
    words.extend(cast::<Digest, [u64; 4]>(binding));
    words.extend([done.products, done.macs]);
    for poly in keys.samples.iter().flatten().chain([&keys.secret]) {
        scheme.ring.pack(poly, &mut words);
    }
    cast_slice(&words).to_vec()
}

/// Checks the header and the length, and gives the counts.
pub fn check(parameters: &Parameters, binding: Digest, bytes: &[u8]) -> Result<Decryptions, Abort> {
    let header = bytes.get(..size_of::<Header>()).map(pod_read_unaligned::<Header>);
    let Some([MARK, version, bound_to @ .., products, macs]) = header else {
        return Err(refusal(DAMAGED));
    };
    if version != VERSION {
        return Err(refusal(&format!("have format {version}, and this release reads {VERSION}")));
    }
    if cast::<[u64; 4], Digest>(bound_to) != binding {
        return Err(refusal("are for another MAC key, field, security level or set of parties"));
    }
    let words = (2 * sample_count(parameters) + 1) * parameters.packed_words();
    if bytes.len() != size_of::<Header>() + 8 * words {
        return Err(refusal(DAMAGED));
    }
    Ok(Decryptions { products, macs })
}

pub fn read(scheme: &Scheme, binding: Digest, bytes: &[u8]) -> Result<(Keys, Decryptions), Abort> {
    let done = check(&scheme.parameters, binding, bytes)?;
    let body: Vec<u64> = pod_collect_to_vec(&bytes[size_of::<Header>()..]);
    let poly = scheme.ring.packed_words();
    let (samples, secret) = body.split_at(body.len() - poly);
    let samples: Option<_> = samples.chunks(2 * poly).map(|words| scheme.unpack(words)).collect();
    let keys = samples.zip(scheme.ring.unpack(secret));
    keys.map(|(samples, secret)| (Keys { samples, secret }, done)).ok_or_else(|| refusal(DAMAGED))
}

fn refusal(reason: &str) -> Abort {
    Abort::Local(format!("the stored HighGear keys {reason}"))
}

/// Makes sure that all parties hold one key. Gives the highest counts that any remembers, so that
/// all refuse together at the end of its life. A peer whose counts alone end the key is named.
pub fn compare(
    mesh: &mut Mesh,
    parameters: &Parameters,
    keys: &Keys,
    done: Decryptions,
) -> Result<Decryptions, Abort> {
    let [a, b, c, d]: [u64; 4] = cast(keys.fingerprint());
    let ends_the_key = |counts| counts == RETIRED || parameters.wear(counts) > 1.0;
    let mut most = done;
    let reports = mesh.broadcast(KEYS_HELD, [a, b, c, d, done.products, done.macs])?;
    for (party, [fingerprint @ .., products, macs]) in reports.into_iter().enumerate() {
        if fingerprint != [a, b, c, d] {
            let peer = mesh.party_list().names[party].clone();
            return Err(Abort::Peer { peer, fault: Fault::Disagrees("holds other HighGear keys") });
        }
        if ends_the_key(Decryptions { products, macs }) && !ends_the_key(done) {
            return Err(mesh.malformed(party));
        }
        most = Decryptions { products: most.products.max(products), macs: most.macs.max(macs) };
    }
    Ok(most)
}
