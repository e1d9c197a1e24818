//! What a module of LLVM IR owns beside its ops.
//!
//! Functions, globals and aliases are ops of the module's [`Body`](inreg_ir::Body). The rest is in
//! its [`Tables`].

mod constants;
mod metadata;
mod names;
mod phis;
mod rename;

use std::collections::BTreeMap;
use std::sync::Arc;

use inreg_dialects::llvm::Comdat;
use inreg_ir::{Attr, Block, Module, Name, Type};
use rustc_hash::FxHashMap;

pub use self::constants::{constant_from_attr, constant_to_attr, detached_constant, is_inline};
pub use self::metadata::{Metadata, MetadataTable, Node, NodeId, NodeSource, Operand};
pub use self::names::LocalNames;
pub(crate) use self::phis::are_equal;
pub use self::phis::{Phis, Predecessors};
pub use self::rename::rename;
use crate::parse::SourceText;

/// The metadata, named types, comdats, attribute groups and local names of a module of LLVM IR.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Tables {
    /// The numbered nodes.
    pub metadata: MetadataTable,
    /// Lists such as `!llvm.module.flags`, by their names without the `!`.
    pub named_metadata: Vec<(Name, Vec<Metadata>)>,
    /// The named types. Printing adds any other named struct that the ops use.
    pub types: Vec<(Name, Type)>,
    /// The comdats, which the `comdat` attributes of functions and globals name.
    pub comdats: Vec<(Name, Comdat)>,
    /// The block that each `ll.blockaddress` means, by its `function` and its `label`.
    pub labels: FxHashMap<(Name, Name), Block>,
    /// What phis have beside their values.
    #[doc(hidden)]
    pub phis: Phis,
    pub(crate) attribute_groups: BTreeMap<u32, Attr>,
    pub(crate) names: LocalNames,
    /// The text that the module was read from. What has not changed is printed by copying it.
    pub(crate) text: Option<Arc<SourceText>>,
}

impl Tables {
    /// The tables of a module, if it has any. A module of MLIR has none.
    pub fn of<'m>(module: &'m Module<'_>) -> Option<&'m Self> {
        module.tables.as_deref()?.downcast_ref()
    }

    /// The tables of a module, to change. It gets empty ones if it has none.
    pub fn of_mut<'m>(module: &'m mut Module<'_>) -> &'m mut Self {
        // Clones of a module share their tables until one of them is changed.
        let is_unique = |tables| Arc::strong_count(tables) == 1;
        if !module.tables.as_ref().is_some_and(is_unique) {
            module.tables = Some(Arc::new(Self::of(module).cloned().unwrap_or_default()));
        }
        let tables = module.tables.as_mut().and_then(Arc::get_mut);
        tables
            .and_then(|tables| tables.downcast_mut())
            .expect("the module has tables of its own")
    }

    /// The attribute groups, by number. They are only a way to spell attributes: each op holds its
    /// own, and is printed with `#N` if a group has just the same.
    pub fn attribute_groups(&self) -> impl DoubleEndedIterator<Item = (u32, Attr)> {
        self.attribute_groups.iter().map(|(&n, &set)| (n, set))
    }

    /// Adds an attribute group, and returns its number.
    pub fn add_attribute_group(&mut self, attributes: Attr) -> u32 {
        let last = self.attribute_groups.last_key_value();
        let number = last.map_or(0, |(number, _)| number.saturating_add(1));
        self.attribute_groups.entry(number).or_insert(attributes);
        number
    }

    /// The operands of the named metadata `name`, which is added if need be.
    pub fn named_metadata_mut(&mut self, name: Name) -> &mut Vec<Metadata> {
        let known = self.named_metadata.iter().position(|list| list.0 == name);
        let index = known.unwrap_or_else(|| {
            self.named_metadata.push((name, Vec::new()));
            self.named_metadata.len() - 1
        });
        &mut self.named_metadata[index].1
    }

    /// The names of the values and blocks in functions.
    pub fn names(&self) -> &LocalNames {
        &self.names
    }

    /// Those names, to change. The module is then printed without its original comments and layout.
    pub fn names_mut(&mut self) -> &mut LocalNames {
        self.text = None;
        &mut self.names
    }
}
