//! Printing a module that is never whole in memory. Threads print its items and nodes, and
//! [`write_parts`](super::write_parts) puts the rest around them.

use inreg_base::Diagnostic;
use inreg_dialects::llvm;
use inreg_ir::{Body, Name, Op, Type};

use super::{FunctionPrinter, Session, Unit, Writer};
use crate::environment::Environment;
use crate::module::{LocalNames, Node, NodeId, Phis, Tables};

/// The text of some items and nodes of a module.
#[derive(Default)]
pub struct Part {
    pub(super) items: Vec<u8>,
    pub(super) nodes: Vec<u8>,
    /// The intrinsics that the items call, and that the module does not declare.
    pub(super) declarations: Vec<(Name, Type)>,
}

/// Prints one [`Part`] after another.
pub struct PartPrinter<'e> {
    session: Session<'e>,
    functions: FunctionPrinter,
    part: Part,
}

impl<'e> PartPrinter<'e> {
    /// A printer for a module that has these tables, and no `blockaddress`.
    pub fn new(env: &'e Environment, tables: &Tables) -> Self {
        Self {
            session: Session::new(env, tables.attribute_groups()),
            functions: FunctionPrinter::default(),
            part: Part::default(),
        }
    }

    /// Adds a function, a variable, an alias or an ifunc, which must be verified.
    pub fn item(
        &mut self,
        body: &Body<'_>,
        item: Op,
        names: &LocalNames,
        phis: &Phis,
    ) -> Result<(), Diagnostic> {
        let unit = Unit {
            body,
            names,
            phis,
            has_debug_calls: self.session.env.has_debug_calls,
        };
        let out = &mut self.part.items;
        out.extend((body.kind(item) == llvm::FUNC).then_some(b'\n'));
        (self.functions).print_item(&mut self.session, &unit, None, item, out)
    }

    /// Adds the definition of a node.
    pub fn node(&mut self, body: &Body<'_>, id: NodeId, node: &Node) {
        Writer::new(body, &mut self.session, &mut self.part.nodes).node_definition(id, node);
    }

    /// What was added since the last call.
    pub fn take(&mut self) -> Part {
        // Copies have no room to spare, and the buffers serve again.
        let part = Part {
            items: self.part.items.clone(),
            nodes: self.part.nodes.clone(),
            declarations: self.session.take_declarations(),
        };
        self.part.items.clear();
        self.part.nodes.clear();
        part
    }
}
