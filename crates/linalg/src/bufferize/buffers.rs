//! Which memory holds each tensor, who frees it, and when it may be overwritten.
//!
//! Tensors that share memory have one *root*. Roots never overlap, unless all of them are
//! read-only. A write may go to a root if none of its tensors is read afterwards.

use inreg_base::{IdVec, define_id};
use inreg_dialects::memref::MemRef;
use inreg_ir::{Block, Body, Builder, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::chains::Chains;
use super::constants::PendingConstants;
use super::functions::Callees;
use super::liveness::{Liveness, Position, SliceName};
use super::memrefs;
use crate::emit;

define_id! {
    /// An allocation, or memory that comes from elsewhere.
    pub(super) struct Root
}
define_id! {
    /// Some elements of a root, in some shape.
    pub(super) struct View
}

pub(super) struct RootData {
    /// What to free, and the block that must. `None` if it is not ours, or not any more.
    pub(super) owned: Option<(Value, Block)>,
    pub(super) is_writable: bool,
    pub(super) is_written: bool,
    /// Whether memrefs of the program may reach it.
    pub(super) is_foreign: bool,
    /// The last use of any of its tensors.
    pub(super) last: Position,
    born: Position,
    /// Its tensors whose elements may still be read.
    tensors: Vec<(Value, View)>,
}

/// What is known of a tensor's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    /// Nothing has defined them, so they need not be kept.
    Blank,
    /// Each is this value.
    Uniform(Value),
    Any,
}

/// Whether memory that comes from elsewhere may be overwritten.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    ReadOnly,
    Writable,
}

/// What an update does with the elements that it replaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Old {
    /// It needs them, or keeps some of them.
    Read,
    Overwritten,
}

/// Whether another operand of the current op needs a buffer too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Exclusive,
    Shared,
}

impl Sharing {
    /// For a buffer that `count` operands are in.
    pub(super) fn among(count: usize) -> Self {
        if count > 1 {
            Self::Shared
        } else {
            Self::Exclusive
        }
    }
}

/// Where a tensor is.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    /// It has the tensor's shape, or any if the tensor has no rank.
    pub(super) memref: Value,
    pub(super) root: Root,
    pub(super) view: View,
    /// Whether it is all of its root, in order.
    pub(super) is_whole: bool,
    pub(super) contents: Contents,
}

/// The walk through one function.
pub(super) struct Bufferizer<'a, 'cx> {
    pub(super) body: &'a mut Body<'cx>,
    pub(super) callees: &'a Callees,
    pub(super) constants: &'a mut PendingConstants,
    pub(super) liveness: Liveness,
    pub(super) chains: Chains,
    pub(super) roots: IdVec<Root, RootData>,
    /// For a slice, what it is a slice of.
    views: IdVec<View, Option<(View, SliceName)>>,
    slices: FxHashMap<(View, SliceName), View>,
    buffers: FxHashMap<Value, Buffer>,
    /// The op that is being rewritten. New ops go before it.
    pub(super) op: Op,
    /// The roots that the current block has to free or to hand on.
    pub(super) to_free: Vec<Root>,
    /// Stretches of the text that do not run if the current op does: the later branches of the
    /// choices around it.
    pub(super) skipped: Vec<std::ops::Range<Position>>,
    /// The start of the innermost op whose iterations may run at once. They must not write what is
    /// older.
    pub(super) parallel_since: Position,
    /// Ops that have been replaced. They stay until the end, to mark where buffers are freed.
    pub(super) replaced: Vec<Op>,
    /// Results of those, with the values that stand for them. Until the end, no op takes a memref
    /// for a tensor.
    pub(super) replacements: Vec<(Value, Value)>,
    /// For each result of the function, the parameter's buffer that it is, if any.
    pub(super) returned: Vec<Option<View>>,
    /// The buffers that the function may return without owning them.
    pub(super) parameters: Vec<View>,
    /// The arguments that are read-only because nothing marks them writable.
    pub(super) protected: Vec<Root>,
}

