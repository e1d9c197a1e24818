//! Running a tool to its end.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

/// Why a tool failed.
pub(super) struct Complaint {
    /// The first line of a message.
    title: String,
    /// All that the tool wrote to standard error.
    pub said: String,
}

impl Complaint {
    /// The title and the tool's first lines, without LLVM's crash report.
    pub(super) fn summary(&self) -> String {
        const MOST_LINES: usize = 8;
        let lines = self.said.lines();
        lines
            .take_while(|line| !line.starts_with("PLEASE submit"))
            .take(MOST_LINES)
            .fold(self.title.clone(), |all, line| all + "\n" + line)
    }
}

/// Gives `input` to a tool, and returns its standard output.
pub(super) fn pipe(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Complaint> {
    let name = Path::new(command.get_program()).display().to_string();
    let mut attempt = || -> io::Result<_> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let mut stdin = child.stdin.take().expect("it is piped");
        std::thread::scope(|scope| {
            // A tool that stops reading says why in its status.
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output()
        })
    };
    match attempt() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(Complaint {
            title: match output.status.code() {
                Some(_) => format!("{name} failed"),
                None => format!("{name} failed ({})", output.status),
            },
            said: String::from_utf8_lossy(&output.stderr).into_owned(),
        }),
        Err(error) => Err(Complaint {
            title: format!("{name} cannot be run: {error}"),
            said: String::new(),
        }),
    }
}
