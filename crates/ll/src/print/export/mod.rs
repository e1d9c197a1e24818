//! A module of the llvm dialect that was not read from LLVM IR, as LLVM IR.
//!
//! Instructions, types and numbers are written as for any other module. What the dialect says in
//! its own way is written here: symbols, attributes, calls, intrinsics and initializers. What only
//! informs is left out: locations, debug information, alias and loop metadata, branch weights and
//! memory effects.

mod attributes;
mod calls;
mod initializers;
mod intrinsics;
mod items;
mod prepare;

use inreg_base::Diagnostic;
use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Block, Body, NamedAttr, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::{Names, Numbering, is_inline};
use super::{Writer, write_name, write_string};
use crate::prelude::Prelude;
use crate::spelling::Spelling;
use crate::vocabulary::Opcode;

/// Prints a verified module that has only ops of the llvm dialect and intrinsics of arm_sme and
/// arm_sve. The body is fit only to be dropped afterwards.
pub fn export(body: &mut Body<'_>) -> Result<Vec<u8>, Diagnostic> {
    let items = prepare::prepare(body)?;
    let prelude = Prelude::read(body.cx(), b"", 1)?;
    let spelling = Spelling::default();
    let numbering = Numbering::for_export(body, &items);
    let mut text = Vec::new();
    let mut writer = Writer::new(body, &prelude, &mut text);
    writer.names = Some(Names {
        numbering: &numbering,
        spelling: &spelling,
        source: b"",
    });
    writer.module_header();
    writer.named_types()?;
    let name = |&item| {
        body.cx()
            .as_string(body.attr(item, "sym_name")?)
            .map(<[u8]>::to_vec)
    };
    let mut intrinsics = intrinsics::Declared {
        names: items.iter().filter_map(name).collect(),
        text: Vec::new(),
    };
    writer.variables(&items);
    for &function in items.iter().filter(|&&item| body.kind(item) == llvm::FUNC) {
        writer.put(if writer.out.is_empty() { "" } else { "\n" });
        writer.signature(function);
        writer.blocks(function, &mut intrinsics);
    }
    if let Some(op) = writer.foreign {
        return Err(prepare::not_llvm(body, op));
    }
    text.extend((!intrinsics.text.is_empty()).then_some(b'\n'));
    text.extend(intrinsics.text);
    Ok(text)
}

