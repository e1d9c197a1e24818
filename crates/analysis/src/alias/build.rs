//! One walk of a function, which finds where each memref comes from and where it goes.
//!
//! A use that is not known to be harmless lets the memref escape, and a memref from an unknown
//! source may be any that has escaped.

use inreg_base::{Id, recurse};
use inreg_dialects::{arith, func, llvm, memref};
use inreg_ir::decl::RoleKind;
use inreg_ir::{Attr, Block, Body, Def, Op, Region, Symbols, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Aliases, Object, Origin, Pointer, Position};
use crate::environment::function_attributes;
use crate::joins::{Join, Row};
use crate::pointers::allocates;
use crate::{
    Effects, PointerUse, effects, is_memref, is_shared, may_return_twice, pointer_use, view_source,
};

pub(super) fn collect(aliases: &mut Aliases, body: &Body<'_>, symbols: &Symbols, function: Op) {
    let mut walk = Walk {
        aliases,
        body,
        symbols,
        function,
        now: Position::START,
        repeats_from: None,
        globals: FxHashMap::default(),
        joined_yields: FxHashSet::default(),
        received: FxHashSet::default(),
        uses: Vec::new(),
        synchronizations: 0,
        has_barrier: false,
        may_restart: false,
    };
    walk.aliases
        .positions
        .insert(function, (Position::START, Position::END));
    for &region in body.regions(function) {
        walk.region(region);
    }
    walk.finish();
}

struct Walk<'a, 'cx> {
    aliases: &'a mut Aliases,
    body: &'a Body<'cx>,
    symbols: &'a Symbols,
    function: Op,
    now: Position,
    /// The start of the outermost loop around the op at hand.
    repeats_from: Option<Position>,
    globals: FxHashMap<Attr, Pointer>,
    /// The ops whose last operands flow into a join.
    joined_yields: FxHashSet<Op>,
    /// The results and region arguments that a join defines.
    received: FxHashSet<Value>,
    /// The memrefs that ops have used, and that no region has been found to share yet.
    uses: Vec<Value>,
    /// How many ops so far may synchronize with other threads.
    synchronizations: usize,
    /// Whether some op may wait for other threads that run this function on the same arguments.
    has_barrier: bool,
    /// Whether some call may return twice.
    may_restart: bool,
}

impl Walk<'_, '_> {
    fn region(&mut self, region: Region) {
        let body = self.body;
        let outer = self.repeats_from;
        // With several blocks, or in a graph, the order of the text is not the order in time.
        if body.blocks(region).nth(1).is_some() || body.may_be_graph(region) {
            self.repeats_from = outer.or(Some(self.now));
        }
        for block in body.blocks(region) {
            self.define(body.args(block));
            for op in body.ops(block) {
                self.op(op);
            }
        }
        self.repeats_from = outer;
    }

    fn op(&mut self, op: Op) {
        let body = self.body;
        self.now.0 += 1;
        let start = self.now;
        self.aliases.positions.insert(op, (start, start));
        if effects(body, op).contains(Effects::SYNCHRONIZES) {
            self.synchronizations += 1;
            self.has_barrier |= self.may_be_barrier(op);
            self.may_restart |= may_return_twice(body, self.symbols, op);
        }
        if !body.regions(op).is_empty() {
            self.connect_joins(op);
        }
        self.follow_operands(op);
        self.follow_edges(op);
        if !body.regions(op).is_empty() && !body.has(op, Traits::ISOLATED) {
            recurse(|| self.regions_of(op));
            self.aliases.positions.insert(op, (start, self.now));
        }
        self.define(body.results(op));
    }

    fn regions_of(&mut self, op: Op) {
        let body = self.body;
        let start = self.now;
        let outer = self.repeats_from;
        let first_use = self.uses.len();
        let synchronizations = self.synchronizations;
        if !matches!(body.role(op), Some(RoleKind::Choice { .. })) {
            self.repeats_from = outer.or(Some(start));
        }
        for &region in body.regions(op) {
            self.region(region);
        }
        // An unknown op may run its regions later or on other threads. The turns of a parallel loop
        // may be threads too, which see each other's writes once they synchronize.
        let is_opaque = !body.has(op, Traits::RECURSIVE_EFFECTS) && !body.has(op, Traits::PURE);
        let is_sequential = matches!(
            body.role(op),
            Some(RoleKind::Choice { .. } | RoleKind::Loop { .. } | RoleKind::While { .. })
        );
        if is_opaque || (!is_sequential && self.synchronizations != synchronizations) {
            for memref in self.uses.split_off(first_use) {
                if !self.is_defined_since(memref, start) {
                    self.escape_from(memref, outer.unwrap_or(start));
                }
            }
        }
        self.repeats_from = outer;
    }

