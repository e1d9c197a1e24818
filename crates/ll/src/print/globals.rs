//! The headers of functions; variables, aliases and ifuncs; comdats; and the module's settings.

use inreg_dialects::ll;
use inreg_dialects::llvm::{self, Comdat, Linkage, UnnamedAddr, Visibility, names};
use inreg_ir::{Name, NamedAttr, Op, Value};

use super::types::closing;
use super::{Writer, write_string};
use crate::calls::symbol_name;
use crate::environment::Global;
use crate::vocabulary::{Keyword, Opcode};

/// The attributes of a module that are one string, and what precedes each in the text.
const SETTINGS: [(&str, &str); 3] = [
    (ll::SOURCE_FILENAME, "source_filename = "),
    (names::DATA_LAYOUT, "target datalayout = "),
    (names::TARGET_TRIPLE, "target triple = "),
];

impl Writer<'_, '_> {
    /// Writes a line for each setting among the attributes of a module.
    pub(crate) fn settings(&mut self, attrs: &[NamedAttr]) {
        let cx = self.cx;
        let stated = SETTINGS.iter();
        let stated = stated.filter_map(|&(name, words)| Some((words, cx.find(attrs, name)?)));
        let assembly = cx
            .find(attrs, names::MODULE_ASM)
            .and_then(|lines| cx.as_array(lines));
        let assembly = assembly
            .unwrap_or_default()
            .iter()
            .map(|&line| ("module asm ", line));
        for (words, text) in stated.chain(assembly) {
            let is_needless = words.starts_with("target") && cx.as_string(text) == Some(b"");
            if let Some(text) = cx.as_string(text).filter(|_| !is_needless) {
                self.put(words);
                write_string(self.out, text);
                self.put("\n");
            }
        }
    }

    /// Writes the line `$name = comdat any`.
    pub(crate) fn comdat(&mut self, name: Name, selection: Comdat) {
        self.name(b'$', name);
        self.put(format!(" = comdat {}\n", selection.word()));
    }

    /// Writes a declaration, or a definition up to its brace, without a newline.
    pub(crate) fn function_header(&mut self, function: Op) {
        let (body, keys) = (self.body, self.keys);
        let entry = body.entry_of(function, 0);
        let global = self.global_of(function);
        let signature = global.signature(self.cx);
        let (result, params, variadic) = signature.expect("a function has a function type");
        if entry.is_some() {
            self.put("define");
        } else {
            self.put("declare");
            self.global_attachments(function, " ");
        }
        self.linkage(function);
        self.result_qualifiers(function);
        self.put(" ");
        self.ty(result);
        self.put(" ");
        self.symbol(function, keys.name);
        self.put("(");
        let sets = self.array_attr(function, keys.arg_attrs);
        self.commas(params.iter().enumerate(), |this, (index, &ty)| {
            this.ty(ty);
            this.parameter_attributes(sets.get(index));
            if let Some(entry) = entry {
                this.put(" ");
                this.value(body.args(entry)[index]);
            }
        });
        self.put(closing(params.len(), variadic));
        self.unnamed_address(function);
        self.program_space(global.space);
        self.function_attributes(function);
        self.placement(function, " ");
        self.string_clause(function, keys.garbage_collector, " ", "gc");
        self.constant_clause(function, keys.prefix, " prefix ");
        self.constant_clause(function, keys.prologue, " prologue ");
        if entry.is_some() {
            self.constant_clause(function, keys.personality_constant, " personality ");
            self.symbol_clause(function, keys.personality, " personality ");
            self.global_attachments(function, " ");
            self.put(" {");
        }
    }

    /// Writes the line of a variable, an alias or an ifunc.
    pub(crate) fn global(&mut self, item: Op) {
        self.global_head(item);
        match (self.body.kind(item), self.initializer(item)) {
            (llvm::MLIR_IFUNC, _) => {
                self.symbol_clause(item, self.keys.resolver, ", ");
                if let Some(resolver) = self.attr(item, self.keys.resolver_constant) {
                    let mut body = inreg_ir::Body::new(self.cx);
                    let value = crate::constant_from_attr(&mut body, resolver);
                    Writer::new(&body, self.session, self.out).target(value);
                }
            }
            (llvm::MLIR_ALIAS, Some(value)) => self.target(value),
            (_, Some(value)) => {
                self.put(" ");
                self.value(value);
            }
            (_, None) if self.attr(item, self.keys.value).is_some() => {
                self.put(" ");
                self.literal(item, self.global_of(item).ty);
            }
            (_, None) => {}
        }
        self.global_tail(item);
    }

