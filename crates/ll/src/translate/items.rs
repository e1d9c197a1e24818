//! The ops of a module: functions, variables, aliases, comdats and constructors.

use inreg_dialects::llvm::attrs::{LinkageAttr, VecTypeHintAttr};
use inreg_dialects::llvm::{self, FuncOp, Linkage, LlvmType, MlirGlobalOp, names};
use inreg_dialects::{builtin, ll};
use inreg_ir::{Attr, AttrKind, Block, NewOp, Op, OpKind, Point, Type, Value};
use rustc_hash::FxHashSet;

use super::locations::Scope;
use super::{Origin, Result, Translator, list};
use crate::module::{Metadata, Tables, constant_to_attr, detached_constant};

impl Translator<'_, '_> {
    /// Leaves only functions, variables, aliases and ifuncs in the module's block, and returns
    /// them. Nested modules are merged into it.
    pub(super) fn flatten(&mut self, module: Op, tables: &mut Tables) -> Result<Vec<Op>> {
        let block = self.body.entry_of(module, 0).expect("a module has a block");
        let all = self.body.items();
        let is_module = |&op: &Op| self.body.kind(op) == builtin::MODULE;
        for nested in Vec::from_iter(self.body.walk(module).skip(1).filter(is_module)) {
            self.hoist_settings(nested, module)?;
        }
        let mut items = Vec::new();
        let mut structors = Vec::new();
        for op in all {
            match self.body.kind(op) {
                llvm::FUNC | llvm::MLIR_GLOBAL | llvm::MLIR_ALIAS | llvm::MLIR_IFUNC => {
                    items.push(op)
                }
                llvm::MLIR_GLOBAL_CTORS | llvm::MLIR_GLOBAL_DTORS => structors.push(op),
                llvm::MODULE_FLAGS => self.module_flags(op, tables)?,
                llvm::LINKER_OPTIONS => self.linker_options(op, tables),
                llvm::COMDAT_SELECTOR => self.comdat(op, tables)?,
                _ => return Err(self.not_llvm(op)),
            }
        }
        while let Some(op) = self.body.first_op(block) {
            self.body.remove(op);
        }
        for (kind, functions, name) in [
            (
                llvm::MLIR_GLOBAL_CTORS,
                llvm::MlirGlobalCtorsOp::CTORS,
                "llvm.global_ctors",
            ),
            (
                llvm::MLIR_GLOBAL_DTORS,
                llvm::MlirGlobalDtorsOp::DTORS,
                "llvm.global_dtors",
            ),
        ] {
            items.extend(self.structors(&structors, kind, functions, name));
        }
        if self.origin == Origin::Dialect {
            items.sort_by_key(|&item| self.body.kind(item) == llvm::FUNC);
        }
        self.place_items(&items, block)?;
        Ok(items)
    }

    fn place_items(&mut self, items: &[Op], block: Block) -> Result {
        let mut names = FxHashSet::default();
        for &item in items {
            if !names.insert(self.body.attr(item, FuncOp::SYM_NAME)) {
                return Err(self.error(
                    item,
                    match self.origin {
                        Origin::Dialect => {
                            "LLVM IR has no nested modules, and another has this name"
                        }
                        Origin::LlvmIr => "another global has this name",
                    },
                ));
            }
            self.body.remove(item);
            self.body.insert(Point::End(block), item);
        }
        Ok(())
    }

