//! Begins both domains' preprocessing at once. On a far link each mostly waits, so one core serves.
//!
//! They share no secret. TinyOT has a channel with coins of its own, and the MAC key stays with the
//! party's thread, so its checks are serial.

use std::sync::Arc;

use boolean::{Bridge, Material};
use net::{Abort, Hatch};
use planner::ProgramField;
use spdz::{Party, Stock};

/// Sets TinyOT up on the mesh's last channel, while the stock makes its first batches.
pub fn begin_both<F: ProgramField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    material: Material,
) -> Result<Bridge<F>, Abort> {
    let security = party.security();
    let hatch = party.mesh.start_helper(1, move |channel, hatch: &Arc<Hatch<Bridge<F>, ()>>| {
        let bridge = Bridge::set_up(channel, security, &material, 0)?;
        // The party's own mesh will compare only what it has heard itself.
        channel.compare_broadcasts()?;
        channel.flush()?;
        hatch.put(bridge);
        Ok(())
    });
    stock.make_first_batches(party)?;
    party.mesh.flush()?;
    hatch.take()
}
