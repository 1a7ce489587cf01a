//! The security levels, and what each allows.

use ir::{Refusal, check_field_bits};
use spdz::Security;
use spdz::compare::widest;

pub fn security_level(bits: usize) -> Result<Security, Refusal> {
    Security::new(bits)
        .ok_or_else(|| Refusal(format!("security must be 40, 64 or 128, not {bits}")))
}

pub fn check_field(field_bits: usize, security: Security) -> Result<(), Refusal> {
    check_field_bits(field_bits)?;
    let (level, smallest) = (security.bits(), security.smallest_field());
    if field_bits < smallest {
        return Err(Refusal(format!(
            "security {level} needs a field of at least {smallest} bits, not {field_bits}"
        )));
    }
    Ok(())
}

pub fn widest_masked(field_bits: usize, security: usize, parties: usize) -> Result<usize, Refusal> {
    Ok(widest(field_bits, security_level(security)?, parties))
}

pub fn allow_boolean(security: Security, what: &str) -> Result<(), Refusal> {
    if security.smallest_field() > 128 {
        return Err(Refusal(format!(
            "{what} needs security 40 or 64; 128 is for the prime field only"
        )));
    }
    Ok(())
}
