//! Writing the output, whole or not at all.

mod inputs;
mod replacement;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub(crate) use self::inputs::Inputs;
use self::replacement::Replacement;
use crate::failure::Failure;

/// Standard output, or a file that is being written.
pub(crate) struct Output {
    /// What messages call it.
    name: String,
    sink: Sink,
}

enum Sink {
    Direct(Box<dyn Write + Send>),
    Replacement(Replacement),
}

impl Output {
    /// Opens `path`, or standard output if that is `-`.
    pub(crate) fn open(path: &Path) -> Result<Self, Failure> {
        if path == Path::new("-") {
            return Ok(Self {
                name: "the output".to_owned(),
                sink: Sink::Direct(Box::new(io::stdout())),
            });
        }
        let name = path.display().to_string();
        let existing = fs::metadata(path).ok();
        // A device, a pipe, or a file that the shell has opened is not ours to replace.
        let sink = if is_descriptor(path)
            || existing
                .as_ref()
                .is_some_and(|metadata| !metadata.is_file())
        {
            File::options()
                .append(true)
                .open(path)
                .map(|file| Sink::Direct(Box::new(file)))
        } else {
            Replacement::new(path).map(Sink::Replacement)
        };
        Ok(Self {
            sink: sink.map_err(|error| Failure::io("write", &name, &error))?,
            name,
        })
    }

    /// An output that takes everything and keeps nothing.
    pub(crate) fn nowhere() -> Self {
        Self {
            name: String::new(),
            sink: Sink::Direct(Box::new(io::sink())),
        }
    }

    /// Whether nobody sees what is written until it is [committed](Self::commit).
    pub(crate) fn is_tentative(&self) -> bool {
        matches!(self.sink, Sink::Replacement(_))
    }

    pub(crate) fn writer(&mut self) -> &mut (dyn Write + Send) {
        match &mut self.sink {
            Sink::Direct(writer) => writer,
            Sink::Replacement(replacement) => replacement.file(),
        }
    }

    pub(crate) fn failure(&self, error: &io::Error) -> Failure {
        Failure::io("write", &self.name, error)
    }

    /// Ends the output. Without this, a file stays as it was.
    pub(crate) fn commit(self) -> Result<(), Failure> {
        let committed = match self.sink {
            Sink::Direct(mut writer) => writer.flush(),
            Sink::Replacement(replacement) => replacement.commit(),
        };
        committed.map_err(|error| Failure::io("write", self.name, &error))
    }
}

/// Whether `path` names a file that is already open, which is appended to and not replaced.
pub(crate) fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|open| path.starts_with(open))
}

/// Lets `write` fill `path`, or standard output if that is `-`.
pub(crate) fn write(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut output = Output::open(path)?;
    write(output.writer()).map_err(|error| output.failure(&error))?;
    output.commit()
}

/// Writes a file likewise, and lets those who may read it run it.
pub(crate) fn write_executable(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    write(path, fill)?;
    #[cfg(unix)]
    if let Some(metadata) = fs::metadata(path)
        .ok()
        .filter(|metadata| metadata.is_file() && path != Path::new("-"))
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = metadata.permissions().mode();
        let runnable = fs::Permissions::from_mode(mode | (mode & 0o444) >> 2);
        fs::set_permissions(path, runnable)
            .map_err(|error| Failure::io("write", path.display(), &error))?;
    }
    Ok(())
}
