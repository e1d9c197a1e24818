//! `optimize` and `explain`.

use std::io;
use std::num::NonZeroUsize;

use inreg::{Format, Options, Report, TransformError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

use crate::input::{self, Content, Input, Passes};
use crate::work;

/// The language, whether to ignore `optnone`, the most threads, and a data layout.
#[derive(FromPyObject)]
pub(crate) struct Reading(Option<String>, bool, Option<NonZeroUsize>, Option<String>);

impl Reading {
    pub(crate) fn options(&self, input: &Input) -> PyResult<Options> {
        let mut options = Options::default();
        options.file_name.clone_from(&input.0);
        options.language = input::language(self.0.as_deref())?;
        options.ignore_optnone = self.1;
        options.threads = self.2;
        options.data_layout.clone_from(&self.3);
        Ok(options)
    }
}

pub(crate) fn warnings(input: &Input, report: &Report) -> Vec<String> {
    let mut warnings = input.describe(&report.warnings);
    if report.skipped_optnone > 0 {
        let count = report.skipped_optnone;
        warnings.push(format!(
            "skipped {count} function(s) that are 'optnone'; ignore_optnone=True overrides that"
        ));
    }
    warnings
}

/// Returns the output and the warnings. `printing` is `generic`, `locations`, `local_scope`,
/// `reprint` and `verify_each`.
#[pyfunction]
pub(crate) fn optimize<'py>(
    py: Python<'py>,
    input: Input,
    dialects: Vec<Input>,
    passes: Passes,
    reading: Reading,
    binary: Option<bool>,
    printing: (bool, bool, bool, bool, bool),
) -> PyResult<(Bound<'py, PyAny>, Vec<String>)> {
    let pipeline = passes.pipeline()?;
    let mut options = reading.options(&input)?;
    (
        options.generic,
        options.locations,
        options.without_aliases,
        options.reprint,
        options.verify_each,
    ) = printing;
    let format = binary.map_or(Format::detect(input.bytes()), |binary| {
        if binary { Format::Binary } else { Format::Text }
    });
    options.format = Some(format);
    let done = work::bounded(py, || {
        input.with_context(&dialects, |cx| {
            inreg::optimize(cx, input.bytes(), &pipeline, &options)
                .map_err(|error| input.error(&error))
        })
    })?;
    let is_str =
        format == Format::Text && (binary.is_some() || matches!(input.1, Content::Text(_)));
    let output = if is_str {
        PyString::from_bytes(py, &done.text)?.into_any()
    } else {
        PyBytes::new(py, &done.text).into_any()
    };
    Ok((output, warnings(&input, &done.report)))
}

/// Returns what `inreg explain --json` prints.
#[pyfunction]
pub(crate) fn explain(
    py: Python<'_>,
    input: Input,
    dialects: Vec<Input>,
    passes: Passes,
    reading: Reading,
) -> PyResult<Vec<u8>> {
    let pipeline = passes.pipeline()?;
    let mut options = reading.options(&input)?;
    options.remarks = true;
    work::bounded(py, || {
        let report = input.with_context(&dialects, |cx| {
            let report =
                inreg::optimize_to(cx, input.bytes(), &pipeline, &options, &mut io::sink());
            report.map_err(|error| input.error(&TransformError::into_diagnostic(error)))
        })?;
        let mut json = Vec::new();
        input
            .listing()
            .write_remarks_as_json(&mut json, &report.remarks)?;
        Ok(json)
    })
}
