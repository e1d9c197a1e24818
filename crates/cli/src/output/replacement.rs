//! Replacing a file's content in one step, and nothing else about it.
//!
//! The new content goes to a temporary file in the same folder, which is then renamed. A rename
//! makes a different file, so that must first be given the old one's owner, permissions and access
//! list. Where it cannot, or where the old file has other names (hard links), the finished content
//! is copied into the old file instead.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempPath};

const TEMPORARY_PREFIX: &str = ".inreg-";
/// Linux follows no more symbolic links than this.
const MOST_LINKS: usize = 40;

/// The new content of a file. Unless it is [committed](Self::commit), the file stays as it was.
pub(super) struct Replacement {
    file: File,
    /// Where the system allows, the file has no name until it is whole, so that an interrupt leaves
    /// nothing behind.
    temporary: Option<TempPath>,
    path: PathBuf,
    /// The old file, if the content is to be copied into it.
    overwritten: Option<File>,
}

impl Replacement {
    pub(super) fn new(path: &Path) -> io::Result<Self> {
        let path = follow_links(path)?;
        let old = match File::options().write(true).open(&path) {
            Ok(old) => Some(old),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            // A program that is running can be replaced, though not written.
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                Some(File::open(&path)?)
            }
            Err(error) => return Err(error),
        };
        // The system's words for a missing folder, which `tempfile` would wrap in its own.
        fs::metadata(folder_of(&path))?;
        let (file, temporary) = match unnamed::create(folder_of(&path)) {
            Some(file) => (file, None),
            None => {
                let (file, name) = beside(&path, |name| File::create_new(name))?;
                (file, Some(name))
            }
        };
        let overwritten = old.filter(|old| impersonate(&file, old).is_err());
        Ok(Self {
            file,
            temporary,
            path,
            overwritten,
        })
    }

    pub(super) fn file(&mut self) -> &mut File {
        &mut self.file
    }

    pub(super) fn commit(self) -> io::Result<()> {
        let temporary = match self.temporary {
            Some(name) => name,
            None => beside(&self.path, |name| unnamed::link(&self.file, name))?.1,
        };
        match self.overwritten {
            // If the process is killed half way, the temporary file is left, with the whole result.
            Some(old) => overwrite(&old, &self.file),
            None => temporary.persist(&self.path).map_err(|failed| failed.error),
        }
    }
}

/// The path that a chain of symbolic links ends in, whether or not there is a file yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Gives `new` all that `old` has besides its content, or fails.
#[cfg(target_os = "linux")]
fn impersonate(new: &File, old: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    let metadata = old.metadata()?;
    new.set_permissions(metadata.permissions())?;
    if metadata.nlink() > 1 {
        return Err(io::ErrorKind::TooManyLinks.into());
    }
    fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
    // The access list is an extended attribute. A new file may have inherited one from its folder.
    let names = |file: &File| file.list_xattr().into_iter().flatten();
    for name in names(new).chain(names(old)) {
        match old.get_xattr(&name)? {
            Some(value) if new.get_xattr(&name)?.as_ref() == Some(&value) => {}
            Some(value) => new.set_xattr(&name, &value)?,
            None => new.remove_xattr(&name)?,
        }
    }
    // A change of owner clears some bits.
    new.set_permissions(metadata.permissions())
}

/// Other systems keep access lists where they cannot be copied so simply.
#[cfg(not(target_os = "linux"))]
fn impersonate(new: &File, old: &File) -> io::Result<()> {
    new.set_permissions(old.metadata()?.permissions())?;
    Err(io::ErrorKind::Unsupported.into())
}

/// Copies `new` into `old`. The part beyond the old end goes first, so that a full disk shows while
/// all of the old content is still there.
fn overwrite(mut old: &File, mut new: &File) -> io::Result<()> {
    let old_length = old.metadata()?.len();
    let new_length = new.metadata()?.len();
    let mut copy = |start: u64, end: u64| {
        old.seek(SeekFrom::Start(start))?;
        new.seek(SeekFrom::Start(start))?;
        io::copy(&mut new.take(end.saturating_sub(start)), &mut old)
    };
    if let Err(error) = copy(old_length, new_length) {
        old.set_len(old_length)?;
        return Err(error);
    }
    copy(0, old_length)?;
    old.set_len(new_length)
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
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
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
