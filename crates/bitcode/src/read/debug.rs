//! Debug records, and the calls of `llvm.dbg.*` that stand for them up to LLVM 18. Both give the
//! same ops. Of the metadata, this decodes only what passes need: values, expressions, and the
//! sizes of variables.

use inreg_dialects::ll::attrs::VariableAttr;
use inreg_dialects::{ll, llvm};
use inreg_ir::{Attr, Name, OpKind, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::Source;
use super::{Parts, Reader};
use crate::Result;
use crate::bitstream::Fields;
use crate::codes::{function, metadata};
use crate::metadata::{Content, Layout, Size, VARIABLE_TYPE, expression};

/// How many typedefs and qualifiers are looked through for the size of a variable.
const MAX_TYPE_CHAIN: usize = 64;

/// Answers for the metadata of the module, by id, and the attributes of variables.
#[derive(Default)]
pub(super) struct Memo {
    expressions: FxHashMap<u64, Option<Attr>>,
    type_bits: FxHashMap<u64, Option<i64>>,
    variables: FxHashMap<(Attr, Option<i64>), Attr>,
}

/// What a debug record is about.
#[derive(Clone, Copy)]
enum Subject {
    Value(Value),
    /// The metadata with this id.
    Metadata(u64),
}

impl Reader<'_, '_> {
    /// Reads a debug record, and returns its op and its location. Its operands are ids of metadata.
    ///
    /// ```text
    /// label         [location, label]
    /// simple value  [location, variable, expression, relative id of a value]
    /// assign        [location, variable, expression, subject, id, expression, address]
    /// any other     [location, variable, expression, subject]
    /// ```
    #[inline]
    pub(super) fn debug_record(
        &mut self,
        code: u32,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<(OpKind, Attr)> {
        let location = self.location_node(fields.next()?, fields)?;
        let variable = fields.next()?;
        if code == function::DEBUG_LABEL {
            return Ok((self.debug_label(variable, fields, parts)?, location));
        }
        let expression = fields.next()?;
        let subject = match code {
            function::DEBUG_VALUE_SIMPLE => Subject::Value(self.typed_operand(fields)?),
            _ => Subject::Metadata(fields.next()?),
        };
        let word: &[u8] = match code {
            function::DEBUG_DECLARE => b"declare",
            function::DEBUG_DECLARE_VALUE => b"declare_value",
            function::DEBUG_ASSIGN => b"assign",
            _ => b"value",
        };
        let kind = self.debug_variable(word, subject, [variable, expression], fields, parts)?;
        if code == function::DEBUG_ASSIGN {
            let [id, expression, address] = [fields.next()?, fields.next()?, fields.next()?];
            self.debug_assignment([id, address, expression], fields, parts)?;
        }
        Ok((kind, location))
    }

    /// Reads the arguments of a call of `llvm.dbg.WORD`, and returns its op.
    pub(super) fn debug_call(
        &mut self,
        word: &[u8],
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<OpKind> {
        self.function.has_debug_calls = true;
        let ids = (0..fields.rest.len()).map(|_| self.relative_id(fields).map(u64::from));
        let ids = ids.collect::<Result<SmallVec<[u64; 6]>>>()?;
        match (word, &*ids) {
            (b"label", &[label]) => self.debug_label(label, fields, parts),
            (b"declare" | b"value" | b"addr", &[subject, variable, expression])
            | (b"assign", &[subject, variable, expression, _, _, _]) => {
                let subject = Subject::Metadata(subject);
                let kind =
                    self.debug_variable(word, subject, [variable, expression], fields, parts)?;
                if let [_, _, _, id, address, expression] = *ids {
                    self.debug_assignment([id, address, expression], fields, parts)?;
                }
                Ok(kind)
            }
            _ => Err(fields.error("no debug intrinsic has this name and these arguments")),
        }
    }

    fn debug_label(
        &mut self,
        label: u64,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<OpKind> {
        parts.set(self.keys.label, self.node(label, fields)?);
        Ok(llvm::INTR_DBG_LABEL)
    }

    #[inline]
    fn debug_variable(
        &mut self,
        word: &[u8],
        subject: Subject,
        [variable, expression]: [u64; 2],
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<OpKind> {
        let value = match subject {
            Subject::Value(value) => {
                parts.operands.push(value);
                Some(value)
            }
            Subject::Metadata(id) => self.debug_subject(id, fields, parts)?,
        };
        let is_pointer =
            value.map(|value| self.view(self.body.ty(value)).address_space().is_some());
        // Only a variable that may be in memory needs its size, which tells a pass whether a store
        // fills it.
        let bits = match (word, is_pointer) {
            (b"value", Some(false)) => None,
            _ => self.variable_bits(variable, fields)?,
        };
        let node = self.node(variable, fields)?;
        let intern = || VariableAttr::build(self.cx, node).bits(bits).build();
        let variable = *self
            .debug
            .variables
            .entry((node, bits))
            .or_insert_with(intern);
        parts.set(self.keys.variable, variable);
        self.debug_expression(self.keys.expression, expression, fields, parts)?;
        Ok(match (word, is_pointer) {
            (b"declare", Some(true)) => llvm::INTR_DBG_DECLARE,
            (b"value", Some(_)) => llvm::INTR_DBG_VALUE,
            _ => {
                parts.set(self.keys.kind, self.cx.name(word).attr());
                ll::DBG_RECORD
            }
        })
    }

    /// Reads a value, which it returns, or a list of values, or the node that is left where a value
    /// was deleted.
    #[inline]
    fn debug_subject(
        &mut self,
        id: u64,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Option<Value>> {
        if !matches!(
            self.content(id, fields)?,
            Content::Record(metadata::ARG_LIST)
        ) {
            return self.value_or_node(self.keys.no_location, id, fields, parts);
        }
        parts.set(self.keys.is_list, Attr::UNIT);
        for member in self.metadata_record(id, fields)?.operands.clone() {
            let value = self.wrapped_value(member, fields)?;
            let value = value.ok_or_else(|| fields.error("a 'DIArgList' may hold only values"))?;
            parts.operands.push(value);
        }
        Ok(None)
    }

    fn debug_assignment(
        &mut self,
        [id, address, expression]: [u64; 3],
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        parts.set(self.keys.assign_id, self.node(id, fields)?);
        self.value_or_node(self.keys.no_address, address, fields, parts)?;
        self.debug_expression(self.keys.address_expression, expression, fields, parts)
    }

    /// Adds a value as an operand and returns it, or else sets a node as the attribute `name`.
    #[inline]
    fn value_or_node(
        &mut self,
        name: Name,
        id: u64,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Option<Value>> {
        let value = self.wrapped_value(id, fields)?;
        match value {
            Some(value) => parts.operands.push(value),
            None => parts.set(name, self.node(id, fields)?),
        }
        Ok(value)
    }

    #[inline]
    fn debug_expression(
        &mut self,
        name: Name,
        id: u64,
        fields: &Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let attr = match self.debug.expressions.get(&id) {
            Some(&known) => known,
            None => {
                let cx = self.cx;
                let record = self.metadata_record(id, fields)?;
                if record.code != metadata::EXPRESSION {
                    return Err(fields.undefined("expression", id));
                }
                let attr = expression::decode(cx, record)?;
                if self.is_module_metadata(id) {
                    self.debug.expressions.insert(id, attr);
                }
                attr
            }
        };
        if let Some(attr) = attr {
            parts.set(name, attr);
        }
        Ok(())
    }

    fn variable_bits(&mut self, variable: u64, fields: &Fields<'_>) -> Result<Option<i64>> {
        let record = self.metadata_record(variable, fields)?;
        if record.code != metadata::LOCAL_VAR {
            return Err(fields.undefined("local variable", variable));
        }
        let Some(ty) = record.get(VARIABLE_TYPE).checked_sub(1) else {
            return Ok(None);
        };
        if let Some(&known) = self.debug.type_bits.get(&ty) {
            return Ok(known);
        }
        let bits = self.type_bits(ty, fields)?.filter(|&bits| bits > 0);
        if self.is_module_metadata(ty) {
            self.debug.type_bits.insert(ty, bits);
        }
        Ok(bits)
    }

    fn type_bits(&mut self, mut ty: u64, fields: &Fields<'_>) -> Result<Option<i64>> {
        for _ in 0..MAX_TYPE_CHAIN {
            let &Content::Record(code) = self.content(ty, fields)? else {
                break;
            };
            let Some(layout) = Layout::of(code) else {
                break;
            };
            let record = self.metadata_record(ty, fields)?;
            let base = layout.operand(record, "baseType");
            let bits = match layout.size(record) {
                Size::Bits(bits) => Some(bits as i64),
                Size::Metadata(id) => self.wrapped_integer(id, fields)?,
                Size::Unknown => Some(0),
            };
            match base.filter(|_| bits == Some(0) && code == metadata::DERIVED_TYPE) {
                Some(base @ 1..) => ty = base - 1,
                _ => return Ok(bits),
            }
        }
        Ok(None)
    }

    fn wrapped_integer(&self, id: u64, fields: &Fields<'_>) -> Result<Option<i64>> {
        let &Content::Value { value, .. } = self.content(id, fields)? else {
            return Ok(None);
        };
        Ok(match self.definition(value).map(|found| found.source) {
            Some(Source::Integer(number)) => Some(number),
            _ => None,
        })
    }
}
