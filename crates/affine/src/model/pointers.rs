//! Feeds the [alias analysis](super::alias): where each memref comes from, and where it goes.
//!
//! A use that is not known to be harmless lets the memref escape, and a memref from an unknown
//! source may be any that has escaped.

use inreg_base::recurse;
use inreg_dialects::{affine, arith, memref, scf};
use inreg_ir::decl::{Effect, EffectKind, Part};
use inreg_ir::{Body, Def, Op, Traits, TypeKind, Value};

use super::alias::{Origin, Pointer};
use super::build::Reader;

pub(super) fn is_memref(body: &Body<'_>, value: Value) -> bool {
    matches!(
        body.cx().ty(body.ty(value)),
        TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. }
    )
}

/// Whether the op's first result shares the memory of its first operand.
pub(super) fn is_view(body: &Body<'_>, op: Op) -> bool {
    matches!(
        body.kind(op),
        memref::ASSUME_ALIGNMENT
            | memref::CAST
            | memref::COLLAPSE_SHAPE
            | memref::EXPAND_SHAPE
            | memref::EXTRACT_STRIDED_METADATA
            | memref::MEMORY_SPACE_CAST
            | memref::REINTERPRET_CAST
            | memref::RESHAPE
            | memref::SUBVIEW
            | memref::TRANSPOSE
            | memref::VIEW
    )
}

/// Whether the op's results, and the arguments that it carries, are what its regions yield.
fn passes_on_yields(body: &Body<'_>, op: Op) -> bool {
    matches!(
        body.kind(op),
        affine::FOR
            | affine::IF
            | scf::FOR
            | scf::IF
            | scf::EXECUTE_REGION
            | scf::INDEX_SWITCH
            | memref::ALLOCA_SCOPE
    )
}

/// The values that an effect is on; `None` if it is on any memory.
pub(super) fn affected<'b>(body: &'b Body<'_>, op: Op, effect: Effect) -> Option<&'b [Value]> {
    let decl = body.decl(op)?;
    match effect.on? {
        Part::Operand(group) => Some(&body.operands(op)[body.operand_range(op, decl, group)]),
        Part::Result(group) => Some(body.result_group(op, &decl.results[group].name)),
        Part::Attr(_) => None,
    }
}

impl Reader<'_, '_> {
    pub(super) fn pointer(&mut self, value: Value) -> Pointer {
        if let Some(&known) = self.pointers.get(&value) {
            return known;
        }
        let pointer = recurse(|| self.trace_pointer(value));
        self.pointers.insert(value, pointer);
        pointer
    }

    fn trace_pointer(&mut self, value: Value) -> Pointer {
        let body = self.body;
        let origin = match body.def(value) {
            Def::Result { op, .. } if is_view(body, op) => {
                return self.pointer(body.operands(op)[0]);
            }
            Def::Result { op, index } if body.kind(op) == memref::DISTINCT_OBJECTS => {
                // The promise is about the results of one execution, so it says nothing inside a
                // loop.
                let distinct = self.repeats_from.is_none().then_some((op, index));
                return Pointer {
                    distinct,
                    ..self.pointer(body.operands(op)[index as usize])
                };
            }
            Def::Result { op, .. } if body.kind(op) == memref::GET_GLOBAL => {
                let name = body.attr(op, "name").expect("the op is verified");
                return *self
                    .globals
                    .entry(name)
                    .or_insert_with(|| self.model.aliases.add(Origin::Global));
            }
            Def::Result { op, .. }
                if body.kind(op) == arith::SELECT || passes_on_yields(body, op) =>
            {
                Origin::Merge
            }
            Def::Result { op, .. } if self.allocates(op, value) => Origin::Allocation {
                scope: self.model.home_of(body, value),
                is_on_stack: body.kind(op) == memref::ALLOCA,
            },
            Def::Argument { block, index } => {
                let owner = body.block_owner(block);
                let is_entry =
                    body.region_of(block).and_then(|region| body.entry(region)) == Some(block);
                match owner {
                    Some(owner) if is_entry && owner == self.function => {
                        self.argument_origin(index)
                    }
                    Some(owner) if !is_entry || passes_on_yields(body, owner) => Origin::Merge,
                    _ => Origin::Unknown,
                }
            }
            _ => Origin::Unknown,
        };
        self.model.aliases.add(origin)
    }

    fn allocates(&self, op: Op, result: Value) -> bool {
        let is_on_result = |&effect| {
            affected(self.body, op, effect).is_some_and(|values| values.contains(&result))
        };
        let effects = self.body.decl(op).map_or(&[][..], |decl| &decl.effects);
        effects
            .iter()
            .filter(|effect| effect.kind == EffectKind::Allocates)
            .any(is_on_result)
    }

