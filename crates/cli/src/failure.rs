//! The ways in which the command fails, and their exit statuses.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{Group, Level, Renderer};

/// Why the command stops.
pub(crate) enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// Something else went wrong, with no place in the input to point to.
    Message(String),
    /// All that there is to say has been said.
    Reported,
    /// Nobody reads the output any more, as under `| head`.
    ClosedPipe,
    /// The program that was run exited with this status.
    Status(u8),
}

impl Failure {
    /// A failure to read or write `what`.
    pub(crate) fn io(action: &str, what: impl std::fmt::Display, error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Message(format!("cannot {action} {what}: {error}")),
        }
    }

    fn show(&self) {
        if let Self::Usage(message) | Self::Message(message) = self {
            let mut lines = message.lines();
            let title =
                Group::with_title(Level::ERROR.primary_title(lines.next().unwrap_or_default()));
            show(&[title.elements(lines.map(|line| Level::HELP.message(line)))]);
        }
    }

    /// Says what went wrong now, for a command that goes on.
    pub(crate) fn reported(self) -> Self {
        self.show();
        Self::Reported
    }

    /// Says what went wrong, and gives the status to exit with.
    pub(crate) fn exit(self) -> u8 {
        self.show();
        match self {
            Self::ClosedPipe => 0,
            Self::Message(_) | Self::Reported => 1,
            Self::Usage(_) => 2,
            Self::Status(status) => status,
        }
    }
}

/// Writes to standard error, in colour if that is a terminal or `CLICOLOR_FORCE` is set, unless
/// `NO_COLOR` is.
pub(crate) fn show(groups: &[Group<'_>]) {
    let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    let in_colour = (io::stderr().is_terminal() || is_set("CLICOLOR_FORCE")) && !is_set("NO_COLOR");
    say(&if in_colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    }
    .render(groups));
}

/// Writes a line to standard error. If that fails, there is nobody left to tell.
pub(crate) fn say(text: &str) {
    _ = writeln!(io::stderr(), "{text}");
}
