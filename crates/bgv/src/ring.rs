//! Arithmetic on polynomials modulo q.

use std::slice::ChunksExact;
use std::sync::Arc;

use algebra::Modulus;
use algebra::kernels::{Cpu, Ntt};
use num_bigint::{BigInt, BigUint};

use crate::poly::Spares;
use crate::{Coefficients, Evaluations, Integers, Poly};

/// An integer, as its residue for each prime.
#[derive(Clone, PartialEq, Eq)]
pub struct Scalar(pub Vec<u64>);

/// Z_q[X]/(Xᴺ + 1). Clones share their tables.
///
/// An operand that is only read may come from a ring of which this one is a [`Ring::prefix`].
#[derive(Clone)]
pub struct Ring {
    transforms: Vec<Arc<Ntt>>,
    spares: Arc<Spares>,
}

impl Ring {
    /// `degree` is a power of two. The primes differ, have at most 62 bits and are 1 mod 2·`degree`
    /// (see [`Modulus::ntt_primes`]). Those below 2⁵⁰ are the fastest.
    pub fn new(degree: usize, primes: &[u64]) -> Self {
        assert!(!primes.is_empty() && (1..primes.len()).all(|i| !primes[..i].contains(&primes[i])));
        Self {
            transforms: primes.iter().map(|&q| Arc::new(Ntt::new(q, degree))).collect(),
            spares: Arc::default(),
        }
    }

    /// The ring of the first `primes` primes.
    pub fn prefix(&self, primes: usize) -> Self {
        Self { transforms: self.transforms[..primes].to_vec(), spares: Arc::default() }
    }

    pub fn degree(&self) -> usize {
        self.transforms[0].degree()
    }

    pub fn moduli(&self) -> impl ExactSizeIterator<Item = Modulus> + Clone {
        self.transforms.iter().map(|ntt| ntt.modulus())
    }

    /// The kernels for each row.
    pub fn transforms(&self) -> impl ExactSizeIterator<Item = &Ntt> {
        self.transforms.iter().map(|ntt| &**ntt)
    }

    /// q.
    pub fn modulus(&self) -> BigUint {
        self.moduli().map(Modulus::value).product()
    }

    pub fn zero<Form>(&self) -> Poly<Form> {
        let mut poly = self.blank();
        poly.words_mut().fill(0);
        poly
    }

    /// A public integer.
    pub fn scalar(&self, value: impl Into<BigInt>) -> Scalar {
        self.secret_scalar(&Integers::from_public(&[value.into()]).words)
    }

    /// A two's complement integer of any number of little-endian words.
    pub fn secret_scalar(&self, words: &[u64]) -> Scalar {
        Scalar(self.moduli().map(|modulus| modulus.reduce_signed(words)).collect())
    }

    pub fn forward(&self, mut poly: Poly<Coefficients>) -> Poly<Evaluations> {
        self.each(&mut poly).for_each(|(ntt, row)| ntt.forward(row));
        poly.into_form()
    }

    pub fn inverse(&self, mut poly: Poly<Evaluations>) -> Poly<Coefficients> {
        self.each(&mut poly).for_each(|(ntt, row)| ntt.inverse(row));
        poly.into_form()
    }

    /// `poly` + a·b. Like the next, it finishes each row while that is in the cache.
    pub fn forward_with_product(
        &self,
        mut poly: Poly<Coefficients>,
        a: &Poly<Evaluations>,
        b: &Poly<Evaluations>,
    ) -> Poly<Evaluations> {
        for ((ntt, row), (a, b)) in self.each(&mut poly).zip(self.read(a).zip(self.read(b))) {
            ntt.forward(row);
            ntt.add_product(row, a, b);
        }
        poly.into_form()
    }

    /// Σ a·b, of at least one term.
    pub fn inverse_of_products(&self, terms: &[[&Poly<Evaluations>; 2]]) -> Poly<Coefficients> {
        let mut sum = self.blank();
        for (index, (ntt, row)) in self.each(&mut sum).enumerate() {
            let mut rows = terms.iter().map(|term| term.map(|poly| poly.row(index)));
            let [a, b] = rows.next().expect("a sum has terms");
            ntt.product(row, a, b);
            rows.for_each(|[a, b]| ntt.add_product(row, a, b));
            ntt.inverse(row);
        }
        sum
    }

    /// a ← a + b.
    pub fn add<Form>(&self, a: &mut Poly<Form>, b: &Poly<Form>) {
        self.zip_with(a, b, Modulus::add);
    }

    /// a ← a − b.
    pub fn sub<Form>(&self, a: &mut Poly<Form>, b: &Poly<Form>) {
        self.zip_with(a, b, Modulus::sub);
    }

