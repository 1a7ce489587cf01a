//! The mesh of channels between parties, and what is built directly on it: agreement on a run,
//! checked broadcast, commitments and coins.

mod abort;
mod agreement;
mod broadcast;
mod commit;
mod control;
mod effort;
mod helpers;
mod leaders;
pub mod memory;
mod mesh;
mod pairwise;
mod pipeline;
pub mod shaped;
#[cfg(feature = "tamper")]
pub mod sweep;
#[cfg(feature = "tamper")]
pub mod testing;
pub mod tls;
mod transport;
mod wait;
mod workers;

pub use abort::{Abort, Check, Fault};
pub use agreement::{MAX_NOTE_BYTES, Term};
pub use broadcast::SAME_BROADCASTS;
pub use commit::{COIN, COMMITMENT, COMMITMENT_OPENS, OPENING};
pub use control::Control;
pub use effort::Effort;
pub use helpers::Hatch;
pub use leaders::has_leaders;
pub use mesh::{Mesh, Roster, Step};
pub use pipeline::Turn;
pub use transport::{Lanes, Transport};
