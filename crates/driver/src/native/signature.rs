//! The types of a module's public functions, after bufferization, as a caller needs to know them.

use std::collections::HashSet;
use std::fmt;

use inreg_analysis::{Access, Effects, Place, PointerUse, accesses, is_memref, pointer_use};
use inreg_dialects::func;
use inreg_dialects::memref::{MemRef, Strides};
use inreg_ir::{
    Attr, Body, Context, DYNAMIC, Name, Op, Signedness, Symbols, Type, TypeKind, Users, Value,
};

/// The type of a scalar, or of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Element {
    /// One byte, which is 0 or 1.
    Bool,
    /// A signed integer of so many bytes.
    Signed(u8),
    /// An unsigned integer of so many bytes.
    Unsigned(u8),
    /// An integer of so many bytes that takes either kind, and is returned as signed.
    Signless(u8),
    /// An IEEE float of so many bytes.
    Float(u8),
    /// The upper half of an `f32`.
    BFloat16,
    /// Two floats, of so many bytes together.
    Complex(u8),
}

impl Element {
    fn of(cx: &Context, ty: Type) -> Option<Self> {
        Some(match (ty, cx.ty(ty)) {
            (Type::I1, _) => Self::Bool,
            (Type::INDEX, _) => Self::Signless(8),
            (Type::BF16, _) => Self::BFloat16,
            (Type::F16, _) => Self::Float(2),
            (Type::F32, _) => Self::Float(4),
            (Type::F64, _) => Self::Float(8),
            (_, TypeKind::Complex(Type::F32)) => Self::Complex(8),
            (_, TypeKind::Complex(Type::F64)) => Self::Complex(16),
            (
                _,
                TypeKind::Integer {
                    width: width @ (8 | 16 | 32 | 64),
                    signedness,
                },
            ) => {
                let bytes = (width / 8) as u8;
                match signedness {
                    Signedness::Signed => Self::Signed(bytes),
                    Signedness::Unsigned => Self::Unsigned(bytes),
                    _ => Self::Signless(bytes),
                }
            }
            _ => return None,
        })
    }

    /// Its size in bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::BFloat16 => 2,
            Self::Signed(bytes)
            | Self::Unsigned(bytes)
            | Self::Signless(bytes)
            | Self::Float(bytes)
            | Self::Complex(bytes) => bytes.into(),
        }
    }

    /// Whether a parameter of this type takes an array of `given`.
    pub(super) fn accepts(self, given: Self) -> bool {
        match (self, given) {
            (Self::Signless(wanted), Self::Signed(bytes) | Self::Unsigned(bytes)) => {
                wanted == bytes
            }
            _ => self == given,
        }
    }
}

/// The name that numpy has for it, such as `float32`.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Bool => return f.write_str("bool"),
            Self::Signed(_) | Self::Signless(_) => "int",
            Self::Unsigned(_) => "uint",
            Self::Float(_) => "float",
            Self::BFloat16 => "bfloat",
            Self::Complex(_) => "complex",
        };
        write!(f, "{kind}{}", 8 * self.size())
    }
}

/// The type of a tensor or a memref. `None` stands for a number that is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayType {
    /// The type of its elements.
    pub element: Element,
    /// The size of each dimension.
    pub shape: Vec<Option<i64>>,
    /// The stride of each dimension, in elements; `None` as a whole if the rows are dense.
    pub(super) strides: Option<Vec<Option<i64>>>,
    pub(super) offset: i64,
}

/// The type of a parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// A number.
    Scalar(Element),
    /// A tensor or a memref.
    Array(ArrayType),
}

impl ValueType {
    fn of(cx: &Context, ty: Type) -> Result<Self, String> {
        let known = |number: &i64| (*number != DYNAMIC).then_some(*number);
        let array = |memref: MemRef<'_>| {
            let Strides { offset, strides } = memref.strides(cx)?;
            Some(Self::Array(ArrayType {
                element: Element::of(cx, memref.element).filter(|_| memref.space.is_none())?,
                shape: memref.shape.iter().map(known).collect(),
                strides: memref.layout.map(|_| strides.iter().map(known).collect()),
                offset: known(&offset).unwrap_or(0),
            }))
        };
        let is_plain = |element: &Element| {
            !matches!(
                element,
                Element::Float(2) | Element::BFloat16 | Element::Complex(_)
            )
        };
        let found = match MemRef::of(cx, ty) {
            Some(memref) => array(memref),
            None => Element::of(cx, ty).filter(is_plain).map(Self::Scalar),
        };
        found.ok_or_else(|| format!("a '{}' cannot be passed", cx.show_type(ty)))
    }
}

/// As `float32[?, 4]`.
impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(element) => element.fmt(f),
            Self::Array(ArrayType { element, shape, .. }) => {
                let size =
                    |size: &Option<i64>| size.map_or("?".to_owned(), |size| size.to_string());
                write!(
                    f,
                    "{element}[{}]",
                    shape.iter().map(size).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}

/// A parameter of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its type.
    pub ty: ValueType,
    /// Whether the function may write to it.
    pub is_written: bool,
    /// Whether the function assumes that it overlaps no other argument.
    pub is_noalias: bool,
}

pub(crate) struct Signature {
    pub name: String,
    /// The symbol of the entry that takes pointers to descriptors.
    pub(super) symbol: Vec<u8>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) results: Vec<ValueType>,
}

/// A module's public functions.
#[derive(Default)]
pub(crate) struct Exports {
    pub(super) signatures: Vec<Signature>,
    pub(super) uncallable: Vec<(String, String)>,
}

