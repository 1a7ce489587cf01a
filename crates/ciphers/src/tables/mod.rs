//! Tables that are shifted by a secret mask (Rotaru's thesis, section 5.6). Each is used once.

pub mod demux;
mod entries;
pub mod independent;
pub mod masked;
mod opening;
pub mod tags;

/// Turns a table into its algebraic normal form, or back: each place gains all whose number's bits
/// are among its own.
#[inline(always)]
fn moebius<T: Copy>(table: &mut [T], add: impl Fn(T, T) -> T) {
    for bit in 0..table.len().ilog2() {
        for both in table.chunks_exact_mut(2 << bit) {
            let (without, with) = both.split_at_mut(1 << bit);
            with.iter_mut().zip(without).for_each(|(sum, term)| *sum = add(*sum, *term));
        }
    }
}

fn normal_form(table: impl Iterator<Item = u8>) -> Vec<u8> {
    let mut table = Vec::from_iter(table);
    moebius(&mut table, |a, b| a ^ b);
    table
}
