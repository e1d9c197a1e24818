//! Writing the output, whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::failure::Failure;

/// Lets `write` fill `path`, or standard output if that is `-`.
///
/// A file is written beside its final place and then renamed, so a failure leaves the old one as it was.
pub(crate) fn write(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    if path == Path::new("-") {
        let mut stdout = io::stdout().lock();
        return write(&mut stdout)
            .and_then(|()| stdout.flush())
            .map_err(|error| Failure::io("write", "the output", &error));
    }
    replace(path, write).map_err(|error| Failure::io("write", path.display(), &error))
}

/// Writes a file likewise, and lets those who may read it run it.
pub(crate) fn write_executable(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    write(path, |out| out.write_all(bytes))?;
    #[cfg(unix)]
    if let Some(metadata) = fs::metadata(path).ok().filter(|metadata| metadata.is_file() && path != Path::new("-")) {
        use std::os::unix::fs::PermissionsExt;
        let mode = metadata.permissions().mode();
        let runnable = fs::Permissions::from_mode(mode | (mode & 0o444) >> 2);
        fs::set_permissions(path, runnable).map_err(|error| Failure::io("write", path.display(), &error))?;
    }
    Ok(())
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let is_descriptor =
        ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|open| path.starts_with(open));
    if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device, a pipe, or a file that the shell has opened is not ours to replace.
        return write(&mut File::options().append(true).open(path)?);
    }
    // A symbolic link goes on pointing to the file.
    let path = if existing.is_some() { &fs::canonicalize(path)? } else { path };
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = |temporary: &Path| File::create_new(temporary);
    let mut file = tempfile::Builder::new()
        .prefix(".inreg-")
        .make_in(folder, create)
        .map_err(|error| io::Error::from(error.kind()))?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    write(file.as_file_mut())?;
    file.persist(path).map(drop).map_err(|failed| failed.error)
}
