//! Each party's proof that some of its own shares are products of others (after QuickSilver, ePrint
//! 2021/076). It takes no triple.
//!
//! With MAC = key ⊕ share·Δ, the keys give K_a·K_b + K_c·Δ = M_a·M_b + (a·M_b + b·M_a + M_c)·Δ
//! + (a·b + c)·Δ². The prover sends the first two coefficients, so the third must be zero.

use algebra::blocks::{self, PIECE, powers_of_x};
use algebra::kernels::Cpu;
use algebra::{Field, Gf128};
use bytemuck::{cast_slice_mut, pod_read_unaligned};
use net::{Abort, Check, Mesh, Step};
use symmetric::Prg;

use super::TinyOt;
use crate::{Bits, Plain};

pub const COEFFICIENTS: Step = Step::new("TinyOT: proof of a party's own gates");
pub const OWN_GATES_HOLD: Check = Check("its proof of sums of its own bits is false");

/// By peer.
pub struct OwnGates(Vec<Sums>);

/// Coefficients of 1 and Δ, each summed over all gates.
struct Sums {
    from_macs: [Gf128; 2],
    from_keys: [Gf128; 2],
}

impl OwnGates {
    /// Starts from a random element for each verifier. Two could subtract one that they shared.
    pub fn new(mesh: &mut Mesh, tinyot: &mut TinyOt) -> Result<Self, Abort> {
        let shares = Plain::random(&mut Prg::from_entropy(), 128 * mesh.parties());
        let (blinds, powers) = (tinyot.commit(mesh, &shares)?, powers_of_x());
        let sums = |(peer, party): (usize, usize)| Sums {
            from_macs: [
                Gf128::dot(&powers, &blinds.macs(peer)[128 * party..]),
                pod_read_unaligned(&shares.bytes()[16 * party..][..16]),
            ],
            from_keys: [Gf128::dot(&powers, &blinds.keys(peer)[128 * mesh.me()..]), Gf128::ZERO],
        };
        Ok(Self(mesh.peers().enumerate().map(sums).collect()))
    }

    /// That each party's shares have a·b = c. The coin must be younger than all three.
    pub fn claim(&mut self, coin: &mut Prg, [a, b, c]: [&Bits; 3]) {
        let mut buffers = [(); 2].map(|()| vec![0; a.len().min(PIECE)]);
        for start in (0..a.len()).step_by(PIECE) {
            let part = start..a.len().min(start + PIECE);
            let [weights, terms] = buffers.each_mut().map(|buffer| &mut buffer[..part.len()]);
            coin.fill_bytes(cast_slice_mut(weights));
            for (peer, Sums { from_macs, from_keys }) in self.0.iter_mut().enumerate() {
                let macs = [a, b, c].map(|bits| &bits.macs(peer)[part.clone()]);
                let keys = [a, b, c].map(|bits| &bits.keys(peer)[part.clone()]);
                for (sums, [left, right, _]) in [(&mut *from_macs, macs), (&mut *from_keys, keys)] {
                    terms.copy_from_slice(left);
                    Cpu::best().binary_products(terms, weights);
                    sums[0] += Gf128::dot(terms, right);
                }
                terms.copy_from_slice(macs[2]);
                blocks::add_where(terms, macs[1], &a.plain.words()[start / 64..]);
                blocks::add_where(terms, macs[0], &b.plain.words()[start / 64..]);
                from_macs[1] += Gf128::dot(weights, terms);
                from_keys[1] += Gf128::dot(weights, keys[2]);
            }
        }
    }

    pub fn verify(self, mesh: &mut Mesh, tinyot: &mut TinyOt) -> Result<(), Abort> {
        tinyot.guarded(|tinyot| {
            let mine = Vec::from_iter(self.0.iter().map(|sums| sums.from_macs.to_vec()));
            let (theirs, offset) = (mesh.swap(COEFFICIENTS, &mine, 2)?, Gf128(tinyot.offset));
            mesh.peers().zip(self.0).zip(theirs).try_for_each(|((peer, sums), theirs)| {
                let [constant, linear] = [0, 1].map(|at| sums.from_keys[at] + theirs[at]);
                mesh.require_of(peer, OWN_GATES_HOLD, constant == linear * offset)
            })
        })
    }
}
