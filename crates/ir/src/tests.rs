use serde_json::{Value, json};

use super::*;

struct NoBlocks;

impl BlockFunctions for NoBlocks {
    fn circuit_widths(&self, _: usize) -> [&[usize]; 2] {
        unreachable!("there is no circuit")
    }

    fn block_bytes(&self, _: &Op) -> usize {
        unreachable!("there is no cipher")
    }
}

/// After one secret element.
fn check(instruction: &Value, field_bits: usize, curve: bool) -> Result<(), Refusal> {
    let instructions = json!([{"op": "random", "len": 1}, instruction]);
    let listing = json!({"field_bits": field_bits, "curve": curve, "security": 40, "parties": ["a", "b"], "instructions": instructions, "outputs": []});
    Program::new(Listing::parse(&listing.to_string())?, vec![Vec::new()], &NoBlocks).map(drop)
}

#[test]
fn an_instruction_that_opens_something_needs_a_reason_that_fits_it() {
    let reasons = [
        json!("masked"),
        json!("guard"),
        json!("check"),
        json!({"shows": "a sum"}),
        json!({"shows": " "}),
        json!("other"),
        Value::Null,
    ];
    for (mut instruction, curve, fitting) in [
        (json!({"op": "require", "flag": 0, "a": 0}), false, &[1, 2, 3][..]),
        (
            json!({"op": "disclose", "a": 0, "b": 0, "width": 1, "function": "hash", "context": 0}),
            false,
            &[0, 1, 3],
        ),
        (json!({"op": "legendre", "a": 0}), false, &[0, 3]),
        (json!({"op": "symbols", "a": 0, "b": 0, "checks_first": false}), false, &[0, 3]),
        (json!({"op": "exponentiate", "a": 0}), true, &[3]),
    ] {
        assert!(check(&instruction, 256, curve).unwrap_err().0.contains("reason"), "{instruction}");
        for (number, reason) in reasons.iter().enumerate() {
            instruction["reason"] = reason.clone();
            assert_eq!(
                check(&instruction, 256, curve).is_ok(),
                fitting.contains(&number),
                "{instruction}"
            );
        }
    }
}

#[test]
fn a_listing_cannot_hold_what_only_placement_writes() {
    assert_eq!(check(&json!({"op": "add", "a": 0, "b": 0}), 64, false), Ok(()));
    for instruction in [
        json!({"op": "times_blinded", "a": 0, "b": 0, "shape": {"rows": 1, "inner": 1, "columns": 1}}),
        json!({"op": "multiples", "a": 0, "count": 2}),
    ] {
        assert!(check(&instruction, 64, false).unwrap_err().0.contains("unknown variant"));
    }
}
