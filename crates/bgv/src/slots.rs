//! The plaintext ring F[X]/(Xᴺ + 1) as N slots, in which products are slot by slot.

use algebra::PrimeField;
#[cfg(target_arch = "x86_64")]
use algebra::kernels::WideNtt;
use algebra::kernels::{Cpu, powers_in_reversed_order};
use num_bigint::BigUint;

/// p.
pub fn characteristic<F: PrimeField>() -> BigUint {
    BigUint::from_bytes_le(bytemuck::cast_slice(F::MODULUS))
}

/// The number-theoretic transform modulo p, in the order of [`algebra::kernels::Ntt`].
pub struct Slots<F> {
    /// ψ^rev(i).
    roots: Vec<F>,
    /// 1/N.
    scale: F,
    #[cfg(target_arch = "x86_64")]
    kernel: Option<WideNtt>,
}

impl<F: PrimeField> Slots<F> {
    /// `degree` is a power of two, and p is 1 mod 2·`degree`.
    pub fn new(degree: usize) -> Self {
        Self::on(Cpu::best(), degree)
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn on(cpu: Cpu, degree: usize) -> Self {
        assert!(degree.is_power_of_two() && F::MODULUS[0] % (2 * degree as u64) == 1);
        let exponent = (-F::ONE).shift_right(degree.ilog2() as usize + 1);
        let mut candidates = (2..).map(|base| F::from_u64(base).pow(exponent.words()));
        let psi = candidates.find(|root| root.pow(&[degree as u64]) == -F::ONE);
        let psi = psi.expect("half of all bases give a root");
        let roots = powers_in_reversed_order(F::ONE, degree, |powers, exponent| {
            let factor = psi.pow(&[exponent]);
            powers.iter_mut().for_each(|power| *power = *power * factor);
        });
        Self {
            #[cfg(target_arch = "x86_64")]
            kernel: match *F::MODULUS {
                [low, u64::MAX] => {
                    WideNtt::new(cpu, low.wrapping_neg(), bytemuck::cast_slice(&roots))
                }
                _ => None,
            },
            roots,
            scale: F::from_u64(degree as u64).inverse(),
        }
    }

    /// From coefficients to slots.
    pub fn decode(&self, values: &mut [F]) {
        assert_eq!(values.len(), self.roots.len());
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = &self.kernel {
            return kernel.forward(bytemuck::cast_slice_mut(values));
        }
        for blocks in (0..values.len().ilog2()).map(|level| 1 << level) {
            let half = values.len() / blocks / 2;
            for (block, &root) in values.chunks_exact_mut(2 * half).zip(&self.roots[blocks..]) {
                let (left, right) = block.split_at_mut(half);
                for (x, y) in left.iter_mut().zip(right) {
                    let product = *y * root;
                    (*x, *y) = (*x + product, *x - product);
                }
            }
        }
    }

    /// From slots to coefficients.
    pub fn encode(&self, values: &mut [F]) {
        assert_eq!(values.len(), self.roots.len());
        for blocks in (0..values.len().ilog2()).rev().map(|level| 1 << level) {
            // A level's roots, read backwards, are the negated inverses of its roots.
            let (half, roots) = (values.len() / blocks / 2, self.roots[blocks..2 * blocks].iter());
            for (block, &root) in values.chunks_exact_mut(2 * half).zip(roots.rev()) {
                let (left, right) = block.split_at_mut(half);
                for (x, y) in left.iter_mut().zip(right) {
                    (*x, *y) = (*x + *y, (*y - *x) * root);
                }
            }
        }
        values.iter_mut().for_each(|value| *value = *value * self.scale);
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use algebra::{Field, P128};
    use symmetric::Prg;

    use super::*;

    #[test]
    fn the_kernel_agrees_with_the_plain_loop_at_the_edges_of_the_field() {
        let on_each = |degree| Cpu::all().into_iter().map(move |cpu| (cpu, degree));
        for (cpu, degree) in [16, 64, 1 << 14, 1 << 16].into_iter().flat_map(on_each) {
            let (fast, mut prg) = (Slots::<P128>::on(cpu, degree), Prg::from_seed(1));
            let plain = Slots::on(Cpu::PORTABLE, degree);
            let edges = [P128::ZERO, P128::ONE, -P128::ONE, P128::power_of_two(104) - P128::ONE];
            let mixed = Vec::from_iter((0..degree).map(|_| edges[prg.random::<usize>() % 4]));
            let mut decoding_to_edges = mixed.clone();
            plain.encode(&mut decoding_to_edges);
            for mut values in
                [prg.elements(degree), vec![-P128::ONE; degree], mixed, decoding_to_edges]
            {
                let mut expected = values.clone();
                plain.decode(&mut expected);
                fast.decode(&mut values);
                assert!(values == expected);
            }
        }
    }
}
