//! "Inputs": sharings of x·αⱼ for an owner's values x and a peer's key share αⱼ, by COPEe modulo 2¹⁹².

use std::array::from_fn;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice_mut};
use net::{Abort, Check, Mesh, Step};
use symmetric::{Digest, Hash, Prg};

use crate::BITS;

const KEY_CHOICES: Step = Step::new("ring: change of choices");
pub const COLUMNS: Step = Step::new("ring: columns of inputs");
pub const COMBINATION: Step = Step::new("ring: combination of inputs");
pub const COLUMN_DIGEST: Step = Step::new("ring: digest of the columns' sums");

pub const COLUMNS_AGREE: Check = Check("its inputs in the ring differ between the key's bits");

/// An integer modulo 2¹⁹², in little-endian words.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
struct Wide([u64; 3]);

impl Wide {
    /// self + other·factor.
    fn plus(self, other: Self, factor: u64) -> Self {
        let mut carry = 0;
        Self(from_fn(|i| {
            let word;
            (word, carry) = other.0[i].carrying_mul_add(factor, self.0[i], carry);
            word
        }))
    }

    fn negated(self) -> Self {
        Self(self.0.map(|word| !word)).plus(Self([1, 0, 0]), 1)
    }

    fn low(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

fn draw(stream: &mut Prg, count: usize) -> Vec<Wide> {
    let mut values = vec![Wide::default(); count];
    stream.fill_bytes(cast_slice_mut(&mut values));
    values
}

fn weigh(values: &[Wide], weights: &[u64]) -> Wide {
    values.iter().zip(weights).fold(Wide::default(), |sum, (&x, &weight)| sum.plus(x, weight))
}

fn digest(sums: impl Iterator<Item = Wide>) -> Digest {
    sums.fold(Hash::new("sums of columns"), |hash, sum| hash.with(bytes_of(&sum))).digest()
}

/// Σ 2ʲ·columnⱼ modulo 2¹²⁸.
fn compose(columns: &[Wide]) -> Vec<u128> {
    let mut sums = vec![0_u128; columns.len() / BITS];
    for (j, column) in columns.chunks(sums.len()).enumerate() {
        sums.iter_mut().zip(column).for_each(|(sum, x)| *sum = sum.wrapping_add(x.low() << j));
    }
    sums
}

/// Both directions with one peer.
pub struct Cope {
    /// Our key share, as the OTs fixed it.
    key: u64,
    /// For each bit of the peer's key share, both streams; for each of ours, the one that it chose.
    pairs: Vec<[Prg; 2]>,
    chosen: Vec<Prg>,
}

/// With one peer: shares of this party's values times the peer's key share, and the other way round.
pub struct Products {
    pub mine: Vec<u128>,
    pub theirs: Vec<u128>,
}

/// By peer. `key_towards` gives the key share for a peer, which only a cheater varies.
pub fn set_up(mesh: &mut Mesh, key_towards: impl Fn(usize) -> u64) -> Result<Vec<Cope>, Abort> {
    // The base OTs' choices are uniform, so they hide the request to swap some of the seeds.
    let (base, me) = (ot::base::random_ots(mesh)?, mesh.me());
    let request = |ots: &ot::RandomOts| vec![ots.choices as u64 ^ key_towards(ots.peer)];
    let requests = mesh.swap(KEY_CHOICES, &Vec::from_iter(base.iter().map(request)), 1)?;
    let nonces = mesh.fresh_hash("nonces of the ring's COPEe");
    let stream = |seed: u128, place: [usize; 3]| {
        Prg::from_secret([seed, place.into_iter().fold(nonces.clone(), Hash::with_number).block()])
    };
    let cope = |(ots, request): (&ot::RandomOts, Vec<u64>)| {
        let pair = |j: usize| {
            let swapped = (request[0] >> j & 1) as usize;
            from_fn(|side| stream(ots.sent[j][side ^ swapped], [me, ots.peer, j]))
        };
        Cope {
            key: key_towards(ots.peer),
            pairs: (0..BITS).map(pair).collect(),
            chosen: (0..BITS).map(|j| stream(ots.received[j], [ots.peer, me, j])).collect(),
        }
    };
    Ok(base.iter().zip(requests).map(cope).collect())
}

/// By peer, for equally many values of each party. The last entry of each list is a dummy's.
pub fn multiply(
    mesh: &mut Mesh,
    copes: &mut [Cope],
    mine: &[u128],
) -> Result<Vec<Products>, Abort> {
    let mut x = Vec::from_iter(mine.iter().map(|&x| Wide([x as u64, (x >> 64) as u64, 0])));
    x.push(Prg::from_entropy().random());
    let count = x.len();
    let (mut pads, mut sent) = (vec![Vec::new(); copes.len()], vec![Vec::new(); copes.len()]);
    for ((cope, pads), sent) in copes.iter_mut().zip(&mut pads).zip(&mut sent) {
        for pair in &mut cope.pairs {
            let [t0, t1] = pair.each_mut().map(|stream| draw(stream, count));
            sent.extend((0..count).map(|i| t0[i].plus(t1[i].negated(), 1).plus(x[i], 1)));
            pads.extend(t0);
        }
    }
    let mut received = mesh.swap(COLUMNS, &sent, BITS * count)?; // 1
    drop(sent);
    for (cope, columns) in copes.iter_mut().zip(&mut received) {
        for (j, (stream, column)) in
            cope.chosen.iter_mut().zip(columns.chunks_mut(count)).enumerate()
        {
            let bit = cope.key >> j & 1;
            column.iter_mut().zip(draw(stream, count)).for_each(|(q, t)| *q = t.plus(*q, bit));
        }
    }

    let mut coin = mesh.toss_coin()?; // 2
    let weights = Vec::from_iter(mine.iter().map(|_| coin.random()).chain([1]));
    let combinations = mesh.broadcast(COMBINATION, weigh(&x, &weights))?; // 3
    let of_pads = |pads: &Vec<Wide>| vec![digest(pads.chunks(count).map(|t| weigh(t, &weights)))];
    let digests = mesh.swap(COLUMN_DIGEST, &Vec::from_iter(pads.iter().map(of_pads)), 1)?;
    // First, or honest parties who were given different coins would blame each other.
    mesh.compare_broadcasts()?; // 4
    for (i, peer) in mesh.peers().enumerate() {
        let minus_x = combinations[peer].negated();
        let pad = |(j, q)| weigh(q, &weights).plus(minus_x, copes[i].key >> j & 1);
        let expected = digest(received[i].chunks(count).enumerate().map(pad));
        mesh.require_of(peer, COLUMNS_AGREE, expected == digests[i][0])?;
    }
    let products = |(pads, received): (&Vec<Wide>, &Vec<Wide>)| Products {
        mine: compose(pads).into_iter().map(u128::wrapping_neg).collect(),
        theirs: compose(received),
    };
    Ok(pads.iter().zip(&received).map(products).collect()) // 5
}
