//! Candidates for triples and squares (Rotaru's thesis, Figure 4.17, with MASCOT's sacrifice).

use algebra::PrimeField;
use bgv::Integers;
use net::{Abort, Mesh, Step};
use spdz::{Candidate, Share};

use crate::decrypt::Partials;
use crate::engine::{Encrypted, Engine};
use crate::parameters::Decryptions;
use crate::proof::Source;

pub const RESHARING: Step = Step::new("masked products");

/// What a block, one polynomial's worth of candidates, is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Triples,
    /// As triples in which b is a.
    Squares,
}

impl Kind {
    /// a, â and, for triples, b.
    fn factors(self) -> usize {
        match self {
            Self::Triples => 3,
            Self::Squares => 2,
        }
    }

    /// The factors, and a mask to reshare each of c and ĉ.
    pub fn ciphertexts(self) -> usize {
        self.factors() + 2
    }

    pub fn decryptions(self, blocks: usize) -> Decryptions {
        Decryptions { products: 2 * blocks as u64, macs: (self.ciphertexts() * blocks) as u64 }
    }

    /// Where b lies among the factors.
    fn b(self) -> usize {
        match self {
            Self::Triples => 2,
            Self::Squares => 0,
        }
    }
}

impl<F: PrimeField> Engine<F> {
    /// `channels` says how many blocks each makes.
    pub fn candidates(
        &self,
        mesh: &mut Mesh,
        kind: Kind,
        channels: &[usize],
    ) -> Result<Vec<Candidate<F>>, Abort> {
        let sources =
            channels.iter().map(|blocks| vec![Source::Everyone; blocks * kind.ciphertexts()]);
        let proven = self.encrypt_random(mesh, sources)?;
        let made = mesh.on_channels(proven, |mesh, proven| self.multiply(mesh, kind, proven))?;
        let joined = made.into_iter().reduce(|mut all, mut more| {
            all.append(&mut more);
            all
        });
        Ok(joined.unwrap_or_default())
    }

    fn multiply(
        &self,
        mesh: &mut Mesh,
        kind: Kind,
        mut factors: Vec<Encrypted<F>>,
    ) -> Result<Vec<Candidate<F>>, Abort> {
        let blocks = factors.len() / kind.ciphertexts();
        let masks = factors.split_off(blocks * kind.factors());

        let mut partials = Partials::default();
        for block in factors.chunks(kind.factors()) {
            let b = self.multiplier.prepare(&block[kind.b()].ciphertext);
            for a in &block[..2] {
                self.decryptor.begin(&mut partials, self.multiplier.multiply(&b, &a.ciphertext));
            }
        }
        let products = self.decryptor.finish(mesh, partials)?;
        let products = self.reshare(mesh, products, masks)?;

        let (mut partials, mut values) = (Partials::default(), Vec::new());
        for Encrypted { ciphertext, share } in factors.into_iter().chain(products) {
            self.begin_mac(&mut partials, &ciphertext);
            values.push(self.decode(share));
        }
        let macs = self.decryptor.finish(mesh, partials)?;
        let macs: Vec<Vec<F>> = macs.into_iter().map(|macs| self.decode(macs)).collect();

        let degree = self.scheme.parameters.degree;
        let mut candidates = Vec::with_capacity(blocks * degree);
        for block in 0..blocks {
            let (a, c) = (block * kind.factors(), blocks * kind.factors() + 2 * block);
            candidates.extend((0..degree).map(|slot| {
                let [a, a_hat, b, c, c_hat] = [a, a + 1, a + kind.b(), c, c + 1]
                    .map(|row| Share { value: values[row][slot], mac: macs[row][slot] });
                Candidate { a, b, c, a_hat, c_hat }
            }));
        }
        Ok(candidates)
    }

    /// Figure 4.22, "Fresh DDec": opens each product under a mask f, and takes Enc(f) from that.
    fn reshare(
        &self,
        mesh: &mut Mesh,
        products: Vec<Vec<F>>,
        masks: Vec<Encrypted<F>>,
    ) -> Result<Vec<Encrypted<F>>, Abort> {
        let pairs = products.iter().flatten().zip(masks.iter().flat_map(|mask| &mask.share));
        let mine: Vec<F> = pairs.map(|(&c, &f)| c + f).collect();
        let (mut sums, counts) = (vec![F::ZERO; mine.len()], vec![mine.len(); mesh.parties()]);
        for part in mesh.broadcast_elements(RESHARING, mine, &counts)? {
            sums.iter_mut().zip(part).for_each(|(sum, term)| *sum += term);
        }
        mesh.flush()?;
        let own = |public: F| if mesh.me() == 0 { public } else { F::ZERO };
        let unmask = |(public, mask): (&[F], Encrypted<F>)| Encrypted {
            ciphertext: self.scheme.subtract_from(&Integers::centred(public), mask.ciphertext),
            share: public.iter().zip(mask.share).map(|(&public, f)| own(public) - f).collect(),
        };
        Ok(sums.chunks(self.scheme.parameters.degree).zip(masks).map(unmask).collect())
    }
}
