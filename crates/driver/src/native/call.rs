//! Calling a loaded function, and taking over its results.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::{fmt, slice};

use super::arguments::Frame;
use super::signature::Signature;
use super::values::dense_strides;
use super::{
    Argument, Array, ArrayType, CallError, Element, Output, OwnedArray, Parameter, Scalar,
    ValueType, glue,
};

/// `struct inreg_call` of `glue.c`.
#[repr(C)]
struct CallState {
    failure: *const c_char,
    is_out_of_memory: bool,
    /// What the call has allocated and not freed.
    allocations: *mut *mut c_void,
    count: usize,
    capacity: usize,
}

type Entry = unsafe extern "C" fn();
type Adapter = unsafe extern "C" fn(Entry, *const u64, *mut u64);
type GuardedCall = unsafe extern "C" fn(*mut CallState, Adapter, Entry, *const u64, *mut u64);

/// A function of a loaded [`Library`](super::Library). It may be called from several threads at
/// once, unless it changes globals.
#[derive(Clone)]
pub struct Function {
    signature: Arc<Signature>,
    entry: Entry,
    adapter: Adapter,
    guarded_call: GuardedCall,
    /// Keeps the three addresses valid.
    _code: Arc<libloading::Library>,
}

impl Function {
    /// `index` is the place of the signature among those that the glue was made for.
    pub(super) fn find(
        code: &Arc<libloading::Library>,
        index: usize,
        signature: Signature,
    ) -> Result<Self, libloading::Error> {
        // SAFETY: the glue defines its two functions with these types, and only the adapter calls
        // the entry, with its true type.
        unsafe {
            Ok(Self {
                entry: *code.get(&signature.symbol[..])?,
                adapter: *code.get(glue::adapter_name(index).as_bytes())?,
                guarded_call: *code.get(glue::GUARDED_CALL.as_bytes())?,
                signature: Arc::new(signature),
                _code: Arc::clone(code),
            })
        }
    }

    /// Its name, without the `@`.
    pub fn name(&self) -> &str {
        &self.signature.name
    }

    /// What it takes.
    pub fn parameters(&self) -> &[Parameter] {
        &self.signature.parameters
    }

    /// What it gives.
    pub fn results(&self) -> &[ValueType] {
        &self.signature.results
    }

    /// Checks the arguments, and runs the function.
    ///
    /// # Safety
    /// Each array describes memory that stays live, and that no other thread writes, until the call
    /// returns. The module stays inside its memrefs, which
    /// [`check_bounds`](crate::CompileOptions::check_bounds) ensures.
    pub unsafe fn call(&self, arguments: &[Argument<'_>]) -> Result<Vec<Output>, CallError> {
        // SAFETY: the caller promises that the arrays are live.
        let frame = unsafe { Frame::new(&self.signature, arguments)? };
        let mut words = vec![0; self.results().iter().map(glue::word_count).sum()];
        let mut state = CallState {
            failure: ptr::null(),
            is_out_of_memory: false,
            allocations: ptr::null_mut(),
            count: 0,
            capacity: 0,
        };
        // SAFETY: the frame and the results have the words that the adapter was written for. A
        // failure jumps back into the glue, across no frame of Rust.
        unsafe {
            (self.guarded_call)(
                &mut state,
                self.adapter,
                self.entry,
                frame.words.as_ptr(),
                words.as_mut_ptr(),
            );
            frame.copy_back(&self.signature);
        }
        if state.is_out_of_memory || !state.failure.is_null() {
            return Err(state.abandon(self.name()));
        }
        let mut rest = &words[..];
        let output = |ty: &ValueType| {
            let own = rest
                .split_off(..glue::word_count(ty))
                .expect("there are words for each result");
            match ty {
                ValueType::Scalar(element) => Ok(Output::Scalar(scalar(*element, own[0]))),
                // SAFETY: the function has returned this descriptor, and the frame, which it may
                // point into, is still there.
                ValueType::Array(ty) => unsafe { state.take_array(ty, own) }.map(Output::Array),
            }
        };
        self.results().iter().map(output).collect()
    }
}

/// As `kernel(float32[?, 4], int64) -> (float32[?])`.
impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parameters: Vec<String> = self
            .parameters()
            .iter()
            .map(|parameter| parameter.ty.to_string())
            .collect();
        let results: Vec<String> = self.results().iter().map(ValueType::to_string).collect();
        write!(
            f,
            "{}({}) -> ({})",
            self.name(),
            parameters.join(", "),
            results.join(", ")
        )
    }
}

fn scalar(element: Element, word: u64) -> Scalar {
    let unused_bits = 64 - 8 * element.size() as u32;
    match element {
        Element::Bool => Scalar::Bool(word & 1 == 1),
        Element::Float(_) => Scalar::Float(f64::from_bits(word)),
        Element::Unsigned(_) => Scalar::Int((word << unused_bits >> unused_bits).into()),
        _ => Scalar::Int(((word as i64) << unused_bits >> unused_bits).into()),
    }
}

impl CallState {
    fn allocations(&mut self) -> &mut [*mut c_void] {
        if self.count == 0 {
            return &mut [];
        }
        // SAFETY: the glue keeps `count` pointers there.
        unsafe { slice::from_raw_parts_mut(self.allocations, self.count) }
    }

    /// Frees all that a failed call has allocated, and says why it failed.
    fn abandon(mut self, function: &str) -> CallError {
        for &mut allocation in self.allocations() {
            // SAFETY: it came from `malloc`, and the code that could have freed it will not go on.
            unsafe { libc::free(allocation) };
        }
        if self.is_out_of_memory {
            return CallError::OutOfMemory;
        }
        // SAFETY: a message is a constant of the module, which is still loaded.
        let message = unsafe { CStr::from_ptr(self.failure) }.to_string_lossy();
        CallError::Failed(format!("in {function}: {}", message.trim_end()))
    }

    /// The array that a returned descriptor describes. Its memory is taken over if this call
    /// allocated it. One that is an argument, a global or an earlier result is copied.
    unsafe fn take_array(
        &mut self,
        ty: &ArrayType,
        descriptor: &[u64],
    ) -> Result<OwnedArray, CallError> {
        let size = ty.element.size() as isize;
        let (&[allocated, aligned, offset], numbers) = descriptor
            .split_first_chunk()
            .expect("a descriptor has three words first");
        let (shape, strides) = numbers.split_at(ty.shape.len());
        let shape: Vec<isize> = shape.iter().map(|&size| size as isize).collect();
        let strides: Vec<isize> = strides
            .iter()
            .map(|&stride| stride as isize * size)
            .collect();
        let data = ptr::with_exposed_provenance_mut::<u8>(aligned as usize)
            .wrapping_offset(offset as isize * size);
        let array = Array {
            data,
            element: ty.element,
            shape: &shape,
            strides: &strides,
            is_writable: true,
        };
        let own = self
            .allocations()
            .iter_mut()
            .find(|allocation| allocation.addr() as u64 == allocated);
        match own
            .and_then(|allocation| NonNull::new(std::mem::replace(allocation, ptr::null_mut())))
        {
            Some(allocation) => Ok(OwnedArray::adopt(allocation, &array)),
            // SAFETY: the caller's promise.
            None => unsafe { OwnedArray::copy_of(&array, &dense_strides(&shape, size)) },
        }
    }
}

/// What is still in the list stays allocated: a global of the module may point to it.
impl Drop for CallState {
    fn drop(&mut self) {
        // SAFETY: the list is null, or the glue got it from `realloc`.
        unsafe { libc::free(self.allocations.cast()) }
    }
}
