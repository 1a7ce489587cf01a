//! What AES, the transform and TLS cost here, with both cores busy as in a run of two parties.
//!
//! `cargo bench -p cotally-net --bench floors`

use std::hint::black_box;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use algebra::Modulus;
use algebra::kernels::{Aes, Ntt};
use cotally_net::{Channels, Mesh, PartyList, Step};
use transport::tls::{Endpoint, KeyPair, Listener, TlsChannels};

const DATA: Step = Step::new("data");
const DEGREE: usize = 1 << 14;
const MESSAGE: usize = 1 << 17;

fn nanoseconds_each(count: usize, mut work: impl FnMut()) -> f64 {
    let start = Instant::now();
    (0..count).for_each(|_| work());
    start.elapsed().as_secs_f64() * 1e9 / count as f64
}

fn measure(mesh: &mut Mesh) -> [f64; 3] {
    let (aes, mut blocks) = (Aes::new(1), [0; 512]);
    let block = nanoseconds_each(1 << 20, || aes.counter(0, black_box(&mut blocks))) / 512.0;
    let prime = Modulus::ntt_primes(Ntt::VECTOR_BITS, DEGREE).next().unwrap();
    let (ntt, mut row) = (Ntt::new(prime, DEGREE), vec![1; DEGREE]);
    let transform = nanoseconds_each(1 << 15, || ntt.forward(black_box(&mut row)));
    let (peer, mut message) = (1 - mesh.me(), vec![0_u8; MESSAGE]);
    mesh.agree(&[]).unwrap();
    mesh.send(peer, DATA, &message);
    let byte = nanoseconds_each(1 << 14, || {
        mesh.send(peer, DATA, &message);
        mesh.receive(peer, DATA, &mut message).unwrap();
    });
    mesh.finish().unwrap();
    [block, transform / 1e3, byte / MESSAGE as f64]
}

fn main() {
    let own = [(); 2].map(|()| (Listener::bind("127.0.0.1:0").unwrap(), KeyPair::generate()));
    let endpoint =
        |(port, key): &(Listener, KeyPair)| Endpoint::direct(port.address(), key.public());
    let endpoints = Vec::from_iter(own.iter().map(endpoint));
    let parties = own.into_iter().enumerate().map(|(me, (listener, key))| {
        let party_list = PartyList {
            names: vec!["a".into(), "b".into()],
            me,
            timeout: None,
            control: Arc::default(),
        };
        let mut channels =
            TlsChannels::new(listener, key, endpoints.clone(), party_list.clone()).unwrap();
        thread::spawn(move || measure(&mut Mesh::new(channels.open().unwrap(), party_list)))
    });
    for party in Vec::from_iter(parties) {
        let [block, transform, byte] = party.join().unwrap();
        println!(
            "{block:.2} ns an AES block, {transform:.1} µs a transform, {byte:.2} ns a byte sent and one received"
        );
    }
}
