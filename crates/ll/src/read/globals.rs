//! The headers of functions, and variables, aliases and ifuncs.
//!
//! Each has a head, which gives its name and type and names no other global. The prelude reads all
//! the heads first; the items are then read in full.

use inreg_dialects::llvm::{self, LlvmType};
use inreg_ir::{Attr, Location, Name, NamedAttr, NewOp, Op, OpKind, Point, Region, Type, Value};
use smallvec::SmallVec;

use super::locals::Written;
use super::{Reader, check};
use crate::cursor::{Ident, Result, Span, error_at};
use crate::prelude::Global;
use crate::print::write_name;
use crate::scan::{Item, ItemKind};
use crate::spelling::Line;
use crate::vocabulary::{LINKAGES, Opcode};

pub(crate) struct Head<'s> {
    kind: OpKind,
    pub ident: Ident<'s>,
    name: Name,
    ty: Type,
    space: u32,
    /// Whether its linkage says that it is defined elsewhere.
    is_external: bool,
    params: Vec<(Type, Written<'s>, u32)>,
    attrs: Vec<NamedAttr>,
    /// Where the rest of the item starts.
    end: usize,
}

impl<'p, 's> Reader<'p, 's, '_> {
    /// Reads the head of a function or a global, and adds an op with the attributes that it gives.
    pub(crate) fn signature(&mut self, item: Item) -> Result<(Head<'s>, Global)> {
        let head = self.read_head(item)?;
        let region = self.body.new_region();
        if item.kind == ItemKind::Definition || (item.kind == ItemKind::Global && !head.is_external)
        {
            let block = self.body.new_block();
            self.body.append_block(region, block);
        }
        self.add_item(head.kind, item, region);
        let global = Global {
            symbol: self.cx.symbol_attr(head.name),
            ty: head.ty,
            address: self.pointers.to(head.ty, head.space),
            is_function: head.kind == llvm::FUNC,
            offset: item.span.start,
        };
        Ok((
            Head {
                attrs: self.attrs.clone(),
                end: self.cursor.last_end(),
                ..head
            },
            global,
        ))
    }

    fn add_item(&mut self, kind: OpKind, item: Item, region: Region) -> Op {
        let regions = if kind == llvm::MLIR_IFUNC {
            &[][..]
        } else {
            &[region]
        };
        let location = Location {
            offset: item.span.start,
            attr: None,
        };
        let op = self.body.create(
            kind,
            NewOp {
                location,
                attrs: &self.attrs,
                regions,
                ..NewOp::default()
            },
        );
        self.body.insert(Point::End(self.body.top()), op);
        op
    }

    fn read_head(&mut self, item: Item) -> Result<Head<'s>> {
        self.open(item);
        let head = if item.kind == ItemKind::Global {
            self.variable_head()?
        } else {
            self.function_head(item)?
        };
        self.set(self.keys.name, head.name.attr());
        Ok(head)
    }

    /// Goes past the head of an item. It is read again only for its spelling, which the prelude did
    /// not keep.
    fn head(&mut self, item: Item) -> Result<&'p Head<'s>> {
        let head = self.prelude.head(item);
        if self.is_for_reprint {
            self.read_head(item)?;
        } else {
            self.open(Item {
                span: Span::new(head.end, item.span.end as usize),
                ..item
            });
            self.attrs.extend_from_slice(&head.attrs);
        }
        Ok(head)
    }

    /// Moves the text that was kept into an attribute, if anyone will print it.
    fn set_text(&mut self, key: Name) {
        if self.is_for_reprint {
            let text = self.take_text(0);
            self.set(key, text);
        }
        self.text.clear();
    }

    /// Reads the linkage and the visibility, and says whether they leave the definition to another
    /// file.
    fn qualifiers(&mut self) -> bool {
        let linkage = self.keep_one_of(LINKAGES);
        self.set_case(
            self.keys.linkage,
            llvm::attrs::LINKAGE,
            Type::I64,
            linkage.unwrap_or(0) as i64,
        );
        self.keep_one_of(&["dso_local", "dso_preemptable"]);
        self.keep_one_of(&["default", "hidden", "protected"]);
        self.keep_one_of(&["dllimport", "dllexport"]);
        linkage.is_some_and(|index| matches!(LINKAGES[index], "external" | "extern_weak"))
    }

    /// Reads whether the address matters, and its space.
    fn address_qualifiers(&mut self) -> Result<Option<u32>> {
        self.keep_one_of(&["unnamed_addr", "local_unnamed_addr"]);
        let space = self.address_space()?;
        if let Some(space) = space {
            self.keep(format!("addrspace({space}) "));
        }
        Ok(space)
    }

    fn global_name(&mut self) -> Result<(Ident<'s>, Name)> {
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.expected("the name of a global"));
        }
        let ident = self.cursor.ident()?;
        let name = self.cx.name(ident.encode());
        Ok((ident, name))
    }

    fn function_head(&mut self, item: Item) -> Result<Head<'s>> {
        self.cursor.word();
        while item.kind == ItemKind::Declaration && self.cursor.peek() == b'!' {
            self.keep_attachment()?;
            self.keep(" ");
        }
        let is_external = self.qualifiers();
        self.calling_convention()?;
        self.set_text(self.keys.qualifiers);
        let start = self.cursor.offset();
        let result_attrs = self.attribute_set()?;
        let result = self.result_type()?;
        self.require_result_type(result, start)?;
        self.result_attributes(result_attrs, result, start)?;
        let (ident, name) = self.global_name()?;

        self.cursor.expect(b'(')?;
        let mut params = Vec::new();
        let mut types = SmallVec::<[_; 8]>::new();
        let mut dicts = SmallVec::<[_; 8]>::new();
        let mut variadic = false;
        let mut first = true;
        while self.cursor.next_in_list(&mut first, b')')? {
            let offset = self.cursor.offset();
            check(!variadic, offset, "nothing may follow '...'")?;
            variadic = self.cursor.eat_word("...");
            if !variadic {
                let ty = self.ty()?;
                types.push(ty);
                dicts.push(self.attributes_of(ty)?);
                let start = self.cursor.offset();
                let ident = if self.cursor.peek() == b'%' {
                    Some(self.cursor.ident()?)
                } else {
                    None
                };
                params.push((
                    ty,
                    ident.map(|ident| (ident, Span::new(start, self.cursor.last_end()))),
                    offset as u32,
                ));
            }
        }
        self.parameter_attributes(&dicts);
        let ty = LlvmType::Function {
            result,
            params: &types,
            variadic,
        }
        .intern(self.cx);
        self.set_type(self.keys.function_type, ty);
        let space = self
            .address_qualifiers()?
            .unwrap_or(self.prelude.program_space);
        let attributes = self.function_attributes()?;
        if self.is_for_reprint {
            self.writer().attributes(attributes, false);
        }
        Ok(Head {
            kind: llvm::FUNC,
            ident,
            name,
            ty,
            space,
            is_external,
            params,
            attrs: Vec::new(),
            end: 0,
        })
    }

    /// Reads a declaration or a definition.
    pub(crate) fn function(&mut self, item: Item) -> Result<Op> {
        let head = self.head(item)?;
        let has_personality = self.function_clauses(head)?;
        self.set_text(self.keys.clauses);
        let region = self.body.new_region();
        let op = self.add_item(llvm::FUNC, item, region);
        if item.kind == ItemKind::Declaration {
            return self.close().map(|()| op);
        }
        self.cursor.expect(b'{')?;
        self.locals.start(item.span.range().len());
        self.body.reserve_for_text(item.span.range().len());
        let entry = self.body.new_block();
        self.locals.entry = Some(entry);
        if let LlvmType::Function { result, .. } = self.view(head.ty) {
            self.locals.result = Some(result);
        }
        let mut args = SmallVec::<[Value; 8]>::new();
        for (ty, written, offset) in head.params.iter().cloned() {
            args.push(self.define(written, ty, Location { offset, attr: None }, Some(entry))?);
        }
        self.body.add_args(entry, &args);
        let line_end = self.cursor.line_end();
        let mentions = Span::new(0, self.spelling.mentions.len());
        self.spelling.header = Line {
            text: Span::new(item.span.start as usize, line_end),
            mentions,
            ..Line::default()
        };
        self.spelling.footer.end = item.span.end;

        self.verifier.uses.clear();
        self.verifier.exceptional.clear();
        self.blocks(region, line_end)?;
        self.locals.finish(self.cursor.text)?;
        self.verify(region, has_personality)?;
        self.spelling.value_count = self.body.value_count();
        self.block_addresses = self
            .prelude
            .block_addresses
            .get(&head.ident)
            .map_or(&[], Vec::as_slice);
        for address in self.block_addresses {
            let exists = self.locals.block_named(&address.label).is_some();
            check(
                exists,
                address.label_text.start as usize,
                "the function has no block of this name",
            )?;
        }
        self.close().map(|()| op)
    }

    /// Reads what follows the attributes of a function, and says whether it has a personality.
    fn function_clauses(&mut self, head: &Head<'s>) -> Result<bool> {
        let mut has_personality = false;
        loop {
            if self.cursor.peek() == b'!' {
                self.keep_attachment()?;
            } else if let Some(index) = self.keep_one_of(&["personality", "prefix", "prologue"]) {
                let value = self.ty().and_then(|ty| self.constant(ty))?;
                if self.is_for_reprint {
                    self.writer().typed(value);
                }
                let function = self
                    .body
                    .defining_op(value)
                    .and_then(|op| self.body.attr(op, "global_name"));
                if index == 0 && !std::mem::replace(&mut has_personality, true) {
                    function
                        .into_iter()
                        .for_each(|function| self.set(self.keys.personality, function));
                }
            } else if !self.placement_clause(head)? {
                return Ok(has_personality);
            }
            self.keep(" ");
        }
    }

    /// Reads one of the clauses that say where a function or a variable goes, if one is next.
    fn placement_clause(&mut self, head: &Head<'s>) -> Result<bool> {
        let start = self.cursor.offset();
        if self.cursor.eat_word("comdat") {
            let mut comdat = head.ident.clone();
            if self.cursor.eat(b'(') {
                check(
                    self.cursor.peek() == b'$',
                    self.cursor.offset(),
                    "expected the name of a comdat",
                )?;
                comdat = self.cursor.ident()?;
                self.cursor.expect(b')')?;
            }
            if !self.prelude.comdats.contains(&comdat) {
                return Err(error_at(
                    start,
                    format!("the comdat '${comdat}' is not defined"),
                ));
            }
            if self.is_for_reprint {
                self.keep("comdat($");
                write_name(&mut self.text, &comdat.encode());
                self.keep(")");
            }
        } else if self.keep_one_of(&["align"]).is_some() {
            let alignment = self.alignment()?;
            self.keep_number(alignment);
            self.attrs.retain(|attr| attr.name != self.keys.alignment);
            self.set_int(self.keys.alignment, Type::I64, alignment as i64);
        } else if self
            .keep_one_of(&["section", "partition", "gc", "code_model"])
            .is_some()
        {
            self.keep_string()?;
        }
        Ok(self.cursor.offset() != start)
    }

    fn variable_head(&mut self) -> Result<Head<'s>> {
        let (ident, name) = self.global_name()?;
        self.cursor.expect(b'=')?;
        let is_external = self.qualifiers();
        if self.flag("thread_local", self.keys.thread_local) {
            self.keep("thread_local ");
            if self.cursor.eat(b'(') {
                self.keep("(");
                let model = self.keep_one_of(&["localdynamic", "initialexec", "localexec"]);
                model.ok_or_else(|| self.cursor.expected("a model of thread-local storage"))?;
                self.cursor.expect(b')')?;
                self.keep(") ");
            }
        }
        let mut space = self.address_qualifiers()?.unwrap_or(0);
        self.keep_one_of(&["externally_initialized"]);
        let (kind, type_key) = match self.keep_one_of(&["global", "constant", "alias", "ifunc"]) {
            Some(0) => (llvm::MLIR_GLOBAL, self.keys.global_type),
            Some(1) => {
                self.set(self.keys.constant, Attr::UNIT);
                (llvm::MLIR_GLOBAL, self.keys.global_type)
            }
            Some(2) => (llvm::MLIR_ALIAS, self.keys.alias_type),
            Some(_) => (llvm::MLIR_IFUNC, self.keys.ifunc_type),
            None => {
                return Err(self
                    .cursor
                    .expected("'global', 'constant', 'alias' or 'ifunc'"));
            }
        };
        self.set_text(self.keys.qualifiers);
        let ty = if kind == llvm::MLIR_GLOBAL {
            self.ty()?
        } else {
            self.any_type()?
        };
        self.set_type(type_key, ty);
        if kind != llvm::MLIR_GLOBAL {
            self.cursor.expect(b',')?;
            space = self.space_of_target()?;
        } else if space != 0 {
            self.set_int(self.keys.address_space, Type::I32, space.into());
        }
        Ok(Head {
            kind,
            ident,
            name,
            ty,
            space,
            is_external,
            params: Vec::new(),
            attrs: Vec::new(),
            end: 0,
        })
    }

    /// The address space of what an alias points to, found from types alone.
    fn space_of_target(&mut self) -> Result<u32> {
        let before = self.cursor;
        match Opcode::of(self.cursor.peek_word()).map(|opcode| opcode.kind) {
            None => {}
            Some(llvm::GETELEMENTPTR) => {
                while !self.cursor.word().is_empty() {}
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
        self.view(ty)
            .address_space()
            .ok_or_else(|| self.wrong_type(start, ty, "a pointer"))
    }

    /// Reads a variable, an alias or an ifunc, and returns its op and the constant that it is
    /// defined as.
    pub(crate) fn variable_or_alias(&mut self, item: Item) -> Result<(Op, Option<Value>)> {
        let head = self.head(item)?;
        let value = match Opcode::of(self.cursor.peek_word()) {
            _ if head.kind == llvm::MLIR_GLOBAL => (!head.is_external)
                .then(|| self.constant(head.ty))
                .transpose()?,
            Some(opcode) => Some(self.untyped_expression(opcode)?),
            None => Some(self.ty().and_then(|ty| self.constant(ty))?),
        };
        while self.cursor.eat(b',') {
            self.keep(", ");
            let sanitizers = [
                "no_sanitize_address",
                "no_sanitize_hwaddress",
                "sanitize_address_dyninit",
                "sanitize_memtag",
            ];
            if self.cursor.peek() == b'!' {
                self.keep_attachment()?;
            } else if self.keep_one_of(&sanitizers).is_none() && !self.placement_clause(head)? {
                return Err(self
                    .cursor
                    .expected("a property of a global, such as 'align'"));
            }
        }
        let attributes = self.attribute_set()?.dict;
        if attributes != Attr::EMPTY_DICT {
            self.keep(" ");
            self.writer().attributes(attributes, false);
        }
        self.set_text(self.keys.clauses);
        self.close()?;

        // As in MLIR, a number or a string is an attribute, and anything else is what a region
        // returns.
        let region = self.body.new_region();
        let definition = value.and_then(|value| self.body.defining_op(value));
        match (head.kind, value.zip(definition)) {
            (_, None) => {}
            (llvm::MLIR_IFUNC, Some((value, op))) => {
                let resolver = self.body.attr(op, "global_name");
                resolver
                    .into_iter()
                    .for_each(|resolver| self.set(self.cx.name("resolver"), resolver));
                self.set_type(self.cx.name("resolver_type"), self.body.ty(value));
            }
            (_, Some((_, op))) if self.body.kind(op) == llvm::MLIR_CONSTANT => {
                self.attrs.extend(self.body.attrs(op))
            }
            (_, Some((value, _))) => {
                let block = self.body.new_block();
                let location = Location {
                    offset: item.span.start,
                    attr: None,
                };
                self.body.append_block(region, block);
                let op = self.body.create(
                    llvm::RETURN,
                    NewOp {
                        location,
                        operands: &[value],
                        ..NewOp::default()
                    },
                );
                self.body.insert(Point::End(block), op);
            }
        }
        Ok((self.add_item(head.kind, item, region), value))
    }
}
