//! One view of all the ops that are calls in LLVM IR: `llvm.call` and its kin, and intrinsics.

mod dialect;
mod intrinsics;

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, Body, Name, Op, Type, Value};
use smallvec::SmallVec;

pub(crate) use self::dialect::base_name;
pub use self::intrinsics::as_intrinsic;
use self::intrinsics::{INLINE_LENGTH, LIFETIME_SIZE};
pub(crate) use self::intrinsics::{INTRINSICS, Intrinsic, Param};
use crate::environment::Environment;
use crate::keys::{CommonTypes, find};
use crate::module::Metadata;

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function that the op names. If the module lacks it, it is an intrinsic that LLVM declares.
    Symbol(Name),
    /// The intrinsic that the op stands for. The writer declares it if the module does not.
    Intrinsic(Name),
    /// A pointer, or inline assembly.
    Value(Value),
}

/// An argument of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// An operand.
    Value(Value),
    /// An operand that is wrapped as metadata.
    AsMetadata(Value),
    /// An integer or float attribute.
    Immediate(Attr),
    /// `poison`, in the place of an optional operand.
    Poison(Type),
    /// Metadata that an attribute stands for.
    Metadata(Metadata),
}

type Arguments = SmallVec<[Argument; 6]>;

impl Argument {
    /// The type of the parameter that takes it.
    pub fn ty(self, body: &Body<'_>, common: CommonTypes) -> Type {
        match self {
            Self::Value(value) => body.ty(value),
            Self::Immediate(number) => body.cx().attr(number).ty().unwrap_or(Type::I64),
            Self::Poison(ty) => ty,
            Self::AsMetadata(_) | Self::Metadata(_) => common.metadata,
        }
    }
}

/// An op as the call that LLVM IR has for it. Debug records are not among them.
pub struct Call<'a> {
    /// What it calls.
    pub callee: Callee,
    /// The type of its result, which may be `void`.
    pub result: Type,
    /// The arguments, in the order of the op's `arg_attrs`.
    pub arguments: SmallVec<[Argument; 6]>,
    /// The operands of its bundles, which `op_bundle_sizes` divides.
    pub bundled: &'a [Value],
    /// The callee's function type, if that takes more arguments than it lists.
    pub variadic_type: Option<Type>,
}

impl<'a> Call<'a> {
    /// `None` if the op is no call, or is malformed.
    pub fn of(body: &'a Body<'_>, op: Op, env: &Environment) -> Option<Self> {
        let cx = body.cx();
        let attrs = body.attrs(op);
        let (mut operands, bundled) = split_bundles(body, op, env)?;
        let result = body.results(op).first();
        let result = result.map_or(env.common.void, |&result| body.ty(result));
        let variadic_type = find(attrs, env.keys.variadic_type);
        let mut variadic_type = variadic_type.and_then(|ty| cx.as_type(ty));
        let mut arguments = Arguments::new();
        let callee = match body.kind(op) {
            llvm::CALL | llvm::INVOKE | ll::CALLBR => {
                let callee = match find(attrs, env.keys.callee) {
                    Some(symbol) => Callee::Symbol(symbol_name(body, symbol)?),
                    None => Callee::Value(*operands.split_off_first()?),
                };
                let sets = find(attrs, env.keys.arg_attrs).and_then(|sets| cx.as_array(sets));
                let mut sets = sets.unwrap_or_default().iter();
                arguments.extend(operands.iter().map(|&value| {
                    let entries = sets.next().and_then(|&set| cx.as_entries(set));
                    match entries.and_then(|entries| find(entries, env.keys.as_metadata)) {
                        Some(_) => Argument::AsMetadata(value),
                        None => Argument::Value(value),
                    }
                }));
                callee
            }
            llvm::CALL_INTRINSIC => {
                let name = cx.as_name(body.attr(op, llvm::CallIntrinsicOp::INTRIN)?)?;
                arguments.extend(operands.iter().copied().map(Argument::Value));
                if let Some(count) = dialect::fixed_parameters(cx.bytes(name)) {
                    let params = Vec::from_iter(body.types(operands.get(..count)?));
                    variadic_type = Some(function_type(body, result, &params, Variadic::Yes));
                }
                Callee::Symbol(name)
            }
            kind if INTRINSICS.iter().any(|known| known.kind == kind) => {
                if kind == ll::FAKE_USE {
                    variadic_type = Some(function_type(body, result, &[], Variadic::Yes));
                }
                known_intrinsic(body, op, env, operands, &mut arguments)?
            }
            _ => {
                arguments.extend(operands.iter().copied().map(Argument::Value));
                let name = dialect::complete(body, op, result, &mut arguments, env.common)?;
                Callee::Intrinsic(name)
            }
        };
        Some(Self {
            callee,
            result,
            arguments,
            bundled,
            variadic_type,
        })
    }

