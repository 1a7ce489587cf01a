//! The circuits and ciphers of a listing.

use std::collections::HashMap;
use std::sync::Arc;

use boolean::{Circuit, Engine, MacScheme};
use ciphers::Cipher;
use ir::{BlockFunctions, Listing, Op, Refusal, invalid};
use spdz::Security;

use crate::security::allow_boolean;

pub fn parse_engine_for(name: &str, parties: usize) -> Result<Engine, Refusal> {
    match (name, parties) {
        ("tinytable", 2) => Ok(Engine::TinyTable(MacScheme::StoredTags)),
        ("tinytable", _) => {
            Err(Refusal("tinytable is for two parties; for more, use tinyot or garbled".into()))
        }
        ("tinyot", _) => Ok(Engine::TinyOt),
        ("garbled", _) => Ok(Engine::Garbled),
        _ => Err(Refusal(format!("there is no engine called {name}"))),
    }
}

pub struct Blocks {
    /// By the blob that holds their text.
    pub circuits: HashMap<usize, Arc<Circuit>>,
    parties: usize,
}

impl Blocks {
    /// Refuses those that cannot be evaluated in this setting.
    pub fn read(listing: &Listing, blobs: &[Vec<u8>], security: Security) -> Result<Self, Refusal> {
        let (parties, mut circuits) = (listing.parties.len(), HashMap::new());
        for op in &listing.instructions {
            match op {
                Op::Cipher { .. } => drop(cipher_of(op, parties)?),
                Op::Circuit { text, engine, .. } => {
                    engine.as_ref().map(|name| parse_engine_for(name, parties)).transpose()?;
                    if !circuits.contains_key(text) {
                        let bytes = blobs.get(*text).ok_or_else(|| invalid("a circuit"))?;
                        let circuit = Circuit::parse(str::from_utf8(bytes).map_err(invalid)?);
                        circuits.insert(*text, circuit.map_err(invalid)?.into());
                    }
                }
                Op::Binary(_) => allow_boolean(security, "the binary field")?,
                _ => continue,
            }
            allow_boolean(security, "a cipher or circuit")?;
        }
        Ok(Self { circuits, parties })
    }

    pub fn cipher(&self, op: &Op) -> Cipher {
        cipher_of(op, self.parties).expect("it has been read")
    }
}

impl BlockFunctions for Blocks {
    fn circuit_widths(&self, text: usize) -> [&[usize]; 2] {
        let circuit = &self.circuits[&text];
        [circuit.input_widths(), circuit.output_widths()]
    }

    fn block_bytes(&self, cipher: &Op) -> usize {
        self.cipher(cipher).block_bytes()
    }
}

fn cipher_of(op: &Op, parties: usize) -> Result<Cipher, Refusal> {
    let Op::Cipher { name, method, key_bytes, .. } = op else { unreachable!("it is a cipher") };
    Cipher::new(name, method, *key_bytes, parties).map_err(Refusal)
}