    /// a ← −a.
    pub fn negate<Form>(&self, a: &mut Poly<Form>) {
        self.scale(a, &self.scalar(-1));
    }

    /// a ← a·b.
    pub fn mul(&self, a: &mut Poly<Evaluations>, b: &Poly<Evaluations>) {
        self.each(a).zip(self.read(b)).for_each(|((ntt, a), b)| ntt.mul(a, b));
    }

    pub fn product(&self, a: &Poly<Evaluations>, b: &Poly<Evaluations>) -> Poly<Evaluations> {
        let mut product = self.blank();
        for ((ntt, row), (a, b)) in self.each(&mut product).zip(self.read(a).zip(self.read(b))) {
            ntt.product(row, a, b);
        }
        product
    }

    /// sum ← sum + a·b.
    pub fn add_product(
        &self,
        sum: &mut Poly<Evaluations>,
        a: &Poly<Evaluations>,
        b: &Poly<Evaluations>,
    ) {
        for ((ntt, sum), (a, b)) in self.each(sum).zip(self.read(a).zip(self.read(b))) {
            ntt.add_product(sum, a, b);
        }
    }

    /// a ← a·factor.
    pub fn scale<Form>(&self, a: &mut Poly<Form>, factor: &Scalar) {
        let factors = &factor.0[..self.transforms.len()];
        self.each(a).zip(factors).for_each(|((ntt, a), &factor)| ntt.scale(a, factor));
    }

    /// sum ← sum + a·factor.
    pub fn add_scaled<Form>(&self, sum: &mut Poly<Form>, a: &Poly<Form>, factor: &Scalar) {
        let factors = &factor.0[..self.transforms.len()];
        for ((ntt, sum), (a, &factor)) in self.each(sum).zip(self.read(a).zip(factors)) {
            ntt.add_scaled(sum, a, factor);
        }
    }

    /// sum ← sum + a·X^`power`, for a public power below 2N.
    pub fn add_rotated(&self, sum: &mut Poly<Coefficients>, a: &Poly<Coefficients>, power: usize) {
        let degree = self.degree();
        assert!(power < 2 * degree);
        for ((ntt, sum), a) in self.each(sum).zip(self.read(a)) {
            let (wrapped, moved) = sum.split_at_mut(power % degree);
            let (low, high) = a.split_at(moved.len());
            let ((plus, added), (minus, taken)) = match power < degree {
                true => ((moved, low), (wrapped, high)),
                false => ((wrapped, high), (moved, low)),
            };
            zip_rows(ntt.modulus(), plus, added, Modulus::add);
            zip_rows(ntt.modulus(), minus, taken, Modulus::sub);
        }
    }

    /// X^`power`, for a public power below 2N.
    pub fn monomial(&self, power: usize) -> Poly<Evaluations> {
        assert!(power < 2 * self.degree());
        let mut poly = self.zero();
        self.each(&mut poly).for_each(|(ntt, row)| ntt.monomial(power, row));
        poly
    }

    /// The rows of a polynomial of exactly this ring, each with its kernels.
    pub fn each<'a, Form>(
        &'a self,
        poly: &'a mut Poly<Form>,
    ) -> impl Iterator<Item = (&'a Ntt, &'a mut [u64])> {
        assert_eq!((poly.degree(), poly.rows().len()), (self.degree(), self.transforms.len()));
        self.transforms().zip(poly.rows_mut())
    }

    pub(crate) fn read<'a, Form>(&self, poly: &'a Poly<Form>) -> ChunksExact<'a, u64> {
        assert_eq!(poly.degree(), self.degree());
        poly.words()[..self.degree() * self.transforms.len()].chunks_exact(self.degree())
    }

    /// A polynomial with any content, all of which the caller overwrites.
    pub(crate) fn blank<Form>(&self) -> Poly<Form> {
        Poly::blank(&self.spares, self.degree(), self.transforms.len())
    }

    fn zip_with<Form>(
        &self,
        a: &mut Poly<Form>,
        b: &Poly<Form>,
        operation: impl Fn(Modulus, u64, u64) -> u64 + Copy,
    ) {
        for ((ntt, a), b) in self.each(a).zip(self.read(b)) {
            zip_rows(ntt.modulus(), a, b, operation);
        }
    }
}

fn zip_rows(
    modulus: Modulus,
    a: &mut [u64],
    b: &[u64],
    operation: impl Fn(Modulus, u64, u64) -> u64,
) {
    Cpu::best().vectorized(
        #[inline(always)]
        move || a.iter_mut().zip(b).for_each(|(a, &b)| *a = operation(modulus, *a, b)),
    );
}
