//! A party's steps towards a relay or a proxy, and what can stop them.

use std::io::{self, ErrorKind, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use super::wire::{self, Deadline, Item, Kind, MAGIC, PATIENCE, Reply, Request, VERSION};
use crate::tls::{Endpoint, KeyPair};

/// For each of a host's addresses but the last, so that a dead one leaves time for the next.
const BRIEF: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The party that was called is not at the relay.
    Absent,
    /// It is, but does not have the caller's key.
    NotAPeer,
    /// A relay or a proxy is at fault, which says nothing of the party behind it.
    Blocked(String),
}

/// A connection to the endpoint's address, through its proxy if it has one.
pub fn connect(endpoint: &Endpoint) -> Result<TcpStream, Obstacle> {
    let target = &endpoint.address;
    let Some(proxy) = &endpoint.proxy else {
        return dial(target).map_err(|error| failure("relay", target, &error));
    };
    let failed = |error| failure("proxy", &proxy.address, &error);
    let socket = dial(&proxy.address).map_err(failed)?;
    let status = proxy.connect(&socket, target).map_err(failed)?;
    let problem = match status {
        200..300 => return Ok(socket),
        401 | 407 => "wants a name and a password that it knows; put them in HTTPS_PROXY".into(),
        400..500 => format!("does not allow connections to {target}"),
        _ => format!("could not reach {target}"),
    };
    Err(Obstacle::Blocked(format!("the proxy {} (status {status}) {problem}", proxy.address)))
}

/// Makes one request on a new connection to the relay at `address`.
pub fn ask(
    mut socket: &TcpStream,
    address: &str,
    own: &KeyPair,
    kind: Kind,
    items: &[Item],
) -> Result<(), Obstacle> {
    let failed = |error| failure("relay", address, &error);
    let blocked = |problem| Err(Obstacle::Blocked(format!("the relay {address} {problem}")));
    let mut greeting = Deadline::new(socket, PATIENCE);
    if greeting.array().map_err(failed)? != *MAGIC {
        return Err(failed(ErrorKind::InvalidData.into()));
    }
    if greeting.array().map_err(failed)? != [VERSION] {
        return blocked("runs a version of cotally that this one cannot talk to");
    }
    let challenge = greeting.array().map_err(failed)?;
    socket.write_all(&Request::new(kind, own, items).signed(own, &challenge)).map_err(failed)?;
    // The relay may itself be waiting for the other party.
    let [reply] = Deadline::new(socket, PATIENCE + BRIEF).array().map_err(failed)?;
    match Reply::from_byte(reply) {
        Some(Reply::Granted) => Ok(()),
        Some(Reply::Absent) if kind != Kind::Register => Err(Obstacle::Absent),
        Some(Reply::NotAPeer) if kind == Kind::Call => Err(Obstacle::NotAPeer),
        Some(Reply::Taken) => blocked("has another process with this party's key; stop that one"),
        Some(Reply::Full) => blocked("is full"),
        Some(Reply::NotServed) => blocked("was not given this party's card with --peer"),
        _ => Err(failed(ErrorKind::InvalidData.into())),
    }
}

fn dial(address: &str) -> io::Result<TcpStream> {
    let mut found = address.to_socket_addrs().map_err(|_| ErrorKind::NotFound)?.peekable();
    let mut result = Err(ErrorKind::NotFound.into());
    while result.is_err()
        && let Some(next) = found.next()
    {
        let patience = if found.peek().is_some() { BRIEF } else { PATIENCE };
        result = TcpStream::connect_timeout(&next, patience);
    }
    result.and_then(|socket| wire::configure(&socket).map(|()| socket))
}

fn failure(role: &str, address: &str, error: &io::Error) -> Obstacle {
    let problem = match error.kind() {
        ErrorKind::NotFound => "has a host name that was not found".into(),
        ErrorKind::ConnectionRefused => "refused the connection; is it running?".into(),
        ErrorKind::TimedOut => "did not answer".into(),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => "closed the connection".into(),
        ErrorKind::InvalidData => format!("does not answer as a {role} does"),
        other => format!("could not be used: {other}"),
    };
    Obstacle::Blocked(format!("the {role} {address} {problem}"))
}
