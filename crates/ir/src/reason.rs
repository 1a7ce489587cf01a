//! The reasons for what instructions open.

use serde::Deserialize;

use crate::Op;

/// Why an instruction may show everyone values that no mask of the protocol hides.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The compiler has hidden them under a uniform mask, or a key that no party knows.
    Masked,
    /// They show only whether someone has cheated.
    Guard,
    /// They show whether a check holds. The plan lists it.
    Check,
    /// The plan lists them in these words.
    Shows(String),
}

impl Op {
    /// Whether it opens nothing, or has a reason that can be true of what it opens.
    pub(crate) fn has_fitting_reason(&self) -> bool {
        match self {
            Self::Require { reason, .. }
            | Self::Disclose { reason, .. }
            | Self::Reveal { reason, .. }
            | Self::Unless { reason, .. }
            | Self::Legendre { reason, .. }
            | Self::Symbols { reason, .. }
            | Self::Exponentiate { reason, .. } => match reason {
                Reason::Shows(what) => !what.trim().is_empty(),
                Reason::Check => matches!(self, Self::Require { .. }),
                Reason::Guard => matches!(self, Self::Require { .. } | Self::Disclose { .. }),
                Reason::Masked => {
                    matches!(
                        self,
                        Self::Disclose { .. }
                            | Self::Legendre { .. }
                            | Self::Symbols { .. }
                            | Self::Reveal { public: true, .. }
                    )
                }
            },
            _ => true,
        }
    }
}
