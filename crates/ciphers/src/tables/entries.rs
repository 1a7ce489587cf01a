//! The tables T(i ⊕ s) ⊕ o for input masks s and output masks o, written out with their tags.
//!
//! If T has the normal form Σ aᵤ·xᵘ, the coefficient of iᵛ in T(i ⊕ s) is Σ aᵥ₊ᵥᵥ·sʷ over all w
//! that share no bit with v. That makes 3⁸ terms for AES, and a Möbius transform gives the entries.

use std::array::from_fn;
use std::hint::black_box;
use std::ops::Range;

use algebra::kernels::Cpu;
use boolean::{Bits, Pads, TinyOt};
use bytemuck::pod_read_unaligned;
use memmap2::MmapMut;
use net::Abort;

use super::tags::{self, TagScheme, Tagged, column, window};
use super::{moebius, normal_form};
use crate::sboxes::Sboxes;

/// So many tables are made together, in one vector.
const LANES: usize = 8;
type Lanes = [u64; LANES];

/// Entries that are fetched together, and fit the nearest cache.
const OVERLAP: usize = 128;

pub struct Entries {
    sboxes: &'static Sboxes,
    scheme: TagScheme,
    /// Only for stored tags.
    pads: Option<Pads>,
    peers: usize,
    /// Table by table. An entry is a share and its words, so that a lookup reads one place.
    bytes: MmapMut,
}

/// Some tables for one S-box.
pub struct Masks<'a> {
    pub monomials: &'a [Bits],
    pub outputs: &'a [Bits],
    pub range: Range<usize>,
}

impl Entries {
    pub fn new(
        sboxes: &'static Sboxes,
        pads: Option<Pads>,
        peers: usize,
        tables: usize,
    ) -> Result<Self, Abort> {
        let scheme = if pads.is_some() { TagScheme::StoredTags } else { TagScheme::Linear };
        let bytes = MmapMut::map_anon(tables * table_bytes(sboxes, scheme, peers))
            .map_err(|error| Abort::Local(format!("no memory for S-box tables: {error}")))?;
        // Each lookup lands on another small page. Without large ones it is only slower.
        #[cfg(target_os = "linux")]
        bytes.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { sboxes, scheme, pads, peers, bytes })
    }

    /// Writes the tables from number `first` on.
    pub fn fill(&mut self, party: &TinyOt, sbox: usize, mut first: usize, masks: Masks) {
        let form = normal_form(self.sboxes.tables[sbox].iter().copied());
        let forms_of_bits: [Vec<u8>; 8] = from_fn(|b| form.iter().map(|a| a >> b & 1).collect());
        let size = table_bytes(self.sboxes, self.scheme, self.peers);
        for start in masks.range.clone().step_by(LANES) {
            let group = Masks { range: start..masks.range.end.min(start + LANES), ..masks };
            // Shares go through the same sums as a MAC under the offset X⁶⁴.
            let shares = group.entries(&form, |bits, at| u128::from(bits.plain().get(at)) << 64);
            let words = match &mut self.pads {
                Some(pads) => group.stored_words(&forms_of_bits, pads, party.offset()),
                None => Vec::from_iter(
                    (0..2 * self.peers)
                        .map(|word| group.entries(&form, |x, at| column(x, word)[at])),
                ),
            };
            let tables = self.bytes[first * size..].chunks_mut(size).take(group.range.len());
            for (lane, table) in tables.enumerate() {
                for (index, entry) in table.chunks_exact_mut(1 + 8 * words.len()).enumerate() {
                    entry[0] = shares[index][lane] as u8;
                    for (bytes, word) in entry[1..].as_chunks_mut().0.iter_mut().zip(&words) {
                        *bytes = word[index][lane].to_le_bytes();
                    }
                }
            }
            first += LANES;
        }
    }

    /// The indices are for consecutive tables, from each S-box's number in `firsts` on.
    pub fn look_up(&self, firsts: impl ExactSizeIterator<Item = usize>, indices: &[u8]) -> Tagged {
        let bits = self.sboxes.entry_bits;
        let mut found = Tagged::zeros(self.scheme, bits, self.peers, indices.len());
        let (each, stride) = (indices.len() / firsts.len(), 1 + 8 * found.words.len());
        let (bytes, size) = (&self.bytes[..], stride << self.sboxes.index_bits);
        let mut places = [0; OVERLAP];
        for (sbox, first) in firsts.enumerate() {
            for done in (0..each).step_by(OVERLAP) {
                let (start, places) = (sbox * each + done, &mut places[..OVERLAP.min(each - done)]);
                for (i, (place, &index)) in places.iter_mut().zip(&indices[start..]).enumerate() {
                    *place = (first + done + i) * size + usize::from(index) * stride;
                }
                // This loop is short enough for many misses to overlap. The next hit the cache.
                let touch = |sum, &at: &usize| sum ^ bytes[at] ^ bytes[at + stride - 1];
                black_box(places.iter().fold(0, touch));
                for (share, &place) in found.shares[start..].iter_mut().zip(&*places) {
                    *share = bytes[place];
                }
                for (word, words) in found.words.iter_mut().enumerate() {
                    for (found, place) in words[start..].iter_mut().zip(&*places) {
                        *found = pod_read_unaligned(&bytes[place + 1 + 8 * word..][..8]);
                    }
                }
            }
        }
        found
    }
}

