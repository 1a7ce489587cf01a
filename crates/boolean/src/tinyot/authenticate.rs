//! Authenticating shares, and the checks that a party treats all its peers alike.

use algebra::Gf128;
use algebra::blocks::{self, PIECE, powers_of_x};
use bytemuck::{cast_slice, cast_slice_mut, pod_collect_to_vec};
use net::{Abort, Check, Mesh, Step};
use ot::correlated::{Correlated, Correlator};
use symmetric::Prg;

use super::TinyOt;
use super::zero_test::sums_to_zero;
use crate::{Bits, Plain};

const ZERO_SHARES: Step = Step::new("TinyOT: shares of zero");
const BLINDED_SHARE: Step = Step::new("TinyOT: blinded share");
pub const COMBINED_BITS: Step = Step::new("TinyOT: combined bits");
const COMBINED_MAC: Step = Step::new("TinyOT: MAC on combined bits");

pub const SAME_OFFSET: Check = Check("a party used different keys towards different peers");
pub const SAME_BITS: Check = Check("a party used different bits towards different peers");

/// The last bits of each extension are thrown away. They hide the others in the check. As many
/// before them go too, since the first extension tests the offsets with those.
const PADDING: usize = 128;

/// The bits that are authenticated for so many shares.
pub(super) fn padded(shares: usize) -> usize {
    (shares + 2 * PADDING).next_multiple_of(256)
}

/// Those that [`TinyOt::authenticate`] takes beyond the extension's.
pub(super) fn checking_rounds(parties: usize, is_first: bool) -> u64 {
    if parties == 2 { 0 } else { 4 + 4 * u64::from(is_first) }
}

/// Opens the sum of a term from each party, but not the terms. Gives that of the others'.
fn open_sum(mesh: &mut Mesh, term: Gf128) -> Result<Gf128, Abort> {
    let mut prg = Prg::from_entropy();
    let blinds: Vec<Vec<Gf128>> = mesh.peers().map(|_| vec![prg.random()]).collect();
    let theirs = mesh.swap(ZERO_SHARES, &blinds, 1)?;
    let blinded = blinds.iter().chain(&theirs).fold(term, |sum, blind| sum + blind[0]);
    Ok(mesh.broadcast(BLINDED_SHARE, blinded)?.into_iter().fold(term, |a, b| a + b))
}

impl TinyOt {
    /// Secret bits whose shares are what each party gives here.
    pub(crate) fn commit(&mut self, mesh: &mut Mesh, shares: &Plain) -> Result<Bits, Abort> {
        self.commit_over(mesh, shares.clone(), Bits::default())
    }

    /// As [`TinyOt::commit`], in the memory of `old`.
    pub(crate) fn commit_over(
        &mut self,
        mesh: &mut Mesh,
        shares: Plain,
        old: Bits,
    ) -> Result<Bits, Abort> {
        let padding = Plain::random(&mut Prg::from_entropy(), padded(shares.len()) - shares.len());
        let choices: Vec<u128> = pod_collect_to_vec(Plain::concat([&shares, &padding]).words());
        let mut old = old.columns.into_iter();
        let mut column = || old.next().unwrap_or_default();
        let mut ots =
            Vec::from_iter(mesh.peers().map(|_| Correlated { macs: column(), keys: column() }));
        self.authenticate(mesh, |_| &choices, &mut ots)?;
        let columns = ots.into_iter().flat_map(|ots| [ots.macs, ots.keys]).collect();
        let mut bits = Bits { plain: shares, columns };
        bits.truncate(bits.len());
        Ok(bits)
    }

    fn correlator(&mut self) -> Result<&mut Correlator, Abort> {
        let used_up = "this run needs more Boolean material than was prepared; run it again";
        self.correlator.as_mut().ok_or_else(|| Abort::Local(used_up.into()))
    }

    /// `shares` gives the bits for the i-th peer, which only a cheater varies.
    pub(crate) fn authenticate<'c>(
        &mut self,
        mesh: &mut Mesh,
        shares: impl Fn(usize) -> &'c [u128],
        ots: &mut [Correlated],
    ) -> Result<(), Abort> {
        self.guarded(|this| {
            this.correlator()?.extend(mesh, &shares, ots)?;
            if mesh.parties() == 2 {
                return Ok(());
            }
            let (shares, at) = (shares(0), shares(0).len() - 2);
            let is_first = !std::mem::replace(&mut this.has_authenticated, true);
            let others = is_first.then(|| open_sum(mesh, Gf128(shares[at]))).transpose()?;
            let mut coin = mesh.toss_coin()?;
            if let Some(others) = others {
                this.check_offsets(mesh, &mut coin, others, 128 * at, ots)?;
            }
            this.check_bits(mesh, coin, cast_slice(shares), ots)
        })
    }

    /// Each party broadcasts a random combination of its bits, and shows each peer the MAC on it.
    fn check_bits(
        &self,
        mesh: &mut Mesh,
        mut coin: Prg,
        shares: &[u64],
        ots: &[Correlated],
    ) -> Result<(), Abort> {
        let len = 64 * shares.len();
        let (mut weights, mut terms) = (vec![0; len.min(PIECE)], vec![0; len.min(PIECE)]);
        let (mut macs, mut keys) = (vec![vec![Gf128(0)]; ots.len()], vec![Gf128(0); ots.len()]);
        for start in (0..len).step_by(PIECE) {
            let weights = &mut weights[..PIECE.min(len - start)];
            coin.fill_bytes(cast_slice_mut(weights));
            if start + weights.len() == len {
                weights[len - start - PADDING..].copy_from_slice(&powers_of_x());
            }
            blocks::add_where(&mut terms[..weights.len()], weights, &shares[start / 64..]);
            for ((ots, mac), key) in ots.iter().zip(&mut macs).zip(&mut keys) {
                mac[0] += Gf128::dot(weights, &ots.macs[start..]);
                *key += Gf128::dot(weights, &ots.keys[start..]);
            }
        }
        let sums =
            mesh.broadcast(COMBINED_BITS, Gf128(terms.iter().fold(0, |sum, term| sum ^ term)))?;
        mesh.compare_broadcasts()?;

        let macs = mesh.swap(COMBINED_MAC, &macs, 1)?;
        mesh.peers().zip(keys).zip(macs).try_for_each(|((peer, key), mac)| {
            mesh.require_of(peer, SAME_BITS, mac[0] == key + sums[peer] * Gf128(self.offset))
        })
    }

    /// Tests the shares of y·Δⱼ for every j, where y is the opened sum of each party's element at
    /// `first`. With different offsets for two peers, j would have to know their terms (after Hazay,
    /// Scholl and Soria-Vazquez, ePrint 2017/214). The base OTs fix each offset, so once is enough.
    fn check_offsets(
        &self,
        mesh: &mut Mesh,
        coin: &mut Prg,
        others: Gf128,
        first: usize,
        ots: &[Correlated],
    ) -> Result<(), Abort> {
        let weights: Vec<Gf128> = coin.elements(mesh.parties());
        let (powers, own_weight) = (powers_of_x(), weights[mesh.me()]);
        let mut residue = own_weight * others * Gf128(self.offset);
        for (peer, ots) in mesh.peers().zip(ots) {
            residue += own_weight * Gf128::dot(&powers, &ots.keys[first..]);
            residue += weights[peer] * Gf128::dot(&powers, &ots.macs[first..]);
        }
        SAME_OFFSET.require(sums_to_zero(mesh, residue)?)
    }
}