impl Writer<'_> {
    fn module_header(&mut self) {
        let Some(module) = self.body.first_op(self.body.top()) else {
            return;
        };
        let cx = self.cx;
        let body = self.body;
        let assembly = body
            .attr(module, "llvm.module_asm")
            .and_then(|lines| cx.as_array(lines))
            .unwrap_or_default();
        let stated = [
            ("target datalayout = ", "llvm.data_layout"),
            ("target triple = ", "llvm.target_triple"),
        ];
        let stated = stated
            .into_iter()
            .filter_map(|(words, name)| Some((words, body.attr(module, name)?)));
        for (words, text) in stated.chain(assembly.iter().map(|&line| ("module asm ", line))) {
            if let Some(text) = cx.as_string(text).filter(|text| !text.is_empty()) {
                self.put(words);
                write_string(self.out, text);
                self.put("\n");
            }
        }
    }

    /// Defines each named struct, in the order of first use. Fails if a type is not LLVM's.
    fn named_types(&mut self) -> Result<(), Diagnostic> {
        let cx = self.cx;
        let body = self.body;
        let mut seen = FxHashSet::default();
        let mut defined = FxHashSet::default();
        let mut pending = Vec::new();
        for op in body.walk_all() {
            let blocks = body
                .regions(op)
                .iter()
                .flat_map(|&region| body.blocks(region));
            pending.extend(
                body.types(body.results(op))
                    .chain(blocks.flat_map(|block| body.types(body.args(block)))),
            );
            let is_declared = |attr: &&NamedAttr| {
                body.decl(op)
                    .is_some_and(|decl| decl.attr_index(attr.name).is_some())
            };
            pending.extend(
                body.attrs(op)
                    .iter()
                    .filter(is_declared)
                    .filter_map(|attr| cx.as_type(attr.value)),
            );
            for lists in
                [self.keys.arg_attrs, self.keys.res_attrs].map(|key| self.array_attr(op, key))
            {
                let entries = lists
                    .iter()
                    .filter_map(|&dict| cx.as_entries(dict))
                    .flatten();
                let entries = entries.filter(|entry| cx.bytes(entry.name).starts_with(b"llvm."));
                pending.extend(entries.filter_map(|entry| cx.as_type(entry.value)));
            }
            while let Some(ty) = pending.pop() {
                if let LlvmType::Foreign(_) = LlvmType::of(cx, ty) {
                    let message =
                        format!("the type {} cannot be printed as LLVM IR", cx.show_type(ty));
                    return Err(Diagnostic::new(body.location(op).offset, message));
                }
                pending.extend(cx.ty(ty).element());
                let inreg_ir::TypeKind::Dialect { types, .. } = cx.ty(ty) else {
                    continue;
                };
                if !seen.insert(ty) {
                    continue;
                }
                pending.extend(types);
                let kind = LlvmType::of(cx, ty);
                if let LlvmType::Struct {
                    name: Some(name), ..
                }
                | LlvmType::OpaqueStruct(name) = kind
                    && defined.insert(name)
                {
                    self.put("%");
                    write_name(self.out, cx.bytes(name));
                    self.put(" = type ");
                    match kind {
                        LlvmType::Struct { fields, packed, .. } => self.fields(fields, packed),
                        _ => self.put("opaque"),
                    }
                    self.put("\n");
                }
            }
        }
        Ok(())
    }

    fn blocks(&mut self, function: Op, intrinsics: &mut intrinsics::Declared) {
        let body = self.body;
        let region = self.body.regions(function)[0];
        let Some(entry) = body.entry(region) else {
            return self.put("\n");
        };
        let mut incoming: FxHashMap<Block, Vec<(Block, &[Value])>> = FxHashMap::default();
        for block in body.blocks(region) {
            for &edge in body
                .successors(block)
                .iter()
                .filter(|edge| !body.args(edge.target).is_empty())
            {
                incoming
                    .entry(edge.target)
                    .or_default()
                    .push((block, body.edge_args(edge)));
            }
        }
        self.put(" {\n");
        for block in body.blocks(region) {
            self.names.expect("it was set").write_label(self.out, block);
            self.put(":\n");
            if block != entry {
                self.merges(block, incoming.get(&block).map_or(&[], Vec::as_slice));
            }
            for op in body.ops(block).filter(|&op| !is_inline(body.kind(op))) {
                let kind = body.kind(op);
                if Opcode::of_kind(kind).is_some() && !matches!(kind, llvm::CALL | llvm::INVOKE) {
                    self.instruction(op);
                    continue;
                }
                self.put("  ");
                if let [result] = *body.results(op) {
                    self.value(result);
                    self.put(" = ");
                }
                match kind {
                    llvm::CALL | llvm::INVOKE | llvm::CALL_INTRINSIC | llvm::INLINE_ASM => {
                        self.dialect_call(op)
                    }
                    _ => self.dialect_intrinsic(op, intrinsics),
                }
                self.put("\n");
            }
        }
        self.put("}\n");
    }

    /// The arguments of a block, as phis. Those of a block that nothing leads to have been
    /// replaced.
    fn merges(&mut self, block: Block, incoming: &[(Block, &[Value])]) {
        for (position, &arg) in self.body.args(block).iter().enumerate() {
            self.put("  ");
            self.value(arg);
            self.put(" = phi ");
            self.ty(self.body.ty(arg));
            self.put(" ");
            self.commas(incoming, |this, &(source, values)| {
                this.put("[ ");
                this.value(values[position]);
                this.put(", ");
                this.block(source);
                this.put(" ]");
            });
            self.put("\n");
        }
    }

    fn result_type(&self, op: Op) -> Type {
        self.body
            .results(op)
            .first()
            .map_or(self.prelude.common.void, |&result| self.body.ty(result))
    }
}