    fn argument_origin(&self, index: u32) -> Origin {
        let cx = self.body.cx();
        let attrs = self
            .body
            .attr(self.function, "arg_attrs")
            .and_then(|all| cx.as_array(all)?.get(index as usize));
        match attrs.and_then(|&attrs| cx.field(attrs, "llvm.noalias")) {
            Some(_) => Origin::Exclusive,
            None => Origin::Argument,
        }
    }

    /// Records what an op does with the memrefs that it is given, other than access them.
    pub(super) fn follow_memrefs(&mut self, op: Op) {
        let body = self.body;
        let operands = body.operands(op);
        let results = body.results(op);
        for &edge in body.edges(op) {
            match body.decl(op) {
                Some(_) => self.flow(body.edge_args(edge), body.args(edge.target)),
                None => body
                    .args(edge.target)
                    .iter()
                    .for_each(|&arg| self.make_unknown(arg)),
            }
        }
        let yields_to = body
            .has(op, Traits::YIELDS)
            .then(|| body.parent(op))
            .flatten();
        if yields_to.is_none()
            && body.next_op(op).is_none()
            && (body.edges(op).is_empty() || body.decl(op).is_none())
        {
            // A terminator that we do not know may give anything to the op around it.
            let owner = body.parent(op);
            owner
                .iter()
                .flat_map(|&owner| body.results(owner))
                .for_each(|&result| self.make_unknown(result));
        }
        if let Some(opaque) = self.opaque {
            for value in body.used_values(op).filter(|&value| is_memref(body, value)) {
                if self.model.home_of(body, value) < opaque {
                    self.escape(value);
                }
            }
        }
        if !operands.iter().any(|&operand| is_memref(body, operand)) {
            return;
        }
        match (body.kind(op), yields_to) {
            (memref::DIM | memref::RANK, _) => {}
            // Its pointers are made now, while it is known whether it is in a loop.
            (memref::DISTINCT_OBJECTS, _) => {
                results.iter().for_each(|&result| _ = self.pointer(result))
            }
            _ if is_view(body, op) => {}
            (arith::SELECT, _) => operands[1..]
                .chunks(1)
                .for_each(|side| self.flow(side, results)),
            (affine::FOR | scf::FOR, _) => {
                self.flow(&operands[operands.len() - results.len()..], results);
                self.flow(
                    results,
                    &body.args(body.entry_of(op, 0).expect("a loop has a body"))[1..],
                );
            }
            (_, Some(owner)) if passes_on_yields(body, owner) => {
                self.flow(operands, body.results(owner))
            }
            (_, Some(owner)) if owner == self.function => {
                for &operand in operands.iter().filter(|&&operand| is_memref(body, operand)) {
                    let pointer = self.pointer(operand);
                    self.model.aliases.expose(pointer, None);
                }
            }
            _ => self.escape_unless_only_accessed(op),
        }
    }

    fn escape_unless_only_accessed(&mut self, op: Op) {
        let body = self.body;
        // A memref that the op gives out, to its users or to its regions, may be one that it was
        // given.
        let entries = body
            .regions(op)
            .iter()
            .filter_map(|&region| body.entry(region));
        let mut given_out = entries
            .flat_map(|entry| body.args(entry))
            .chain(body.results(op));
        let is_load = matches!(body.kind(op), affine::LOAD | memref::LOAD);
        let leaks = !is_load
            && given_out.any(|&value| is_memref(body, value) && !self.allocates(op, value));
        let is_accessed = |index: usize| {
            body.decl(op).is_some_and(|decl| {
                let is_on = |part| matches!(part, Part::Operand(g) if body.operand_range(op, decl, g).contains(&index));
                decl.effects.iter().filter_map(|effect| effect.on).any(is_on)
            })
        };
        for (index, &operand) in body.operands(op).iter().enumerate() {
            if is_memref(body, operand) && (leaks || !is_accessed(index)) {
                self.escape(operand);
            }
        }
    }

    fn flow(&mut self, sources: &[Value], targets: &[Value]) {
        for (&source, &target) in sources
            .iter()
            .zip(targets)
            .filter(|pair| is_memref(self.body, *pair.0))
        {
            let source = self.pointer(source);
            let target = self.pointer(target);
            self.model.aliases.unify(source, target);
        }
    }

    fn make_unknown(&mut self, merge: Value) {
        if is_memref(self.body, merge) {
            let merge = self.pointer(merge);
            let unknown = self.model.aliases.add(Origin::Unknown);
            self.model.aliases.unify(merge, unknown);
        }
    }

    fn escape(&mut self, value: Value) {
        let pointer = self.pointer(value);
        let from = self.repeats_from.unwrap_or(self.position());
        self.model.aliases.expose(pointer, Some(from));
    }
}