impl<'a, 'cx> Bufferizer<'a, 'cx> {
    pub(super) fn new(
        body: &'a mut Body<'cx>,
        function: Op,
        callees: &'a Callees,
        constants: &'a mut PendingConstants,
    ) -> Self {
        Self {
            liveness: Liveness::of(body, function),
            chains: Chains::of(body, function, callees),
            body,
            callees,
            constants,
            roots: IdVec::default(),
            views: IdVec::default(),
            slices: FxHashMap::default(),
            buffers: FxHashMap::default(),
            op: function,
            to_free: Vec::new(),
            skipped: Vec::new(),
            parallel_since: 0,
            replaced: Vec::new(),
            replacements: Vec::new(),
            returned: Vec::new(),
            parameters: Vec::new(),
            protected: Vec::new(),
        }
    }

    pub(super) fn emitter(&mut self) -> Builder<'_, 'cx> {
        Builder::before(self.body, self.op)
    }

    pub(super) fn now(&self) -> Position {
        self.liveness.start(self.op)
    }

    /// The buffer of a value, if that is a tensor.
    pub(super) fn find(&self, value: Value) -> Option<Buffer> {
        self.buffers.get(&value).copied()
    }

    pub(super) fn buffer(&self, tensor: Value) -> Buffer {
        self.buffers[&tensor]
    }

    /// The type of a value that is handed on. An argument may have another layout than that.
    pub(super) fn dense_type(&self, value: Value) -> Type {
        let cx = self.body.cx();
        let ty = memrefs::plain_type(cx, self.body.ty(value));
        match MemRef::of(cx, ty).filter(|_| self.find(value).is_some()) {
            Some(own) => MemRef {
                layout: None,
                ..own
            }
            .intern(cx),
            None => ty,
        }
    }

    /// Records where a tensor is.
    pub(super) fn bind(&mut self, tensor: Value, buffer: Buffer) {
        let root = &mut self.roots[buffer.root];
        root.last = root.last.max(self.liveness.uses(tensor).last);
        if buffer.contents != Contents::Blank {
            root.tensors.push((tensor, buffer.view));
        }
        self.buffers.insert(tensor, buffer);
    }

    /// Records that a tensor is what was written to a buffer.
    pub(super) fn bind_written(&mut self, tensor: Value, buffer: Buffer) {
        let ty = self.body.ty(tensor);
        let memref = memrefs::with_shape(&mut self.emitter(), buffer.memref, ty);
        self.bind(
            tensor,
            Buffer {
                memref,
                contents: Contents::Any,
                ..buffer
            },
        );
    }

    /// A new root, for memory that someone else frees.
    pub(super) fn borrowed(&mut self, memref: Value, access: Access) -> Buffer {
        let now = self.now();
        let tensors = Vec::new();
        let root = RootData {
            owned: None,
            is_writable: access == Access::Writable,
            is_written: false,
            is_foreign: false,
            last: now,
            born: now,
            tensors,
        };
        Buffer {
            memref,
            root: self.roots.push(root),
            view: self.views.push(None),
            is_whole: true,
            contents: Contents::Any,
        }
    }

    /// A new root, for an allocation that `block` owns. That must be the current block.
    pub(super) fn owned(&mut self, memref: Value, block: Block) -> Buffer {
        let buffer = self.borrowed(memref, Access::Writable);
        self.roots[buffer.root].owned = Some((memref, block));
        self.to_free.push(buffer.root);
        buffer
    }

    /// A new root, for an allocation that was made for the current op.
    pub(super) fn allocated(&mut self, memref: Value, contents: Contents) -> Buffer {
        Buffer {
            contents,
            ..self.owned(memref, self.current_block())
        }
    }

    pub(super) fn current_block(&self) -> Block {
        self.body
            .block_of(self.op)
            .expect("the current op is in a block")
    }

