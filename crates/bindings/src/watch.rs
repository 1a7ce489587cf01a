//! Runs engine work while Python stays responsive.

use std::panic::resume_unwind;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use net::Control;
use pyo3::prelude::*;
use session::Error;

use crate::convert::Raise;

const INTERVAL: Duration = Duration::from_millis(100);

/// Does `work` on another thread. This one calls the callbacks, and turns Ctrl-C or an exception
/// of theirs into an interruption.
pub fn watch<'py, T: Send>(
    py: Python<'py>,
    control: &Arc<Control>,
    on_progress: Option<Bound<'py, PyAny>>,
    on_waiting: Option<Bound<'py, PyAny>>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    let report = || -> PyResult<()> {
        py.check_signals()?;
        match (control.awaited(), &on_waiting, &on_progress) {
            (awaited, Some(on_waiting), _) if !awaited.is_empty() => {
                on_waiting.call1((awaited,)).map(drop)
            }
            (awaited, _, Some(on_progress)) if awaited.is_empty() => {
                on_progress.call1((control.progress(),)).map(drop)
            }
            _ => Ok(()),
        }
    };
    let (working, done) = channel::<()>();
    let done = Mutex::new(done);
    let still_working = || {
        done.lock().is_ok_and(|done| done.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout))
    };
    thread::scope(|scope| {
        let worker = scope.spawn(|| {
            let _working = working;
            work()
        });
        let mut reported = Ok(());
        while reported.is_ok() && py.detach(still_working) {
            reported = report().inspect_err(|_| control.interrupt());
        }
        let result = py.detach(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic));
        reported.and_then(|()| result.raise())
    })
}
