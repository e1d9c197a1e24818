//! What a whole module refers to in its tables is there: nodes, comdats and labelled blocks.

use inreg_base::{Diagnostic, recurse};
use inreg_dialects::ll::attrs::{ConstantAttr, VariableAttr};
use inreg_dialects::{ll, llvm};
use inreg_ir::{Attr, Body, Context, Location, Name, NamedAttr, Op, Value};
use rustc_hash::FxHashSet;

use crate::calls::symbol_name;
use crate::environment::Environment;
use crate::keys::find;
use crate::module::{Metadata, Node, Tables};
use crate::print::show_name;
use crate::vocabulary::is_debug_record;

/// Checks a module whose items have passed the [`Verifier`](super::Verifier). The nodes that are
/// still in their file are not decoded.
pub(crate) fn check_references(
    body: &Body<'_>,
    tables: &Tables,
    env: &Environment,
) -> Result<(), Diagnostic> {
    let mut references = References {
        cx: body.cx(),
        body,
        tables,
        env,
        comdats: tables.comdats.iter().map(|comdat| comdat.0).collect(),
        constants: FxHashSet::default(),
    };
    for op in body.walk_all() {
        references
            .op(op)
            .map_err(|message| Diagnostic::new(body.location(op).offset, message))?;
    }
    let edited = tables.metadata.edits().flat_map(|(_, node)| &node.operands);
    let listed = tables.named_metadata.iter().flat_map(|list| &list.1);
    edited
        .map(|operand| operand.value)
        .chain(listed.copied())
        .try_for_each(|metadata| references.metadata(metadata))
        .map_err(Diagnostic::unlocated)
}

struct References<'a> {
    cx: &'a Context,
    body: &'a Body<'a>,
    tables: &'a Tables,
    env: &'a Environment,
    comdats: FxHashSet<Name>,
    /// The constants that have been checked.
    constants: FxHashSet<Value>,
}

impl References<'_> {
    fn op(&mut self, op: Op) -> Result<(), String> {
        let (cx, body, keys) = (self.cx, self.body, &self.env.keys);
        let kind = body.kind(op);
        let is_record = is_debug_record(kind);
        match body.location(op).attr {
            Some(location) => self.attr(location)?,
            None if is_record => return Err("a debug record needs a location".to_owned()),
            None => {}
        }
        for &NamedAttr { name, value } in body.attrs(op) {
            let nodes = [
                keys.label,
                keys.no_location,
                keys.assign_id,
                keys.no_address,
            ];
            if cx.bytes(name).starts_with(b"!")
                || (is_record && nodes.contains(&name))
                || kind == ll::METADATA
            {
                self.attr(value)?;
            } else if is_record && name == keys.variable {
                self.attr(VariableAttr::of(cx, value).map_or(value, VariableAttr::node))?;
            } else if name == keys.attachments {
                let mut list = cx.as_array(value).unwrap_or_default().iter();
                list.try_for_each(|&item| self.attr(item))?;
            } else if [
                keys.personality_constant,
                keys.resolver_constant,
                keys.prefix,
                keys.prologue,
            ]
            .contains(&name)
            {
                self.metadata(Metadata::Constant(value))?;
            } else if name == keys.comdat {
                let comdat = symbol_name(body, value).ok_or("expected the name of a comdat")?;
                if !self.comdats.contains(&comdat) {
                    return Err(format!(
                        "the comdat '${}' is not defined",
                        show_name(cx, comdat)
                    ));
                }
            }
        }
        if kind == ll::BLOCKADDRESS {
            self.block_address(ll::BlockaddressOp::new(body, op))?;
        }
        for value in body.used_values(op) {
            let constant = body.defining_op(value).filter(|&op| {
                body.location(op) == Location::NOWHERE && body.kind(op) != llvm::MLIR_CONSTANT
            });
            if let Some(constant) = constant.filter(|_| self.constants.insert(value)) {
                recurse(|| self.op(constant))?;
            }
        }
        Ok(())
    }

    fn block_address(&self, address: ll::BlockaddressOp<'_, '_>) -> Result<(), String> {
        let block = self
            .tables
            .labels
            .get(&(address.function(), address.label()));
        let owner = block.and_then(|&block| self.body.block_owner(block));
        let name = owner.and_then(|owner| find(self.body.attrs(owner), self.env.keys.name));
        if name == Some(address.function().attr()) {
            return Ok(());
        }
        Err("the function has no block of this name".to_owned())
    }

    fn attr(&self, attr: Attr) -> Result<(), String> {
        match Metadata::of(self.cx, attr) {
            Some(metadata) => self.metadata(metadata),
            None => Err(format!("{} is not metadata", self.cx.show_attr(attr))),
        }
    }

    fn metadata(&self, metadata: Metadata) -> Result<(), String> {
        let cx = self.cx;
        match metadata {
            Metadata::Node(id) if !self.tables.metadata.contains(id) => {
                Err(format!("'!{}' is not defined", id.0))
            }
            Metadata::Inline(node) => {
                let node = Node::of(cx, node).ok_or("an inline node is malformed")?;
                let mut operands = node.operands.iter();
                operands.try_for_each(|operand| recurse(|| self.metadata(operand.value)))
            }
            Metadata::Constant(constant) => {
                let Some(constant) = ConstantAttr::of(cx, constant) else {
                    return Ok(());
                };
                for attr in cx.as_entries(constant.attrs()).unwrap_or_default() {
                    if let Some(name) = symbol_name(self.body, attr.value)
                        && self.env.global(attr.value).is_none()
                    {
                        return Err(format!("'@{}' is not defined", show_name(cx, name)));
                    }
                }
                let mut operands = constant.operands().iter();
                operands.try_for_each(|&each| recurse(|| self.metadata(Metadata::Constant(each))))
            }
            _ => Ok(()),
        }
    }
}
