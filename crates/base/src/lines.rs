//! From byte offsets to lines and columns.

use std::ops::Range;

/// Where each line of a text starts. Built only when someone asks for a line number.
#[derive(Clone, Debug)]
pub struct LineIndex {
    starts: Vec<u32>,
    len: u32,
}

impl LineIndex {
    /// Indexes `text`, which is shorter than 4 GiB.
    pub fn new(text: &[u8]) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', text).map(|newline| newline as u32 + 1);
        Self {
            starts: std::iter::once(0).chain(after_newlines).collect(),
            len: text.len() as u32,
        }
    }

    /// The line and the column in bytes, both counted from 1.
    pub fn line_and_column(&self, offset: u32) -> (u32, u32) {
        let line = self.starts.partition_point(|&start| start <= offset);
        (line as u32, offset - self.starts[line - 1] + 1)
    }

    /// The bytes of a line, counted from 1, without its newline.
    pub fn line(&self, line: u32) -> Range<usize> {
        let end = self
            .starts
            .get(line as usize)
            .map_or(self.len, |next| next - 1);
        self.starts[line as usize - 1] as usize..end as usize
    }
}
