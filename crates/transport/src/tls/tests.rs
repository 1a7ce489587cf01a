//! Peers that the public interface cannot make.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use mio::Poll;
use mio::net::TcpStream;
use rustls::sign::CertifiedKey;
use rustls::{ClientConnection, ServerConnection};

use super::handshake::Handshake;
use super::{Endpoint, KeyPair, Listener, TlsChannels, config};
use crate::{Channels, Error, Fault, PartyList};

/// Runs one real party, while the other signs with `forged` if given and says `hello`.
fn meet(real: usize, forged: Option<KeyPair>, hello: &[u8]) -> Result<(), Error> {
    let keys = [KeyPair::generate(), KeyPair::generate()];
    let [listener, mocks] = [(); 2].map(|()| Listener::bind("127.0.0.1:0").unwrap());
    let address = listener.address();
    let endpoints = (0..2).map(|party| {
        let address = if party == real { address } else { mocks.address() };
        Endpoint::direct(address, keys[party].public())
    });
    let (names, timeout) = (vec!["a".into(), "b".into()], Some(Duration::from_secs(2)));
    let party_list = PartyList { names, me: real, timeout, control: Arc::default() };
    let mut channels =
        TlsChannels::new(listener, keys[real].clone(), endpoints.collect(), party_list)?;
    let party = thread::spawn(move || channels.open().map(drop));

    let (mut own, peer) = (keys[1 - real].clone(), keys[real].public());
    if let Some(forged) = forged {
        let (claimed, held) = (own.signer.cert.clone(), Arc::clone(&forged.signer.key));
        own.signer = Arc::new(CertifiedKey::new(claimed, held));
    }
    let (socket, tls) = if real == 0 {
        mocks.socket.set_nonblocking(false).unwrap();
        let socket = mocks.socket.accept().unwrap().0;
        socket.set_nonblocking(true).unwrap();
        let tls = ServerConnection::new(config::for_answering(&own, vec![peer]));
        (TcpStream::from_std(socket), tls.unwrap().into())
    } else {
        let tls = ClientConnection::new(config::for_dialling(&own, peer), address.ip().into());
        (TcpStream::connect(address).unwrap(), tls.unwrap().into())
    };
    let poll = Poll::new().unwrap();
    let mut mock = Handshake::new(socket, tls, poll.registry()).unwrap();
    let mut hello = Some(hello);
    while !party.is_finished() {
        if mock.advance().is_ok() && mock.link.peer_key().is_some() {
            mock.link.write(hello.take().as_slice());
        }
        thread::sleep(Duration::from_millis(1));
    }
    party.join().unwrap()
}

#[test]
fn showing_a_key_without_holding_it_is_not_enough() {
    let hello = &[&b"cotally\0\x03"[..], &[0; 40]].concat();
    for real in 0..2 {
        assert_eq!(meet(real, None, hello), Ok(()));
        let outcome = meet(real, Some(KeyPair::generate()), hello);
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains("not the one on its card"), "{message}");
    }
}

#[test]
fn another_wire_version_is_named() {
    for (real, other) in [(0, "b"), (1, "a")] {
        let outcome = meet(real, None, b"cotally\0\xff\0\0\0\0\0\0\0");
        let Err(Error::Peer { peer, fault: Fault::Disagrees(why) }) = outcome else {
            panic!("{outcome:?}");
        };
        assert!(peer == other && why.contains("version"));
    }
}

#[test]
fn a_new_connection_can_neither_replace_nor_skip_what_was_sent() {
    let frame =
        |kind: u8, number: u8, data: &[u8]| [&[number, 0, 0, 0, 0, 0, 0, kind], data].concat();
    let resumed = |start, data: &[u8]| {
        let later = [frame(2, start, b""), frame(1, data.len() as u8, data)].concat();
        super::hostile::read_from(&[frame(1, 12, b"commitment"), later])
    };
    assert_eq!(resumed(0, b"REPLACEDIT!"), (b"commitment!".to_vec(), false));
    assert_eq!(resumed(10, b"!"), (b"commitment!".to_vec(), false));
    assert_eq!(resumed(11, b"!"), (b"commitment".to_vec(), true));
}

#[test]
fn a_process_that_is_in_a_run_with_another_is_not_joined() {
    let hello = [&b"cotally\0\x03"[..], &[0; 23], &[7; 16], &[0]].concat();
    assert!(meet(0, None, &hello).unwrap_err().to_string().contains("another run"));
    assert!(meet(1, None, &hello).is_err());
}
