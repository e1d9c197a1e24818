//! Telling a caller how far a long job has come.

use std::fmt;
use std::sync::Arc;

/// A function that is told, from any thread, how many more bytes of the input are done. The sum is
/// an estimate: it may stay below the input's length, or pass it. The default does nothing.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(usize) + Send + Sync>>);

impl Progress {
    /// Progress that is reported to `observer`.
    pub fn new(observer: impl Fn(usize) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(observer)))
    }

    /// Reports that `bytes` more are done.
    pub fn advance(&self, bytes: usize) {
        if let Some(observer) = &self.0 {
            observer(bytes);
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
