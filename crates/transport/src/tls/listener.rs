//! The port on which a party is dialled.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};

use crate::Error;

/// A bound port. It has no thread and no poll, so it may be made before a fork.
#[derive(Debug)]
pub struct Listener {
    pub(crate) socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub fn bind(address: &str) -> Result<Self, Error> {
        Self::try_bind(address).map_err(|error| {
            let problem = match error.kind() {
                ErrorKind::AddrInUse => {
                    "the port is taken; stop the program that has it, or choose another".into()
                }
                ErrorKind::AddrNotAvailable => "this machine does not have that address".into(),
                ErrorKind::InvalidInput => "write the address as HOST:PORT".into(),
                _ => error.to_string(),
            };
            Error::Local(format!("cannot listen on {address}: {problem}"))
        })
    }

    fn try_bind(address: &str) -> io::Result<Self> {
        // This sets SO_REUSEADDR, so the last run's closed connections do not hold the port.
        let socket = TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }
}
