//! Key set-up, and keys that are kept between runs.

use algebra::PrimeField;
use bgv::Integers;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_collect_to_vec, pod_read_unaligned};
use net::{Abort, Fault, Mesh, Step};
use spdz::{Party, Security};
use symmetric::{Digest, Hash};

use crate::LowGear;
use crate::batch::Sizes;
use crate::encrypted::Encrypted;
use crate::parameters::Parameters;
use crate::proof::Proof;
use crate::reply::Context;
use crate::scheme::{Scheme, Witness};
use crate::worker::Worker;

/// The count of replies under them, and then their digest.
pub const SAVED_KEYS: Step = Step::new("state of the saved LowGear keys");

/// Changes with the layout below, the parameters, the expansion of the seed or the ring's order of
/// evaluations.
const VERSION: u64 = 2;
const SECRET_BITS: usize = 2;

/// What the keys were made from, besides what a [`Worker`] needs.
pub struct Origin {
    seed: u128,
    secret: Integers,
    /// Of the seed and every party's ciphertext.
    digest: Digest,
    owner: Digest,
}

/// Saved keys are this, the packed s, and each peer's packed ciphertext. Before each of those comes a
/// gap of its length, in which the first release kept a polynomial that is not needed.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    version: u64,
    replies: u64,
    seed: u128,
    digest: Digest,
    owner: Digest,
}

/// Ties keys to a party's place, its MAC key, the field and the security level.
fn owner<F: PrimeField>(party: &Party<F>) -> Digest {
    let numbers = [party.mesh.me(), party.mesh.parties(), party.security().bits()];
    let hash = numbers.into_iter().fold(Hash::new("owner of LowGear keys"), Hash::with_number);
    hash.with(bytes_of(&party.key.share())).digest()
}

fn saved_length(parameters: &Parameters, parties: usize) -> usize {
    let secret = Integers::packed_words(parameters.degree, SECRET_BITS);
    let with_gap = 2 * parameters.packed_words(parameters.primes.len());
    size_of::<Header>() + 8 * (secret + (parties - 1) * with_gap)
}

/// Swaps and proves the encrypted shares of the MAC key. Gives a digest of them and of A's `seed`.
pub fn swap_keys(
    mesh: &mut Mesh,
    scheme: &Scheme,
    seed: u128,
    witness: Witness,
    channels: usize,
) -> Result<(Encrypted, Digest), Abort> {
    let mine = scheme.encrypt(&witness);
    let proof = Proof::new(mesh, scheme, &scheme.parameters.key_proof, channels);
    let unproven = proof.swap(mesh, vec![witness], 0..proof.relation.rows)?;

    // A party with another MAC key for each peer could test guesses of their masks.
    let mut all: Vec<_> = unproven.swapped[0].theirs.iter().collect();
    all.insert(mesh.me(), &mine);
    let hash = Hash::new("LowGear keys").with(bytes_of(&seed));
    let digest =
        all.into_iter().fold(hash, |hash, key| hash.with(cast_slice(&scheme.pack(key)))).digest();
    Ok((proof.run(mesh, unproven, &digest)?.remove(0), digest))
}

impl<F: PrimeField> LowGear<F> {
    /// Makes keys, and swaps proven encryptions of the MAC key's shares.
    pub fn set_up(party: &mut Party<F>) -> Result<Self, Abort> {
        Self::set_up_with(party, Parameters::new::<F>(party.security(), party.mesh.parties()))
    }

    pub(crate) fn set_up_with(party: &mut Party<F>, parameters: Parameters) -> Result<Self, Abort> {
        let mut constant = vec![F::ZERO; parameters.degree];
        constant[0] = party.key.share();
        Self::encrypting(party, parameters, &constant)
    }

    /// Only in tests is the `plaintext` anything but the share of the MAC key.
    pub(crate) fn encrypting(
        party: &mut Party<F>,
        parameters: Parameters,
        plaintext: &[F],
    ) -> Result<Self, Abort> {
        let (key, owner, mesh) = (party.key.share(), owner(party), &mut *party.mesh);
        let channels =
            Sizes::new(&parameters, F::BYTES, mesh.parties(), mesh.channel_count()).channels;
        let seed = mesh.toss_coin()?.random();
        let context = Context::new(parameters, seed);
        let scheme = &context.scheme;
        let witness = scheme.key_witness(&Context::plaintext(plaintext));
        let secret = witness[0].clone();
        let (encrypted_keys, digest) = swap_keys(mesh, scheme, seed, witness, channels)?;
        let origin = Origin { seed, secret, digest, owner };
        Ok(Self { worker: Worker { context, key, encrypted_keys }, origin, replies: 0 })
    }

