//! Many correlated OTs from few, by learning parity with noise (Ferret, ePrint 2020/924).
//!
//! Each call draws fresh secrets, and other ones towards each peer: two peers that saw the same
//! secret under different noise could subtract it.

use algebra::kernels::{Cpu, mask};
use algebra::{Field, Gf128, blocks};
use bytemuck::{cast, cast_slice, cast_slice_mut};
use net::{Abort, Mesh, Step};
use symmetric::{Hash, OtHash, Prg};

use crate::RandomOts;
use crate::code::{Code, TERMS};
use crate::correlated::Correlated;
use crate::extension::resize;
use crate::noise::{self, Forest, Vole};

pub const CHANGES: Step = Step::new("silent OT: change of choices");

/// With fewer, the base would be over a quarter of them.
pub const FEWEST: usize = 1 << 19;
/// On a faster link, the further computing takes longer than the bytes that it saves.
pub const FASTEST_BITS_A_SECOND: f64 = 300e6;
const CODE: Code = Code::LARGE;
/// Outputs whose places are drawn at once.
const PIECE: usize = 256;

/// The OTs that a call starts from: the secrets, those of the trees' levels, and the check's blind.
#[derive(Clone, Copy)]
pub(crate) struct Base {
    trees: usize,
    for_secrets: usize,
    for_levels: usize,
}

impl Base {
    /// For so many OTs.
    pub fn new(count: usize) -> Self {
        let trees = count.div_ceil(CODE.leaves());
        let for_secrets = trees.div_ceil(CODE.trees) * CODE.secret;
        Self { trees, for_secrets, for_levels: (trees * CODE.depth).next_multiple_of(128) }
    }

    pub fn columns(self) -> usize {
        ((self.for_secrets + self.for_levels) / 128 + 1).next_multiple_of(2)
    }

    /// To each peer, besides the base and the change of choices.
    pub fn bytes(self) -> usize {
        noise::bytes::<Gf128>(self.trees, CODE.depth)
    }
}

/// A [`Base`] with one peer, on uniform choices.
pub(crate) struct Start {
    pub peer: usize,
    pub offset: u128,
    pub choices: Vec<u128>,
    pub ots: Correlated,
}

pub(crate) fn extend<'c>(
    mesh: &mut Mesh,
    starts: &[Start],
    choices: impl Fn(usize) -> &'c [u128],
    ots: &mut [Correlated],
) -> Result<(), Abort> {
    let (columns, mut forests) = (choices(0).len(), Vec::new());
    let (base, levels) = (Base::new(128 * columns), mesh.fresh_hash("OTs for levels"));
    for (start, Correlated { macs, keys }) in starts.iter().zip(&mut *ots) {
        [&mut *macs, keys].into_iter().for_each(|x| resize(x, base.trees * CODE.leaves() / 128));
        // The noise is 1, whose key is the offset.
        let one = Vole { value: Gf128::ONE, mac: Gf128::ZERO, key: Gf128(start.offset) };
        forests.push(Forest {
            peer: start.peer,
            offset: one.key,
            ots: start.for_levels(mesh.me(), &levels, base),
            values: vec![one; base.trees],
            blind: start.blind(),
            macs: cast_slice_mut(macs),
            keys: cast_slice_mut(keys),
        });
    }
    let positions = noise::plant(mesh, CODE.depth, &mut forests)?;

    let (seed, mut changes) = (Code::seed(mesh)?, Vec::new());
    for (i, (start, ots)) in starts.iter().zip(&mut *ots).enumerate() {
        [&mut ots.macs, &mut ots.keys].into_iter().for_each(|x| x.truncate(128 * columns));
        let mut bits = cast_slice::<_, u64>(choices(i)).to_vec();
        for (words, position) in bits.chunks_mut(CODE.leaves() / 64).zip(&positions[i]) {
            let is_there = |at: usize| mask(at == position / 64) & 1 << (position % 64);
            words.iter_mut().enumerate().for_each(|(at, word)| *word ^= is_there(at));
        }
        start.add_code(Prg::from_seed(seed), ots, &mut bits);
        changes.push(bits);
    }
    let changes = mesh.swap(CHANGES, &changes, 2 * columns)?;
    for ((start, ots), changes) in starts.iter().zip(ots).zip(changes) {
        blocks::add_one_where(&mut ots.keys, start.offset, &changes);
    }
    Ok(())
}

