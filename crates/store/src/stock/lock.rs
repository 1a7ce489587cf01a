//! An exclusive lock on a file or folder.

use std::fs::File;

/// Closing the file is not enough to release it: a child process that another thread has just
/// started shares the lock.
pub struct Lock(pub File);

impl Drop for Lock {
    fn drop(&mut self) {
        drop(self.0.unlock());
    }
}
