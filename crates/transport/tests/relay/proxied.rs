//! Through tinyproxy, on loopback.

use cotally_transport::relay::Proxy;
use cotally_transport::tls::{Endpoint, KeyPair};

use crate::support::*;

const LOGIN: &str = "BasicAuth north secret";

fn through(address: &str, authorization: Option<&str>, endpoints: &mut [Endpoint]) {
    let proxy = Proxy { address: address.into(), authorization: authorization.map(Into::into) };
    endpoints.iter_mut().for_each(|endpoint| endpoint.proxy = Some(proxy.clone()));
}

#[test]
fn a_proxy_with_a_login_leads_to_the_relay_and_to_a_party_that_listens() {
    if !is_available(&["tinyproxy", "-v"]) {
        return;
    }
    let relay = Relay::start(port());
    let (keys, ports) = ([(); 3].map(|()| KeyPair::generate()), [(); 3].map(|()| port()));
    let address = port().address().to_string();
    let _proxy = tinyproxy(&address, LOGIN);
    let mut endpoints = keys.each_ref().map(|key| Endpoint::relayed(&relay.address, key.public()));
    endpoints[0] = Endpoint::direct(ports[0].address(), keys[0].public());
    through(&address, Some("Basic bm9ydGg6c2VjcmV0"), &mut endpoints);
    assert!(!format!("{endpoints:?}").contains("bm9y"));
    let parties = ports.into_iter().enumerate();
    converse_all(parties.map(|(me, port)| party(me, port, &keys[me], &endpoints, LONG)).collect());
}

#[test]
fn a_run_outlives_its_proxy() {
    if !is_available(&["tinyproxy", "-v"]) {
        return;
    }
    let (relay, address) = (Relay::start(port()), port().address().to_string());
    let mut proxy = Some(tinyproxy(&address, ""));
    let (keys, mut endpoints) = pair_at(&relay.address);
    through(&address, None, &mut endpoints);
    survive(&keys, &endpoints, || {
        drop(proxy.take());
        proxy = Some(tinyproxy(&address, ""));
    });
}

#[test]
fn a_proxys_refusal_is_named() {
    if !is_available(&["tinyproxy", "-v"]) {
        return;
    }
    let (keys, mut endpoints) = pair_at(&port().address().to_string());
    for (settings, expected) in [
        (LOGIN, "wants a name and a password"),
        ("ConnectPort 443", "does not allow connections to 127.0.0.1"),
        ("", "could not reach 127.0.0.1"),
    ] {
        let address = port().address().to_string();
        let _proxy = tinyproxy(&address, settings);
        through(&address, None, &mut endpoints);
        assert_fails(0, &keys[0], &endpoints, expected);
    }
    let relay = Relay::start(port());
    through(&relay.address, None, &mut endpoints);
    assert_fails(0, &keys[0], &endpoints, "does not answer as a proxy does");
}
