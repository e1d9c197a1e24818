//! The ops inside a function.

use inreg_dialects::llvm::attrs::{
    BlockaddressAttr, ConstantRangeAttr, DI_LABEL, DI_LOCAL_VARIABLE, DereferenceableAttr,
};
use inreg_dialects::llvm::{self, AsmDialect, LlvmType, names};
use inreg_dialects::{Build, ll};
use inreg_ir::{
    Attr, AttrKind, Block, Builder, Context, Location, NamedAttr, Op, Point, Symbols, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::debug_info::schema_of;
use super::locations::Scope;
use super::{Origin, Result, Translator, list};
use crate::attributes::{Argument, KEYWORD_PREFIX, keyword, keyword_entry};
use crate::module::{Metadata, Tables, detached_constant, is_inline};

impl Translator<'_, '_> {
    /// Translates the blocks of a function.
    pub(super) fn blocks(&mut self, function: Op, scope: Scope, tables: &mut Tables) -> Result {
        for op in Vec::from_iter(self.body.walk(function).skip(1)) {
            self.instruction(op, scope)?;
            if self.body.edges(op).len() > 1 {
                self.split_rival_edges(op);
            }
        }
        if self.origin == Origin::Dialect {
            let blocks = Vec::from_iter(
                self.body
                    .blocks(llvm::FuncOp::new(self.body, function).body()),
            );
            self.settle_arguments(&blocks);
            for (number, &block) in blocks.iter().enumerate() {
                tables
                    .names
                    .set_block(block, format!("b{number}").as_bytes());
            }
        }
        Ok(())
    }

    pub(super) fn instruction(&mut self, mut op: Op, scope: Scope) -> Result {
        match (
            self.body.kind(op),
            self.body.operands(op),
            self.body.results(op),
        ) {
            // A constant is written where it is used, so it has no place of its own.
            (kind, _, [_]) if is_inline(kind) => {
                self.set_location(op, None);
                return if kind == llvm::MLIR_CONSTANT {
                    self.constant(op)
                } else {
                    Ok(())
                };
            }
            (llvm::INTR_SSA_COPY, &[copied], [_]) => {
                self.replace(op, copied);
                return Ok(());
            }
            (llvm::INTR_DBG_DECLARE | llvm::INTR_DBG_VALUE | llvm::INTR_DBG_LABEL, ..) => {
                self.debug_record(op, scope);
                return Ok(());
            }
            (llvm::INLINE_ASM, ..) => op = self.inline_assembly(op)?,
            _ => {}
        }
        let is_call = matches!(
            self.body.kind(op),
            llvm::CALL | llvm::INVOKE | llvm::CALL_INTRINSIC
        );
        if is_call {
            let is_void = |ty| LlvmType::of(self.cx, ty) == LlvmType::Void;
            if self.body.types(self.body.results(op)).any(is_void) {
                self.body.retain_results(op, |_| false);
            }
            self.check_attributes(op)?;
        }
        for index in (0..self.body.attrs(op).len()).rev() {
            self.attribute(op, self.body.attrs(op)[index])?;
        }

        let location = self.body.location(op);
        let attr = match location.attr {
            Some(attr) if !matches!(self.cx.attr(attr), AttrKind::Location(_)) => return Ok(()),
            attr => attr.and_then(|attr| self.nodes.location(attr, scope)),
        };
        let attr = match (attr, scope) {
            // LLVM could not say where it inlined a call that has no location.
            (None, Scope::Subprogram(subprogram)) if is_call => {
                Some(self.nodes.line_zero(subprogram))
            }
            (attr, _) => attr,
        };
        self.set_location(op, attr);
        Ok(())
    }

    pub(super) fn set_location(&mut self, op: Op, node: Option<Metadata>) {
        let attr = node.map(|node| node.intern(self.cx));
        let location = self.body.location(op);
        self.body.set_location(op, Location { attr, ..location });
    }

    /// Fails unless LLVM has all the attributes that the dialect gives a function, a call or a
    /// variable.
    pub(super) fn check_attributes(&mut self, op: Op) -> Result {
        let set = self.attributes.try_of(self.body, op);
        set.map(drop).map_err(|message| self.error(op, message))
    }

    /// Translates one attribute of an instruction or of a function, if LLVM IR says it in another
    /// way.
    pub(super) fn attribute(&mut self, op: Op, attr: NamedAttr) -> Result {
        use llvm::LoadOp;
        let cx = self.cx;
        let NamedAttr { name: key, value } = attr;
        let name = str::from_utf8(cx.bytes(key)).unwrap_or_default();
        let is_declared = || {
            self.body
                .decl(op)
                .is_some_and(|decl| decl.attr_index(key).is_some())
        };
        if name != names::MMRA && !is_declared() {
            return Ok(());
        }
        let nodes = &mut self.nodes;
        let (kind, node) = match name {
            llvm::CallOp::ARG_ATTRS | llvm::CallOp::RES_ATTRS => {
                let sets = self.parameter_sets.entry(value);
                let sets = *sets.or_insert_with(|| parameter_sets(cx, value));
                if sets != value {
                    self.body.set_attr(op, key, Some(sets));
                }
                return Ok(());
            }
            llvm::IntrExperimentalNoaliasScopeDeclOp::SCOPE if schema_of(cx, value).is_some() => {
                if Metadata::of(cx, value).is_none() {
                    let scopes = nodes.alias_scopes(&[value]).intern(cx);
                    self.body.set_attr(op, key, Some(scopes));
                }
                return Ok(());
            }
            _ if value == Attr::EMPTY_ARRAY => return Ok(()),
            LoadOp::TBAA => match list(cx, value) {
                &[tag] => ("!tbaa", nodes.tbaa(tag)),
                // An instruction of LLVM IR has one tag at most. With none, it may alias anything.
                _ => return Ok(()),
            },
            LoadOp::ACCESS_GROUPS => (ll::ACCESS_GROUP, nodes.access_groups(list(cx, value))),
            LoadOp::ALIAS_SCOPES => (ll::ALIAS_SCOPE, nodes.alias_scopes(list(cx, value))),
            LoadOp::NOALIAS_SCOPES => (ll::NO_ALIAS, nodes.alias_scopes(list(cx, value))),
            LoadOp::NONTEMPORAL => ("!nontemporal", nodes.tuple([nodes.int(Type::I32, 1)])),
            LoadOp::INVARIANT => ("!invariant.load", nodes.tuple([])),
            LoadOp::INVARIANT_GROUP => (ll::INVARIANT_GROUP, nodes.tuple([])),
            LoadOp::DEREFERENCEABLE => {
                let Some(stated) = DereferenceableAttr::of(cx, value) else {
                    return Ok(());
                };
                let bytes = nodes.tuple([nodes.int(Type::I64, stated.bytes() as i64)]);
                match stated.may_be_null() {
                    true => ("!dereferenceable_or_null", bytes),
                    false => ("!dereferenceable", bytes),
                }
            }
            llvm::CondBrOp::BRANCH_WEIGHTS => {
                let weights = cx.as_ints(value).into_iter().flatten();
                let mut operands = vec![nodes.string("branch_weights")];
                operands.extend(weights.map(|weight| nodes.int(Type::I32, weight)));
                if operands.len() == 1 {
                    return Ok(());
                }
                ("!prof", nodes.tuple(operands))
            }
            llvm::CondBrOp::LOOP_ANNOTATION => ("!llvm.loop", nodes.loop_annotation(value)),
            names::MMRA => match nodes.mmra(value) {
                Some(tags) => ("!mmra", tags),
                None => return Err(self.error(op, "'llvm.mmra' is a tag or an array of tags")),
            },
            _ => return Ok(()),
        };
        self.body.set_attr(op, key, None);
        self.set(op, kind, node.intern(cx));
        Ok(())
    }

    /// Gives a debug record the nodes of its variable and its location, or erases it if it is about
    /// another function.
    fn debug_record(&mut self, op: Op, scope: Scope) {
        let cx = self.cx;
        let is_label = self.body.kind(op) == llvm::INTR_DBG_LABEL;
        let name = if is_label {
            llvm::IntrDbgLabelOp::LABEL
        } else {
            llvm::IntrDbgValueOp::VAR_INFO
        };
        let is_of_dialect =
            |&attr: &Attr| matches!(schema_of(cx, attr), Some(DI_LABEL | DI_LOCAL_VARIABLE));
        let Some(subject) = self.body.attr(op, name).filter(is_of_dialect) else {
            return;
        };
        let location = self.body.location(op).attr;
        let Some(location) = self.nodes.record_location(location, subject, scope) else {
            return self.body.remove(op);
        };
        let mut node = self.nodes.debug_node(subject).intern(cx);
        if !is_label {
            node = ll::attrs::VariableAttr::build(cx, node).build();
        }
        self.set(op, name, node);
        self.set_location(op, Some(location));
    }

    /// ```text
    /// llvm.inline_asm has_side_effects "nop", "r" %x   =>   call void asm sideeffect "nop", "r"(i32 %x)
    /// ```
    fn inline_assembly(&mut self, op: Op) -> Result<Op> {
        use llvm::InlineAsmOp as Asm;
        let cx = self.cx;
        let text = |name| Some(self.named(name, self.body.attr(op, name)?));
        let (Some(code), Some(constraints)) = (text(Asm::ASM_STRING), text(Asm::CONSTRAINTS))
        else {
            return Err(self.not_llvm(op));
        };
        let asm = Asm::new(self.body, op);
        let mut attrs = vec![code, constraints];
        for (holds, name) in [
            (asm.has_side_effects(), ll::AsmOp::HAS_SIDE_EFFECTS),
            (asm.is_align_stack(), ll::AsmOp::IS_ALIGN_STACK),
            (
                asm.asm_dialect() == Some(AsmDialect::Intel),
                ll::AsmOp::IS_INTEL,
            ),
        ] {
            attrs.extend(holds.then(|| self.named(name, Attr::UNIT)));
        }
        // Inline assembly names this attribute without the dialect.
        let element_type = |&set: &Attr| {
            let entry = cx
                .field(set, "elementtype")
                .map(|ty| keyword_entry(cx, "elementtype", ty));
            cx.dict_attr(&mut Vec::from_iter(entry))
        };
        let sets = Vec::from_iter(
            asm.operand_attrs()
                .unwrap_or_default()
                .iter()
                .map(element_type),
        );
        let tail = asm.tail_call_kind();
        let mut operands = self.body.operands(op).to_vec();
        let results = Vec::from_iter(self.body.types(self.body.results(op)));

        let pointer = LlvmType::POINTER.intern(cx);
        operands.insert(
            0,
            detached_constant(self.body, ll::ASM, pointer, &[], &attrs),
        );
        let call = llvm::CallOp::build(&mut Builder::before(self.body, op))
            .callee_operands(&operands)
            .arg_attrs(&sets)
            .tail_call_kind(tail)
            .build(&results);
        match *self.body.results(call) {
            [result] => self.replace(op, result),
            _ => self.body.remove(op),
        }
        Ok(call)
    }

    /// A phi needs an entry, so the arguments of a block that nothing leads to become poison.
    fn settle_arguments(&mut self, blocks: &[Block]) {
        let body = &mut *self.body;
        let edges = blocks.iter().flat_map(|&block| body.successors(block));
        let targets = FxHashSet::from_iter(edges.map(|edge| edge.target));
        for &block in blocks
            .iter()
            .skip(1)
            .filter(|block| !targets.contains(block))
        {
            for arg in body.args(block).to_vec() {
                let poison = detached_constant(body, llvm::MLIR_POISON, body.ty(arg), &[], &[]);
                body.replace_later(arg, poison);
                self.has_replaced = true;
            }
            body.retain_args(block, |_| false);
        }
    }

    /// A phi has one value for each predecessor, so an edge that passes others than an earlier edge
    /// to the same block gets a block of its own.
    ///
    /// ```text
    /// cond_br %c, ^x(%a), ^x(%b)   =>   cond_br %c, ^x(%a), ^between
    ///                                   ^between: br ^x(%b)
    /// ```
    fn split_rival_edges(&mut self, branch: Op) {
        let body = &mut *self.body;
        let mut first = FxHashMap::default();
        for (index, edge) in body.edges(branch).to_vec().into_iter().enumerate() {
            let rival = *first.entry(edge.target).or_insert(edge);
            if body.edge_args(rival) == body.edge_args(edge) {
                continue;
            }
            let between = body.split_block(body.block_of(branch).expect("it is in a block"), None);
            let args = body.edge_args(edge).to_vec();
            let mut builder = Builder::before(body, branch);
            builder.point = Point::End(between);
            llvm::BrOp::build(&mut builder)
                .edge(edge.target, &args)
                .build(&[]);
            body.retain_edge_args(branch, index, |_| false);
            body.set_edge_target(branch, index, between);
        }
    }

    /// The dialect names a block by a tag inside it, and LLVM IR by a label in the module's tables.
    pub(super) fn block_addresses(&mut self, ops: &[Op], tables: &mut Tables) -> Result {
        let cx = self.cx;
        let mut blocks = FxHashMap::default();
        for &op in ops {
            if self.body.kind(op) == llvm::BLOCKTAG {
                let key = (
                    self.body.parent(op),
                    self.body.attr(op, llvm::BlocktagOp::TAG),
                );
                blocks.extend(self.body.block_of(op).map(|block| (key, block)));
                self.body.remove(op);
            }
        }
        let mut addresses = ops.to_vec();
        addresses.retain(|&op| self.body.kind(op) == llvm::BLOCKADDRESS);
        if addresses.is_empty() {
            return Ok(());
        }
        let symbols = Symbols::of(self.body)?;
        for op in addresses {
            let stated = self.body.attr(op, llvm::BlockaddressOp::BLOCK_ADDR);
            let stated = stated.and_then(|attr| BlockaddressAttr::of(cx, attr));
            let stated = stated.ok_or_else(|| self.not_llvm(op))?;
            let function = cx.symbol_attr(stated.function());
            let owner = symbols
                .lookup(self.body, op, function)
                .and_then(|symbol| symbol.op);
            let Some(&block) = blocks.get(&(owner, Some(stated.tag()))) else {
                return Err(self.error(op, "no block of that function has this tag"));
            };
            let label = cx.name(cx.show_attr(stated.tag()));
            tables.labels.insert((stated.function(), label), block);
            let attrs = [
                self.named(ll::BlockaddressOp::FUNCTION, function),
                self.named(ll::BlockaddressOp::LABEL, label.attr()),
            ];
            let ty = self.body.ty(self.body.result(op));
            let address = detached_constant(self.body, ll::BLOCKADDRESS, ty, &[], &attrs);
            self.replace(op, address);
        }
        self.refresh();
        Ok(())
    }
}

/// The attributes of parameters or results, without those of the dialect that LLVM does not have.
fn parameter_sets(cx: &Context, sets: Attr) -> Attr {
    let entry = |&entry: &NamedAttr| {
        let Some(word) = cx.bytes(entry.name).strip_prefix(KEYWORD_PREFIX) else {
            return Some(entry);
        };
        let value = match (keyword(word)?.0, ConstantRangeAttr::of(cx, entry.value)) {
            (Argument::Nothing, _) => Attr::UNIT,
            (_, Some(_)) => range(cx, entry.value)?,
            _ => entry.value,
        };
        Some(NamedAttr { value, ..entry })
    };
    let set = |&set: &Attr| {
        let entries = cx.as_entries(set).unwrap_or_default().iter();
        cx.dict_attr(&mut Vec::from_iter(entries.filter_map(entry)))
    };
    cx.array_attr(&Vec::from_iter(list(cx, sets).iter().map(set)))
}

/// The text in `range(i32 0, 10)`.
fn range(cx: &Context, range: Attr) -> Option<Attr> {
    let bound = |name| {
        let (ty, text) = match cx.attr(cx.field(range, name)?) {
            AttrKind::Int { ty, value } => (ty, value.to_string()),
            AttrKind::WideInt { ty, words } => {
                let digits = words.iter().rev().map(|word| format!("{word:016X}"));
                (ty, format!("u0x{}", String::from_iter(digits)))
            }
            _ => return None,
        };
        Some((cx.int_width(ty)?, text))
    };
    let (width, lower) = bound(ConstantRangeAttr::LOWER)?;
    let (_, upper) = bound(ConstantRangeAttr::UPPER)?;
    Some(cx.name(format!("i{width} {lower}, {upper}")).attr())
}
