//! Regions, blocks and edges.

use inreg_base::{recurse, write_number};
use inreg_ir::{AttrKind, Block, Edge, Op, Region, Traits, Value};

use super::Printer;
use super::holes::Hole;
use super::patterns::Recorded;

/// What to print of a region's first block.
#[derive(Clone, Copy, Debug)]
pub struct RegionStyle {
    /// Its label, if it has arguments. Without, the op's own syntax must declare them.
    pub entry_arguments: bool,
    /// Its terminator.
    pub terminator: bool,
}

impl Printer<'_> {
    /// Prints `{`, the blocks and `}`.
    pub fn region(&mut self, region: Region, style: RegionStyle) {
        self.region_in_form(region, style, false);
    }

    /// The generic form labels an empty first block, to tell it from none.
    pub(super) fn region_in_form(&mut self, region: Region, style: RegionStyle, generic: bool) {
        let body = self.body;
        let owner = body.owner(region).and_then(|owner| body.decl(owner));
        let dialect = owner
            .filter(|decl| decl.traits.contains(Traits::DEFAULT_DIALECT))
            .map_or("", |decl| decl.dialect());
        let outer_dialect = std::mem::replace(&mut self.default_dialect, dialect);
        self.str("{\n");

        // Pairs of a target and a source, by block number.
        let mut edges: Vec<(u32, u32)> = Vec::new();
        for (block, source) in body.blocks(region).zip(0..) {
            edges.extend(
                body.successors(block)
                    .iter()
                    .map(|edge| (self.block_number(edge.target), source)),
            );
        }
        edges.sort_unstable();
        let mut edges = &edges[..];

        for (block, number) in body.blocks(region).zip(0..) {
            let is_empty = body.first_op(block).is_none();
            if number > 0
                || (generic && is_empty)
                || (style.entry_arguments && !body.args(block).is_empty())
            {
                let incoming =
                    edges.split_off(..edges.iter().take_while(|edge| edge.0 == number).count());
                self.block_header(block, incoming.filter(|_| number > 0));
            }
            let omitted = body.last_op(block).filter(|&last| {
                number == 0 && !style.terminator && body.has(last, Traits::TERMINATOR)
            });
            recurse(|| self.indented(|p| p.block_ops(block, omitted)));
        }
        self.indentation();
        self.byte(b'}');
        self.default_dialect = outer_dialect;
    }

    fn block_ops(&mut self, block: Block, omitted: Option<Op>) {
        let mut next = self.body.first_op(block);
        while let Some(op) = next.filter(|_| next != omitted) {
            let last = self.leave_out(op).unwrap_or_else(|| {
                self.op_line(op);
                op
            });
            next = self.body.next_op(last);
        }
    }

    fn block_header(&mut self, block: Block, incoming: Option<&[(u32, u32)]>) {
        let arguments = self.body.args(block);
        self.indentation();
        self.block_name(block);
        if !arguments.is_empty() {
            self.byte(b'(');
            self.commas(arguments, |p, &argument| {
                p.argument(argument);
                p.argument_location(argument);
            });
            self.byte(b')');
        }
        self.byte(b':');
        match incoming {
            None => {}
            Some([]) => self.str("  // no predecessors"),
            Some([_]) => self.str("  // pred: "),
            Some(several) => self.enclosed("  // ", " preds: ", |p| p.int(several.len())),
        }
        self.commas(incoming.unwrap_or_default(), |p, &(_, source)| {
            p.str("^bb");
            write_number(source, &mut p.out);
        });
        self.byte(b'\n');
    }

    /// Prints `%name: type`.
    pub fn argument(&mut self, argument: Value) {
        self.value(argument);
        self.str(": ");
        self.ty(self.body.ty(argument));
    }

    /// Prints ` loc(...)` for a block's argument, if locations are wanted.
    pub fn argument_location(&mut self, argument: Value) {
        if self.options.locations {
            // MLIR defines an alias for it, and then does not use that.
            let location = self.location_attr(self.body.value_location(argument));
            self.hole(Hole::Mention, location);
            self.enclosed(" loc(", ")", |p| match p.cx.attr(location) {
                AttrKind::Location(kind) => p.spell_location(kind),
                _ => p.attr(location),
            });
        }
    }

    /// Prints `^block` or `^block(%a, %b : i32, i32)`.
    pub fn edge(&mut self, edge: Edge) {
        let body = self.body;
        let passed = self.body.edge_args(edge);
        let start = self.out.len();
        let recording = self.recording.take();
        self.block_name(edge.target);
        if !passed.is_empty() {
            self.byte(b'(');
            self.values(passed);
            self.str(" : ");
            self.types(body.types(passed));
            self.byte(b')');
        }
        self.recording = recording;
        self.record(Recorded::Edge(edge.target), start);
    }
}