    /// Writes all of a global that precedes its value.
    pub(super) fn global_head(&mut self, item: Op) {
        let keys = self.keys;
        let kind = self.body.kind(item);
        let global = self.global_of(item);
        self.symbol(item, keys.name);
        self.put(" =");
        let is_declaration =
            kind == llvm::MLIR_GLOBAL && !global.has_body && self.attr(item, keys.value).is_none();
        if is_declaration && self.case::<Linkage>(item, keys.linkage) == Linkage::External {
            self.put(" external");
        }
        self.linkage(item);
        self.word_if(item, keys.thread_local, " thread_local");
        if let Some(model) = self.text_attr(item, keys.tls_model) {
            self.put([b"(", model, b")"].concat());
        }
        self.unnamed_address(item);
        if kind == llvm::MLIR_GLOBAL && global.space != 0 {
            self.put(format!(" addrspace({})", global.space));
        }
        self.word_if(item, keys.externally_initialized, " externally_initialized");
        self.put(match kind {
            llvm::MLIR_ALIAS => " alias ",
            llvm::MLIR_IFUNC => " ifunc ",
            _ if self.attr(item, keys.constant).is_some() => " constant ",
            _ => " global ",
        });
        self.ty(global.ty);
    }

    /// Writes all of a global that follows its value.
    pub(super) fn global_tail(&mut self, item: Op) {
        self.placement(item, ", ");
        for &word in self.array_attr(item, self.keys.sanitizers) {
            self.put(", ");
            self.put(self.cx.as_string(word).unwrap_or_default());
        }
        self.global_attachments(item, ", ");
        self.function_attributes(item);
        self.put("\n");
    }

    fn global_of(&self, item: Op) -> Global {
        Global::of(self.body, item, self.keys).expect("a global has a name and a type")
    }

    /// The constant that the region of a variable or an alias returns.
    fn initializer(&self, item: Op) -> Option<Value> {
        let exit = self.body.last_op(self.body.entry_of(item, 0)?)?;
        self.body.operands(exit).first().copied()
    }

    /// Writes what an alias or an ifunc points to. A cast or an address has no type before it.
    fn target(&mut self, value: Value) {
        let kind = self.body.defining_op(value).map(|op| self.body.kind(op));
        self.put(", ");
        match kind.and_then(Opcode::of_kind) {
            Some(_) => self.value(value),
            None => self.typed(value),
        }
    }

    /// Writes the linkage, the visibility and their kin, each after a space.
    fn linkage(&mut self, item: Op) {
        let keys = self.keys;
        let linkage: Linkage = self.case(item, keys.linkage);
        let visibility: Visibility = self.case(item, keys.visibility);
        if linkage != Linkage::External {
            self.spaced(linkage);
        }
        self.word_if(item, keys.dso_local, " dso_local");
        // A symbol that no other file sees has no visibility.
        let is_local = matches!(linkage, Linkage::Internal | Linkage::Private);
        if visibility != Visibility::Default && !is_local {
            self.spaced(visibility);
        }
        if let Some(storage) = self.text_attr(item, keys.dll_storage) {
            self.put(" ");
            self.put(storage);
        }
    }

    fn unnamed_address(&mut self, item: Op) {
        let case: UnnamedAddr = self.case(item, self.keys.unnamed_addr);
        if case != UnnamedAddr::None {
            self.spaced(case);
        }
    }

    /// Writes a keyword after a space.
    pub(super) fn spaced(&mut self, keyword: impl Keyword) {
        self.put(" ");
        self.put(keyword.word());
    }

    /// Writes the clauses that say where a function or a variable goes, each after `separator`.
    fn placement(&mut self, item: Op, separator: &str) {
        let keys = self.keys;
        self.string_clause(item, keys.section, separator, "section");
        self.string_clause(item, keys.partition, separator, "partition");
        self.string_clause(item, keys.code_model, separator, "code_model");
        let comdat = self.attr(item, keys.comdat);
        if let Some(comdat) = comdat.and_then(|symbol| symbol_name(self.body, symbol)) {
            self.put(separator);
            self.put("comdat(");
            self.name(b'$', comdat);
            self.put(")");
        }
        if let Some(alignment @ 1..) = self.int_attr(item, keys.alignment) {
            self.put(format!("{separator}align {alignment}"));
        }
    }

    fn string_clause(&mut self, item: Op, key: Name, separator: &str, word: &str) {
        if let Some(text) = self.text_attr(item, key) {
            self.put(format!("{separator}{word} "));
            write_string(self.out, text);
        }
    }

    fn constant_clause(&mut self, item: Op, key: Name, words: &str) {
        if let Some(constant) = self.attr(item, key) {
            self.put(words);
            self.constant_attr(constant);
        }
    }

    /// Writes the typed address of the global that an attribute names.
    fn symbol_clause(&mut self, item: Op, key: Name, words: &str) {
        if let Some(global) = self
            .attr(item, key)
            .and_then(|symbol| self.env.global(symbol))
        {
            let mut pointers = crate::Pointers::new(self.cx, self.env.has_typed_pointers);
            self.put(words);
            self.ty(pointers.to(global.ty, global.space));
            self.put(" ");
            self.symbol(item, key);
        }
    }
}
