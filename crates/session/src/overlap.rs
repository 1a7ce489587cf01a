//! Begins both domains' preprocessing at once. On a far link each mostly waits, so one core serves.
//!
//! They share no secret. TinyOT has a channel with coins of its own, and the MAC key stays with the
//! party's thread, so its checks are serial.

use boolean::{Bridge, Material};
use net::{Abort, Hatch, Mesh};
use planner::ProgramField;
use spdz::{Party, Stock};

/// Sets TinyOT up on the mesh's last channel, while the stock makes its first batches.
pub fn begin_both<F: ProgramField>(
    party: &mut Party<F>,
    stock: &mut Stock<F>,
    material: Material,
) -> Result<Bridge<F>, Abort> {
    let security = party.security();
    let hatch =
        on_own_channel(party.mesh, move |channel| Bridge::set_up(channel, security, &material, 0));
    stock.make_first_batches(party)?;
    party.mesh.flush()?;
    hatch.take()
}

/// The result is handed over only once everyone is known to have heard the same there.
pub fn on_own_channel<T: Send + 'static>(
    mesh: &mut Mesh,
    work: impl FnOnce(&mut Mesh) -> Result<T, Abort> + Send + 'static,
) -> Hatch<(), T> {
    mesh.start_helper(1, move |channel, hatch| {
        let result = work(channel)?;
        // The party's own mesh will compare only what it has heard itself.
        channel.compare_broadcasts()?;
        channel.flush()?;
        hatch.put(result);
        Ok(())
    })
}
