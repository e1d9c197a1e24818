//! Questions about types that the reader and the printer both ask.
//!
//! Where pointers are typed, a pointer's type carries its pointee, with each named struct in it
//! reduced to its name. That keeps `%list = type { %list* }` finite, and loses nothing: every
//! instruction spells the type that it accesses. `i8*` is the plain `ptr`, which is therefore what
//! the pointers of a pass become.

use inreg_base::{IdMap, recurse};
use inreg_dialects::llvm::LlvmType;
use inreg_ir::{Context, Type};
use smallvec::SmallVec;

/// The number of lanes of a vector, and whether it scales; `None` for any other type.
pub(crate) type Lanes = Option<(u64, bool)>;

/// [`LlvmType::of`], which needs no table for the commonest integers.
#[inline]
pub(crate) fn view(cx: &Context, ty: Type) -> LlvmType<'_> {
    match ty {
        Type::I1 => LlvmType::Int(1),
        Type::I8 => LlvmType::Int(8),
        Type::I32 => LlvmType::Int(32),
        Type::I64 => LlvmType::Int(64),
        _ => LlvmType::of(cx, ty),
    }
}

/// The lanes of a type, and what each of them holds.
#[inline]
pub(crate) fn split_lanes(cx: &Context, ty: Type) -> (Lanes, LlvmType<'_>) {
    match view(cx, ty) {
        LlvmType::Vector {
            count,
            scalable,
            element,
        } => (Some((count, scalable)), LlvmType::of(cx, element)),
        scalar => (None, scalar),
    }
}

#[inline]
pub(crate) fn with_lanes(cx: &Context, lanes: Lanes, element: Type) -> Type {
    lanes.map_or(element, |(count, scalable)| {
        LlvmType::Vector {
            count,
            scalable,
            element,
        }
        .intern(cx)
    })
}

/// The width of a floating-point type.
pub(crate) fn float_bits(ty: LlvmType<'_>) -> Option<u32> {
    match ty {
        LlvmType::Float(kind) => Some(kind.width()),
        LlvmType::PpcFp128 => Some(128),
        _ => None,
    }
}

/// `ty` with `change` applied to each type that it is directly made of, other than a pointee.
pub(crate) fn map_parts<E>(
    cx: &Context,
    ty: Type,
    mut change: impl FnMut(Type) -> Result<Type, E>,
) -> Result<Type, E> {
    let mut all = |parts: &[Type]| {
        parts
            .iter()
            .map(|&part| change(part))
            .collect::<Result<SmallVec<[Type; 8]>, E>>()
    };
    Ok(match LlvmType::of(cx, ty) {
        LlvmType::Array { count, element } => LlvmType::Array {
            count,
            element: all(&[element])?[0],
        }
        .intern(cx),
        LlvmType::Struct {
            name,
            packed,
            fields,
        } => LlvmType::Struct {
            name,
            packed,
            fields: &all(fields)?,
        }
        .intern(cx),
        LlvmType::Function {
            result,
            params,
            variadic,
        } => LlvmType::Function {
            result: all(&[result])?[0],
            params: &all(params)?,
            variadic,
        }
        .intern(cx),
        LlvmType::Target { name, types, ints } => LlvmType::Target {
            name,
            types: &all(types)?,
            ints,
        }
        .intern(cx),
        _ => ty,
    })
}

/// Makes the pointer types of one module.
pub struct Pointers<'cx> {
    cx: &'cx Context,
    /// Whether they have pointee types.
    pub are_typed: bool,
    plain: Type,
    reduced: IdMap<Type, Type>,
    in_default_space: IdMap<Type, Type>,
}

impl<'cx> Pointers<'cx> {
    /// For a module whose pointers are typed, or are opaque.
    pub fn new(cx: &'cx Context, are_typed: bool) -> Self {
        let plain = LlvmType::POINTER.intern(cx);
        Self {
            cx,
            are_typed,
            plain,
            reduced: IdMap::default(),
            in_default_space: IdMap::default(),
        }
    }

    /// The type of a pointer to `pointee`.
    #[inline]
    pub fn to(&mut self, pointee: Type, space: u32) -> Type {
        if space == 0 && !self.are_typed {
            self.plain
        } else {
            self.intern(pointee, space)
        }
    }

    fn intern(&mut self, to: Type, space: u32) -> Type {
        if let Some(known) = self.in_default_space.get(to).filter(|_| space == 0) {
            return known;
        }
        let pointee = (self.are_typed && to != Type::I8).then(|| self.reduce(to));
        let pointer = LlvmType::Pointer { space, pointee }.intern(self.cx);
        if space == 0 {
            self.in_default_space.insert(to, pointer);
        }
        pointer
    }

    fn reduce(&mut self, ty: Type) -> Type {
        if let Some(known) = self.reduced.get(ty) {
            return known;
        }
        let Ok(reduced) = match LlvmType::of(self.cx, ty) {
            LlvmType::Struct {
                name: Some(name), ..
            }
            | LlvmType::OpaqueStruct(name) => {
                Ok::<_, std::convert::Infallible>(LlvmType::StructReference(name).intern(self.cx))
            }
            _ => map_parts(self.cx, ty, |part| Ok(recurse(|| self.reduce(part)))),
        };
        self.reduced.insert(ty, reduced);
        reduced
    }
}
