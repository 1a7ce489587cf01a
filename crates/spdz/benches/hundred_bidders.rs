//! The online phase of the thesis's second-price auction, with a party for each bidder.
//!
//! The material is dealt, and the parties are threads of this process. Run it as
//! `cargo bench -p cotally-spdz --bench hundred_bidders -- PARTIES`.

#[expect(dead_code)]
#[path = "../tests/protocols/dealer.rs"]
mod dealer;

use std::time::{Duration, Instant};

use algebra::{Field, P128};
use cotally_spdz::compare::Masking;
use cotally_spdz::input::Request;
use cotally_spdz::*;
use net::testing::World;
use net::{Abort, Mesh};

type F = P128;
const BITS: usize = 32;

fn bid_of(party: usize) -> u64 {
    (party as u64 + 1) * 2_654_435_761 % (1 << BITS)
}

/// Among some bidders: the highest bid, the second highest, and who made the highest.
type Standing = [Share<F>; 3];

/// Whether the first of each pair is the lower.
async fn lower(
    online: &Online<'_, F>,
    masking: Masking,
    pairs: impl Iterator<Item = (Share<F>, Share<F>)>,
) -> Result<Vec<Share<F>>, Abort> {
    let signs = online.shift_right(&Vec::from_iter(pairs.map(|(x, y)| x - y)), masking).await?;
    Ok(signs.into_iter().map(|sign| -sign).collect())
}

async fn auction(
    online: &Online<'_, F>,
    masking: Masking,
    bids: Vec<Share<F>>,
) -> Result<Standing, Abort> {
    let alone = |(party, bid)| [bid, Share::ZERO, online.one() * F::from_u64(party as u64)];
    let mut standings = Vec::from_iter(bids.into_iter().enumerate().map(alone));
    while standings.len() > 1 {
        let (pairs, odd) = standings.as_chunks::<2>();
        let swap = lower(online, masking, pairs.iter().map(|[x, y]| (x[0], y[0]))).await?;
        let change = |i: usize| (swap[i / 3], pairs[i / 3][1][i % 3] - pairs[i / 3][0][i % 3]);
        let changes = online.multiply(3 * pairs.len(), change).await?;
        let winner = |i: usize| std::array::from_fn(|at| pairs[i][0][at] + changes[3 * i + at]);
        let mut next: Vec<Standing> = (0..pairs.len()).map(winner).collect();
        let beaten = |i: usize| pairs[i][1][0] - changes[3 * i];
        let rises =
            lower(online, masking, (0..next.len()).map(|i| (next[i][1], beaten(i)))).await?;
        let rises = online.multiply(next.len(), |i| (rises[i], beaten(i) - next[i][1])).await?;
        next.iter_mut().zip(rises).for_each(|(standing, rise)| standing[1] += rise);
        next.extend(odd);
        standings = next;
    }
    Ok(standings[0])
}

/// Gives the price and winner, the online phase's start and end, and its rounds and bytes.
fn party(mesh: &mut Mesh) -> Result<(Vec<F>, [Instant; 2], net::Effort), Abort> {
    let (me, parties) = (mesh.me(), mesh.parties());
    let masking = Masking::new::<F>(BITS, BITS, Security::DEFAULT, parties, 2 * parties).unwrap();
    dealer::dealt(mesh, &[], |party, stock, _| {
        let (script, comparisons) = (masking.shift_script(), 2 * (parties - 1));
        let products: usize = script.rounds.iter().map(|round| round.products).sum();
        stock.reserve_paddings(party, script.padding.unwrap(), comparisons)?;
        stock.reserve_bits(party, comparisons * script.bits)?;
        stock.reserve_triples(party, comparisons * (products + 2))?;
        party.mesh.toss_coin()?;

        let (start, before) = (Instant::now(), party.mesh.effort());
        let online = Online::new(party, stock);
        let requests =
            Vec::from_iter((0..parties).map(|owner| Request { owner, count: 1, maximum: None }));
        let bids = online.input(&requests, &[vec![F::from_u64(bid_of(me))]])?.concat();
        let standing = online.run_alone(auction(&online, masking, bids))?;
        let outputs = online.output(&[(&standing[1..], None)])?.remove(0).unwrap();
        Ok((outputs, [start, Instant::now()], party.mesh.effort() - before))
    })
}

fn main() {
    let parties = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(100);
    let results = World::new(parties).timeout(Duration::from_secs(3600)).run(party).values();
    let mut order = Vec::from_iter(0..parties);
    order.sort_by_key(|&party| std::cmp::Reverse(bid_of(party)));
    let expected = [bid_of(order[1]), order[0] as u64].map(F::from_u64);
    assert!(results.iter().all(|(outputs, ..)| *outputs == expected));

    let start = results.iter().map(|(_, times, _)| times[0]).min().unwrap();
    let seconds =
        (results.iter().map(|(_, times, _)| times[1]).max().unwrap() - start).as_secs_f64();
    let bytes = results.iter().map(|(.., effort)| effort.bytes).sum::<u64>() / parties as u64;
    let rounds = results[0].2.rounds;
    println!("{parties} parties: {seconds:.2} s online, {rounds} rounds, {bytes} bytes a party");
}
