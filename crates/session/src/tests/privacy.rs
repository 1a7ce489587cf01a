//! What is opened on the way: under masks that are fresh, and wide enough.

use std::collections::HashSet;

use algebra::PrimeField;
use bytemuck::pod_collect_to_vec;
use net::Step;
use spdz::opening::UNIFORM;

use super::*;

const LEN: usize = 64;
const BITS: usize = 6;

/// Applies `op` to secrets that are all 0. Gives by step what two parties sent each other.
fn overheard<const N: usize>(
    op: &Value,
    domain: Nonlinear,
    steps: [Step; N],
) -> [[Vec<P64>; 2]; N] {
    let input = |owner| json!({"op": "input", "len": LEN, "owner": owner, "bounds": {"blob": 0, "words": 1}, "enforce": false});
    let instructions = json!([input(0), input(1), {"op": "mul", "a": 0, "b": 1}, op]);
    let bit_width = json!({"bits": BITS, "signed": false});
    let listing = json!({"field_bits": 64, "security": 40, "parties": ["party0", "party1"], "instructions": instructions, "bit_widths": vec![bit_width; 4], "outputs": [{"value": 3}]});
    let code = Code::new(&listing.to_string(), vec![blob(&[0, 7]), blob(&[1; 1 << BITS])]).unwrap();
    let (parties, options) = (World::new(2), Options { nonlinear: Some(domain), ..MASCOT });
    let heard = steps.map(|step| [0, 1].map(|from| parties.overhear(from, 1 - from, step)));
    let run = |mesh, channels| {
        split(Session::on(mesh, channels, options, None).run(&code, &[integers(&[0; LEN])]))
    };
    assert!(parties.run_owning(run).values().iter().all(Result::is_ok));
    heard
        .map(|both| both.map(|sent| pod_collect_to_vec(&Vec::from_iter(sent.try_iter().flatten()))))
}

fn sums([ours, theirs]: [Vec<P64>; 2]) -> Vec<P64> {
    ours.into_iter().zip(theirs).map(|(x, y)| x + y).collect()
}

#[test]
fn every_mask_is_fresh_and_every_statistical_one_has_the_levels_width_to_spare() {
    let sort =
        json!({"op": "sort", "key": 2, "a": 0, "batch": 32, "rows": 2, "columns": 1, "bits": BITS});
    let (field, tinyot) = (Nonlinear::Field, Nonlinear::TinyOt);
    let sign = json!({"op": "less_than_zero", "a": 2, "bits": BITS});
    for (op, domain) in [
        (&sign, field),
        (&sign, tinyot),
        (&sign, Nonlinear::Garbled),
        (&sort, field),
        (&sort, tinyot),
        (&json!({"op": "is_zero", "a": 2, "bits": BITS}), field),
        (&json!({"op": "shift_right", "a": 2, "bits": BITS, "by": 2}), field),
        (&json!({"op": "bitwise", "operator": "xor", "a": 2, "b": 0, "bits": BITS}), field),
        (
            &json!({"op": "lookup", "a": 2, "table": {"blob": 1, "words": 1}, "entries": 1 << BITS, "columns": 1}),
            field,
        ),
    ] {
        let [inputs, uniform, statistical] =
            overheard(op, domain, [MASKED_INPUT, UNIFORM, STATISTICAL]);
        let statistical = sums(statistical);
        // A range proof opens one 0 for each owner's table, whereas a bare secret would add 64.
        let (zeros, uniform): (Vec<P64>, _) =
            sums(uniform).into_iter().partition(|&x| x == P64::ZERO);
        assert!(zeros.len() <= 8, "{op}");
        let all = [inputs.concat(), uniform, statistical.clone()].concat();
        assert_eq!(
            HashSet::<&[u64]>::from_iter(all.iter().map(P64::words)).len(),
            all.len(),
            "{op}"
        );

        // Uniform values share those rounds, and almost never look so short.
        let masked = Vec::from_iter(statistical.into_iter().filter(|x| x.bit_length() < 58));
        assert!(masked.len() >= 32, "{op}");
        for bit in 0..BITS + 1 + 40 {
            let ones = masked.iter().filter(|x| x.bit(bit)).count();
            assert!(0 < ones && ones < masked.len(), "bit {bit} of {op} in {domain:?}");
        }
    }
}
