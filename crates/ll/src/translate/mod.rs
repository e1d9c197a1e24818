//! Translates what the llvm dialect says in its own way into what LLVM IR has for it.
//!
//! ```text
//! llvm.load %p {tbaa = [#tag]} loc("a.c":2:3)   =>   llvm.load %p {"!tbaa" = 7} at the node !9
//! ```
//!
//! Most ops are the same in both and stay as they are. What changes is metadata and debug
//! information, constants that have members, inline assembly, and the ops that stand for a part of
//! the module's tables. Translating a second time changes nothing, so a module that was read as
//! LLVM IR may be given any op of the dialect.

mod annotations;
mod constants;
mod debug_info;
mod initializers;
mod instructions;
mod items;
mod layout;
mod line_tables;
mod locations;
mod module_metadata;
mod nodes;
mod used_types;

use inreg_base::{Diagnostic, Id};
use inreg_dialects::{builtin, ll, llvm};
use inreg_ir::{Attr, Body, Context, Module, Name, NamedAttr, Op, Resources, Traits};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::line_tables::add_line_tables;
use self::locations::Scope;
use self::nodes::Nodes;
use crate::attributes::FunctionAttributes;
use crate::module::Tables;
use crate::verify::meets_declaration;
use crate::vocabulary::{Opcode, is_debug_record};

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// Where a module comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Dialect,
    LlvmIr,
}

struct Translator<'a, 'cx> {
    cx: &'cx Context,
    body: &'a mut Body<'cx>,
    resources: &'a Resources<'a>,
    origin: Origin,
    nodes: Nodes<'cx>,
    attributes: FunctionAttributes,
    /// The translation of each list of parameter attributes.
    parameter_sets: FxHashMap<Attr, Attr>,
    /// The names of the comdats that the dialect's ops have defined.
    comdats: FxHashSet<Name>,
    /// How many more elements short constants may be spelled out to.
    element_budget: u64,
    /// Whether some value has been replaced, so that operands must be refreshed.
    has_replaced: bool,
}

/// Translates a whole module, which is LLVM IR afterwards.
pub(crate) fn translate(module: &mut Module<'_>) -> Result {
    let body = &module.body;
    let top = body.first_op(body.top());
    let is_module = |&op: &Op| body.kind(op) == builtin::MODULE && body.next_op(op).is_none();
    let Some(top) = top
        .filter(is_module)
        .filter(|&op| body.entry_of(op, 0).is_some())
    else {
        return Err(Diagnostic::unlocated("a module is one 'builtin.module' op"));
    };
    let mut tables = std::mem::take(Tables::of_mut(module));
    let mut translator = Translator::new(&mut module.body, &module.resources);
    translator.nodes.table = std::mem::take(&mut tables.metadata);
    let verdict = translator.module(top, &mut tables);
    tables.metadata = translator.nodes.table;
    *Tables::of_mut(module) = tables;
    verdict
}

/// Translates the ops that a pass made or gave other attributes, in a function that is streamed.
/// Their metadata is written in place, as no thread can give out the numbers of nodes.
pub(crate) fn translate_edits(before: &Body<'_>, body: &mut Body<'_>) -> Result {
    let resources = Resources::default();
    let count = body.op_count();
    let mut translator = Translator::new(body, &resources);
    translator.nodes.are_inline = true;
    for op in (0..count).map(Op::new) {
        let body = &*translator.body;
        let is_edited = || op.index() >= before.op_count() || before.attrs(op) != body.attrs(op);
        if body.block_of(op).is_some() && is_edited() {
            translator.instruction(op, Scope::Unknown)?;
            if translator.nodes.table.edits().next().is_some() {
                let message = "only a pass on the whole module can add this op's metadata";
                return Err(translator.error(op, message));
            }
        }
    }
    translator.refresh();
    Ok(())
}

