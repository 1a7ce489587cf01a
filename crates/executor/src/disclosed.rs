//! What `disclose` works out from rows that everyone has seen.

use algebra::{PrimeField, invert_all};
use bytemuck::cast_slice;
use ir::Function;
use symmetric::Hash;

pub fn of_rows<F: PrimeField>(
    function: Function,
    context: &[u8],
    values: &[F],
    width: usize,
) -> Vec<F> {
    let rows = values.chunks(width);
    if let Function::Hash = function {
        let hash = Hash::new("ciphertext").with(context);
        return rows.map(|row| hash.clone().with(cast_slice(row)).element()).collect();
    }
    let mut products = Vec::from_iter(rows.map(|row| row.iter().fold(F::ONE, |all, &x| all * x)));
    if let Function::InverseProduct = function {
        // One zero would spoil the whole batch.
        if products.contains(&F::ZERO) {
            return products.into_iter().map(F::inverse).collect();
        }
        invert_all(&mut products);
    }
    products
}
