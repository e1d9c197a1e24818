//! What Python passes for an input and for options, and the exceptions that point into an input.

use std::path::PathBuf;

use inreg::ir::Context;
use inreg::{ContextPool, Diagnostic, Format, Language, Listing, Pipeline};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::{PyBytes, PyString};

pyo3::import_exception!(inreg, Error);

static CONTEXTS: ContextPool = ContextPool::new();

/// Python's own bytes, which are not copied.
#[derive(FromPyObject)]
pub(crate) enum Content {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
}

/// The name that messages give an input, and its content.
#[derive(FromPyObject)]
pub(crate) struct Input(pub String, pub Content);

impl Input {
    pub(crate) fn bytes(&self) -> &[u8] {
        match &self.1 {
            Content::Text(text) => text.as_bytes(),
            Content::Bytes(bytes) => bytes,
        }
    }

    pub(crate) fn listing(&self) -> Listing<'_> {
        Listing::new(&self.0, self.bytes())
    }

    pub(crate) fn error(&self, diagnostic: &Diagnostic) -> PyErr {
        error(&self.listing(), diagnostic)
    }

    /// The texts of warnings, for `warnings.warn`.
    pub(crate) fn describe(&self, warnings: &[Diagnostic]) -> Vec<String> {
        warnings
            .iter()
            .map(|warning| self.listing().describe(warning))
            .collect()
    }

    /// Lends `work` a context for this input that has loaded `dialects`.
    pub(crate) fn with_context<T>(
        &self,
        dialects: &[Input],
        work: impl FnOnce(&Context) -> PyResult<T>,
    ) -> PyResult<T> {
        let texts: Vec<String> = dialects
            .iter()
            .map(|file| String::from_utf8_lossy(file.bytes()).into_owned())
            .collect();
        CONTEXTS
            .with(&texts, self.bytes().len(), work)
            .map_err(|(index, error)| dialects[index].error(&error))?
    }
}

pub(crate) fn error(listing: &Listing<'_>, diagnostic: &Diagnostic) -> PyErr {
    let place = diagnostic.location().filter(|_| !listing.is_binary());
    let (line, column) = place.map(|offset| listing.line_and_column(offset)).unzip();
    Error::new_err((
        listing.describe(diagnostic),
        line,
        column,
        diagnostic.location(),
    ))
}

pub(crate) fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub(crate) fn language(name: Option<&str>) -> PyResult<Option<Language>> {
    match name {
        None => Ok(None),
        Some("mlir") => Ok(Some(Language::Mlir)),
        Some("llvm-ir") => Ok(Some(Language::LlvmIr)),
        Some(other) => Err(value_error(format!(
            "the language is 'mlir' or 'llvm-ir', not '{other}'"
        ))),
    }
}

/// The text of a pipeline, and the name and the value of options to set in all its passes.
#[derive(FromPyObject)]
pub(crate) struct Passes(PyBackedStr, Vec<(String, String)>);

impl Passes {
    pub(crate) fn pipeline(&self) -> PyResult<Pipeline> {
        let mut pipeline: Pipeline = self.0.parse().map_err(value_error)?;
        for (name, value) in &self.1 {
            pipeline.set_option(name, value).map_err(value_error)?;
        }
        Ok(pipeline)
    }
}

/// The content of a file as the commands read it: `str` if it is text, and else `bytes`.
#[pyfunction]
pub(crate) fn read(py: Python<'_>, path: PathBuf) -> PyResult<Bound<'_, PyAny>> {
    // Python's own `open` gives the exception that users expect of a missing file.
    let content = py
        .import("pathlib")?
        .getattr("Path")?
        .call1((path,))?
        .call_method0("read_bytes")?;
    let bytes: PyBackedBytes = content.extract()?;
    if Format::detect(&bytes) == Format::Binary {
        return Ok(content);
    }
    let cleaned = inreg::clean_text(&bytes);
    let text = cleaned.as_deref().unwrap_or(&bytes);
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    Ok(PyString::from_bytes(py, text)
        .map_or_else(|_| PyBytes::new(py, text).into_any(), Bound::into_any))
}
