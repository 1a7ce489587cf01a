//! Takes keys away, for as long as one is alone in a cell.

/// A key, and the cell that it shares with no key that was taken later.
#[derive(Clone, Copy)]
pub(crate) struct Peeled {
    pub key: u32,
    pub cell: u32,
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
    let (mut peeled, mut next) = (Vec::with_capacity(places.len()), 0);
    while let Some(&cell) = alone.get(next) {
        next += 1;
        let Occupants { count: 1, keys: key } = table[cell as usize] else { continue };
        peeled.push(Peeled { key, cell });
        for cell in places[key as usize] {
            let occupants = &mut table[cell as usize];
            occupants.count -= 1;
            occupants.keys ^= key;
            if occupants.count == 1 {
                alone.push(cell);
            }
        }
    }
    let mut remains = vec![true; places.len()];
    peeled.iter().for_each(|peeled| remains[peeled.key as usize] = false);
    (peeled, (0..places.len()).filter(|&key| remains[key]).collect())
}
