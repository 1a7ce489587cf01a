mod cheating;
mod clear;
mod honest;
mod sweep;
mod tables;

use boolean::{Bits, Plain, TinyOt};
use net::{Abort, Mesh};
use spdz::Security;

use crate::{Cipher, Needs, planes};

fn hex(digits: &str) -> Vec<u8> {
    let byte = |at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}

fn made_up(seed: u128, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    symmetric::Prg::from_seed(seed).fill_bytes(&mut bytes);
    bytes
}

/// The planes of values that lie end to end.
fn to_planes(values: &[u8], width: usize) -> Vec<Bits> {
    let plane = |at: usize| values.chunks(width).map(|x| x[at / 8] >> (at % 8) & 1 == 1).collect();
    (0..8 * width).map(plane).map(Bits::clear).collect()
}

fn to_values(planes: &[Bits]) -> Vec<u8> {
    let byte = |of, planes: &[Bits]| {
        planes.iter().rfold(0, |byte, plane| byte << 1 | u8::from(plane.plain().get(of)))
    };
    (0..planes[0].len()).flat_map(|of| planes.chunks(8).map(move |each| byte(of, each))).collect()
}

fn in_clear(cipher: Cipher, keys: &[u8], blocks: &[u8]) -> Vec<u8> {
    let keys = to_planes(keys, cipher.key_bytes());
    to_values(&cipher.encrypt_in_clear(&keys, &to_planes(blocks, cipher.block_bytes())))
}

fn set_up(mesh: &mut Mesh, demand: &boolean::Demand) -> Result<TinyOt, Abort> {
    TinyOt::set_up(mesh, Security::DEFAULT, demand.clone())
}

/// Clear planes as secret ones, with random shares.
fn hide(mesh: &mut Mesh, party: &mut TinyOt, planes: &[Bits]) -> Result<Vec<Bits>, Abort> {
    let masks = party.input_masks(mesh, &Vec::from_iter(planes.iter().map(|x| (0, x.len()))))?;
    let mine = Plain::concat(planes.iter().filter(|_| mesh.me() == 0).map(Bits::plain));
    Ok(party.input(mesh, masks, &mine)?.0)
}

fn reveal(mesh: &mut Mesh, party: &mut TinyOt, planes: &[Bits]) -> Result<Vec<u8>, Abort> {
    let all = Bits::clear(party.reveal(mesh, &Bits::concat(planes))?);
    Ok(to_values(&all.split(planes.iter().map(Bits::len))))
}

/// Runs `work` under a key that holds what `needs` says and can make no more. Sees that the rounds
/// and bytes are as foretold and that nothing is left over, and reveals the result.
fn exactly(
    mesh: &mut Mesh,
    needs: &Needs,
    inputs: &[Bits],
    work: impl Fn(&mut Mesh, &mut TinyOt, &[Bits]) -> Result<Vec<Bits>, Abort>,
) -> Result<Vec<u8>, Abort> {
    let mut demand = needs.demand.clone();
    demand.random += Bits::concat(inputs).len();
    let saved = set_up(mesh, &demand)?.save(mesh, &demand)?;
    let party = &mut TinyOt::restore(mesh, Security::DEFAULT, &demand, &mut &saved[..]).unwrap();
    let inputs = hide(mesh, party, inputs)?;

    let before = (mesh.rounds(), party.spent().rounds, mesh.bytes_sent());
    let results = work(mesh, party, &inputs)?;
    let (rounds, making) = (mesh.rounds() - before.0, party.spent().rounds - before.1);
    assert_eq!((rounds - making, making), (needs.online_rounds, needs.making_rounds));
    let sent = (mesh.bytes_sent() - before.2) / party.peers() as u64;
    assert!((needs.bytes..needs.bytes + 32 * rounds).contains(&sent), "{sent} for {needs:?}");
    let results = reveal(mesh, party, &results)?;

    assert!(!party.holds_material());
    Ok(results)
}

#[test]
fn planes_spell_bytes_at_any_length() {
    for len in [1, 63, 64, 65, 200] {
        let bytes = made_up(1, len);
        let sliced = planes::from_bytes(&bytes, 8);
        assert_eq!(to_values(&sliced), bytes);
        assert_eq!(planes::to_bytes(sliced.iter().map(Bits::plain)), bytes);
    }
}
