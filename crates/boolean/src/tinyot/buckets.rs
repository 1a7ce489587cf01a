//! The steps that make a batch of triples.
//!
//! A batch is some rows of equal length. A coin rotates each row, and a column is then a bucket.

use std::mem::take;

use net::{Abort, Check, Mesh, Step};
use spdz::Security;
use symmetric::Prg;

use super::merge::{Buckets, Rotation};
use super::places::Places;
use super::product_test::sum_columns;
use super::zero_test::{secret_rounds, sums_to_zero};
use super::{TinyOt, Triples};
use crate::{Bits, Plain, exchange};

/// The differences of the rows' y, and then the masked sums of their products.
pub const PRODUCTS: Step = Step::new("TinyOT: masked products");
pub const PRODUCTS_ARE_RIGHT: Check = Check("an AND triple is wrong");

/// Those after the authentication: the cross terms, two coins and the masked products; and then the
/// test, with the check of MACs.
pub(super) fn batch_rounds(security: Security, parties: usize, is_first: bool) -> u64 {
    4 + if is_first { 3 } else { secret_rounds(security, parties) }
}

/// What a batch works in. It serves the next batch too.
#[derive(Default)]
pub(super) struct Memory {
    pub bits: Bits,
    products: Vec<u128>,
}

impl TinyOt {
    /// `for_test` holds triples with which to test it in secret. Only the first batch has none.
    /// Also gives so many `random` bits, which take no rounds of their own.
    pub(super) fn batch(
        &mut self,
        mesh: &mut Mesh,
        places: Places,
        random: usize,
        for_test: Option<Triples>,
        memory: &mut Memory,
    ) -> Result<(Buckets, Bits), Abort> {
        let shares = Plain::random(&mut Prg::from_entropy(), places.bits() + random);
        let mut bits = self.commit_over(mesh, shares, take(&mut memory.bits))?;
        let (random, count) = (bits.take(random), places.product(places.batch.rows, 0));
        if memory.products.len() < count {
            memory.products = vec![0; count];
        }
        self.multiply_rows(mesh, places, &bits, &mut memory.products)?;

        // All bets have been placed before anyone knows the buckets.
        let mut coin = mesh.toss_coin()?;
        let rotation = Rotation::new(places, &mut coin);
        let (masked, of_products) = sum_columns(&rotation, &mut coin, &bits, &mut memory.products);
        let differences = rotation.differences(&bits);
        let all = exchange::broadcast(mesh, PRODUCTS, &Plain::concat([&differences, &masked]))?;
        for (peer, party) in mesh.peers().enumerate() {
            self.log_differences(&rotation, &bits, peer, all[party].words());
        }
        let mut sums = exchange::sum(all);
        let corrections = sums.slice(differences.len()..sums.len());
        sums.resize(differences.len());

        let mut coin = mesh.toss_coin()?;
        let residue = of_products
            + self.weigh_columns(
                &rotation,
                &mut coin,
                &corrections,
                &mut bits,
                &mut memory.products,
            );
        PRODUCTS_ARE_RIGHT.require(match for_test {
            Some(triples) => {
                let masks = bits.slice(places.residue()..places.bits());
                self.secretly_sums_to_zero(mesh, residue, masks, triples)?
            }
            None => sums_to_zero(mesh, residue)?,
        })?;
        self.check(mesh)?;
        Ok((Buckets::new(rotation, bits, sums), random))
    }
}
