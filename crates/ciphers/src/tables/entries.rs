//! The tables T(i ⊕ s) ⊕ o for input masks s and output masks o, written out with their tags.
//!
//! If T has the normal form Σ aᵤ·xᵘ, the coefficient of iᵛ in T(i ⊕ s) is Σ aᵥ₊ᵥᵥ·sʷ over all w
//! that share no bit with v. That makes 3⁸ terms for AES, and a Möbius transform gives the entries.

use std::array::from_fn;
use std::ops::Range;
use std::thread;

use algebra::kernels::{Cpu, prefetch};
use boolean::Bits;
use bytemuck::pod_read_unaligned;
use memmap2::MmapMut;
use net::Abort;
use symmetric::OtHash;

use super::opening::PIECE;
use super::tags::{Tagged, column, hash, term};
use super::{moebius, normal_form};
use crate::sboxes::Sboxes;

/// So many tables are made together, in one vector.
const LANES: usize = 8;
type Lanes = [u64; LANES];

/// Tables that pay for a thread.
const FEWEST: usize = 16 * LANES;

/// The bytes of a cache line.
const LINE: usize = 64;
/// So many entries are on their way from memory, which is more than a core can wait for at once.
const AHEAD: usize = 96;

pub struct Entries {
    sboxes: &'static Sboxes,
    layout: Layout,
    /// Only for stored tags. A table's tweak is the number of those made before it.
    hash_of_macs: Option<OtHash>,
    made: u64,
    /// Table by table.
    bytes: MmapMut,
}

/// An entry is a share, and for each peer a tag and a key, so that a lookup reads one place.
/// Entries of which several fit a cache line do not cross its end.
struct Layout {
    words: usize,
    table_bytes: usize,
    /// Of each entry within its table.
    places: [usize; 256],
}

impl Layout {
    fn new(sboxes: &Sboxes, peers: usize) -> Self {
        let entry = 1 + 16 * peers;
        let (together, step) = if 2 * entry <= LINE { (LINE / entry, LINE) } else { (1, entry) };
        Self {
            words: 2 * peers,
            table_bytes: (1_usize << sboxes.index_bits).div_ceil(together) * step,
            places: from_fn(|index| index / together * step + index % together * entry),
        }
    }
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
        hash_of_macs: Option<OtHash>,
        peers: usize,
        tables: usize,
    ) -> Result<Self, Abort> {
        let layout = Layout::new(sboxes, peers);
        let bytes = MmapMut::map_anon(tables * layout.table_bytes)
            .map_err(|error| Abort::Local(format!("no memory for S-box tables: {error}")))?;
        // Each lookup lands on another small page. Without large ones it is only slower.
        #[cfg(target_os = "linux")]
        bytes.advise(memmap2::Advice::HugePage).ok();
        Ok(Self { sboxes, layout, hash_of_macs, made: 0, bytes })
    }

    /// Writes the tables from number `first` on. Those with stored tags come in the order of use.
    pub fn fill(&mut self, sbox: usize, first: usize, masks: Masks, threads: usize) {
        let (form, layout) = (&normal_form(self.sboxes.tables[sbox].iter().copied()), &self.layout);
        let (count, each) = (masks.range.len(), masks.range.len().div_ceil(threads).max(FEWEST));
        let bytes = &mut self.bytes[first * layout.table_bytes..][..count * layout.table_bytes];
        thread::scope(|scope| {
            for (done, bytes) in
                (0..).step_by(each).zip(bytes.chunks_mut(each * layout.table_bytes))
            {
                let start = masks.range.start + done;
                let part = Masks { range: start..masks.range.end.min(start + each), ..masks };
                let hash =
                    self.hash_of_macs.as_ref().map(|it| (it.twin(), self.made + done as u64));
                if done + each < count {
                    scope.spawn(move || part.write(form, layout, hash, bytes));
                } else {
                    part.write(form, layout, hash, bytes);
                }
            }
        });
        self.made += count as u64;
    }

    /// The indices are for consecutive tables, from each S-box's number in `firsts` on.
    /// `meanwhile` is called for each [`PIECE`] of them, while later ones are on their way.
    pub fn look_up(
        &self,
        firsts: impl ExactSizeIterator<Item = usize>,
        indices: &[u8],
        found: &mut Tagged,
        mut meanwhile: impl FnMut(),
    ) {
        let Layout { table_bytes, ref places, .. } = self.layout;
        let each = indices.len() / firsts.len();
        found.resize(self.sboxes.entry_bits, indices.len());
        for (sbox, (first, indices)) in firsts.zip(indices.chunks(each)).enumerate() {
            let part = sbox * each..(sbox + 1) * each;
            for (peer, [tags, keys]) in found.words.as_chunks_mut().0.iter_mut().enumerate() {
                // From the byte before this peer's words. For the first peer that is the share.
                let bytes = &self.bytes[first * table_bytes + 16 * peer..];
                let entry =
                    |i: usize| &bytes[i * table_bytes + places[usize::from(indices[i])]..][..17];
                let fetch = |i: usize| {
                    prefetch(&entry(i)[..1]);
                    prefetch(&entry(i)[16..]);
                };
                (0..AHEAD.min(each)).for_each(fetch);
                let words = tags[part.clone()].iter_mut().zip(&mut keys[part.clone()]);
                let outputs = found.shares[part.clone()].iter_mut().zip(words);
                for (i, (share, (tag, key))) in outputs.enumerate() {
                    if i + AHEAD < each {
                        fetch(i + AHEAD);
                    }
                    [*tag, *key] = pod_read_unaligned(&entry(i)[1..]);
                    if peer == 0 {
                        *share = entry(i)[0];
                    }
                    if i % PIECE == 0 {
                        meanwhile();
                    }
                }
            }
        }
    }
}

