//! Party 1 bets on party 0's shares of x, by errors in its cross terms.

use net::COIN;
use net::testing::World;

use super::*;
use crate::Shape;
use crate::tinyot::buckets::{PRODUCTS, PRODUCTS_ARE_RIGHT};
use crate::tinyot::leaky::CROSS_TERMS;
use crate::tinyot::merge::Rotation;
use crate::tinyot::places::Places;
use crate::tinyot::product_test::sum_columns;
use crate::tinyot::sizing::Batch;

#[test]
fn the_buckets_are_drawn_after_the_bets_and_the_columns_weights_after_their_sums() {
    let run = World::new(2).run(|mesh| set_up(mesh).map(drop));
    let mut steps = run.sent_by(0);
    steps.retain(|step| [CROSS_TERMS, COIN, PRODUCTS].contains(step));
    steps.dedup();
    assert_eq!(steps, [CROSS_TERMS, COIN, PRODUCTS, COIN]);
}

/// A test of the columns' sums alone would let one guess win all the equal bets of a bucket.
#[test]
fn equal_errors_in_one_bucket_do_not_cancel() {
    let places = Places { shape: Shape::AND, batch: Batch { rows: 5, len: 448 } };
    let bits = Bits::clear(Plain::filled(false, places.bits()));
    let sums = |rows: [usize; 2]| {
        let mut coin = Prg::from_seed(1);
        let rotation = Rotation::new(places, &mut coin);
        // However they are rotated, each column then has the same error twice.
        let error = |at: usize| u128::from(rows.contains(&(at / 448))) << 1;
        let mut products = Vec::from_iter((0..5 * 448).map(error));
        let (_, weighted) = sum_columns(&rotation, &mut coin, &bits, &mut products);
        (products[..448] == [0; 448], weighted)
    };
    for rows in [[0, 1], [0, 4], [1, 2], [3, 4]] {
        let (do_columns_cancel, weighted) = sums(rows);
        assert!(do_columns_cancel && weighted.0 != 0);
    }
}

#[test]
fn many_bets_in_any_one_row_are_lost() {
    // Each row of the shortest batch is one message.
    for row in 0..5 {
        let bets = move |message: Message| {
            let error = u8::from(message.number == row);
            message.bytes.iter_mut().step_by(9).for_each(|byte| *byte ^= error);
        };
        let world = World::new(2).tamper_towards(1, 0, CROSS_TERMS, bets);
        world.run(|mesh| set_up(mesh).map(drop)).assert_caught(PRODUCTS_ARE_RIGHT);
    }
}
