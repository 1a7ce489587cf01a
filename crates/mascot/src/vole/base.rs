//! The runs of COPEe that a VOLE starts from, with Wolverine's check (Figure 5).

use algebra::Field;
use algebra::gadget::GadgetField;
use net::{Abort, Check, Mesh, Step};
use symmetric::Prg;

use crate::authenticate::Products;
use crate::worker::Worker;

pub const BASE_CHALLENGE: Step = Step::new("VOLE: challenge on its base");
pub const BASE_RESPONSE: Step = Step::new("VOLE: combination of its base");
pub const BASE_IS_CONSISTENT: Check = Check("its base for authenticating values is inconsistent");

/// [`Worker::by_cope`] with Wolverine's check. `values` is by peer, and each list ends in a dummy.
pub(crate) fn by_checked_cope<F: GadgetField>(
    mesh: &mut Mesh,
    worker: &mut Worker<F>,
    values: &[Vec<F>],
    counts: &[usize],
) -> Result<Vec<Products<F>>, Abort> {
    let (products, mut prg) = (worker.by_cope(mesh, |i| &values[i], counts)?, Prg::from_entropy());
    let challenges = Vec::from_iter(mesh.peers().map(|_| vec![prg.random::<u128>()]));
    let weights = |challenge: &[u128], owner: usize| base_weights::<F>(challenge[0], counts[owner]);
    let theirs = mesh.swap(BASE_CHALLENGE, &challenges, 1)?;
    for (i, peer) in mesh.peers().enumerate() {
        let weights = weights(&theirs[i], mesh.me());
        let sums = [&values[i], &products[i].mine].map(|x| F::inner_product(&weights, x));
        mesh.send(peer, BASE_RESPONSE, &sums);
    }
    for (i, peer) in mesh.peers().enumerate() {
        let mut sums = [F::ZERO; 2];
        mesh.receive_elements(peer, BASE_RESPONSE, &mut sums)?;
        let share = F::inner_product(&weights(&challenges[i], peer), &products[i].theirs);
        let holds = share + sums[1] == sums[0] * worker.copes[i].key();
        mesh.require_of(peer, BASE_IS_CONSISTENT, holds)?;
    }
    Ok(products)
}

/// The last value hides the others, so no challenge decides its weight.
fn base_weights<F: Field>(challenge: u128, len: usize) -> Vec<F> {
    [Prg::from_seed(challenge).elements(len - 1), vec![F::ONE]].concat()
}

#[cfg(test)]
mod tests {
    use algebra::P128;
    use bytemuck::pod_read_unaligned;
    use net::testing::World;

    use super::*;
    use crate::worker;

    #[test]
    fn a_chosen_challenge_cannot_take_the_dummy_out_of_the_response() {
        for challenge in [0, 1, u128::MAX] {
            let world = World::new(2).tamper_towards(1, 0, BASE_CHALLENGE, move |message| {
                *message.bytes = challenge.to_le_bytes().into();
            });
            let heard = world.overhear(0, 1, BASE_RESPONSE);
            let mut run = world.run(|mesh| {
                let worker = &mut worker::set_up(mesh, |_, _| P128::ONE)?.remove(0);
                let values = [Prg::from_entropy().elements(20)];
                by_checked_cope(mesh, worker, &values, &[20; 2]).map(|_| values)
            });
            let [values] = run.results.remove(0).unwrap();
            let mut weights = base_weights::<P128>(challenge, values.len());
            assert_eq!(weights.pop(), Some(P128::ONE));
            let response: P128 = pod_read_unaligned(&heard.recv().unwrap()[..16]);
            assert_ne!(response, P128::inner_product(&weights, &values));
        }
    }
}
