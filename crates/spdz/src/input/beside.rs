//! Inputs with no range to prove, which travel beside a round of openings.
//!
//! An input is x = r + d, for its mask r and the d that its owner broadcasts. Work on r need not
//! wait for d.

use net::Abort;

use super::{MASKED_INPUT, Request};
use crate::cost::Tally;
use crate::online::State;
use crate::{Masks, Online, ShareField};

fn by_owner<F>(requests: &[Request<F>], parties: usize) -> Vec<usize> {
    let mut counts = vec![0; parties];
    requests.iter().for_each(|request| counts[request.owner] += request.count);
    counts
}

fn by_request<F, T>(requests: &[Request<F>], by_owner: Vec<Vec<T>>) -> Vec<Vec<T>> {
    let mut owners = Vec::from_iter(by_owner.into_iter().map(Vec::into_iter));
    requests.iter().map(|each| owners[each.owner].by_ref().take(each.count).collect()).collect()
}

impl<F: ShareField> Online<'_, F> {
    /// Their shares are by request, and this party's own values lie end to end.
    pub fn input_masks(&self, requests: &[Request<F>]) -> Result<Masks<F>, Abort> {
        assert!(requests.iter().all(|request| request.maximum.is_none()));
        self.with(|State { party, stock, .. }| {
            let counts = by_owner(requests, party.mesh.parties());
            let Masks { shares, mine } = stock.masks(party, &counts)?;
            Ok(Masks { shares: by_request(requests, shares), mine })
        })
    }

    /// Opens what tasks have queued, while each owner broadcasts its inputs less their masks. Gives
    /// those by request.
    pub fn run_round_with_inputs(
        &self,
        requests: &[Request<F>],
        masked: Vec<F>,
    ) -> Result<Vec<Vec<F>>, Abort> {
        let posted = self.lend(|party, _| {
            party.require_live_key()?;
            Ok::<_, Abort>(party.mesh.post(
                MASKED_INPUT,
                masked,
                &by_owner(requests, party.mesh.parties()),
            ))
        })?;
        self.run_round()?;
        self.with(|State { party, log, .. }| {
            log.note_broadcast();
            Ok(by_request(requests, party.mesh.collect_elements(posted)?))
        })
    }
}

impl Tally {
    /// Counts such inputs. Their round is that of the next opening.
    pub fn input_beside<F>(&mut self, requests: &[Request<F>]) {
        self.share(&by_owner(requests, self.bytes.len()));
        self.rounds -= 1;
    }
}
