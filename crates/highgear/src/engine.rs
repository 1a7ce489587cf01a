//! The keys, ready for use by any number of threads.

use algebra::PrimeField;
use bgv::Slots;
use net::{Abort, Mesh};
use symmetric::Prg;

use crate::decrypt::{Decryptor, Partials};
use crate::keys::{Keys, MAC_KEY_SAMPLE};
use crate::multiply::{Factor, Multiplier};
use crate::proof::{Proof, Source};
use crate::scheme::{Ciphertext, Scheme};

pub struct Engine<F> {
    pub scheme: Scheme,
    pub keys: Keys,
    pub multiplier: Multiplier,
    pub decryptor: Decryptor<F>,
    mac_key: Factor,
    slots: Slots<F>,
}

/// A random polynomial, shared among its sources and encrypted.
pub struct Encrypted<F> {
    pub ciphertext: Ciphertext,
    /// This party's share of the coefficients. Empty if it is no source.
    pub share: Vec<F>,
}

impl<F: PrimeField> Engine<F> {
    pub fn new(scheme: Scheme, keys: Keys, me: usize) -> Self {
        let multiplier = Multiplier::new(&scheme, &keys, me == 0);
        Self {
            mac_key: multiplier.prepare(&keys.samples[MAC_KEY_SAMPLE]),
            decryptor: Decryptor::new(&scheme),
            slots: Slots::new(scheme.parameters.degree),
            scheme,
            keys,
            multiplier,
        }
    }

    /// For each channel, one fresh, proven ciphertext for each of its sources. Nothing is decrypted
    /// until every channel's proof has passed, or each channel would be one more try for a cheater.
    pub fn encrypt_random(
        &self,
        mesh: &mut Mesh,
        channels: impl IntoIterator<Item = Vec<Source>>,
    ) -> Result<Vec<Vec<Encrypted<F>>>, Abort> {
        mesh.on_channels(channels, |mesh, sources| self.encrypt_on_channel(mesh, &sources))
    }

    fn encrypt_on_channel(
        &self,
        mesh: &mut Mesh,
        sources: &[Source],
    ) -> Result<Vec<Encrypted<F>>, Abort> {
        let (scheme, mut prg) = (&self.scheme, Prg::from_entropy());
        let factor: F = scheme.lowering_factor();
        let draw = |source: &Source| {
            if !source.includes(mesh.me()) {
                return (Vec::new(), None);
            }
            let plaintext: Vec<F> = prg.elements(scheme.parameters.degree);
            let witness = scheme.witness(&plaintext, &mut prg);
            (plaintext.into_iter().map(|m| m * factor).collect(), Some(witness))
        };
        let (shares, witnesses): (Vec<Vec<F>>, _) = sources.iter().map(draw).unzip();
        let proof = Proof { scheme, public_key: self.keys.public_key(), sources };
        let pairs = proof.run(mesh, witnesses)?.into_iter().zip(shares);
        Ok(pairs.map(|(ciphertext, share)| Encrypted { ciphertext, share }).collect())
    }

    /// Begins to decrypt Δ times the plaintext.
    pub fn begin_mac(&self, partials: &mut Partials<F>, ciphertext: &Ciphertext) {
        self.decryptor.begin(partials, self.multiplier.multiply(&self.mac_key, ciphertext));
    }

    pub fn decode(&self, mut coefficients: Vec<F>) -> Vec<F> {
        self.slots.decode(&mut coefficients);
        coefficients
    }
}
