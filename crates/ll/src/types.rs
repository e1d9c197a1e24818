//! Questions about types that the reader and the printer both ask.
//!
//! Where pointers are typed, a pointer's type carries its pointee, with each named struct in it
//! reduced to its name. That keeps `%list = type { %list* }` finite, and loses nothing: every
//! instruction spells the type that it accesses. `i8*` is the plain `ptr`, which is therefore what
//! the pointers of a pass become.

use inreg_base::{IdMap, recurse};
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Body, Context, Type, Value};
use smallvec::SmallVec;

/// The number of lanes of a vector, and whether it scales; `None` for any other type.
pub(crate) type Lanes = Option<(u64, bool)>;

/// The lanes of a type, and what each of them holds.
#[inline]
pub(crate) fn split_lanes(cx: &Context, ty: Type) -> (Lanes, LlvmType<'_>) {
    match LlvmType::of(cx, ty) {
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

/// One step of a `getelementptr` after the first: the type that an index selects in `ty`. Only a
/// struct needs the index to be known.
#[inline]
pub fn indexed_type(cx: &Context, ty: Type, field: Option<i64>) -> Option<Type> {
    match LlvmType::of(cx, ty) {
        LlvmType::Array { element, .. } | LlvmType::Vector { element, .. } => Some(element),
        view => view.member(field?.try_into().ok()?),
    }
}

/// The natural number in a lane of a constant vector, or in a scalar. It is -1 for undef and
/// poison.
pub fn constant_lane(body: &Body<'_>, value: Value, lane: usize) -> Option<i64> {
    let op = body.defining_op(value)?;
    match body.kind(op) {
        llvm::MLIR_UNDEF | llvm::MLIR_POISON => Some(-1),
        llvm::MLIR_ZERO => Some(0),
        ll::AGGREGATE => constant_lane(body, *body.operands(op).get(lane)?, 0),
        ll::SPLAT => constant_lane(body, *body.operands(op).first()?, 0),
        _ => {
            let listed = || body.cx().as_ints(body.constant_of(value)?)?.nth(lane);
            let number = body.int_constant_of(value).or_else(listed);
            number.filter(|&number| number >= 0)
        }
    }
}

/// The field that an operand of a `getelementptr` names, if it is an `i32` that all lanes agree on.
pub fn field_index(body: &Body<'_>, index: Value) -> Option<i64> {
    let (lanes, LlvmType::Int(32)) = split_lanes(body.cx(), body.ty(index)) else {
        return None;
    };
    let field = constant_lane(body, index, 0)?;
    let op = body.defining_op(index)?;
    let written_lanes = match (body.kind(op), lanes) {
        (ll::AGGREGATE | llvm::MLIR_CONSTANT, Some((count, _))) => count as usize,
        _ => 1,
    };
    (1..written_lanes)
        .all(|lane| constant_lane(body, index, lane) == Some(field))
        .then_some(field)
}

/// Whether a call, a phi or a select that gives this type may have fast-math flags. The llvm
/// dialect allows them on any, where they mean nothing and are not written.
pub fn takes_fast_math(cx: &Context, ty: Type) -> bool {
    let is_float = |ty| float_bits(split_lanes(cx, ty).1).is_some();
    let element = |&ty: &Type| match LlvmType::of(cx, ty) {
        LlvmType::Array { element, .. } => Some(element),
        _ => None,
    };
    match LlvmType::of(cx, ty) {
        LlvmType::Struct {
            name: None,
            fields: [first, rest @ ..],
            ..
        } => is_float(*first) && rest.iter().all(|field| field == first),
        _ => std::iter::successors(Some(ty), element).any(is_float),
    }
}
