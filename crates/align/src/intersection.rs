//! Private set intersection after Rindal and Schoppmann (ePrint 2021/266), with a reply that proves
//! each match to the sender. The steps are numbered as in `docs/spec/align.md`.

use algebra::{P128, PrimeField};
use bytemuck::{bytes_of, cast};
use mascot::fresh_vole;
use net::{Abort, Check, Mesh, Step};
use symmetric::{Hash, Prg};

use crate::{Keys, Terms};

pub const FIRST_HALVES: Step = Step::new("alignment: first halves of the sender's tags");
pub const MATCHES: Step = Step::new("alignment: number of matches");
pub const SECOND_HALVES: Step = Step::new("alignment: second halves of the matching tags");
pub const HALVES_ARE_THE_SENDERS: Check = Check("it claimed a common key that it cannot prove");
pub const HALVES_ARE_DISTINCT: Check = Check("it claimed a common key twice, or out of order");

/// For each key x, the h that places it in the store, and H(x).
struct Hashed {
    hs: Vec<P128>,
    values: Vec<P128>,
}

/// A key's tag, with one half first for sorting, and the key's place.
#[derive(Clone, Copy)]
struct Tag {
    half: u128,
    other_half: u128,
    place: u32,
}

pub(crate) fn as_receiver(pair: &mut Mesh, terms: &Terms, keys: Keys) -> Result<Vec<u32>, Abort> {
    let (sender, Hashed { hs, values }) = (1 - pair.me(), hashed(pair, keys, terms.receiver.rows)?); // 1
    let store = okvs::encode(&hs, &[values], terms.capacity, &mut Prg::from_entropy()); // 2
    let store = store.ok_or_else(|| {
        Abort::Local("the keys could not be aligned, by a chance below 2**-43".into())
    })?;
    advance(pair, 0.3)?;
    let shares = fresh_vole::for_values(pair, &store)?; // 3
    drop(store);
    advance(pair, 0.7)?;
    let mut tags = tags(pair, &hs, okvs::decode_all(&shares, &hs))?; // 4
    drop((shares, hs));

    let mut theirs = vec![0_u128; terms.sender.rows];
    pair.receive(sender, FIRST_HALVES, &mut theirs)?;
    keep_among(&mut tags, theirs); // 5
    let mut proofs = Vec::from_iter(tags.iter().map(|tag| tag.other_half));
    proofs.sort_unstable();
    pair.send(sender, MATCHES, &[proofs.len() as u64]);
    pair.send(sender, SECOND_HALVES, &proofs);
    Ok(places(&tags))
}

pub(crate) fn as_sender(pair: &mut Mesh, terms: &Terms, keys: Keys) -> Result<Vec<u32>, Abort> {
    let (receiver, Hashed { hs, values }) = (1 - pair.me(), hashed(pair, keys, terms.sender.rows)?); // 1
    advance(pair, 0.3)?;
    let (offset, shares) = fresh_vole::for_offset::<P128>(pair, terms.cells())?; // 3
    advance(pair, 0.7)?;
    // What the receiver decodes from its own shares, if its store gives H(y) for the key y.
    let mut decoded = okvs::decode_all(&shares, &hs);
    decoded.iter_mut().zip(values).for_each(|(share, value)| *share = offset * value - *share);
    let mut tags = tags(pair, &hs, decoded)?; // 4
    drop((shares, hs));
    pair.send(receiver, FIRST_HALVES, &Vec::from_iter(tags.iter().map(|tag| tag.half)));
    pair.flush()?;

    tags.iter_mut().for_each(|tag| std::mem::swap(&mut tag.half, &mut tag.other_half));
    tags.sort_unstable_by_key(|tag| tag.half);
    let mut count = [0_u64];
    pair.receive(receiver, MATCHES, &mut count)?;
    if count[0] > terms.receiver.rows as u64 {
        return Err(pair.malformed(receiver));
    }
    let mut proofs = vec![0_u128; count[0] as usize];
    pair.receive(receiver, SECOND_HALVES, &mut proofs)?;
    pair.require_of(receiver, HALVES_ARE_DISTINCT, proofs.is_sorted_by(|a, b| a < b))?; // 6
    proofs.dedup();
    let claimed = proofs.len();
    keep_among(&mut tags, proofs);
    pair.require_of(receiver, HALVES_ARE_THE_SENDERS, tags.len() == claimed)?;
    Ok(places(&tags))
}

/// Tosses the salt. Random keys fill the table to its public size.
fn hashed(pair: &mut Mesh, keys: Keys, rows: usize) -> Result<Hashed, Abort> {
    let salted = Hash::new("key").with(&pair.toss_coin()?.random::<[u8; 16]>());
    let digests = keys.bytes.chunks_exact(keys.width).map(|key| salted.clone().with(key).digest());
    let mut prg = Prg::from_entropy();
    let padded = digests.chain(std::iter::repeat_with(|| prg.random())).take(rows);
    let elements = |digest| cast::<_, [[u64; 2]; 2]>(digest).map(|words| P128::from_signed(&words));
    let (hs, values) = padded.map(|digest| elements(digest).into()).unzip::<P128, P128, _, _>();
    Ok(Hashed { hs, values })
}

/// Tosses w. They are sorted by their first halves, so their order tells nothing of the keys.
fn tags(pair: &mut Mesh, hs: &[P128], decoded: Vec<P128>) -> Result<Vec<Tag>, Abort> {
    let with_coin = Hash::new("tag").with(&pair.toss_coin()?.random::<[u8; 16]>());
    let tag = |(place, (&h, decoded))| {
        let [half, other_half] = cast(with_coin.clone().with(bytes_of(&[h, decoded])).digest());
        Tag { half, other_half, place }
    };
    let mut tags = Vec::from_iter((0..).zip(hs.iter().zip(decoded)).map(tag));
    tags.sort_unstable_by_key(|tag| tag.half);
    advance(pair, 0.9)?;
    Ok(tags)
}

/// `tags` are sorted. A peer's `halves` may not be.
fn keep_among(tags: &mut Vec<Tag>, mut halves: Vec<u128>) {
    halves.sort_unstable();
    let mut halves = halves.into_iter().peekable();
    tags.retain(|tag| {
        while halves.next_if(|&half| half < tag.half).is_some() {}
        halves.next_if_eq(&tag.half).is_some()
    });
}

fn places(tags: &[Tag]) -> Vec<u32> {
    let mut places = Vec::from_iter(tags.iter().map(|tag| tag.place));
    places.sort_unstable();
    places
}

fn advance(pair: &Mesh, fraction: f64) -> Result<(), Abort> {
    let control = &pair.party_list().control;
    control.set_progress(fraction);
    Ok(control.go_on()?)
}
