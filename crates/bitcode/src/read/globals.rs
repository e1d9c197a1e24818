//! Functions, variables, aliases and ifuncs. The outline has read the name and the type that each
//! record starts with, and the lists of operands here are of what follows.

use inreg_dialects::Enum;
use inreg_dialects::llvm::attrs::LinkageAttr;
use inreg_dialects::llvm::{self, Linkage, LlvmType, UnnamedAddr, Visibility};
use inreg_ir::{Attr, Location, Name, NamedAttr, NewOp, Op, Point, Region, Type, Value};
use inreg_ll::constant_to_attr;
use smallvec::SmallVec;

use super::outline::Global;
use super::{Parts, Reader};
use crate::Result;
use crate::attributes::Place;
use crate::bitstream::Fields;
use crate::cases::{
    CODE_MODELS, Cases, DLL_STORAGES, LINKAGES, SANITIZERS, TLS_MODELS, UNNAMED_ADDRESSES,
    VISIBILITIES, call, variable,
};

/// How much of a global is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// What its users may know. An empty block stands for a body or an initializer.
    Header,
    Whole,
}

/// The properties that decide whether a global is `dso_local` without saying so.
#[derive(Clone, Copy)]
struct Binding {
    linkage: Linkage,
    visibility: Visibility,
}

impl Reader<'_, '_> {
    /// Adds the op for the global at `index` of the outline to the body's top block.
    pub(crate) fn global(&mut self, index: usize, extent: Extent) -> Result<Op> {
        let global = &self.outline.globals[index];
        let keys = self.keys;
        self.forget_values();
        self.function.metadata.clear();
        let mut parts = std::mem::take(&mut self.header);
        parts.attrs.clear();
        parts.set(keys.name, global.name.attr());
        if global.space != 0 || (global.kind == llvm::FUNC && self.outline.program_space != 0) {
            parts.set(
                keys.address_space,
                self.cx.int_attr(Type::I32, global.space.into()),
            );
        }
        let fields = &mut self.outline.fields_of(global);
        let (type_key, value) = match global.kind {
            llvm::FUNC => (
                keys.function_type,
                self.function_header(global, fields, &mut parts)?,
            ),
            llvm::MLIR_GLOBAL => (keys.global_type, self.variable(fields, &mut parts)?),
            llvm::MLIR_ALIAS => (keys.alias_type, self.alias(fields, &mut parts)?),
            _ => (keys.ifunc_type, self.ifunc(fields, &mut parts)?),
        };
        parts.set(type_key, self.type_attr(global.ty));

        let location = Location {
            offset: global.offset,
            attr: None,
        };
        let region = self.body.new_region();
        match (extent, value) {
            (Extent::Whole, Some(id)) => {
                let value = self.constant(id, fields)?;
                self.initializer(global, value, region, location, &mut parts);
            }
            (Extent::Header, _) if value.is_some() || global.body.is_some() => {
                let block = self.body.new_block();
                self.body.append_block(region, block);
            }
            _ => {}
        }
        let new = NewOp {
            location,
            attrs: &parts.attrs,
            regions: &[region][..usize::from(global.kind != llvm::MLIR_IFUNC)],
            ..NewOp::default()
        };
        let op = self.body.create(global.kind, new);
        self.body.insert(Point::End(self.body.top()), op);
        self.header = parts;
        if let (Extent::Whole, Some(span)) = (extent, global.body) {
            self.function_body(op, global.ty, span)?;
        }
        Ok(op)
    }

    /// As in MLIR, a variable's number or string is an attribute, and any other constant is what a
    /// region returns.
    fn initializer(
        &mut self,
        global: &Global,
        value: Value,
        region: Region,
        location: Location,
        parts: &mut Parts,
    ) {
        let literal = self.body.constant_of(value);
        if let Some(literal) = literal.filter(|_| self.body.ty(value) == global.ty)
            && global.kind == llvm::MLIR_GLOBAL
            && self.body.defining_op(value).map(|op| self.body.kind(op))
                == Some(llvm::MLIR_CONSTANT)
        {
            return parts.set(self.keys.value, literal);
        }
        let block = self.body.new_block();
        self.body.append_block(region, block);
        let new = NewOp {
            location,
            operands: &[value],
            ..NewOp::default()
        };
        let op = self.body.create(llvm::RETURN, new);
        self.body.insert(Point::End(block), op);
    }

