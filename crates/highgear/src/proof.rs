//! The global proof of plaintext knowledge (Rotaru's thesis, Figure 4.20), with TopGear's
//! challenges (ePrint 2019/035), rejection sampling, and a commitment before every message.

use bgv::{BigUint, Coefficients, Integers, sample};
use net::{Abort, Check, Mesh, Step};
use symmetric::Prg;

use crate::chunked_commitment::{ChunkedCommitment, Flaw};
use crate::parameters::{MOST_ATTEMPTS, MOST_PROVEN, Parameters};
use crate::scheme::{Ciphertext, Scheme, Witness};

pub const CIPHERTEXTS: Step = Step::new("ciphertexts under the joint key");
pub const ENCRYPTED_MASKS: Step = Step::new("encrypted masks of the global proof");
pub const RESTART: Step = Step::new("wish to restart the global proof");
pub const RESPONSES: Step = Step::new("responses of the global proof");

pub const FEW_ATTEMPTS: Check = Check("a proof of plaintext knowledge was restarted too often");
pub const SMALL_RESPONSES: Check = Check("its response in a proof was too large");
pub const PROOF_HOLDS: Check = Check("a proof of plaintext knowledge was false");

/// Whose encryptions are added up to give a ciphertext.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Everyone,
    Only(usize),
}

impl Source {
    pub fn includes(self, party: usize) -> bool {
        self == Self::Everyone || self == Self::Only(party)
    }
}

/// For each repetition and ciphertext, a power of X, or zero.
type Challenge = Vec<Vec<Option<usize>>>;

pub struct Proof<'a> {
    pub scheme: &'a Scheme,
    pub public_key: &'a Ciphertext,
    pub sources: &'a [Source],
}

/// The length of one repetition's response as it travels.
pub fn response_words(parameters: &Parameters) -> usize {
    let words = |bits| Integers::packed_words(parameters.degree, bits + 1);
    parameters.mask_bits().map(words).iter().sum()
}

