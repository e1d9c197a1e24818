//! What a loaded function takes and gives.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::{CallError, Element};

/// A number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// An `i1`.
    Bool(bool),
    /// An integer of any type.
    Int(i128),
    /// An `f32` or an `f64`.
    Float(f64),
}

/// An array that the caller owns.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a> {
    /// The address of the element whose subscripts are all 0.
    pub data: *mut u8,
    /// The type of the elements.
    pub element: Element,
    /// The size of each dimension.
    pub shape: &'a [isize],
    /// The distance in bytes from one element to the next, in each dimension.
    pub strides: &'a [isize],
    /// Whether its elements may be written.
    pub is_writable: bool,
}

/// An argument of a call.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// A number.
    Scalar(Scalar),
    /// An array.
    Array(Array<'a>),
}

/// A result of a call.
#[derive(Debug)]
pub enum Output {
    /// A number.
    Scalar(Scalar),
    /// An array, which shares its memory with nothing else.
    Array(OwnedArray),
}

impl Array<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The addresses from its lowest byte to its highest.
    pub fn extent(&self) -> Range<usize> {
        let start = self.data.addr();
        if self.is_empty() {
            return start..start;
        }
        let reaches = self
            .shape
            .iter()
            .zip(self.strides)
            .map(|(size, stride)| (size - 1) * stride);
        let below: isize = reaches.clone().filter(|&reach| reach < 0).sum();
        let above: isize = reaches.filter(|&reach| reach > 0).sum();
        start.wrapping_add_signed(below)..start.wrapping_add_signed(above) + self.element.size()
    }

    /// Copies the elements to an array of the same shape and type.
    ///
    /// # Safety
    /// Both describe live memory, and they do not overlap.
    pub(super) unsafe fn copy_to(&self, target: &Array<'_>) {
        if self.is_empty() {
            return;
        }
        // The innermost dimensions that are dense in both are copied as one run of bytes.
        let mut run = self.element.size();
        let mut rank = self.shape.len();
        while rank > 0
            && [self, target]
                .iter()
                .all(|array| array.strides[rank - 1] == run as isize)
        {
            rank -= 1;
            run *= self.shape[rank] as usize;
        }
        let mut subscripts = vec![0; rank];
        let mut from = self.data;
        let mut to = target.data;
        loop {
            // SAFETY: the subscripts are inside the shape, so both runs are inside their arrays.
            // Constant lengths let the common ones become single moves.
            unsafe {
                match run {
                    4 => ptr::copy_nonoverlapping(from, to, 4),
                    8 => ptr::copy_nonoverlapping(from, to, 8),
                    _ => ptr::copy_nonoverlapping(from, to, run),
                }
            }
            let Some(dim) = (0..rank).rfind(|&dim| subscripts[dim] + 1 < self.shape[dim]) else {
                return;
            };
            for (moved, subscript) in subscripts.iter_mut().enumerate().skip(dim) {
                let step = if moved == dim { 1 } else { -*subscript };
                *subscript += step;
                from = from.wrapping_offset(step * self.strides[moved]);
                to = to.wrapping_offset(step * target.strides[moved]);
            }
        }
    }
}

/// An array with memory of its own, which is freed when it is dropped.
#[derive(Debug)]
pub struct OwnedArray {
    /// What `malloc` returned.
    allocation: NonNull<c_void>,
    data: *mut u8,
    element: Element,
    shape: Vec<isize>,
    strides: Vec<isize>,
}

// SAFETY: it is the only owner of its memory, and `free` may be called on any thread.
unsafe impl Send for OwnedArray {}
// SAFETY: its methods only read its fields.
unsafe impl Sync for OwnedArray {}

impl OwnedArray {
    /// Takes over an allocation of `malloc` that holds `array`.
    pub(super) fn adopt(allocation: NonNull<c_void>, array: &Array<'_>) -> Self {
        Self {
            allocation,
            data: array.data,
            element: array.element,
            shape: array.shape.to_vec(),
            strides: array.strides.to_vec(),
        }
    }

    /// A copy of `array` whose strides, in bytes, are these. None may be negative.
    ///
    /// # Safety
    /// `array` describes live memory.
    pub(super) unsafe fn copy_of(array: &Array<'_>, strides: &[isize]) -> Result<Self, CallError> {
        let mut reaches = array
            .shape
            .iter()
            .zip(strides)
            .map(|(size, stride)| (size - 1).max(0).checked_mul(*stride));
        let bytes = reaches.try_fold(array.element.size() as isize, |sum, reach| {
            sum.checked_add(reach?)
        });
        // SAFETY: `malloc` takes any size.
        let allocation =
            bytes.and_then(|bytes| NonNull::new(unsafe { libc::malloc(bytes as usize) }));
        let allocation = allocation.ok_or(CallError::OutOfMemory)?;
        let copy = Array {
            data: allocation.as_ptr().cast(),
            strides,
            ..*array
        };
        // SAFETY: the allocation is new, and reaches to the last element.
        unsafe { array.copy_to(&copy) };
        Ok(Self::adopt(allocation, &copy))
    }

    /// Its description, which is valid while it lives.
    pub fn as_array(&self) -> Array<'_> {
        Array {
            data: self.data,
            element: self.element,
            shape: &self.shape,
            strides: &self.strides,
            is_writable: true,
        }
    }
}

impl Drop for OwnedArray {
    fn drop(&mut self) {
        // SAFETY: the allocation came from `malloc`, and nothing else frees it.
        unsafe { libc::free(self.allocation.as_ptr()) }
    }
}

/// The strides of an array without gaps in row-major order, where the last is `unit`.
pub(super) fn dense_strides(shape: &[isize], unit: isize) -> Vec<isize> {
    let mut strides = vec![unit; shape.len()];
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim].saturating_mul(shape[dim]);
    }
    strides
}
