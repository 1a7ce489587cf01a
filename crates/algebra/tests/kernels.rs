//! Every kernel that this machine can run, against its portable fallback.

use cotally_algebra::Gf128;
use cotally_algebra::kernels::{Aes, Cpu};
use fastrand::Rng;

fn blocks(count: usize, seed: u64) -> Vec<u128> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| rng.u128(..)).collect()
}

#[test]
fn aes_encrypts_the_zero_block_under_the_zero_key() {
    for cpu in Cpu::all() {
        let mut block = [1];
        Aes::on(cpu, 0).counter(0, &mut block);
        assert_eq!(block[0].swap_bytes(), 0x66e9_4bd4_ef8a_2c3b_884c_fa59_ca34_2b2e, "{cpu:?}");
    }
}

#[test]
fn aes_kernels_agree() {
    for length in 0..100 {
        let (key, input) = (blocks(2, length as u64), blocks(length, 1));
        let first = u64::from(u32::MAX) - 20;
        let run = |cpu| {
            let (aes, mut stream, mut hashes) =
                (Aes::on(cpu, key[0]), input.clone(), input.clone());
            aes.counter(first, &mut stream);
            aes.tweaked_hash(first, key[1], &input, &mut hashes);
            let (mut sums, mut totals) = (input.clone(), hashes.clone());
            aes.add_counter(first, &mut sums, &mut totals);
            (stream, hashes, sums, totals)
        };
        for cpu in Cpu::all() {
            assert_eq!(run(cpu), run(Cpu::PORTABLE), "{cpu:?}");
        }
    }
}

#[test]
fn carryless_kernels_agree() {
    for length in 0..40 {
        for (a, b) in [(blocks(length, 2), blocks(length + 3, 3)), (vec![!0; length], vec![!0; 9])]
        {
            let products = |cpu: Cpu| {
                let mut products = a.clone();
                cpu.binary_products(&mut products, &b);
                cpu.add_low_halves(&mut products, &b, [0, 1, 63][length % 3]);
                products
            };
            for cpu in Cpu::all() {
                assert_eq!(products(cpu), products(Cpu::PORTABLE), "{cpu:?}");
                assert_eq!(
                    cpu.carryless_dot(&a, &b),
                    Cpu::PORTABLE.carryless_dot(&a, &b),
                    "{cpu:?}"
                );
            }
        }
    }
}

#[test]
fn row_products_are_inner_products_and_the_last_row_may_be_short() {
    for (width, length) in [(1, 3), (2, 0), (6, 18), (7, 20), (64, 128), (128, 300), (128, 5)] {
        let (matrix, weights) = (blocks(length, 5), blocks(width, 6));
        let want = Vec::from_iter(matrix.chunks(width).map(|row| 9 ^ Gf128::dot(row, &weights).0));
        for cpu in Cpu::all() {
            let mut sums = vec![9; want.len()];
            cpu.add_row_products(&matrix, &weights, &mut sums);
            assert_eq!(sums, want, "{cpu:?}");
        }
    }
}

#[test]
fn transposition_swaps_rows_and_bits() {
    for (cpu, width) in
        Cpu::all().into_iter().flat_map(|cpu| [0, 2, 10, 12, 64].map(|width| (cpu, width)))
    {
        let before = blocks(128 * width, 4);
        let mut after = before.clone();
        cpu.transpose(&mut after);
        for (index, block) in after.iter().enumerate() {
            let (row, column) = (index / width, index % width);
            let want = (0..128).map(|bit| (before[bit * width + column] >> row & 1) << bit).sum();
            assert_eq!(*block, want, "{cpu:?}");
        }
    }
}

#[test]
fn lazy_addition_kernels_agree_where_carries_ripple() {
    const C: u64 = 12345;
    let words = [0, 1, C - 1, 1 << 63, (1 << 63) - 1, !C, !0 - 1, !0];
    let values = || words.into_iter().flat_map(move |low| words.map(|high| [low, high]));
    let pairs = values().flat_map(|a| values().map(move |x| (a, x)));
    let (a, x): (Vec<_>, Vec<_>) = pairs.filter(|(_, x)| x[1] != !0 || x[0] <= !C).skip(1).unzip();
    let run = |cpu: Cpu| {
        let mut sums = a.clone();
        cpu.add_lazily(&a, &x, C, &mut sums);
        sums
    };
    assert!(Cpu::all().into_iter().all(|cpu| run(cpu) == run(Cpu::PORTABLE)));
}
