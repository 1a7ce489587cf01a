//! The parties of a run.

use std::sync::Arc;
use std::time::Duration;

use crate::Control;

/// How long a peer may be silent during a run, if the user sets no time-out.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Who takes part, and how long this party waits for them.
#[derive(Clone)]
pub struct PartyList {
    pub names: Vec<String>,
    pub me: usize,
    pub timeout: Option<Duration>,
    pub control: Arc<Control>,
}
