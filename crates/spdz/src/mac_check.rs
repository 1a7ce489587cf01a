//! The MAC check (MASCOT, Protocol 2 and "Check" of Protocol 3).
//!
//! A party's residue for an opened y is mᵢ − y·Δᵢ, and the parties' residues must add up to zero.
//! Each commits to its own before any is shown.

use algebra::{Field, dot};
use bytemuck::{cast_slice, pod_collect_to_vec};
use net::{Abort, Commitment, Mesh};
use symmetric::Digest;

use crate::Party;
use crate::opening::MACS_MATCH;

/// Beyond these a coin's round is a small part of the whole, and combining is cheaper.
const MOST_HASHED: usize = 1 << 16;
const MOST_SENT_TO_ALL_PEERS: usize = 1 << 10;

/// What the parties commit to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Method {
    /// Nothing, as nothing has been opened. Only the broadcasts are compared.
    Empty,
    /// A hash of the residues, which one of two parties negates first.
    Hashed,
    /// All the residues.
    Listed,
    /// One combination of them, by a coin. That takes a third round.
    Combined,
}

impl Method {
    /// For so many openings.
    pub fn of(parties: usize, count: usize) -> Self {
        match count {
            0 => Self::Empty,
            ..=MOST_HASHED if parties == 2 => Self::Hashed,
            _ if count * (parties - 1) <= MOST_SENT_TO_ALL_PEERS => Self::Listed,
            _ => Self::Combined,
        }
    }

    /// Whether the check starts with its commitment, which can then travel with another round.
    pub fn commits_first(self, parties: usize) -> bool {
        self != Self::Combined && (self != Self::Empty || parties > 2)
    }
}

/// A commitment shows nothing, so it need not wait for its turn, or ever be opened.
pub(crate) fn commit<F: Field>(mesh: &mut Mesh, method: Method, residues: &[Vec<F>]) -> Commitment {
    let mut all = residues.concat();
    if method != Method::Hashed {
        return mesh.commit_to(cast_slice(&all));
    }
    if mesh.me() == 1 {
        all.iter_mut().for_each(|residue| *residue = -*residue);
    }
    let digest: Digest = mesh.hash("residues").with(cast_slice(&all)).digest();
    mesh.commit_to(&digest)
}

impl<F: Field> Party<'_, F> {
    /// `early` is this party's commitment to those residues, if it has been sent.
    pub(crate) fn check_residues(
        &mut self,
        method: Method,
        residues: &[Vec<F>],
        early: Option<Commitment>,
    ) -> Result<(), Abort> {
        let commitment = |mesh: &mut Mesh| early.unwrap_or_else(|| commit(mesh, method, residues));
        if method == Method::Empty {
            self.require_live_key()?;
            if !method.commits_first(self.mesh.parties()) {
                return Ok(());
            }
            let commitment = commitment(self.mesh);
            return self.mesh.leave_unopened(commitment);
        }
        self.checking(|Party { mesh, .. }| {
            let holds = if method == Method::Combined {
                combination_is_zero(mesh, residues)?
            } else {
                let commitment = commitment(mesh);
                let all = mesh.open_commitment(commitment)?;
                if method == Method::Hashed {
                    all[0] == all[1]
                } else {
                    add_to_zero::<F>(mesh, &all)?
                }
            };
            MACS_MATCH.require(holds)
        })
    }
}

fn combination_is_zero<F: Field>(mesh: &mut Mesh, residues: &[Vec<F>]) -> Result<bool, Abort> {
    let mut coin = mesh.toss_coin()?;
    let weigh = |part: &[F]| dot(coin.elements(part.len()).into_iter().zip(part.iter().copied()));
    let parts = residues.iter().flat_map(|array| array.chunks(1 << 10));
    let sigmas = mesh.commit_and_open(parts.map(weigh).fold(F::ZERO, F::add))?;
    Ok(sigmas.into_iter().fold(F::ZERO, F::add) == F::ZERO)
}

fn add_to_zero<F: Field>(mesh: &Mesh, lists: &[Vec<u8>]) -> Result<bool, Abort> {
    let lists =
        mesh.require_canonical(lists.iter().map(|list| pod_collect_to_vec(list)).collect())?;
    let sum = |at: usize| lists.iter().fold(F::ZERO, |sum, list: &Vec<F>| sum + list[at]);
    Ok((0..lists[0].len()).all(|at| sum(at) == F::ZERO))
}
