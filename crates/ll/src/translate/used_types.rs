//! Finds the named structs that a module's ops use, and checks that LLVM has all their types.

use inreg_base::{Diagnostic, IdMap};
use inreg_dialects::ll;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Body, Location, Name, Op, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::{Result, list};
use crate::attributes::KEYWORD_PREFIX;
use crate::module::Tables;

/// Adds the structs that the tables lack, in the order of their first use.
pub(super) fn collect(body: &Body<'_>, tables: &mut Tables) -> Result {
    let mut types = Types {
        body,
        defined: tables.types.iter().copied().collect(),
        tables,
        seen: IdMap::default(),
        pending: Vec::new(),
    };
    let mut seen_constants = IdMap::<Value, ()>::default();
    let mut ops = Vec::new();
    for user in body.walk_all() {
        ops.push(user);
        while let Some(op) = ops.pop() {
            let error = |message| Diagnostic::new(body.location(user).offset, message);
            types.of_op(op).map_err(error)?;
            for value in body.used_values(op) {
                let constant = body
                    .defining_op(value)
                    .filter(|&op| body.location(op) == Location::NOWHERE);
                ops.extend(constant.filter(|_| seen_constants.insert(value, ()).is_none()));
            }
        }
    }
    Ok(())
}

struct Types<'a> {
    body: &'a Body<'a>,
    tables: &'a mut Tables,
    defined: FxHashMap<Name, Type>,
    seen: IdMap<Type, ()>,
    pending: Vec<Type>,
}

impl Types<'_> {
    fn of_op(&mut self, op: Op) -> std::result::Result<(), String> {
        let (body, cx) = (self.body, self.body.cx());
        let blocks = body
            .regions(op)
            .iter()
            .flat_map(|&region| body.blocks(region));
        self.pending.extend(body.types(body.results(op)));
        self.pending
            .extend(blocks.flat_map(|block| body.types(body.args(block))));
        for attr in body.attrs(op).iter().filter(|attr| !attr.value.is_leaf()) {
            if body
                .decl(op)
                .is_some_and(|decl| decl.attr_index(attr.name).is_some())
            {
                self.pending.extend(cx.as_type(attr.value));
            }
            let name = cx.bytes(attr.name);
            if [llvm::CallOp::ARG_ATTRS, llvm::CallOp::RES_ATTRS]
                .map(str::as_bytes)
                .contains(&name)
            {
                let entries = list(cx, attr.value)
                    .iter()
                    .filter_map(|&set| cx.as_entries(set));
                let keywords = entries
                    .flatten()
                    .filter(|e| cx.bytes(e.name).starts_with(KEYWORD_PREFIX));
                self.pending
                    .extend(keywords.filter_map(|entry| cx.as_type(entry.value)));
            }
        }
        while let Some(ty) = self.pending.pop() {
            if self.seen.insert(ty, ()).is_none() {
                self.add(ty)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, ty: Type) -> std::result::Result<(), String> {
        let cx = self.body.cx();
        match (LlvmType::of(cx, ty), cx.ty(ty)) {
            (
                _,
                TypeKind::Dialect {
                    schema: ll::types::X86_MMX,
                    ..
                },
            ) => {}
            (LlvmType::Foreign(_), _) => {
                return Err(format!(
                    "the type {} cannot be printed as LLVM IR",
                    cx.show_type(ty)
                ));
            }
            (
                LlvmType::Struct {
                    name: Some(name), ..
                }
                | LlvmType::OpaqueStruct(name),
                _,
            ) => match self.defined.insert(name, ty) {
                None => self.tables.types.push((name, ty)),
                Some(first) if first == ty => {}
                Some(_) => {
                    return Err(format!(
                        "two different structs are named '{}'",
                        cx.show_name(name)
                    ));
                }
            },
            _ => {}
        }
        self.pending.extend(cx.ty(ty).element());
        if let TypeKind::Dialect { types, .. } = cx.ty(ty) {
            self.pending.extend(types);
        }
        Ok(())
    }
}
