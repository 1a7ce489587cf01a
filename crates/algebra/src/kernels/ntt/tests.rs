//! Every vector kernel against its portable fallback, which the ring's tests compare with big
//! integers.

use fastrand::Rng;

use super::*;

/// Random rows, and rows of extremes in patterns that make the sums of each level grow.
fn rows(limit: u64, degree: usize, rng: &mut Rng) -> Vec<Vec<u64>> {
    let mut rows = vec![vec![0; degree], vec![limit - 1; degree], vec![limit / 2; degree]];
    for bit in 0..degree.ilog2() {
        rows.push((0..degree).map(|i| (i as u64 >> bit & 1) * (limit - 1)).collect());
    }
    for _ in 0..3 {
        rows.push((0..degree).map(|_| rng.u64(..limit)).collect());
        rows.push((0..degree).map(|_| rng.u64(..2) * (limit - 1)).collect());
    }
    rows
}

#[test]
fn vector_kernels_agree() {
    let mut rng = Rng::with_seed(1);
    for (bits, degree) in [(50, 64), (50, 128), (14, 256), (47, 512), (50, 8192), (50, 16384)] {
        let q = Modulus::ntt_primes(bits, degree).next().unwrap();
        let portable = Ntt::on(Cpu::PORTABLE, q, degree);
        let (ntts, tables) = (
            Cpu::all().into_iter().map(|cpu| (cpu, Ntt::on(cpu, q, degree))),
            float::Tables::new(
                portable.modulus,
                &Vec::from_iter(portable.roots.iter().map(|root| root.value())),
            ),
        );
        let (ntts, residues): (Vec<_>, _) = (ntts.collect(), rows(q, degree, &mut rng));
        let limbs = rows(1 << Ntt::VECTOR_BITS, degree, &mut rng);
        let varied: Vec<_> = limbs.iter().map(|limb| (&limb[..], rng.u64(..q))).collect();
        let largest = [(&limbs[1][..], q / 2); 32];
        // The largest products of either sign, and then any.
        let all = |words: &[&Vec<u64>]| {
            Vec::from_iter(words.iter().flat_map(|row| row.iter().map(|&word| Limb::new(word))))
        };
        let weighing = |factors, constant| Weights::new(portable.modulus, factors, constant);
        let weighed = [
            (all(&[&limbs[0]; 21]), weighing(vec![q / 2; 21], q / 2)),
            (all(&[&limbs[1]; 10]), weighing(vec![q / 2; 10], q / 2 + 1)),
            (all(&Vec::from_iter(&limbs)), weighing(varied.iter().map(|term| term.1).collect(), 1)),
        ];
        for row in &residues {
            let (top, random) = (&residues[1], &residues[residues.len() - 2]);
            for job in [
                Job::Forward,
                Job::Inverse,
                Job::Mul(top),
                Job::Mul(random),
                Job::AddProduct(top, top),
                Job::AddProduct(row, random),
                Job::Product(top, row),
                Job::Product(row, random),
                Job::Combine { own: None, terms: &varied, constant: q - 1 },
                Job::Combine { own: Some(q / 2), terms: &largest, constant: q / 2 },
                Job::Weigh { adds: true, limbs: &weighed[0].0, weights: &weighed[0].1 },
                Job::Weigh { adds: true, limbs: &weighed[1].0, weights: &weighed[1].1 },
                Job::Weigh { adds: false, limbs: &weighed[2].0, weights: &weighed[2].1 },
            ] {
                let after = |kernel: &dyn Fn(&mut [u64])| {
                    let mut row = row.clone();
                    kernel(&mut row);
                    row
                };
                let want = after(&|row| portable.run(job, row));
                assert!(after(&|row| lanes::emulated::eight(&tables, job, row)) == want);
                for (cpu, ntt) in &ntts[1..] {
                    assert!(after(&|row| ntt.run(job, row)) == want, "{cpu:?}");
                }
            }
        }
    }
}

#[test]
fn transforms_for_large_primes_agree() {
    let mut rng = Rng::with_seed(2);
    for (bits, degree) in [(62, 64), (51, 128), (62, 4096)] {
        let q = Modulus::ntt_primes(bits, degree).next().unwrap();
        let ntts = Vec::from_iter(Cpu::all().into_iter().map(|cpu| Ntt::on(cpu, q, degree)));
        for (row, job) in rows(q, degree, &mut rng)
            .iter()
            .flat_map(|row| [(row, Job::Forward), (row, Job::Inverse)])
        {
            let after = |ntt: &Ntt| {
                let mut row = row.clone();
                ntt.run(job, &mut row);
                row
            };
            assert!(ntts[1..].iter().all(|ntt| after(ntt) == after(&ntts[0])));
        }
    }
}
