//! The headers of functions, and variables, aliases and ifuncs.
//!
//! Each has a head, which gives its name and type and names no other global. The prelude reads all
//! the heads first; the items are then read in full.

use inreg_dialects::Enum;
use inreg_dialects::llvm::{self, Linkage, LlvmType, UnnamedAddr, Visibility};
use inreg_ir::{Attr, Location, Name, NamedAttr, NewOp, Op, OpKind, Point, Region, Type, Value};
use smallvec::SmallVec;

use super::locals::Written;
use super::{Reader, check};
use crate::attributes::{keyword_entry, set_of};
use crate::cursor::{Ident, Result, Span, error_at};
use crate::environment::Global;
use crate::keys::find;
use crate::module::constant_to_attr;
use crate::scan::{Item, ItemKind};
use crate::spelling::{FunctionText, Line};
use crate::vocabulary::Opcode;

const SANITIZERS: &[&str] = &[
    "no_sanitize_address",
    "no_sanitize_hwaddress",
    "sanitize_address_dyninit",
    "sanitize_memtag",
];

/// The type, the name and the offset of a parameter.
type Parameter<'s> = (Type, Written<'s>, u32);

pub(crate) struct Head<'s> {
    kind: OpKind,
    pub ident: Ident<'s>,
    pub global: Global,
    /// Those of a function that is defined.
    params: Box<[Parameter<'s>]>,
    attrs: Box<[NamedAttr]>,
    /// Where the rest of the item starts.
    end: u32,
}

