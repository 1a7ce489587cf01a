//! What has been written to one peer and may have to be sent again, in buffers that serve in turn.

use std::collections::VecDeque;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::interface::{Fill, filled};

/// A new buffer for copied bytes has a size in this range.
const SMALLEST: usize = 16 << 10;
const LARGEST: usize = 256 << 10;
const MOST_SPARE: usize = 8 << 20;
/// Where a composed message starts. Some processors copy slowly between nearly the same offsets in
/// two pages, and a TLS record starts at the beginning of one.
const COMPOSED_AT: usize = 2048;

#[derive(Default)]
pub struct Kept {
    pages: VecDeque<Page>,
    /// The positions in the stream that are held.
    pub held: Range<u64>,
    spare: Vec<Vec<u128>>,
}

struct Page {
    buffer: Vec<u128>,
    used: Range<usize>,
    /// In the stream, of the byte after the last.
    end: u64,
}

impl Kept {
    pub fn copy(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.pages.back().is_none_or(|page| page.used.end == size_of_val(&page.buffer[..])) {
                self.add_page(bytes.len().clamp(SMALLEST, LARGEST), 0);
            }
            let room = self.room();
            let count = room.len().min(bytes.len());
            room[..count].copy_from_slice(&bytes[..count]);
            bytes = &bytes[count..];
            self.advance(count);
        }
    }

    /// See [`Transport::compose`](crate::Transport::compose). A short message gets no page of its
    /// own.
    pub fn compose(&mut self, head: &[&[u8]], length: usize, fill: Fill) {
        if length < SMALLEST {
            head.iter().for_each(|part| self.copy(part));
            return self.copy(&cast_slice(&filled(length, fill))[..length]);
        }
        let head_bytes: usize = head.iter().map(|part| part.len()).sum();
        self.add_page(COMPOSED_AT + length, COMPOSED_AT - head_bytes);
        head.iter().for_each(|part| self.copy(part));
        fill(&mut self.room()[..length]);
        self.advance(length);
    }

    pub fn slices(&self, range: Range<u64>) -> impl Iterator<Item = &[u8]> {
        let first = self.pages.partition_point(|page| page.end <= range.start);
        self.pages.range(first..).map_while(move |Page { buffer, used, end }| {
            let start = end - used.len() as u64;
            let at = |position: u64| used.start + (position.clamp(start, *end) - start) as usize;
            (start < range.end).then(|| &cast_slice(buffer)[at(range.start)..at(range.end)])
        })
    }

    pub fn forget(&mut self, position: u64) {
        self.held.start = self.held.start.max(position);
        while let Some(page) = self.pages.pop_front_if(|page| page.end <= position) {
            let buffers = self.spare.iter().chain([&page.buffer]);
            if buffers.map(|buffer| size_of_val(&buffer[..])).sum::<usize>() <= MOST_SPARE {
                self.spare.push(page.buffer);
            }
        }
    }

    /// The buffer that was last in use is the likeliest to be in the cache.
    fn add_page(&mut self, bytes: usize, skipped: usize) {
        let blocks = bytes.div_ceil(16);
        let fitting = self.spare.iter().rposition(|it| (blocks..2 * blocks).contains(&it.len()));
        let buffer = match fitting {
            Some(at) => self.spare.remove(at),
            None => {
                // Sizes that no longer occur make way.
                self.spare.drain(..self.spare.len().min(1));
                vec![0; blocks]
            }
        };
        self.pages.push_back(Page { buffer, used: skipped..skipped, end: self.held.end });
    }

    fn room(&mut self) -> &mut [u8] {
        let page = self.pages.back_mut().expect("one has been added");
        &mut cast_slice_mut(&mut page.buffer)[page.used.end..]
    }

    fn advance(&mut self, count: usize) {
        let page = self.pages.back_mut().expect("one has been added");
        self.held.end += count as u64;
        (page.used.end, page.end) = (page.used.end + count, self.held.end);
    }
}

#[cfg(test)]
mod tests {
    use symmetric::Prg;

    use super::*;

    #[test]
    fn any_part_of_what_is_held_reads_back_as_it_was_written() {
        let (mut kept, mut all, mut prg) = (Kept::default(), Vec::new(), Prg::from_seed(1));
        for _ in 0..300 {
            let [way, size, from, to] = prg.random::<[u32; 4]>().map(|word| word as usize);
            let mut bytes = vec![0; size % (1 << (way % 20))];
            prg.fill_bytes(&mut bytes);
            if way % 3 == 0 {
                let (head, rest) = bytes.split_at(bytes.len().min(12));
                kept.compose(&[head], rest.len(), &mut |room| {
                    assert_eq!(room.as_ptr().addr() % 16, 0);
                    room.copy_from_slice(rest);
                });
            } else {
                kept.copy(&bytes);
            }
            all.extend(bytes);
            let among = |luck: usize, first: usize| first + luck % (all.len() + 1 - first);
            let from = among(from, kept.held.start as usize);
            let to = among(to, from);
            assert!(Vec::from_iter(kept.slices(from as u64..to as u64)).concat() == all[from..to]);
            kept.forget(from as u64);
        }
        kept.forget(kept.held.end);
        assert!(kept.pages.is_empty());
    }
}
