//! The sizes that the protocols choose, for `scripts/levels`. It recomputes every bound and chance
//! from them, so none of those is given here.

use algebra::PrimeField;
use bgv::most_modulus_bits;
use bgv::sample::ERROR_BOUND;
use ir::{Refusal, check_parties, in_field};
use lowgear::parameters::Relation;
use ot::code::{Code, TERMS};
use serde_json::{Value, json};
use spdz::Security;

use crate::{check_field, security_level};

/// As JSON. A setting is the bits of a field, a security level and a number of parties.
pub fn parameters(settings: &[(usize, usize, usize)]) -> Result<String, Refusal> {
    let setting = |&(field_bits, security, parties): &(usize, usize, usize)| {
        let security = security_level(security)?;
        check_field(field_bits, security)?;
        check_parties(parties)?;
        in_field!(field_bits, F => of_setting::<F>(security, parties))
    };
    let limits = (0..32).filter_map(|log| Some((1_usize << log, most_modulus_bits(1 << log)?)));
    let all = json!({
        "codes": {
            "silent OT": of_code(Code::LARGE),
            "VOLE": of_code(Code::SMALL),
            "VOLE's base": of_code(Code::START),
        },
        "modulus_limits": Vec::from_iter(limits),
        "hashes_for_a_key": symmetric::HASHES_A_KEY,
        "binary_lowgear": of_binary_lowgear(),
        "spdz2k": {"bits": spdz2k::BITS, "tests": spdz2k::TESTS},
        "settings": settings.iter().map(setting).collect::<Result<Vec<_>, _>>()?,
    });
    Ok(all.to_string())
}

fn of_code(Code { trees, depth, secret }: Code) -> Value {
    json!({"secret": secret, "trees": trees, "depth": depth, "terms": TERMS})
}

fn of_setting<F: PrimeField>(security: Security, parties: usize) -> Result<Value, Refusal> {
    let has_bits = security.smallest_field() <= 128;
    Ok(json!({
        "field": F::BITS,
        "security": security.bits(),
        "parties": parties,
        "error": ERROR_BOUND,
        "tau": mascot::multiply::tau::<F>(),
        "range_batch_bytes": spdz::input::BATCH_BYTES,
        "lowgear": of_lowgear(&lowgear::parameters::Parameters::new::<F>(security, parties)),
        "highgear": of_highgear(F::BITS, security, parties)?,
        "boolean": has_bits.then(|| of_boolean(security)),
    }))
}

fn of_lowgear(sizes: &lowgear::parameters::Parameters) -> Value {
    use lowgear::parameters::{MOST_ATTEMPTS, MOST_CIPHERTEXTS, MOST_TERMS, PRODUCT_WEIGHT};
    let proof = |relation: &Relation, ciphertexts: usize| {
        json!({
            "rows": relation.rows,
            "powers": relation.powers,
            "masks": Vec::from_iter(relation.parts.iter().map(|part| part.exponent)),
            "attempts": MOST_ATTEMPTS,
            "ciphertexts": ciphertexts,
        })
    };
    json!({
        "degree": sizes.degree,
        "primes": sizes.primes,
        "kept": sizes.kept,
        "wide_error": sizes.wide_error,
        "drowning": sizes.drowning,
        "terms": MOST_TERMS,
        "key_proof": proof(&sizes.key_proof, 1),
        "topgear": proof(&sizes.topgear, MOST_CIPHERTEXTS),
        "life": sizes.life,
        "product_weight": PRODUCT_WEIGHT,
    })
}

fn of_binary_lowgear() -> Value {
    use lowgear::binary::sizes::{DEGREE, MOST_BATCHES, MOST_BLOCKS, parameters, points};
    let mut sizes = of_lowgear(&parameters(DEGREE));
    sizes["topgear"]["ciphertexts"] = MOST_BLOCKS.into();
    json!({"ring": sizes, "points": points(DEGREE), "batches": MOST_BATCHES})
}

fn of_highgear(field_bits: usize, security: Security, parties: usize) -> Result<Value, Refusal> {
    use highgear::parameters::{MOST_ATTEMPTS, MOST_PROVEN, Parameters};
    let sizes = Parameters::derive(field_bits, security, parties).map_err(Refusal)?;
    Ok(json!({
        "degree": sizes.degree,
        "primes": sizes.primes,
        "digits": Vec::from_iter(sizes.digits().map(|primes| primes.len())),
        "steps": sizes.steps(),
        "proof": {
            "rows": sizes.repetitions(),
            "masks": sizes.mask_bits(),
            "attempts": MOST_ATTEMPTS,
            "ciphertexts": MOST_PROVEN,
        },
        "life": sizes.life_in_triples(),
    }))
}

fn of_boolean(security: Security) -> Value {
    let sizes = boolean::Sizes::of(security);
    json!({
        "tested_bits": sizes.tested_bits,
        "shortest_rows": sizes.shortest_rows,
        "parity_tests": sizes.parity_tests,
        "deals": sizes.deals,
        "groups": sizes.groups,
        "minimac_bytes": sizes.minimac_bytes,
        "minimac_tests": sizes.minimac_tests,
    })
}
