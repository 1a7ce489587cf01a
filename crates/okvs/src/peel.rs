//! Takes keys away, for as long as one is alone in a cell.

const BATCH: usize = 256;

/// A key, and the cell that it shares with no key that was taken later.
#[derive(Clone, Copy)]
pub(crate) struct Peeled {
    pub key: u32,
    pub cell: u32,
    pub places: [u32; 3],
}

#[derive(Clone, Copy, Default)]
struct Occupants {
    count: u32,
    /// The XOR of their numbers, which names the last one.
    keys: u32,
}

/// The keys that were taken, in that order, and those that remain.
pub(crate) fn peel(places: &[[u32; 3]], cells: usize) -> (Vec<Peeled>, Vec<usize>) {
    let mut table = vec![Occupants::default(); cells];
    for (key, places) in (0..).zip(places) {
        for &cell in places {
            table[cell as usize].count += 1;
            table[cell as usize].keys ^= key;
        }
    }
    let mut alone = Vec::from_iter((0..cells as u32).filter(|&c| table[c as usize].count == 1));
    let (mut peeled, mut next, mut end) = (Vec::with_capacity(places.len()), 0, alone.len());
    // Each cell joins the queue at most once.
    alone.resize(cells + 1, 0);
    while next < end {
        let batch = next..end.min(next + BATCH);
        warm_cache(&alone[batch.clone()], &table, places);
        next = batch.end;
        for at in batch {
            let cell = alone[at];
            let Occupants { count: 1, keys: key } = table[cell as usize] else { continue };
            peeled.push(Peeled { key, cell, places: places[key as usize] });
            for cell in places[key as usize] {
                let occupants = &mut table[cell as usize];
                occupants.count -= 1;
                occupants.keys ^= key;
                alone[end] = cell;
                end += usize::from(occupants.count == 1);
            }
        }
    }
    let mut remains = vec![true; places.len()];
    peeled.iter().for_each(|peeled| remains[peeled.key as usize] = false);
    (peeled, (0..places.len()).filter(|&key| remains[key]).collect())
}

/// Reads what peeling these cells will read. With no branch between them, the reads overlap.
fn warm_cache(cells: &[u32], table: &[Occupants], places: &[[u32; 3]]) {
    let mut found = [[0; 3]; BATCH];
    for (found, &cell) in found.iter_mut().zip(cells) {
        *found = places[table[cell as usize].keys as usize];
    }
    let reached = found[..cells.len()].as_flattened().iter();
    std::hint::black_box(reached.fold(0, |all, &cell| all ^ table[cell as usize].count));
}
