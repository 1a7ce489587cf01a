//! What the methods need to know of a cipher.

use boolean::Bits;
use net::Abort;

use crate::sboxes::{Sboxes, Substitute};
use crate::{aes, des, planes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Aes,
    TripleDes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Design {
    pub family: Family,
    pub key_bytes: usize,
}

/// Some of a job's blocks, and how many keys come in with them: none if an earlier chunk's will do.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub first: usize,
    pub blocks: usize,
    pub keys: usize,
}

impl Chunk {
    pub fn all(keys: usize, blocks: usize, most: usize) -> impl Iterator<Item = Self> {
        (0..blocks).step_by(most).map(move |first| {
            let blocks = most.min(blocks - first);
            Self { first, blocks, keys: if keys == 1 { usize::from(first == 0) } else { blocks } }
        })
    }

    /// That many bits of each plane, from the chunk's start.
    pub fn part(self, planes: &[Bits], count: usize) -> Vec<Bits> {
        planes.iter().map(|plane| plane.slice(self.first..self.first + count)).collect()
    }
}

impl Design {
    pub fn block_bytes(self) -> usize {
        match self.family {
            Family::Aes => 16,
            Family::TripleDes => 8,
        }
    }

    pub fn sboxes(self) -> &'static Sboxes {
        match self.family {
            Family::Aes => &aes::SBOX,
            Family::TripleDes => &des::SBOXES,
        }
    }

    /// How many S-boxes each call of `substitute` evaluates.
    pub fn layers(self, Chunk { blocks, keys, .. }: Chunk) -> Vec<usize> {
        match self.family {
            Family::Aes => {
                let words = aes::substituted_words(self.key_bytes);
                let layer = |round| 16 * blocks + if round < words { 4 * keys } else { 0 };
                (0..aes::rounds(self.key_bytes)).map(layer).collect()
            }
            Family::TripleDes => des::layers().map(|rounds| 8 * blocks * rounds.len()).collect(),
        }
    }

    /// `keys` becomes the key schedule, with which a later call can go on. `one` is the constant,
    /// once for each key.
    pub fn encrypt(
        self,
        keys: &mut Vec<Bits>,
        one: &Bits,
        blocks: Vec<Bits>,
        substitute: &mut Substitute,
    ) -> Result<Vec<Bits>, Abort> {
        if self.family == Family::TripleDes {
            return des::encrypt(keys, blocks, substitute);
        }
        let (mut schedule, mut byte) = (in_eights(std::mem::take(keys)), vec![one.clone()]);
        byte.resize(8, one.zeros(one.len()));
        let state = in_eights(blocks);
        let state = aes::encrypt(self.key_bytes, &mut schedule, &byte, state, substitute)?;
        keys.extend(schedule.into_iter().flatten());
        Ok(state.into_iter().flatten().collect())
    }

    /// The same for public values, byte by byte: each list has that byte of every key or block.
    pub fn encrypt_public(
        self,
        keys: &mut Vec<Vec<u8>>,
        blocks: Vec<Vec<u8>>,
        substitute: &mut Substitute<Vec<u8>>,
    ) -> Result<Vec<Vec<u8>>, Abort> {
        if self.family == Family::Aes {
            let one = vec![1; keys[0].len()];
            return aes::encrypt(self.key_bytes, keys, &one, blocks, substitute);
        }
        let to_bytes = |planes: &[Bits]| planes::to_bytes(planes.iter().map(Bits::plain));
        let [keys, blocks] = [keys, &blocks]
            .map(|all| Vec::from_iter(all.iter().flat_map(|bytes| planes::from_bytes(bytes, 8))));
        let results = des::encrypt(&keys, blocks, &mut |indices| {
            Ok(planes::from_bytes(&substitute(to_bytes(&indices))?, des::SBOXES.entry_bits))
        })?;
        Ok(results.chunks(8).map(to_bytes).collect())
    }
}

fn in_eights(planes: Vec<Bits>) -> Vec<Vec<Bits>> {
    let (bytes, mut planes) = (planes.len() / 8, planes.into_iter());
    (0..bytes).map(|_| planes.by_ref().take(8).collect()).collect()
}
