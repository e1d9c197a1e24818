//! Errors in a user's input.

use std::{fmt, io};

/// What is wrong with an input, and where. It is one pointer wide, so that `Result`s stay small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Parts {
    offset: Option<u32>,
    message: String,
    notes: Vec<Note>,
}

/// A message about one place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
        Self::at(Some(offset), message.into())
    }

    /// An error that no place in the source is to blame for.
    #[cold]
    pub fn unlocated(message: impl Into<String>) -> Self {
        Self::at(None, message.into())
    }

    fn at(offset: Option<u32>, message: String) -> Self {
        Self(Box::new(Parts {
            offset,
            message,
            notes: Vec::new(),
        }))
    }

    /// Adds a second place that explains the error, such as an earlier definition.
    #[must_use]
    pub fn with_note(mut self, offset: u32, message: impl Into<String>) -> Self {
        self.0.notes.push(Note {
            offset,
            message: message.into(),
        });
        self
    }

    /// Bytes from the start of the source to the error, unless it has no place.
    pub fn location(&self) -> Option<u32> {
        self.0.offset
    }

    /// The [`location`](Self::location), or 0 if there is none.
    pub fn offset(&self) -> u32 {
        self.0.offset.unwrap_or(0)
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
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

/// Why a text was not read, changed and written.
#[derive(Debug)]
#[non_exhaustive]
pub enum TransformError {
    /// The input is wrong, or beyond a limit.
    Input(Diagnostic),
    /// The writer failed.
    Output(io::Error),
}

impl TransformError {
    /// The error of a run whose writer was a vector, which takes every write.
    #[doc(hidden)]
    pub fn into_diagnostic(self) -> Diagnostic {
        match self {
            Self::Input(error) => error,
            Self::Output(error) => Diagnostic::unlocated(error.to_string()),
        }
    }
}

impl From<Diagnostic> for TransformError {
    fn from(error: Diagnostic) -> Self {
        Self::Input(error)
    }
}

impl From<io::Error> for TransformError {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

impl fmt::Display for TransformError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(error) => error.fmt(f),
            Self::Output(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for TransformError {}

/// The end of an error message that suggests the candidate nearest to `word`; empty if none is
/// near.
pub fn did_you_mean<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let limit = word.len().div_ceil(3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= limit)
        .map(|candidate| (strsim::damerau_levenshtein(word, candidate), candidate))
        .filter(|&(distance, _)| distance <= limit)
        .min()
        .map_or_else(String::new, |(_, nearest)| {
            format!("; did you mean '{nearest}'?")
        })
}