impl<'a, 'cx> Translator<'a, 'cx> {
    fn new(body: &'a mut Body<'cx>, resources: &'a Resources<'a>) -> Self {
        let cx = body.cx();
        let is_llvm_ir = body.outer().is_some() || crate::is_llvm_ir(body);
        Self {
            cx,
            origin: if is_llvm_ir {
                Origin::LlvmIr
            } else {
                Origin::Dialect
            },
            body,
            resources,
            nodes: Nodes::new(cx),
            attributes: FunctionAttributes::default(),
            parameter_sets: FxHashMap::default(),
            comdats: FxHashSet::default(),
            element_budget: constants::MOST_ELEMENTS,
            has_replaced: false,
        }
    }

    fn module(&mut self, module: Op, tables: &mut Tables) -> Result {
        let ops: Vec<Op> = self.body.walk_all().collect();
        ops.iter().try_for_each(|&op| self.check_dialect(op))?;
        self.block_addresses(&ops, tables)?;
        let items = self.flatten(module, tables)?;
        self.data_layout(module)?;
        let scopes = self.function_scopes(&items);
        for (&item, scope) in items.iter().zip(scopes) {
            match self.body.kind(item) {
                llvm::FUNC => self.function(item, scope, tables)?,
                _ => self.variable(item)?,
            }
        }
        self.refresh();
        self.module_metadata(module, tables)?;
        used_types::collect(self.body, tables)?;
        self.set_location(module, None);
        self.set(module, ll::MARK, Attr::UNIT);
        Ok(())
    }

    /// Fails unless LLVM IR has something for an op.
    fn check_dialect(&self, op: Op) -> Result {
        let kind = self.body.kind(op);
        let name = self.body.op_name(op);
        let is_known = kind == builtin::MODULE
            || llvm::declares(kind)
            || ll::declares(kind)
            || (self.body.decl(op).is_some() && crate::calls::base_name(name).is_some());
        if !is_known {
            return Err(self.not_llvm(op));
        }
        // MLIR's verifier has not seen what was added to LLVM IR. The ops that only the dialect has
        // are read here, before the verifier of LLVM IR can see them.
        let is_left_as_it_is = Opcode::of_kind(kind).is_some()
            || is_debug_record(kind)
            || self.body.has(op, Traits::ISOLATED)
            || self.body.attr(op, ll::INTRINSIC).is_some();
        if self.origin == Origin::LlvmIr && !is_left_as_it_is && !meets_declaration(self.body, op) {
            return Err(self.error(
                op,
                format!("'{name}' op lacks an operand, a result or an attribute"),
            ));
        }
        Ok(())
    }

    fn refresh(&mut self) {
        if std::mem::take(&mut self.has_replaced) {
            self.body.refresh_all();
        }
    }

    /// Erases an op whose one result `value` stands for.
    fn replace(&mut self, op: Op, value: inreg_ir::Value) {
        self.body.replace_later(self.body.result(op), value);
        self.body.remove(op);
        self.has_replaced = true;
    }

    fn set(&mut self, op: Op, name: &str, value: Attr) {
        self.body.set_attr(op, self.cx.name(name), Some(value));
    }

    /// Removes an attribute, and returns it.
    fn take(&mut self, op: Op, name: &str) -> Option<Attr> {
        let value = self.body.attr(op, name)?;
        self.body.set_attr(op, self.cx.name(name), None);
        Some(value)
    }

    fn named(&self, name: &str, value: Attr) -> NamedAttr {
        let name = self.cx.name(name);
        NamedAttr { name, value }
    }

    fn error(&self, op: Op, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.body.location(op).offset, message)
    }

    fn not_llvm(&self, op: Op) -> Diagnostic {
        let name = self.body.op_name(op);
        self.error(op, format!("'{name}' cannot be printed as LLVM IR"))
    }
}

/// The items of an attribute that is a list.
fn list(cx: &Context, attr: impl Into<Option<Attr>>) -> &[Attr] {
    let items = attr.into().and_then(|attr| cx.as_array(attr));
    items.unwrap_or_default()
}
