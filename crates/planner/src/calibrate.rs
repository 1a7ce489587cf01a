//! How this machine compares with the one on which the protocols' costs were measured.

use std::hint::black_box;
use std::sync::LazyLock;
use std::time::Instant;

use algebra::kernels::Aes;
use algebra::{Field, P128};

use crate::Protocol;

/// About what the probes take on that machine, which `benchmarks/README.md` describes.
const AES_SECONDS: f64 = 42e-6;
const PRODUCT_SECONDS: f64 = 80e-6;

/// How many times longer AES, and field products, take here.
static SLOWNESS: LazyLock<(f64, f64)> = LazyLock::new(|| {
    let (aes, mut blocks) = (Aes::new(0), [0; 512]);
    let mut values = [P128::from_u64(3).inverse(); 256];
    let aes_seconds = typical(|| (0..64).for_each(|i| aes.counter(i, black_box(&mut blocks))));
    let product_seconds = typical(|| {
        (0..48).for_each(|_| black_box(&mut values).iter_mut().for_each(|x| *x = *x * *x));
    });
    (aes_seconds / AES_SECONDS, product_seconds / PRODUCT_SECONDS)
});

/// The median of a few runs, which passes over those that were interrupted.
fn typical(mut probe: impl FnMut()) -> f64 {
    let mut seconds = [(); 15].map(|()| {
        let start = Instant::now();
        probe();
        start.elapsed().as_secs_f64()
    });
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

/// How many times longer the protocol computes here. It takes about 2 ms to find out.
pub fn slowness(protocol: Protocol) -> f64 {
    let (aes, products) = *SLOWNESS;
    match protocol {
        // A quarter of MASCOT's time is our AES. TLS and the kernel follow the scalar units.
        Protocol::Mascot => 0.25 * aes + 0.75 * products,
        Protocol::LowGear | Protocol::HighGear => products,
    }
}
