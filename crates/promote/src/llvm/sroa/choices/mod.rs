//! Accesses through a pointer that is one of a few: a `select`, a phi, or a `getelementptr` by such
//! an index.
//!
//! Beside each such pointer, an integer *tag* is computed that says which address it is. An access
//! then becomes one for each address that its tag may stand for:
//!
//! ```text
//! %p = phi [%a, ^x], [%b, ^y]             %t = phi [A, ^x], [B, ^y]
//! %v = load %p                    =>      %v = select (%t == A), (load %a), (load %b)
//! store %w, %p                            if %t == A { store %w, %a }
//!                                         if %t == B { store %w, %b }
//! ```
//!
//! Only loads from inside an `alloca` are speculated. Stores, and loads from other memory, go
//! behind a branch. Under a sanitizer every load does, as the `alloca` may not be alive.

mod branches;
mod inputs;
mod lanes;
mod web;

use inreg_analysis::Restrictions;
use inreg_dialects::llvm::{self, DataLayout, ICmpPredicate};
use inreg_ir::{Body, Builder, Def, Op, Point, Type, Value};
use inreg_slots::{Cause, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};

use self::branches::is_speculated;
use self::inputs::{Input, displacement, inputs};
use self::web::{Tag, Web};
use super::super::build::{cast, integer, undef};
use super::accesses::{address_and_type, relocate};
use super::addresses::Place;
use super::portable;

pub(super) fn unfold(body: &mut Body<'_>, mut around: Surroundings<'_>) -> Result<(), (Op, Cause)> {
    let layout = DataLayout::of(body, around.allocation());
    let mut is_simpler = false;
    for &pointer in around.pointers() {
        is_simpler |=
            fold(body, &mut around, pointer) || lanes::extract(body, &mut around, layout, pointer);
    }
    if !is_simpler {
        let restrictions = Restrictions::at(body, around.allocation());
        let web = Web::find(body, &around, layout, restrictions)?;
        Unfolding {
            web: &web,
            layout,
            restrictions,
            around,
            tags: FxHashMap::default(),
            used: FxHashSet::default(),
        }
        .apply(body);
    }
    Ok(())
}

/// Replaces a choice that is none.
fn fold(body: &mut Body<'_>, around: &mut Surroundings<'_>, pointer: Value) -> bool {
    let select = body
        .defining_op(pointer)
        .filter(|&op| body.kind(op) == llvm::SELECT);
    if select.is_none() && !matches!(body.def(pointer), Def::Argument { .. }) {
        return false;
    }
    let mut all: Vec<Value> = inputs(body, around, pointer)
        .iter()
        .map(|input| input.value(body))
        .collect();
    if let Some(known) = select.and_then(|select| body.int_constant_of(body.operands(select)[0])) {
        all.remove(usize::from(known != 0));
    }
    all.retain(|&input| input != pointer);
    all.dedup();
    // The result of an `invoke` does not exist where its edge is not taken.
    let is_available = |only| {
        body.defining_op(only)
            .is_none_or(|op| body.edges(op).is_empty())
    };
    let ([only], true) = (&*all, all.iter().copied().all(is_available)) else {
        return false;
    };
    erase(body, around, pointer);
    around.replace(body, pointer, *only);
    true
}

/// Removes what defines a value.
fn erase(body: &mut Body<'_>, around: &Surroundings<'_>, value: Value) {
    match body.def(value) {
        Def::Result { op, .. } => body.remove(op),
        Def::Argument { block, index } => {
            let keep = |position| position != index as usize;
            body.retain_args(block, keep);
            around
                .predecessors(block)
                .for_each(|from| body.retain_edge_args(from.op, from.edge as usize, keep));
        }
        Def::Pending | Def::Replaced(_) => unreachable!("a pointer of the function is defined"),
    }
}

struct Unfolding<'a> {
    web: &'a Web,
    layout: DataLayout<'a>,
    restrictions: Restrictions,
    around: Surroundings<'a>,
    /// The value that holds each pointer's tag.
    tags: FxHashMap<Value, Value>,
    used: FxHashSet<Value>,
}

