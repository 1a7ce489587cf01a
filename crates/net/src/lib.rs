//! The mesh of channels between parties, and what is built directly on it: agreement on a run,
//! checked broadcast, commitments and coins.

mod abort;
mod agreement;
mod broadcast;
mod commit;
mod effort;
mod ending;
mod examination;
mod helpers;
mod leaders;
mod measurement;
mod mesh;
mod pair;
mod pairwise;
mod pipeline;
mod posted;
mod sequence;
#[cfg(feature = "tamper")]
pub mod sweep;
#[cfg(feature = "tamper")]
pub mod testing;
mod wait;
mod workers;

pub use abort::{Abort, Check};
pub use agreement::{MAX_HANDSHAKE_BYTES, Term};
pub use broadcast::SAME_BROADCASTS;
pub use commit::{COIN, COMMITMENT, COMMITMENT_OPENS, Commitment, OPENING};
pub use effort::Effort;
pub use examination::{Finding, examine};
pub use helpers::Hatch;
pub use leaders::has_leaders;
pub use measurement::{FAR_ROUND_TRIP, FIGURES};
pub use mesh::{Mesh, Step};
pub use pipeline::Turn;
pub use posted::Posted;
pub use transport::{Channels, Control, Fault, PartyList, Transport};