impl Start {
    fn for_levels(&self, me: usize, hash: &Hash, base: Base) -> Vec<RandomOts> {
        let peer = self.peer;
        let [mut sending, mut receiving] = [(me, peer), (peer, me)].map(|(sender, receiver)| {
            OtHash::new(hash.clone().with_number(sender).with_number(receiver).block())
        });
        let column = |first: usize| {
            let ([mut t0, mut t1], mut received) = ([[0; 128]; 2], vec![0; 128]);
            sending.apply(&self.ots.keys[first..][..128], [(0, &mut t0), (self.offset, &mut t1)]);
            receiving.apply(&self.ots.macs[first..][..128], [(0, &mut received)]);
            let sent = t0.into_iter().zip(t1).map(Into::into).collect();
            RandomOts { peer, sent, choices: self.choices[first / 128], received }
        };
        (base.for_secrets..base.for_secrets + base.for_levels).step_by(128).map(column).collect()
    }

    /// The last column, as one element.
    fn blind(&self) -> Vole<Gf128> {
        let (last, powers) = (self.choices.len() - 1, blocks::powers_of_x());
        let [mac, key] =
            [&self.ots.macs, &self.ots.keys].map(|x| Gf128::dot(&powers, &x[128 * last..]));
        Vole { value: Gf128(self.choices[last]), mac, key }
    }

    /// Adds each secret times the code to its part of the noise.
    fn add_code(&self, mut stream: Prg, ots: &mut Correlated, bits: &mut [u64]) {
        const PART: usize = CODE.trees * CODE.leaves();
        let [macs, keys] = [&self.ots.macs, &self.ots.keys].map(|x| x.chunks_exact(CODE.secret));
        let secrets = macs.zip(keys).zip(cast_slice(&self.choices).as_chunks().0);
        let parts = ots.macs.chunks_mut(PART).zip(ots.keys.chunks_mut(PART));
        for (((macs, keys), bits), (secret, choices)) in
            parts.zip(bits.chunks_mut(PART / 64)).zip(secrets)
        {
            let pair = |(&mac, &key): (&u128, &u128)| Pair(cast([mac, key]));
            let pairs = Vec::from_iter(secret.0.iter().zip(secret.1).map(pair));
            let pairs = pairs.as_array().expect("a secret has that length");
            let pieces = macs.chunks_mut(PIECE).zip(keys.chunks_mut(PIECE));
            let mut places = [[0; TERMS]; PIECE];
            for ((macs, keys), bits) in pieces.zip(bits.chunks_mut(PIECE / 64)) {
                stream.fill_bytes(cast_slice_mut(&mut places));
                add_piece(&places, pairs, choices, [macs, keys], bits);
            }
        }
    }
}

/// A MAC beside a key, so that one read serves both directions.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Pair([u32; 8]);

fn add_piece(
    places: &[[u32; TERMS]; PIECE],
    pairs: &[Pair; CODE.secret],
    choices: &[u64; CODE.secret / 64],
    [macs, keys]: [&mut [u128]; 2],
    bits: &mut [u64],
) {
    let mut sums = [Pair([0; 8]); PIECE];
    Cpu::best().vectorized(
        #[inline(always)]
        || {
            // Term by term, so that many reads are under way at once.
            for term in 0..TERMS {
                for (sum, places) in sums.iter_mut().zip(places) {
                    let pair = pairs[CODE.place(places[term])];
                    *sum = Pair(std::array::from_fn(|at| sum.0[at] ^ pair.0[at]));
                }
            }
            for ((sum, mac), key) in sums.iter().zip(macs).zip(keys) {
                let sum: [u128; 2] = cast(sum.0);
                (*mac, *key) = (*mac ^ sum[0], *key ^ sum[1]);
            }
            for (word, places) in bits.iter_mut().zip(places.chunks(64)) {
                for (at, places) in places.iter().enumerate() {
                    let bit = |&drawn: &u32| choices[CODE.place(drawn) / 64] >> (drawn % 64);
                    *word ^= (places.iter().map(bit).fold(0, |sum, x| sum ^ x) & 1) << at;
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_blind_is_a_column_of_its_own() {
        for count in (FEWEST..5_000_000).step_by(77_824) {
            let base = Base::new(count);
            let choices = Vec::from_iter(0..base.columns() as u128);
            let [macs, keys] = [(); 2].map(|()| vec![0; 128 * choices.len()]);
            let start = Start { peer: 1, offset: 1, choices, ots: Correlated { macs, keys } };
            assert!(128 * start.blind().value.0 as usize >= base.for_secrets + base.for_levels);
        }
    }
}