impl<'p, 's> Reader<'p, 's, '_> {
    /// Reads the head of a function or a global, and adds an op with the attributes that it gives.
    pub(crate) fn signature(&mut self, item: Item) -> Result<Head<'s>> {
        self.open(item);
        match item.kind {
            ItemKind::Global => self.variable_head(item),
            _ => self.function_head(item),
        }
    }

    /// `params` is `None` unless the item is a definition.
    fn finish_head(
        &mut self,
        kind: OpKind,
        item: Item,
        ident: Ident<'s>,
        params: Option<Box<[Parameter<'s>]>>,
    ) -> Head<'s> {
        self.set(self.keys.name, self.cx.name(ident.encode()).attr());
        let region = self.body.new_region();
        if params.is_some() {
            let block = self.body.new_block();
            self.body.append_block(region, block);
        }
        let op = self.add_item(kind, item, region);
        Head {
            kind,
            ident,
            global: Global::of(&self.body, op, self.keys).expect("a head has a name and a type"),
            params: params.unwrap_or_default(),
            attrs: self.attrs[..].into(),
            end: self.cursor.last_end() as u32,
        }
    }

    fn add_item(&mut self, kind: OpKind, item: Item, region: Region) -> Op {
        let parts = NewOp {
            location: location_of(item),
            attrs: &self.attrs,
            regions: if kind == llvm::MLIR_IFUNC {
                &[]
            } else {
                &[region]
            },
            ..NewOp::default()
        };
        let op = self.body.create(kind, parts);
        self.body.insert(Point::End(self.parent), op);
        op
    }

    /// Goes past the head of an item, which the prelude has read.
    fn head(&mut self, item: Item) -> &'p Head<'s> {
        let head = self.prelude.head(item);
        self.open(Item {
            span: Span::new(head.end as usize, item.span.end as usize),
            ..item
        });
        self.attrs.extend_from_slice(&head.attrs);
        head
    }

    /// Reads the linkage and the visibility, and says whether they leave the definition to another
    /// file.
    fn qualifiers(&mut self) -> bool {
        let keys = self.keys;
        let linkage = self.eat_keyword();
        let number = linkage.unwrap_or(Linkage::External).number();
        self.set_case(keys.linkage, llvm::attrs::LINKAGE, Type::I64, number);
        if !self.flag("dso_local", keys.dso_local) {
            self.cursor.eat_word("dso_preemptable");
        }
        let visibility = self.eat_keyword().unwrap_or(Visibility::Default);
        if visibility != Visibility::Default {
            self.set_int(keys.visibility, Type::I64, visibility.number());
        }
        self.word_attr(keys.dll_storage, &["dllimport", "dllexport"]);
        matches!(linkage, Some(Linkage::External | Linkage::ExternWeak))
    }

    /// Takes one of some keywords into an attribute, and says whether one was next.
    fn word_attr(&mut self, key: Name, words: &[&str]) -> bool {
        let found = self.cursor.eat_one_of(words);
        if let Some(index) = found {
            self.set(key, self.cx.name(words[index]).attr());
        }
        found.is_some()
    }

    /// Reads whether the address matters, and its space.
    fn address_qualifiers(&mut self) -> Result<Option<u32>> {
        if let Some(case) = self.eat_keyword::<UnnamedAddr>() {
            self.set_int(self.keys.unnamed_addr, Type::I64, case.number());
        }
        self.address_space()
    }

    fn set_address_space(&mut self, space: u32) {
        if space != 0 {
            self.set_int(self.keys.address_space, Type::I32, space.into());
        }
    }

    fn global_name(&mut self, item: Item) -> Result<Ident<'s>> {
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.expected("the name of a global"));
        }
        let ident = self.cursor.ident()?;
        let number = self.prelude.unnamed.get(&item.span.start);
        Ok(number.map_or(ident, |&number| Ident::Number(number)))
    }

    fn function_head(&mut self, item: Item) -> Result<Head<'s>> {
        self.cursor.word();
        while item.kind == ItemKind::Declaration && self.cursor.peek() == b'!' {
            self.global_attachment()?;
        }
        self.qualifiers();
        self.calling_convention()?;
        self.result_attributes()?;
        let start = self.cursor.offset();
        let result = self.result_type()?;
        self.require_result_type(result, start)?;
        let ident = self.global_name(item)?;

        self.cursor.expect(b'(')?;
        let mut params = SmallVec::<[Parameter<'s>; 8]>::new();
        let mut sets = SmallVec::<[_; 8]>::new();
        let mut variadic = false;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b')')? {
            let offset = self.cursor.offset();
            check(!variadic, offset, "nothing may follow '...'")?;
            variadic = self.cursor.eat_word("...");
            if !variadic {
                let ty = self.ty()?;
                sets.push(self.attribute_set()?);
                let start = self.cursor.offset();
                let mut written = None;
                if self.cursor.peek() == b'%' {
                    written = Some((
                        self.cursor.ident()?,
                        Span::new(start, self.cursor.last_end()),
                    ));
                }
                params.push((ty, written, offset as u32));
            }
        }
        self.parameter_attributes(&sets);
        let types: SmallVec<[Type; 8]> = params.iter().map(|param| param.0).collect();
        let ty = LlvmType::Function {
            result,
            params: &types,
            variadic,
        };
        let ty = ty.intern(self.cx);
        self.set_type(self.keys.function_type, ty);
        let space = self.address_qualifiers()?;
        self.set_address_space(space.unwrap_or(self.prelude.env.program_space));
        let set = self.attribute_set()?;
        let set = self.take_alignment(set);
        self.set_function_attributes(set);
        let params = (item.kind == ItemKind::Definition).then(|| params.into_boxed_slice());
        Ok(self.finish_head(llvm::FUNC, item, ident, params))
    }

    /// Moves an `align` from a function's attributes, which the text allows it among, to its op.
    fn take_alignment(&mut self, set: Attr) -> Attr {
        let cx = self.cx;
        let entries = cx.as_entries(set).unwrap_or_default();
        let Some(alignment) = cx.find(entries, "llvm.align") else {
            return set;
        };
        self.set(self.keys.alignment, alignment);
        let taken = keyword_entry(cx, "align", alignment);
        set_of(
            cx,
            entries
                .iter()
                .copied()
                .filter(|&entry| entry != taken)
                .collect(),
        )
    }

    /// Reads a declaration or a definition.
    pub(super) fn function(&mut self, item: Item) -> Result<Op> {
        let head = self.head(item);
        while self.function_clause(head)? {}
        let region = self.body.new_region();
        let op = self.add_item(llvm::FUNC, item, region);
        if item.kind == ItemKind::Definition {
            self.function_body(item, head, op, region)?;
        }
        self.close().map(|()| op)
    }

    fn function_body(&mut self, item: Item, head: &Head<'s>, op: Op, region: Region) -> Result<()> {
        let first_mention = self.spelling.mentions.len();
        let first_block = self.spelling.block_numbers.len();
        self.cursor.expect(b'{')?;
        self.locals.start(item.span.range().len());
        self.has_debug_calls = false;
        self.body.reserve_for_text(item.span.range().len());
        let entry = self.body.new_block();
        self.locals.entry = Some(entry);
        let mut args = SmallVec::<[Value; 8]>::new();
        for (ty, written, offset) in head.params.iter().cloned() {
            args.push(self.define(written, ty, Location { offset, attr: None })?);
        }
        self.body.add_args(entry, &args);
        let header = Line {
            text: Span::new(item.span.start as usize, self.cursor.line_end()),
            mentions: Span::new(first_mention, self.spelling.mentions.len()),
        };

        let blocks_end = self.blocks(region, header.text.end as usize)?;
        let use_orders_end = self.use_orders()?;
        self.cursor.expect(b'}')?;
        self.locals.finish(self.cursor.text)?;
        self.phis
            .connect(&mut self.body, region, &mut self.predecessors)?;
        self.spelling.functions.push(FunctionText {
            op,
            header,
            footer: Span::new(use_orders_end.unwrap_or(blocks_end), item.span.end as usize),
            block_numbers: Span::new(first_block, self.spelling.block_numbers.len()),
            has_use_orders: use_orders_end.is_some(),
            has_debug_calls: self.has_debug_calls,
        });

        for address in self
            .prelude
            .block_addresses
            .get(&head.ident)
            .into_iter()
            .flatten()
        {
            let Some(block) = self.locals.block_named(&address.label) else {
                let offset = address.label_text.start as usize;
                return Err(error_at(offset, "the function has no block of this name"));
            };
            let [function, label] =
                [&head.ident, &address.label].map(|id| self.cx.name(id.encode()));
            self.labels.push(((function, label), block));
        }
        Ok(())
    }

    /// Reads one of the clauses that follow the attributes of a function, if one is next.
    fn function_clause(&mut self, head: &Head<'s>) -> Result<bool> {
        let keys = self.keys;
        if self.cursor.peek() == b'!' {
            self.global_attachment()?;
        } else if self.cursor.eat_word("personality") {
            let value = self.typed_constant()?;
            self.set_symbol_or_constant(value, keys.personality, keys.personality_constant);
        } else if let Some(index) = self.cursor.eat_one_of(&["prefix", "prologue"]) {
            let constant = self.constant_attr()?;
            self.replace([keys.prefix, keys.prologue][index], constant);
        } else if self.cursor.eat_word("gc") {
            self.string_attr(keys.garbage_collector)?;
        } else {
            return self.placement_clause(head);
        }
        Ok(true)
    }

    /// Sets the dialect's attribute if a constant is the address of a global, and else LLVM IR's.
    fn set_symbol_or_constant(&mut self, value: Value, symbol_key: Name, constant_key: Name) {
        let op = self
            .body
            .defining_op(value)
            .expect("an op defines a constant");
        match find(self.body.attrs(op), self.keys.global_name) {
            Some(symbol) => self.replace(symbol_key, symbol),
            None => self.replace(constant_key, constant_to_attr(&self.body, value)),
        }
    }

    /// Reads one of the clauses that say where a function or a variable goes, if one is next.
    fn placement_clause(&mut self, head: &Head<'s>) -> Result<bool> {
        let keys = self.keys;
        let start = self.cursor.offset();
        if self.cursor.eat_word("comdat") {
            let mut comdat = head.ident.clone();
            if self.cursor.eat(b'(') {
                if self.cursor.peek() != b'$' {
                    return Err(self.cursor.expected("the name of a comdat"));
                }
                comdat = self.cursor.ident()?;
                self.cursor.expect(b')')?;
            }
            if !self.prelude.comdats.contains_key(&comdat) {
                let message = format!("the comdat '${comdat}' is not defined");
                return Err(error_at(start, message));
            }
            // Most have the name of their global, which is long and is interned already.
            let symbol = match comdat == head.ident {
                true => head.global.symbol,
                false => self.cx.symbol_attr(self.cx.name(comdat.encode())),
            };
            self.replace(keys.comdat, symbol);
        } else if self.cursor.eat_word("align") {
            let alignment = self.cx.int_attr(Type::I64, self.alignment()? as i64);
            self.replace(keys.alignment, alignment);
        } else if let Some(index) = self
            .cursor
            .eat_one_of(&["section", "partition", "code_model"])
        {
            self.string_attr([keys.section, keys.partition, keys.code_model][index])?;
        }
        Ok(self.cursor.offset() != start)
    }

    fn variable_head(&mut self, item: Item) -> Result<Head<'s>> {
        let keys = self.keys;
        let ident = self.global_name(item)?;
        self.cursor.expect(b'=')?;
        let is_external = self.qualifiers();
        if self.flag("thread_local", keys.thread_local) && self.cursor.eat(b'(') {
            if !self.word_attr(
                keys.tls_model,
                &["localdynamic", "initialexec", "localexec"],
            ) {
                return Err(self.cursor.expected("a model of thread-local storage"));
            }
            self.cursor.expect(b')')?;
        }
        let mut space = self.address_qualifiers()?.unwrap_or(0);
        self.flag("externally_initialized", keys.externally_initialized);
        let (kind, type_key) =
            if self.flag("constant", keys.constant) || self.cursor.eat_word("global") {
                (llvm::MLIR_GLOBAL, keys.global_type)
            } else if self.cursor.eat_word("alias") {
                (llvm::MLIR_ALIAS, keys.alias_type)
            } else if self.cursor.eat_word("ifunc") {
                (llvm::MLIR_IFUNC, keys.ifunc_type)
            } else {
                return Err(self
                    .cursor
                    .expected("'global', 'constant', 'alias' or 'ifunc'"));
            };
        let ty = self.any_type()?;
        self.set_type(type_key, ty);
        if kind != llvm::MLIR_GLOBAL {
            self.cursor.expect(b',')?;
            space = self.space_of_target()?;
        }
        self.set_address_space(space);
        Ok(self.finish_head(kind, item, ident, (!is_external).then(Box::default)))
    }

    /// The address space of what an alias points to, found from types alone.
    fn space_of_target(&mut self) -> Result<u32> {
        let before = self.cursor;
        match Opcode::of(self.cursor.peek_word()).map(|opcode| opcode.kind) {
            None => {}
            Some(llvm::GETELEMENTPTR) => {
                while self.cursor.peek().is_ascii_alphabetic() {
                    if self.cursor.word() == b"inrange" {
                        self.cursor
                            .advance(self.bracketed_text().map_or(0, <[u8]>::len));
                    }
                }
                self.cursor.expect(b'(')?;
                self.any_type()?;
                self.cursor.expect(b',')?;
            }
            Some(_) => {
                self.cursor.word();
                let operands = self.bracketed_text().unwrap_or_default();
                let to = memchr::memmem::rfind(operands, b" to ")
                    .ok_or_else(|| self.cursor.expected("a cast"))?;
                self.cursor.advance(to + " to ".len());
            }
        }
        let start = self.cursor.offset();
        let ty = self.ty()?;
        self.cursor = before;
        let space = self.view(ty).address_space();
        space.ok_or_else(|| self.wrong_type(start, ty, "a pointer"))
    }

    /// Reads a variable, an alias or an ifunc.
    pub(super) fn variable_or_alias(&mut self, item: Item) -> Result<Op> {
        let keys = self.keys;
        let head = self.head(item);
        let value = match Opcode::of(self.cursor.peek_word()) {
            _ if head.kind == llvm::MLIR_GLOBAL && !head.global.has_body => None,
            _ if head.kind == llvm::MLIR_GLOBAL => Some(self.constant(head.global.ty)?),
            Some(opcode) => Some(self.untyped_expression(opcode)?),
            None => Some(self.typed_constant()?),
        };
        self.variable_clauses(head)?;
        self.close()?;

        // As in MLIR, a number or a string is an attribute, and anything else is what a region
        // returns.
        let region = self.body.new_region();
        match value.map(|value| (value, self.body.constant_of(value))) {
            None => {}
            Some((value, _)) if head.kind == llvm::MLIR_IFUNC => {
                self.set_symbol_or_constant(value, keys.resolver, keys.resolver_constant);
                self.set_type(keys.resolver_type, self.body.ty(value));
            }
            Some((_, Some(literal))) => self.set(keys.value, literal),
            Some((value, None)) => {
                let block = self.body.new_block();
                self.body.append_block(region, block);
                let parts = NewOp {
                    location: location_of(item),
                    operands: &[value],
                    ..NewOp::default()
                };
                let op = self.body.create(llvm::RETURN, parts);
                self.body.insert(Point::End(block), op);
            }
        }
        Ok(self.add_item(head.kind, item, region))
    }

    /// Reads what follows the value of a variable, an alias or an ifunc.
    fn variable_clauses(&mut self, head: &Head<'s>) -> Result<()> {
        let mut sanitizers = Vec::new();
        while self.cursor.eat(b',') {
            if self.cursor.peek() == b'!' {
                self.global_attachment()?;
            } else if let Some(index) = self.cursor.eat_one_of(SANITIZERS) {
                sanitizers.push(self.cx.name(SANITIZERS[index]).attr());
            } else if !self.placement_clause(head)? {
                return Err(self
                    .cursor
                    .expected("a property of a global, such as 'align'"));
            }
        }
        if !sanitizers.is_empty() {
            self.set_array(self.keys.sanitizers, &sanitizers);
        }
        self.function_attributes()
    }
}

fn location_of(item: Item) -> Location {
    Location {
        offset: item.span.start,
        attr: None,
    }
}
