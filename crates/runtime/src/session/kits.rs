//! Boolean material on disk. A *kit* is all of it for one run, under a TinyOT key of its own, so no
//! offset serves two jobs. Equal kits share a shelf, whose name says what each holds.

use boolean::{Demand, Material, Shape};
use store::Entry;

const TITLE: &str = "Boolean kits";

pub fn kind(material: &Material) -> String {
    let Material { tinyot: Demand { random, triples }, private, complete, bytes, elements } =
        material;
    let triples = triples
        .iter()
        .map(|(Shape { left, right }, count)| format!(", {count} triples of {left} by {right}"));
    format!(
        "{TITLE} ({random} bits, {private} private daBits, {complete} daBits, {bytes} edaBits, \
         {elements} elements{})",
        String::from_iter(triples)
    )
}

pub fn material(name: &str) -> Option<Material> {
    let digits = name.strip_prefix(TITLE)?.split(|letter: char| !letter.is_ascii_digit());
    let numbers: Vec<usize> = digits.filter_map(|number| number.parse().ok()).collect();
    let (&[random, private, complete, bytes, elements], rest) = numbers.split_first_chunk()?;
    let triples =
        rest.as_chunks().0.iter().map(|&[count, left, right]| (Shape { left, right }, count));
    let tinyot = Demand { random, triples: triples.collect() };
    Some(Material { tinyot, private, complete, bytes, elements }).filter(|it| kind(it) == name)
}

/// The kind of the smallest kit in stock that is enough.
pub fn covering(entry: &Entry, needed: &Material) -> Option<String> {
    let in_stock = entry.shelves.iter().filter(|(_, shelf)| !shelf.unspent().is_empty());
    let kits = in_stock
        .filter_map(|(kind, _)| Some((kind, material(kind).filter(|held| held.covers(needed))?)));
    kits.min_by_key(|(_, held)| held.bits(entry.label.field_bits)).map(|(kind, _)| kind.clone())
}
