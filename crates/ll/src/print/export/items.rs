//! The heads of functions, and variables, aliases, comdats and constructors.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, AttrKind, Op};

use super::super::{Writer, write_name, write_string};
use crate::vocabulary::LINKAGES;

impl Writer<'_> {
    /// The case of an attribute that is an enum; 0 if it is absent.
    pub(super) fn enum_case(&self, op: Op, name: &str) -> usize {
        self.int_attr(op, self.cx.name(name)).unwrap_or(0) as usize
    }

    pub(super) fn flag(&mut self, op: Op, name: &str, word: &str) {
        if self.body.attr(op, name).is_some() {
            self.put(word);
        }
    }

    /// Writes linkage and visibility, each with a space after it.
    fn linkage(&mut self, op: Op) {
        if let linkage @ 1.. = self.enum_case(op, "linkage") {
            self.put(LINKAGES[linkage]);
            self.put(" ");
        } else if self.body.kind(op) == llvm::MLIR_GLOBAL && !self.has_initializer(op) {
            self.put("external ");
        }
        self.flag(op, "dso_local", "dso_local ");
        if !matches!(
            LINKAGES[self.enum_case(op, "linkage")],
            "internal" | "private"
        ) {
            self.put(["", "hidden ", "protected "][self.enum_case(op, "visibility_")]);
        }
    }

    fn has_initializer(&self, global: Op) -> bool {
        self.body.attr(global, "value").is_some() || self.body.entry_of(global, 0).is_some()
    }

    /// Writes section, comdat and alignment, each after `separator`.
    fn placement(&mut self, op: Op, separator: &str) {
        if let Some(section) = self
            .body
            .attr(op, "section")
            .and_then(|section| self.cx.as_string(section))
        {
            self.put(format!("{separator}section "));
            write_string(self.out, section);
        }
        if let Some(AttrKind::Symbol { root, nested }) = self
            .body
            .attr(op, "comdat")
            .map(|comdat| self.cx.attr(comdat))
        {
            self.put(format!("{separator}comdat($"));
            write_name(self.out, self.cx.bytes(*nested.last().unwrap_or(&root)));
            self.put(")");
        }
        if let Some(alignment @ 1..) = self.body.int_attr(op, "alignment") {
            self.put(format!("{separator}align {alignment}"));
        }
    }

    pub(super) fn signature(&mut self, function: Op) {
        let body = self.body;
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
        self.linkage(function);
        self.convention_and_result(function);
        self.ty(result);
        self.put(" ");
        self.symbol(self.attr(function, keys.name));
        self.put("(");
        self.commas(params.iter().enumerate(), |this, (index, &ty)| {
            this.ty(ty);
            this.put(" ");
            this.parameter_attributes(this.array_attr(function, keys.arg_attrs).get(index));
            match entry {
                Some(entry) => this.value(body.args(entry)[index]),
                None => _ = this.out.pop(),
            }
        });
        self.close_parameters(params.len(), variadic);
        self.put(
            ["", " local_unnamed_addr", " unnamed_addr"][self.enum_case(function, "unnamed_addr")],
        );
        self.function_attributes(function);
        self.placement(function, " ");
        if let Some(collector) = body
            .attr(function, "garbageCollector")
            .and_then(|name| self.cx.as_string(name))
        {
            self.put(" gc ");
            write_string(self.out, collector);
        }
        if let personality @ Some(_) = self
            .attr(function, keys.personality)
            .filter(|_| entry.is_some())
        {
            self.put(" personality ptr ");
            self.symbol(personality);
        }
    }

    /// Writes every item that is not a function.
    pub(super) fn variables(&mut self, items: &[Op]) {
        for &item in items {
            match self.body.kind(item) {
                llvm::COMDAT_SELECTOR => {
                    self.put("$");
                    write_name(
                        self.out,
                        self.text_attr(item, self.keys.name).unwrap_or_default(),
                    );
                    let kind = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"]
                        [self.enum_case(item, "comdat")];
                    self.put(format!(" = comdat {kind}\n"));
                }
                llvm::MLIR_GLOBAL | llvm::MLIR_ALIAS | llvm::MLIR_IFUNC => self.variable(item),
                _ => {}
            }
        }
        self.structors(items, "ctors");
        self.structors(items, "dtors");
    }

    fn variable(&mut self, item: Op) {
        let body = self.body;
        let keys = self.keys;
        let kind = self.body.kind(item);
        self.symbol(self.attr(item, keys.name));
        self.put(" = ");
        self.linkage(item);
        self.flag(item, "thread_local_", "thread_local ");
        self.put(
            ["", "local_unnamed_addr ", "unnamed_addr "][self.enum_case(item, "unnamed_addr")],
        );
        if let space @ 1.. = self.enum_case(item, "addr_space") {
            self.put(format!("addrspace({space}) "));
        }
        self.flag(item, "externally_initialized", "externally_initialized ");
        let (word, type_key) = match kind {
            llvm::MLIR_ALIAS => ("alias ", keys.alias_type),
            llvm::MLIR_IFUNC => ("ifunc ", keys.ifunc_type),
            _ => (
                if self.attr(item, keys.constant).is_some() {
                    "constant "
                } else {
                    "global "
                },
                keys.global_type,
            ),
        };
        let ty = self.type_attr(item, type_key);
        self.put(word);
        self.ty(ty);
        let returned = body
            .entry_of(item, 0)
            .and_then(|block| body.operands(body.last_op(block)?).first().copied());
        match (returned, self.attr(item, keys.value)) {
            (Some(aliasee), _) if kind == llvm::MLIR_ALIAS => {
                self.put(", ");
                let is_expression = body
                    .defining_op(aliasee)
                    .is_some_and(|op| !body.operands(op).is_empty());
                if is_expression {
                    self.value(aliasee)
                } else {
                    self.typed(aliasee)
                }
            }
            _ if kind == llvm::MLIR_IFUNC => {
                self.put(", ptr ");
                self.symbol(body.attr(item, "resolver"));
            }
            (Some(value), _) => {
                self.put(" ");
                self.initializer(value);
            }
            (None, Some(value)) => {
                self.put(" ");
                self.literal(ty, value);
            }
            (None, None) => match LINKAGES[self.enum_case(item, "linkage")] {
                "external" | "extern_weak" => {}
                "common" => self.put(" zeroinitializer"),
                _ => self.put(" undef"),
            },
        }
        self.placement(item, ", ");
        self.put("\n");
    }

    /// Joins the lists of constructors, or of destructors, into LLVM's one array.
    fn structors(&mut self, items: &[Op], which: &str) {
        let cx = self.cx;
        let body = self.body;
        let list = |op, name| {
            body.attr(op, name)
                .and_then(|list| cx.as_array(list))
                .unwrap_or_default()
                .iter()
                .copied()
        };
        let lists = items.iter().filter(|&&op| {
            matches!(
                body.kind(op),
                llvm::MLIR_GLOBAL_CTORS | llvm::MLIR_GLOBAL_DTORS
            )
        });
        let rows: Vec<((Attr, Attr), Attr)> = lists
            .flat_map(|&op| {
                list(op, "priorities")
                    .zip(list(op, which))
                    .zip(list(op, "data"))
            })
            .collect();
        if rows.is_empty() {
            return;
        }
        self.put(format!(
            "@llvm.global_{which} = appending global [{} x {{ i32, ptr, ptr }}] [",
            rows.len()
        ));
        self.commas(rows, |this, ((priority, function), data)| {
            this.put(format!(
                "{{ i32, ptr, ptr }} {{ i32 {}, ptr ",
                cx.as_int(priority).unwrap_or(0)
            ));
            this.symbol(Some(function));
            this.put(", ptr ");
            if matches!(cx.attr(data), AttrKind::Symbol { .. }) {
                this.symbol(Some(data))
            } else {
                this.put("null")
            }
            this.put(" }");
        });
        self.put("]\n");
    }
}
