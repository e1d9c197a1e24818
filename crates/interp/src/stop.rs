//! The ways in which a run ends early.

use std::{fmt, io};

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use inreg_base::Diagnostic;

/// How much a run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Steps: about one for each op, and more for an op that handles many lanes or bytes.
    pub steps: u64,
    /// Bytes that the program's allocations and call frames take at one time.
    pub memory: u64,
    /// Calls in progress at one time.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            steps: 1_000_000_000,
            memory: 1 << 30,
            depth: 100_000,
        }
    }
}

/// Lets another thread end a run or a check early. All its clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Ends the work within about a million steps. It then returns an error.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> std::result::Result<(), Diagnostic> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(Diagnostic::unlocated("interrupted")),
            false => Ok(()),
        }
    }
}

/// Why a run ended without returning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// The program did something that has no meaning, such as an access out of bounds.
    Undefined,
    /// It reached something that the interpreter cannot run.
    Unsupported,
    /// It went past [`Limits::steps`].
    StepLimit,
    /// It went past [`Limits::memory`].
    MemoryLimit,
    /// It went past [`Limits::depth`].
    DepthLimit,
    /// It aborted, trapped or failed an assertion.
    Abort,
    /// It called `exit` with this status.
    Exit(i32),
    /// Its output could not be written.
    Output(io::ErrorKind),
}

/// The end of a run that did not return.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stop {
    /// Which kind of end it was.
    pub cause: Cause,
    /// What happened and where. Its notes give the allocation concerned and the call stack.
    pub diagnostic: Diagnostic,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic.fmt(f)
    }
}

impl std::error::Error for Stop {}

/// A [`Stop`] before the machine has added the place and the call stack. It is one pointer wide.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    cause: Cause,
    message: String,
    notes: Vec<(u32, String)>,
}

pub(crate) type Result<T = ()> = std::result::Result<T, Fault>;

impl Fault {
    #[cold]
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self(Box::new(Parts {
            cause,
            message: message.into(),
            notes: Vec::new(),
        }))
    }

    #[cold]
    pub(crate) fn undefined(what: impl fmt::Display) -> Self {
        Self::new(Cause::Undefined, format!("undefined behaviour: {what}"))
    }

    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(Cause::Unsupported, format!("cannot run {what}"))
    }

    #[must_use]
    pub(crate) fn with_note(mut self, offset: u32, message: impl Into<String>) -> Self {
        self.0.notes.push((offset, message.into()));
        self
    }

    pub(crate) fn cause(&self) -> Cause {
        self.0.cause
    }

    pub(crate) fn at(self, offset: u32) -> Stop {
        let Parts {
            cause,
            message,
            notes,
        } = *self.0;
        let add = |diagnostic: Diagnostic, (offset, note)| diagnostic.with_note(offset, note);
        Stop {
            cause,
            diagnostic: notes
                .into_iter()
                .fold(Diagnostic::new(offset, message), add),
        }
    }
}

/// `1 byte` or `2 bytes`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
