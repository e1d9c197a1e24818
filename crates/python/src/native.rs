//! `load`, and the functions that it gives.

use std::ffi::OsString;

use inreg::CompileOptions;
use inreg::native::{self, Argument, CallError, Library, LoadError, Output, Scalar, ValueType};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyMemoryError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyTuple};

use crate::arrays::{self, Buffer};
use crate::input::Input;
use crate::work;

pyo3::import_exception!(inreg, ToolError);

/// The functions, the name of each that cannot be called with the reason, and the warnings.
type Loaded = (Vec<Function>, Vec<(String, String)>, Vec<String>);

#[pyfunction]
pub(crate) fn load(
    py: Python<'_>,
    input: Input,
    dialects: Vec<Input>,
    check_bounds: bool,
    assume_no_alias: bool,
    link: Vec<OsString>,
) -> PyResult<Loaded> {
    let mut options = CompileOptions::default();
    options.check_bounds = check_bounds;
    options.assume_no_alias = assume_no_alias;
    let library = work::bounded(py, || {
        input.with_context(&dialects, |cx| {
            // SAFETY: to run the module's code is what the user asks for.
            unsafe { Library::load(cx, input.bytes(), &options, &link) }.map_err(
                |error| match error {
                    LoadError::Input(diagnostic) => input.error(&diagnostic),
                    other => ToolError::new_err(other.to_string()),
                },
            )
        })
    })?;
    let warnings = input.describe(&library.warnings);
    Ok((
        library.functions.into_iter().map(Function).collect(),
        library.uncallable,
        warnings,
    ))
}

/// A compiled function. It takes numbers and numpy arrays, and returns None, one result or a tuple.
#[pyclass(frozen, module = "inreg")]
pub(crate) struct Function(native::Function);

/// An argument, with what keeps its memory alive.
enum Held {
    Scalar(Scalar),
    Array(Buffer),
}

#[pymethods]
impl Function {
    #[pyo3(signature = (*arguments))]
    fn __call__<'py>(&self, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let py = arguments.py();
        let hold = |(index, argument): (usize, Bound<'py, PyAny>)| match self
            .0
            .parameters()
            .get(index)
            .map(|parameter| &parameter.ty)
        {
            Some(ValueType::Array(ty)) => Buffer::of(&argument, ty.element)
                .map(Held::Array)
                .ok_or((index, argument)),
            Some(ValueType::Scalar(_)) => {
                scalar(&argument).map(Held::Scalar).ok_or((index, argument))
            }
            // The call will say that there are too many.
            None => Ok(Held::Scalar(Scalar::Int(0))),
        };
        let held: Vec<Held> = arguments
            .iter()
            .enumerate()
            .map(hold)
            .collect::<Result<_, _>>()
            .map_err(|(index, argument)| self.wrong_type(index, &argument))?;
        let outputs = work::bounded(py, || {
            let argument = |held| match held {
                &Held::Scalar(scalar) => Argument::Scalar(scalar),
                Held::Array(buffer) => Argument::Array(buffer.array()),
            };
            // SAFETY: the buffers stay exported until the call is over. Like numpy's own functions,
            // this relies on other threads not to write to them meanwhile.
            unsafe { self.0.call(&held.iter().map(argument).collect::<Vec<_>>()) }
                .map_err(exception)
        })?;
        let mut results = outputs.into_iter().map(|output| match output {
            Output::Scalar(Scalar::Bool(truth)) => truth.into_bound_py_any(py),
            Output::Scalar(Scalar::Int(number)) => number.into_bound_py_any(py),
            Output::Scalar(Scalar::Float(number)) => number.into_bound_py_any(py),
            Output::Array(array) => arrays::to_numpy(py, array),
        });
        match results.len() {
            0 | 1 => results
                .next()
                .unwrap_or_else(|| Ok(py.None().into_bound(py))),
            _ => PyTuple::new(py, results.collect::<PyResult<Vec<_>>>()?).map(Bound::into_any),
        }
    }

    #[getter]
    fn __name__(&self) -> &str {
        self.0.name()
    }

    fn __repr__(&self) -> String {
        format!("<inreg.Function {}>", self.0)
    }
}

impl Function {
    fn wrong_type(&self, index: usize, argument: &Bound<'_, PyAny>) -> PyErr {
        let given = match argument.getattr("dtype") {
            Ok(dtype) => format!("an array of {dtype}"),
            Err(_) => argument.get_type().to_string(),
        };
        let wanted = &self.0.parameters()[index].ty;
        PyTypeError::new_err(format!(
            "argument {index} of {} must be {wanted}, and is {given}",
            self.0.name()
        ))
    }
}

fn scalar(argument: &Bound<'_, PyAny>) -> Option<Scalar> {
    if argument.is_instance_of::<PyBool>() {
        return argument.extract().ok().map(Scalar::Bool);
    }
    let number = argument
        .extract()
        .map(Scalar::Int)
        .or_else(|_| argument.extract().map(Scalar::Bool));
    number
        .or_else(|_| argument.extract().map(Scalar::Float))
        .ok()
}

fn exception(error: CallError) -> PyErr {
    match error {
        CallError::Type(message) => PyTypeError::new_err(message),
        CallError::OutOfMemory => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}
