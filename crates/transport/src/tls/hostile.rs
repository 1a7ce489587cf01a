//! A peer that has the right key, and sends what it likes. Test builds only.

use std::net::TcpListener;

use mio::net::TcpStream;
use rustls::{ClientConnection, ServerConnection};

use super::link::{Broken, Link};
use super::stream::Stream;
use super::{KeyPair, config};

/// What a stream delivers if each of its connections carries those bytes, and whether it refused any.
pub fn read_from(connections: &[Vec<u8>]) -> (Vec<u8>, bool) {
    let (mut stream, mut read, mut has_refused) = (None::<Stream>, Vec::new(), false);
    for bytes in connections {
        let [ours, mut theirs] = connected();
        let stream = match &mut stream {
            Some(stream) => {
                stream.resume(ours);
                stream
            }
            none => none.insert(Stream::new(ours)),
        };
        stream.write(&[b"something to confirm"]);
        theirs.write(&[bytes]);
        let mut buffer = [0; 7];
        loop {
            theirs.wind_down();
            match stream.read(&mut buffer) {
                Ok(count) => read.extend(&buffer[..count]),
                Err(end) => break has_refused |= matches!(end, Broken::Garbled),
            }
        }
    }
    (read, has_refused)
}

fn connected() -> [Link; 2] {
    let (keys, listener) =
        ([(); 2].map(|()| KeyPair::generate()), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap();
    let sockets = [std::net::TcpStream::connect(address).unwrap(), listener.accept().unwrap().0];
    let [dialled, answered] = sockets.map(|socket| {
        socket.set_nonblocking(true).and_then(|()| socket.set_nodelay(true)).unwrap();
        TcpStream::from_std(socket)
    });
    let client = ClientConnection::new(
        config::for_dialling(&keys[0], keys[1].public()),
        address.ip().into(),
    );
    let server = ServerConnection::new(config::for_answering(&keys[1], vec![keys[0].public()]));
    let mut links =
        [Link::new(dialled, client.unwrap().into()), Link::new(answered, server.unwrap().into())];
    while links.iter().any(|link| link.peer_key().is_none()) {
        for link in &mut links {
            link.send_records();
            link.has_data().unwrap();
        }
    }
    links
}
