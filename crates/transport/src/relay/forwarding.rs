//! Passes bytes between two joined connections.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread;

use super::wire::{Deadline, PATIENCE};

/// All that is held for one direction: a side that does not read slows the other down.
const BUFFER: usize = 128 << 10;

/// Returns when both directions have ended. Silence is no end, as parties may wait for a third.
pub fn forward(a: &TcpStream, b: &TcpStream) -> io::Result<()> {
    for socket in [a, b] {
        socket.set_read_timeout(None)?;
        socket.set_write_timeout(None)?;
    }
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || copy(b, a))?;
        copy(a, b);
        Ok(())
    })
}

fn copy(mut from: &TcpStream, mut to: &TcpStream) {
    let mut buffer = vec![0; BUFFER];
    loop {
        match from.read(&mut buffer) {
            Ok(count @ 1..) if to.write_all(&buffer[..count]).is_ok() => {}
            Ok(1..) => {
                // To close with unread data would drop the last words of the side that has left.
                let _ = io::copy(&mut Deadline::new(from, PATIENCE), &mut io::sink());
                break;
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            _ => break,
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}