/// The allocator wipes all other memory as it is freed.
impl Drop for Entries {
    fn drop(&mut self) {
        self.bytes.fill(0);
    }
}

pub fn table_bytes(sboxes: &Sboxes, scheme: TagScheme, peers: usize) -> usize {
    (1 + 8 * tags::words(scheme, peers)) << sboxes.index_bits
}

impl Masks<'_> {
    /// One packed word of every entry. `block` gives what stands for a bit: its MAC, say.
    fn entries(&self, form: &[u8], block: impl Fn(&Bits, usize) -> u128) -> Vec<Lanes> {
        let lanes = |bits: &Bits| -> [u128; LANES] {
            from_fn(|lane| block(bits, (self.range.start + lane).min(self.range.end - 1)))
        };
        let mut sums = vec![[0; LANES]; form.len()];
        Cpu::best().vectorized(
            #[inline(always)]
            || {
                for (bit, plane) in self.outputs.iter().enumerate() {
                    sums[0] = add(sums[0], lanes(plane).map(|block| window(block, bit)));
                }
                // By every lower and every upper half of a coefficient.
                let mut multiples = [[[0; LANES]; 16]; 2];
                for (w, monomial) in self.monomials.iter().enumerate() {
                    let blocks = lanes(monomial);
                    for bit in 0..self.outputs.len() {
                        let term = from_fn(|lane| window(blocks[lane], bit));
                        let (half, step) = (&mut multiples[bit / 4], 1 << (bit % 4));
                        (0..step).for_each(|lower| half[step + lower] = add(half[lower], term));
                    }
                    let free = !w & (form.len() - 1);
                    let mut v = free;
                    for _ in 0..1 << free.count_ones() {
                        let a = usize::from(form[v | w]);
                        sums[v] = add(sums[v], add(multiples[0][a & 15], multiples[1][a >> 4]));
                        v = v.wrapping_sub(1) & free;
                    }
                }
                moebius(&mut sums, add);
            },
        );
        sums
    }

    /// TinyTable's Figure 8 for each bit of each entry. Every hash has an index of its own.
    fn stored_words(&self, forms: &[Vec<u8>], pads: &mut Pads, offset: u128) -> Vec<Vec<Lanes>> {
        let size = self.monomials.len();
        let mut words = vec![vec![[0; LANES]; size]; tags::words(TagScheme::StoredTags, 1)];
        let [tags, if_zero, if_one] = &mut [(); 3].map(|()| vec![0; size * LANES]);
        for (bit, (output, form)) in self.outputs.chunks(1).zip(forms).enumerate() {
            let one_bit = Masks { outputs: output, range: self.range.clone(), ..*self };
            let [macs, keys] = [0, 1].map(|word| {
                let halves = one_bit.entries(form, |bits, at| column(bits, word)[at]);
                Vec::from_iter(halves.as_flattened().iter().map(|&half| u128::from(half)))
            });
            pads.of_macs.apply(&macs, [(0, &mut tags[..])]);
            pads.of_keys.apply(&keys, [(0, &mut if_zero[..]), (offset >> 64, &mut if_one[..])]);
            for (word, hashes) in
                [(0, &tags), (1, &if_zero), (2 + bit, &if_zero), (2 + bit, &if_one)]
            {
                let sums = words[word].as_flattened_mut().iter_mut();
                sums.zip(hashes.iter()).for_each(|(sum, &hash)| *sum ^= hash as u64);
            }
        }
        words
    }
}

#[inline(always)]
fn add(a: Lanes, b: Lanes) -> Lanes {
    from_fn(|lane| a[lane] ^ b[lane])
}
