//! No peer decides what another party's security rests on.

use bytemuck::bytes_of;

use super::*;
use crate::negotiate::PRICES;
use planner::Estimate;

/// What each party settles on, and whether it may use LPN. Only party 0 rules anything out, and
/// party 1 claims that MASCOT would take it two years and LowGear one.
fn negotiated(ruled_out: RuledOut) -> Vec<(Estimate, bool)> {
    let inflate = |message: Message| {
        let prices = message.bytes.chunks_mut(message.value_bytes).zip([1_u64 << 46, 1 << 45]);
        prices.for_each(|(price, time)| price[..16].copy_from_slice(bytes_of(&[time; 2])));
    };
    let product = json!([{"op": "mul", "a": 0, "b": 1}]);
    let code = code(1, true, product, json!([{"value": 2}])).unwrap();
    let run = World::new(3).tamper(1, PRICES, inflate).run_owning(|mesh, channels| {
        let ruled_out = if mesh.me() == 0 { ruled_out } else { RuledOut::default() };
        let options = Options { protocol: None, ruled_out, ..MASCOT };
        let mut session = Session::on(mesh, channels, options, None);
        Ok((split(session.negotiate(&code))?.unwrap(), session.mesh.allows_lpn))
    });
    run.values()
}

#[test]
fn false_prices_do_not_force_highgear() {
    for (estimate, allows_lpn) in negotiated(RuledOut::default()) {
        assert_eq!((estimate.chosen.protocol, allows_lpn), (Protocol::LowGear, true));
        assert_eq!(estimate.alternatives[0].protocol, Protocol::HighGear);
    }
}

#[test]
fn what_one_party_rules_out_no_price_brings_back() {
    for (estimate, allows_lpn) in negotiated(RuledOut { lpn: true, lattices: true }) {
        assert_eq!((estimate.chosen.protocol, allows_lpn), (Protocol::Mascot, false));
        assert!(estimate.assumptions.iter().all(|text| !text.contains("learning")));
    }
}
