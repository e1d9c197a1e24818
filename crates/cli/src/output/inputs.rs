//! Keeping a command from writing over what it reads.

use std::collections::HashMap;
use std::path::Path;

use file_id::FileId;

use crate::failure::Failure;

/// The files that a command reads, by what all the names of a file have in common.
pub(crate) struct Inputs<'a>(HashMap<FileId, &'a Path>);

impl<'a> Inputs<'a> {
    /// `-` is standard input, which the shell may have opened on a file.
    pub(crate) fn new(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        let entry = |path: &'a Path| {
            let file = if path == Path::new("-") {
                Path::new("/dev/stdin")
            } else {
                path
            };
            Some((identity(file)?, path))
        };
        Self(paths.into_iter().filter_map(entry).collect())
    }

    /// Refuses an output that is one of them, under any name.
    pub(crate) fn spare(&self, output: &Path) -> Result<(), Failure> {
        self.spare_from("-o", output)
    }

    /// Likewise, for the output that another flag names.
    pub(crate) fn spare_from(&self, flag: &str, output: &Path) -> Result<(), Failure> {
        let written = identity(output).filter(|_| output != Path::new("-"));
        match written.and_then(|written| self.0.get(&written)) {
            Some(&input) => {
                let name = if input == Path::new("-") {
                    output
                } else {
                    input
                };
                Err(Failure::Usage(format!(
                    "{flag} would replace the input, {}",
                    name.display()
                )))
            }
            None => Ok(()),
        }
    }
}

fn identity(path: &Path) -> Option<FileId> {
    file_id::get_file_id(path).ok().filter(|_| path.is_file())
}
