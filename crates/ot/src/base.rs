//! Base OT: Masny and Rindal (ePrint 2019/706) on ristretto255.

use curve25519_dalek::ristretto::{CompressedRistretto, RistrettoBasepointTable};
use curve25519_dalek::traits::IsIdentity;
use curve25519_dalek::{RistrettoPoint, Scalar};
use net::{Abort, Mesh, Step};
use subtle::{Choice, ConditionallySelectable};
use symmetric::{Hash, Prg};

use crate::{RandomOts, pair_hash};

pub const SENDER_POINT: Step = Step::new("base OT: the sender's point");
pub const RECEIVER_POINTS: Step = Step::new("base OT: the receiver's points");

const COUNT: usize = 128;

type Encoded = [u8; 32];

/// The hashes of one direction. Both take the OT's index and the side j.
struct Oracles {
    point: Hash,
    key: Hash,
}

impl Oracles {
    fn new(mesh: &Mesh, sender: usize, receiver: usize) -> Self {
        let hash = |purpose| pair_hash(mesh, purpose, sender, receiver);
        Self { point: hash("base OT point"), key: hash("base OT key") }
    }

    fn point(&self, index: usize, side: u8, other: &Encoded) -> RistrettoPoint {
        RistrettoPoint::from_uniform_bytes(
            &self.point.clone().with_number(index).with(&[side]).with(other).bytes(),
        )
    }

    fn key(&self, index: usize, side: u8, pair: &[Encoded; 2], shared: &Encoded) -> u128 {
        let hash = self.key.clone().with_number(index).with(&[side]).with(pair.as_flattened());
        hash.with(shared).block()
    }
}

/// Runs the OTs with every peer, on random choices.
pub fn random_ots(mesh: &mut Mesh) -> Result<Vec<RandomOts>, Abort> {
    chosen_ots(mesh, |_| Prg::from_entropy().random())
}

/// `choices` gives this party's for its i-th peer. What it sends is uniform whatever they are.
pub fn chosen_ots(
    mesh: &mut Mesh,
    choices: impl Fn(usize) -> u128,
) -> Result<Vec<RandomOts>, Abort> {
    let (me, mut prg) = (mesh.me(), Prg::from_entropy());
    let mut started = Vec::new();
    for (i, peer) in mesh.peers().enumerate() {
        let (b, choices) = (scalar(&mut prg), choices(i));
        mesh.send(peer, SENDER_POINT, RistrettoPoint::mul_base(&b).compress().as_bytes());
        let oracles = Oracles::new(mesh, peer, me);
        let others = doubled((0..COUNT).map(|_| RistrettoPoint::from_uniform_bytes(&prg.random())));
        let choose = |(index, other)| choose(&oracles, index, bit(choices, index), other, &mut prg);
        let (scalars, pairs): (Vec<Scalar>, Vec<[Encoded; 2]>) =
            others.into_iter().enumerate().map(choose).unzip();
        mesh.send(peer, RECEIVER_POINTS, &pairs);
        started.push((peer, b, choices, scalars, pairs));
    }

    let finish = |(peer, b, choices, scalars, my_pairs): (
        usize,
        Scalar,
        u128,
        Vec<Scalar>,
        Vec<[Encoded; 2]>,
    )| {
        let (mut their_point, mut pairs) = ([0; 32], vec![[[0; 32]; 2]; COUNT]);
        mesh.receive(peer, SENDER_POINT, &mut their_point)?;
        mesh.receive(peer, RECEIVER_POINTS, &mut pairs)?;
        let decode = |bytes: Encoded| {
            let point = CompressedRistretto(bytes).decompress();
            point.filter(|point| !point.is_identity()).ok_or_else(|| mesh.malformed(peer))
        };

        let (oracles, table) =
            (Oracles::new(mesh, peer, me), RistrettoBasepointTable::create(&decode(their_point)?));
        let receive = |(i, shared)| oracles.key(i, bit(choices, i), &my_pairs[i], &shared);
        let received = doubled(scalars.iter().map(|a| &table * a))
            .into_iter()
            .enumerate()
            .map(receive)
            .collect();

        let (oracles, mut shared) = (Oracles::new(mesh, me, peer), Vec::new());
        for (i, j) in (0..COUNT).flat_map(|i| [(i, 0), (i, 1)]) {
            shared.push(b * (decode(pairs[i][j])? + oracles.point(i, j as u8, &pairs[i][1 - j])));
        }
        let shared = doubled(shared.into_iter());
        let keys =
            |i: usize| [0, 1].map(|j| oracles.key(i, j as u8, &pairs[i], &shared[2 * i + j]));
        let sent = (0..COUNT).map(keys).collect();
        Ok(RandomOts { peer, sent, choices, received })
    };
    started.into_iter().map(finish).collect()
}

/// A scalar a, and R₀, R₁ with R_c = aG − H(R₁₋c). `other` is R₁₋c, and uniform.
fn choose(
    oracles: &Oracles,
    index: usize,
    choice: u8,
    mut other: Encoded,
    prg: &mut Prg,
) -> (Scalar, [Encoded; 2]) {
    let a = scalar(prg);
    let mut chosen =
        (RistrettoPoint::mul_base(&a) - oracles.point(index, choice, &other)).compress().0;
    for (first, second) in chosen.iter_mut().zip(&mut other) {
        u8::conditional_swap(first, second, Choice::from(choice));
    }
    (a, [chosen, other])
}

/// Twice each point. Doubling permutes the group, and lets all the encodings share one inversion.
fn doubled(points: impl Iterator<Item = RistrettoPoint>) -> Vec<Encoded> {
    let encoded = RistrettoPoint::double_and_compress_batch(&Vec::from_iter(points));
    encoded.into_iter().map(|point| point.0).collect()
}

fn scalar(prg: &mut Prg) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&prg.random())
}

fn bit(bits: u128, index: usize) -> u8 {
    (bits >> index & 1) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cheater can make a shared point the identity, whose zero joins the shared inversion.
    #[test]
    fn the_identity_spoils_no_other_encoding() {
        let mut prg = Prg::from_seed(1);
        let mut points = Vec::new();
        for _ in 0..8 {
            let point = RistrettoPoint::from_uniform_bytes(&prg.random());
            // Decoding can give another representative, and so each form of the identity.
            points.extend([point, point - point.compress().decompress().unwrap()]);
        }
        let each = Vec::from_iter(points.iter().map(|point| (point + point).compress().0));
        assert_eq!(doubled(points.into_iter()), each);
    }
}
