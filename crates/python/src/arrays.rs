//! Arrays to and from Python, through the buffer protocol. No element is copied here.

use std::ffi::{CStr, c_int};
use std::slice;

use inreg::native::{Array, Element, OwnedArray};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use pyo3::{ffi, intern};

/// The memory of a Python object, which stays where it is until this is dropped.
pub(crate) struct Buffer {
    /// Some exporters point into this structure itself, so it must not move.
    view: Box<ffi::Py_buffer>,
    element: Element,
}

// SAFETY: other threads only read the description, which does not change while it is exported.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// `None` unless `object` is an array of numbers in this machine's byte order. `wanted` is the
    /// type that the parameter has.
    pub(crate) fn of(object: &Bound<'_, PyAny>, wanted: Element) -> Option<Self> {
        let py = object.py();
        // The protocol has no code for bfloat16, so such an array is exported as its bits.
        if wanted == Element::BFloat16
            && object.getattr(intern!(py, "dtype")).ok()?.to_string() == "bfloat16"
        {
            let mut bits =
                Self::export(&object.call_method1(intern!(py, "view"), ("uint16",)).ok()?)?;
            bits.element = wanted;
            return Some(bits);
        }
        Self::export(object)
    }

    fn export(object: &Bound<'_, PyAny>) -> Option<Self> {
        let mut view = Box::new(ffi::Py_buffer::new());
        // SAFETY: the thread is attached, and `view` is released once, on drop.
        if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), &mut *view, ffi::PyBUF_RECORDS_RO) }
            != 0
        {
            PyErr::take(object.py());
            return None;
        }
        let mut buffer = Self {
            view,
            element: Element::Bool,
        };
        // SAFETY: the flags ask for a format, which is a C string.
        let format = unsafe { CStr::from_ptr(buffer.view.format) }.to_bytes();
        let own_order = if cfg!(target_endian = "little") {
            b'<'
        } else {
            b'>'
        };
        let code = match format {
            [order, code @ ..] if [b'@', b'=', own_order].contains(order) => code,
            code => code,
        };
        let size = u8::try_from(buffer.view.itemsize).ok()?;
        buffer.element = match code {
            b"?" => Element::Bool,
            b"b" | b"h" | b"i" | b"l" | b"q" | b"n" => Element::Signed(size),
            b"B" | b"H" | b"I" | b"L" | b"Q" | b"N" => Element::Unsigned(size),
            b"e" | b"f" | b"d" => Element::Float(size),
            b"Zf" | b"Zd" => Element::Complex(size),
            _ => return None,
        };
        (buffer.view.ndim == 0 || !(buffer.view.shape.is_null() || buffer.view.strides.is_null()))
            .then_some(buffer)
    }

    pub(crate) fn array(&self) -> Array<'_> {
        let numbers = |first: *mut isize| match self.view.ndim {
            0 => &[],
            // SAFETY: the exporter has given a size and a stride for each dimension.
            rank => unsafe { slice::from_raw_parts(first.cast_const(), rank as usize) },
        };
        Array {
            data: self.view.buf.cast(),
            element: self.element,
            shape: numbers(self.view.shape),
            strides: numbers(self.view.strides),
            is_writable: self.view.readonly == 0,
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the thread is attached, and the view was filled by `PyObject_GetBuffer`.
        Python::attach(|_| unsafe { ffi::PyBuffer_Release(&mut *self.view) });
    }
}

/// The memory of a result. It is the `base` of a numpy array, and is freed with that.
#[pyclass(frozen, module = "inreg")]
struct Memory(OwnedArray);

#[pymethods]
impl Memory {
    /// Exports the bytes from the array's lowest to its highest.
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let array = this.get().0.as_array();
        let extent = array.extent();
        let start = array.data.with_addr(extent.start).cast();
        // SAFETY: Python passes a view to fill, which gets a reference to the owner of the bytes.
        match unsafe {
            ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, extent.len() as isize, 0, flags)
        } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

pub(crate) fn to_numpy(py: Python<'_>, owned: OwnedArray) -> PyResult<Bound<'_, PyAny>> {
    static NDARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let array = owned.as_array();
    if array.element == Element::BFloat16 {
        // Importing it teaches numpy the name.
        py.import("ml_dtypes")?;
    }
    let shape = PyTuple::new(py, array.shape)?;
    let strides = PyTuple::new(py, array.strides)?;
    let dtype = array.element.to_string();
    let offset = array.data.addr() - array.extent().start;
    let ndarray = NDARRAY.import(py, "numpy", "ndarray")?;
    if array.shape.contains(&0) {
        return ndarray.call1((shape, dtype));
    }
    ndarray.call1((shape, dtype, Memory(owned), offset, strides))
}