impl Proof<'_> {
    /// Gives the sums, proven and lowered. `witnesses` has an entry for each source, which is
    /// `None` where that leaves this party out.
    pub fn run(
        &self,
        mesh: &mut Mesh,
        witnesses: Vec<Option<Witness>>,
    ) -> Result<Vec<Ciphertext>, Abort> {
        assert!(witnesses.iter().flatten().count() <= MOST_PROVEN);
        let ciphertexts = ChunkedCommitment::commit(mesh, CIPHERTEXTS, self.encrypt(&witnesses))?; // 1
        let mut attempts = 0;
        loop {
            attempts += 1;
            FEW_ATTEMPTS.require(attempts <= MOST_ATTEMPTS)?;
            let (masks, challenge, responses) = self.attempt(mesh, &witnesses)?;
            let too_large = !responses.iter().flatten().all(|response| self.is_small(response));
            if mesh.broadcast(RESTART, u8::from(too_large))?.iter().all(|&wish| wish == 0) {
                drop(witnesses);
                return self.verify(mesh, ciphertexts, masks, &challenge, responses);
            }
        }
    }

    pub fn encrypt(&self, witnesses: &[Option<Witness>]) -> Vec<Vec<u64>> {
        let packed = |witness| self.scheme.pack(&self.scheme.encrypt(self.public_key, witness));
        witnesses.iter().map(|witness| witness.as_ref().map_or_else(Vec::new, packed)).collect()
    }

    /// Steps 2 to 4, up to the responses. Nothing is opened, so a restart shows nothing.
    pub fn attempt(
        &self,
        mesh: &mut Mesh,
        witnesses: &[Option<Witness>],
    ) -> Result<(ChunkedCommitment, Challenge, Vec<Option<Witness>>), Abort> {
        let (parameters, mut prg) = (&self.scheme.parameters, Prg::from_entropy());
        let (degree, proves) = (parameters.degree, self.proves(mesh.me()));
        // One spare bit, so that a response that is too large does not wrap.
        let mut mask = |bits| sample::wide(&mut prg, degree, bits).resized(bits + 2);
        let mut responses: Vec<Option<Witness>> = (0..parameters.repetitions())
            .map(|_| proves.then(|| parameters.mask_bits().map(&mut mask)))
            .collect();
        let masks = ChunkedCommitment::commit(mesh, ENCRYPTED_MASKS, self.encrypt(&responses))?; // 2

        let mut coin = mesh.toss_coin()?; // 3
        let mut row = |_| self.sources.iter().map(|_| monomial(&mut coin, degree)).collect();
        let challenge: Challenge = responses.iter().map(&mut row).collect();

        for (response, row) in responses.iter_mut().flatten().zip(&challenge) {
            for (witness, power) in witnesses.iter().zip(row) {
                let (Some(witness), Some(power)) = (witness, *power) else { continue };
                response.iter_mut().zip(witness).for_each(|(z, x)| z.add_rotated(x, power)); // 4
            }
        }
        Ok((masks, challenge, responses))
    }

    /// Opens everything, and checks the sums: steps 5 to 7.
    pub fn verify(
        &self,
        mesh: &mut Mesh,
        ciphertexts: ChunkedCommitment,
        masks: ChunkedCommitment,
        challenge: &Challenge,
        responses: Vec<Option<Witness>>,
    ) -> Result<Vec<Ciphertext>, Abort> {
        let (scheme, ring) = (self.scheme, &self.scheme.ring);
        let packed = responses.into_iter().map(|response| self.pack(response)).collect();
        let responses = ChunkedCommitment::commit(mesh, RESPONSES, packed)?;
        let sums = self.add_up(mesh, ciphertexts, |party, k| self.sources[k].includes(party))?;
        let masks = self.add_up(mesh, masks, |party, _| self.proves(party))?;
        let responses = self.add_up_responses(mesh, responses)?;
        for ((mut expected, row), response) in masks.into_iter().zip(challenge).zip(responses) {
            for (sum, power) in sums.iter().zip(row) {
                let Some(power) = *power else { continue };
                expected.iter_mut().zip(sum).for_each(|(d, c)| ring.add_rotated(d, c, power));
            }
            PROOF_HOLDS.require(scheme.encrypt(self.public_key, &response) == expected)?;
        }
        Ok(sums.into_iter().map(|sum| scheme.lower(sum)).collect())
    }

    fn proves(&self, party: usize) -> bool {
        self.sources.iter().any(|source| source.includes(party))
    }

    /// Whether a response lies where every honest witness would have put it equally often.
    pub fn is_small(&self, response: &Witness) -> bool {
        let parameters = &self.scheme.parameters;
        let sizes = parameters.mask_bits().into_iter().zip(parameters.witness_bits());
        response.iter().zip(sizes).fold(true, |all, (part, (mask, witness))| {
            let bound = (BigUint::from(1_u8) << mask) - (BigUint::from(MOST_PROVEN) << witness);
            all & part.is_within(&bound)
        })
    }

    fn pack(&self, response: Option<Witness>) -> Vec<u64> {
        let mut words = Vec::new();
        for (part, bits) in response.iter().flatten().zip(self.scheme.parameters.mask_bits()) {
            part.resized(bits + 1).pack(&mut words);
        }
        words
    }

    fn unpack(&self, mut words: &[u64]) -> Option<Witness> {
        let degree = self.scheme.parameters.degree;
        let [x, v, e] = self.scheme.parameters.mask_bits().map(|bits| {
            let part = words.split_off(..Integers::packed_words(degree, bits + 1))?;
            Integers::unpack(part, degree, bits + 1)
        });
        Some([x?, v?, e?])
    }

    fn add_up(
        &self,
        mesh: &mut Mesh,
        commitment: ChunkedCommitment,
        sends: impl Fn(usize, usize) -> bool,
    ) -> Result<Vec<Ciphertext<Coefficients>>, Abort> {
        let (ring, mut sums) = (&self.scheme.ring, Vec::<Ciphertext<Coefficients>>::new());
        commitment.open(mesh, 2 * ring.packed_words(), sends, |index, words| {
            let term = self.scheme.unpack(words).ok_or(Flaw::Malformed)?;
            match sums.get_mut(index) {
                Some(sum) => sum.iter_mut().zip(&term).for_each(|(sum, term)| ring.add(sum, term)),
                None => sums.push(term),
            }
            Ok(())
        })?;
        Ok(sums)
    }

    fn add_up_responses(
        &self,
        mesh: &mut Mesh,
        commitment: ChunkedCommitment,
    ) -> Result<Vec<Witness>, Abort> {
        let parameters = &self.scheme.parameters;
        let room = parameters.parties.ilog2() as usize + 2;
        let zero =
            parameters.mask_bits().map(|bits| Integers::zero(parameters.degree, bits + room));
        let mut sums = vec![zero; parameters.repetitions()];
        let sends = |party, _| self.proves(party);
        commitment.open(mesh, response_words(parameters), sends, |index, words| {
            let response = self.unpack(words).ok_or(Flaw::Malformed)?;
            let is_small = SMALL_RESPONSES.require(self.is_small(&response));
            is_small.map_err(|_| Flaw::Failed(SMALL_RESPONSES))?;
            sums[index].iter_mut().zip(&response).for_each(|(sum, term)| sum.add(term));
            Ok(())
        })?;
        Ok(sums)
    }
}

/// Uniform in {0, 1, X, …, X^(2N − 1)}.
fn monomial(coin: &mut Prg, degree: usize) -> Option<usize> {
    loop {
        let power = coin.random::<u32>() as usize % (4 * degree);
        if power <= 2 * degree {
            return power.checked_sub(1);
        }
    }
}
