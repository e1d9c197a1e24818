//! One op: its results, its name, its custom form and its location.

use inreg_base::{Id, did_you_mean};
use inreg_ir::decl::Part;
use inreg_ir::{Block, Location, NewOp, Op, OpKind, Point, Region, Traits, Type, Value};
use smallvec::SmallVec;

use super::locations::Located;
use super::{Draft, Parsed, Parser, Use};
use crate::LegacyOp;
use crate::format::Format;

/// How long a chain of derived types may be.
const MAX_DERIVATIONS: u32 = 8;

impl Parser<'_, '_> {
    /// Reads an op and appends it to `block`.
    pub(super) fn op(&mut self, block: Block) -> Parsed<()> {
        if self.peek() != b'%' {
            return self.located_op(block).map(drop);
        }
        let first = self.value_name()?;
        if !self.eat(b'=') {
            self.seek(first.offset);
            return self.op_with_named_groups(block);
        }
        let op = self.located_op(block)?;
        let result = self.first_of_results(op, 1, first)?;
        self.bind(first, result, 1)
    }

    /// Whether `%a, %b:2 =` starts a line here. It is then no optional operand of the op before.
    pub(crate) fn at_next_ops_results(&self) -> bool {
        let is_in_names = |byte: &&u8| byte.is_ascii_alphanumeric() || b"%,:_$.- ".contains(byte);
        self.text[..self.at]
            .iter()
            .rfind(|byte| !b" \t".contains(byte))
            == Some(&b'\n')
            && self.rest().iter().find(|byte| !is_in_names(byte)) == Some(&b'=')
    }

    /// `%a, %b:2 = ...`
    fn op_with_named_groups(&mut self, block: Block) -> Parsed<()> {
        let mut names = SmallVec::<[(Use, u32); 4]>::new();
        self.commas(|p| {
            let name = p.value_name()?;
            let count = if p.eat(b':') { p.integer()? } else { 1 };
            names.push((name, count));
            if count > 0 {
                Ok(())
            } else {
                p.error_at(name.offset, "a name stands for at least one result")
            }
        })?;
        self.expect(b'=')?;
        let op = self.located_op(block)?;
        let mut next = self.first_of_results(
            op,
            names.iter().map(|name| name.1 as usize).sum(),
            names[0].0,
        )?;
        for (name, count) in names {
            self.bind(name, next, count)?;
            next = Value::new(next.index() + count as usize);
        }
        Ok(())
    }

    /// The first of an op's results, which are consecutive values and must be `named` many.
    #[inline]
    fn first_of_results(&mut self, op: Op, named: usize, first: Use) -> Parsed<Value> {
        if self.body.results(op).len() != named {
            self.add_named_results(op, named, first.offset)?;
        }
        Ok(self.body.results(op)[0])
    }

    fn located_op(&mut self, block: Block) -> Parsed<Op> {
        let offset = self.offset();
        let op = self.op_by_pattern(|p| {
            if p.is_marked_as_text() {
                p.text_op()
            } else if p.peek() == b'"' {
                p.generic_op()
            } else {
                p.custom_op()
            }
        })?;
        self.body.insert(Point::End(block), op);
        if let Some(fixup) = self.fixup {
            self.fixup = None;
            fixup(&mut self.body, op);
        }
        let location = self.trailing_location()?;
        self.locate(Located::Op(op), offset, location);
        Ok(op)
    }

    #[inline(never)]
    fn custom_op(&mut self) -> Parsed<Op> {
        let offset = self.offset();
        let name = self.peek_word();
        let Some(kind) = self.find_op(name) else {
            return self.legacy_op().unwrap_or_else(|| self.undeclared_op(name));
        };
        self.advance(name.len());
        self.after_name(kind, offset)
    }

    #[cold]
    fn undeclared_op(&mut self, name: &str) -> Parsed<Op> {
        match name.split_once('.') {
            _ if name.is_empty() => self.expected("an op"),
            Some((dialect, rest)) if !rest.is_empty() && !self.cx.knows_dialect(dialect) => {
                self.text_op()
            }
            _ => self.error(self.unknown_op(name)),
        }
    }

    /// Reads the rest of a custom form that starts at `offset`.
    #[inline]
    pub(super) fn after_name(&mut self, kind: OpKind, offset: u32) -> Parsed<Op> {
        let (decl, format) = self
            .syntax
            .op(self.cx, kind)
            .expect("only declared ops are found by name");
        let Some(elements) = &format.elements else {
            if self.cx.may_lack_formats(decl.dialect()) {
                self.seek(offset);
                return self.text_op();
            }
            return self.error_at(
                offset,
                format!("'{0}' has only the generic form, \"{0}\"(...)", decl.name),
            );
        };
        self.current_op = Some(kind);
        self.current_op_start = offset;
        let mut draft = self.new_draft(decl, offset);
        let after_name = self.offset();
        if let Err(error) = self.elements(elements, &mut draft) {
            return self.legacy_form(kind, offset, after_name).ok_or(error);
        }
        let op = self.finish(kind, format, &mut draft)?;
        self.spare_drafts.push(draft);
        Ok(op)
    }

    #[inline]
    pub(super) fn find_op(&self, name: &str) -> Option<OpKind> {
        self.cx.find_op(name).or_else(|| self.unqualified_op(name))
    }

