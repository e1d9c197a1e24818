//! Contexts for a process that handles many inputs.

use std::sync::{Mutex, MutexGuard, PoisonError};

use inreg_ir::Context;

use crate::{Diagnostic, context, load_dialect};

/// A context only grows, so one that has read this many bytes makes way for a new one.
const BYTES_PER_CONTEXT: usize = 4 << 20;
/// The most contexts that wait for their next input.
const MOST_IDLE: usize = 8;

/// Lends contexts, so that small inputs share the cost of setting one up while memory stays
/// bounded.
///
/// ```
/// static CONTEXTS: inreg::ContextPool = inreg::ContextPool::new();
///
/// let text = "func.func private @f()";
/// let is_valid = CONTEXTS.with(&[], text.len(), |cx| inreg::parse(cx, text).is_ok());
/// assert!(is_valid.unwrap());
/// ```
#[derive(Default)]
pub struct ContextPool(Mutex<Vec<Idle>>);

struct Idle {
    cx: Context,
    dialects: Vec<String>,
    bytes_read: usize,
}

impl ContextPool {
    /// An empty pool.
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Gives `work`, which reads an input of `length` bytes, a context that has loaded the texts of
    /// these dialect files.
    ///
    /// # Errors
    /// The index of a dialect file that is wrong, and its mistake.
    pub fn with<T>(
        &self,
        dialects: &[String],
        length: usize,
        work: impl FnOnce(&Context) -> T,
    ) -> Result<T, (usize, Diagnostic)> {
        let found = self
            .idle()
            .extract_if(.., |idle| idle.dialects == dialects)
            .next();
        let mut lent = match found {
            Some(idle) => idle,
            None => {
                let mut cx = context();
                for (index, file) in dialects.iter().enumerate() {
                    load_dialect(&mut cx, file.clone()).map_err(|error| (index, error))?;
                }
                Idle {
                    cx,
                    dialects: dialects.to_vec(),
                    bytes_read: 0,
                }
            }
        };
        let result = work(&lent.cx);
        lent.bytes_read += length;
        if lent.bytes_read < BYTES_PER_CONTEXT {
            let mut idle = self.idle();
            idle.truncate(MOST_IDLE - 1);
            idle.insert(0, lent);
        }
        Ok(result)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Idle>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
