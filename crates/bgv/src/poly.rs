//! Polynomials modulo q, as one row of residues for each prime, and the memory that they live in.

use std::marker::PhantomData;
use std::slice::{ChunksExact, ChunksExactMut};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How much memory a ring keeps for reuse.
const SPARE_BYTES: usize = 24 << 20;
/// Rows start on a cache line.
const LINE_BYTES: usize = 64;

/// The form of a polynomial that is given by its coefficients.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coefficients {}

/// The form of a polynomial that is given by its number-theoretic transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evaluations {}

/// An element of a [`crate::Ring`]. Row j holds N residues in [0, qⱼ).
pub struct Poly<Form> {
    buffer: Buffer,
    degree: usize,
    primes: usize,
    form: PhantomData<Form>,
}

/// The memory of dropped polynomials of one ring. Having the system map and clear a megabyte takes
/// longer than transforming it.
#[derive(Default)]
pub struct Spares(Mutex<Vec<Vec<u64>>>);

struct Buffer {
    words: Vec<u64>,
    home: Arc<Spares>,
}

impl Spares {
    fn lock(&self) -> MutexGuard<'_, Vec<Vec<u64>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let mut spares = self.home.lock();
        if spares.len() * size_of_val(&self.words[..]) < SPARE_BYTES {
            spares.push(std::mem::take(&mut self.words));
        }
    }
}

impl Buffer {
    fn start(&self) -> usize {
        self.words.as_ptr().addr().wrapping_neg() % LINE_BYTES / 8
    }
}

impl<Form> Poly<Form> {
    /// With any content, all of which the caller overwrites.
    pub(crate) fn blank(spares: &Arc<Spares>, degree: usize, primes: usize) -> Self {
        let mut words = spares.lock().pop().unwrap_or_default();
        let length = degree * primes + LINE_BYTES / 8;
        if words.len() < length {
            words = vec![0; length];
        }
        Self {
            buffer: Buffer { words, home: Arc::clone(spares) },
            degree,
            primes,
            form: PhantomData,
        }
    }

    pub fn rows(&self) -> ChunksExact<'_, u64> {
        self.words().chunks_exact(self.degree)
    }

    pub(crate) fn row(&self, index: usize) -> &[u64] {
        &self.words()[index * self.degree..][..self.degree]
    }

    /// The caller keeps the residues in range.
    pub fn rows_mut(&mut self) -> ChunksExactMut<'_, u64> {
        let degree = self.degree;
        self.words_mut().chunks_exact_mut(degree)
    }

    /// All rows, one after another.
    pub fn words(&self) -> &[u64] {
        &self.buffer.words[self.buffer.start()..][..self.degree * self.primes]
    }

    /// Keeps the first rows: the same polynomial in [`crate::Ring::prefix`].
    pub fn truncate(&mut self, primes: usize) {
        self.primes = self.primes.min(primes);
    }

    pub(crate) fn degree(&self) -> usize {
        self.degree
    }

    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        let start = self.buffer.start();
        &mut self.buffer.words[start..][..self.degree * self.primes]
    }

    pub(crate) fn into_form<Other>(self) -> Poly<Other> {
        Poly { buffer: self.buffer, degree: self.degree, primes: self.primes, form: PhantomData }
    }
}

impl<Form> Clone for Poly<Form> {
    fn clone(&self) -> Self {
        let mut clone = Self::blank(&self.buffer.home, self.degree, self.primes);
        clone.words_mut().copy_from_slice(self.words());
        clone
    }
}

impl<Form> PartialEq for Poly<Form> {
    fn eq(&self, other: &Self) -> bool {
        self.degree == other.degree && self.words() == other.words()
    }
}

impl<Form> Eq for Poly<Form> {}
