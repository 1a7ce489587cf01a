//! Correlated OTs under an offset that the caller chooses: MAC = key ⊕ choice·offset.
//!
//! SoftSpoken's checks let a cheater bet on t bits of the offset and survive with chance 2⁻ᵗ. That
//! is harmless only if a lost bet is the last on its [`Correlator`], and few of those share an offset.
//! After any error the caller must drop the offset and all that hangs on it.

use std::mem::take;
use std::ops::Range;

use algebra::kernels::Cpu;
use net::{Abort, Mesh};
use symmetric::Prg;

use crate::base;
use crate::extension::{self, CHECK_BYTES, COLUMN_BYTES, Extension};
use crate::silent::{self, Base, Start};

pub struct Correlator {
    /// `None` after a failure.
    extensions: Option<Vec<Extension>>,
}

/// OTs with one peer. That for bit b of the c-th block of choices is at 128·c + b.
#[derive(Default)]
pub struct Correlated {
    /// For this party's choices, under the peer's offset.
    pub macs: Vec<u128>,
    /// For the peer's choices, under this party's offset.
    pub keys: Vec<u128>,
}

impl Correlator {
    /// `offset` gives the offset towards the i-th peer. Nothing here shows that they are equal.
    pub fn set_up(mesh: &mut Mesh, offset: impl Fn(usize) -> u128) -> Result<Self, Abort> {
        // The extension's offset is the complement of the base OTs' choices.
        let base = base::chosen_ots(mesh, |i| !offset(i))?;
        Ok(Self { extensions: Some(extension::set_up(mesh, base)?) })
    }

    /// Checked OTs by peer, written over `ots` so that their memory serves again. `choices` gives
    /// the same even number of blocks for each peer.
    pub fn extend<'c>(
        &mut self,
        mesh: &mut Mesh,
        choices: impl Fn(usize) -> &'c [u128],
        ots: &mut [Correlated],
    ) -> Result<(), Abort> {
        let retired = || Abort::Local("the offset was retired by a check that did not pass".into());
        let mut extensions = self.extensions.take().ok_or_else(retired)?;
        let count = 128 * choices(0).len();
        if !(mesh.is_link_slow && mesh.allows_lpn) || count < silent::FEWEST {
            directly(mesh, &mut extensions, choices, ots)?;
        } else {
            let (base, mut prg) = (Base::new(count), Prg::from_entropy());
            let random = |_| Vec::from_iter((0..base.columns()).map(|_| prg.random::<u128>()));
            let random = Vec::from_iter(mesh.peers().map(random));
            let mut few = Vec::from_iter(mesh.peers().map(|_| Correlated::default()));
            directly(mesh, &mut extensions, |i| &random[i], &mut few)?;
            let start = |((extension, choices), ots): ((&Extension, _), _)| Start {
                peer: extension.peer,
                offset: extension.delta,
                choices,
                ots,
            };
            let starts = Vec::from_iter(extensions.iter().zip(random).zip(few).map(start));
            silent::extend(mesh, &starts, choices, ots)?;
        }
        self.extensions = Some(extensions);
        Ok(())
    }

    /// The bytes to each peer, and the rounds, of extending so many blocks of choices.
    pub fn cost(columns: usize, is_link_slow: bool) -> (usize, u64) {
        if !is_link_slow || 128 * columns < silent::FEWEST {
            return (columns * COLUMN_BYTES + CHECK_BYTES, 3);
        }
        let base = Base::new(128 * columns);
        (base.columns() * COLUMN_BYTES + CHECK_BYTES + base.bytes() + 16 * columns, 8)
    }
}

fn directly<'c>(
    mesh: &mut Mesh,
    extensions: &mut [Extension],
    choices: impl Fn(usize) -> &'c [u128],
    ots: &mut [Correlated],
) -> Result<(), Abort> {
    let columns = choices(0).len();
    let tiles = extension::tiles(columns);
    let choices = Vec::from_iter((0..ots.len()).map(|i| as_columns(choices(i), &tiles)));
    for (extension, Correlated { macs, keys }) in extensions.iter_mut().zip(&mut *ots) {
        let [sender, receiver] = extension.matrices();
        (*sender, *receiver) = (take(keys), take(macs));
    }
    extension::extend(mesh, extensions, &tiles, |i| &choices[i])?;
    for (extension, ots) in extensions.iter_mut().zip(ots) {
        [ots.keys, ots.macs] = extension.matrices().map(|matrix| {
            matrix.truncate(128 * columns);
            take(matrix)
        });
    }
    Ok(())
}

/// The extension leaves a tile's OTs row by row. Moving each choice to where its OT will be takes
/// a 128th of the work of moving the OTs.
fn as_columns(choices: &[u128], tiles: &[Range<usize>]) -> Vec<u128> {
    let (mut columns, mut square) = (Vec::with_capacity(choices.len()), vec![0; 256]);
    for tile in tiles {
        for (row, first) in (128 * tile.start..128 * tile.end).step_by(tile.len()).enumerate() {
            let next = choices.get(first / 128 + 1).copied().unwrap_or(0);
            square[2 * row] =
                choices[first / 128] >> (first % 128) | next << 1 << (127 - first % 128);
        }
        Cpu::best().transpose(&mut square);
        columns.extend(square.iter().step_by(2).take(tile.len()));
    }
    columns
}
