//! The records of calls, among them the ops that stand for intrinsics.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Body, Context, NamedAttr, Op, ShapeCache, Type, Value};
use inreg_ll::{Argument, Call, Callee, FunctionAttributes, Keys};
use rustc_hash::FxHashMap;

use super::constants::symbol_name;
use super::function::Id;
use super::numbering::NameTable;
use super::operations::{case, fast_math_of_result};
use super::{Encoder, Function, find, unwritable};
use crate::Result;
use crate::attributes::{List, Place};
use crate::cases::{TAIL_CALLS, call};
use crate::codes::function;

/// What the attributes of a call say.
#[derive(Clone, Copy)]
struct Header {
    list: u64,
    convention: u64,
    tail_kind: u64,
}

/// Many calls have the same attributes, apart from their callee.
#[derive(Default)]
pub(super) struct Memo {
    headers: FxHashMap<Box<[NamedAttr]>, Header>,
    /// For the shapes of calls that name their callee and pass only values, also the id of the
    /// function type.
    direct: ShapeCache<(Header, u64)>,
    key: Vec<NamedAttr>,
    functions: FunctionAttributes,
}

/// The attributes of a function, a call or a variable.
pub(super) fn attribute_list(
    body: &Body<'_>,
    op: Op,
    keys: &Keys,
    functions: &mut FunctionAttributes,
) -> List {
    let cx = body.cx();
    let dicts = |key| find(body.attrs(op), key).and_then(|dicts| cx.as_array(dicts));
    let dicts = |key| dicts(key).unwrap_or_default().iter().copied();
    let result = dicts(keys.res_attrs).map(|dict| (Place::RESULT, dict));
    let parameters = dicts(keys.arg_attrs).enumerate();
    let parameters = parameters.map(|(index, dict)| (Place::parameter(index), dict));
    let own = (Place::FUNCTION, functions.of(body, op));
    let groups = result.chain(parameters).chain([own]);
    groups
        .filter(|group| has_attributes(cx, group.1, keys))
        .collect()
}

/// Whether a dictionary has more than the IR's own mark.
fn has_attributes(cx: &Context, dict: Attr, keys: &Keys) -> bool {
    let entries = cx.as_entries(dict).unwrap_or_default();
    entries.iter().any(|entry| entry.name != keys.as_metadata)
}

impl Encoder<'_, '_> {
    /// Starts the record of a call, after those of its bundles.
    #[inline]
    pub(super) fn call(&mut self, function: &Function<'_>, op: Op) -> Result<()> {
        let body = function.body;
        let shape = body.shape(op);
        if let Some(&(header, ty)) = shape.and_then(|shape| self.calls.direct.get(shape))
            && let Ok(name) = symbol_name(body, op, self.keys.callee)
            && let Some((callee, _)) = self.constants.ids.global(name)
        {
            self.begin_with_header(body, op, header, self.env.common.void);
            self.instructions.push(ty);
            self.push_relative(Id::Absolute(callee));
            let mut arguments = body.operands(op).iter();
            return arguments.try_for_each(|&value| self.push_value(body, value));
        }
        self.any_call(function, op)
    }

    #[inline(never)]
    fn any_call(&mut self, function: &Function<'_>, op: Op) -> Result<()> {
        let body = function.body;
        let attrs = body.attrs(op);
        let call = Call::of(body, op, self.env).ok_or_else(|| unwritable(body, op))?;
        let has_bundles = find(attrs, self.keys.bundle_tags).is_some();
        if has_bundles {
            self.bundles(function, op, call.bundled)?;
        }
        let misses = self.constants.ids.misses;
        let header = self.header(body, op);
        self.begin_with_header(body, op, header, call.result);
        let ty = self.push_callee(body, &call)?;
        let is_value = |argument: &Argument| match *argument {
            Argument::Value(value) => body.ty(value) != self.env.common.metadata,
            _ => false,
        };
        if let Some(shape) = body.shape(op)
            && self.constants.ids.misses == misses
            && find(attrs, self.keys.callee).is_some()
            && find(attrs, self.keys.fast_math).is_none()
            && !has_bundles
            && call.variadic_type.is_none()
            && call.arguments.iter().all(is_value)
        {
            let ty = self.constants.ids.ty(ty);
            self.calls.direct.insert(shape, (header, ty));
        }
        let fixed = match call.variadic_type.map(|_| self.view(ty)) {
            Some(LlvmType::Function { params, .. }) => params.len(),
            _ => call.arguments.len(),
        };
        for (index, &argument) in call.arguments.iter().enumerate() {
            let id = match argument {
                Argument::Value(value) if body.ty(value) == self.env.common.metadata => {
                    Id::Absolute(self.metadata_operand(function, value)?)
                }
                Argument::Value(value) => self.id(body, value)?,
                Argument::AsMetadata(value) => Id::Absolute(self.wrapped_value(body, value)?),
                Argument::Immediate(number) => Id::Absolute(self.constants.of_attr(number)?.1),
                Argument::Poison(ty) => Id::Absolute(self.constants.poison(ty)),
                Argument::Metadata(metadata) => {
                    Id::Absolute(self.id_of_metadata(function, metadata)?)
                }
            };
            self.push_relative(id);
            if index >= fixed && self.is_forward(id) {
                self.push_type(argument.ty(body, self.env.common));
            }
        }
        Ok(())
    }

