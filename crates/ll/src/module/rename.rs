//! Renaming a global.

use inreg_base::{Diagnostic, Id, recurse};
use inreg_dialects::llvm;
use inreg_ir::{Attr, AttrKind, Context, Module, Name, NamedAttr, Op};
use rustc_hash::FxHashMap;

use super::{Metadata, Tables};

/// Gives a function, a variable or an alias of a module of LLVM IR another name, in every op,
/// constant and metadata node that refers to it. Fails only if a node's text is malformed.
pub fn rename(module: &mut Module<'_>, item: Op, new: Name) -> Result<(), Diagnostic> {
    let body = &mut module.body;
    let cx = body.cx();
    let Some(old) = body
        .attr(item, llvm::FuncOp::SYM_NAME)
        .and_then(|name| cx.as_name(name))
    else {
        return Ok(());
    };
    let mut renamer = Renamer {
        cx,
        renamed: FxHashMap::from_iter([(cx.symbol_attr(old), cx.symbol_attr(new))]),
    };
    body.set_attr(item, cx.name(llvm::FuncOp::SYM_NAME), Some(new.attr()));
    // Comdats have names of their own.
    let comdat = cx.name(llvm::FuncOp::COMDAT);
    // Constants are in no block, so a walk would miss them.
    for op in (0..body.op_count()).map(Op::new) {
        for attr in body
            .attrs_mut(op)
            .iter_mut()
            .filter(|attr| attr.name != comdat)
        {
            attr.value = renamer.attr(attr.value);
        }
    }

    let tables = Tables::of_mut(module);
    let mut edited = Vec::new();
    tables.metadata.for_each(cx, |id, node| {
        let mut copy = node.clone();
        for operand in &mut copy.operands {
            if let Metadata::Constant(attr) | Metadata::Inline(attr) = &mut operand.value {
                *attr = renamer.attr(*attr);
            }
        }
        edited.extend((copy != *node).then_some((id, copy)));
        Ok(())
    })?;
    for (id, node) in edited {
        tables.metadata.set(id, node);
    }
    let relabel =
        |((function, label), block)| ((if function == old { new } else { function }, label), block);
    tables.labels = tables.labels.drain().map(relabel).collect();
    Ok(())
}

struct Renamer<'cx> {
    cx: &'cx Context,
    renamed: FxHashMap<Attr, Attr>,
}

impl Renamer<'_> {
    fn attr(&mut self, attr: Attr) -> Attr {
        let cx = self.cx;
        if attr.is_leaf() {
            return attr;
        }
        if let Some(&known) = self.renamed.get(&attr) {
            return known;
        }
        let renamed = recurse(|| match cx.attr(attr) {
            AttrKind::Array(items) => {
                cx.array_attr(&Vec::from_iter(items.iter().map(|&item| self.attr(item))))
            }
            AttrKind::Dict(entries) => cx.dict_attr(&mut self.entries(entries)),
            AttrKind::Dialect { schema, fields } => cx.intern_attr(AttrKind::Dialect {
                schema,
                fields: &self.entries(fields),
            }),
            _ => attr,
        });
        self.renamed.insert(attr, renamed);
        renamed
    }

    fn entries(&mut self, entries: &[NamedAttr]) -> Vec<NamedAttr> {
        let rename = |entry: &NamedAttr| NamedAttr {
            value: self.attr(entry.value),
            ..*entry
        };
        entries.iter().map(rename).collect()
    }
}
