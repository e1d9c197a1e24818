//! Checks the arguments of a call, and lays them out as the compiled code takes them.
//!
//! An array is passed where it is if its strides and its alignment suit the parameter. Otherwise it
//! is copied, and copied back if the function may write to it.

use super::signature::Signature;
use super::values::dense_strides;
use super::{
    Argument, Array, ArrayType, CallError, Element, OwnedArray, Parameter, Scalar, ValueType,
};

/// The arguments of one call.
pub(super) struct Frame<'a> {
    /// A word for each scalar, and a descriptor for each array: the allocated and the aligned
    /// pointer, the offset, the sizes and the strides.
    pub words: Vec<u64>,
    /// The copies that stand in for arguments.
    copies: Vec<Copied<'a>>,
}

struct Copied<'a> {
    index: usize,
    original: Array<'a>,
    copy: OwnedArray,
}

impl<'a> Frame<'a> {
    /// # Safety
    /// Each array describes live memory.
    pub(super) unsafe fn new(
        signature: &Signature,
        arguments: &[Argument<'a>],
    ) -> Result<Self, CallError> {
        let Signature {
            name, parameters, ..
        } = signature;
        if arguments.len() != parameters.len() {
            let message = format!(
                "{name} takes {} argument(s), and was given {}",
                parameters.len(),
                arguments.len()
            );
            return Err(CallError::Type(message));
        }
        let mut frame = Self {
            words: Vec::with_capacity(32),
            copies: Vec::new(),
        };
        for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let must_be = |given: &str| {
                format!(
                    "argument {index} of {name} must be {}, and is {given}",
                    parameter.ty
                )
            };
            match (&parameter.ty, *argument) {
                (ValueType::Scalar(element), Argument::Scalar(scalar)) => {
                    frame.words.push(word(*element, scalar, must_be)?)
                }
                (ValueType::Scalar(_), Argument::Array(_)) => {
                    return Err(CallError::Type(must_be("an array")));
                }
                (ValueType::Array(_), Argument::Scalar(_)) => {
                    return Err(CallError::Type(must_be("a number")));
                }
                (ValueType::Array(ty), Argument::Array(array)) => {
                    check_type(ty, &array, must_be)?;
                    if parameter.is_written && !array.is_writable {
                        return Err(CallError::Value(format!(
                            "{name} writes to argument {index}, which is read-only"
                        )));
                    }
                    // SAFETY: the caller's promise.
                    unsafe { frame.push_array(index, ty, array)? };
                }
            }
        }
        frame.check_overlaps(signature, arguments)?;
        Ok(frame)
    }

    unsafe fn push_array(
        &mut self,
        index: usize,
        ty: &ArrayType,
        array: Array<'a>,
    ) -> Result<(), CallError> {
        if self.push_descriptor(ty, &array) {
            return Ok(());
        }
        let size = array.element.size() as isize;
        let stated = ty.strides.iter().flatten().map(|stride| {
            stride
                .filter(|&stride| stride > 0)
                .map(|stride| stride as isize * size)
        });
        let strides = stated
            .collect::<Option<Vec<_>>>()
            .filter(|strides| !strides.is_empty());
        // SAFETY: the caller of `new` promised that the array is live.
        let copy = unsafe {
            OwnedArray::copy_of(
                &array,
                &strides.unwrap_or_else(|| dense_strides(array.shape, size)),
            )?
        };
        if !self.push_descriptor(ty, &copy.as_array()) {
            return Err(CallError::Value(format!(
                "argument {index} does not have the strides that its memref states"
            )));
        }
        self.copies.push(Copied {
            index,
            original: array,
            copy,
        });
        Ok(())
    }

