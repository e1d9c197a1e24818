//! Finds the pointers that are made from a choice, and the addresses that each of them may be.

use inreg_analysis::Restrictions;
use inreg_dialects::llvm::{self, DataLayout};
use inreg_dialects::{func, ll};
use inreg_ir::{Body, Op, Predecessor, Type, Value};
use inreg_slots::{Cause, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::super::accesses::{address_and_type, is_volatile};
use super::super::addresses::{advance, alloca_size, is_undefined};
use super::super::portable;
use super::branches::{is_speculated, precedes_fixed_op};
use super::inputs::{Input, inputs, origin, shifts};

pub(super) const MOST_POINTERS: usize = 256;
/// More addresses than this for one pointer are taken for a walk over an array.
pub(super) const MOST_TAGS: usize = 16;

/// An address, as a number: a multiple of `2 * REACH` for its base, plus its offset. Base 0 is all
/// other memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tag(pub(super) i64);

impl Tag {
    /// Every offset is smaller than this, either way.
    pub(super) const REACH: i64 = 1 << 31;

    fn new(base: usize, offset: i64) -> Option<Self> {
        (offset.unsigned_abs() < Self::REACH as u64)
            .then(|| Self(2 * Self::REACH * base as i64 + offset))
    }

    fn base(self) -> usize {
        ((self.0 + Self::REACH) / (2 * Self::REACH)) as usize
    }

    fn offset(self) -> i64 {
        self.0 - 2 * Self::REACH * self.base() as i64
    }

    pub(super) fn is_foreign(self) -> bool {
        self.base() == 0
    }
}

type Tags = SmallVec<[Tag; 2]>;

/// The pointers that are made from a slot's choices.
#[derive(Default)]
pub(super) struct Web {
    pub(super) pointers: Vec<Value>,
    /// The loads and stores through them.
    pub(super) accesses: Vec<Op>,
    /// The debug records that name one.
    pub(super) observers: Vec<(Op, Value)>,
    /// The results of the `alloca`s that are bases 1, 2 and so on.
    bases: Vec<Value>,
    /// For the pointers, and for their inputs.
    tags: FxHashMap<Value, Tags>,
}

impl Web {
    pub(super) fn find(
        body: &mut Body<'_>,
        around: &Surroundings<'_>,
        layout: DataLayout<'_>,
        restrictions: Restrictions,
    ) -> Result<Self, (Op, Cause)> {
        let mut web = Self::default();
        web.gather(body, around)?;
        web.tag_inputs(body, around, layout)?;
        web.propagate(body, around, layout)?;
        for &op in &web.accesses {
            let (address, ty) = address_and_type(body, op);
            let pointer = body.operands(op)[address];
            let is_settled = |&tag: &Tag| {
                web.alloca_of(body, tag).is_none_or(|alloca| {
                    portable::is_settled_access(body, layout, alloca, tag.offset(), ty)
                })
            };
            if !web.tags_of(pointer).iter().all(is_settled) {
                return Err((op, Cause::UnknownLayout));
            }
            let is_foreign = web.may_be_foreign(pointer);
            let choices = web.targets(body, layout, pointer, ty).len() + usize::from(is_foreign);
            let in_function = body
                .parent(op)
                .is_some_and(|parent| matches!(body.kind(parent), llvm::FUNC | func::FUNC));
            let needs_branch =
                choices > 1 && (is_foreign || !is_speculated(body, op, restrictions));
            // A new branch could part threads that must run in step.
            let may_branch = around.may_branch()
                && in_function
                && !restrictions.contains(Restrictions::CONVERGENT);
            if needs_branch && (!may_branch || precedes_fixed_op(body, op)) {
                return Err((op, Cause::PointerChoice));
            }
        }
        Ok(web)
    }

    /// The `alloca` that an address is in, unless it is in other memory.
    fn alloca_of(&self, body: &Body<'_>, tag: Tag) -> Option<Op> {
        body.defining_op(self.bases[tag.base().checked_sub(1)?])
    }

    pub(super) fn tags_of(&self, pointer: Value) -> &[Tag] {
        &self.tags[&pointer]
    }

    /// What is unknown here was loaded or computed after the web was found.
    pub(super) fn may_be_foreign(&self, pointer: Value) -> bool {
        self.tags
            .get(&pointer)
            .is_none_or(|tags| tags.iter().any(|tag| tag.is_foreign()))
    }

    /// The `alloca`s and offsets that an access of type `ty` may touch. It never runs with one that
    /// is out of bounds.
    pub(super) fn targets(
        &self,
        body: &Body<'_>,
        layout: DataLayout<'_>,
        pointer: Value,
        ty: Type,
    ) -> Vec<(Tag, (Value, u64))> {
        let target = |&tag: &Tag| {
            let base = self.bases[tag.base().checked_sub(1)?];
            let offset = u64::try_from(tag.offset()).ok()?;
            let size = alloca_size(body, layout, body.defining_op(base)?)?;
            (offset + layout.store_size(ty)? <= size).then_some((tag, (base, offset)))
        };
        self.tags_of(pointer).iter().filter_map(target).collect()
    }

    fn gather(
        &mut self,
        body: &mut Body<'_>,
        around: &Surroundings<'_>,
    ) -> Result<(), (Op, Cause)> {
        let mut unvisited = around.pointers().to_vec();
        let mut seen = FxHashSet::default();
        let layout = DataLayout::of(body, around.allocation());
        while let Some(pointer) = unvisited.pop() {
            if self.tags.insert(pointer, Tags::new()).is_some() {
                continue;
            }
            self.pointers.push(pointer);
            for op in around.users(body, pointer).collect::<Vec<_>>() {
                body.refresh(op);
                if self.pointers.len() > MOST_POINTERS {
                    return Err((op, Cause::PointerChoice));
                }
                for &edge in body.edges(op) {
                    let passed = body.edge_args(edge).iter().zip(body.args(edge.target));
                    unvisited.extend(
                        passed
                            .filter(|(from, _)| **from == pointer)
                            .map(|(_, &to)| to),
                    );
                }
                match body.kind(op) {
                    _ if !body.operands(op).contains(&pointer) => {}
                    llvm::SELECT | llvm::GETELEMENTPTR | llvm::BITCAST | llvm::ADDRSPACECAST => {
                        unvisited.push(body.result(op))
                    }
                    llvm::INTR_DBG_VALUE | llvm::INTR_DBG_DECLARE | ll::DBG_RECORD => {
                        self.observers.push((op, pointer))
                    }
                    llvm::STORE if body.operands(op)[0] == pointer => {
                        return Err((op, Cause::Escapes));
                    }
                    llvm::LOAD | llvm::STORE if is_volatile(body, op) => {
                        return Err((op, Cause::Volatile));
                    }
                    llvm::LOAD | llvm::STORE
                        if layout.store_size(address_and_type(body, op).1).is_none() =>
                    {
                        return Err((op, Cause::TypeMismatch));
                    }
                    llvm::LOAD | llvm::STORE => self.accesses.extend(seen.insert(op).then_some(op)),
                    _ if body.decl(op).is_none() => return Err((op, Cause::UnknownOp)),
                    _ => return Err((op, Cause::Escapes)),
                }
            }
        }
        Ok(())
    }

    fn tag_inputs(
        &mut self,
        body: &mut Body<'_>,
        around: &Surroundings<'_>,
        layout: DataLayout<'_>,
    ) -> Result<(), (Op, Cause)> {
        let has_phi = self
            .pointers
            .iter()
            .any(|&pointer| body.defining_op(pointer).is_none());
        // Another thread may have another slot, and only the access itself keeps its ordering.
        let has_atomic = self.accesses.iter().any(|&op| {
            llvm::LoadOrStoreLike::new(body, op).ordering() != llvm::Ordering::NotAtomic
        });
        for index in 0..self.pointers.len() {
            for input in inputs(body, around, self.pointers[index]) {
                let (Input::Operand(user, _) | Input::Edge(Predecessor { op: user, .. }, _)) =
                    input;
                if body.decl(user).is_none() {
                    return Err((user, Cause::UnknownOp));
                }
                body.refresh(user);
                let value = input.value(body);
                if self.tags.contains_key(&value) {
                    continue;
                }
                let is_usable = |body: &Body<'_>, alloca: Op| {
                    // Past a phi, only an `alloca` of the entry block is sure to dominate, and to
                    // be the same one.
                    let entry = body
                        .block_of(alloca)
                        .and_then(|block| body.entry(body.region_of(block)?));
                    (alloca == around.allocation() || !has_atomic)
                        && (!has_phi || entry == body.block_of(alloca))
                        && alloca_size(body, layout, alloca).is_some()
                        && portable::is_settled_address(body, layout, alloca, value)
                        && !llvm::AllocaOp::new(body, alloca).inalloca()
                };
                let found =
                    origin(body, layout, value).filter(|&(alloca, _)| is_usable(body, alloca));
                let tag = match found
                    .and_then(|(alloca, offset)| Tag::new(self.base(body.result(alloca)), offset))
                {
                    None if around.points_into_slot(value) => {
                        return Err((user, Cause::PointerChoice));
                    }
                    None if is_undefined(body, value) => None,
                    tag => tag.or(Tag::new(0, 0)),
                };
                self.tags.insert(value, tag.into_iter().collect());
            }
        }
        Ok(())
    }

    fn base(&mut self, alloca: Value) -> usize {
        1 + self
            .bases
            .iter()
            .position(|&base| base == alloca)
            .unwrap_or_else(|| {
                self.bases.push(alloca);
                self.bases.len() - 1
            })
    }

    /// Grows the tags of each pointer from those of its inputs, until none grows.
    fn propagate(
        &mut self,
        body: &Body<'_>,
        around: &Surroundings<'_>,
        layout: DataLayout<'_>,
    ) -> Result<(), (Op, Cause)> {
        let mut rules = Vec::new();
        for &pointer in &self.pointers {
            let inputs = inputs(body, around, pointer);
            let (Input::Operand(op, _) | Input::Edge(Predecessor { op, .. }, _)) = inputs[0];
            let is_choice = body
                .defining_op(pointer)
                .is_none_or(|op| body.kind(op) == llvm::SELECT);
            let shifts = if is_choice {
                Some(vec![0])
            } else {
                shifts(body, around, layout, op)
            };
            let sources: Vec<Value> = inputs.iter().map(|input| input.value(body)).collect();
            rules.push((
                pointer,
                op,
                sources,
                shifts.ok_or((op, Cause::DynamicIndex))?,
            ));
        }
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for (pointer, op, sources, shifts) in &rules {
                let mut tags = self.tags[pointer].clone();
                for (tag, &shift) in sources
                    .iter()
                    .flat_map(|source| &self.tags[source])
                    .flat_map(|&tag| shifts.iter().map(move |shift| (tag, shift)))
                {
                    let is_settled =
                        |alloca| portable::is_settled_step(body, layout, alloca, tag.offset(), *op);
                    if !self.alloca_of(body, tag).is_none_or(is_settled) {
                        return Err((*op, Cause::UnknownLayout));
                    }
                    let moved = advance(body, layout, *pointer, tag.offset(), shift)
                        .and_then(|to| Tag::new(tag.base(), to));
                    let moved = moved
                        .filter(|_| tags.len() <= MOST_TAGS)
                        .ok_or((*op, Cause::DynamicIndex))?;
                    if !tags.contains(&moved) {
                        tags.push(moved);
                        grew = true;
                    }
                }
                self.tags.insert(*pointer, tags);
            }
        }
        Ok(())
    }
}