impl Unfolding<'_> {
    fn apply(mut self, body: &mut Body<'_>) {
        let pointers = &self.web.pointers;
        // Tags can depend on each other in a cycle, so all exist before any is defined.
        self.tags = pointers
            .iter()
            .map(|&at| (at, body.new_value(Type::I64, body.value_location(at))))
            .collect();
        pointers
            .iter()
            .for_each(|&pointer| self.define_tag(body, pointer));
        self.web
            .accesses
            .iter()
            .for_each(|&access| self.unfold_access(body, access));
        for &(op, pointer) in &self.web.observers {
            for index in (0..body.operands(op).len())
                .filter(|&index| body.operands(op)[index] == pointer)
                .collect::<Vec<_>>()
            {
                Input::Operand(op, index).forget(body, llvm::MLIR_UNDEF, op);
            }
        }
        // A pointer stays for as long as it may be to other memory.
        let (kept, gone): (Vec<Value>, _) = pointers
            .iter()
            .partition(|&&at| self.web.may_be_foreign(at));
        for pointer in kept {
            for input in inputs(body, &self.around, pointer) {
                if !self.web.may_be_foreign(input.value(body)) {
                    input.forget(body, llvm::MLIR_POISON, self.around.allocation());
                }
            }
        }
        gone.into_iter()
            .for_each(|pointer| erase(body, &self.around, pointer));
        for pointer in pointers
            .iter()
            .filter(|pointer| !self.used.contains(pointer))
        {
            let tag = body.resolve(self.tags[pointer]);
            erase(body, &self.around, tag);
        }
    }

    /// Constants go beside the slot, which dominates all its pointers: a predecessor may have no
    /// room for them.
    fn constant(&self, body: &mut Body<'_>, value: i64) -> Value {
        integer(
            &mut Builder::before(body, self.around.allocation()),
            Type::I64,
            value,
        )
    }

    fn tag_of(&mut self, body: &mut Body<'_>, pointer: Value) -> Value {
        self.used.insert(pointer);
        let known = || self.web.tags_of(pointer).first().map_or(0, |tag| tag.0);
        self.tags
            .get(&pointer)
            .copied()
            .unwrap_or_else(|| self.constant(body, known()))
    }

    fn define_tag(&mut self, body: &mut Body<'_>, pointer: Value) {
        let inputs = inputs(body, &self.around, pointer);
        let tags: Vec<Value> = inputs
            .iter()
            .map(|input| self.tag_of(body, input.value(body)))
            .collect();
        let Some(op) = body.defining_op(pointer) else {
            body.add_args(
                body.defining_block(pointer).expect("it is an argument"),
                &[self.tags[&pointer]],
            );
            for (input, tag) in inputs.into_iter().zip(tags) {
                let Input::Edge(from, _) = input else {
                    unreachable!("an argument comes along edges")
                };
                body.add_edge_args(from.op, from.edge as usize, &[tag]);
            }
            return;
        };
        let builder = &mut Builder::before(body, op);
        let tag = if builder.body.kind(op) == llvm::SELECT {
            let condition = builder.body.operands(op)[0];
            builder
                .op(llvm::SELECT)
                .operands(&[condition, tags[0], tags[1]])
                .value(Type::I64)
        } else {
            let (constant, terms) =
                displacement(builder.body, self.layout, op).expect("its tags are known");
            let mut sum = integer(builder, Type::I64, constant);
            for (index, stride) in terms {
                let operands = [
                    cast(builder, llvm::SEXT, index, Type::I64),
                    integer(builder, Type::I64, stride),
                ];
                let term = builder.op(llvm::MUL).operands(&operands).value(Type::I64);
                sum = builder
                    .op(llvm::ADD)
                    .operands(&[sum, term])
                    .value(Type::I64);
            }
            builder
                .op(llvm::ADD)
                .operands(&[tags[0], sum])
                .value(Type::I64)
        };
        body.replace_later(self.tags[&pointer], tag);
    }

    /// Whether `pointer` has the tag, or with `None`, is to other memory.
    fn test(&mut self, builder: &mut Builder<'_, '_>, pointer: Value, tag: Option<Tag>) -> Value {
        let body = &mut *builder.body;
        if let Some(select) = body
            .defining_op(pointer)
            .filter(|&op| body.kind(op) == llvm::SELECT)
        {
            let matches = |own: &Tag| tag.map_or(own.is_foreign(), |tag| tag == *own);
            let [condition, first, second] = body
                .operands(select)
                .try_into()
                .expect("a select has three operands");
            let first = self.web.tags_of(first);
            let second = self.web.tags_of(second);
            if first.iter().all(matches) && !second.iter().any(matches) {
                return condition;
            } else if second.iter().all(matches) && !first.iter().any(matches) {
                let operands = [condition, integer(builder, Type::I1, 1)];
                return builder.op(llvm::XOR).operands(&operands).value(Type::I1);
            }
        }
        let (predicate, bound) = tag.map_or((ICmpPredicate::Slt, Tag::REACH), |tag| {
            (ICmpPredicate::Eq, tag.0)
        });
        let own = self.tag_of(builder.body, pointer);
        let bound = self.constant(builder.body, bound);
        llvm::IcmpOp::build(builder, own, bound, predicate).value(Type::I1)
    }

    fn unfold_access(&mut self, body: &mut Body<'_>, op: Op) {
        body.refresh(op);
        let (address, ty) = address_and_type(body, op);
        let layout = self.layout;
        let pointer = body.operands(op)[address];
        let targets = self.web.targets(body, layout, pointer, ty);
        let is_foreign = self.web.may_be_foreign(pointer);
        if targets.is_empty() && is_foreign {
            return;
        }
        let place = |builder: &mut Builder<'_, '_>, (alloca, offset)| {
            portable::place(builder, layout, alloca, offset)
        };
        let builder = &mut Builder::before(body, op);
        let mut loaded = None;
        for &(tag, target) in targets.iter().rev() {
            if is_speculated(builder.body, op, self.restrictions) {
                let value = place(builder, target).load(builder, ty, op);
                loaded = Some(loaded.map_or(value, |otherwise| {
                    let condition = self.test(builder, pointer, Some(tag));
                    builder
                        .op(llvm::SELECT)
                        .operands(&[condition, value, otherwise])
                        .value(ty)
                }));
                continue;
            }
            let access = |builder: &mut Builder<'_, '_>| {
                let place = place(builder, target);
                relocate(builder, layout, op, place)
            };
            if targets.len() == 1 && !is_foreign {
                loaded = access(builder);
            } else {
                let condition = self.test(builder, pointer, Some(tag));
                let is_load = builder.body.kind(op) == llvm::LOAD;
                let otherwise = loaded.or_else(|| is_load.then(|| undef(builder, ty)));
                loaded = guard(builder.body, op, condition, otherwise, access);
            }
        }
        if is_foreign {
            let condition = self.test(builder, pointer, None);
            let place = Place {
                pointer,
                alignment: u64::MAX,
            };
            loaded = guard(builder.body, op, condition, loaded, |builder| {
                relocate(builder, layout, op, place)
            });
        }
        if let Some(&result) = builder.body.results(op).first() {
            let loaded = loaded.unwrap_or_else(|| undef(builder, ty));
            self.around.replace(body, result, loaded);
        }
        body.remove(op);
    }
}

/// Builds an access that runs just before `op` if `condition` holds. Returns what it loads, or else
/// `otherwise`.
fn guard(
    body: &mut Body<'_>,
    op: Op,
    condition: Value,
    otherwise: Option<Value>,
    access: impl FnOnce(&mut Builder<'_, '_>) -> Option<Value>,
) -> Option<Value> {
    let head = body.block_of(op).expect("the access is in a block");
    let location = body.location(op);
    let tail = body.split_block(head, Some(op));
    let guarded = body.split_block(head, None);
    let builder = &mut Builder {
        body,
        point: Point::End(head),
        location,
    };
    builder
        .op(llvm::COND_BR)
        .operands(&[condition])
        .edge(guarded, &[])
        .edge(tail, otherwise.as_slice())
        .build(&[]);
    builder.point = Point::End(guarded);
    let loaded = access(builder);
    builder
        .op(llvm::BR)
        .edge(tail, loaded.as_slice())
        .build(&[]);
    loaded.map(|loaded| body.add_arg(tail, body.ty(loaded), location))
}
