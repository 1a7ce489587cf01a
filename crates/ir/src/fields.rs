//! The prime fields in which programs run.

use algebra::{CurveOrder, PrimeField};

use crate::Refusal;

/// Evaluates `$body` with `$field` as the prime field of `$bits` bits, which has been checked; or
/// as the field of that program.
///
/// The protocols take a minute to compile for each field. So in a crate's own tests it gives only the
/// smallest, and the others are left to the Python tests.
#[macro_export]
macro_rules! in_field {
    (of $program:expr, $field:ident => $body:expr) => {
        match $program.curve {
            false => $crate::in_field!($program.field_bits, $field => $body),
            #[cfg(not(test))]
            true => {
                type $field = algebra::CurveOrder;
                $body
            }
            #[cfg(test)]
            true => unreachable!("a test uses the 64-bit field"),
        }
    };
    ($bits:expr, $field:ident => $body:expr) => {
        match $bits {
            64 => {
                type $field = algebra::P64;
                $body
            }
            #[cfg(not(test))]
            128 => {
                type $field = algebra::P128;
                $body
            }
            #[cfg(not(test))]
            _ => {
                type $field = algebra::P256;
                $body
            }
            #[cfg(test)]
            _ => unreachable!("a test uses the 64-bit field"),
        }
    };
}

pub fn check_field_bits(field_bits: usize) -> Result<(), Refusal> {
    match field_bits {
        64 | 128 | 256 => Ok(()),
        _ => Err(Refusal(format!("field must be 64, 128 or 256, not {field_bits}"))),
    }
}

/// The prime, as little-endian words.
pub fn modulus(field_bits: usize) -> Result<&'static [u64], Refusal> {
    check_field_bits(field_bits)?;
    Ok(in_field!(field_bits, F => F::MODULUS))
}

pub fn curve_order() -> &'static [u64] {
    CurveOrder::MODULUS
}