    /// The function type that it calls with.
    pub fn function_type(&self, body: &Body<'_>, env: &Environment) -> Type {
        self.variadic_type.unwrap_or_else(|| {
            let types = self.arguments.iter().map(|each| each.ty(body, env.common));
            let params: SmallVec<[Type; 8]> = types.collect();
            function_type(body, self.result, &params, Variadic::No)
        })
    }
}

#[derive(PartialEq, Eq)]
enum Variadic {
    No,
    Yes,
}

fn function_type(body: &Body<'_>, result: Type, params: &[Type], variadic: Variadic) -> Type {
    let ty = LlvmType::Function {
        result,
        params,
        variadic: variadic == Variadic::Yes,
    };
    ty.intern(body.cx())
}

/// The name in `@name`.
pub(crate) fn symbol_name(body: &Body<'_>, symbol: Attr) -> Option<Name> {
    match body.cx().attr(symbol) {
        AttrKind::Symbol { root, nested: [] } => Some(root),
        _ => None,
    }
}

/// The op's operands outside its bundles, and those inside.
#[inline]
pub(crate) fn split_bundles<'a>(
    body: &'a Body<'_>,
    op: Op,
    env: &Environment,
) -> Option<(&'a [Value], &'a [Value])> {
    let operands = body.operands(op);
    let Some(sizes) = find(body.attrs(op), env.keys.bundle_sizes) else {
        return Some((operands, &[]));
    };
    let mut sizes = body.cx().as_ints(sizes)?;
    let unbundled = sizes.try_fold(operands.len(), |rest, size| {
        rest.checked_sub(size.try_into().ok()?)
    })?;
    Some(operands.split_at(unbundled))
}

/// The callee and the arguments of an op of [`INTRINSICS`]. An op that was read remembers what it
/// called. For a new one, the name follows from the types, as the module's release spells it.
fn known_intrinsic(
    body: &Body<'_>,
    op: Op,
    env: &Environment,
    mut operands: &[Value],
    arguments: &mut Arguments,
) -> Option<Callee> {
    let cx = body.cx();
    let called = find(body.attrs(op), env.keys.intrinsic);
    let has_size = match called {
        Some(_) => find(body.attrs(op), env.keys.lifetime_size).is_some(),
        None => env.has_sized_lifetimes,
    };
    let mut forms = INTRINSICS.iter().filter(|form| form.kind == body.kind(op));
    let is_sized = |form: &&Intrinsic| has_size && form.params[0] == LIFETIME_SIZE;
    let intrinsic = forms.clone().find(is_sized).or(forms.next())?;
    for &param in intrinsic.params {
        arguments.push(match param {
            // A size of -1 means all of the object.
            LIFETIME_SIZE => {
                let size = body.attr(op, ll::LIFETIME_SIZE);
                Argument::Immediate(size.unwrap_or_else(|| cx.int_attr(Type::I64, -1)))
            }
            Param::Immediate(key) => Argument::Immediate(body.attr(op, key)?),
            _ => Argument::Value(*operands.split_off_first()?),
        });
    }
    if !operands.is_empty() {
        return None;
    }

    let types = || arguments.iter().map(|each| each.ty(body, env.common));
    let still_fits = |&symbol: &Attr| {
        let signature = env.global(symbol).and_then(|global| global.signature(cx));
        signature.is_none_or(|(_, params, variadic)| variadic || types().eq(params.iter().copied()))
    };
    if let Some(symbol) = called.filter(still_fits) {
        return symbol_name(body, symbol).map(Callee::Symbol);
    }
    let mut name = intrinsic.name.to_owned();
    for (&param, ty) in intrinsic.params.iter().zip(types()) {
        if matches!(param, Param::Pointer | Param::Length | INLINE_LENGTH) {
            name += &format!(".{}", dialect::mangled(cx, ty));
        }
        if param == Param::Pointer && env.has_typed_pointers {
            name += "i8";
        }
    }
    Some(Callee::Intrinsic(cx.name(name)))
}
