//! The encodings of the builtin types.
//!
//! Each is held to the rules that the parser of text applies, as later stages rely on those.

use inreg_ir::{Attr, AttrKind, DYNAMIC, Type, TypeKind};
use smallvec::SmallVec;

use super::cursor::{Cursor, error};
use super::entries::Decoder;
use crate::Parsed;
use crate::encoding::{FLOATS, SIGNEDNESS, ty as code};

type Shape = SmallVec<[i64; 4]>;
type Types = SmallVec<[Type; 8]>;

impl<'s> Decoder<'_, 's, '_> {
    pub(super) fn builtin_type(&mut self, at: &mut Cursor<'s>) -> Parsed<Type> {
        let start = at.offset();
        let code = at.varint()?;
        let kind = match code {
            code::INTEGER => integer(at)?,
            code::INDEX => TypeKind::Index,
            code::NONE => TypeKind::None,
            code::FUNCTION => TypeKind::Function {
                inputs: &self.types(at)?,
                results: &self.types(at)?,
            },
            code::TUPLE => TypeKind::Tuple(&self.types(at)?),
            code::COMPLEX => TypeKind::Complex(self.element(at, "complex number", is_part)?),
            code::VECTOR | code::SCALABLE_VECTOR => return self.vector(code, at),
            code::TENSOR | code::ENCODED_TENSOR => TypeKind::Tensor {
                encoding: (code == code::ENCODED_TENSOR)
                    .then(|| self.attr(at))
                    .transpose()?,
                shape: &shape(at)?,
                element: self.element(at, "tensor", fits_tensor)?,
            },
            code::UNRANKED_TENSOR => TypeKind::UnrankedTensor {
                element: self.element(at, "tensor", fits_tensor)?,
            },
            code::MEMREF => return self.memref(None, at),
            code::MEMREF_IN_SPACE => {
                let space = self.memory_space(at)?;
                return self.memref(space, at);
            }
            code::UNRANKED_MEMREF => TypeKind::UnrankedMemRef {
                space: None,
                element: self.element(at, "memref", fits_memref)?,
            },
            code::UNRANKED_MEMREF_IN_SPACE => TypeKind::UnrankedMemRef {
                space: self.memory_space(at)?,
                element: self.element(at, "memref", fits_memref)?,
            },
            _ => match FLOATS.iter().find(|float| float.0 == code) {
                Some(&(_, kind)) => TypeKind::Float(kind),
                None => return self.unknown_code(start, "builtin type", code),
            },
        };
        Ok(self.cx.intern_type(kind))
    }

    fn types(&mut self, at: &mut Cursor<'s>) -> Parsed<Types> {
        at.list(|at| self.ty(at))
    }

    fn element(
        &mut self,
        at: &mut Cursor<'s>,
        container: &str,
        admits: fn(TypeKind<'_>) -> bool,
    ) -> Parsed<Type> {
        let start = at.offset();
        let element = self.ty(at)?;
        if admits(self.cx.ty(element)) {
            return Ok(element);
        }
        let element = self.cx.show_type(element);
        error(start, format!("a {container} cannot hold {element}"))
    }

    fn vector(&mut self, code: u64, at: &mut Cursor<'s>) -> Parsed<Type> {
        let start = at.offset();
        let flags = (code == code::SCALABLE_VECTOR).then(|| at.list(Cursor::bool));
        let flags: Option<SmallVec<[bool; 8]>> = flags.transpose()?;
        let shape = shape(at)?;
        if shape.len() > 64 || shape.iter().any(|&size| size < 1) {
            return error(
                start,
                "a vector has at most 64 dimensions, each of at least one element",
            );
        } else if flags.as_ref().is_some_and(|all| all.len() != shape.len()) {
            return error(start, "expected one flag for each dimension");
        }
        let flags = flags.iter().flatten().rev();
        let kind = TypeKind::Vector {
            shape: &shape,
            scalable: flags.fold(0, |bits, &flag| bits << 1 | u64::from(flag)),
            element: self.element(at, "vector", fits_vector)?,
        };
        Ok(self.cx.intern_type(kind))
    }

    fn memory_space(&mut self, at: &mut Cursor<'s>) -> Parsed<Option<Attr>> {
        let cx = self.cx;
        self.attr_as(at, "a memory space", |attr| match cx.attr(attr) {
            _ if cx.as_int(attr) == Some(0) => Some(None),
            AttrKind::Int { .. }
            | AttrKind::WideInt { .. }
            | AttrKind::String(_)
            | AttrKind::Dict(_)
            | AttrKind::Dialect { .. }
            | AttrKind::Opaque { .. } => Some(Some(attr)),
            _ => None,
        })
    }

    fn memref(&mut self, space: Option<Attr>, at: &mut Cursor<'s>) -> Parsed<Type> {
        let cx = self.cx;
        let shape = shape(at)?;
        let element = self.element(at, "memref", fits_memref)?;
        let what = "an affine map or strides, of the memref's rank";
        let layout = self.attr_as(at, what, |attr| match cx.attr(attr) {
            AttrKind::AffineMap(map) if map.dims as usize == shape.len() => {
                Some((!map.is_identity(cx)).then_some(attr))
            }
            AttrKind::Strided { strides, .. } if strides.len() == shape.len() => Some(Some(attr)),
            _ => None,
        })?;
        Ok(cx.intern_type(TypeKind::MemRef {
            shape: &shape,
            element,
            layout,
            space,
        }))
    }
}

fn integer(at: &mut Cursor<'_>) -> Parsed<TypeKind<'static>> {
    let start = at.offset();
    let packed = at.u32()?;
    match (packed >> 2, SIGNEDNESS.get(packed as usize & 3)) {
        (width @ ..=Type::MAX_INTEGER_WIDTH, Some(&signedness)) => {
            Ok(TypeKind::Integer { width, signedness })
        }
        _ => error(start, "there is no such integer type"),
    }
}

fn shape(at: &mut Cursor<'_>) -> Parsed<Shape> {
    at.list(|at| {
        let start = at.offset();
        match at.signed()? {
            size @ (0.. | DYNAMIC) => Ok(size),
            _ => error(start, "this size is negative"),
        }
    })
}

fn is_part(kind: TypeKind<'_>) -> bool {
    matches!(kind, TypeKind::Integer { .. } | TypeKind::Float(_))
}

fn fits_vector(kind: TypeKind<'_>) -> bool {
    kind.bit_width().is_some() || matches!(kind, TypeKind::Dialect { .. } | TypeKind::Opaque { .. })
}

fn fits_tensor(kind: TypeKind<'_>) -> bool {
    fits_vector(kind) || matches!(kind, TypeKind::Complex(_) | TypeKind::Vector { .. })
}

fn fits_memref(kind: TypeKind<'_>) -> bool {
    fits_tensor(kind)
        || matches!(
            kind,
            TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
        )
}
