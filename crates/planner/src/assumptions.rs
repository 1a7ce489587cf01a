//! What a run's security rests on, and what a party will not rest it on.

use ir::Refusal;

use crate::Protocol;

/// It binds the party whatever its peers say, and they follow it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuledOut {
    pub lpn: bool,
    pub lattices: bool,
}

impl RuledOut {
    pub fn to_byte(self) -> u8 {
        u8::from(self.lpn) | u8::from(self.lattices) << 1
    }

    /// A peer can add to it, and cannot take away.
    pub fn with_peers(self, bytes: &[u8]) -> Self {
        let all = bytes.iter().fold(self.to_byte(), |all, byte| all | byte);
        Self { lpn: all & 1 != 0, lattices: all & 2 != 0 }
    }

    pub(crate) fn allows(self, protocol: Protocol) -> Result<(), Refusal> {
        if self.lattices && protocol != Protocol::Mascot {
            return Err(Refusal(format!(
                "the protocol {} rests on lattices, which are ruled out",
                protocol.name()
            )));
        }
        Ok(())
    }

    /// What a run's security rests on, besides TLS.
    pub fn assumptions(self, protocol: Protocol, is_boolean: bool) -> Vec<&'static str> {
        let has_lattices = protocol != Protocol::Mascot;
        let has_transfers = is_boolean || !has_lattices;
        let all = [
            (true, "AES and BLAKE3 behave like random functions"),
            (has_transfers, "Diffie-Hellman on ristretto255 is hard"),
            (has_transfers && !self.lpn, "in a large job, learning parity with noise is hard"),
            (has_lattices, "ring learning with errors is hard"),
            (
                protocol == Protocol::HighGear,
                "it stays hard beside encryptions of the key's square",
            ),
            // HighGear's keys are made with LowGear.
            (
                has_lattices,
                "it stays hard given one pass-or-fail answer for each LowGear batch (a conjecture)",
            ),
            (true, "cotally's own changes to the published protocol are sound (unreviewed)"),
        ];
        all.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
    }
}
