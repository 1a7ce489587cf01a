//! A cipher, a key length and a method.

use boolean::{Bits, Plain, TinyOt};
use net::{Abort, Mesh};

use crate::Needs;
use crate::design::Family::{Aes, TripleDes};
use crate::design::{Chunk, Design, Family};
use crate::lowmc::{self, Linear};
use crate::polynomial::Polynomial;
use crate::tables::masked;
use crate::tables::tags::TagScheme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    Tables(Family, TagScheme),
    Polynomial(Family, Polynomial),
    LowMc(Linear),
}

const AES_METHODS: &[(&str, Method)] = &[
    ("lookup", Method::Tables(Aes, TagScheme::Linear)),
    ("bit-decomposition", Method::Polynomial(Aes, Polynomial::BitDecomposition)),
    ("rivain-prouff", Method::Polynomial(Aes, Polynomial::RivainProuff)),
    ("tinytable", Method::Tables(Aes, TagScheme::StoredTags)),
];
const DES_METHODS: &[(&str, Method)] = &[
    ("lookup", Method::Tables(TripleDes, TagScheme::Linear)),
    ("raw", Method::Polynomial(TripleDes, Polynomial::Raw)),
    ("pulkus-vivek", Method::Polynomial(TripleDes, Polynomial::PulkusVivek)),
];
const LOWMC_METHODS: &[(&str, Method)] = &[
    ("four-russians", Method::LowMc(Linear::FourRussians)),
    ("vector", Method::LowMc(Linear::Vector)),
];

/// Keys and blocks are planes: number 8·byte + bit holds that bit of each, bit 0 being the lowest.
/// There is one key for all blocks, or one for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cipher {
    key_bytes: usize,
    method: Method,
    /// Bounds the chunks in which blocks are encrypted.
    pub(crate) memory: usize,
}

impl Cipher {
    /// `name` is `aes`, `triple_des` or `lowmc`.
    pub fn new(name: &str, method: &str, key_bytes: usize, parties: usize) -> Result<Self, String> {
        let (methods, lengths, in_words): (_, &[usize], _) = match name {
            "aes" => (AES_METHODS, &[16, 24, 32], "16, 24 or 32"),
            "triple_des" => (DES_METHODS, &[16, 24], "16 or 24"),
            "lowmc" => (LOWMC_METHODS, &[lowmc::KEY / 8], "16"),
            _ => {
                return Err(format!(
                    "there is no cipher {name:?}; choose from aes, triple_des, lowmc"
                ));
            }
        };
        let Some(&(_, method)) = methods.iter().find(|(known, _)| *known == method) else {
            let known = Vec::from_iter(methods.iter().map(|(known, _)| *known)).join(", ");
            return Err(format!("{name} has no method {method:?}; choose from {known}"));
        };
        if !lengths.contains(&key_bytes) {
            return Err(format!("a key for {name} has {in_words} bytes, not {key_bytes}"));
        }
        if method == Method::Tables(Aes, TagScheme::StoredTags) && parties > 2 {
            return Err(format!("tinytable is for two parties, not {parties}; use lookup"));
        }
        Ok(Self { key_bytes, method, memory: 380 << 20 })
    }

    pub fn block_bytes(&self) -> usize {
        match self.method {
            Method::Tables(family, _) | Method::Polynomial(family, _) => {
                self.design(family).block_bytes()
            }
            Method::LowMc(_) => lowmc::BLOCK / 8,
        }
    }

    pub fn key_bytes(&self) -> usize {
        self.key_bytes
    }

    /// The result may be false until the next check of `party`.
    pub fn encrypt(
        &self,
        mesh: &mut Mesh,
        party: &mut TinyOt,
        keys: &[Bits],
        blocks: &[Bits],
    ) -> Result<Vec<Bits>, Abort> {
        self.assert_shapes(keys, blocks);
        let chunks = self.chunks(keys[0].len(), blocks[0].len(), mesh.parties());
        party.guarded(|party| match self.method {
            Method::Tables(family, scheme) => {
                masked::encrypt(mesh, party, self.design(family), scheme, &chunks, keys, blocks)
            }
            Method::Polynomial(family, method) => {
                method.encrypt(mesh, party, self.design(family), &chunks, keys, blocks)
            }
            Method::LowMc(linear) => linear.encrypt(mesh, party, &chunks, keys, blocks),
        })
    }

    /// Its time depends on the keys and blocks.
    pub fn encrypt_in_clear(&self, keys: &[Bits], blocks: &[Bits]) -> Vec<Bits> {
        self.assert_shapes(keys, blocks);
        let (Method::Tables(family, _) | Method::Polynomial(family, _)) = self.method else {
            return lowmc::encrypt_in_clear(keys, blocks);
        };
        let (design, one) = (self.design(family), Bits::clear(Plain::filled(true, keys[0].len())));
        let substitute = &mut |indices: Vec<Bits>| Ok(design.sboxes().in_clear(&indices));
        let result = design.encrypt(&mut keys.to_vec(), &one, blocks.to_vec(), substitute);
        result.expect("clear lookups do not fail")
    }

    /// For that many keys and blocks.
    pub fn needs(&self, keys: usize, blocks: usize, parties: usize) -> Needs {
        let chunks = self.chunks(keys, blocks, parties);
        match self.method {
            Method::Tables(family, scheme) => {
                masked::needs(self.design(family), scheme, &chunks, parties)
            }
            Method::Polynomial(family, method) => {
                method.needs(self.design(family), &chunks, parties)
            }
            Method::LowMc(linear) => linear.needs(&chunks, parties),
        }
    }

    /// How many blocks are encrypted together.
    pub fn blocks_in_a_chunk(&self, keys: usize, parties: usize) -> usize {
        let one_block = Chunk { first: 0, blocks: 1, keys: usize::from(keys > 1) };
        let (layers, peers) =
            (|family| self.design(family).layers(one_block), (parties - 1).max(1));
        let bytes = match self.method {
            Method::Tables(family, _) => {
                let each = masked::memory(self.design(family).sboxes(), peers);
                layers(family).iter().sum::<usize>() * each
            }
            Method::Polynomial(family, method) => {
                layers(family).iter().max().unwrap_or(&1) * method.memory(peers)
            }
            Method::LowMc(_) => lowmc::MEMORY * peers,
        };
        (self.memory / bytes).max(1)
    }

    fn design(&self, family: Family) -> Design {
        Design { family, key_bytes: self.key_bytes }
    }

    fn chunks(&self, keys: usize, blocks: usize, parties: usize) -> Vec<Chunk> {
        Chunk::all(keys, blocks, self.blocks_in_a_chunk(keys, parties)).collect()
    }

    fn assert_shapes(&self, keys: &[Bits], blocks: &[Bits]) {
        assert_eq!((keys.len(), blocks.len()), (8 * self.key_bytes(), 8 * self.block_bytes()));
        assert!(!blocks[0].is_empty() && [1, blocks[0].len()].contains(&keys[0].len()));
    }
}
