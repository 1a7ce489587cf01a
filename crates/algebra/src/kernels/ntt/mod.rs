//! Polynomials modulo Xᴺ + 1 and one word-sized prime: the transform, and arithmetic on rows.

#[cfg(target_arch = "x86_64")]
mod butterflies;
#[cfg(target_arch = "x86_64")]
mod float;
#[cfg(target_arch = "x86_64")]
mod lanes;
mod limbs;
mod portable;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
#[cfg(target_arch = "x86_64")]
mod words;

#[cfg(target_arch = "x86_64")]
pub(super) use self::lanes::{UNZIP, ZIP};
pub use self::limbs::{Limb, Weights};
use super::Cpu;
#[cfg(target_arch = "x86_64")]
use super::Level;
use crate::{Modulus, Multiplier};

/// What a kernel does to a row.
#[derive(Clone, Copy)]
enum Job<'a> {
    Forward,
    Inverse,
    Mul(&'a [u64]),
    AddProduct(&'a [u64], &'a [u64]),
    Product(&'a [u64], &'a [u64]),
    Combine { own: Option<u64>, terms: &'a [(&'a [u64], u64)], constant: u64 },
    Weigh { adds: bool, limbs: &'a [Limb], weights: &'a Weights },
}

enum Kernel {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Doubles(Level, float::Tables),
    /// For the transforms alone.
    #[cfg(target_arch = "x86_64")]
    Words,
}

/// Every row that goes in or comes out holds residues in [0, q): N of them for a transform.
///
/// Position i of a transform is the value at ψ^(2·rev(i) + 1), where rev reverses log₂N bits and ψ
/// is a root of Xᴺ + 1 that depends only on q and N. All kernels agree on this.
pub struct Ntt {
    modulus: Modulus,
    degree: usize,
    psi: u64,
    /// ψ^rev(i), unless the kernel has its own.
    roots: Vec<Multiplier>,
    /// 1/N.
    scale: Multiplier,
    kernel: Kernel,
}

/// ψ^rev(i) for each i below `degree`. `times` multiplies the powers so far by ψ to an exponent.
pub fn powers_in_reversed_order<T: Copy>(
    one: T,
    degree: usize,
    times: impl Fn(&mut [T], u64),
) -> Vec<T> {
    let mut powers = Vec::with_capacity(degree);
    powers.push(one);
    for known in (0..degree.ilog2()).map(|level| 1 << level) {
        powers.extend_from_within(..);
        times(&mut powers[known..], (degree / known / 2) as u64);
    }
    powers
}

impl Ntt {
    /// Primes of at most this many bits have the fastest kernels.
    pub const VECTOR_BITS: u32 = 50;

    pub fn new(prime: u64, degree: usize) -> Self {
        Self::on(Cpu::best(), prime, degree)
    }

    pub fn on(cpu: Cpu, prime: u64, degree: usize) -> Self {
        let (modulus, order) = (Modulus::new(prime), 2 * degree as u64);
        assert!(degree.is_power_of_two() && prime % order == 1 && modulus.is_prime());
        let mut candidates = (2..).map(|base| modulus.pow(base, prime / order));
        let psi = candidates.find(|&root| modulus.pow(root, degree as u64) == prime - 1);
        let psi = psi.expect("half of all bases give a root");
        let powers = powers_in_reversed_order(1, degree, |powers, exponent| {
            let factor = modulus.multiplier(modulus.pow(psi, exponent));
            powers.iter_mut().for_each(|power| *power = modulus.mul_by(*power, factor));
        });
        let kernel = Kernel::on(cpu, modulus, &powers);
        let roots = match kernel {
            #[cfg(target_arch = "x86_64")]
            Kernel::Doubles(..) => Vec::new(),
            _ => powers.into_iter().map(|power| modulus.multiplier(power)).collect(),
        };
        let scale = modulus.multiplier(modulus.inverse(degree as u64));
        Self { modulus, degree, psi, roots, scale, kernel }
    }

    pub fn modulus(&self) -> Modulus {
        self.modulus
    }

    pub fn degree(&self) -> usize {
        self.degree
    }

    /// From coefficients to values.
    pub fn forward(&self, row: &mut [u64]) {
        assert_eq!(row.len(), self.degree());
        self.run(Job::Forward, row);
    }