    /// The view that a slice of `whole` is.
    pub(super) fn slice_view(&mut self, whole: View, slice: SliceName) -> View {
        *self
            .slices
            .entry((whole, slice))
            .or_insert_with(|| self.views.push(Some((whole, slice))))
    }

    /// A view that is equal to no other, and in no slice.
    pub(super) fn distinct_view(&mut self) -> View {
        self.views.push(None)
    }

    /// Whether `buffer` may be overwritten at a position, as far as later ops are concerned.
    pub(super) fn is_free(&mut self, buffer: Buffer, at: Position) -> bool {
        let now = self.now();
        let liveness = &self.liveness;
        let root = &mut self.roots[buffer.root];
        root.tensors.retain(|&(tensor, _)| {
            liveness
                .uses(tensor)
                .reads
                .last()
                .is_some_and(|read| read.at >= now)
        });
        let is_within = |slice| {
            std::iter::successors(self.views[buffer.view], |&(whole, _)| self.views[whole])
                .any(|around| around == slice)
        };
        let is_needed = |&(tensor, view): &(Value, View)| {
            let reads = &liveness.uses(tensor).reads;
            reads[reads.partition_point(|read| read.at <= at)..]
                .iter()
                .any(|read| {
                    let is_skipped = self.skipped.iter().any(|branch| branch.contains(&read.at));
                    !is_skipped && !read.except.is_some_and(|slice| is_within((view, slice)))
                })
        };
        root.is_writable && root.born >= self.parallel_since && !root.tensors.iter().any(is_needed)
    }

    /// A buffer like `old` that the current op may overwrite: `old` itself if it is free and not
    /// shared. A new one starts with the old elements if the op reads them.
    pub(super) fn writable(&mut self, old: Buffer, elements: Old, sharing: Sharing) -> Buffer {
        if sharing == Sharing::Exclusive && self.is_free(old, self.now()) {
            self.roots[old.root].is_written = true;
            return old;
        }
        self.duplicate(if elements == Old::Read {
            old
        } else {
            Buffer {
                contents: Contents::Blank,
                ..old
            }
        })
    }

    /// A buffer with the same elements whose layout is the identity.
    pub(super) fn dense(&mut self, buffer: Buffer) -> Buffer {
        if memrefs::is_plain(self.body.cx(), self.body.ty(buffer.memref)) {
            buffer
        } else {
            self.duplicate(buffer)
        }
    }

    /// A new root with the same elements.
    pub(super) fn duplicate(&mut self, old: Buffer) -> Buffer {
        let memref = self.copy_out(old);
        self.allocated(memref, old.contents)
    }

    /// A new allocation with the same elements, which the caller must find an owner for.
    pub(super) fn copy_out(&mut self, old: Buffer) -> Value {
        let new = memrefs::allocate_like(&mut self.emitter(), old.memref);
        self.copy(old, new);
        new
    }

    /// Gives a memref the elements of a buffer that it does not overlap.
    pub(super) fn copy(&mut self, source: Buffer, target: Value) {
        let has_rank = self.body.cx().ty(self.body.ty(target)).shape().is_some();
        match source.contents {
            Contents::Blank => {}
            Contents::Uniform(value) if has_rank => {
                _ = emit::fill(&mut self.emitter(), value, target)
            }
            _ => memrefs::copy(&mut self.emitter(), source.memref, target),
        }
    }

    /// An allocation with the elements of `buffer`, for the current op to hand to a new owner: the
    /// buffer's own if the current block owns it and nothing needs it any more, and else a copy.
    pub(super) fn surrender(&mut self, buffer: Buffer, sharing: Sharing) -> Value {
        let block = self.current_block();
        let now = self.now();
        let root = &mut self.roots[buffer.root];
        if sharing == Sharing::Shared
            || !buffer.is_whole
            || root.last > now
            || root.owned.is_none_or(|(_, owner)| owner != block)
        {
            return self.copy_out(buffer);
        }
        root.owned = None;
        buffer.memref
    }
}
