//! Regions, blocks and edges.

use inreg_base::recurse;
use inreg_ir::{Block, Location, Region, Traits, Type};
use smallvec::SmallVec;

use super::locations::{Located, Trailing};
use super::{Draft, Parsed, Parser, Use};
use crate::MAX_REGION_DEPTH;

/// How much of the text is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Everything,
    /// Only symbols and their attributes: other regions are skipped, and get an empty block.
    Outline,
    /// Everything but the ops between two offsets.
    Around(u32, u32),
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
        Self { name, ty, location: Trailing::Absent }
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
        self.trailing_location().map(|location| argument.location = location)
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
            return self.error(format!("regions are nested more than {MAX_REGION_DEPTH} deep"));
        }
        let (start, region) = (self.offset(), self.body.new_region());
        self.expect(b'{')?;
        if arguments.is_empty() && self.eat(b'}') {
            return Ok(region);
        }
        let entry = self.body.new_block();
        self.body.append_block(region, entry);
        let owner = self.current_op.and_then(|kind| self.cx.op_decl(kind));
        let has = |traits| owner.filter(|decl| decl.traits.contains(traits));
        if self.reading == Reading::Outline && has(Traits::SYMBOL_TABLE).is_none() {
            return self.skip_region().map(|()| region);
        }

        let (scope, outer) = (self.open_scope(), (self.default_dialect, self.current_op));
        self.default_dialect = has(Traits::DEFAULT_DIALECT).map_or(self.default_dialect, |decl| decl.dialect());
        self.region_depth += 1;
        recurse(|| self.blocks(region, entry, arguments))?;
        if self.at_end() {
            return self.error_at(start, "this region does not end");
        }
        self.close_scope(scope)?;
        self.region_depth -= 1;
        (self.default_dialect, self.current_op) = outer;
        self.expect(b'}').map(|()| region)
    }

    fn blocks(&mut self, region: Region, entry: Block, arguments: &[Argument]) -> Parsed<()> {
        arguments.iter().try_for_each(|&argument| self.add_argument(entry, argument))?;
        if self.peek() == b'^' {
            if !arguments.is_empty() {
                return self.error("the op has declared this block's arguments, so it cannot have a label");
            }
            self.block_header(Some(entry))?;
        }
        let mut block = entry;
        loop {
            match (self.peek(), self.reading) {
                (_, Reading::Around(from, to)) if self.offset() == from => {
                    self.reading = Reading::Everything;
                    self.seek(to);
                }
                (b'}', _) => return Ok(()),
                (0, _) if self.at_end() => return Ok(()),
                (b'^', _) => {
                    block = self.block_header(None)?;
                    self.body.append_block(region, block);
                }
                _ => self.op(block)?,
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

    fn add_argument(&mut self, block: Block, Argument { name, ty, location }: Argument) -> Parsed<()> {
        let value = self.body.add_arg(block, ty, Location { offset: name.offset, attr: None });
        self.locate(Located::Argument(value), name.offset, location);
        self.bind(name, value, 1)
    }

    /// Goes past the `}` of the region that the cursor is in.
    fn skip_region(&mut self) -> Parsed<()> {
        let mut depth = 1;
        while depth > 0 {
            let Some(length) = memchr::memchr3(b'{', b'}', b'"', self.rest()) else { return self.expected("'}'") };
            let before = &self.rest()[..length];
            let line = &before[memchr::memrchr(b'\n', before).unwrap_or(0)..];
            self.at += length;
            match self.peek() {
                // Outside a string, a slash can only start a comment.
                _ if line.contains(&b'/') => self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(1),
                b'"' => self.at += self.string_length()?,
                brace => (depth, self.at) = (if brace == b'{' { depth + 1 } else { depth - 1 }, self.at + 1),
            }
        }
        self.advance(0);
        Ok(())
    }
}
