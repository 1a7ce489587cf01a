//! From version 1 of the ledger, in which only a shelf's name said what its kits hold.

use super::{Entry, Kit};

/// Such a name is `Boolean kits (9 bits, 8 private daBits, 7 daBits, 6 edaBits, 5 elements)`, with
/// `, 4 triples of 1 by 2` before the bracket for each shape of triple.
pub fn describe_kits(entry: &mut Entry) {
    for (name, shelf) in &mut entry.shelves {
        shelf.kit = name.strip_prefix("Boolean kits (").and_then(kit);
    }
}

fn kit(amounts: &str) -> Option<Kit> {
    let numbers: Vec<usize> = amounts.split([' ', ',', ')']).flat_map(str::parse).collect();
    let (&[random, private, complete, bytes, elements], rest) = numbers.split_first_chunk()?;
    let triples = rest.as_chunks().0.iter().map(|&[count, left, right]| ([left, right], count));
    Some(Kit { random, private, complete, bytes, elements, triples: triples.collect() })
}
