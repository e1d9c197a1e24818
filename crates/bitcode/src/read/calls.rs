//! `call`, `invoke` and `callbr`. A call of an intrinsic that passes care about becomes that
//! intrinsic's op.

use inreg_dialects::ll;
use inreg_dialects::llvm::attrs::TailcallkindAttr;
use inreg_dialects::llvm::{self, LlvmType, TailCall};
use inreg_ir::{Attr, NamedAttr, OpKind, Shape, Type, Value};
use inreg_ll::{as_intrinsic, convention_attr, detached_constant};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outline::Global;
use super::values::{Reference, Source};
use super::{Parts, Reader};
use crate::Result;
use crate::attributes::Place;
use crate::bitstream::Fields;
use crate::cases::{TAIL_CALLS, call};
use crate::codes::{constant, function};

/// The operand bundles that have been read, which belong to the next call.
#[derive(Default)]
pub(super) struct Bundles {
    tags: Vec<Attr>,
    sizes: Vec<i64>,
    operands: Vec<Value>,
}

impl Bundles {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }
}

/// Attributes that would otherwise take one of the context's locks, and the shapes of calls.
#[derive(Default)]
pub(super) struct Memo {
    conventions: FxHashMap<u32, Option<NamedAttr>>,
    tail_kinds: FxHashMap<u64, Attr>,
    /// By the kind, the list of attributes, the flags and the function type.
    shapes: FxHashMap<(OpKind, u64, u64, Type), Option<Shape>>,
}

