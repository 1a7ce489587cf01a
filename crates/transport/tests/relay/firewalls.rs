//! Three parties, each in a network namespace of its own, around a hub that routes between them.
//!
//! The hub has the relay and the proxy, and is a fresh namespace too, so the machine's own network is
//! never touched. Party 0 listens, party 1 can only dial out, and party 2 can dial only the proxy.
//! The test starts itself again for each of these roles.

use std::io::{self, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use cotally_transport::Channels;
use cotally_transport::relay::Proxy;
use cotally_transport::tls::{Endpoint, KeyPair, Listener};

use crate::support::*;

const TEST: &str = "firewalls::parties_behind_firewalls_meet";
const ROLE: &str = "COTALLY_TEST_ROLE";
const UNSHARE: [&str; 3] = ["unshare", "--map-root-user", "--net"];
const RELAY: &str = "10.9.9.9:443";
const PROXY: &str = "10.9.9.9:3128";

#[test]
fn parties_behind_firewalls_meet() {
    match env::var(ROLE).as_deref() {
        Ok("hub") => hub(),
        Ok(number) => member(number.parse().unwrap()),
        Err(_) => {
            let tools = "tinyproxy -v && ip link add type veth && nft add table t";
            if is_available(&[&UNSHARE[..], &["sh", "-c", tools]].concat()) {
                assert!(again(&UNSHARE, "hub").0.wait().unwrap().success());
            }
        }
    }
}

fn again(unshare: &[&str], role: &str) -> Process {
    let mut command = Command::new(unshare[0]);
    command.args(&unshare[1..]).arg(env::current_exe().unwrap()).args([TEST, "--exact"]);
    Process(command.env(ROLE, role).stdin(Stdio::piped()).spawn().unwrap())
}

fn sh(script: &str) {
    assert!(Command::new("sh").args(["-ec", script]).status().unwrap().success(), "{script}");
}

fn address_of(party: usize) -> String {
    format!("10.9.{party}.2:7000")
}

fn is_open(address: &str) -> bool {
    TcpStream::connect_timeout(&address.parse().unwrap(), Duration::from_millis(300)).is_ok()
}

fn hub() {
    sh("ip link set lo up; ip address add 10.9.9.9/32 dev lo");
    fs::write("/proc/sys/net/ipv4/ip_forward", "1").unwrap();
    let (_relay, _proxy) = (Relay::start(Listener::bind(RELAY).unwrap()), tinyproxy(PROXY, ""));
    let keys = [(); 3].map(|()| KeyPair::generate().pkcs8().to_vec()).concat();
    let namespace = |process: &str| fs::read_link(format!("/proc/{process}/ns/net")).unwrap();
    let members = [0, 1, 2].map(|n| {
        let mut member = again(&["unshare", "--net"], &n.to_string());
        let id = member.0.id().to_string();
        until(|| namespace(&id) != namespace("self"));
        sh(&format!(
            "ip link add hub{n} type veth peer name uplink netns {id}
             ip address add 10.9.{n}.1/24 dev hub{n}; ip link set hub{n} up"
        ));
        member.0.stdin.take().unwrap().write_all(&keys).unwrap();
        member
    });
    for mut member in members {
        assert!(member.0.wait().unwrap().success());
    }
}

fn member(me: usize) {
    // The keys come once the hub has laid the cable.
    let mut keys = Vec::new();
    io::copy(&mut io::stdin(), &mut keys).unwrap();
    let keys = Vec::from_iter(keys.chunks(keys.len() / 3).flat_map(KeyPair::from_pkcs8));
    let new = "tcp flags & (syn | ack) == syn";
    let chain = |hook: &str, rule: &str| {
        sh(&format!(
            "nft 'add table t; add chain t {hook} {{ type filter hook {hook} priority 0; }}'
             nft 'add rule t {hook} {new} {rule} drop'"
        ));
    };
    if me > 0 {
        chain("input", "");
    }
    if me == 2 {
        chain("output", "tcp dport != 3128");
    }
    let listener = Listener::bind("0.0.0.0:7000").unwrap();
    sh(&format!(
        "ip address add 10.9.{me}.2/24 dev uplink; ip link set uplink up
         ip route add default via 10.9.{me}.1"
    ));
    let mut endpoints = [0, 1, 2].map(|party| Endpoint::relayed(RELAY, keys[party].public()));
    endpoints[0] = Endpoint::direct(address_of(0), keys[0].public());
    for endpoint in endpoints.iter_mut().filter(|_| me == 2) {
        endpoint.proxy = Some(Proxy { address: PROXY.into(), authorization: None });
    }
    let mut channels = party(me, listener, &keys[me], &endpoints, LONG);
    let _first = channels.open().unwrap();
    // All are up now, so only a firewall can be in the way.
    match me {
        0 => assert!(!is_open(&address_of(1)) && !is_open(&address_of(2))),
        1 => until(|| is_open(&address_of(0))),
        _ => assert!(!is_open(RELAY) && !is_open(&address_of(0))),
    }
    converse(channels, me, 3);
}