    /// From values to coefficients.
    pub fn inverse(&self, row: &mut [u64]) {
        assert_eq!(row.len(), self.degree());
        self.run(Job::Inverse, row);
    }

    /// The values of X^`power`, in N products. Each bit of a position stands for one factor.
    pub fn monomial(&self, power: usize, row: &mut [u64]) {
        assert_eq!(row.len(), self.degree());
        let first = self.modulus.pow(self.psi, power as u64);
        row[0] = first;
        for bit in 0..self.degree().ilog2() {
            let (known, next) = row[..2 << bit].split_at_mut(1 << bit);
            let factor = self.modulus.pow(first, (self.degree() >> bit) as u64);
            self.combine(next, None, &[(known, factor)], 0);
        }
    }

    /// a ← a·b.
    pub fn mul(&self, a: &mut [u64], b: &[u64]) {
        assert_eq!(a.len(), b.len());
        self.run(Job::Mul(b), a);
    }

    /// sum ← sum + a·b.
    pub fn add_product(&self, sum: &mut [u64], a: &[u64], b: &[u64]) {
        assert!(a.len() == sum.len() && b.len() == sum.len());
        self.run(Job::AddProduct(a, b), sum);
    }

    /// row ← a·b.
    pub fn product(&self, row: &mut [u64], a: &[u64], b: &[u64]) {
        assert!(a.len() == row.len() && b.len() == row.len());
        self.run(Job::Product(a, b), row);
    }

    /// a ← a·factor.
    pub fn scale(&self, a: &mut [u64], factor: u64) {
        self.combine(a, Some(factor), &[], 0);
    }

    /// sum ← sum + a·factor.
    pub fn add_scaled(&self, sum: &mut [u64], a: &[u64], factor: u64) {
        self.combine(sum, Some(1), &[(a, factor)], 0);
    }

    /// row ← row·`own` + Σ words·factor + `constant`, where `None` discards the row's content.
    /// The terms' words need not be residues if they have at most [`Ntt::VECTOR_BITS`] bits.
    pub fn combine(
        &self,
        row: &mut [u64],
        own: Option<u64>,
        terms: &[(&[u64], u64)],
        constant: u64,
    ) {
        assert!(terms.iter().all(|(words, _)| words.len() == row.len()));
        self.run(Job::Combine { own, terms, constant }, row);
    }

    /// row ← Σ limbs·factor + constant, plus the row's content if it `adds`. For each factor,
    /// `limbs` has as many as the row is long.
    pub fn weigh(&self, row: &mut [u64], adds: bool, limbs: &[Limb], weights: &Weights) {
        assert!(!weights.factors.is_empty() && limbs.len() == row.len() * weights.factors.len());
        self.run(Job::Weigh { adds, limbs, weights }, row);
    }

    fn run(&self, job: Job, row: &mut [u64]) {
        match (&self.kernel, job) {
            #[cfg(target_arch = "x86_64")]
            (Kernel::Doubles(level, tables), _) if row.len().is_multiple_of(float::GRANULE) => {
                match level {
                    // SAFETY: the level was detected.
                    Level::Avx512 => unsafe { lanes::x86::avx512(tables, job, row) },
                    // SAFETY: there are tables only if AVX2 and FMA were detected.
                    _ => unsafe { lanes::x86::avx2(tables, job, row) },
                }
            }
            // SAFETY: this kernel is chosen only if AVX2 was detected.
            #[cfg(target_arch = "x86_64")]
            (Kernel::Words, Job::Forward) => unsafe { words::transform::<true>(self, row) },
            // SAFETY: likewise.
            #[cfg(target_arch = "x86_64")]
            (Kernel::Words, Job::Inverse) => unsafe { words::transform::<false>(self, row) },
            _ => portable::run(self, job, row),
        }
    }
}

impl Kernel {
    #[cfg(target_arch = "x86_64")]
    fn on(Cpu(level): Cpu, modulus: Modulus, roots: &[u64]) -> Self {
        if level < Level::Avx2 || roots.len() < float::GRANULE {
            Self::Portable
        } else if modulus.bits() <= Ntt::VECTOR_BITS && is_x86_feature_detected!("fma") {
            Self::Doubles(level, float::Tables::new(modulus, roots))
        } else {
            Self::Words
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn on(_: Cpu, _: Modulus, _: &[u64]) -> Self {
        Self::Portable
    }
}