    /// Starts the record with all that precedes the type.
    #[inline]
    pub(super) fn begin_call(&mut self, body: &Body<'_>, op: Op, result: Type) {
        let header = self.header(body, op);
        self.begin_with_header(body, op, header, result);
    }

    #[inline]
    fn begin_with_header(&mut self, body: &Body<'_>, op: Op, header: Header, result: Type) {
        let flags = header.convention << call::CONVENTION_SHIFT | call::EXPLICIT_TYPE;
        match (body.kind(op), body.edges(op)) {
            (llvm::INVOKE, edges) => {
                self.instructions.begin(function::INVOKE);
                (self.instructions)
                    .extend([header.list, header.convention | call::INVOKE_EXPLICIT_TYPE]);
                self.push_targets(edges);
            }
            (ll::CALLBR, [default, others @ ..]) => {
                self.instructions.begin(function::CALL_BR);
                self.instructions.extend([header.list, flags]);
                self.push_block(default.target);
                self.instructions.push(others.len() as u64);
                self.push_targets(others);
            }
            _ => {
                let fast_math = fast_math_of_result(self.cx, body.attrs(op), result, self.keys);
                let flags = flags | header.tail_kind | fast_math.map_or(0, |_| call::HAS_FAST_MATH);
                self.instructions.begin(function::CALL);
                self.instructions.extend([header.list, flags]);
                self.instructions.extend(fast_math);
            }
        }
    }

    #[inline]
    fn header(&mut self, body: &Body<'_>, op: Op) -> Header {
        let keys = self.keys;
        let Memo {
            headers,
            key,
            functions,
            ..
        } = &mut self.calls;
        let attrs = body.attrs(op);
        let is_shared = |attr: &&NamedAttr| attr.name != keys.callee && attr.name != keys.variable;
        key.clear();
        key.extend(attrs.iter().filter(is_shared));
        if let Some(&known) = headers.get(key.as_slice()) {
            return known;
        }
        let ids = &mut self.constants.ids;
        let misses = ids.misses;
        let header = Header {
            list: ids.attributes(attribute_list(body, op, keys, functions)),
            convention: inreg_ll::convention(body, op).into(),
            tail_kind: TAIL_CALLS.encode(case(self.cx, attrs, keys.tail_call)),
        };
        if ids.misses == misses {
            headers.insert(key.as_slice().into(), header);
        }
        header
    }

    /// Adds the type of the call, which it returns, and the callee.
    #[inline]
    fn push_callee(&mut self, body: &Body<'_>, call: &Call<'_>) -> Result<Type> {
        let env = self.env;
        let name = match call.callee {
            Callee::Symbol(name) | Callee::Intrinsic(name) => name,
            Callee::Value(callee) => {
                let ty = call.function_type(body, env);
                self.push_type(ty);
                match body
                    .defining_op(callee)
                    .filter(|&op| body.kind(op) == ll::ASM)
                {
                    Some(assembly) => {
                        let id = self.constants.assembly(body, assembly, ty);
                        self.push_relative(Id::Absolute(id));
                    }
                    None => self.push_typed(body, callee)?,
                }
                return Ok(ty);
            }
        };
        // Nearly every call has its callee's type, which then need not be interned.
        let fits = |&(_, ty): &(u32, Type)| {
            let types = call.arguments.iter().map(|each| each.ty(body, env.common));
            call.variadic_type.is_none()
                && matches!(self.view(ty), LlvmType::Function { result, params, variadic: false }
                    if result == call.result && types.eq(params.iter().copied()))
        };
        let (id, ty) = self
            .constants
            .ids
            .global(name)
            .filter(fits)
            .unwrap_or_else(|| {
                let ty = call.function_type(body, env);
                (self.constants.ids.intrinsic(name, ty), ty)
            });
        self.push_type(ty);
        self.push_relative(Id::Absolute(id));
        Ok(ty)
    }

    /// The id of the metadata that an `ll.metadata` stands for.
    fn metadata_operand(&mut self, function: &Function<'_>, value: Value) -> Result<u32> {
        let body = function.body;
        let op = body
            .defining_op(value)
            .filter(|&op| body.kind(op) == ll::METADATA);
        match op.and_then(|op| find(body.attrs(op), self.keys.value)) {
            Some(metadata) => self.metadata_id(function, metadata),
            None => Err(unwritable(body, function.op)),
        }
    }

    fn bundles(&mut self, function: &Function<'_>, op: Op, mut bundled: &[Value]) -> Result<()> {
        let cx = self.cx;
        let body = function.body;
        let tags = find(body.attrs(op), self.keys.bundle_tags).and_then(|tags| cx.as_array(tags));
        let sizes =
            find(body.attrs(op), self.keys.bundle_sizes).and_then(|sizes| cx.as_ints(sizes));
        for (&tag, size) in tags
            .unwrap_or_default()
            .iter()
            .zip(sizes.into_iter().flatten())
        {
            let tag = cx.as_name(tag).ok_or_else(|| unwritable(body, op))?;
            self.instructions.begin(function::OPERAND_BUNDLE);
            self.instructions
                .push(self.constants.ids.name(NameTable::BundleTags, tag));
            for &value in bundled.split_off(..size as usize).unwrap_or_default() {
                if body.ty(value) == self.env.common.metadata {
                    let id = self.metadata_operand(function, value)?;
                    self.instructions.push(call::BUNDLED_METADATA);
                    self.push_relative(Id::Absolute(id));
                } else {
                    self.push_typed(body, value)?;
                }
            }
            self.instructions.end();
        }
        Ok(())
    }
}