    /// Whether a value is defined inside the op that starts at `start`, which is being walked.
    fn is_defined_since(&self, value: Value, start: Position) -> bool {
        let owner = self
            .body
            .defining_block(value)
            .and_then(|block| self.body.block_owner(block));
        owner
            .and_then(|owner| self.aliases.positions.get(&owner))
            .is_some_and(|span| span.0 >= start)
    }

    /// A call of an ordinary function is taken to honour `llvm.noalias`. Every other op that may
    /// synchronize may let other threads write through their copies of the same argument.
    fn may_be_barrier(&self, op: Op) -> bool {
        let body = self.body;
        let is_call = matches!(
            body.kind(op),
            func::CALL | func::CALL_INDIRECT | llvm::CALL | llvm::INVOKE
        );
        let is_convergent =
            |attrs| function_attributes(body.cx(), attrs).any(|word| word == b"convergent");
        let callee = || {
            self.symbols
                .lookup(body, op, crate::environment::callee(body, op)?)
        };
        !is_call
            || is_convergent(body.attrs(op))
            || callee().is_some_and(|callee| is_convergent(callee.attrs))
    }

    /// Unifies what flows through the regions of `op`.
    fn connect_joins(&mut self, op: Op) {
        let body = self.body;
        for join in Join::of_op(body, op) {
            for source in &join.sources {
                if let Row::Operands(giver) = *source {
                    self.joined_yields.insert(giver);
                }
            }
            for column in 0..join.width(body) {
                for sink in join
                    .sinks(body, column)
                    .into_iter()
                    .filter(|&sink| is_memref(body, sink))
                {
                    self.received.insert(sink);
                }
            }
        }
    }

    fn follow_operands(&mut self, op: Op) {
        let body = self.body;
        for (index, &operand) in body.operands(op).iter().enumerate() {
            if !is_memref(body, operand) {
                continue;
            }
            self.uses.push(operand);
            let pointer = self.pointer(operand);
            match pointer_use(body, op, index) {
                PointerUse::Inspects
                | PointerUse::Accesses
                | PointerUse::Frees
                | PointerUse::Views => {}
                PointerUse::Forwards if body.kind(op) == arith::SELECT => {
                    self.flow(operand, body.result(op))
                }
                PointerUse::Forwards if self.joined_yields.contains(&op) => {}
                PointerUse::Returns if body.parent(op) == Some(self.function) => {
                    self.aliases.reach_mut(pointer).outlives = true;
                }
                PointerUse::Forwards | PointerUse::Returns | PointerUse::Escapes => {
                    self.escape(operand)
                }
            }
        }
    }

    fn follow_edges(&mut self, op: Op) {
        let body = self.body;
        for &edge in body.edges(op) {
            let passed = body.edge_args(edge);
            let args = body.args(edge.target);
            let is_known = body.decl(op).is_some() && passed.len() == args.len();
            for &memref in passed.iter().filter(|&&value| is_memref(body, value)) {
                self.uses.push(memref);
                if !is_known {
                    self.escape(memref);
                }
            }
            for (index, &arg) in args
                .iter()
                .enumerate()
                .filter(|pair| is_memref(body, *pair.1))
            {
                if is_known {
                    self.flow(passed[index], arg);
                } else {
                    let merge = self.pointer(arg);
                    self.aliases.reach_mut(merge).is_unknown = true;
                    self.aliases.reach_mut(merge).outlives = true;
                }
            }
        }
    }

    /// Completes the facts that depend on the whole function.
    fn finish(mut self) {
        let body = self.body;
        if !self.received.is_empty() {
            let owners: Vec<Op> = body
                .walk(self.function)
                .skip(1)
                .filter(|op| self.aliases.positions.contains_key(op))
                .collect();
            for join in owners.into_iter().flat_map(|op| Join::of_op(body, op)) {
                for column in 0..join.width(body) {
                    for sink in join
                        .sinks(body, column)
                        .into_iter()
                        .filter(|&sink| is_memref(body, sink))
                    {
                        for source in &join.sources {
                            self.flow(source.values(body)[column], sink);
                        }
                    }
                }
            }
        }
        for object in (0..self.aliases.objects.len()).map(Object::new) {
            let is_exclusive = self.aliases.objects[object].origin == Origin::Exclusive;
            // After a second return, code reads what later ops wrote. It is as if each call read
            // and wrote every object.
            if self.may_restart || (self.has_barrier && is_exclusive) {
                self.aliases.reach_mut(Pointer::to(object)).escapes_from = Position::START;
            }
        }
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values.iter().filter(|&&value| is_memref(self.body, value)) {
            self.pointer(value);
        }
    }