fn public_functions(body: &Body<'_>) -> Vec<Op> {
    let mut functions = inreg_rewrite::functions(body);
    functions.retain(|&op| {
        let is_public = |function: func::FuncOp<'_, '_>| {
            function
                .sym_visibility()
                .is_none_or(|word| body.cx().bytes(word) == b"public")
        };
        func::FuncOp::of(body, op).is_some_and(is_public)
    });
    functions
}

/// The arguments of public functions that are tensors and are not marked writable, by the
/// function's name and their place. Bufferization never writes to those.
pub(crate) struct ConstantTensors(HashSet<(Name, usize)>);

impl ConstantTensors {
    pub(crate) fn of(body: &Body<'_>) -> Self {
        let mut found = HashSet::new();
        for function in public_functions(body) {
            for (index, &argument) in arguments(body, function).iter().enumerate() {
                let is_writable = argument_attr(body, function, index, "bufferization.writable")
                    .is_some_and(|value| value != Attr::FALSE);
                if matches!(body.cx().ty(body.ty(argument)), TypeKind::Tensor { .. })
                    && !is_writable
                {
                    found.insert((func::FuncOp::new(body, function).sym_name(), index));
                }
            }
        }
        Self(found)
    }
}

impl Exports {
    /// Lists the public functions of a module on memrefs, and asks for an entry for each that can
    /// be called.
    pub(crate) fn collect(
        body: &mut Body<'_>,
        constants: &ConstantTensors,
    ) -> Result<Self, inreg_api::Diagnostic> {
        let symbols = Symbols::of(body)?;
        let mut users = Users::default();
        for function in inreg_rewrite::functions(body) {
            for op in body.walk(function) {
                users.add_uses(body, op, op);
            }
        }
        let mut exports = Self::default();
        for function in public_functions(body) {
            let cx = body.cx();
            let name = func::FuncOp::new(body, function).sym_name();
            let parameter = |(index, &argument): (usize, &Value)| {
                let ty = ValueType::of(cx, body.ty(argument))?;
                let is_written = matches!(ty, ValueType::Array(_))
                    && !constants.0.contains(&(name, index))
                    && may_be_written(body, &symbols, &users, function, argument);
                Ok(Parameter {
                    ty,
                    is_written,
                    is_noalias: argument_attr(
                        body,
                        function,
                        index,
                        inreg_dialects::llvm::names::NO_ALIAS,
                    )
                    .is_some(),
                })
            };
            let parameters: Result<Vec<_>, String> = arguments(body, function)
                .iter()
                .enumerate()
                .map(parameter)
                .collect();
            let results: Result<Vec<_>, String> = func::signature(body, function)
                .1
                .iter()
                .map(|&ty| ValueType::of(cx, ty))
                .collect();
            let shown = cx.show_name(name).into_owned();
            match (
                parameters,
                results,
                crate::header::unusual_convention(body, function),
            ) {
                (Err(why), ..) | (_, Err(why), _) => exports.uncallable.push((shown, why)),
                (.., Some(why)) => exports.uncallable.push((shown, format!("it has '{why}'"))),
                (Ok(parameters), Ok(results), None) => {
                    body.set_attr(
                        function,
                        cx.name(inreg_lower::convention::EMIT_C_INTERFACE),
                        Some(Attr::UNIT),
                    );
                    let symbol = [b"_mlir_ciface_", cx.bytes(name)].concat();
                    exports.signatures.push(Signature {
                        name: shown,
                        symbol,
                        parameters,
                        results,
                    });
                }
            }
        }
        Ok(exports)
    }
}

fn arguments<'b>(body: &'b Body<'_>, function: Op) -> &'b [Value] {
    body.entry_of(function, 0)
        .map_or(&[], |entry| body.args(entry))
}

fn argument_attr(body: &Body<'_>, function: Op, index: usize, name: &str) -> Option<Attr> {
    body.cx().field(
        *func::FuncOp::new(body, function).arg_attrs()?.get(index)?,
        name,
    )
}

/// Whether `function`, or a function that it calls, may write to the memory of its `argument`.
fn may_be_written(
    body: &Body<'_>,
    symbols: &Symbols,
    users: &Users,
    function: Op,
    argument: Value,
) -> bool {
    let mut seen = HashSet::new();
    let mut pending = vec![(function, argument)];
    while let Some((owner, memref)) = pending.pop() {
        if !seen.insert(memref) {
            continue;
        }
        for user in users.of(memref) {
            let callee = func::CallOp::of(body, user).and_then(|call| {
                symbols
                    .lookup(body, user, body.cx().symbol_attr(call.callee()))?
                    .op
            });
            for (index, _) in body
                .used_values(user)
                .enumerate()
                .filter(|&(_, used)| used == memref)
            {
                if let Some((callee, &inner)) =
                    callee.and_then(|callee| Some((callee, arguments(body, callee).get(index)?)))
                {
                    pending.push((callee, inner));
                    continue;
                }
                let writes = |access: &Access| {
                    access.effect == Effects::WRITES
                        && [Place::Anywhere, Place::Memref(memref)].contains(&access.place)
                };
                match pointer_use(body, user, index) {
                    PointerUse::Inspects => {}
                    PointerUse::Accesses if !accesses(body, user).iter().any(writes) => {}
                    PointerUse::Views => pending.extend(
                        body.results(user)
                            .iter()
                            .filter(|&&view| is_memref(body, view))
                            .map(|&view| (owner, view)),
                    ),
                    // The caller gets a copy.
                    PointerUse::Returns if owner == function => {}
                    _ => return true,
                }
            }
        }
    }
    false
}
