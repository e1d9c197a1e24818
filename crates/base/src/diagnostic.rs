//! Errors in a user's input.

use std::fmt;

/// What is wrong with an input, and where. It is one pointer wide, so that `Result`s stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    error: Note,
    notes: Vec<Note>,
}

/// A message about one place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// Bytes from the start of the source.
    pub offset: u32,
    /// A sentence without a capital or a full stop.
    pub message: String,
}

impl Diagnostic {
    /// An error at a byte offset in the source.
    #[cold]
    pub fn new(offset: u32, message: impl Into<String>) -> Self {
        Self(Box::new(Parts { error: Note { offset, message: message.into() }, notes: Vec::new() }))
    }

    /// Adds a second place that explains the error, such as an earlier definition.
    #[must_use]
    pub fn with_note(mut self, offset: u32, message: impl Into<String>) -> Self {
        self.0.notes.push(Note { offset, message: message.into() });
        self
    }

    /// Bytes from the start of the source to the error.
    pub fn offset(&self) -> u32 {
        self.0.error.offset
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.error.message
    }

    /// Other places that explain the error.
    pub fn notes(&self) -> &[Note] {
        &self.0.notes
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Diagnostic {}

/// The end of an error message that suggests the candidate nearest to `word`; empty if none is near.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let limit = word.len().div_ceil(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= limit)
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .min()
        .map_or_else(String::new, |(_, nearest)| format!("; did you mean '{nearest}'?"))
}
