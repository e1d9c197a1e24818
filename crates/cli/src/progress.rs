//! Showing on a terminal that long work goes on.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Work that ends sooner than this shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(200);

/// A line on standard error, if that is a terminal. Dropping it clears the line.
pub(crate) struct Indicator {
    bar: ProgressBar,
    /// The thread that draws, and a channel whose closing stops it.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Indicator {
    /// For work whose end is known.
    pub(crate) fn of_share(work: &str) -> Self {
        Self::new(format!("{work} {{bar:30}} {{percent}}%, {{elapsed}}"))
    }

    /// Does other work, which must write nothing to the terminal.
    pub(crate) fn during<T>(work: &str, run: impl FnOnce() -> T) -> T {
        let _shown = Self::new(format!("{work} {{spinner}} {{elapsed}}"));
        run()
    }

    /// `template` is in the syntax of `indicatif`.
    fn new(template: String) -> Self {
        let bar = ProgressBar::hidden();
        let shown = bar.clone();
        let (stop, stopped) = mpsc::channel();
        let paint = move || {
            let goes_on = |time| stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                let style = ProgressStyle::with_template(&template);
                shown.set_style(style.expect("the template is well formed"));
                shown.set_draw_target(ProgressDrawTarget::stderr());
                shown.tick();
                while goes_on(TICK) {
                    shown.tick();
                }
                shown.finish_and_clear();
            }
        };
        let is_seen = !ProgressDrawTarget::stderr().is_hidden();
        let painter = is_seen.then(|| thread::Builder::new().spawn(paint).ok());
        Self {
            bar,
            painter: painter.flatten().map(|thread| (stop, thread)),
        }
    }

    /// The bar to advance, if it may come to be shown.
    pub(crate) fn bar(&self) -> Option<ProgressBar> {
        self.painter.as_ref().map(|_| self.bar.clone())
    }
}

impl Drop for Indicator {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.painter.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