impl<'o> Reader<'o, '_> {
    /// Reads a call of any kind, and returns its op and its type.
    ///
    /// ```text
    /// call    [attributes, convention and flags, fast-math flags?, type, callee, arguments...]
    /// invoke  [attributes, convention, normal block, unwind block, type, callee, arguments...]
    /// callbr  [attributes, convention, block, count, other blocks..., type, callee, arguments...]
    /// ```
    #[inline]
    pub(super) fn call(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Type)> {
        let list = fields.next()?;
        let flags = fields.next()?;
        let kind = self.call_prefix(code, flags, fields, parts)?;
        let ty = self.outline.types.next(fields)?;
        let LlvmType::Function {
            result,
            params,
            variadic,
        } = self.view(ty)
        else {
            return Err(fields.error("a call needs the type of a function"));
        };
        let callee = self.callee(fields, parts)?;
        let intrinsic = callee.filter(|callee| callee.is_intrinsic && kind == llvm::CALL);
        let intrinsic = intrinsic.map(|callee| self.cx.bytes(callee.name));
        if let Some(word) = intrinsic.and_then(|name| name.strip_prefix(b"llvm.dbg.")) {
            self.attribute_list(list, params.len(), fields, parts)?;
            parts.attrs.extend(callee.map(|callee| NamedAttr {
                name: self.keys.intrinsic,
                value: callee.symbol,
            }));
            return Ok((
                self.debug_call(word, fields, parts)?,
                self.outline.common.void,
            ));
        }
        let takes_metadata = self.arguments(list, params, variadic, fields, parts)?;
        if variadic {
            parts.set(self.keys.variadic_type, self.type_attr(ty));
        }
        let has_bundles = !self.progress.bundles.is_empty();
        if has_bundles {
            self.take_bundles(parts);
        }
        let Some(callee) = callee else {
            return Ok((kind, result));
        };
        // Most calls differ only in their callee and their values.
        let is_irregular = callee.is_intrinsic
            || callee.space != self.outline.program_space
            || variadic
            || takes_metadata
            || has_bundles
            || flags & call::HAS_FAST_MATH != 0;
        if !is_irregular {
            let known = self.calls.shapes.entry((kind, list, flags, ty));
            self.progress.shape = *known.or_insert_with(|| self.cx.new_shape());
        }
        let own_op = intrinsic.and_then(|name| {
            let has_result = result != self.outline.common.void;
            let bundled = self.progress.bundled_operands;
            as_intrinsic(
                &self.body,
                name,
                &mut parts.operands,
                bundled,
                has_result,
                &mut parts.attrs,
            )
        });
        let key = own_op.map_or(self.keys.callee, |_| self.keys.intrinsic);
        parts.set(key, callee.symbol);
        Ok((own_op.unwrap_or(kind), result))
    }

    /// Sets a calling convention, unless it is that of C.
    #[inline]
    pub(super) fn convention(&mut self, number: u32, parts: &mut Parts) {
        if number != 0 {
            let known = self.calls.conventions.entry(number);
            (parts.attrs).extend(*known.or_insert_with(|| convention_attr(self.cx, number)));
        }
    }

    /// Reads what comes between the flags and the type.
    #[inline]
    fn call_prefix(
        &mut self,
        code: u32,
        flags: u64,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<OpKind> {
        let (convention, explicit_type) = match code {
            function::INVOKE => (flags, call::INVOKE_EXPLICIT_TYPE),
            _ => (flags >> call::CONVENTION_SHIFT, call::EXPLICIT_TYPE),
        };
        if flags & explicit_type == 0 {
            return Err(fields.error("this call is older than LLVM 14's"));
        }
        self.convention(convention as u32 & call::MAX_CONVENTION, parts);
        match code {
            function::INVOKE => {
                self.successor(fields)?;
                self.successor(fields)?;
                Ok(llvm::INVOKE)
            }
            function::CALL_BR => {
                self.successor(fields)?;
                self.counted_successors(fields)?;
                Ok(ll::CALLBR)
            }
            _ => {
                let tail = TAIL_CALLS.decode(flags & call::TAIL_KIND, fields)?;
                if tail != TailCall::None {
                    let intern = || TailcallkindAttr::build(self.cx, tail).build();
                    let known = self.calls.tail_kinds.entry(flags & call::TAIL_KIND);
                    parts.set(self.keys.tail_call, *known.or_insert_with(intern));
                }
                if flags & call::HAS_FAST_MATH != 0 {
                    self.fast_math(fields.next()?, parts);
                }
                Ok(llvm::CALL)
            }
        }
    }

    /// Reads a function, or else makes the callee the first operand.
    #[inline]
    fn callee(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Option<&'o Global>> {
        let reference = self.reference(fields)?;
        if let Some(Source::Global(index)) = self.definition(reference.0).map(|found| found.source)
        {
            let global = &self.outline.globals[index as usize];
            if global.kind == llvm::FUNC {
                if global.space != self.outline.program_space {
                    let space = self.cx.int_attr(Type::I32, global.space.into());
                    parts.set(self.keys.address_space, space);
                }
                return Ok(Some(global));
            }
        }
        let callee = self.indirect_callee(reference, fields)?;
        let space = self.view(self.body.ty(callee)).address_space();
        if let Some(space) = space.filter(|&space| space != self.outline.program_space) {
            parts.set(
                self.keys.address_space,
                self.cx.int_attr(Type::I32, space.into()),
            );
        }
        parts.operands.push(callee);
        Ok(None)
    }

    fn indirect_callee(&mut self, reference: Reference, fields: &Fields<'_>) -> Result<Value> {
        if let Some(definition) = self.definition(reference.0)
            && let Source::Constant(position) = definition.source
        {
            let record = self.constant_record(reference.0, position)?;
            if record.code == constant::INLINE_ASM {
                return self.assembly(definition.ty, record.fields());
            }
        }
        self.value(reference, fields)
    }

    /// Reads the arguments, and says whether any is metadata.
    #[inline]
    fn arguments(
        &mut self,
        list: u64,
        params: &[Type],
        variadic: bool,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<bool> {
        let first = parts.operands.len();
        let mut takes_metadata = false;
        // The arguments that are values, passed as metadata.
        let mut wrapped = SmallVec::<[usize; 2]>::new();
        for (index, &ty) in params.iter().enumerate() {
            if ty != self.outline.common.metadata {
                parts.operands.push(self.operand(ty, fields)?);
                continue;
            }
            takes_metadata = true;
            let id = self.relative_id(fields)?;
            let groups = self.list(list, fields)?;
            if groups
                .iter()
                .any(|group| group.0 == Place::parameter(index))
            {
                return Err(fields.error("an argument that is metadata cannot have attributes"));
            }
            let value = self.wrapped_value(id.into(), fields)?;
            wrapped.extend(value.map(|_| index));
            parts.operands.push(match value {
                Some(value) => value,
                None => self.metadata_operand(id, fields)?,
            });
        }
        while variadic && !fields.is_empty() {
            parts.operands.push(self.typed_operand(fields)?);
        }
        if variadic && self.progress.is_variadic && self.is_must_tail(parts) {
            parts.set(self.keys.forwards_varargs, Attr::UNIT);
        }
        let count = parts.operands.len() - first;
        if wrapped.is_empty() {
            self.attribute_list(list, count, fields, parts)?;
            return Ok(takes_metadata);
        }
        let mark = NamedAttr {
            name: self.keys.as_metadata,
            value: Attr::UNIT,
        };
        let mut dicts = SmallVec::from_elem(Attr::EMPTY_DICT, count);
        for index in wrapped {
            dicts[index] = self.cx.dict_attr(&mut [mark]);
        }
        self.new_attribute_list(list, dicts, fields, parts)?;
        Ok(true)
    }

    fn is_must_tail(&self, parts: &Parts) -> bool {
        let tail = parts
            .attrs
            .iter()
            .find(|attr| attr.name == self.keys.tail_call);
        let tail = tail.and_then(|attr| TailcallkindAttr::of(self.cx, attr.value));
        tail.is_some_and(|tail| tail.value() == TailCall::Musttail)
    }

    /// A string or a node, as an operand.
    fn metadata_operand(&mut self, id: u32, fields: &Fields<'_>) -> Result<Value> {
        let attr = NamedAttr {
            name: self.keys.value,
            value: self.string_or_node(id.into(), fields)?,
        };
        let ty = self.outline.common.metadata;
        Ok(detached_constant(
            &mut self.body,
            ll::METADATA,
            ty,
            &[],
            &[attr],
        ))
    }

    /// `[tag, operands...]`
    pub(super) fn bundle(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let tag = fields.next()?;
        let tag = *fields.look_up(&self.outline.bundle_tags, tag, "tag")?;
        let mut size = 0;
        while let Some(&first) = fields.rest.first() {
            let operand = if first == call::BUNDLED_METADATA {
                fields.next()?;
                self.metadata_operand(self.relative_id(fields)?, fields)?
            } else {
                self.typed_operand(fields)?
            };
            self.progress.bundles.operands.push(operand);
            size += 1;
        }
        self.progress.bundles.tags.push(tag.attr());
        self.progress.bundles.sizes.push(size);
        Ok(())
    }

    fn take_bundles(&mut self, parts: &mut Parts) {
        let bundles = std::mem::take(&mut self.progress.bundles);
        self.progress.bundled_operands = bundles.operands.len();
        parts.operands.extend(bundles.operands);
        parts.set(self.keys.bundle_tags, self.cx.array_attr(&bundles.tags));
        parts.set(
            self.keys.bundle_sizes,
            self.dense_array(Type::I32, &bundles.sizes),
        );
    }
}
