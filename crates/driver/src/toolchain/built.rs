//! What a tool has made. A model's object file is as large as its weights, so it stays on disk.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::Path;

use super::ToolError;

/// The content of a file that [`build_with`](super::build_with) has made.
#[derive(Debug)]
pub struct Built(Content);

#[derive(Debug)]
enum Content {
    Bytes(Vec<u8>),
    /// An open file, which may have no name any more.
    File(File),
}

impl Built {
    pub(super) fn of_bytes(bytes: Vec<u8>) -> Self {
        Self(Content::Bytes(bytes))
    }

    pub(super) fn of_file(path: &Path) -> Result<Self, ToolError> {
        let file = File::open(path).map_err(ToolError::temporary_file)?;
        Ok(Self(Content::File(file)))
    }

    /// Writes it all, a part at a time.
    pub fn write_to(&mut self, out: &mut dyn Write) -> io::Result<()> {
        match &mut self.0 {
            Content::Bytes(bytes) => out.write_all(bytes),
            Content::File(file) => {
                file.rewind()?;
                io::copy(&mut BufReader::with_capacity(1 << 18, file), out).map(drop)
            }
        }
    }

    /// All of it, in memory.
    pub fn into_bytes(mut self) -> Result<Vec<u8>, ToolError> {
        if let Content::Bytes(bytes) = self.0 {
            return Ok(bytes);
        }
        let mut bytes = Vec::new();
        self.write_to(&mut bytes)
            .map_err(ToolError::temporary_file)?;
        Ok(bytes)
    }
}