    /// Adds the descriptor of an array that can be passed as it is, and returns whether it can.
    fn push_descriptor(&mut self, ty: &ArrayType, array: &Array<'_>) -> bool {
        let size = array.element.size() as isize;
        let start = self.words.len();
        let aligned = array.data.wrapping_offset(-(ty.offset as isize) * size);
        // With no allocated pointer, a `memref.dealloc` of the argument does nothing.
        self.words
            .extend([0, aligned.expose_provenance() as u64, ty.offset as u64]);
        self.words.extend(
            array
                .shape
                .iter()
                .chain(array.shape)
                .map(|&size| size as u64),
        );
        let strides = &mut self.words[start + 3 + array.shape.len()..];

        let mut fits = array.data.addr().is_multiple_of(size.min(8) as usize);
        let mut dense = 1isize;
        for dim in (0..array.shape.len()).rev() {
            let wanted = match &ty.strides {
                None => dense,
                Some(stated) => {
                    stated[dim].map_or(array.strides[dim] / size, |stride| stride as isize)
                }
            };
            // A dimension of one element has no stride to speak of.
            fits &= array.shape[dim] == 1 || array.strides[dim] == wanted.saturating_mul(size);
            strides[dim] = wanted as u64;
            dense = dense.saturating_mul(array.shape[dim]);
        }
        fits |= array.is_empty();
        if !fits {
            self.words.truncate(start);
        }
        fits
    }

    /// Arguments may overlap, unless the function assumes that they do not, or a copy would hide
    /// one's writes from the other.
    fn check_overlaps(
        &self,
        signature: &Signature,
        arguments: &[Argument<'_>],
    ) -> Result<(), CallError> {
        let parameters: &[Parameter] = &signature.parameters;
        let is_copied = |index| self.copies.iter().any(|copied| copied.index == index);
        let extent = |index: usize| match &arguments[index] {
            Argument::Array(array) => array.extent(),
            Argument::Scalar(_) => 0..0,
        };
        for first in
            (0..parameters.len()).filter(|&index| parameters[index].is_noalias || is_copied(index))
        {
            for second in (0..parameters.len()).filter(|&index| index != first) {
                let (a, b) = (extent(first), extent(second));
                if (parameters[first].is_written || parameters[second].is_written)
                    && a.start.max(b.start) < a.end.min(b.end)
                {
                    let why = if is_copied(first) {
                        "has to be copied to get its layout"
                    } else {
                        "is assumed not to"
                    };
                    let name = &signature.name;
                    return Err(CallError::Value(format!(
                        "argument {first} of {name} overlaps argument {second}, but {why}"
                    )));
                }
            }
        }
        Ok(())
    }

    /// Gives the arguments what the function has written to their copies.
    ///
    /// # Safety
    /// The arguments are still live.
    pub(super) unsafe fn copy_back(&self, signature: &Signature) {
        for Copied {
            index,
            original,
            copy,
        } in &self.copies
        {
            if signature.parameters[*index].is_written {
                // SAFETY: the original is live and writable, and the copy has memory of its own.
                unsafe { copy.as_array().copy_to(original) };
            }
        }
    }
}

fn check_type(
    ty: &ArrayType,
    array: &Array<'_>,
    must_be: impl Fn(&str) -> String,
) -> Result<(), CallError> {
    let given = || must_be(&format!("{}{:?}", array.element, array.shape));
    let fits = |(wanted, &size): (&Option<i64>, &isize)| {
        size >= 0 && wanted.is_none_or(|wanted| wanted == size as i64)
    };
    if !ty.element.accepts(array.element) {
        Err(CallError::Type(given()))
    } else if [array.shape.len(), array.strides.len()] != [ty.shape.len(); 2]
        || !ty.shape.iter().zip(array.shape).all(fits)
    {
        Err(CallError::Value(given()))
    } else {
        Ok(())
    }
}

/// A scalar argument as a word: an integer as it is, and a float as the bits of an `f64`.
fn word(
    element: Element,
    scalar: Scalar,
    must_be: impl Fn(&str) -> String,
) -> Result<u64, CallError> {
    let number = match (element, scalar) {
        (Element::Float(_), Scalar::Float(number)) => return Ok(number.to_bits()),
        (Element::Float(_), Scalar::Int(number)) => return Ok((number as f64).to_bits()),
        (Element::Float(_), Scalar::Bool(_)) => return Err(CallError::Type(must_be("a bool"))),
        (_, Scalar::Float(_)) => return Err(CallError::Type(must_be("a float"))),
        (_, Scalar::Bool(truth)) => truth.into(),
        (_, Scalar::Int(number)) => number,
    };
    let half = 1i128 << (8 * element.size() - 1);
    let range = match element {
        Element::Bool => 0..2,
        Element::Signed(_) => -half..half,
        Element::Unsigned(_) => 0..2 * half,
        _ => -half..2 * half,
    };
    if range.contains(&number) {
        Ok(number as u64)
    } else {
        Err(CallError::Value(must_be(&number.to_string())))
    }
}
