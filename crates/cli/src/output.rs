//! Writing the output, whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

use crate::failure::Failure;

const TEMPORARY_PREFIX: &str = ".inreg-";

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
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|open| path.starts_with(open));
        // A device, a pipe, or a file that the shell has opened is not ours to replace.
        let sink = if is_descriptor
            || existing
                .as_ref()
                .is_some_and(|metadata| !metadata.is_file())
        {
            File::options()
                .append(true)
                .open(path)
                .map(|file| Sink::Direct(Box::new(file)))
        } else {
            Replacement::new(path, existing).map(Sink::Replacement)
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
            Sink::Replacement(replacement) => &mut replacement.file,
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

/// Lets `write` fill `path`, or standard output if that is `-`.
pub(crate) fn write(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut output = Output::open(path)?;
    write(output.writer()).map_err(|error| output.failure(&error))?;
    output.commit()
}

/// For a command whose output is not a new version of its input.
pub(crate) fn spare_input(input: &Path, output: &Path) -> Result<(), Failure> {
    let file = |path: &Path| {
        fs::canonicalize(path)
            .ok()
            .filter(|found| found.is_file() && path != Path::new("-"))
    };
    if file(input).is_some() && file(input) == file(output) {
        return Err(Failure::Usage(format!(
            "-o would replace the input, {}",
            input.display()
        )));
    }
    Ok(())
}

/// Writes a file likewise, and lets those who may read it run it.
pub(crate) fn write_executable(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write(path, |out| out.write_all(bytes))?;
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

/// A file that is written beside its final place and then renamed, so that a failure leaves the old
/// one as it was.
struct Replacement {
    file: File,
    /// Where the system allows, the file has no name until it is whole, so that an interrupt leaves
    /// nothing behind.
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl Replacement {
    fn new(path: &Path, existing: Option<fs::Metadata>) -> io::Result<Self> {
        // A symbolic link goes on pointing to the file.
        let path = if existing.is_some() {
            fs::canonicalize(path)?
        } else {
            path.to_owned()
        };
        let (file, temporary) = match unnamed::create(folder_of(&path)) {
            Some(file) => (file, None),
            None => beside(&path, |name| File::create_new(name))
                .map(|(file, name)| (file, Some(name)))?,
        };
        #[cfg(unix)]
        if let Some(old) = &existing {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only some users may give a file away.
            _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        }
        existing.map_or(Ok(()), |metadata| {
            file.set_permissions(metadata.permissions())
        })?;
        Ok(Self {
            file,
            temporary,
            path,
        })
    }

    fn commit(self) -> io::Result<()> {
        let link =
            || beside(&self.path, |name| unnamed::link(&self.file, name)).map(|((), name)| name);
        self.temporary
            .map_or_else(link, Ok)?
            .persist(&self.path)
            .map_err(|failed| failed.error)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// Lets `create` make a file under an unused name in the folder of `path`. An error does not
/// mention that name.
fn beside<T>(path: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let made = Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder_of(path), create);
    made.map(|file| file.into_parts())
        .map_err(|error| error.kind().into())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    fn descriptor(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    pub(super) fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        Path::new(&descriptor(&file)).exists().then_some(file)
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(
            CWD,
            descriptor(file),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub(super) fn create(_: &Path) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
