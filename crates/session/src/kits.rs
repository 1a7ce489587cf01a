//! Boolean material on disk. A *kit* is all of it for one run, under a TinyOT key of its own, so no
//! offset serves two jobs. Equal kits share a shelf, which says what each holds.

use boolean::{Demand, Material, Shape};
use store::{Entry, Kit};

/// For people: nothing is read from it.
pub fn shelf_name(kit: &Kit) -> String {
    let Kit { random, private, complete, bytes, elements, triples } = kit;
    let triples = triples
        .iter()
        .map(|([left, right], count)| format!(", {count} triples of {left} by {right}"));
    format!(
        "Boolean kits ({random} bits, {private} private daBits, {complete} daBits, {bytes} edaBits, \
         {elements} elements{})",
        String::from_iter(triples)
    )
}

pub fn describe(material: &Material) -> Kit {
    let &Material { ref tinyot, private, complete, bytes, elements } = material;
    let triples = tinyot.triples.iter().map(|(shape, &count)| ([shape.left, shape.right], count));
    Kit { random: tinyot.random, private, complete, bytes, elements, triples: triples.collect() }
}

pub fn material(kit: &Kit) -> Material {
    let &Kit { random, private, complete, bytes, elements, ref triples } = kit;
    let triples = triples.iter().map(|&([left, right], count)| (Shape { left, right }, count));
    let tinyot = Demand { random, triples: triples.collect() };
    Material { tinyot, private, complete, bytes, elements }
}

/// The shelf of the smallest kit in stock that is enough.
pub fn covering(entry: &Entry, needed: &Material) -> Option<String> {
    let in_stock = entry.shelves.iter().filter(|(_, shelf)| !shelf.unspent().is_empty());
    let kits = in_stock.filter_map(|(name, shelf)| Some((name, material(shelf.kit.as_ref()?))));
    let smallest = kits
        .filter(|(_, held)| held.covers(needed))
        .min_by_key(|(_, held)| held.bits(entry.label.field_bits));
    smallest.map(|(name, _)| name.clone())
}
