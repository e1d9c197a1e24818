//! Running Rust without the interpreter's lock, so that a panic is an exception and Ctrl-C is
//! heard.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use inreg::interp::Interrupt;
use pyo3::prelude::*;

pyo3::import_exception!(inreg, InternalError);

/// How often Python is asked whether a signal has come.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

fn catching_panics<T>(work: impl FnOnce() -> PyResult<T>) -> PyResult<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| panic.downcast_ref::<&str>().copied());
        Err(InternalError::new_err(format!(
            "a bug in inreg: {}",
            message.unwrap_or("a panic")
        )))
    })
}

/// Does work whose time is bounded by the size of its input, on this thread.
pub(crate) fn bounded<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    py.detach(|| catching_panics(work))
}

/// Does work that may go on for long on a thread of its own, while this one waits for signals.
pub(crate) fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Interrupt) -> PyResult<T> + Send,
) -> PyResult<T> {
    let interrupt = &Interrupt::default();
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            scope.spawn(move || sender.send(catching_panics(|| work(interrupt))).is_ok());
            loop {
                if let Ok(result) = receiver.recv_timeout(SIGNAL_INTERVAL) {
                    return result;
                }
                Python::attach(|py| py.check_signals()).inspect_err(|_| interrupt.request())?;
            }
        })
    })
}

/// Lets a debug build show what becomes of a panic.
#[cfg(debug_assertions)]
#[pyfunction]
pub(crate) fn panic_for_test(py: Python<'_>) -> PyResult<()> {
    bounded(py, || panic!("on purpose"))
}
