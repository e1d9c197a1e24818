//! The definition of a function.

use inreg_base::Diagnostic;
use inreg_dialects::llvm;
use inreg_ir::{Block, Body, Name, Op};

use super::numbering::{Names, Numbering};
use super::splice::Splicer;
use super::{Session, Writer};
use crate::cursor::{Ident, Span};
use crate::edits::Edits;
use crate::module::{LocalNames, Phis, Predecessors, is_inline};
use crate::spelling::Spelling;
use crate::vocabulary::Flags;

/// A body to print, with what is known beside it: a whole module, or one function of a stream.
pub(crate) struct Unit<'a> {
    pub body: &'a Body<'a>,
    pub names: &'a LocalNames,
    pub phis: &'a Phis,
    pub has_debug_calls: bool,
}

/// The text that a unit was read from, and what has changed since.
pub(crate) struct Cache<'a> {
    pub source: &'a [u8],
    pub spelling: &'a Spelling,
    pub edits: Edits<'a>,
}

/// Where the entries of phis come from.
#[derive(Clone, Copy)]
pub(super) struct Sources<'a> {
    pub phis: &'a Phis,
    pub predecessors: &'a Predecessors,
}

/// Scratch memory for printing one function after another.
#[derive(Default)]
pub(crate) struct FunctionPrinter {
    numbering: Numbering,
    predecessors: Predecessors,
}

impl FunctionPrinter {
    /// Prints any op of a module.
    pub(crate) fn print_item(
        &mut self,
        session: &mut Session<'_>,
        unit: &Unit<'_>,
        cache: Option<&Cache<'_>>,
        item: Op,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        if is_definition(unit.body, item) {
            return self.print(session, unit, cache, item, out);
        }
        Writer::new(unit.body, session, out).bodiless_item(item)
    }

    /// Prints a function that has a body.
    pub(crate) fn print(
        &mut self,
        session: &mut Session<'_>,
        unit: &Unit<'_>,
        cache: Option<&Cache<'_>>,
        function: Op,
        out: &mut Vec<u8>,
    ) -> Result<(), Diagnostic> {
        let body = unit.body;
        let region = llvm::FuncOp::new(body, function).body();
        let keeps_names = self.numbering.compute(body, unit.names, region);
        if body
            .blocks(region)
            .skip(1)
            .any(|b| !body.args(b).is_empty())
        {
            self.predecessors.compute(body, region);
        }
        let names = Names {
            numbering: &self.numbering,
            local: unit.names,
        };
        let sources = Sources {
            phis: unit.phis,
            predecessors: &self.predecessors,
        };
        let mut writer = Writer::new(body, session, out);
        writer.names = Some(names);
        writer.has_debug_calls |= unit.has_debug_calls;
        let cache = cache.filter(|_| keeps_names);
        match cache.and_then(|cache| Some((cache, cache.spelling.function(function)?))) {
            Some((cache, text)) => {
                let mut splicer = Splicer {
                    writer: &mut writer,
                    names,
                    sources,
                    cache,
                    text,
                    pending: Span::default(),
                };
                splicer.function(function);
            }
            None => writer.function(function, sources),
        }
        writer.finish(function)
    }

    /// Prepares to print the functions of a whole module, in which ops may have moved between
    /// functions and brought their names along.
    pub(crate) fn for_module() -> Self {
        Self {
            numbering: Numbering::for_module(),
            ..Self::default()
        }
    }

    /// Tells the session what some blocks of one function will be called, each under its key.
    pub(crate) fn resolve_labels(
        &mut self,
        session: &mut Session<'_>,
        unit: &Unit<'_>,
        function: Op,
        blocks: impl Iterator<Item = ((Name, Name), Block)>,
    ) -> Result<(), Diagnostic> {
        let body = unit.body;
        let region = llvm::FuncOp::new(body, function).body();
        self.numbering.compute(body, unit.names, region);
        for (key, block) in blocks {
            if body.region_of(block) != Some(region) {
                let message = "a pass removed a block whose address is taken";
                return Err(Diagnostic::new(body.location(function).offset, message));
            }
            let label = match self.numbering.block_number(block) {
                Some(number) => body.cx().name(Ident::Number(number).encode()),
                None => body.cx().name(unit.names.block(block).unwrap_or_default()),
            };
            session.labels.insert(key, label);
        }
        Ok(())
    }
}

pub(super) fn is_definition(body: &Body<'_>, item: Op) -> bool {
    body.kind(item) == llvm::FUNC && body.entry_of(item, 0).is_some()
}

impl Writer<'_, '_> {
    /// Writes a declaration, a variable, an alias or an ifunc.
    pub(crate) fn bodiless_item(mut self, item: Op) -> Result<(), Diagnostic> {
        if self.body.kind(item) == llvm::FUNC {
            self.function_header(item);
            self.put("\n");
        } else {
            self.global(item);
        }
        self.finish(item)
    }

    fn function(&mut self, function: Op, sources: Sources<'_>) {
        let body = self.body;
        let region = llvm::FuncOp::new(body, function).body();
        let entry = body.entry(region).expect("the function has a body");
        self.function_header(function);
        self.put("\n");
        for block in body.blocks(region) {
            self.label(block, entry);
            if block != entry {
                (0..body.args(block).len()).for_each(|position| self.phi(sources, block, position));
            }
            for op in body.ops(block).filter(|&op| !is_inline(body.kind(op))) {
                self.instruction(op);
            }
        }
        self.put("}\n");
    }

    /// Writes the line that starts a block. The first block needs none unless it has a name.
    pub(super) fn label(&mut self, block: Block, entry: Block) {
        let names = self.names.expect("only a function has blocks");
        if block == entry && names.numbering.block_number(block).is_some() {
            return;
        }
        self.put(if block == entry { "" } else { "\n" });
        names.write_label(self.out, block);
        self.put(":\n");
    }

    /// Writes the line of the phi that is the argument at `position` of `block`.
    pub(super) fn phi(&mut self, sources: Sources<'_>, block: Block, position: usize) {
        let body = self.body;
        let phi = body.args(block)[position];
        let attrs = sources.phis.attrs(phi);
        self.put("  ");
        self.value(phi);
        self.put(" = phi");
        self.flags(attrs.unwrap_or_default(), Flags::FastMath);
        self.put(" ");
        self.ty(body.ty(phi));
        let entries = sources
            .phis
            .entries(body, sources.predecessors, block, position);
        for (index, (value, source)) in entries.enumerate() {
            self.put(if index == 0 { " [ " } else { ", [ " });
            self.value(value);
            self.put(", ");
            self.block(source);
            self.put(" ]");
        }
        // A phi that a pass made has the location of its slot, which is no place for it to stop at.
        if let Some(attrs) = attrs {
            self.attachments(attrs, body.value_location(phi).attr);
        }
        self.put("\n");
    }
}