    /// The keys, which are as secret as the MAC key, and how much they have been used.
    pub fn save(&self) -> Vec<u8> {
        let (&Origin { seed, digest, owner, .. }, mut secret) = (&self.origin, Vec::new());
        let header = Header { version: VERSION, replies: self.replies, seed, digest, owner };
        self.origin.secret.pack(&mut secret);
        let mut bytes = [bytes_of(&header), cast_slice(&secret)].concat();
        for ciphertext in &self.worker.encrypted_keys.theirs {
            let words = self.worker.context.scheme.pack(ciphertext);
            bytes.resize(bytes.len() + size_of_val(&words[..]), 0);
            bytes.extend_from_slice(cast_slice(&words));
        }
        bytes
    }

    /// Whether saved keys are of this version and its ring. It takes no part of the peers.
    pub fn can_restore(security: Security, parties: usize, bytes: &[u8]) -> bool {
        let length = saved_length(&Parameters::new::<F>(security, parties), parties);
        bytes.starts_with(&VERSION.to_le_bytes()) && bytes.len() == length
    }

    /// Takes up saved keys under the same MAC key, and checks that the peers have the same ones.
    /// It does not notice all damage, nor that another copy of the keys has seen a failure.
    pub fn restore(party: &mut Party<F>, bytes: &[u8]) -> Result<Self, Abort> {
        let parameters = Parameters::new::<F>(party.security(), party.mesh.parties());
        Self::restore_with(party, parameters, bytes)
    }

    pub(crate) fn restore_with(
        party: &mut Party<F>,
        parameters: Parameters,
        bytes: &[u8],
    ) -> Result<Self, Abort> {
        let parsed = Self::parse(party, parameters, bytes);
        let mut restored =
            parsed.map_err(|why| Abort::Local(format!("the stored LowGear keys {why}")))?;
        let (mesh, digest) = (&mut *party.mesh, restored.origin.digest);
        let state: [u64; 5] = pod_read_unaligned(&[bytes_of(&restored.replies), &digest].concat());
        let states = mesh.broadcast(SAVED_KEYS, state)?;
        if let Some(peer) = states.iter().position(|theirs| theirs[1..] != state[1..]) {
            let fault = Fault::Disagrees("has other LowGear keys");
            return Err(Abort::Peer { peer: mesh.party_list().names[peer].clone(), fault });
        }
        // A party that saved less often than the others catches up.
        let counts = Vec::from_iter(states.iter().map(|state| state[0]));
        if let Some(peer) = mesh.peers().find(|&peer| counts[peer] > restored.parameters().life) {
            return Err(mesh.malformed(peer));
        }
        restored.replies = counts.into_iter().fold(restored.replies, u64::max);
        Ok(restored)
    }

    fn parse(party: &Party<F>, parameters: Parameters, bytes: &[u8]) -> Result<Self, &'static str> {
        const DAMAGED: &str = "are damaged";
        if bytes.first_chunk().ok_or(DAMAGED)? != &VERSION.to_le_bytes() {
            return Err("are from another version of cotally");
        }
        let (header, rest) = bytes.split_at_checked(size_of::<Header>()).ok_or(DAMAGED)?;
        let Header { replies, seed, digest, owner: saved_by, .. } = pod_read_unaligned(header);
        if saved_by != owner(party) {
            return Err("belong to another MAC key, party or security level");
        }
        if replies == Self::RETIRED {
            return Err("were retired by a batch that did not end well");
        }
        if replies > parameters.life
            || bytes.len() != saved_length(&parameters, party.mesh.parties())
        {
            return Err(DAMAGED);
        }
        let context = Context::new(parameters, seed);
        let (scheme, degree) = (&context.scheme, context.scheme.ring.degree());
        let secret_words = Integers::packed_words(degree, SECRET_BITS);
        let (secret, theirs) = rest.split_at(8 * secret_words);
        let secret =
            Integers::unpack(&pod_collect_to_vec(secret), degree, SECRET_BITS).ok_or(DAMAGED)?;
        let theirs = theirs.chunks(8 * scheme.ring.packed_words()).skip(1).step_by(2);
        let theirs: Option<_> =
            theirs.map(|bytes| scheme.ring.unpack(&pod_collect_to_vec(bytes))).collect();
        let encrypted_keys =
            Encrypted::new(scheme, &scheme.small.evaluate(&secret), theirs.ok_or(DAMAGED)?);
        let worker = Worker { context, key: party.key.share(), encrypted_keys };
        Ok(Self { worker, origin: Origin { seed, secret, digest, owner: saved_by }, replies })
    }
}
