//! Regions, blocks and edges.

use inreg_base::recurse;
use inreg_ir::{Block, Location, Region, Traits, Type};
use smallvec::SmallVec;

use super::locations::{Located, Trailing};
use super::{Draft, Parsed, Parser, Use};
use crate::MAX_REGION_DEPTH;

/// How much of the text is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    Everything,
    /// All but the bodies of the outermost functions.
    Outline,
}

/// An argument of a region's first block that the op's own syntax declares, such as a function's.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// Its name.
    pub name: Use,
    /// Its type.
    pub ty: Type,
    location: Trailing,
}

impl Argument {
    /// An argument whose type the syntax gives elsewhere, or implies.
    pub fn new(name: Use, ty: Type) -> Self {
        Self {
            name,
            ty,
            location: Trailing::Absent,
        }
    }
}

impl Parser<'_, '_> {
    /// Reads `%name: type`, without the location that may follow.
    pub fn argument(&mut self) -> Parsed<Argument> {
        let name = self.value_name()?;
        self.expect(b':')?;
        Ok(Argument::new(name, self.ty()?))
    }

    /// Reads `loc(...)`, if it is next, as the location of an argument.
    pub fn argument_location(&mut self, argument: &mut Argument) -> Parsed<()> {
        self.trailing_location()
            .map(|location| argument.location = location)
    }

    /// Reads `^block` or `^block(%a, %b : i32, i32)` as the op's next edge.
    pub fn edge(&mut self, draft: &mut Draft<'_>) -> Parsed<()> {
        let target = self.block_use()?;
        if self.eat(b'(') && !self.eat(b')') {
            let mut uses = SmallVec::<[Use; 8]>::new();
            self.commas(|p| p.value().map(|value| uses.push(value)))?;
            for (index, used) in uses.into_iter().enumerate() {
                self.expect(if index == 0 { b':' } else { b',' })?;
                let ty = self.ty()?;
                draft.edge_args.push(self.resolve(used, ty)?);
            }
            self.expect(b')')?;
        }
        draft.edges.push((target, draft.edge_args.len()));
        Ok(())
    }

    /// Reads `{ ... }`. Its first block takes `arguments`, or declares its own if there are none.
    pub fn region(&mut self, arguments: &[Argument]) -> Parsed<Region> {
        if self.region_depth == MAX_REGION_DEPTH {
            return self.error(format!(
                "regions are nested more than {MAX_REGION_DEPTH} deep"
            ));
        }
        let start = self.offset();
        let region = self.body.new_region();
        self.expect(b'{')?;
        if arguments.is_empty() && self.eat(b'}') {
            return Ok(region);
        }
        let entry = self.body.new_block();
        self.body.append_block(region, entry);
        let is_function = self
            .current_op
            .and_then(|kind| self.cx.op_decl(kind))
            .is_some_and(|decl| decl.traits.contains(Traits::FUNCTION));
        if self.reading == Reading::Outline && self.region_depth == 0 && is_function {
            return self.defer(region, arguments, start).map(|()| region);
        }
        self.region_contents(region, arguments, start)
            .map(|()| region)
    }

    /// What follows the `{` at `start`, for a region that has an empty block.
    pub(super) fn region_contents(
        &mut self,
        region: Region,
        arguments: &[Argument],
        start: u32,
    ) -> Parsed<()> {
        let entry = self.body.entry(region).expect("the block was made");
        let owner = self.current_op.and_then(|kind| self.cx.op_decl(kind));
        let scope = self.open_scope();
        let outer = (self.default_dialect, self.current_op, self.current_op_start);
        if let Some(decl) = owner.filter(|decl| decl.traits.contains(Traits::DEFAULT_DIALECT)) {
            self.default_dialect = decl.dialect();
        }
        self.region_depth += 1;
        self.enter_region(start);
        let entry_end = recurse(|| self.blocks(region, entry, arguments))?;
        if self.at_end() {
            return self.error_at(start, "this region does not end");
        }
        self.leave_region(&scope, entry_end)?;
        self.close_scope(scope)?;
        self.region_depth -= 1;
        (self.default_dialect, self.current_op, self.current_op_start) = outer;
        self.expect(b'}')
    }

    /// Returns where the first block ends.
    fn blocks(&mut self, region: Region, entry: Block, arguments: &[Argument]) -> Parsed<u32> {
        arguments
            .iter()
            .try_for_each(|&argument| self.add_argument(entry, argument))?;
        if self.peek() == b'^' {
            if !arguments.is_empty() {
                return self.error(
                    "the op has declared this block's arguments, so it cannot have a label",
                );
            }
            self.block_header(Some(entry))?;
        }
        self.text_body_if_marked(entry)?;
        let mut block = entry;
        let mut entry_end = u32::MAX;
        loop {
            match self.peek() {
                b'}' => return Ok(entry_end),
                0 if self.at_end() => return Ok(entry_end),
                b'^' => {
                    entry_end = entry_end.min(self.offset());
                    block = self.block_header(None)?;
                    self.body.append_block(region, block);
                }
                _ => self.op_or_piece(block)?,
            }
        }
    }

    fn block_header(&mut self, entry: Option<Block>) -> Parsed<Block> {
        let block = self.block_definition(entry)?;
        if self.peek() == b'(' {
            self.list(b'(', b')', |p| {
                let mut argument = p.argument()?;
                p.argument_location(&mut argument)?;
                p.add_argument(block, argument)
            })?;
        }
        self.expect(b':').map(|()| block)
    }

    fn add_argument(
        &mut self,
        block: Block,
        Argument { name, ty, location }: Argument,
    ) -> Parsed<()> {
        let value = self.body.add_arg(
            block,
            ty,
            Location {
                offset: name.offset,
                attr: None,
            },
        );
        self.locate(Located::Argument(value), name.offset, location);
        self.bind(name, value, 1)
    }
}
