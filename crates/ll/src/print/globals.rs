//! The headers of functions, and variables, aliases and ifuncs.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Op, Value};

use super::Writer;

impl Writer<'_> {
    /// Writes a declaration, or a definition up to its brace.
    pub(crate) fn function_header(&mut self, function: Op) {
        let keys = self.keys;
        let entry = self.body.entry_of(function, 0);
        let LlvmType::Function {
            result,
            params,
            variadic,
        } = LlvmType::of(self.cx, self.type_attr(function, keys.function_type))
        else {
            unreachable!("a function has a function type")
        };
        self.put(if entry.is_some() {
            "define "
        } else {
            "declare "
        });
        self.put(
            self.text_attr(function, keys.qualifiers)
                .unwrap_or_default(),
        );
        self.result_qualifiers(function);
        self.ty(result);
        self.put(" ");
        self.symbol(self.attr(function, keys.name));
        self.put("(");
        let dicts = self.array_attr(function, keys.arg_attrs);
        self.commas(params.iter().enumerate(), |this, (index, &ty)| {
            this.ty(ty);
            this.put(" ");
            this.attributes(dicts.get(index).copied().unwrap_or(Attr::EMPTY_DICT), false);
            match entry {
                Some(entry) => this.value(this.body.args(entry)[index]),
                None => _ = this.out.pop(),
            }
        });
        self.close_parameters(params.len(), variadic);
        self.put(" ");
        self.put(self.text_attr(function, keys.clauses).unwrap_or_default());
        match entry {
            Some(_) => self.put("{"),
            None => _ = self.out.pop(),
        }
    }

    /// Writes a variable, an alias or an ifunc that is defined as `value`.
    pub(crate) fn global(&mut self, global: Op, value: Option<Value>) {
        let keys = self.keys;
        let kind = self.body.kind(global);
        self.symbol(self.attr(global, keys.name));
        self.put(" = ");
        self.put(self.text_attr(global, keys.qualifiers).unwrap_or_default());
        let type_key = match kind {
            llvm::MLIR_GLOBAL => keys.global_type,
            llvm::MLIR_ALIAS => keys.alias_type,
            _ => keys.ifunc_type,
        };
        self.ty(self.type_attr(global, type_key));
        if let Some(value) = value {
            self.put(if kind == llvm::MLIR_GLOBAL { " " } else { ", " });
            // After an alias, an expression has no type before it.
            let is_expression = self
                .body
                .defining_op(value)
                .is_some_and(|op| !self.body.operands(op).is_empty());
            if kind == llvm::MLIR_GLOBAL || is_expression {
                self.value(value)
            } else {
                self.typed(value)
            }
        }
        self.put(
            self.text_attr(global, keys.clauses)
                .unwrap_or_default()
                .trim_ascii_end(),
        );
    }
}