    /// Gives the outermost module the target that a nested one states.
    fn hoist_settings(&mut self, nested: Op, module: Op) -> Result {
        for name in [
            names::DATA_LAYOUT,
            names::TARGET_TRIPLE,
            llvm::dlti::DATA_LAYOUT,
        ] {
            match (self.body.attr(nested, name), self.body.attr(module, name)) {
                (Some(inner), None) => self.set(module, name, inner),
                (Some(inner), Some(outer)) if inner != outer => {
                    let message = format!(
                        "LLVM IR has no nested modules, and another has a different '{name}'"
                    );
                    return Err(self.error(nested, message));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn comdat(&mut self, op: Op, tables: &mut Tables) -> Result {
        let selector = llvm::ComdatSelectorOp::new(self.body, op);
        let comdat = (selector.sym_name(), selector.comdat());
        if self.comdats.insert(comdat.0) {
            tables.comdats.push(comdat);
        } else if !tables.comdats.contains(&comdat) {
            return Err(self.error(op, "another comdat has this name"));
        }
        Ok(())
    }

    /// Joins the lists of constructors, or of destructors, into LLVM's one array.
    ///
    /// ```text
    /// @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32 7, ptr @f, ptr null }]
    /// ```
    fn structors(&mut self, ops: &[Op], kind: OpKind, functions: &str, name: &str) -> Option<Op> {
        use llvm::MlirGlobalCtorsOp as Structors;
        let cx = self.cx;
        let pointer = LlvmType::POINTER.intern(cx);
        let row_type = LlvmType::Struct {
            name: None,
            packed: false,
            fields: &[Type::I32, pointer, pointer],
        };
        let row_type = row_type.intern(cx);
        let ops = Vec::from_iter(ops.iter().copied().filter(|&op| self.body.kind(op) == kind));
        let mut rows = Vec::new();
        for &op in &ops {
            let columns = [Structors::PRIORITIES, functions, Structors::DATA];
            let [priorities, functions, data] =
                columns.map(|name| list(cx, self.body.attr(op, name)));
            for ((&priority, &function), &data) in priorities.iter().zip(functions).zip(data) {
                let priority = crate::constant_from_attr(self.body, priority);
                let fields = [priority, self.address(function), self.address(data)];
                rows.push(detached_constant(
                    self.body,
                    ll::AGGREGATE,
                    row_type,
                    &fields,
                    &[],
                ));
            }
        }
        let location = self
            .body
            .location(*ops.first().filter(|_| !rows.is_empty())?);
        let ty = LlvmType::Array {
            count: rows.len() as u64,
            element: row_type,
        };
        let ty = ty.intern(cx);
        let parts = NewOp {
            location,
            attrs: &[
                self.named(MlirGlobalOp::SYM_NAME, cx.name(name).attr()),
                self.named(MlirGlobalOp::GLOBAL_TYPE, cx.type_attr(ty)),
                self.named(
                    MlirGlobalOp::LINKAGE,
                    LinkageAttr::build(cx, Linkage::Appending).build(),
                ),
            ],
            regions: &[self.body.new_region()],
            ..NewOp::default()
        };
        let variable = self.body.create(llvm::MLIR_GLOBAL, parts);
        let array = detached_constant(self.body, ll::AGGREGATE, ty, &rows, &[]);
        self.define_as(variable, array);
        Some(variable)
    }

    /// The address of a symbol, or the null pointer for any other attribute.
    pub(super) fn address(&mut self, symbol: Attr) -> Value {
        let pointer = LlvmType::POINTER.intern(self.cx);
        if !matches!(self.cx.attr(symbol), AttrKind::Symbol { .. }) {
            return self.leaf(llvm::MLIR_ZERO, pointer);
        }
        let name = self.named(llvm::MlirAddressofOp::GLOBAL_NAME, symbol);
        detached_constant(self.body, llvm::MLIR_ADDRESSOF, pointer, &[], &[name])
    }

    pub(super) fn function(&mut self, function: Op, scope: Scope, tables: &mut Tables) -> Result {
        self.header(function)?;
        if let Scope::Subprogram(subprogram) = scope {
            let node = self.nodes.debug_node(subprogram);
            self.attach(function, "!dbg", node);
        }
        self.function_metadata(function);
        for name in [FuncOp::ARG_ATTRS, FuncOp::RES_ATTRS] {
            if let Some(sets) = self.body.attr(function, name) {
                self.attribute(function, self.named(name, sets))?;
            }
        }
        if self.body.entry_of(function, 0).is_none() {
            return Ok(());
        }
        self.blocks(function, scope, tables)
    }

    /// Translates the attributes of a function that are metadata in LLVM IR.
    fn function_metadata(&mut self, function: Op) {
        let cx = self.cx;
        if let Some(count) = self.take(function, FuncOp::FUNCTION_ENTRY_COUNT) {
            let name = self.nodes.string("function_entry_count");
            let node = self.nodes.tuple([name, Metadata::Constant(count)]);
            self.attach(function, "!prof", node);
        }
        let hint = self.take(function, FuncOp::VEC_TYPE_HINT);
        if let Some(hint) = hint.and_then(|hint| VecTypeHintAttr::of(cx, hint)) {
            let example = self.leaf(llvm::MLIR_UNDEF, hint.hint());
            let example = Metadata::Constant(constant_to_attr(self.body, example));
            let is_signed = self.nodes.int(Type::I32, hint.is_signed().into());
            let node = self.nodes.tuple([example, is_signed]);
            self.attach(function, "!vec_type_hint", node);
        }
        for name in [
            FuncOp::WORK_GROUP_SIZE_HINT,
            FuncOp::REQD_WORK_GROUP_SIZE,
            FuncOp::INTEL_REQD_SUB_GROUP_SIZE,
        ] {
            if let Some(sizes) = self.take(function, name) {
                let sizes = cx
                    .as_ints(sizes)
                    .into_iter()
                    .flatten()
                    .chain(cx.as_int(sizes));
                let sizes = Vec::from_iter(sizes.map(|size| self.nodes.int(Type::I32, size)));
                let node = self.nodes.tuple(sizes);
                self.attach(function, &format!("!{name}"), node);
            }
        }
    }

    /// Translates a variable, an alias or an ifunc.
    pub(super) fn variable(&mut self, item: Op) -> Result {
        let cx = self.cx;
        self.header(item)?;
        self.initializer(item)?;
        for &expression in list(cx, self.take(item, MlirGlobalOp::DBG_EXPRS)) {
            if let Some(node) = self.nodes.global_variable(expression) {
                self.attach(item, "!dbg", node);
            }
        }
        // An alias or an ifunc is where its target is.
        let target = match self.body.kind(item) {
            llvm::MLIR_ALIAS => {
                let exit = self
                    .body
                    .entry_of(item, 0)
                    .and_then(|block| self.body.last_op(block));
                exit.and_then(|exit| self.body.types(self.body.operands(exit)).next())
            }
            _ => self.body.type_attr(item, llvm::MlirIfuncOp::RESOLVER_TYPE),
        };
        let space = target.and_then(|ty| LlvmType::of(cx, ty).address_space());
        let stated = self
            .body
            .int_attr(item, MlirGlobalOp::ADDR_SPACE)
            .unwrap_or(0);
        if let Some(space) = space.map(i64::from).filter(|&space| space != stated) {
            self.set(
                item,
                MlirGlobalOp::ADDR_SPACE,
                cx.int_attr(Type::I32, space),
            );
        }
        Ok(())
    }

    /// Translates what all items have.
    fn header(&mut self, item: Op) -> Result {
        self.check_attributes(item)?;
        self.set_location(item, None);
        // The dialect names the table of comdats too.
        let comdat = self
            .body
            .attr(item, FuncOp::COMDAT)
            .map(|comdat| self.cx.attr(comdat));
        if let Some(AttrKind::Symbol {
            nested: &[.., name],
            ..
        }) = comdat
        {
            self.set(item, FuncOp::COMDAT, self.cx.symbol_attr(name));
        }
        Ok(())
    }

    fn attach(&mut self, item: Op, kind: &str, node: Metadata) {
        let cx = self.cx;
        let earlier = list(cx, self.body.attr(item, ll::ATTACHMENTS));
        let all = [earlier, &[cx.name(kind).attr(), node.intern(cx)]].concat();
        self.set(item, ll::ATTACHMENTS, cx.array_attr(&all));
    }
}
