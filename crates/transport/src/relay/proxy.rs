//! A tunnel through an HTTP proxy, by CONNECT (RFC 9110, section 9.3.6).

use std::fmt;
use std::io::{self, ErrorKind, Write};
use std::net::TcpStream;

use super::wire::{Deadline, PATIENCE};

const LONGEST_HEAD: usize = 16 << 10;

#[derive(Clone, PartialEq, Eq)]
pub struct Proxy {
    /// As HOST:PORT.
    pub address: String,
    /// The value of `Proxy-Authorization`.
    pub authorization: Option<String>,
}

/// Leaves out the password.
impl fmt::Debug for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.address)
    }
}

impl Proxy {
    /// Gives the proxy's status. After one from 200 to 299, the socket leads to `target`.
    pub(super) fn connect(&self, mut socket: &TcpStream, target: &str) -> io::Result<u16> {
        let mut request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        if let Some(authorization) = &self.authorization {
            request += &format!("Proxy-Authorization: {authorization}\r\n");
        }
        socket.write_all((request + "\r\n").as_bytes())?;

        // Byte by byte, since what follows the head is the target's.
        let (mut reader, mut head) = (Deadline::new(socket, PATIENCE), Vec::new());
        while !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {
            head.extend(reader.array::<1>()?);
            if head.len() > LONGEST_HEAD || (head.len() == 5 && head != b"HTTP/") {
                return Err(ErrorKind::InvalidData.into());
            }
        }
        let status = String::from_utf8_lossy(&head).split_whitespace().nth(1).map(str::parse);
        status.and_then(Result::ok).ok_or(ErrorKind::InvalidData.into())
    }
}