/// The allocator wipes all other memory as it is freed.
impl Drop for Entries {
    fn drop(&mut self) {
        self.bytes.fill(0);
    }
}

pub fn table_bytes(sboxes: &Sboxes, peers: usize) -> usize {
    Layout::new(sboxes, peers).table_bytes
}

impl Masks<'_> {
    /// The hash comes with the first table's tweak.
    fn write(
        &self,
        form: &[u8],
        layout: &Layout,
        mut hash_of_macs: Option<(OtHash, u64)>,
        bytes: &mut [u8],
    ) {
        let (&Layout { words, table_bytes, ref places }, mut shares) = (layout, Vec::new());
        for (number, tables) in bytes.chunks_mut(LANES * table_bytes).enumerate() {
            let start = self.range.start + number * LANES;
            if number % 8 == 0 {
                shares = self.entries(form, |bits| shares_as_blocks(bits, start));
            }
            let word = |word| self.entries(form, |bits| blocks(&column(bits, word)[start..]));
            let mut words = Vec::from_iter((0..words).map(word));
            if let Some((of_macs, first)) = &mut hash_of_macs {
                // Only one entry of a table is ever opened, so they can all have its tweak.
                for tags in &mut words[0] {
                    *tags = hash(of_macs.at(*first + (number * LANES) as u64), *tags);
                }
            }
            for (lane, table) in tables.chunks_mut(table_bytes).enumerate() {
                for (index, (shares, &place)) in shares.iter().zip(places).enumerate() {
                    let entry = &mut table[place..];
                    entry[0] = shares[lane].to_le_bytes()[number % 8];
                    for (bytes, word) in entry[1..].as_chunks_mut().0.iter_mut().zip(&words) {
                        *bytes = word[index][lane].to_le_bytes();
                    }
                }
            }
        }
    }

    /// One word of every entry of some tables. `lanes` gives what stands for their bits: MACs, say.
    fn entries(&self, form: &[u8], lanes: impl Fn(&Bits) -> [u128; LANES]) -> Vec<Lanes> {
        let mut sums = vec![[0; LANES]; form.len()];
        Cpu::best().vectorized(
            #[inline(always)]
            || {
                for (bit, plane) in self.outputs.iter().enumerate() {
                    sums[0] = add(sums[0], lanes(plane).map(|block| term(block, bit)));
                }
                // By every lower and every upper half of a coefficient.
                let mut multiples = [[[0; LANES]; 16]; 2];
                for (w, monomial) in self.monomials.iter().enumerate() {
                    let blocks = lanes(monomial);
                    for bit in 0..self.outputs.len() {
                        let terms = from_fn(|lane| term(blocks[lane], bit));
                        let (half, step) = (&mut multiples[bit / 4], 1 << (bit % 4));
                        (0..step).for_each(|lower| half[step + lower] = add(half[lower], terms));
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
}

/// The first few, padded with zeros. Asks for the next too, as the processor cannot follow so many
/// planes by itself.
#[inline(always)]
fn blocks(column: &[u128]) -> [u128; LANES] {
    let Some((first, rest)) = column.split_first_chunk() else {
        return from_fn(|lane| column.get(lane).copied().unwrap_or(0));
    };
    prefetch(&rest[..LANES.min(rest.len())]);
    *first
}

/// Shares go through the same sums as a MAC, and stay within a byte. So the eight bytes of each
/// lane serve eight groups of tables.
#[inline(always)]
fn shares_as_blocks(bits: &Bits, start: usize) -> [u128; LANES] {
    let word = |at: usize| u128::from(bits.plain().words().get(at).copied().unwrap_or(0));
    let shares = ((word(start / 64 + 1) << 64 | word(start / 64)) >> (start % 64)) as u64;
    from_fn(|lane| u128::from(shares >> lane & 0x0101_0101_0101_0101) << 64)
}

#[inline(always)]
fn add(a: Lanes, b: Lanes) -> Lanes {
    from_fn(|lane| a[lane] ^ b[lane])
}