    /// Besides the default dialect, this accepts the old habit of writing `func` and `return`
    /// anywhere.
    fn unqualified_op(&self, name: &str) -> Option<OpKind> {
        [self.default_dialect, "builtin", "func"]
            .iter()
            .find_map(|dialect| self.cx.find_op(&[dialect, ".", name].concat()))
    }

    #[cold]
    pub(super) fn unknown_op(&self, name: &str) -> String {
        let cx = self.cx;
        if let Some(LegacyOp::Removed(advice)) = self.syntax.legacy_ops.get(name) {
            return format!("there is no op '{name}' any more: {advice}");
        }
        let suggestion = did_you_mean(name, cx.op_kinds().map(|kind| cx.op_name(kind)));
        format!("there is no op '{name}'{suggestion}")
    }

    /// Turns a draft into an op.
    pub(super) fn finish(
        &mut self,
        kind: OpKind,
        format: &Format,
        draft: &mut Draft<'_>,
    ) -> Parsed<Op> {
        let decl = draft.decl;
        let location = Location {
            offset: draft.offset,
            attr: None,
        };
        let untyped = |p: &Self, name: &str| {
            p.error_at(
                location.offset,
                format!("the type of '{name}' cannot be inferred"),
            )
        };
        let mut operands = SmallVec::<[Value; 8]>::new();
        let mut group_sizes = SmallVec::<[u32; 8]>::new();
        for (at, (group, declared)) in draft.operands.iter().zip(&decl.operands).enumerate() {
            let uses = group.uses.len();
            let types = group.types.len();
            if types != 0 && types != uses {
                return self.error_at(
                    location.offset,
                    format!(
                        "'{}' has {uses} value(s), but {types} type(s)",
                        declared.name
                    ),
                );
            }
            for (index, &used) in group.uses.iter().enumerate() {
                let Some(ty) = draft.type_of(format, Part::Operand(at), index, MAX_DERIVATIONS)
                else {
                    return untyped(self, &declared.name);
                };
                operands.push(self.resolve(used, ty)?);
            }
            group_sizes.push(uses as u32);
        }
        let mut results = SmallVec::<[Type; 4]>::new();
        for (at, (spelled, declared)) in draft.results.iter().zip(&decl.results).enumerate() {
            results.extend(spelled.iter().copied());
            for index in 0..if spelled.is_empty() {
                draft.unspelled_result_count(at)
            } else {
                0
            } {
                let Some(ty) = draft.type_of(format, Part::Result(at), index, MAX_DERIVATIONS)
                else {
                    return untyped(self, &declared.name);
                };
                results.push(ty);
            }
        }
        let regions = if decl.regions.is_empty() {
            SmallVec::new()
        } else {
            self.finish_regions(draft, location)
        };
        draft.drop_defaults(format);
        if decl.traits.contains(Traits::SEGMENTS) {
            draft
                .attrs
                .retain(|attr| self.cx.bytes(attr.name) != crate::SEGMENT_SIZES.as_bytes());
        }
        let parts = NewOp {
            location,
            operands: &operands,
            group_sizes: &group_sizes,
            results: &results,
            attrs: &draft.attrs,
            regions: &regions,
        };
        let op = self.body.create(kind, parts);
        for (target, args) in (0..draft.edges.len()).map(|index| draft.edge(index)) {
            self.body.add_edge(op, target, args);
        }
        Ok(op)
    }

    fn finish_regions(&mut self, draft: &Draft<'_>, location: Location) -> SmallVec<[Region; 2]> {
        let fixed = draft
            .decl
            .regions
            .iter()
            .filter(|region| !region.variadic)
            .count();
        (0..fixed.max(draft.regions.len()))
            .map(|index| {
                let written = draft.regions.get(index).copied().flatten();
                let region = written.unwrap_or_else(|| self.body.new_region());
                let terminator = draft.decl.implicit_terminator.filter(|_| written.is_some());
                // `module {}` has a block, although the text shows none.
                let is_bare = draft.decl.traits.contains(Traits::NO_TERMINATOR)
                    && draft
                        .decl
                        .region(index)
                        .is_some_and(|declared| declared.least_blocks > 0);
                if is_bare || terminator.is_some() {
                    self.terminate(region, terminator, location);
                }
                region
            })
            .collect()
    }

    /// Gives a region a block if it has none, and ends that with `terminator` if nothing else ends
    /// it.
    pub fn terminate(&mut self, region: Region, terminator: Option<OpKind>, location: Location) {
        let block = self.body.blocks(region).last().unwrap_or_else(|| {
            let block = self.body.new_block();
            self.body.append_block(region, block);
            block
        });
        let is_ended = self
            .body
            .last_op(block)
            .is_some_and(|last| self.body.has(last, Traits::TERMINATOR));
        let Some(kind) = terminator.filter(|_| !is_ended) else {
            return;
        };
        let decl = self
            .cx
            .op_decl(kind)
            .expect("an implicit terminator is declared");
        let regions: Vec<Region> = decl
            .regions
            .iter()
            .filter(|region| !region.variadic)
            .map(|_| self.body.new_region())
            .collect();
        regions
            .iter()
            .for_each(|&inner| self.terminate(inner, None, location));
        let group_sizes = &vec![0; decl.operands.len()];
        let op = self.body.create(
            kind,
            NewOp {
                location,
                regions: &regions,
                group_sizes,
                ..NewOp::default()
            },
        );
        self.body.insert(Point::End(block), op);
    }
}