    fn pointer(&mut self, memref: Value) -> Pointer {
        if let Some(&known) = self.aliases.pointers.get(&memref) {
            return known;
        }
        // In a graph region, views can be of each other.
        self.aliases.pointers.insert(memref, Pointer::UNSEEN);
        let pointer = recurse(|| self.trace(memref));
        self.aliases.pointers.insert(memref, pointer);
        pointer
    }

    fn trace(&mut self, memref: Value) -> Pointer {
        let body = self.body;
        if let Some(source) = view_source(body, memref) {
            let mut pointer = self.pointer(source);
            // The promise is about the results of one execution, so it says nothing inside a loop.
            if let Def::Result { op, index } = body.def(memref)
                && body.kind(op) == memref::DISTINCT_OBJECTS
                && pointer != Pointer::UNSEEN
            {
                pointer.distinct = self.repeats_from.is_none().then_some((op, index));
            }
            return pointer;
        }
        let origin = match body.def(memref) {
            Def::Result { op, .. } if body.kind(op) == memref::GET_GLOBAL => {
                return self.global(op);
            }
            Def::Result { op, .. } => self.result_origin(op, memref),
            Def::Argument { block, index } => self.argument_origin(block, index, memref),
            Def::Pending | Def::Replaced(_) => return Pointer::UNSEEN,
        };
        let pointer = self.aliases.add(origin);
        if origin != Origin::Merge && is_shared(body.cx(), body.ty(memref)) {
            self.aliases.reach_mut(pointer).escapes_from = Position::START;
        }
        pointer
    }

    fn global(&mut self, op: Op) -> Pointer {
        let body = self.body;
        let name = body
            .attr(op, memref::GetGlobalOp::NAME)
            .expect("the op is verified");
        *self.globals.entry(name).or_insert_with(|| {
            let global = self.symbols.lookup(body, op, name);
            let is_constant = global.is_some_and(|global| {
                body.cx()
                    .find(global.attrs, memref::GlobalOp::CONSTANT)
                    .is_some()
            });
            self.aliases.add(if is_constant {
                Origin::Constant
            } else {
                Origin::Global
            })
        })
    }

    fn result_origin(&self, op: Op, result: Value) -> Origin {
        let body = self.body;
        let is_new = body
            .decl(op)
            .is_some_and(|decl| allocates(body, op, decl, result));
        if !self.is_inside(op) {
            Origin::Unknown
        } else if body.kind(op) == arith::SELECT || self.is_received(op, result) {
            Origin::Merge
        } else if body.kind(op) == memref::ALLOCA {
            Origin::Stack(op)
        } else if is_new {
            Origin::Heap(op)
        } else {
            Origin::Unknown
        }
    }

    fn argument_origin(&self, block: Block, index: u32, arg: Value) -> Origin {
        let body = self.body;
        let cx = body.cx();
        let is_entry = body.region_of(block).and_then(|region| body.entry(region)) == Some(block);
        match body.block_owner(block) {
            Some(owner) if owner == self.function && is_entry => {
                if !body.has(owner, Traits::FUNCTION) {
                    return Origin::Unknown;
                }
                let all = body
                    .attr(owner, func::FuncOp::ARG_ATTRS)
                    .and_then(|all| cx.as_array(all));
                match all.and_then(|all| cx.field(*all.get(index as usize)?, llvm::names::NO_ALIAS))
                {
                    Some(_) => Origin::Exclusive,
                    None => Origin::Argument,
                }
            }
            Some(owner) if owner == self.function => Origin::Merge,
            Some(owner) if self.is_inside(owner) && (!is_entry || self.is_received(owner, arg)) => {
                Origin::Merge
            }
            _ => Origin::Unknown,
        }
    }

    /// Whether a join of `op` defines `value`. The text may use it before the walk reaches `op`.
    fn is_received(&self, op: Op, value: Value) -> bool {
        let body = self.body;
        if self.aliases.positions.contains_key(&op) {
            return self.received.contains(&value);
        }
        let receives = |join: &Join| {
            (0..join.width(body)).any(|column| join.sinks(body, column).contains(&value))
        };
        Join::of_op(body, op).iter().any(receives)
    }

    fn is_inside(&self, op: Op) -> bool {
        self.body.has(self.function, Traits::ISOLATED)
            || self.aliases.positions.contains_key(&op)
            || self
                .body
                .ancestors(op)
                .any(|around| around == self.function)
    }

    fn flow(&mut self, source: Value, merge: Value) {
        let source = self.pointer(source);
        let merge = self.pointer(merge);
        self.aliases.unify(source, merge);
    }

    fn escape(&mut self, memref: Value) {
        self.escape_from(memref, self.repeats_from.unwrap_or(self.now));
    }

    fn escape_from(&mut self, memref: Value, position: Position) {
        let pointer = self.pointer(memref);
        let reach = self.aliases.reach_mut(pointer);
        reach.outlives = true;
        reach.escapes_from = reach.escapes_from.min(position);
    }
}