    /// `[convention, is declaration, linkage, attributes, alignment, section, visibility, garbage
    /// collector, unnamed_addr, prologue, DLL storage, comdat, prefix, personality, dso_local,
    /// address space, partition]`
    fn function_header(
        &mut self,
        global: &Global,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Option<u64>> {
        let keys = self.keys;
        let convention = fields.at_most(call::MAX_CONVENTION, "a calling convention")?;
        self.convention(convention, parts);
        fields.next()?;
        let linkage = self.linkage(fields, parts)?;
        if let LlvmType::Function { params, .. } = self.view(global.ty) {
            self.attribute_list(fields.next()?, params.len(), fields, parts)?;
        }
        self.alignment(fields.next()?, fields, parts)?;
        listed_name(keys.section, &self.outline.sections, fields, parts)?;
        let binding = self.visibility(linkage, fields, parts)?;
        listed_name(
            keys.garbage_collector,
            &self.outline.collectors,
            fields,
            parts,
        )?;
        self.unnamed_address(fields, parts)?;
        self.optional_constant(None, keys.prologue, fields, parts)?;
        self.keyword(keys.dll_storage, &DLL_STORAGES, fields, parts)?;
        self.comdat(fields, parts)?;
        self.optional_constant(None, keys.prefix, fields, parts)?;
        self.optional_constant(
            Some(keys.personality),
            keys.personality_constant,
            fields,
            parts,
        )?;
        self.dso_local(binding, fields, parts);
        fields.optional();
        self.partition(fields, parts)?;
        Ok(None)
    }

    /// `[flags, initializer, linkage, alignment, section, visibility, TLS model, unnamed_addr, is
    /// externally initialized, DLL storage, comdat, attributes, dso_local, partition, sanitizers,
    /// code model]`. Returns the id of the initializer.
    fn variable(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Option<u64>> {
        let keys = self.keys;
        parts.flag(keys.constant, fields.next()? & variable::CONSTANT);
        let initializer = fields.next()?.checked_sub(1);
        let linkage = self.linkage(fields, parts)?;
        self.alignment(fields.next()?, fields, parts)?;
        listed_name(keys.section, &self.outline.sections, fields, parts)?;
        let binding = self.visibility(linkage, fields, parts)?;
        self.thread_local(fields, parts)?;
        self.unnamed_address(fields, parts)?;
        parts.flag(keys.externally_initialized, fields.optional());
        self.keyword(keys.dll_storage, &DLL_STORAGES, fields, parts)?;
        self.comdat(fields, parts)?;
        if let Some(&(Place::FUNCTION, dict)) = self.list(fields.optional(), fields)?.last() {
            parts.set(keys.attributes, dict);
        }
        self.dso_local(binding, fields, parts);
        self.partition(fields, parts)?;
        let bits = fields.optional();
        let sanitizers = SANITIZERS
            .iter()
            .zip(0..)
            .filter(|(_, bit)| bits >> bit & 1 == 1);
        let sanitizers: Vec<Attr> = sanitizers
            .map(|(word, _)| self.cx.name(word).attr())
            .collect();
        if !sanitizers.is_empty() {
            parts.set(keys.sanitizers, self.cx.array_attr(&sanitizers));
        }
        self.keyword(keys.code_model, &CODE_MODELS, fields, parts)?;
        Ok(initializer)
    }

    /// `[address space, target, linkage, visibility, DLL storage, TLS model, unnamed_addr,
    /// dso_local, partition]`. Returns the id of the target.
    fn alias(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Option<u64>> {
        fields.next()?;
        let target = fields.next()?;
        let linkage = self.linkage(fields, parts)?;
        let binding = self.visibility(linkage, fields, parts)?;
        self.keyword(self.keys.dll_storage, &DLL_STORAGES, fields, parts)?;
        self.thread_local(fields, parts)?;
        self.unnamed_address(fields, parts)?;
        self.dso_local(binding, fields, parts);
        self.partition(fields, parts)?;
        Ok(Some(target))
    }

    /// `[address space, resolver, linkage, visibility, dso_local, partition]`
    fn ifunc(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Option<u64>> {
        let keys = self.keys;
        fields.next()?;
        let resolver = self.constant(fields.next()?, fields)?;
        self.set_constant(Some(keys.resolver), keys.resolver_constant, resolver, parts);
        parts.set(keys.resolver_type, self.type_attr(self.body.ty(resolver)));
        let linkage = self.linkage(fields, parts)?;
        let binding = self.visibility(linkage, fields, parts)?;
        self.dso_local(binding, fields, parts);
        self.partition(fields, parts)?;
        Ok(None)
    }

    /// Reads the id plus one of a constant, or 0 for none.
    fn optional_constant(
        &mut self,
        symbol_key: Option<Name>,
        key: Name,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        if let Some(id) = fields.optional().checked_sub(1) {
            let value = self.constant(id, fields)?;
            self.set_constant(symbol_key, key, value, parts);
        }
        Ok(())
    }

    /// Sets a plain symbol as the attribute `symbol_key`, if there is one, and any other constant
    /// as `key`.
    fn set_constant(&self, symbol_key: Option<Name>, key: Name, value: Value, parts: &mut Parts) {
        let op = self.body.defining_op(value);
        let symbol = op.and_then(|op| self.body.attr(op, llvm::MlirAddressofOp::GLOBAL_NAME));
        match symbol_key.zip(symbol) {
            Some((key, symbol)) => parts.set(key, symbol),
            None => parts.set(key, constant_to_attr(&self.body, value)),
        }
    }

    fn linkage(&mut self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<Linkage> {
        let linkage = LINKAGES.decode(fields.next()?, fields)?;
        let intern = || LinkageAttr::build(self.cx, linkage).build();
        parts.set(
            self.keys.linkage,
            *self.linkages.entry(linkage).or_insert_with(intern),
        );
        Ok(linkage)
    }

    fn visibility(
        &self,
        linkage: Linkage,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<Binding> {
        let visibility = VISIBILITIES.read(fields)?;
        if visibility != Visibility::Default {
            parts.set(
                self.keys.visibility,
                self.cx.int_attr(Type::I64, visibility.number()),
            );
        }
        Ok(Binding {
            linkage,
            visibility,
        })
    }

    /// Like LLVM's text, the IR says `dso_local` only where nothing else implies it.
    fn dso_local(&self, binding: Binding, fields: &mut Fields<'_>, parts: &mut Parts) {
        let is_implied = match binding.linkage {
            Linkage::Internal | Linkage::Private => true,
            Linkage::ExternWeak => false,
            _ => binding.visibility != Visibility::Default,
        };
        if fields.optional() != 0 && !is_implied {
            parts.set(self.keys.dso_local, Attr::UNIT);
        }
    }

    fn unnamed_address(&self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        let case = UNNAMED_ADDRESSES.read(fields)?;
        if case != UnnamedAddr::None {
            parts.set(
                self.keys.unnamed_addr,
                self.cx.int_attr(Type::I64, case.number()),
            );
        }
        Ok(())
    }

    fn thread_local(&self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        if fields.rest.first().is_none_or(|&model| model == 0) {
            fields.optional();
            return Ok(());
        }
        parts.set(self.keys.thread_local, Attr::UNIT);
        self.keyword(self.keys.tls_model, &TLS_MODELS, fields, parts)
    }

    fn keyword(
        &self,
        key: Name,
        cases: &Cases<&str>,
        fields: &mut Fields<'_>,
        parts: &mut Parts,
    ) -> Result<()> {
        let keyword = cases.read(fields)?;
        if !keyword.is_empty() {
            parts.set(key, self.cx.name(keyword).attr());
        }
        Ok(())
    }

    fn comdat(&self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        let id = fields.optional();
        if let Some(comdat) = fields.look_up_optional(&self.outline.comdats, id, "comdat")? {
            parts.set(self.keys.comdat, comdat.symbol);
        }
        Ok(())
    }

    fn partition(&self, fields: &mut Fields<'_>, parts: &mut Parts) -> Result<()> {
        let name = self.outline.string(fields)?;
        if !name.is_empty() {
            parts.set(self.keys.partition, self.cx.name(name).attr());
        }
        Ok(())
    }

    /// Reads `[kind, node]`.
    #[inline]
    pub(super) fn attachment(&self, fields: &mut Fields<'_>) -> Result<NamedAttr> {
        let kind = fields.next()?;
        let name = self.outline.metadata_kinds.get(&kind);
        Ok(NamedAttr {
            name: *name.ok_or_else(|| fields.undefined("kind of metadata", kind))?,
            value: self.node(fields.next()?, fields)?,
        })
    }

    /// Reads the remaining operands as attachments of a function or a variable.
    pub(super) fn attach_to_global(&mut self, op: Op, mut fields: Fields<'_>) -> Result<()> {
        let key = self.keys.attachments;
        let earlier = self.body.attrs(op).iter().find(|attr| attr.name == key);
        if earlier.is_some() {
            return Err(fields.error("this global already has attachments"));
        }
        let mut pairs = SmallVec::<[Attr; 4]>::new();
        while !fields.is_empty() {
            let attachment = self.attachment(&mut fields)?;
            pairs.extend([attachment.name.attr(), attachment.value]);
        }
        self.body
            .set_attr(op, key, Some(self.cx.array_attr(&pairs)));
        Ok(())
    }
}

/// Reads the position plus one of a name in `table`, or 0 for none.
fn listed_name(
    key: Name,
    table: &[Name],
    fields: &mut Fields<'_>,
    parts: &mut Parts,
) -> Result<()> {
    let id = fields.optional();
    if let Some(name) = fields.look_up_optional(table, id, "name")? {
        parts.set(key, name.attr());
    }
    Ok(())
}
