//! A temporary folder that an interrupt does not leave behind.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use tempfile::TempDir;

/// A folder for the short time in which a tool needs files with names.
///
/// While it exists, this thread holds back the signals that end a process. One that arrives takes
/// effect as soon as the folder is gone. No handler is installed, so those of the host program
/// stay.
pub(super) struct Scratch {
    // Fields are dropped in this order.
    folder: TempDir,
    signals: signals::Held,
}

impl Scratch {
    pub(super) fn new() -> io::Result<Self> {
        let signals = signals::Held::new()?;
        let folder = tempfile::tempdir()?;
        Ok(Self { folder, signals })
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, bytes: &[u8]) -> io::Result<PathBuf> {
        let path = self.path(name);
        fs::write(&path, bytes)?;
        Ok(path)
    }

    /// A command whose process can be interrupted as usual.
    pub(super) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        self.signals.release_in(&mut command);
        command
    }
}

#[cfg(unix)]
mod signals {
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use nix::sys::signal::{SigSet, SigmaskHow, Signal};

    pub(super) struct Held {
        previous: SigSet,
    }

    impl Held {
        pub(super) fn new() -> io::Result<Self> {
            let ending = Signal::SIGINT | Signal::SIGTERM | Signal::SIGHUP | Signal::SIGQUIT;
            let previous = ending.thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
            Ok(Self { previous })
        }

        pub(super) fn release_in(&self, command: &mut Command) {
            let previous = self.previous;
            // SAFETY: the closure only calls `pthread_sigmask`, which is async-signal-safe.
            unsafe { command.pre_exec(move || Ok(previous.thread_set_mask()?)) };
        }
    }

    impl Drop for Held {
        fn drop(&mut self) {
            self.previous
                .thread_set_mask()
                .expect("the mask came from the system");
        }
    }
}

#[cfg(not(unix))]
mod signals {
    pub(super) struct Held;

    impl Held {
        pub(super) fn new() -> std::io::Result<Self> {
            Ok(Self)
        }

        pub(super) fn release_in(&self, _: &mut std::process::Command) {}
    }
}
