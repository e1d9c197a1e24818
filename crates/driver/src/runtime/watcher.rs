//! Noticing words in a text that is written in pieces.

use std::io::{self, Write};

use memchr::memmem;

/// Passes a text on, and notes which of some words it has.
pub(super) struct Watcher<'a> {
    out: &'a mut dyn Write,
    unseen: Vec<&'static str>,
    /// The end of the text so far, in which a word may have started.
    tail: Vec<u8>,
    length: usize,
}

impl<'a> Watcher<'a> {
    pub(super) fn new(out: &'a mut dyn Write, words: &[&'static str]) -> Self {
        Self {
            out,
            unseen: words.to_vec(),
            tail: Vec::new(),
            length: 0,
        }
    }

    /// Whether the text has had one of the words that are watched for.
    pub(super) fn has_seen(&self, word: &str) -> bool {
        !self.unseen.contains(&word)
    }

    /// How many bytes have been written.
    pub(super) fn length(&self) -> usize {
        self.length
    }
}

impl Write for Watcher<'_> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.out.write_all(piece)?;
        self.length += piece.len();
        let longest = self.unseen.iter().map(|word| word.len()).max().unwrap_or(0);
        self.tail.extend_from_slice(piece);
        self.unseen
            .retain(|word| memmem::find(&self.tail, word.as_bytes()).is_none());
        self.tail.drain(..self.tail.len().saturating_sub(longest));
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_seen_wherever_the_text_is_cut() {
        let text = b"call bfloat @f()";
        for length in 1..text.len() {
            let mut out = Vec::new();
            let mut watcher = Watcher::new(&mut out, &["bfloat", "half"]);
            text.chunks(length)
                .for_each(|piece| watcher.write_all(piece).unwrap());
            assert!(watcher.has_seen("bfloat") && !watcher.has_seen("half"));
            assert_eq!(out, text);
        }
    }
}
